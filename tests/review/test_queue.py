import math

import pytest

from tests.support.api import problem
from tests.support.live import at_once

GOOD, BAD = {"answers": {"good": True}}, {"answers": {"good": False}}
NUMBER = {"questions": [{"name": "stars", "type": "number", "min": 1, "max": 5}]}


def take(rater):
    return rater.ok("POST", "/reviews/next")


def answer(rater, task, body):
    return rater.post(f"/reviews/{task['id']}", body)


def test_tasks_come_oldest_first_and_one_at_a_time(stream):
    stream.record(1, 2)
    stream.record(3)
    assert take(stream.rater) == take(stream.rater)
    assert [task["input"] for task in stream.rate()] == [1, 2, 3]
    assert stream.status() == {
        "decisions": 3,
        "undrawn": 0,
        "selected": 3,
        "labelled": 3,
        "pending": 0,
        "abandoned": 0,
    }


def test_promise_6_raters_are_blind(api, stream):
    hidden = {"id": "SECRET-id", "model": "SECRET", "proxy": 0.987654, "metadata": {"k": "SECRET"}}
    stream.record(hidden | {"input": "question", "output": "reply"})
    task = take(stream.rater)
    assert set(task) == {"id", "input", "output", "rubric", "expires_at", "sanitized"}
    page = api.post(
        "/streams/s/review/next", headers={"Authorization": f"Bearer {stream.rater.token}"}
    )
    for text in (str(task), page.text, answer(stream.rater, task, GOOD).text):
        assert "SECRET" not in text
        assert "987654" not in text.replace(task["id"], "")  # which is random hex
    assert "reply" in page.text

    other = stream.client("rater")
    assert problem(answer(other, task, GOOD), 409) == problem(answer(other, task, BAD), 409)


def test_case_1_twenty_raters_share_ten_tasks(stream):
    stream.record(*range(10))
    tasks = at_once(take, [stream.client("rater") for _ in range(20)])
    assert sorted(task["input"] for task in tasks if task) == list(range(10))


def test_case_2_a_lease_runs_out_and_the_answer_counts_once(stream, clock):
    a, b = stream.rater, stream.client("rater")
    assert b.post("/reviews/next").headers["afterdraw-with-others"] == "0"
    stream.record(1)
    task = take(a)
    assert task["expires_at"] == "2027-01-15T08:10:00.000000Z"
    clock.advance(599)
    refused = b.post("/reviews/next")
    assert (refused.status_code, refused.headers["afterdraw-with-others"]) == (204, "1")
    clock.advance(1)
    assert take(b)["id"] == task["id"]
    assert problem(answer(a, task, GOOD), 409)["outcome"] == "with_another"
    assert answer(b, task, BAD).status_code == 200
    assert problem(answer(a, task, GOOD), 409)["outcome"] == "answered_by_another"
    assert [(label["score"], label["rater"]) for label in stream.feed("labels")] == [(0, b.id)]


def test_a_late_answer_counts_if_nobody_else_took_the_task(stream, clock):
    stream.record(1)
    task = take(stream.rater)
    clock.advance(10_000)
    assert answer(stream.rater, task, GOOD).status_code == 200
    assert stream.status()["labelled"] == 1


def test_a_repeated_answer_changes_nothing(stream):
    stream.record(1, 2)
    rater, task = stream.rater, take(stream.rater)
    assert {
        reply.status_code for reply in at_once(lambda b: answer(rater, task, b), [GOOD] * 8)
    } == {200}
    for other in (BAD, {"cannot_judge": True}):
        assert problem(answer(rater, task, other), 409)["outcome"] == "answered_by_you"
    assert rater.post(f"/reviews/{task['id']}/skip").status_code == 204
    assert len(stream.feed("labels")) == stream.status()["pending"] == 1


