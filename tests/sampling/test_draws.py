import math
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
import pytest
from scipy import stats
from sqlalchemy import select, update

from afterdraw.admin.service import open_service
from afterdraw.admin.streams import StreamChange, change_stream
from afterdraw.db import tables
from afterdraw.log.intake import Batch, NewDecision
from afterdraw.log.logs import OVERSIGHT
from afterdraw.problems import Unavailable
from afterdraw.reports.status import status
from afterdraw.sampling.draws import draw_all, local_randomness
from afterdraw.sampling.policy import record_batches, thresholds
from tests.support.faults import WAYS, fail_next_write
from tests.support.live import at_once, eventually, make_stream, step
from tests.support.replay import replay


def selected_in(store):
    with store.database.read() as connection:
        return np.array(sorted(connection.scalars(select(tables.tasks.c.decision))))


def test_promise_2_no_randomness_is_asked_for_before_the_commit(settings, monkeypatch):
    committed_when_asked = []

    def randomness():
        committed_when_asked.append(status(service.store, stream).decisions)  # another connection
        return local_randomness()

    with open_service(settings, randomness=randomness) as service:
        stream = make_stream(service, rate=0.5)
        run_drawer = service.drawer.run
        service.drawer.stop()  # so that each run is one step

        def try_to_draw_in_mid_commit(log, decisions):
            run_drawer()
            return thresholds(log, decisions)

        monkeypatch.setitem(record_batches.keywords, "thresholds", try_to_draw_in_mid_commit)
        fail_next_write(service.store.database, "lost")
        step(service, stream, [{}] * 3)
        run_drawer()
        assert committed_when_asked == []

        step(service, stream, [{}] * 5)
        assert committed_when_asked == []
        assert status(service.store, stream).undrawn == 5

        run_drawer()
        run_drawer()
        assert committed_when_asked == [5]
        assert len(replay(service.store, "s")) == 5


def test_promise_2_the_same_history_gives_another_draw(service):
    streams = [make_stream(service, name, rate=0.5) for name in "ab"]
    for stream in streams:
        step(service, stream, [{"id": i} for i in range(100)])
    draw_all(service.store, local_randomness)
    assert len(np.unique(selected_in(service.store))) * 2 > len(selected_in(service.store))


@pytest.mark.parametrize("way", WAYS)
def test_promise_3_a_failed_draw_leaves_exactly_one(service, way):
    stream = make_stream(service, rate=0.5)
    step(service, stream, [{}] * 50)
    fail_next_write(service.store.database, way)
    with pytest.raises(Unavailable):
        draw_all(service.store, local_randomness)
    draw_all(service.store, local_randomness)
    assert len(replay(service.store, "s")) == 50


def test_promise_3_draws_that_race_leave_exactly_one(service):
    stream = make_stream(service, rate=0.5)
    for _ in range(10):
        step(service, stream, [{}] * 20)
        at_once(partial(draw_all, service.store), [local_randomness] * 6)
    assert len(replay(service.store, "s")) == 200


def test_a_new_rate_holds_only_for_later_decisions(service):
    stream = make_stream(service, rate=1)
    step(service, stream, [{}] * 3)
    change_stream(service.store, stream, StreamChange(rate=1e-8))
    step(service, stream, [{}] * 3)
    draw_all(service.store, lambda: bytes(32))
    assert selected_in(service.store).tolist() == [2, 3, 4]


def fits(count, trials, rate):
    """False by chance less than once in a billion."""
    return (
        min(stats.binom.cdf(count, trials, rate), stats.binom.sf(count - 1, trials, rate)) > 4e-10
    )


@pytest.mark.parametrize("database_url", [None], ids=["sqlite"])
@pytest.mark.parametrize("rate", [0.001, 0.5, 1])
@pytest.mark.timeout(1200)
def test_a_million_decisions_are_selected_at_the_rate_whatever_their_content_or_position(
    service, rate
):
    stream, size, draws = make_stream(service, rate=rate), 10_000, 100
    kinds = np.random.default_rng(0).integers(2, size=(draws, size))
    contents = [(b'{"input":0,"output":"good"}', 1.0, "a"), (b'{"input":1,"output":"bad"}', 0, "b")]
    for i, row in enumerate(kinds.tolist()):
        batch = [NewDecision(f"{i}/{j}", *contents[kind], j) for j, kind in enumerate(row)]
        step(service, stream, Batch(batch, "line"))
        draw_all(service.store, local_randomness)
    selected = np.zeros(draws * size, bool)
    selected[selected_in(service.store) - 2] = True
    selected = selected.reshape(draws, size)

    assert status(service.store, stream).selected == selected.sum()
    groups = [
        selected,
        *(selected[kinds == kind] for kind in (0, 1)),
        *np.split(selected, 10),  # early and late in the stream
        *np.split(selected, 10, axis=1),  # early and late in a draw
        *(selected[:, offset::8] for offset in range(8)),  # each word of a cipher block
        selected[:, 0],
        selected[:, -1],
    ]
    assert [fits(group.sum(), group.size, rate) for group in groups] == [True] * len(groups)
    for pairs in (selected[:, ::2] & selected[:, 1::2], selected[::2] & selected[1::2]):
        assert fits(pairs.sum(), pairs.size, math.pow(rate, 2))


def test_streams_that_share_a_commit_each_get_their_own_seed(service):
    names, seeds = [f"s{n}" for n in range(105)], []
    for name in names:
        step(service, make_stream(service, name, rate=0.5), [{}] * 3)
    draw_all(service.store, lambda: seeds.append(local_randomness()) or seeds[-1])
    assert [len(replay(service.store, name)) for name in names] == [3] * len(seeds)


@pytest.mark.parametrize("database_url", ["postgresql"], indirect=True)
def test_a_locked_log_is_drawn_after_the_others_of_its_group(service):
    store, (locked, free) = service.store, (make_stream(service, name) for name in "ab")
    for stream in (locked, free):
        step(service, stream, [{}])
    with ThreadPoolExecutor(1) as pool:
        with store.transaction() as transaction:
            transaction.log(locked, OVERSIGHT)
            drawing = pool.submit(draw_all, store, local_randomness)
            eventually(lambda: drawing.done() or not status(store, free).undrawn)
            assert [status(store, each).undrawn for each in (locked, free)] == [1, 0]
        drawing.result()
    assert len(replay(store, "a")) == 1


def test_a_damaged_stream_does_not_stop_anothers_draw(service):
    damaged, sound = (make_stream(service, name) for name in "ab")
    for stream in (damaged, sound):
        step(service, stream, [{}])
    with service.store.database.write() as connection:
        connection.execute(update(OVERSIGHT.heads).filter_by(stream_id=damaged.id).values(size=1))
    with pytest.raises(IndexError):
        draw_all(service.store, local_randomness)
    assert len(replay(service.store, "b")) == 1
