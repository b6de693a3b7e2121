"""How the everyday commands reach the server."""

import os
from pathlib import Path
from typing import Annotated

import typer

from afterdraw import folder
from afterdraw.client import Client
from afterdraw.problems import SetupError

Data = Annotated[
    Path,
    typer.Option(
        envvar="AFTERDRAW_DATA",
        help="The server's data folder. It gives the address and the owner's token, unless "
        "AFTERDRAW_URL and AFTERDRAW_TOKEN do.",
    ),
]
StreamName = Annotated[str, typer.Argument(metavar="STREAM", help="The stream's name.")]


def _read(path: Path) -> str | None:
    try:
        return path.read_text().strip()
    except (OSError, UnicodeError):
        return None


def connect(data: Path, stream: str = "none") -> Client:
    local = _read(data / folder.SERVER_URL)
    url = (os.environ.get("AFTERDRAW_URL") or local or "http://127.0.0.1:8000").rstrip("/")
    token = os.environ.get("AFTERDRAW_TOKEN") or os.environ.get("AFTERDRAW_OWNER_TOKEN")
    # The folder's token goes to the folder's server, and to no other.
    if not token and url.replace("//localhost:", "//127.0.0.1:") == local:
        token = _read(data / folder.OWNER_TOKEN)
        if not token:
            raise SetupError(
                f"{data / folder.OWNER_TOKEN} is gone. Restart the server for a new one."
            )
    if not token:
        raise SetupError(
            f"No token for {url}. Start `afterdraw serve` here, name its folder with --data, "
            "or set AFTERDRAW_URL and AFTERDRAW_TOKEN."
        )
    return Client(stream, url, token)
