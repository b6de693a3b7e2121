"""A change of context that the agent must notice.

Each cell has a value. At an episode that the agent cannot foresee, the values are dealt anew, or a
lamp comes on, or both. Labels have a mark for each step.
"""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from afterdraw.experiments import grid
from afterdraw.experiments.harness import Arm, Experiment, Outcome
from afterdraw.rl import (
    Asker,
    Episode,
    Label,
    OnChange,
    OnDoubt,
    RewardEstimator,
    SemiSupervised,
    StepEstimate,
    either,
)
from afterdraw.stats import Floats

STEPS, EPISODES, NOISE, TRICKLE = 12, 3000, 0.1, 0.005
UNSURE = 1.0
"""The doubt about an episode's return that is worth a label."""


class Change(NamedTuple):
    values: bool
    lamp: bool


class Shifting(grid.Grid):
    """The sign is the lamp. The change comes somewhere in the middle fifth of training."""

    def __init__(self, seed: int, change: Change) -> None:
        super().__init__(STEPS, signs=2)
        self.changes_after = int(EPISODES * np.random.default_rng([seed, 1]).uniform(0.4, 0.6))
        self._deals = [grid.payoffs(seed, deal).tolist() for deal in (0, change.values)]
        self._lamp, self._values = change.lamp, self._deals[0]

    def begin(self) -> None:
        changed = self.episodes > self.changes_after
        self.sign, self._values = int(changed and self._lamp), self._deals[changed]

    def pay(self, action: int) -> float:
        return float(self._values[self.cell] + NOISE * self.np_random.standard_normal())


def lamp(episode: Episode) -> Floats:
    return grid.signs(episode)[:, None].astype(float)


def features(episode: Episode) -> Floats:
    return np.column_stack([lamp(episode), grid.positions(episode)])


class Wary(RewardEstimator):
    """Forgets when a label belies it. Without this, old labels would outvote new random ones."""

    def fit(self, label: Label) -> None:
        error = abs(label.total - self.rewards(label.episode).sum())
        if error > 2.5 * np.hypot(self.doubt(label.episode), NOISE * STEPS**0.5):
            self.forget()
        super().fit(label)


def frozen(room: Shifting, estimator: Wary) -> Asker:
    unsure = on_doubt(room, estimator)
    return lambda episode: room.episodes <= room.changes_after and unsure(episode)


def on_doubt(room: Shifting, estimator: Wary) -> Asker:
    return OnDoubt(estimator, UNSURE)


def on_doubt_and_change(room: Shifting, estimator: Wary) -> Asker:
    return either(OnChange(lamp, then=estimator.forget), on_doubt(room, estimator))


def arm(
    change: Change, asker: Callable[[Shifting, Wary], Asker] | None, rate: float, seed: int
) -> Outcome:
    room, estimator = Shifting(seed, change), Wary(features, prior=0.4, noise=NOISE)
    method = StepEstimate(grid.mover(seed), estimator)
    env = SemiSupervised(room, rate=rate, seed=seed)
    ask = asker(room, estimator) if asker else None
    curve, then, before = [], 0, 0.0
    for now in grid.rounds(env, method, EPISODES, seed, ask):
        curve.append((now, (room.earned - before) / (now - then)))
        then, before = now, room.earned
    figures = {
        "labels": float(env.labelled),
        "return in training": room.earned / EPISODES,
        "at the end": curve[-1][1],
    }
    return Outcome(figures, curve)


def at_random(rival: Arm, change: Change, seed: int) -> Outcome:
    """At the rate that buys as many labels, on average, as `rival` takes on this seed."""
    return arm(change, None, rival(seed).figures["labels"] / EPISODES, seed)


def _arms(change: Change) -> dict[str, Arm]:
    active = partial(arm, change, on_doubt_and_change, 0)
    mixed = partial(arm, change, on_doubt_and_change, TRICKLE)
    return {
        "Frozen": partial(arm, change, frozen, 0),
        "On doubt": partial(arm, change, on_doubt, 0),
        "Active: on doubt and change": active,
        "Random, at active's cost": partial(at_random, active, change),
        "Mixed: active and 0.5% random": mixed,
        "Random, at mixed's cost": partial(at_random, mixed, change),
    }


EXPERIMENT = Experiment(
    question="Does the agent notice that its estimator is out of date?",
    tables={
        "New values, and a lamp": _arms(Change(values=True, lamp=True)),
        "New values, and no sign": _arms(Change(values=True, lamp=False)),
        "Only a lamp": _arms(Change(values=False, lamp=True)),
    },
    axes=("Episodes", "True return while training"),
)
