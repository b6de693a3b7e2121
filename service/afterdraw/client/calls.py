"""Every call, written once and without I/O.

A call is a generator. It yields a request to send or seconds to sleep, is sent the response (or
the network's error), and returns its result. The two clients only drive these.
"""

import os
import random
import re
import time
from collections.abc import Generator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, TypeVar
from urllib.parse import quote

import httpx

from afterdraw.client.encoding import Encoded, to_json
from afterdraw.client.errors import AfterdrawError, NotRecorded, Refused, Unreachable

T = TypeVar("T")
Reply = httpx.Response | httpx.TransportError | None
Call = Generator[httpx.Request | float, Reply, T]

_PROBLEM = "application/problem+json"
_WAIT_SECONDS = 20
_TIMEOUT = httpx.Timeout(60, connect=10).as_dict()


class Receipt(NamedTuple):
    id: str
    position: int
    """The decision's `index` in its log."""
    checkpoint: str
    body: bytes
    """What was sent, for `prove`."""


class Batch(list[dict[str, Any]]):
    """A feed's rows, and the cursor that follows them."""

    next: str


@dataclass
class Reader:
    """A place in a feed. It is saved only once the caller has dealt with a batch."""

    feed: str
    query: dict[str, Any]
    consumer: str | None
    file: Path | None
    follow: bool


def _is_passing(reply: httpx.Response) -> bool:
    """A proxy's 429 passes. The service's own means that a budget is spent."""
    if reply.status_code == 429:
        return bool(reply.headers.get("content-type") != _PROBLEM)
    return reply.status_code in (502, 503, 504)


def stream_path(name: str) -> str:
    if not name.strip("."):
        raise AfterdrawError(f"{name!r} is not a stream's name.")
    return f"/v1/streams/{quote(name, safe='', errors='replace')}"


