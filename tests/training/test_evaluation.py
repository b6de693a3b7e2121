import random
from types import SimpleNamespace

import numpy as np
import pytest

from afterdraw.client import CannotEvaluate, Client
from afterdraw.sampling import samples
from afterdraw.stats.offpolicy import Logged, policy_value
from benchmarks.bounds.bandit import coverage


@pytest.mark.parametrize("unrated", [0, 0.8])
def test_on_digits_the_interval_covers_the_truth(unrated):
    found = coverage(60, 3000, 0.5, unrated)
    assert found["covered"] >= 0.95
    assert unrated or (found["width"] < 0.2 and abs(found["mean"] - found["truth"]) < 0.01)


def test_erasing_the_bad_samples_does_not_raise_the_bound():
    rng, count = np.random.default_rng(0), 4000
    score, selected = (rng.random(count) < 0.5) * 1.0, rng.random(count) < 0.5
    gone = score == 0
    columns = np.full(count, 0.5), np.where(gone, np.nan, 1), np.where(gone, np.inf, 1)
    bounds = policy_value(Logged(*columns, selected, np.where(selected, score, np.nan)))
    assert bounds.lower < 0.5 < bounds.upper


def test_a_trainer_judges_a_policy_or_is_told_why_not(api, monkeypatch):
    # Even a true bound misses now and then, so the choices are seeded.
    monkeypatch.setattr(samples, "os", SimpleNamespace(urandom=random.Random(0).randbytes))
    stream = api.stream(options={"even": 1, "odd": 1, "neither": 1})
    learner, trainer = (Client("s", api.url, c.token) for c in (stream.learner, stream.trainer))
    with pytest.raises(CannotEvaluate, match="no sample"):
        trainer.evaluate(lambda n: {"odd": 1})
    stream.record("no sample")
    for n in range(300):
        learner.sample(n, {"even": 1, "odd": 1}, id=n)
    stream.drawn()
    stream.rate(lambda t: {"good": t["input"] in range(t["output"] == "odd", 300, 2)})
    learner.sample(0, {"even": 1})  # unsettled, and so left out

    right = trainer.evaluate(lambda n: {["even", "odd"][n % 2]: 1})
    assert (right.mean, right.upper, right.decisions, right.labels) == (1, 1, 300, 300)
    assert right.lower > 0.85
    assert trainer.evaluate(lambda n: {["odd", "even"][n % 2]: 0.5}).upper < 0.15
    mixed = trainer.evaluate(lambda n: {"even": 2, "odd": 1})
    for unit in (np.uint8(100), 2.0**-1070):  # whose sum wraps around, and whose inverse overflows
        assert trainer.evaluate(lambda n, x=unit: {"even": 2 * x, "odd": x}) == mixed
    for wrong in ("odd", {}, {"odd": 2, "even": -1}, {"odd": 1e308, "even": 1e308}):
        with pytest.raises(CannotEvaluate, match="option: weight"):
            trainer.evaluate(lambda n, given=wrong: given)
    with pytest.raises(CannotEvaluate, match=r"'0'.* 'neither', which the logged policy gave no"):
        trainer.evaluate(lambda n: {"even": 1, "neither": 1})
