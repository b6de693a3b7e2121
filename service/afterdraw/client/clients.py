"""The two clients. Each drives the same calls, one by blocking and one by awaiting."""

import asyncio
import codecs
import os
import time
from collections.abc import AsyncIterator, Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, TypeVar

import httpx

from afterdraw.client.calls import Batch, Call, Calls, Reader, Receipt, Reply
from afterdraw.client.encoding import encode
from afterdraw.client.errors import Refused
from afterdraw.client.evaluation import Evaluation, Policy, evaluate
from afterdraw.client.recorder import Recorder
from afterdraw.client.sampling import Sample, run_program, sample

if TYPE_CHECKING:
    from afterdraw.distr import Distr

T = TypeVar("T")


class Client:
    """One stream, with one token. `url` and `token` default to AFTERDRAW_URL and AFTERDRAW_TOKEN.

    While the server is away or busy, calls are retried for `retry_seconds`. It is safe to share
    between threads, and to use after a fork.
    """

    def __init__(
        self,
        stream: str,
        url: str | None = None,
        token: str | None = None,
        retry_seconds: float = 60,
    ) -> None:
        self.calls = Calls(stream, url, token, retry_seconds)
        # What a request would import is imported now: a fork in mid-import breaks the child's copy.
        self._pools = {os.getpid(): httpx.Client()}
        codecs.lookup("idna")

    @property
    def http(self) -> httpx.Client:
        """A forked process must not speak on its parent's connections."""
        if os.getpid() not in self._pools:
            self._pools[os.getpid()] = httpx.Client()
        return self._pools[os.getpid()]

    def run(self, call: Call[T]) -> T:
        reply: Reply = None
        while True:
            try:
                step = call.send(reply)
            except StopIteration as stop:
                return stop.value  # type: ignore[no-any-return]
            try:
                if isinstance(step, httpx.Request):
                    reply = self.http.send(step)
                else:
                    time.sleep(step)
            except httpx.TransportError as error:
                reply = error

    def record(self, input: Any, output: Any, **fields: Any) -> Receipt:
        """Returns once the decision is committed. `fields` are id, model, proxy and metadata."""
        return self.run(self.calls.record(encode({"input": input, "output": output, **fields})))

    def record_many(self, decisions: Iterable[Mapping[str, Any]]) -> list[Receipt]:
        """Raises NotRecorded for any that are refused, after committing the rest."""
        return self.run(self.calls.record_many(list(map(encode, decisions))))

    def sample(self, input: Any, weights: Mapping[str, int], **fields: Any) -> Sample:
        """Commit weights, and have the service pick. `fields` are id, model and metadata."""
        return self.run(sample(self.calls, encode({"input": input, "weights": weights, **fields})))

    def run_program(self, input: Any, program: "Distr[T]", **fields: Any) -> tuple[T, Sample]:
        """Sample a program on the service's coins. The decision's output is the string of flips."""
        return self.run(run_program(self.calls, program, encode({"input": input, **fields})))

    def request_review(self, decision_id: str) -> bool:
        """Ask for a recorded decision to be rated. False if the stream's budget is spent."""
        return self.run(self.calls.request_review(decision_id))

    def buffered(self, max_bytes: int = 32 * 2**20, timeout: float | None = None) -> Recorder:
        """For high rates. When it is full, `record` blocks, for at most `timeout` seconds."""
        return Recorder(lambda batch: self.run(self.calls.record_many(batch)), max_bytes, timeout)

    def labels(
        self,
        after: str | None = None,
        *,
        consumer: str | None = None,
        cursor_file: str | Path | None = None,
        follow: bool = True,
        **query: Any,
    ) -> Iterator[Batch]:
        """Batches of labels, waiting for more unless `follow` is off.

        Asking for the next batch saves the place after the last, under a `consumer` name on the
        server or in a `cursor_file`. So after a crash the batch in hand comes again.
        """
        return self._follow(
            self.calls.reader("labels", after, cursor_file, follow, consumer=consumer, **query)
        )

    def decisions(
        self,
        after: str | None = None,
        *,
        cursor_file: str | Path | None = None,
        follow: bool = True,
        **query: Any,
    ) -> Iterator[Batch]:
        """The same for every decision. With `rewards=True`, each has its rewards."""
        return self._follow(self.calls.reader("decisions", after, cursor_file, follow, **query))

    def _follow(self, reader: Reader) -> Iterator[Batch]:
        batch = None
        while batch := self.run(self.calls.next_batch(reader, batch)):
            yield batch

    def predict(self, decisions: Sequence[Mapping[str, Any]]) -> list[dict[str, float]]:
        """The reward model's `score` and `uncertainty` for each {input, output, proxy?}."""
        return self.run(self.calls.predict(decisions))

    def evaluate(self, policy: Policy, after: str | None = None) -> Evaluation:
        """What another policy would have scored, from the samples after a decision feed's cursor.

        `policy` gives weights for an input. Fix it before you see these labels.
        """
        return self.run(evaluate(self.calls, policy, after))

    def prove(self, receipt: Receipt, verifier_key: str) -> str:
        """Check that the bytes sent are in the log, and that it has not forked since the receipt or
        the last proof. Gives the checkpoint to keep, or raises Disproved.
        """
        return self.run(self.calls.prove(receipt, verifier_key))

    @contextmanager
    def download(self, path: str, **query: Any) -> Iterator[httpx.Response]:
        """A reply to read in pieces. If it is cut off, that raises httpx.TransportError."""
        request = self.calls.request("GET", path, None, query)
        with closing(self.http.send(request, stream=True)) as reply:
            if reply.status_code == 503:
                raise httpx.ReadError("the server is busy")
            if "content-disposition" not in reply.headers:
                reply.read()
                self.calls.read(reply)
                raise Refused(reply.status_code, {"detail": f"{self.calls.url} sent no file."})
            yield reply

    def call(
        self, method: str, path: str, body: Any = None, *, retry: bool = False, **query: Any
    ) -> Any:
        """Any other route, as in `call("GET", "status")` or `call("GET", "/v1/tokens")`."""
        return self.run(self.calls.send(method, path, body, retry=retry, **query))

    def close(self) -> None:
        if pool := self._pools.pop(os.getpid(), None):
            pool.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class AsyncClient:
    """`Client` for asyncio."""

    def __init__(
        self,
        stream: str,
        url: str | None = None,
        token: str | None = None,
        retry_seconds: float = 60,
    ) -> None:
        self.calls, self.http = Calls(stream, url, token, retry_seconds), httpx.AsyncClient()

    async def run(self, call: Call[T]) -> T:
        reply: Reply = None
        while True:
            try:
                step = call.send(reply)
            except StopIteration as stop:
                return stop.value  # type: ignore[no-any-return]
            try:
                if isinstance(step, httpx.Request):
                    reply = await self.http.send(step)
                else:
                    await asyncio.sleep(step)
            except httpx.TransportError as error:
                reply = error

    async def record(self, input: Any, output: Any, **fields: Any) -> Receipt:
        return await self.run(
            self.calls.record(encode({"input": input, "output": output, **fields}))
        )

    async def record_many(self, decisions: Iterable[Mapping[str, Any]]) -> list[Receipt]:
        return await self.run(self.calls.record_many(list(map(encode, decisions))))

    async def sample(self, input: Any, weights: Mapping[str, int], **fields: Any) -> Sample:
        offer = encode({"input": input, "weights": weights, **fields})
        return await self.run(sample(self.calls, offer))

    async def run_program(self, input: Any, program: "Distr[T]", **fields: Any) -> tuple[T, Sample]:
        return await self.run(run_program(self.calls, program, encode({"input": input, **fields})))

    async def request_review(self, decision_id: str) -> bool:
        return await self.run(self.calls.request_review(decision_id))

    def labels(
        self,
        after: str | None = None,
        *,
        cursor_file: str | Path | None = None,
        follow: bool = True,
        **query: Any,
    ) -> AsyncIterator[Batch]:
        return self._follow(self.calls.reader("labels", after, cursor_file, follow, **query))

    def decisions(
        self,
        after: str | None = None,
        *,
        cursor_file: str | Path | None = None,
        follow: bool = True,
        **query: Any,
    ) -> AsyncIterator[Batch]:
        return self._follow(self.calls.reader("decisions", after, cursor_file, follow, **query))

    async def _follow(self, reader: Reader) -> AsyncIterator[Batch]:
        batch = None
        while batch := await self.run(self.calls.next_batch(reader, batch)):
            yield batch

    async def predict(self, decisions: Sequence[Mapping[str, Any]]) -> list[dict[str, float]]:
        return await self.run(self.calls.predict(decisions))

    async def evaluate(self, policy: Policy, after: str | None = None) -> Evaluation:
        return await self.run(evaluate(self.calls, policy, after))

    async def prove(self, receipt: Receipt, verifier_key: str) -> str:
        return await self.run(self.calls.prove(receipt, verifier_key))

    async def call(
        self, method: str, path: str, body: Any = None, *, retry: bool = False, **query: Any
    ) -> Any:
        return await self.run(self.calls.send(method, path, body, retry=retry, **query))

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.http.aclose()
