import dataclasses
import json
import subprocess
import sys
import threading
from datetime import date
from hashlib import sha256

import httpx
import numpy as np
import pydantic
import pytest

from afterdraw.client import (
    AsyncClient,
    BufferFull,
    Client,
    NotRecorded,
    Recorder,
    Refused,
    Unreachable,
)
from afterdraw.client.calls import Calls
from tests.support.faults import fail_next_write
from tests.support.live import halt, in_a_loop
from tests.support.processes import clean_environment, free_port


@pytest.fixture
def database_url():
    """The client is the same on both databases."""


@pytest.fixture
def learner(api, stream):
    with Client("s", api.url, stream.learner.token) as client:
        yield client


class Reply(pydantic.BaseModel):
    day: date


@dataclasses.dataclass
class Step:
    action: np.int64
    reply: Reply


def test_python_values_are_taken_as_they_are(learner, stream):
    step = Step(np.int64(3), Reply(day=date(2030, 1, 2)))
    receipt = learner.record(np.eye(2), {np.int8(1): step}, proxy=np.float32(0.5), id=np.int64(7))
    (row,) = stream.feed("decisions")
    assert (receipt.id, receipt.position) == (row["id"], row["index"]) == ("7", 2)
    assert (row["input"], row["proxy"]) == ([[1, 0], [0, 1]], 0.5)
    assert row["output"] == {"1": {"action": 3, "reply": {"day": "2030-01-02"}}}
    with pytest.raises(TypeError, match="object has no JSON form"):
        learner.record(object(), 0)
    with pytest.raises(Refused, match=r"^The id '7' belongs.*new id\.$"):
        learner.record(0, 0, id=7)


def test_promise_5_what_is_past_a_limit_is_posted_cut_and_marked(learner, stream):
    deep, loop = [], []
    for _ in range(5000):
        deep = [deep]
    loop.append(loop)
    outputs = ["é" * 2_000_000, "x" * 70_000_000, deep, 10**5000, loop]
    for number, output in [*enumerate(outputs), (0, outputs[0])]:  # the last is a retry
        learner.record("question", output, id=number)
    rows = stream.feed("decisions")
    assert [row["input"] for row in rows] == ["question"] * 5
    assert [row["output"]["beginning"][:3] for row in rows[:4]] == ['"\\u', '"xx', "[[[", "100"]
    assert all(row["output"]["cut"] for row in rows[:4])
    assert rows[0]["output"]["sha256"] == sha256(json.dumps(outputs[0]).encode()).hexdigest()
    assert rows[4]["output"] == ["(contains itself)"]


def test_a_reply_that_is_lost_is_retried_and_recorded_once(learner, stream, service):
    learner.record(0, 0)
    stream.drawn()
    for worker in (service.drawer, service.monitor):
        halt(worker)
    fail_next_write(service.store.database, "saved")
    learner.record(1, 1)
    assert [row["input"] for row in stream.feed("decisions")] == [0, 1]


def test_retry_after_is_heeded_and_retries_end():
    call = Calls("s", None, "token", retry_seconds=60).send("POST", "decisions", {})
    request = next(call)
    assert 7 < call.send(httpx.Response(503, headers={"Retry-After": "7"})) < 8
    assert next(call) is request
    with pytest.raises(Unreachable, match="answered 429"):
        call.send(httpx.Response(429, headers={"Retry-After": "3600"}))
    with pytest.raises(Unreachable):
        Client("s", f"http://127.0.0.1:{free_port()}", "token", retry_seconds=0.1).record(0, 0)


def test_a_batch_past_the_count_is_split_and_keeps_its_order(learner):
    receipts = learner.record_many({"id": i, "input": 0, "output": 0} for i in range(10_001))
    assert [(int(r.id), r.position) for r in receipts] == [(i, i + 2) for i in range(10_001)]


def test_the_async_client_does_the_same(api, stream):
    async def run():
        async with AsyncClient("s", api.url, stream.learner.token) as learner:
            await learner.record("a", 1)
            await learner.record_many([{"input": "b", "output": 2}])
        stream.drawn()
        stream.rate()
        async with AsyncClient("s", api.url, stream.trainer.token) as trainer:
            batches = [batch async for batch in trainer.labels(consumer="c", follow=False, limit=1)]
            return batches, await trainer.predict([{"input": "a", "output": 1}])

    batches, predictions = in_a_loop(run())
    assert [[row["input"] for row in batch] for batch in batches] == [["a"], ["b"]]
    assert predictions[0]["score"] == 1


@pytest.mark.parametrize("keeper", ["consumer", "cursor_file"])
def test_a_reader_resumes_at_the_batch_that_it_had_not_finished(api, stream, tmp_path, keeper):
    stream.record(*range(5))
    stream.rate()
    place = {keeper: "tuner" if keeper == "consumer" else tmp_path / "cursor"}
    with Client("s", api.url, stream.trainer.token) as trainer:
        batches = trainer.labels(limit=2, **place)
        first, _ = next(batches), next(batches)
        if keeper == "consumer":
            assert stream.owner.ok("GET", "/consumers")["consumers"][0]["lag"] == 3
        rest = trainer.labels(follow=False, **place)
        assert [row["input"] for batch in rest for row in batch] == [2, 3, 4]
        trainer.call("POST", "consumers/tuner/acknowledge", {"cursor": first.next})  # a late retry
        assert list(trainer.labels(follow=False, **place)) == []


def test_one_refused_decision_holds_up_no_other_and_is_not_silent(learner, stream, caplog):
    recorder, state, failures = learner.buffered(), {"n": 0}, []
    for state["n"] in range(3001):
        try:
            if state["n"] == 3000:
                recorder.flush()
            else:
                recorder.record(state, 0, proxy=2 if state["n"] == 2990 else None)
        except NotRecorded as error:
            failures += error.failures
    assert [(json.loads(body)["input"], why.status) for body, why in failures] == [
        ({"n": 2990}, 422)
    ]
    assert [row["input"]["n"] for row in stream.feed("decisions")] == [
        *range(2990),
        *range(2991, 3000),
    ]
    assert "1 not recorded" in caplog.text


def test_a_full_buffer_blocks_and_then_raises():
    release, sent = threading.Event(), []
    with Recorder(
        lambda batch: release.wait() and sent.extend(batch), 100, timeout=0.01
    ) as recorder:
        recorder.record("x" * 100, 0)
        with pytest.raises(BufferFull):
            recorder.record("not taken", 0)
        release.set()
    assert len(sent) == 1


FORKS_AND_EXITS = """
import atexit, multiprocessing
from afterdraw.client import Client

recorder = Client("s").buffered()

def work(who):
    for n in range(500):
        recorder.record(who, n)

atexit.register(recorder.record, "last", 0)
work("parent")
child = multiprocessing.get_context("fork").Process(target=work, args=["child"])
child.start()
child.join()
work("parent again")
"""


def test_the_buffer_survives_a_fork_and_is_flushed_at_exit(api, stream):
    environment = clean_environment(url=api.url, token=stream.learner.token)
    subprocess.run([sys.executable, "-c", FORKS_AND_EXITS], env=environment, check=True)
    expected = [(who, n) for who in ("child", "parent", "parent again") for n in range(500)]
    recorded = [(row["input"], row["output"]) for row in stream.feed("decisions")]
    assert sorted(recorded) == sorted([*expected, ("last", 0)])
