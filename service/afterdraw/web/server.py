"""Running the application under uvicorn."""

import ctypes
import gc
import logging
import platform
import resource
import socket
from collections.abc import Callable
from contextlib import ExitStack, suppress

import uvicorn

from afterdraw import journal
from afterdraw.admin.service import Service
from afterdraw.problems import SetupError
from afterdraw.settings import MIB
from afterdraw.web.app import App
from afterdraw.web.connections import Connection

IDLE_SECONDS = 75
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3


def listen(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        return socket.create_server((host, port), family=family, backlog=2048)
    except OSError as error:
        reason = str(error.strerror).partition(" (")[0]
        raise SetupError(f"Cannot listen on {host}:{port}: {reason}. Try another --port.") from None


def local_url(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def _tune_process() -> None:
    with suppress(ValueError, OSError):  # idle clients soon use up the usual 1,024 files
        most = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
        resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
    if platform.libc_ver()[0] == "glibc":  # it would keep, for each thread, what large bodies took
        for option, size in ((_M_MMAP_THRESHOLD, 2 * MIB), (_M_TRIM_THRESHOLD, 8 * MIB)):
            ctypes.CDLL(None).mallopt(option, size)


class _WithoutExceptions(logging.Filter):
    """uvicorn would log an exception's message, which may quote content. Ours has logged it."""

    def filter(self, record: logging.LogRecord) -> bool:
        return not record.exc_info


class Server(uvicorn.Server):
    def __init__(
        self, service: Service, listener: socket.socket, ready: Callable[[], None]
    ) -> None:
        app = App(service)
        self.site, self._listener, self._ready = app.site, listener, ready
        self._running = ExitStack()
        config = uvicorn.Config(
            app,
            interface="asgi3",
            http=Connection,
            lifespan="off",
            ws="none",
            access_log=False,  # paths hold sign-in codes, and queries hold decision ids
            log_config=None,
            proxy_headers=False,
            server_header=False,
            timeout_keep_alive=IDLE_SECONDS,
            timeout_graceful_shutdown=20,
        )
        logging.getLogger("uvicorn.error").addFilter(_WithoutExceptions())
        super().__init__(config)

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        _tune_process()
        self._running.enter_context(self.site.service.running())
        await super().startup([self._listener])
        gc.freeze()  # the collector need not walk the loaded modules again and again
        journal.note(logging.INFO, "Serving", url=local_url(self._listener))
        self._ready()

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        self.site.watch.closing = True
        with self._running:
            await super().shutdown(sockets)
        journal.note(logging.INFO, "Stopped")
