"""The stored sums against the logs."""

import random

import numpy as np
import pytest
from sqlalchemy import delete, func, select, update

from afterdraw.access.tokens import OWNER
from afterdraw.admin.service import open_service
from afterdraw.admin.streams import StreamChange, change_stream
from afterdraw.db import tables
from afterdraw.problems import Invalid, Unavailable
from afterdraw.protocol.entries import MAX_MODELS
from afterdraw.reports import fold
from afterdraw.reports.estimates import estimate
from afterdraw.reports.snapshot import snapshot
from afterdraw.review import answering, queue
from afterdraw.sampling.draws import draw_all, local_randomness
from tests.support.api import Api
from tests.support.faults import WAYS, fail_next_write
from tests.support.live import at_once, make_stream, step
from tests.support.oracle import Oracle

NUMBER = {"questions": [{"name": "n", "type": "number"}]}


def forget_sums(store, stream):
    """The next `catch_up` rebuilds them from the logs."""
    start = {"position": 0, "drawn_size": 0, "regression": b"{}"}
    with store.database.write() as connection:
        connection.execute(update(tables.folds).filter_by(stream_id=stream.id).values(start))
        for table in (tables.sums, tables.outcomes, tables.draw_lines):
            connection.execute(delete(table).filter_by(stream_id=stream.id))


def rate_tasks(store, stream, count, chance):
    for _ in range(count):
        task = queue.lease_next(store, stream, OWNER.id)
        if isinstance(task, queue.Task):
            answering.submit(store, stream, OWNER.id, task.id, {"n": chance.betavariate(5, 1)})


def stored_sums(store):
    with store.database.read() as connection:
        rows = connection.execute(select(tables.sums))
        return {(row.node, row.slice): np.frombuffer(row.vector) for row in rows}


def assert_a_rebuild_gives_the_same(store, stream):
    fold.catch_up(store, stream)
    live = stored_sums(store)
    forget_sums(store, stream)
    assert stored_sums(store) == {}
    fold.catch_up(store, stream)
    rebuilt = stored_sums(store)
    assert live.keys() == rebuilt.keys() != set()
    for key, vector in live.items():
        np.testing.assert_allclose(vector, rebuilt[key], rtol=1e-9, atol=1e-9)


def test_any_window_and_model_equals_the_estimate_worked_out_from_the_logs(service, clock):
    store, chance, times = service.store, random.Random(3), []
    boosts = [{"rate": 0.2, "proxy_below": 0.1}]
    stream = make_stream(service, rate=0.03, rubric=NUMBER, boosts=boosts)
    for turn in range(24):
        clock.advance(chance.choice([1, 3600]))
        times.append(clock.now)
        if turn == 12:
            change_stream(store, stream, StreamChange(rate=0.01))
        batch = [
            {"model": "ab"[i % 2], "proxy": chance.choice([None, chance.random()])}
            for i in range(chance.choice([2, 100, 800]))
        ]
        step(service, stream, batch)
        if turn < 23:  # the last batch stays undrawn
            draw_all(store, local_randomness)
        rate_tasks(store, stream, chance.randrange(25), chance)
        if chance.random() < 0.6:
            fold.catch_up(store, stream)

    oracle = Oracle(store, "s")
    windows = [(0, 2**62), (times[5], 2**62), (times[3] + 1, times[17]), (times[14], times[16])]
    with snapshot(store, stream) as view:
        for since, until in windows:
            for name, number in ((None, None), ("b", 2)):
                expected = oracle.estimate(since, until, number)
                found = estimate(view, None, since, until, name).model_dump(include=set(expected))
                assert found == pytest.approx(expected, abs=1e-7)
    assert_a_rebuild_gives_the_same(store, stream)


@pytest.mark.parametrize("way", WAYS)
def test_a_fold_that_fails_or_races_counts_each_entry_once(service, way):
    store, stream = service.store, make_stream(service, rate=0.5, rubric=NUMBER)
    step(service, stream, [{}] * 100)
    draw_all(store, local_randomness)
    fail_next_write(store.database, way)
    with pytest.raises(Unavailable):
        fold.catch_up(store, stream)
    for _ in range(3):
        rate_tasks(store, stream, 3, random.Random(0))
        at_once(lambda _: fold.catch_up(store, stream), range(4))
    assert_a_rebuild_gives_the_same(store, stream)


def test_sums_kept_across_kills_equal_sums_rebuilt_from_the_logs(process, settings):
    with Api(process.url) as api:
        stream = api.stream(rate=0.02)
        for turn in range(3):
            stream.record(
                *({"input": i, "proxy": i / 1500, "model": f"m{turn}"} for i in range(1500))
            )
            stream.owner.ok("GET", "/estimate")
            stream.rate(lambda task: {"good": task["input"] > 300})
            stream.learner.ok("POST", "/decisions", {"input": 0, "output": 0})
            process.kill()
            process.start()
        stream.drawn()
        served = stream.owner.ok("GET", "/estimate")
    process.kill()
    with open_service(settings) as service:
        expected = Oracle(service.store, "s").estimate()
        assert {key: served[key] for key in expected} == pytest.approx(expected, abs=1e-7)
        assert_a_rebuild_gives_the_same(service.store, service.store.stream("s"))


def test_invented_model_names_cannot_grow_the_sums(service):
    store, stream = service.store, make_stream(service, rate=0.001)
    step(service, stream, [{"model": f"invented {i}"} for i in range(3000)])
    draw_all(store, local_randomness)
    with snapshot(store, stream) as view:
        slices = view.connection.scalar(select(func.count(tables.sums.c.slice.distinct())))
        assert slices == MAX_MODELS + 2
        assert estimate(view).decisions == 3000
        assert estimate(view, model="invented 7").decisions == 1
        with pytest.raises(Invalid, match="first 250 model names"):
            estimate(view, model="invented 2999")


def test_promise_7_undrawn_decisions_are_the_worst_case(service):
    store, stream = service.store, make_stream(service, rate=1, rubric=NUMBER)
    step(service, stream, [{}])
    draw_all(store, local_randomness)
    task = queue.lease_next(store, stream, OWNER.id)
    answering.submit(store, stream, OWNER.id, task.id, {"n": 1})
    step(service, stream, [{}] * 3)
    with snapshot(store, stream) as view:
        found = estimate(view)
    assert (found.decisions, found.undrawn, found.lower, found.upper) == (4, 3, 0.25, 1)
    assert (found.settled.decisions, found.settled.lower) == (1, 1)
