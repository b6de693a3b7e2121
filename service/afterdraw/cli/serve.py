"""afterdraw serve"""

from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

from afterdraw import folder

Host = Annotated[str, typer.Option(help="The address to listen on.")]
DataFolder = Annotated[
    Path | None, typer.Option(help="The data folder.", show_default=str(folder.DEFAULT))
]


def serve(
    host: Host = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes any free port.")] = 8000,
    data: DataFolder = None,
) -> None:
    """Migrate the database and serve. Prints a one-time sign-in link for the owner."""
    from afterdraw.access.signin import owner_link
    from afterdraw.admin.service import open_service
    from afterdraw.journal import log_to_stderr
    from afterdraw.settings import load_settings
    from afterdraw.web.server import Server, listen, local_url

    settings = load_settings(data)
    log_to_stderr(settings.log_level)
    with listen(host, port) as listener, open_service(settings) as service:
        url = local_url(listener)
        (settings.data / folder.SERVER_URL).write_text(f"{url}\n")
        link = f"{(settings.public_url or url).rstrip('/')}/signin/{owner_link(service.store)}"
        banner = (
            f"afterdraw is serving at {url}, with its data in {settings.data}\n"
            f"Sign in as the owner (the link works once): {link}"
        )
        with suppress(KeyboardInterrupt):
            Server(service, listener, ready=lambda: print(banner, flush=True)).run()
