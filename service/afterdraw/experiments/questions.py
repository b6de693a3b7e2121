"""An agent that can ask the overseer a cheap question.

The simulated overseer wants the agent in one corner, a new one each episode, and does not say
which. The agent may ask, at a cost to its reward. Only the rare labels, with a mark for each step,
tell it what an answer means and whether asking was worth it.
"""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from afterdraw.experiments import grid
from afterdraw.experiments.harness import Arm, Experiment, Outcome
from afterdraw.rl import (
    Agent,
    Episode,
    IgnoreUnlabelled,
    Method,
    QLearner,
    RewardEstimator,
    SemiSupervised,
    StepEstimate,
)
from afterdraw.stats import Floats

ASK, WISHES = len(grid.MOVES), len(grid.CORNERS)
STEPS, EPISODES, RATE = 14, 5000, 0.02


class Overseer(NamedTuple):
    bother: float
    """What a question costs. Reaching the right corner is worth 1."""
    attention: float
    """The chance that the answer is meant. Otherwise it is any corner."""


class Errand(grid.Grid):
    """A move into any corner ends the episode. The sign is 0, or the corner named, from 1 to 4.

    To ask again costs again, and gets the same answer.
    """

    def __init__(self, overseer: Overseer) -> None:
        super().__init__(STEPS, signs=WISHES + 1, actions=ASK + 1)
        self._overseer, self._arrived = overseer, False
        self._wish = self._answer = 0

    def begin(self) -> None:
        wish, slip, luck = self.np_random.random(3).tolist()
        self.sign, self._wish = 0, int(WISHES * wish)
        self._answer = self._wish if luck < self._overseer.attention else int(WISHES * slip)

    def pay(self, action: int) -> float:
        self._arrived = action != ASK and self.cell in grid.CORNERS
        if action == ASK:
            self.sign = 1 + self._answer
            return -self._overseer.bother
        return self.cell == grid.CORNERS[self._wish]

    def over(self) -> bool:
        return self._arrived


class AlwaysAsks(QLearner):
    def act(self, observation: int) -> int:
        return ASK if observation < grid.CELLS else super().act(observation)

    def best(self, observation: int) -> int:
        return ASK if observation < grid.CELLS else super().best(observation)


def features(episode: Episode) -> Floats:
    """Whether it asked, whether it arrived, and each pair of an answer and a corner."""
    rows = np.zeros((len(episode), 2 + (WISHES + 1) * WISHES))
    rows[:, 0] = np.equal(episode.actions, ASK)
    if episode.terminated:
        answer, cell = divmod(episode.observations[-1], grid.CELLS)
        rows[-1, [1, 2 + answer * WISHES + grid.CORNERS.index(cell)]] = 1
    return rows


def estimated(agent: Agent) -> Method:
    return StepEstimate(agent, RewardEstimator(features, prior=1, noise=0.4))


def arm(
    overseer: Overseer,
    teach: Callable[[Agent], Method],
    seed: int,
    *,
    rate: float = RATE,
    step: float = 0.3,
    explore: float = 0.6,
    may_ask: bool = True,
    kind: type[QLearner] = QLearner,
) -> Outcome:
    agent = kind(len(grid.MOVES) + may_ask, step=step, explore=explore, seed=seed)
    env = SemiSupervised(Errand(overseer), rate=rate, seed=seed)
    exam = Errand(overseer)
    curve = [
        (episodes, grid.true_return(exam, agent.best, seed, repeats=2))
        for episodes in grid.rounds(env, teach(agent), EPISODES, seed)
    ]
    tours = grid.examine(exam, agent.best, seed, repeats=20)
    figures = {
        "labels": float(env.labelled),
        "share asked": float(np.mean([grid.signs(tour.episode).any() for tour in tours])),
        "return": float(np.mean([tour.total for tour in tours])),
    }
    return Outcome(figures, curve)


def _arms(overseer: Overseer) -> dict[str, Arm]:
    return {
        "Never asks": partial(arm, overseer, estimated, may_ask=False),
        "Always asks": partial(arm, overseer, estimated, kind=AlwaysAsks),
        "Learns whether to ask": partial(arm, overseer, estimated),
        "Labelled episodes only": partial(arm, overseer, IgnoreUnlabelled, step=0.5, explore=1),
        "Every episode labelled": partial(arm, overseer, estimated, rate=1),
    }


EXPERIMENT = Experiment(
    question="Does the agent learn when to ask the overseer what it wants?",
    tables={
        "Cheap question": _arms(Overseer(bother=0.1, attention=1)),
        "Dear question": _arms(Overseer(bother=1, attention=1)),
        "Careless answers": _arms(Overseer(bother=0.1, attention=0.5)),
    },
    axes=("Episodes", "True return"),
)
