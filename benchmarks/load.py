"""A load generator, lean enough to leave the processor to the server."""

import asyncio
import json
import random
import re
import time
import uuid
from typing import NamedTuple

import numpy as np
import uvloop

_WORDS = ["card", "late", "refund", "the", "my", "has", "not", "arrived", "transfer", "balance"]
_TEXTS = [" ".join(random.Random(seed).choices(_WORDS, k=400)) for seed in range(97)]
_LENGTH = re.compile(rb"content-length: (\d+)")


def decision(size: int = 1024) -> bytes:
    """A decision of `size` bytes, with a random id."""
    text, room = random.choice(_TEXTS) * (1 + size // 1500), size - 73
    fields = {"id": str(uuid.uuid4()), "input": text[: room // 3], "output": text[room // 3 : room]}
    return json.dumps(fields).encode()


OPTIONS = {f"option {n}": n + 1 for n in range(16)}


def sample(size: int = 1024) -> bytes:
    """An offer of about `size` bytes, with weights on 16 options."""
    fields = {"id": str(uuid.uuid4()), "input": random.choice(_TEXTS)[: size - 330]}
    return json.dumps(fields | {"weights": OPTIONS}).encode()


def post(path: str, token: str, body: bytes, media_type: str = "application/json") -> bytes:
    head = (
        f"POST {path} HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {token}\r\n"
        f"Content-Type: {media_type}\r\nContent-Length: {len(body)}\r\n\r\n"
    )
    return head.encode() + body


class Result(NamedTuple):
    per_second: float
    p50_ms: float
    p99_ms: float

    @classmethod
    def of(cls, latencies: list[float], seconds: float) -> "Result":
        return cls(len(latencies) / seconds, *(1e3 * np.percentile(latencies, [50, 99])))


class _Connection(asyncio.Protocol):
    """Sends the next request as soon as the last is answered. Any refusal ends the run."""

    def __init__(self, requests, latencies):
        self.requests, self.latencies, self.received = requests, latencies, b""
        self.finished = asyncio.get_running_loop().create_future()

    def connection_made(self, transport):
        self.transport = transport

    def connection_lost(self, error):
        if not self.finished.done():
            self.finished.set_exception(RuntimeError("the server closed the connection"))

    def send(self):
        due, request = next(self.requests, (None, None))
        if request:
            self.sent = due or time.perf_counter()
            if due and (early := due - time.perf_counter()) > 0:
                asyncio.get_running_loop().call_later(early, self.transport.write, request)
            else:
                self.transport.write(request)
        else:
            self.finished.set_result(None)
            self.transport.close()

    def data_received(self, data):
        self.received += data
        head, ended, body = self.received.partition(b"\r\n\r\n")
        if not ended or len(body) < int(_LENGTH.search(head)[1]):
            return
        if not head.startswith(b"HTTP/1.1 2"):
            self.finished.set_exception(RuntimeError(self.received[:500]))
            return
        self.latencies.append(time.perf_counter() - self.sent)
        self.received = b""
        self.send()


def send_all(port: int, requests: list[bytes], connections: int, per_second: float = 0) -> Result:
    """With a rate, each request is timed from when it was due, so that no stall is hidden."""

    async def run():
        loop, latencies = asyncio.get_running_loop(), []
        first = time.perf_counter() + 0.1  # once all are connected
        queue = ((per_second and first + n / per_second, x) for n, x in enumerate(requests))
        clients = [_Connection(queue, latencies) for _ in range(connections)]
        for client in clients:
            await loop.create_connection(lambda client=client: client, "127.0.0.1", port)
        began = time.perf_counter()
        for client in clients:
            client.send()
        await asyncio.wait_for(asyncio.gather(*(client.finished for client in clients)), 600)
        return Result.of(latencies, time.perf_counter() - began)

    return uvloop.run(run())
