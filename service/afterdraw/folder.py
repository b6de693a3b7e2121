"""The data folder. Whoever can read it is the owner."""

import os
import tempfile
from contextlib import suppress
from pathlib import Path

DEFAULT = Path("afterdraw-data")
SIGNING_KEY = "signing.key"
DATABASE = "afterdraw.db"
OWNER_TOKEN = "owner.token"
SERVER_URL = "server.url"


def sync(folder: Path) -> None:
    """Make the names in a folder survive a power cut."""
    handle = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(handle)
    finally:
        os.close(handle)


def keep_secret(path: Path, candidate: bytes) -> bytes:
    """What the file holds, after making it from `candidate` (mode 0600) if there is none.

    The file appears whole or not at all, so servers that start together agree on it.
    """
    if not path.exists():
        with tempfile.NamedTemporaryFile(dir=path.parent) as draft:
            draft.write(candidate)
            draft.flush()
            os.fsync(draft.fileno())
            with suppress(FileExistsError):
                os.link(draft.name, path)
        sync(path.parent)
    return path.read_bytes()
