"""Measurements of a real `afterdraw serve`, with authentication and full durability."""

import http.client
import json
import os
import random
import re
import statistics
import time
from pathlib import Path

import psycopg

from benchmarks.load import OPTIONS, Result, post, send_all
from tests.support.processes import OWNER_TOKEN, ServerProcess


class Subject:
    """A server with one stream, and a plain keep-alive connection to it."""

    path = "/v1/streams/bench"

    def __init__(self, server: ServerProcess, rate: float | None) -> None:
        """With no rate, the stream exists already."""
        self.server, self.last_used = server, 0
        self.connection = http.client.HTTPConnection("127.0.0.1", server.port)
        if rate:
            self.call("POST", "/v1/streams", {"name": "bench", "rate": rate})
            self.call("PATCH", self.path, {"options": OPTIONS, "string_bits": 10_000})
        self.learner, self.member = (
            self.call("POST", "/v1/tokens", {"name": "n", "roles": roles, "streams": ["bench"]})[
                "token"
            ]
            for roles in (["learner"], ["rater", "trainer", "owner"])
        )

    def fetch(self, method: str, path: str, body=None, token: str = OWNER_TOKEN) -> bytes:
        data = None if body is None else json.dumps(body).encode()
        if time.monotonic() - self.last_used > 60:  # the server will have closed it
            self.connection.close()
        self.last_used = time.monotonic()
        self.connection.request(method, path, data, {"Authorization": f"Bearer {token}"})
        response = self.connection.getresponse()
        content = response.read()
        if response.status >= 400:
            raise RuntimeError(content)
        return content

    def call(self, *request):
        return json.loads(self.fetch(*request))

    def _ingest(self, requests: list[bytes], connections: int, decisions: int, pace=0) -> Result:
        before = self.call("GET", f"{self.path}/status")["decisions"]
        result = send_all(self.server.port, requests, connections, pace)
        while (status := self.call("GET", f"{self.path}/status"))["undrawn"]:
            time.sleep(0.01)
        assert status["decisions"] == before + decisions
        return result._replace(per_second=result.per_second * decisions / len(requests))

    def singles(self, bodies: list[bytes], connections: int, route="decisions", pace=0) -> Result:
        requests = [post(f"{self.path}/{route}", self.learner, body) for body in bodies]
        return self._ingest(requests, connections, len(bodies), pace)

    def batches(self, batches: list[list[bytes]], connections: int) -> Result:
        path, kind = f"{self.path}/decisions/batch", "application/x-ndjson"
        requests = [post(path, self.learner, b"\n".join(batch), kind) for batch in batches]
        return self._ingest(requests, connections, sum(map(len, batches)))

    def reviews(self, count: int, bad: float = 0) -> Result:
        """Next task and submit, timed together."""

        def review():
            task = self.call("POST", f"{self.path}/reviews/next", None, self.member)
            answer = {"answers": {"good": random.random() >= bad}}
            self.call("POST", f"{self.path}/reviews/{task['id']}", answer, self.member)

        return timed(review, count)

    def feed_rows_per_second(self, name: str) -> float:
        began, cursor, rows = time.perf_counter(), "", 0
        while True:
            page = self.call("GET", f"{self.path}/{name}?after={cursor}", None, self.member)
            if not page[name]:
                return rows / (time.perf_counter() - began)
            cursor, rows = page["next"], rows + len(page[name])

    def export_rows_per_second(self) -> float:
        began = time.perf_counter()
        return self.fetch("GET", f"{self.path}/export").count(b"\n") / (time.perf_counter() - began)

    def disk_bytes(self) -> int:
        """Of the database, without its write-ahead log."""
        if not (url := self.server.settings.get("database_url")):
            return (self.server.data / "afterdraw.db").stat().st_size
        with psycopg.connect(url) as connection:
            query = "SELECT pg_database_size(current_database()) - pg_database_size('template1')"
            return connection.execute(query).fetchone()[0]

    def memory_mb(self, field: str = "VmRSS") -> float:
        status = Path(f"/proc/{self.server.process.pid}/status").read_text()
        return int(re.search(rf"{field}:\s+(\d+)", status)[1]) / 1024


def timed(action, count: int) -> Result:
    latencies = []
    for _ in range(count):
        began = time.perf_counter()
        action()
        latencies.append(time.perf_counter() - began)
    return Result.of(latencies, sum(latencies))


def resident_mb(process) -> float:
    pages = int(Path(f"/proc/{process.pid}/statm").read_text().split()[1])
    return pages * os.sysconf("SC_PAGE_SIZE") / 2**20


def cpu_seconds(pid: int) -> float:
    """Of a process and of its children, living or not."""
    ticks = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:15]
    children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
    return sum(map(int, ticks)) / os.sysconf("SC_CLK_TCK") + sum(map(cpu_seconds, children))


def spread(values) -> str:
    """The median, and the range."""
    middle = statistics.median(values)
    digits = 0 if middle >= 20 or not middle else 1 if middle >= 5 else 2
    low, middle, high = (f"{x:,.{digits}f}" for x in (min(values), middle, max(values)))
    return middle if low == high else f"{middle} ({low} to {high})"