class Calls:
    def __init__(
        self, stream: str, url: str | None, token: str | None, retry_seconds: float
    ) -> None:
        self.url = (url or os.environ.get("AFTERDRAW_URL") or "http://127.0.0.1:8000").rstrip("/")
        token = token or os.environ.get("AFTERDRAW_TOKEN")
        if not token:
            raise AfterdrawError("Pass a token, or set AFTERDRAW_TOKEN.")
        if not (token.isascii() and token.strip().isprintable()):
            raise AfterdrawError("The token has characters that no token has. Copy it again.")
        if not re.fullmatch(r"https?://(\[[\w:.]+]|[\w.-]+)(:\d+)?(/[!-~]*)?", self.url):
            raise AfterdrawError(f"{self.url!r} is not an address like http://127.0.0.1:8000.")
        self.proven: dict[str, str] = {}
        """By verifier key, the last checkpoint that a proof led to."""
        self._headers = {"Authorization": f"Bearer {token.strip()}"}
        self._path, self._retry_seconds = stream_path(stream), retry_seconds

    def request(
        self, method: str, path: str, body: bytes | None, query: dict[str, Any]
    ) -> httpx.Request:
        """A path that starts with / is the server's, and any other the stream's."""
        url = self.url + (path if path.startswith("/") else f"{self._path}/{path}".rstrip("/"))
        given = {name: value for name, value in query.items() if value is not None}
        return httpx.Request(
            method,
            url,
            params=given,
            content=body,
            headers=self._headers,
            extensions={"timeout": _TIMEOUT},
        )

    def send(
        self, method: str, path: str, body: Any = None, *, retry: bool = True, **query: Any
    ) -> Call[Any]:
        """Gives the reply's JSON. `retry` is for requests that are safe to repeat."""
        content = body if body is None or isinstance(body, bytes) else to_json(body).encode()
        request, pause = self.request(method, path, content, query), 0.05
        deadline = None
        while True:
            reply = yield request
            if isinstance(reply, httpx.Response) and not _is_passing(reply):
                return self.read(reply)
            response = reply if isinstance(reply, httpx.Response) else None
            asked = response.headers.get("retry-after", "") if response else ""
            wait = (int(asked) if asked.isdecimal() else 0) + random.uniform(pause / 2, pause)
            deadline = deadline or time.monotonic() + self._retry_seconds * retry
            if time.monotonic() + wait > deadline:
                why = f"it answered {response.status_code}" if response else reply
                raise Unreachable(
                    f"Cannot reach {self.url}: {why}. Is `afterdraw serve` running there?"
                )
            yield wait
            pause = min(2 * pause, 5)

    def read(self, response: httpx.Response) -> Any:
        kind, status = response.headers.get("content-type"), response.status_code
        if kind == _PROBLEM:
            raise Refused(status, response.json())
        if response.is_success and kind == "text/plain; charset=utf-8":
            return response.text
        if status != 204 and (kind != "application/json" or not response.is_success):
            raise Refused(status, {"detail": f"{self.url} answered {status}. Is afterdraw there?"})
        return response.json() if response.content else None

    def record(self, decision: Encoded) -> Call[Receipt]:
        try:
            return (yield from self.record_many([decision]))[0]
        except NotRecorded as error:
            raise error.failures[0][1] from None

    def record_many(self, decisions: Sequence[Encoded]) -> Call[list[Receipt]]:
        """What is past a limit is cut. What is refused is set aside, and raised at the end."""
        receipts: list[Receipt] = []
        failures: list[tuple[bytes, AfterdrawError]] = []
        groups = [list(decisions)]
        while groups:
            if not (group := groups.pop()):
                continue
            bodies = [decision.body for decision in group]
            try:
                reply = yield from self.send("POST", "decisions/batch", b"\n".join(bodies))
                receipts += [
                    Receipt(r["id"], r["index"], reply["checkpoint"], body)
                    for r, body in zip(reply["receipts"], bodies, strict=True)
                ]
            except Unreachable as error:
                failures += [(d.body, error) for part in (group, *reversed(groups)) for d in part]
                break
            except Refused as refusal:
                if "line" in refusal.problem or len(group) == 1:
                    place = refusal.problem.get("line", 1) - 1
                    if not (cut := group[place].cut(refusal.problem)):
                        failures.append((bodies[place], refusal))
                    groups += [([cut] if cut else []) + group[place + 1 :], group[:place]]
                elif refusal.status == 413:
                    groups += [group[len(group) // 2 :], group[: len(group) // 2]]
                else:
                    failures += [(body, refusal) for body in bodies]
        if failures:
            raise NotRecorded(failures)
        return receipts

    def request_review(self, decision_id: str) -> Call[bool]:
        try:
            yield from self.send("POST", "requests", {"decision_id": decision_id})
        except Refused as refusal:
            if refusal.status != 429:
                raise
            return False
        return True

    def reader(
        self, feed: str, after: str | None, file: str | Path | None, follow: bool, **query: Any
    ) -> Reader:
        path = None if file is None else Path(file)
        if after is None and path and path.exists():
            after = path.read_text().strip()
        query |= {"after": after, "wait": _WAIT_SECONDS if follow else 0}
        return Reader(feed, query, query.get("consumer"), path, follow)

    def next_batch(self, reader: Reader, done_with: Batch | None) -> Call[Batch | None]:
        if done_with is not None:
            if reader.consumer:
                path = f"consumers/{quote(reader.consumer, safe='')}/acknowledge"
                yield from self.send("POST", path, {"cursor": done_with.next})
            if reader.file:
                draft = reader.file.with_name(f"{reader.file.name}.new")
                draft.write_text(done_with.next)
                draft.replace(reader.file)
        while True:
            page = yield from self.send("GET", reader.feed, **reader.query)
            batch = Batch(page[reader.feed])
            batch.next = reader.query["after"] = page["next"]
            if batch or not reader.follow:
                return batch or None

    def predict(self, decisions: Sequence[Any]) -> Call[list[dict[str, float]]]:
        reply = yield from self.send("POST", "predict", {"decisions": decisions})
        return list(reply["predictions"])

    def prove(self, receipt: Receipt, verifier_key: str) -> Call[str]:
        from afterdraw.client.proofs import prove  # loads numpy and cryptography

        return prove(self, receipt, verifier_key)
