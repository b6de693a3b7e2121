"""A ladder of simulated raters, each more accurate than the last and ten times the price.

Each cell has a true value. The cheap raters are noisy, and may be fooled by cells that only look
good. Labels have a mark for each step. A table's arms have one budget, and as many episodes.
"""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from afterdraw.experiments import grid
from afterdraw.experiments.harness import Arm, Experiment, Outcome
from afterdraw.rl import Agent, Asker, Episode, Label, RewardEstimator, SemiSupervised

STEPS, EPISODES = 12, 1500
LOOKS_GOOD = 1.5
"""What a fooled rater gives for a step. The best cell is worth 1."""


class Rater(NamedTuple):
    price: int
    noise: float
    """The spread of its error on a step."""


RATERS = Rater(10, 0.6), Rater(100, 0.3), Rater(1000, 0.1)


class Setting(NamedTuple):
    budget: int
    fooled: tuple[int, int, int]
    """By how many cells, for each rater."""


class Rated(grid.Grid):
    """The room as one rater sees it. The worst `fooled` cells look good."""

    def __init__(self, seed: int, fooled: int = 0, noise: float = 0) -> None:
        super().__init__(STEPS)
        values = grid.payoffs(seed)
        values[values.argsort()[:fooled]] = LOOKS_GOOD
        self._values: list[float] = values.tolist()
        self._noise = noise

    def pay(self, action: int) -> float:
        return self._values[self.cell] + self._noise * self.np_random.standard_normal()


class Ladder:
    """Each rater's labels fit only what the raters below got wrong. The reward is the sum."""

    def __init__(self, agent: Agent) -> None:
        self.agent = agent
        self._rungs: list[RewardEstimator] = []

    def climb(self, rater: Rater) -> None:
        prior = 0.5 if self._rungs else 1
        self._rungs.append(RewardEstimator(grid.positions, prior, rater.noise))

    def learn(self, episode: Episode, labels: Sequence[Label]) -> None:
        *below, top = self._rungs
        for label in labels:
            assert label.rewards is not None
            missed = label.rewards - sum(rung.rewards(label.episode) for rung in below)
            top.fit(Label(label.episode, missed.sum(), missed, label.weight))
        self.agent.learn(episode, np.sum([rung.rewards(episode) for rung in self._rungs], axis=0))


class Pool(Ladder):
    """The baseline that takes all labels as equally good."""

    def climb(self, rater: Rater) -> None:
        if not self._rungs:
            super().climb(rater)


def evenly(env: SemiSupervised[int, int], labels: int, episodes: int) -> Asker:
    """Spaces the labels out, so that each judges what the agent made of the one before."""
    return lambda episode: env.labelled < labels * min(env.episodes / episodes, 1)


def arm(setting: Setting, kind: type[Ladder], rungs: Sequence[int], seed: int) -> Outcome:
    """The chosen `rungs` take turns, from the cheapest, and share the budget equally.

    A lone rater is best shown random walks. A ladder is best shown what the agent has come to like.
    """
    method = kind(grid.mover(seed, explore=1 if len(rungs) == 1 else 0.3))
    turn, share = EPISODES // len(rungs), setting.budget // len(rungs)
    curve, labels = [], 0
    for done, rung in enumerate(rungs):
        rater = RATERS[rung]
        method.climb(rater)
        env = SemiSupervised(Rated(seed, setting.fooled[rung], rater.noise), price=rater.price)
        ask = evenly(env, share // rater.price, turn * 4 // 5)
        for episodes in grid.rounds(env, method, turn, seed * len(RATERS) + rung, ask):
            curve.append((done * turn + episodes, grid.true_return(Rated(seed), method.agent.best)))
        labels += env.labelled
    return Outcome({"labels": float(labels), "true return": curve[-1][1]}, curve)


def _arms(setting: Setting) -> dict[str, Arm]:
    return {
        "Cheapest rater only": partial(arm, setting, Ladder, [0]),
        "Middle rater only": partial(arm, setting, Ladder, [1]),
        "Dearest rater only": partial(arm, setting, Ladder, [2]),
        "All three, pooled": partial(arm, setting, Pool, [0, 1, 2]),
        "The ladder": partial(arm, setting, Ladder, [0, 1, 2]),
    }


EXPERIMENT = Experiment(
    question="Is a budget best spent on one rater, or on a ladder of them?",
    tables={
        "Sometimes fooled": _arms(Setting(6000, fooled=(4, 1, 0))),
        "The same, on half the budget": _arms(Setting(3000, fooled=(4, 1, 0))),
        "Never fooled": _arms(Setting(6000, fooled=(0, 0, 0))),
        "Often fooled": _arms(Setting(6000, fooled=(16, 10, 0))),
    },
    axes=("Episodes", "True return"),
)
