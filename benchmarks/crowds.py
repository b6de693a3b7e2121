"""A thousand streams, and what a flood does to the others: `python -m benchmarks.crowds`."""

import json
import multiprocessing
import random
import tempfile
import time
from functools import partial
from itertools import repeat
from pathlib import Path

from benchmarks.load import decision, post, send_all
from benchmarks.service import Subject, cpu_seconds, timed
from tests.support.processes import ServerProcess

STREAMS = 1000


def learner_of(subject, names):
    for name in names:
        subject.call("POST", "/v1/streams", {"name": name, "rate": 0.05})
    grant = {"name": "n", "roles": ["learner"], "streams": names}
    return subject.call("POST", "/v1/tokens", grant)["token"]


def many_streams(subject):
    names, port = [f"s{n}" for n in range(STREAMS)], subject.server.port
    token = learner_of(subject, names)
    for pace, count in ((200, 4000), (0, 20_000)):
        paths = (f"/v1/streams/{random.choice(names)}/decisions" for _ in range(count))
        result, began = (
            send_all(port, [post(x, token, decision()) for x in paths], 32, pace),
            time.perf_counter(),
        )
        while any(
            line.startswith(b"afterdraw_undrawn") and not line.endswith(b" 0.0")
            for line in subject.fetch("GET", "/metrics").splitlines()
        ):
            time.sleep(0.05)
        yield (
            f"POSTs over 1,000 streams, {'paced' if pace else 'flat out'} (decisions/s)",
            result.per_second,
        )
        yield "… 99th percentile (ms)", result.p99_ms
        yield "… until all were drawn (ms)", 1e3 * (time.perf_counter() - began)
    time.sleep(10)
    before = cpu_seconds(subject.server.process.pid)
    time.sleep(5)
    yield (
        "Ten seconds later, catching up: share of a core (%)",
        20 * (cpu_seconds(subject.server.process.pid) - before),
    )
    for path in ("/", "/v1/streams", "/metrics", "/streams/s1"):
        yield f"`GET {path}`: median (ms)", timed(partial(subject.fetch, "GET", path), 9).p50_ms
    yield "Peak memory (MB)", subject.memory_mb("VmHWM")


def flood(port, token, size, connections):
    body = b"\n".join([json.dumps({"input": 0, "output": "x" * 1000}).encode()] * size)  # no ids
    route = "/v1/streams/flood/decisions" + "/batch" * (size > 1)
    send_all(port, repeat(post(route, token, body)), connections)


def under_a_flood(subject):
    token = learner_of(subject, ["flood"])
    subject.batches([[decision() for _ in range(500)] for _ in range(2)], 1)

    def record():
        subject.call("POST", f"{subject.path}/decisions", json.loads(decision()), subject.learner)

    for name, size, connections in (("512 connections", 1, 512), ("batches on 32", 500, 32)):
        arguments = subject.server.port, token, size, connections
        (flooding := multiprocessing.Process(target=flood, args=arguments)).start()
        time.sleep(1)
        posts, reviews = timed(record, 50), subject.reviews(50)
        assert flooding.is_alive()
        flooding.kill()
        yield f"Beside a flood of {name}: another stream's POST, median (ms)", posts.p50_ms
        yield "… next task and submit, median (ms)", reviews.p50_ms
        yield "… next task and submit, 99th percentile (ms)", reviews.p99_ms


def main():
    print("| Figure | Result |\n|---|--:|")
    for part in (many_streams, under_a_flood):
        with tempfile.TemporaryDirectory() as folder, ServerProcess(Path(folder, "d")) as server:
            for name, value in part(Subject(server, rate=1)):
                print(f"| {name} | {value:,.{0 if value >= 20 else 1}f} |", flush=True)


if __name__ == "__main__":
    main()
