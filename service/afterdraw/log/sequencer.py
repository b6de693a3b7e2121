"""Group commit. One writer takes the requests that wait, commits once, and then replies.

There is no timer: the writer is woken after a few turns of the event loop, which on an idle server
take microseconds, and on a busy one bring in a large group. Each stream has a queue of its own and
a share of each group, so one stream's flood does not hold up another.
"""

import asyncio
import threading
from collections import defaultdict, deque
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from typing import Any, Generic, NamedTuple, TypeVar

from sqlalchemy import Connection

from afterdraw.log.decisions import shut_to_learners
from afterdraw.log.logs import DECISIONS
from afterdraw.log.store import Store, Transaction
from afterdraw.log.stream import Stream
from afterdraw.problems import Problem, Unauthenticated, Unavailable

Item = TypeVar("Item")
Result = TypeVar("Result")
Step = Callable[[Transaction, Stream, Sequence[Item]], Sequence[Result | Problem]]
"""Does one kind of write for several requests, and gives each its result or its refusal."""
LiveTokens = Callable[[Connection, Collection[int]], Collection[int]]
"""Gives those of the tokens that have not been revoked."""

_SHARE_BYTES = 2**20  # of one group, for one stream
_TURNS = 8


class Committed(NamedTuple, Generic[Result]):
    result: Result
    checkpoint: str


@dataclass(slots=True)
class _Request:
    stream: Stream
    token_id: int
    step: Step[Any, Any]
    item: Any
    size: int
    reply: asyncio.Future[Committed[Any]]
    outcome: Committed[Any] | Exception | None = None


class Sequencer:
    def __init__(self, store: Store, live_tokens: LiveTokens) -> None:
        self._store, self._live_tokens = store, live_tokens
        self._changed = threading.Condition()  # guards the three fields below
        self._waiting = defaultdict[int, deque[_Request]](deque)
        self._due = self._stopping = False
        self._gathering: asyncio.AbstractEventLoop | None = None  # whose turns are being counted

    def submit(
        self, stream: Stream, token_id: int, step: Step[Item, Result], item: Item, size: int
    ) -> asyncio.Future[Committed[Result]]:
        """Queue a write. The result comes only after its commit. Call this from the event loop."""
        reply = (loop := asyncio.get_running_loop()).create_future()
        with self._changed:
            if self._stopping:
                raise Unavailable("The server is shutting down. Send the request again.")
            self._waiting[stream.id].append(_Request(stream, token_id, step, item, size, reply))
        if self._gathering is not loop:
            self._gather(loop, _TURNS)
        return reply

    def _gather(self, loop: asyncio.AbstractEventLoop, turns: int) -> None:
        self._gathering = loop if turns else None
        if turns:
            loop.call_soon(self._gather, loop, turns - 1)
            return
        with self._changed:
            self._due = True
            self._changed.notify()

    def run(self) -> None:
        """Step until stopped, and until nothing that was accepted still waits."""
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._due or self._stopping)
                if self._stopping and not self._waiting:
                    return
            self.step()

    def stop(self) -> None:
        with self._changed:
            self._stopping = True
            self._changed.notify()

    def step(self) -> None:
        """Commit a group, then reply."""
        if not (group := self._take()):
            return
        self._settle(group)
        group[0].reply.get_loop().call_soon_threadsafe(_reply, group)

    def _take(self) -> list[_Request]:
        group = []
        with self._changed:
            for stream_id, queue in list(self._waiting.items()):
                room = _SHARE_BYTES
                while queue and room > 0:
                    group.append(queue.popleft())
                    room -= group[-1].size
                if not queue:
                    del self._waiting[stream_id]
            self._due = bool(self._waiting)
        return group

    def _settle(self, group: list[_Request]) -> None:
        try:
            self._commit(group)
        except Exception as error:
            if isinstance(error, Unavailable) or len(group) == 1:
                for request in group:
                    request.outcome = error
            else:  # something in one request is to blame: the others must not fail with it
                for request in group:
                    self._settle([request])

    def _commit(self, group: list[_Request]) -> None:
        alike = defaultdict[tuple[int, Step[Any, Any]], list[_Request]](list)
        done = []
        with self._store.transaction() as transaction:
            live = self._live_tokens(transaction.connection, {r.token_id for r in group})
            for request in group:
                if request.token_id in live:
                    alike[request.stream.id, request.step].append(request)
                else:
                    request.outcome = Unauthenticated("This token was revoked. Ask for a new one.")
            if len(alike) > 1:
                transaction.lock([requests[0].stream for requests in alike.values()], DECISIONS)
            for (_, step), requests in alike.items():
                log = transaction.log(requests[0].stream, DECISIONS)
                if log.head["upper_rung"]:
                    results: Sequence[Any] = [shut_to_learners() for _ in requests]
                else:
                    results = step(transaction, log.stream, [r.item for r in requests])
                done.append((requests, results, log))
        # A crash from here on leaves writes that are stored but not acknowledged. Their retries
        # get the same results.
        for requests, results, log in done:
            for request, result in zip(requests, results, strict=True):
                refused = isinstance(result, Problem)
                request.outcome = result if refused else Committed(result, log.head["checkpoint"])


def _reply(group: list[_Request]) -> None:
    for request in group:
        if request.reply.cancelled():
            continue
        assert request.outcome is not None
        if isinstance(request.outcome, Exception):
            request.reply.set_exception(request.outcome)
        else:
            request.reply.set_result(request.outcome)
