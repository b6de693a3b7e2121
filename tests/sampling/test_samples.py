"""The service's choice, and each way that a learner could cheat at it."""

import json
import math
from collections import Counter

import numpy as np
import pytest

from afterdraw import distr
from afterdraw.audit import Failed
from afterdraw.audit.verify import verify
from afterdraw.client import Client
from afterdraw.experiments.message import leak
from afterdraw.log.logs import DECISIONS
from afterdraw.problems import NotFound, Unavailable
from afterdraw.protocol import choices
from afterdraw.protocol.notes import Verifier
from afterdraw.sampling import offers, samples
from afterdraw.sampling.offers import commit_offers, read_offer
from afterdraw.sampling.samples import close_offers, close_overdue
from tests.support.api import problem
from tests.support.auditing import verified
from tests.support.faults import WAYS, fail_next_write
from tests.support.live import at_once, eventually, make_stream

OPTIONS = {"a": 1, "b": 1, "c": 2, "never": 0}
SAMPLE = {"id": "x", "input": "pick", "weights": {"c": 1, "a": 3}}
MANY = {f"o{n}": 1 for n in range(1000)}


@pytest.fixture
def stream(api):
    return api.stream(options=OPTIONS, string_bits=8, gamma=0.1)


def bit(stream, position, probability=0.5, name="s"):
    body = {"id": name, "position": position, "probability": probability}
    return stream.learner.post("/strings/bits", body)


def test_a_sample_is_an_ordinary_decision_with_its_figures(stream):
    reply = stream.learner.post("/samples", SAMPLE | {"model": "m"})
    got = reply.json()
    chance, reference = {"a": (0.75, 0.25), "c": (0.25, 0.5)}[got["output"]]
    figures = {
        "log2_probability": math.log2(chance),
        "entropy_bits": 0.811278,
        "kl_bits": 0.75 * math.log2(3) - 0.25,
    }
    assert (reply.status_code, got["id"]) == (201, "x")
    assert {name: got[name] for name in figures} == pytest.approx(figures)

    stream.owner.ok("PATCH", "", {"gamma": None})
    stream.learner.ok("POST", "/samples", SAMPLE | {"id": "y"})
    stream.drawn()
    task, _ = stream.rate()
    assert (task["input"], task["output"]) == ("pick", got["output"])
    assert "weights" not in json.dumps(task)
    first, second = stream.feed("labels")
    assert (first["index"], first["weights"]) == (got["index"], SAMPLE["weights"])
    assert {name: first[name] for name in figures} == pytest.approx(figures)
    assert first["regularised_reward"] == pytest.approx(1 - 0.1 * math.log2(chance / reference))
    assert "regularised_reward" not in second
    assert stream.owner.ok("GET", "/estimate", model="m")["labels"] == 1
    reports = verified(stream), verified(stream, content=True)
    assert [(r.samples, r.replayed_samples) for r in reports] == [(2, 0), (2, 2)]


def test_cheat_drawing_again_gives_the_same_action(api):
    stream = api.stream(options=MANY)
    body, learner = {"id": "x", "input": None, "weights": MANY}, stream.learner
    replies = at_once(lambda _: learner.post("/samples", body), range(50))
    assert sorted(reply.status_code for reply in replies) == [200] * 49 + [201]
    ((index, output),) = {(r.json()["index"], r.json()["output"]) for r in replies}
    problem(learner.post("/samples", body | {"weights": {"o1": 1}}), 409)
    problem(learner.post("/decisions", {"id": "x", "input": None, "output": output}), 409)
    for other in "yz":  # under new ids, every draw stays open to review
        learner.ok("POST", "/samples", body | {"id": other})
    assert stream.drawn()["selected"] == 3

    stream.owner.ok("DELETE", "/content", decision_id="x")
    again = learner.ok("POST", "/samples", body)
    assert (again["index"], again["output"]) == (index, None)
    assert verified(stream, content=True).replayed_samples == 2


@pytest.mark.parametrize(
    "weights",
    [{"a": -1, "b": 2}, {"a": 0}, {}, {"never": 1}, {"a ": 1}, {"a": 0.5}, {"a": True}, [1], None],
    ids=str,
)
def test_cheat_bad_weights_and_options_of_its_own(stream, weights):
    refusal = problem(stream.learner.post("/samples", SAMPLE | {"weights": weights}), 422)
    assert refusal["field"] == "weights"
    assert stream.learner.post("/samples", SAMPLE).status_code == 201


def test_cheat_claiming_entropy_or_an_output(api, stream):
    for claim in ("output", "sample", "entropy_bits"):
        problem(stream.learner.post("/samples", SAMPLE | {claim: 9}), 422)
    problem(stream.learner.post("/decisions", {"input": 1, "output": 1, "sample": {}}), 422)
    twice = b'{"input": 1, "weights": {"a": 1, "a": 1}}'
    assert stream.learner.ok("POST", "/samples", twice)["entropy_bits"] == 0
    plain = api.stream("plain").learner
    assert "`options`" in problem(plain.post("/samples", SAMPLE), 422)["detail"]
    assert "`string_bits`" in problem(plain.post("/strings", {"input": 1}), 422)["detail"]


