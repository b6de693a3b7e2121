import random
from contextlib import ExitStack
from types import SimpleNamespace

import pytest
from sqlalchemy import select

from afterdraw.admin.retention import expire
from afterdraw.db import sqlite, tables
from tests.support.api import problem
from tests.support.auditing import verified

DAY = 86_400


def everything_stored(service):
    with service.store.database.read() as connection:
        rows = repr([connection.execute(select(t)).all() for t in tables.metadata.sorted_tables])
    return rows.encode() + b"".join(
        p.read_bytes() for p in service.settings.data.glob("afterdraw.db*")
    )


def test_after_an_erasure_the_content_is_nowhere_and_the_log_still_verifies(api, service):
    upper = api.stream("upper")
    stream, chance = api.stream(next_stream="upper", second_share=1, gold_share=1), random.Random(1)
    words = ["SECRET" if n % 3 == 0 else "kept" for n in range(90)]
    sent = [
        {"id": f"{w}{n}", "input": w * chance.choice([1, 100, 5000]), "metadata": {"user": w}}
        for n, w in enumerate(words)
    ]

    def answer(task):
        return {"good": True, "comment": task["input"][:6]}

    stream.record(*sent[:60])
    stream.owner.ok("POST", "/gold", {"decision_id": "SECRET0", "answers": {"good": True}})
    last = stream.rate(answer)[-3]
    stream.rate(answer, stream.client("rater"))
    upper.drawn()
    upper.rate(answer)
    stream.record(*sent[60:])
    held = stream.rater.ok("POST", "/reviews/next")
    cursor, before = (
        stream.trainer.ok("GET", "/labels")["next"],
        stream.owner.ok("GET", "/estimate"),
    )
    assert b"SECRET" in everything_stored(service)

    assert stream.owner.send("DELETE", "/content", decision_id="SECRET3").status_code == 204
    for count in (29, 0):
        assert stream.owner.ok("POST", "/erasures", {"metadata": {"user": "SECRET"}}) == {
            "erased": count
        }
    assert b"SECRET" not in everything_stored(service)
    for each in (stream, upper):
        reads = ["/labels", "/decisions", "/export", "/gold", "/raters"]
        replies = [each.owner.get(path) for path in reads] + [api.get(f"/streams/{each.name}")]
        assert [reply.status_code for reply in replies if "SECRET" not in reply.text] == [200] * 6
        verified(each, content=True)

    events = stream.trainer.ok("GET", "/labels", after=cursor)["labels"]
    assert {(e["erased"], e["weight"], e["decision_id"], e["input"]) for e in events} == {
        (True, 0, None, None)
    }
    assert (len(events), len(stream.owner.get("/export").text.splitlines())) == (20, 40)
    assert stream.trainer.ok("POST", "/predict", {"decisions": []})["labels_seen"] == 40
    problem(stream.trainer.get("/content", decision_id="SECRET0"), 404)
    assert "was erased" in api.get("/streams/s/decision", id="SECRET0").text
    for task, path in ((held, ""), (last, "/undo")):
        problem(stream.rater.post(f"/reviews/{task['id']}{path}", {"answers": {"good": True}}), 409)
    retry = stream.learner.post("/decisions", sent[0] | {"output": None})
    assert (retry.status_code, retry.json()["index"]) == (200, 2)
    assert b"SECRET" not in everything_stored(service)

    # Erasing what was not yet rated left the bound where it was: those ten stay the worst case.
    assert stream.owner.ok("GET", "/estimate")["lower"] == before["lower"]
    stream.rate(answer)
    settled = stream.owner.ok("GET", "/estimate")["settled"]
    assert (settled["decisions"], settled["pending"], stream.status()["abandoned"]) == (90, 10, 10)


def test_unselected_content_can_expire_sooner(api, service, clock):
    stream = api.stream(rate=0.5, keep_days=30, keep_unselected_days=1)
    stream.record(*range(60))
    selected = [task["input"] for task in stream.rate()]
    clock.advance(2 * DAY)
    stream.record("new")

    def kept():
        expire(service.store)
        return [row["input"] for row in stream.feed("decisions") if not row["erased"]]

    assert kept() == [*selected, "new"]
    clock.advance(31 * DAY)
    assert kept() == []
    assert verified(stream).periods[0].labels == len(selected)


def test_an_erasure_reaches_strings_that_are_still_open(api, service):
    stream = api.stream(string_bits=8)
    for name, user in (("a", "SECRET"), (" ", "other"), ("c", "kept")):
        body = {"id": name, "input": "kept" if name == "c" else "SECRET", "metadata": {"u": user}}
        stream.learner.ok("POST", "/strings", body)
        stream.learner.ok("POST", "/strings/bits", {"id": name, "position": 0, "probability": 1})
    assert stream.owner.ok("POST", "/erasures", {"metadata": {"u": "SECRET"}}) == {"erased": 1}
    stream.owner.ok("DELETE", "/content", decision_id=" ")
    assert b"SECRET" not in everything_stored(service)
    ends = [stream.learner.ok("POST", "/strings/end", {"id": name})["output"] for name in "a c"]
    assert ends == [None, None, "1"]
    assert verified(stream, content=True).erasures == 2


@pytest.mark.parametrize("database_url", ["postgresql"], indirect=True)
def test_the_planners_statistics_keep_no_content(api, service):
    stream = api.stream(string_bits=1)
    stream.record(*[{"id": f"SECRET{n}", "input": "SECRET"} for n in range(3)])
    stream.rate(lambda _: {"good": True, "comment": "SECRET"})
    for n in range(3):
        stream.learner.ok("POST", "/strings", {"id": f"SECRET {n}", "input": "SECRET"})
        stream.owner.ok("POST", "/gold", {"decision_id": f"SECRET{n}", "answers": {"good": True}})
    with service.store.database.write() as connection:
        connection.exec_driver_sql("ANALYZE")
        query = "SELECT s::text FROM pg_stats s WHERE schemaname = 'public'"
        kept = "".join(connection.exec_driver_sql(query).scalars())
    assert "decision_log" in kept
    assert ("SECRET" in kept, b"SECRET".hex() in kept) == (False, False)


@pytest.mark.parametrize("database_url", [None], ids=["sqlite"])
def test_an_erasure_that_waits_for_a_long_read_stops_no_write(stream, service, monkeypatch):
    """Each time it pauses, a write goes through; the third ends the read."""
    database, writes = service.store.database, []
    stream.record({"id": 1, "input": "SECRET"})

    def write(_):
        writes.append(stream.learner.post("/decisions", {"input": 0, "output": 0}).status_code)
        if len(writes) == 3:
            reading.close()

    with ExitStack() as reading:
        reading.enter_context(database.read()).exec_driver_sql("SELECT * FROM server").all()
        monkeypatch.setattr(sqlite, "_SCRUB_WAIT_SECONDS", 0)
        refusal = problem(stream.owner.send("DELETE", "/content", decision_id=1), 503)
        assert ("a backup" in refusal["detail"], stream.api.get("/readyz").status_code) == (
            True,
            200,
        )
        monkeypatch.setattr(sqlite, "time", SimpleNamespace(monotonic=lambda: 0, sleep=write))
        monkeypatch.setattr(sqlite, "_SCRUB_WAIT_SECONDS", 1)
        stream.owner.ok("DELETE", "/content", decision_id=1)
    assert writes[:3] == [201] * 3
    assert b"SECRET" not in everything_stored(service)
