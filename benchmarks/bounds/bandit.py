"""Off-policy intervals on a bandit made from scikit-learn's digits: the reward is a right answer.

python -m benchmarks.bounds.bandit
"""

import numpy as np
from sklearn.datasets import load_digits
from sklearn.linear_model import LogisticRegression

from afterdraw.stats.offpolicy import Logged, policy_value


def policies():
    """The images' digits, a weak policy that explores, and a better one. Each image has a row."""
    images, digits = load_digits(return_X_y=True)
    weak, better = (
        LogisticRegression(max_iter=300).fit(images[:n] / 16, digits[:n]).predict_proba(images / 16)
        for n in (30, 600)
    )
    return digits, 0.7 * weak + 0.03, better


def run(rng, digits, logged, new, decisions, rate, unrated):
    """An interval, and the truth. A share `unrated` of the wrong answers never gets its label."""
    images = rng.integers(len(digits), size=decisions)
    actions = (logged[images].cumsum(axis=1)[:, :-1] < rng.random((decisions, 1))).sum(axis=1)
    selected, right = rng.random(decisions) < rate, actions == digits[images]
    rated = selected & (right | (rng.random(decisions) >= unrated))
    ratios = (new / logged)[images]
    columns = np.full(decisions, rate), ratios[np.arange(decisions), actions], ratios.max(axis=1)
    bounds = policy_value(Logged(*columns, selected, np.where(rated, right, np.nan)))
    return bounds, new[images, digits[images]].mean()


def coverage(runs, decisions, rate, unrated=0.0, seed=0):
    rng, world = np.random.default_rng(seed), policies()
    results = [run(rng, *world, decisions, rate, unrated) for _ in range(runs)]
    return {
        "covered": np.mean([b.lower <= truth <= b.upper for b, truth in results]),
        "truth": np.mean([truth for _, truth in results]),
        "mean": np.mean([b.mean for b, _ in results]),
        "width": np.median([b.upper - b.lower for b, _ in results]),
    }


if __name__ == "__main__":
    for setting in ((2000, 0.1, 0), (5000, 1, 0), (20_000, 0.1, 0), (20_000, 0.1, 0.5)):
        figures = ", ".join(f"{name} {x:.3f}" for name, x in coverage(400, *setting).items())
        print("{:,} decisions at rate {}, {:.0%} of the wrong unrated:".format(*setting), figures)
