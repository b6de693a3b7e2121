"""Waking long polls when a log grows."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager

from afterdraw.log.logs import LogKind
from afterdraw.log.stream import Stream

_Watchers = dict[asyncio.Event, asyncio.AbstractEventLoop]


class Watch:
    """Hears only this server's commits, so a long poll also looks again now and then."""

    def __init__(self) -> None:
        self._watchers: dict[tuple[int, LogKind], _Watchers] = {}
        self.closing = False
        """Set at shutdown, when a long poll should give what it has."""

    def notify(self, stream: Stream, kind: LogKind) -> None:
        """Safe from any thread."""
        for event, loop in self._watchers.get((stream.id, kind), {}).copy().items():
            loop.call_soon_threadsafe(event.set)

    @contextmanager
    def watching(self, stream: Stream, kind: LogKind) -> Iterator[asyncio.Event]:
        watchers, event = self._watchers.setdefault((stream.id, kind), {}), asyncio.Event()
        watchers[event] = asyncio.get_running_loop()
        try:
            yield event
        finally:
            del watchers[event]
