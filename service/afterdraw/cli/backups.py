"""afterdraw backup and restore. They run beside the server, with its settings."""

import signal
from pathlib import Path
from typing import Annotated

import typer

from afterdraw.cli.serve import DataFolder
from afterdraw.clock import to_text


def _tidy_up_if_terminated() -> None:
    """A half-made copy holds the key and content."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)


def backup(
    folder: Annotated[Path, typer.Argument(help="A new folder.")], data: DataFolder = None
) -> None:
    """Save the database and the signing key, while the server runs or not."""
    from afterdraw.admin.backups import back_up
    from afterdraw.settings import load_settings

    _tidy_up_if_terminated()
    back_up(load_settings(data), folder)
    size = sum(file.stat().st_size for file in folder.iterdir())
    print(f"Wrote {folder} ({size:,} bytes). It holds the key and all content: keep it private.")


def restore(
    folder: Annotated[Path, typer.Argument(help="From `afterdraw backup`.")],
    data: DataFolder = None,
) -> None:
    """Load a backup into a new data folder, or a new PostgreSQL database. The logs record it."""
    from afterdraw.admin import backups
    from afterdraw.settings import load_settings

    _tidy_up_if_terminated()
    taken = backups.restore(load_settings(data), folder)
    print(
        f"Restored the state of {to_text(taken)}. You can start the server.\n"
        "Unless it is a setting, the owner's token is new: give other commands the same --data.\n"
        "Revoke again any token that was revoked since then, and erase again what was erased."
    )
