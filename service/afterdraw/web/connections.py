"""An HTTP connection with limits. uvicorn's would read a request for ever, however slow."""

import asyncio

from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

STALL_SECONDS = 30.0
"""For a request's whole head, and between two pieces of its body."""
_MAX_HEAD_BYTES = 2**19


class Connection(HttpToolsProtocol):
    _in_head, _in_body, _head_bytes = True, False, 0
    _deadline: asyncio.TimerHandle | None = None

    def _close_in(self, seconds: float | None) -> None:
        if self._deadline:
            self._deadline.cancel()
        self._deadline = self.loop.call_later(seconds, self.transport.close) if seconds else None

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._close_in(self.timeout_keep_alive)

    def connection_lost(self, exc: Exception | None) -> None:
        super().connection_lost(exc)
        self._close_in(None)

    def on_message_begin(self) -> None:
        super().on_message_begin()
        self._in_head, self._head_bytes = True, 0

    def on_headers_complete(self) -> None:
        super().on_headers_complete()
        self._in_head, self._in_body = False, True

    def on_message_complete(self) -> None:
        super().on_message_complete()
        self._in_body = False

    def data_received(self, data: bytes) -> None:
        super().data_received(data)
        if not self._in_head:
            idle = self.timeout_keep_alive if self.cycle.response_complete else None
            self._close_in(STALL_SECONDS if self._in_body else idle)
            return
        if not self._head_bytes:
            self._close_in(STALL_SECONDS)
        self._head_bytes += len(data)
        if self._head_bytes > _MAX_HEAD_BYTES and not self.transport.is_closing():
            self.send_400_response("The request's headers are too large.")
