import gzip
import json
import math
from collections import Counter

import pytest

from afterdraw.protocol.checkpoints import open_checkpoint
from afterdraw.protocol.notes import Verifier
from tests.support.api import problem
from tests.support.live import at_once, halt
from tests.support.replay import replay
from tests.support.values import AWKWARD

DECISION = {"id": "a/1", "input": {"x": 1, "y": [math.nan]}, "output": 1}
OVERSIGHT_READS = [("/checkpoint", {}), ("/consistency", {"old_size": 1, "size": 1})]
GZIP = {"Content-Encoding": "gzip"}


def test_a_receipt_has_a_checkpoint_that_covers_it(stream):
    response = stream.learner.post("/decisions", {"input": 1, "output": 2})
    receipt = response.json()
    assert (response.status_code, list(receipt)) == (201, ["id", "index", "checkpoint"])
    verifier = Verifier.parse(stream.info["verifier_key"])
    assert (
        open_checkpoint(verifier, "decisions", receipt["checkpoint"]).size == receipt["index"] + 1
    )
    assert stream.learner.get("/checkpoint").text == receipt["checkpoint"]
    assert [row["id"] for row in stream.feed("decisions")] == [receipt["id"]]


def test_case_5_one_id_sent_50_times_at_once_is_one_decision(stream, service):
    learner = stream.learner
    replies = at_once(lambda _: learner.post("/decisions", DECISION), range(50))
    assert Counter(reply.status_code for reply in replies) == {201: 1, 200: 49}
    assert {reply.json()["index"] for reply in replies} == {2}
    assert problem(learner.post("/decisions", DECISION | {"output": 2}), 409)["field"] == "id"
    assert stream.drawn() == {
        "decisions": 1,
        "undrawn": 0,
        "selected": 1,
        "labelled": 0,
        "pending": 1,
        "abandoned": 0,
    }
    assert replay(service.store, "s") == {"a/1": 2}


def test_a_repeat_is_the_same_json_value_however_it_is_spelled(stream):
    def status(body):
        return stream.learner.post("/decisions", body).status_code

    assert status(DECISION | {"id": 7}) == 201
    assert status(b'{"output":1.0,\n"input":{"y":[NaN],"\\u0078":1},"id":"7","model":null}') == 200
    for change in ({"output": True}, {"model": "m"}, {"proxy": 0}, {"metadata": {}}):
        assert status(DECISION | {"id": 7} | change) == 409


def test_a_batch_is_all_or_nothing_and_repeats_are_fine(stream):
    first, second = ({"id": name, "input": 0, "output": 0} for name in "ab")
    reply = stream.learner.ok("POST", "/decisions/batch", [first, first])
    assert reply["receipts"] == [{"id": "a", "index": 2}] * 2
    for status, bad in ((409, first | {"output": 1}), (409, second | {"output": 1}), (422, {})):
        assert problem(stream.learner.post("/decisions/batch", [second, bad]), status)["item"] == 2
    assert stream.status()["decisions"] == 1
    lines = gzip.compress(f"\ufeff{json.dumps(second)}\r\n\r\n{json.dumps(first)}\r\n".encode())
    reply = stream.learner.ok("POST", "/decisions/batch", lines, headers=GZIP)
    assert reply["receipts"] == [{"id": "b", "index": 3}, {"id": "a", "index": 2}]
    assert stream.learner.ok("POST", "/decisions/batch", [])["receipts"] == []


def test_promise_5_whatever_a_model_emits_is_stored_rated_and_fed(stream):
    """Also cases 9 to 11: NUL, half an emoji, NaN and infinity."""
    sent = [{"input": raw, "output": raw, "id": i} for i, (raw, _) in enumerate(AWKWARD)]
    stream.record(*sent)
    strict = [clean for _, clean in AWKWARD]
    tasks = stream.rate(lambda task: {"good": False, "comment": "n\0l"})
    labels = stream.feed("labels")
    for rows in (tasks, labels, stream.feed("decisions")):
        assert [row["input"] for row in rows] == [row["output"] for row in rows] == strict
        assert [row["sanitized"] for row in rows] == [False, False, True, True, False, False]
    assert {label["answers"]["comment"] for label in labels} == {"n\0l"}
    for decision in sent:
        exact = stream.trainer.get("/content", decision_id=decision["id"])
        assert exact.content == json.dumps(decision).encode()


