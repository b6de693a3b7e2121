"""The sequencer, stepped by hand."""

import pytest
from sqlalchemy import select

from afterdraw.db import tables
from afterdraw.log.logs import DECISIONS
from afterdraw.log.reading import read_entries
from afterdraw.problems import Conflict, Unavailable
from afterdraw.protocol import entries
from afterdraw.protocol.entries import MAX_MODELS
from afterdraw.sampling.draws import draw_all, local_randomness
from tests.support.faults import WAYS, fail_next_write
from tests.support.live import batch_of, in_a_loop, make_stream, step, submit
from tests.support.replay import replay, tree_root


@pytest.fixture
def stream(service):
    return make_stream(service)


def audit(service, stream):
    draw_all(service.store, local_randomness)
    return replay(service.store, stream.name)


def logged(service, stream):
    with service.store.database.read() as connection:
        return read_entries(connection, stream, DECISIONS, 0, 2**62)


def test_all_that_waits_shares_one_commit(service, stream):
    first, second, repeat = step(service, stream, [{"id": "a"}], [{"id": "b"}], [{"id": "a"}])
    assert (first.indices, second.indices, repeat.indices) == ([2], [3], [2])
    assert (first.any_new, second.any_new, repeat.any_new) == (True, True, False)
    assert first.checkpoint == second.checkpoint == repeat.checkpoint
    assert audit(service, stream) == {"a": 2, "b": 3}


@pytest.mark.parametrize("way", WAYS)
def test_promise_1_a_commit_that_fails_is_not_acknowledged_and_its_retry_is_safe(
    service, stream, way
):
    fail_next_write(service.store.database, way)
    assert [type(reply) for reply in step(service, stream, [{"id": "a"}])] == [Unavailable]
    other, retry = step(service, stream, [{"id": "b"}], [{"id": "a"}])
    assert retry.any_new == (way == "lost")
    assert audit(service, stream) == {"a": retry.indices[0], "b": other.indices[0]}


def test_a_conflict_stores_none_of_its_batch_and_spares_its_neighbours(service, stream):
    clash = [{"id": "b"}, {"id": "a", "output": "other"}]
    _, refused, later = step(service, stream, [{"id": "a"}], clash, [{"id": "b", "output": 1}])
    assert isinstance(refused, Conflict)
    assert refused.members == {"field": "id", "line": 2}
    assert later.any_new
    assert audit(service, stream) == {"a": 2, "b": 3}


def test_a_request_that_breaks_the_commit_spares_its_neighbours(service, stream):
    poison = batch_of(service, [{}])
    poison.decisions[0] = poison.decisions[0]._replace(id="\ud800")
    _, failed, _ = step(service, stream, [{"id": "a"}], poison, [{"id": "b"}])
    assert isinstance(failed, UnicodeEncodeError)
    assert audit(service, stream) == {"a": 2, "b": 3}


def test_one_streams_backlog_does_not_hold_up_another(service, stream):
    quiet = make_stream(service, "quiet")

    async def one_step():
        flood = [submit(service, stream, [{"output": "x" * 2**18}]) for _ in range(12)]
        other = submit(service, quiet, [{}])
        service.sequencer.step()
        await other
        return sum(reply.done() for reply in flood)

    assert in_a_loop(one_step()) == 4


def test_time_never_runs_backwards(service, stream, clock):
    began = clock.now
    clock.advance(-3600)
    step(service, stream, [{}])
    assert entries.decode(logged(service, stream)[-1]).time == began


def test_invented_model_names_share_one_number(service, stream):
    names = [None, *(f"m{i}" for i in range(MAX_MODELS + 2)), "m0"]
    for part in (names[:100], names[100:]):
        step(service, stream, [{"model": name} for name in part])
    numbers = [entries.decode(entry).model for entry in logged(service, stream)[2:]]
    assert numbers == [*range(MAX_MODELS + 1), entries.OTHER_MODELS, entries.OTHER_MODELS, 1]


def test_large_subtrees_are_stored_for_proofs(service, stream):
    step(service, stream, [{}] * 300)
    step(service, stream, [{}] * 500)
    leaves = logged(service, stream)
    with service.store.database.read() as connection:
        stored = {
            (r.height, r.position): r.hash for r in connection.execute(select(tables.subtrees))
        }
    expected = [(8, 0), (8, 1), (8, 2), (9, 0)]
    assert stored == {(h, p): tree_root(leaves[p << h : p + 1 << h]) for h, p in expected}
