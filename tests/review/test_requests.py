from sqlalchemy import select

from afterdraw.admin.retention import expire
from afterdraw.clock import DAY, SECOND
from afterdraw.db.tables import requests
from afterdraw.review import queue
from afterdraw.review.requests import queue_requests, request_review
from afterdraw.sampling.draws import draw_all, local_randomness
from tests.support.api import problem
from tests.support.auditing import verified
from tests.support.live import at_once, eventually, make_stream, step

NEVER = 1e-8
CERTAIN = [{"rate": 1, "model": "drawn"}]


def ask(stream, decision_id):
    return stream.learner.post("/requests", {"decision_id": decision_id})


def logged(service, count):
    def done():
        with service.store.database.read() as connection:
            return len(connection.execute(select(requests).where(requests.c.idx > 0)).all())

    eventually(lambda: done() == count)


def test_the_budget_is_zero_by_default_and_then_holds_for_any_day(api, clock):
    stream = api.stream(rate=NEVER)
    stream.record(*({"id": n} for n in range(40)))
    assert "requests_per_day" in problem(ask(stream, 0), 429)["detail"]
    stream.owner.ok("PATCH", "", {"requests_per_day": 5})
    assert ask(stream, 0).status_code == 202
    clock.advance(3600)
    statuses = at_once(lambda n: ask(stream, n).status_code, range(1, 21))
    assert sorted(statuses) == [202] * 4 + [429] * 16
    assert ask(stream, "0").status_code == 202  # a repeat is free
    assert ask(stream, 30).headers["retry-after"] == str(DAY // SECOND - 3600)
    clock.advance(DAY // SECOND - 3600)
    assert [ask(stream, n).status_code for n in (30, 31)] == [202, 429]
    problem(ask(stream, "unknown"), 404)


def test_a_request_costs_and_says_the_same_whether_or_not_it_was_drawn(api, service):
    replies = []
    for name, rate in (("all", 1), ("none", NEVER)):
        stream = api.stream(name, rate, requests_per_day=2)
        stream.record(*({"id": n} for n in range(3)))
        stream.rate()
        replies.append([(r.status_code, r.text) for r in (ask(stream, n) for n in (0, 0, 1, 2))])
    assert replies[0] == replies[1]
    assert [status for status, _ in replies[0]] == [202, 202, 202, 429]


def test_requested_tasks_come_last_look_the_same_and_enter_no_estimate(api, service):
    stream = api.stream(rate=NEVER, boosts=CERTAIN, requests_per_day=10)
    stream.record({"id": "asked", "output": 1}, {"id": "both", "output": 2, "model": "drawn"})
    for name in ("asked", "both"):
        ask(stream, name)
    logged(service, 2)
    stream.record({"id": "later", "output": 3, "model": "drawn"})
    tasks = stream.rate(lambda task: {"good": task["output"] > 1})
    assert [task["output"] for task in tasks] == [2, 3, 1]
    assert len({(*task, len(task["id"])) for task in tasks}) == 1

    rows = [
        (x["decision_id"], x["reason"], x["weight"]) for x in stream.feed("labels", reason="all")
    ]
    assert rows == [("both", "drawn", 1), ("later", "drawn", 1), ("asked", "requested", 0)]
    assert len(stream.feed("labels")) == stream.status()["labelled"] == 2
    assert verified(stream).periods[0].labels == 2


def test_a_request_waits_for_its_decisions_draw(service):
    stream, store = make_stream(service, rate=NEVER, requests_per_day=1), service.store
    step(service, stream, [{"id": "a"}])
    request_review(store, stream, "a")
    queue_requests(store)
    assert isinstance(queue.lease_next(store, stream, 0), queue.NoTask)
    draw_all(store, local_randomness)
    at_once(lambda _: queue_requests(store), range(4))
    assert queue.progress(store, stream, 0, 0) == (1, 0)


def test_retention_of_the_unselected_covers_what_was_requested(api, service, clock):
    stream = api.stream(rate=NEVER, requests_per_day=9, keep_unselected_days=1)
    stream.record({"id": "rated"}, {"id": "waiting"}, {"id": "late"})
    for name in ("rated", "waiting"):
        ask(stream, name)
    logged(service, 2)
    task = stream.rater.ok("POST", "/reviews/next")
    stream.rater.ok("POST", f"/reviews/{task['id']}", {"answers": {"good": True, "comment": "x"}})
    clock.advance(2 * DAY // SECOND)
    expire(service.store)
    assert ask(stream, "late").status_code == 202
    logged(service, 3)
    assert stream.rate() == []
    rows = stream.feed("labels", reason="all")
    assert [(x["revision"], x["erased"], x["answers"]) for x in rows] == [
        (1, True, {}),
        (2, True, {}),
    ]
    assert verified(stream).erasures == 1