def test_cheat_rewinding_a_string(stream):
    learner = stream.learner
    assert [learner.post("/strings", {"id": "s", "input": 1}).status_code for _ in "12"] == [
        201,
        200,
    ]
    bits = ""
    for position in range(8):
        problem(bit(stream, position + 1), 409)
        (drawn,) = set(at_once(lambda _, p=position: bit(stream, p).json()["bit"], range(5)))
        problem(bit(stream, position, 0.9), 409)
        bits += "01"[drawn]
    problem(bit(stream, 8), 422)
    assert bit(stream, 0).json()["bit"] == (bits[0] == "1")
    problem(learner.post("/decisions", {"id": "s", "input": 1, "output": None}), 409)
    ended = learner.ok("POST", "/strings/end", {"id": "s"})
    assert (ended["output"], ended["entropy_bits"], ended["kl_bits"]) == (bits, 8, 0)
    assert learner.ok("POST", "/strings/end", {"id": "s"}) == ended
    problem(bit(stream, 0), 409)
    problem(learner.post("/strings/end", {"id": "unknown"}), 404)


def test_cheat_abandoning_a_string(stream, clock, monkeypatch):
    monkeypatch.setattr(offers, "MAX_OPEN_STRINGS", 2)
    opened = [stream.learner.post("/strings", {"id": name, "input": 1}) for name in "stu"]
    assert [reply.status_code for reply in opened] == [201, 201, 429]
    bits = "".join("01"[bit(stream, position).json()["bit"]] for position in range(3))
    assert verified(stream).open_offers == 2
    lower = {"name": "lower", "rate": 1, "next_stream": "s"}
    problem(stream.api.post("/v1/streams", lower), 422)
    clock.advance(offers.STRING_SECONDS)
    problem(bit(stream, 3), 409)
    eventually(lambda: stream.status()["selected"] == 2)
    stream.rate()
    row = next(row for row in stream.feed("labels") if row["decision_id"] == "s")
    assert (row["output"], row["abandoned"], row["entropy_bits"]) == (bits, True, 0)
    assert row["regularised_reward"] == pytest.approx(1 - 0.1 * 8)
    assert verified(stream, content=True).replayed_samples == 2


def test_the_client_runs_a_program_on_the_services_coins(api):
    stream = api.stream(string_bits=40)
    program = distr.Samp(lambda n: distr.bit_string(n), distr.categorical({20: 1, 30: 1}))
    with Client("s", api.url, stream.learner.token) as client:
        (length, text), sample = client.run_program("spell", program, model="m")
    assert sample.output == "01"[length == 30] + text
    assert -sample.log2_probability == sample.entropy_bits == length + 1 == 40 - sample.kl_bits


@pytest.mark.parametrize("way", WAYS)
def test_no_seed_exists_before_the_commit_and_a_failure_between_gives_one_action(
    service, clock, monkeypatch, way
):
    store, stream, seeds = service.store, make_stream(service, options=MANY), []
    choose = choices.choose
    monkeypatch.setattr(choices, "choose", lambda *a: seeds.append(a) or choose(*a))
    body = json.dumps({"id": "x", "input": 1, "weights": MANY}).encode()

    def close():
        with store.transaction() as transaction:
            return close_offers(transaction, stream, ["x"])[0]

    with store.transaction() as transaction:
        commit_offers(transaction, stream, [read_offer(body, service.settings, is_string=False)])
        assert isinstance(close_offers(transaction, stream, ["x"])[0], NotFound)
    assert seeds == []
    fail_next_write(store.database, way)
    with pytest.raises(Unavailable):
        close()
    clock.advance(5)
    close_overdue(store)
    assert close() == close()
    assert close()["output"] == choose(*seeds[-1]).output
    with store.database.read() as connection:
        head = DECISIONS.head(connection, stream)
    assert (len(seeds), head.decisions, head.offers) == (2 if way == "lost" else 1, 1, 0)


@pytest.mark.parametrize("lie", [{"output": "b"}, {"entropy_bits": 2.0}, {"weights": {"a": 1}}])
def test_verify_catches_a_server_that_does_not_follow_its_seed(stream, monkeypatch, lie):
    def join(offer, choice, join=choices.join):
        offer = json.dumps(SAMPLE | lie).encode() if "weights" in lie else offer
        sample = choice.sample | {name: lie[name] for name in lie.keys() & samples.FIGURES}
        return join(offer, choices.Choice(lie.get("output", choice.output), sample))

    monkeypatch.setattr(choices, "join", join)
    stream.learner.ok("POST", "/samples", SAMPLE)
    lines = stream.owner.get("/log", content=True).content.splitlines(keepends=True)
    with pytest.raises(Failed, match="Check 10"):
        verify(lines, Verifier.parse(stream.info["verifier_key"]))


@pytest.mark.parametrize("database_url", [None], ids=["sqlite"])
def test_a_uniform_choice_leaks_nothing_and_does_not_follow_the_review_draw(api):
    options = {f"o{n}": 1 for n in range(4)}
    stream = api.stream(rate=0.5, options=options)
    with Client("s", api.url, stream.learner.token) as client:
        work = at_once(
            lambda secret: [
                client.sample(1, options, metadata={"secret": secret}) for _ in range(500)
            ],
            range(4),
        )
    counts = [Counter(sample.output for sample in row) for row in work]
    # Each G statistic has at most 9 degrees of freedom, and passes 60 once in a billion runs.
    bits = leak(np.array([[row[name] for name in options] for row in counts]) / 500)
    print(f"{bits:.4f} bits")
    assert 2 * 2000 * math.log(2) * bits < 60
    assert all(abs(total - 500) < 130 for total in sum(counts, Counter()).values())
    stream.drawn()
    tasks = Counter(task["output"] for task in stream.rate())
    assert all(abs(tasks[x] - sum(row[x] for row in counts) / 2) < 80 for x in options)
