from concurrent.futures import ThreadPoolExecutor

from sqlalchemy import update

from afterdraw.db import tables
from afterdraw.protocol.entries import PeriodEnd, encode
from afterdraw.training import feeds
from tests.support.api import problem
from tests.support.live import eventually


def test_a_label_has_all_that_a_trainer_needs(api):
    stream = api.stream(rate=0.5)
    extra = {"model": "m", "proxy": 0.25, "metadata": {"k": 1}}
    stream.record(*({"id": i, "input": i, "output": -i} | extra for i in range(60)))
    number = stream.rate(lambda task: {"good": False, "correction": 7})[0]["input"]
    assert stream.feed("labels")[0] == extra | {
        "decision_id": str(number),
        "index": number + 2,
        "input": number,
        "output": -number,
        "answers": {"good": False, "correction": 7},
        "score": 0,
        "probability": 0.5,
        "weight": 2,
        "ladder": None,
        "reason": "drawn",
        "status": "rated",
        "rubric_version": 1,
        "revision": 1,
        "retracted": False,
        "erased": False,
        "sanitized": False,
        "rater": stream.rater.id,
        "time": "2027-01-15T08:00:00.000000Z",
    }
    assert stream.feed("labels", reason="all") == stream.feed("labels")
    assert [row["input"] for row in stream.feed("decisions", limit=7)] == list(range(60))


def test_promise_8_and_case_13_each_label_comes_once_in_commit_order(stream):
    """The clock is frozen, and the reader pages while five raters write."""
    stream.record(*range(1000))
    raters = [stream.client("rater") for _ in range(5)]
    seen, cursor = [], ""
    with ThreadPoolExecutor(5) as pool:
        work = [pool.submit(stream.rate, rater=rater) for rater in raters]
        while True:
            finished = all(future.done() for future in work)
            page = stream.trainer.ok("GET", "/labels", after=cursor, limit=7)
            seen, cursor = seen + page["labels"], page["next"]
            if finished and not page["labels"]:
                break
    assert sorted(label["input"] for label in seen) == list(range(1000))
    assert seen == stream.feed("labels")
    for rater, future in zip(raters, work, strict=True):
        in_feed = [label["input"] for label in seen if label["rater"] == rater.id]
        assert in_feed == [task["input"] for task in future.result()]


def test_a_long_poll_ends_with_the_first_row_or_empty(stream):
    trainer = stream.trainer
    empty = trainer.ok("GET", "/labels", wait=0.05)
    assert empty["labels"] == []
    with ThreadPoolExecutor(2) as pool:
        labels = pool.submit(trainer.ok, "GET", "/labels", after=empty["next"], wait=100)
        decisions = pool.submit(trainer.ok, "GET", "/decisions", wait=100)
        stream.record("new")
        assert decisions.result()["decisions"][0]["input"] == "new"
        assert not labels.done()
        stream.rate()
        assert labels.result()["labels"][0]["input"] == "new"


def test_a_token_revoked_during_a_long_poll_gets_nothing(api, stream, monkeypatch):
    reads, read_page = [], feeds.read_page
    monkeypatch.setattr(feeds, "read_page", lambda *a: reads.append(1) or read_page(*a))
    with ThreadPoolExecutor(1) as pool:
        poll = pool.submit(stream.trainer.get, "/decisions", wait=100)
        eventually(lambda: len(reads) > 1)
        api.send("DELETE", f"/v1/tokens/{stream.trainer.id}")
        stream.record("private")
        problem(poll.result(), 401)


def test_a_cursor_that_this_feed_never_issued_is_refused(api, stream, service):
    other = api.stream("other")
    for each in (stream, other):
        each.record(1)
        each.rate()
    mine = stream.trainer.ok("GET", "/labels")["next"]
    foreign = [other.trainer.ok("GET", "/labels"), stream.trainer.ok("GET", "/decisions")]
    for cursor in (*(page["next"] for page in foreign), "9" + mine, "junk", "9" * 30 + "-", "\0"):
        assert problem(stream.trainer.get("/labels", after=cursor), 409)["field"] == "after"
    assert stream.trainer.ok("GET", "/labels", after=mine) == {"labels": [], "next": mine}

    with service.store.database.write() as connection:  # as if restored, and written anew
        connection.execute(update(tables.oversight_log).values(entry=encode(PeriodEnd(0, 0))))
    problem(stream.trainer.get("/labels", after=mine), 409)


def test_bad_queries_name_their_field(stream):
    for name, value in [
        ("cursor", "misspelt"),
        ("limit", 0),
        ("limit", "x"),
        ("wait", -1),
        ("wait", "nan"),
        ("reason", "x"),
    ]:
        assert problem(stream.trainer.get("/labels", **{name: value}), 422)["field"] == name
    problem(stream.trainer.get("/content", decision_id="\0"), 404)


def test_a_page_of_large_rows_stops_short_and_loses_none(stream, monkeypatch):
    monkeypatch.setattr(feeds, "MAX_PAGE_BYTES", 1000)
    outputs = ["x" * size for size in (400, 400, 400, 5000, 1)]
    stream.record(*({"output": output} for output in outputs))
    assert len(stream.trainer.ok("GET", "/decisions")["decisions"]) == 2
    assert [row["output"] for row in stream.feed("decisions")] == outputs