def test_the_deepest_decision_allowed_can_be_repeated_shown_and_fed(stream):
    for leaf in ("[NaN]", '{"k": "\\ud800"}'):
        deep = '{"k":[' * 99 + leaf + "]}" * 99
        body = f'{{"id": {len(leaf)}, "input": 0, "output": {deep}}}'
        assert stream.learner.post("/decisions", body.encode()).status_code == 201
        assert stream.learner.post("/decisions", body.replace(": 0", ":0").encode()).is_success
    stream.drawn()
    assert (
        "NaN"
        in stream.owner.http.post(
            "/streams/s/review/next", headers={"Authorization": f"Bearer {stream.rater.token}"}
        ).text
    )
    assert len(stream.rate()) == len(stream.feed("labels")) == 2


def test_cases_9_and_11_a_bad_id_name_or_score_fails_only_its_own_request(stream):
    faults = [{"id": "a\0"}, {"id": "\ud800"}, {"model": "m\0"}, {"\ud800\0": 1}]
    faults += [{"proxy": math.nan}, {"proxy": math.inf}]
    bodies = [{"input": "\0", "output": 0} | change for change in faults + [{}] * 10]
    learner = stream.learner
    replies = at_once(lambda body: learner.post("/decisions", body), bodies)
    fields = [problem(reply, 422)["field"] for reply in replies[:6]]
    assert fields == ["id", "id", "model", "\ufffd\0", "proxy", "proxy"]
    assert [reply.status_code for reply in replies[6:]] == [201] * 10


@pytest.mark.parametrize("database_url", [None], ids=["sqlite"])
def test_bodies_past_a_limit_or_badly_encoded(stream):
    post = stream.learner.post
    large = b'{"input": 0, "output": "%b"}' % (b"x" * 8 * 2**20)
    assert "digest" in problem(post("/decisions", large), 413)["detail"]
    problem(post("/decisions/batch", gzip.compress(b"\n" * 65 * 2**20, 1), headers=GZIP), 413)
    problem(post("/decisions/batch", b'{"input":0,"output":0}\n' * 10_001), 413)
    problem(post("/decisions", gzip.compress(b"{}")[:-4], headers=GZIP), 422)
    problem(post("/decisions", b"{}", headers={"Content-Encoding": "br"}), 415)
    problem(post("/decisions", b""), 422)
    problem(stream.owner.send("PATCH", "", large), 413)
    assert stream.status()["decisions"] == 0


def test_promise_4_a_learner_sees_the_same_whatever_is_drawn_or_labelled(api):
    """Two streams get the same calls. In one nothing is selected, in the other all is rated."""

    def experience(stream):
        learner, seen = stream.learner, []
        for number in range(3):
            decision = {"id": number, "input": 0, "output": 0}
            for body in (decision, decision, decision | {"output": 1}, {}):
                seen.append(learner.post("/decisions", body))
                stream.drawn()
                stream.rate()
            seen.append(learner.post("/decisions/batch", [decision]))
            checkpoint = learner.get("/checkpoint")
            assert checkpoint.text == seen[-1].json()["checkpoint"]
            seen += [
                learner.get(path)
                for path in (
                    "",
                    "/status",
                    "/labels",
                    "/decisions",
                    "/estimate",
                    "/alarms",
                    "/periods",
                )
            ]
            seen += [learner.get(path, log="oversight", **q) for path, q in OVERSIGHT_READS]
            seen += [learner.post(path) for path in ("/reviews/next", "/reviews/00/skip")]
        return [
            (
                reply.status_code,
                {name: value for name, value in reply.headers.items() if name != "date"},
                reply.json() | {"checkpoint": reply.json().get("checkpoint", "").split("\n")[1:2]},
            )
            for reply in seen
        ]

    never, always = api.stream("a", rate=1e-8), api.stream("b", rate=1)
    assert experience(never) == experience(always)
    assert (never.status()["labelled"], always.status()["labelled"]) == (0, 3)


def test_promise_4_no_reply_waits_on_a_draw(stream, service):
    stream.drawn()
    halt(service.drawer)
    for _ in range(3):
        assert stream.learner.post("/decisions", {"input": 0, "output": 0}).status_code == 201
    assert stream.status()["undrawn"] > 0
