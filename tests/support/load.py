"""Learners, raters and a trainer that keep working through faults, and remember every reply."""

import itertools
import random
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import httpx

from tests.support.api import Api, Client
from tests.support.auditing import verified
from tests.support.live import eventually

OPTIONS = {f"o{n}": 1 for n in range(50)}


class Stopped(Exception):
    pass


class Load:
    """Each request goes to any of the servers, again and again until one acknowledges it.

    Leaving the block checks that the service holds all that it acknowledged, once, and verifies.
    """

    def __init__(self, servers, timeout=120):
        self.apis = [Api(server.url) for server in servers]
        self.stream = self.apis[0].stream(rate=0.1, options=OPTIONS, requests_per_day=10**6)
        self.indices, self.outputs, self.answered, self.read, self.asked = {}, {}, [], [], set()
        self.refusals, self._timeout = Counter(), timeout
        self._numbers, self._stop = itertools.count(), threading.Event()

    def _send(self, client, method, path, body=None, **params):
        while not self._stop.is_set():
            through = Client(random.choice(self.apis).http, client.token, client.prefix)
            try:
                reply = through.send(method, path, body, **params)
            except httpx.TransportError:
                self.refusals["no reply"] += 1
            else:
                if reply.status_code != 503:
                    assert reply.is_success, reply.text
                    return reply.json() if reply.content else None
                assert reply.headers["retry-after"]
                self.refusals[503] += 1
            time.sleep(0.05)
        raise Stopped

    def _decide(self, learner, size):
        batch = [
            {"id": next(self._numbers), "input": "CONTENT", "output": "x" * 500}
            for _ in range(size)
        ]
        if size == 1:
            receipts = [self._send(learner, "POST", "/decisions", batch[0])]
        else:
            receipts = self._send(learner, "POST", "/decisions/batch", batch)["receipts"]
            self._send(learner, "POST", "/requests", {"decision_id": batch[0]["id"]})
            self.asked.add(receipts[0]["index"])
        self.indices.update((row["id"], row["index"]) for row in receipts)

    def _sample(self, learner):
        body = {"id": next(self._numbers), "input": 0, "weights": OPTIONS}
        reply = self._send(learner, "POST", "/samples", body)
        self.indices[reply["id"]], self.outputs[reply["id"]] = reply["index"], reply["output"]

    def _rate(self, rater):
        if task := self._send(rater, "POST", "/reviews/next"):
            answers = {"good": random.random() < 0.95, "comment": task["id"]}
            self._send(rater, "POST", f"/reviews/{task['id']}", {"answers": answers})
            self.answered.append(task["id"])
        else:
            time.sleep(0.02)

    def _train(self, trainer):
        page = self._send(trainer, "GET", "/labels", consumer="c", reason="all", wait=0.1)
        self._send(trainer, "POST", "/consumers/c/acknowledge", {"cursor": page["next"]})
        self.read += page["labels"]

    def _keep_on(self, job, *arguments):
        try:
            while True:
                job(*arguments)
        except Stopped:
            pass

    def __enter__(self):
        stream = self.stream
        jobs = [(self._decide, stream.learner, size) for size in (1, 1, 20)]
        jobs += [(self._rate, stream.client("rater")) for _ in range(2)]
        jobs += [(self._sample, stream.learner), (self._train, stream.trainer)]
        for api in self.apis:
            api.http.timeout = self._timeout
        self._pool = ThreadPoolExecutor(len(jobs))
        self._work = [self._pool.submit(self._keep_on, *job) for job in jobs]
        return self

    def until(self, condition):
        """Also ends, by raising, if a worker has met a fault."""
        eventually(lambda: [w.result() for w in self._work if w.done()] or condition())

    def goes_on(self):
        """Wait until each kind of work has been acknowledged a few more times."""
        records = self.asked, self.outputs, self.answered, self.read
        goals = [len(record) + 3 for record in records]
        self.until(lambda: all(len(r) >= goal for r, goal in zip(records, goals, strict=True)))

    def __exit__(self, failure, *_):
        try:
            if not failure:
                self.goes_on()
        finally:
            self._stop.set()
            self._pool.shutdown()
        for work in self._work:
            work.result()
        if not failure:
            self._check()
        for api in self.apis:
            api.http.close()

    def _check(self):
        stream = self.stream
        stream.api.http.timeout = 120
        eventually(lambda: stream.owner.get("/status").is_success)
        stream.drawn()
        rows = stream.feed("decisions")
        stored = {row["id"]: row for row in rows}
        assert len(stored) == len(rows)
        assert {name: stored[name]["index"] for name in self.indices} == self.indices
        assert {name: stored[name]["output"] for name in self.outputs} == self.outputs
        labels = stream.feed("labels", reason="all")
        tasks = [label["answers"]["comment"] for label in labels]
        assert len(set(tasks)) == len(tasks) == len({label["index"] for label in labels})
        assert set(self.answered) <= set(tasks)
        # A page is read again if its acknowledgement failed, and is then noted only once.
        assert self.read == labels[: len(self.read)]
        report = verified(stream, content=True)
        assert report.replayed_samples >= len(self.outputs)
        print(f"{len(rows):,} decisions, {len(labels):,} labels, refusals: {dict(self.refusals)}")
