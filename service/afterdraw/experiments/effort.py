"""A score that costs effort to see.

Each cell gives a point with a chance of its own. The score is on the screen only while the game is
paused, and the clock runs on meanwhile. Labels teach the agent what the screen means, and from then
on a pause can stand in for a label.
"""

from collections.abc import Sequence
from functools import partial
from math import inf

import numpy as np

from afterdraw.experiments import grid
from afterdraw.experiments.harness import Arm, Experiment, Outcome
from afterdraw.rl import Episode, Label, RewardEstimator, SemiSupervised
from afterdraw.stats import Floats

PAUSE = len(grid.MOVES)
STEPS, EPISODES = 16, 2000
UNSURE = 0.5
"""The doubt about an episode's return, in points, that is worth a pause or a label."""


class PauseToSee(grid.Grid):
    """A pause takes `effort` steps and earns nothing. Its sign is the score, and any other is 0."""

    def __init__(self, seed: int, effort: int) -> None:
        super().__init__(STEPS, signs=STEPS + 1, actions=PAUSE + 1)
        self._chances, self._effort, self._score = grid.payoffs(seed), effort, 0

    def begin(self) -> None:
        self.sign = self._score = 0

    def pay(self, action: int) -> float:
        if action == PAUSE:
            self.time += self._effort - 1
            self.sign = self._score
            return 0
        point = int(self.np_random.random() < self._chances[self.cell])
        self.sign, self._score = 0, self._score + point
        return point


def screen(episode: Episode) -> Floats:
    return grid.signs(episode)[:, None].astype(float)


def features(episode: Episode) -> Floats:
    return np.column_stack([np.ones(len(episode)), grid.positions(episode)])


def moves(episode: Episode) -> Episode:
    """Without the pause that may have ended it."""
    if episode.actions[-1] != PAUSE:
        return episode
    return Episode(episode.observations[:-1], episode.actions[:-1], terminated=False)


class Pauser:
    """Ends an episode with a pause if its doubt about the return so far is over `threshold`.

    It is both the method and its agent, as what it does depends on what it has yet to learn.
    """

    def __init__(self, effort: int, threshold: float, seed: int) -> None:
        self.agent, self.pauses = self, 0
        self._mover = grid.mover(seed)
        self.estimator = RewardEstimator(features, prior=0.6, noise=0.4)
        self._reader = RewardEstimator(screen)
        self._last_chance, self._threshold = STEPS - effort, threshold
        self._seen: list[int] = []
        self._done: list[int] = []

    def act(self, observation: int) -> int:
        self._seen.append(observation)
        pause = len(self._done) == self._last_chance and self._unsure()
        self.pauses += pause
        self._done.append(PAUSE if pause else self._mover.act(observation))
        return self._done[-1]

    def best(self, observation: int) -> int:
        return self._mover.best(observation)

    def played(self, episode: Episode) -> None:
        self._seen, self._done = [], []
        self._mover.played(episode)

    def learn(self, episode: Episode, labels: Sequence[Label]) -> None:
        moved, total = moves(episode), labels[0].total if labels else None
        if moved is not episode:
            self._reader.update(episode, labels)
            if total is None and self._reader.weights.any():
                total = float(self._reader.rewards(episode).sum())
        if total is not None:
            self.estimator.fit(Label(moved, total, None, 0))
        self._mover.learn(moved, self.estimator.rewards(moved))

    def _unsure(self) -> bool:
        so_far = Episode(self._seen[:], self._done[:], terminated=False)
        return self.estimator.doubt(so_far) > self._threshold


def arm(effort: int, labels: int, threshold: float, seed: int) -> Outcome:
    """Every arm asks for a label when it is unsure, until it has had `labels`."""
    game, pauser = PauseToSee(seed, effort), Pauser(effort, threshold, seed)
    env = SemiSupervised(game, per_step=False)

    def ask(episode: Episode) -> bool:
        return env.labelled < labels and pauser.estimator.doubt(moves(episode)) > UNSURE

    curve = [(n, game.earned / n) for n in grid.rounds(env, pauser, EPISODES, seed, ask)]
    figures = {
        "labels": float(env.labelled),
        "pauses": float(pauser.pauses),
        "return in training": curve[-1][1],
        "at the end": grid.true_return(PauseToSee(seed, effort), pauser.best, seed, repeats=4),
    }
    return Outcome(figures, curve)


def _arms(effort: int, labels: int) -> dict[str, Arm]:
    thresholds = {"Never pauses": inf, "Always pauses": -inf, "Pauses when unsure": UNSURE}
    return {name: partial(arm, effort, labels, level) for name, level in thresholds.items()}


EXPERIMENT = Experiment(
    question="Is it worth pausing the game to see the score?",
    tables={
        "Short pause, few labels": _arms(effort=2, labels=10),
        "Long pause, few labels": _arms(effort=12, labels=10),
        "Long pause, ample labels": _arms(effort=12, labels=1000),
    },
    axes=("Episodes", "Mean return so far, pauses included"),
)
