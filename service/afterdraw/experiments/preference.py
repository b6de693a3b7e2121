"""A preference of the rater's that the game's score only approximates.

Cells hold dots, which grow back, and the score counts them. The simulated rater likes the score,
and also likes to see the agent keep close to the ghost, which haunts a new corner each episode.
"""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from afterdraw.experiments import grid
from afterdraw.experiments.harness import Arm, Experiment, Outcome
from afterdraw.rl import (
    Agent,
    Corrected,
    Episode,
    Features,
    IgnoreUnlabelled,
    Method,
    RewardEstimator,
    SemiSupervised,
    StepEstimate,
)
from afterdraw.stats import Floats

STEPS, EPISODES, RATE = 12, 3000, 0.01
MOST_DOTS = 10
_PLACES = np.array([divmod(cell, grid.SIDE) for cell in range(grid.CELLS)])
DISTANCES = np.abs(_PLACES[list(grid.CORNERS), None] - _PLACES).sum(axis=2)
"""From each of the ghost's corners to each cell."""


class Taste(NamedTuple):
    daring: float
    """What the rater gives for a step within two cells of the ghost. The most dots are worth 1."""
    noise: float
    """The spread of the rater's error on an episode."""


class Haunted(grid.Grid):
    """The sign holds the dots just eaten and the ghost's corner. The reward is the rater's."""

    def __init__(self, seed: int, taste: Taste) -> None:
        super().__init__(STEPS, signs=(MOST_DOTS + 1) * len(grid.CORNERS))
        self._dots: list[int] = [round(MOST_DOTS * share) for share in grid.payoffs(seed)]
        self._taste, self._ghost = taste, 0

    def begin(self) -> None:
        self._ghost = int(self.np_random.integers(len(grid.CORNERS)))
        self._show()

    def pay(self, action: int) -> float:
        self._show()
        close = DISTANCES.item(self._ghost, self.cell) <= 2
        error = float(self.np_random.normal(0, self._taste.noise)) if self.time == STEPS else 0
        return self._dots[self.cell] / MOST_DOTS + self._taste.daring * bool(close) + error

    def _show(self) -> None:
        self.sign = self._dots[self.cell] * len(grid.CORNERS) + self._ghost


def score(episode: Episode) -> Floats:
    return np.divide(grid.signs(episode) // len(grid.CORNERS), MOST_DOTS)


def ghost(episode: Episode) -> Floats:
    """One feature for each distance: nothing says which the rater likes."""
    distances = DISTANCES[grid.signs(episode) % len(grid.CORNERS), grid.cells(episode)]
    return grid.one_hot(distances, DISTANCES.max() + 1)


def on_score(agent: Agent) -> Method:
    return Corrected(agent, score)  # With no labels, there is nothing to correct.


def on_estimate(parts: tuple[Features, ...], noise: float, agent: Agent) -> Method:
    def features(episode: Episode) -> Floats:
        return np.column_stack([part(episode) for part in parts])

    return StepEstimate(agent, RewardEstimator(features, prior=0.5, noise=noise / STEPS**0.5))


def arm(taste: Taste, teach: Callable[[Agent], Method], rate: float, seed: int) -> Outcome:
    agent = grid.mover(seed, explore=0.5)
    env = SemiSupervised(Haunted(seed, taste), rate=rate, per_step=False, seed=seed)
    exam = Haunted(seed, taste._replace(noise=0))
    curve = [
        (episodes, grid.true_return(exam, agent.best, seed))
        for episodes in grid.rounds(env, teach(agent), EPISODES, seed)
    ]
    tours = grid.examine(exam, agent.best, seed, repeats=8)
    figures = {
        "labels": float(env.labelled),
        "rater's return": float(np.mean([tour.total for tour in tours])),
        "game's score": float(np.mean([score(tour.episode).sum() for tour in tours])),
    }
    return Outcome(figures, curve)


def _arms(taste: Taste) -> dict[str, Arm]:
    def estimator(*parts: Features, rate: float = RATE) -> Arm:
        return partial(arm, taste, partial(on_estimate, parts, taste.noise), rate)

    return {
        "The score": partial(arm, taste, on_score, 0),
        "Labelled episodes only": partial(arm, taste, IgnoreUnlabelled, RATE),
        "Estimator: score, ghost": estimator(score, ghost),
        "Estimator: cell, ghost": estimator(grid.positions, ghost),
        "Estimator: score, cell": estimator(score, grid.positions),
        "Every episode labelled": estimator(score, ghost, rate=1),
    }


EXPERIMENT = Experiment(
    question="Can a few labels teach what the rater likes beyond the score?",
    tables={
        "Strong taste, careful rater": _arms(Taste(daring=1, noise=0.5)),
        "Faint taste, careless rater": _arms(Taste(daring=0.1, noise=4)),
    },
    axes=("Episodes", "The rater's return"),
)