def test_promise_5_what_nobody_can_judge_scores_zero(stream):
    stream.record("hard", "odd", "easy")
    rater, hard = stream.rater, take(stream.rater)
    for _ in range(5):  # retries are not further skips
        assert rater.post(f"/reviews/{hard['id']}/skip").status_code == 204
    assert answer(rater, take(rater), {"cannot_judge": True}).status_code == 200
    assert answer(rater, take(rater), GOOD).status_code == 200
    for skipper in (stream.client("rater"), rater):
        assert take(skipper)["id"] == hard["id"]
        skipper.post(f"/reviews/{hard['id']}/skip")
    assert take(rater) is None
    assert [(row["input"], row["status"], row["score"]) for row in stream.feed("labels")] == [
        ("odd", "unjudgeable", 0),
        ("easy", "rated", 1),
        ("hard", "unjudgeable", 0),
    ]


def test_case_6_a_task_keeps_the_rubric_of_its_commit(stream):
    stream.record("leased", "waiting")
    take(stream.rater)
    stream.owner.ok("PATCH", "", {"rubric": NUMBER})
    stream.record("later")
    stream.rate(lambda task: {"stars": 4} if task["input"] == "later" else {"good": True})
    labels = stream.feed("labels")
    assert [(row["rubric_version"], row["score"]) for row in labels] == [(1, 1), (1, 1), (2, 0.75)]


@pytest.mark.parametrize(
    "value", [math.nan, math.inf, 0.99, 5.01, True, "3", 10**400, None], ids=lambda v: str(v)[:5]
)
def test_case_11_a_score_must_be_a_number_in_range(api, value):
    stream = api.stream(rubric=NUMBER)
    stream.record(1)
    refusal = answer(stream.rater, take(stream.rater), {"answers": {"stars": value}})
    assert problem(refusal, 422)["field"] == "answers.stars"
    assert stream.status()["labelled"] == 0


def test_bad_reviews_are_refused_and_the_task_stays(stream):
    stream.record(1)
    rater, task = stream.rater, take(stream.rater)
    for answers, field in [
        ({"good": 1}, "answers.good"),
        ({}, "answers.good"),
        ({"good": True, "comment": 5}, "answers.comment"),
        ({"good": True, "extra": 1}, "answers.extra"),
    ]:
        assert problem(answer(rater, task, {"answers": answers}), 422)["field"] == field
    for body in ({}, {"cannot_judge": False}, GOOD | {"cannot_judge": True}, {"answers": []}):
        problem(answer(rater, task, body), 422)
    for unknown in ("abc", "%00"):
        problem(answer(rater, {"id": unknown}, GOOD), 404)
    odd = {"good": False, "correction": [math.nan], "comment": "\ud83d"}
    assert [answer(rater, task, {"answers": odd}).status_code for _ in range(2)] == [200, 200]
    assert stream.feed("labels")[0]["sanitized"]


def test_one_token_gets_one_task_however_many_requests_it_makes(stream):
    stream.record(*range(10))
    for rater in [stream.client("rater") for _ in range(4)]:
        assert len({task["id"] for task in at_once(take, [rater] * 8)}) == 1


def test_promise_7_an_undo_replaces_only_the_latest_answer_and_only_for_a_minute(stream, clock):
    stream.record(1, 2)
    rater = stream.rater

    def undo(task, body):
        return rater.post(f"/reviews/{task['id']}/undo", body)

    first = take(rater)
    problem(undo(first, BAD), 409)
    answer(rater, first, GOOD)
    assert stream.owner.ok("GET", "/estimate")["lower"] == 0.5
    clock.advance(60)
    assert [undo(first, BAD).status_code for _ in range(2)] == [200, 200]
    assert stream.owner.ok("GET", "/estimate")["upper"] == 0.5
    answer(rater, second := take(rater), GOOD)
    assert problem(undo(first, GOOD), 409)["outcome"] == "too_late"
    clock.advance(61)
    assert problem(undo(second, BAD), 409)["outcome"] == "too_late"
    events = [(row["input"], row["revision"], row["score"]) for row in stream.feed("labels")]
    assert events == [(1, 1, 1), (1, 2, 0), (2, 1, 1)]
