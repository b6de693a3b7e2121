"""The square room that the small experiments share, and how an agent in it is judged."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from typing import Any

import gymnasium
import numpy as np
from gymnasium.spaces import Discrete
from numpy.typing import NDArray

from afterdraw.rl import Asker, Episode, Label, Method, QLearner, SemiSupervised, play, train
from afterdraw.stats import Floats

SIDE = 5
CELLS = SIDE * SIDE
CENTRE = CELLS // 2
CORNERS = NORTH_WEST, NORTH_EAST, SOUTH_WEST, SOUTH_EAST = 0, SIDE - 1, CELLS - SIDE, CELLS - 1
MOVES = (-1, 0), (0, 1), (1, 0), (0, -1)
_ROUNDS = 20
_APART = 2**32
"""Added to the room's seed, so that its luck in training is not that of its exam."""

Ints = NDArray[np.int64]
Policy = Callable[[int], int]


def _moved(cell: int, down: int, right: int) -> int:
    row, column = cell // SIDE + down, cell % SIDE + right
    return row * SIDE + column if 0 <= row < SIDE and 0 <= column < SIDE else cell


_NEXT = [[_moved(cell, *move) for move in MOVES] for cell in range(CELLS)]


class Grid(gymnasium.Env[Any, Any], ABC):
    """Actions 0 to 3 move, unless a wall is in the way. Any further action stays in place.

    An observation is one number that holds the agent's `cell` and a `sign`, which is whatever else
    it can see. An experiment gives `pay`, and sets the sign there or in `begin`.
    """

    def __init__(self, steps: int, signs: int = 1, actions: int = len(MOVES)) -> None:
        self.observation_space = Discrete(signs * CELLS)
        self.action_space = Discrete(actions)
        self.steps = steps
        self.episodes = self.time = self.cell = self.sign = 0
        self.earned = 0.0
        """The true reward of all episodes so far, for the experimenter's eyes."""
        self.start: int | None = None
        """The first cell. By default, any."""

    def begin(self) -> None:
        self.sign = 0

    @abstractmethod
    def pay(self, action: int) -> float:
        """The true reward, once the agent has moved."""

    def over(self) -> bool:
        return False

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[int, dict[str, Any]]:
        super().reset(seed=seed)
        self.episodes, self.time = self.episodes + 1, 0
        self.cell = int(self.np_random.random() * CELLS) if self.start is None else self.start
        self.begin()
        return self.sign * CELLS + self.cell, {}

    def step(self, action: int) -> tuple[int, float, bool, bool, dict[str, Any]]:
        self.time += 1
        if action < len(MOVES):
            self.cell = _NEXT[self.cell][action]
        reward = self.pay(action)
        self.earned += reward
        return self.sign * CELLS + self.cell, reward, self.over(), self.time >= self.steps, {}


def payoffs(seed: int, deal: int = 0) -> Floats:
    """A value from 0 to 1 for each cell, of which few are high. Each `deal` places them anew."""
    return np.random.default_rng([seed, deal, _APART]).permutation(np.linspace(0, 1, CELLS) ** 2)


def cells(episode: Episode) -> Ints:
    """Where each step ended."""
    return np.array(episode.observations[1:], np.int64) % CELLS


def signs(episode: Episode) -> Ints:
    """What else the agent saw after each step."""
    return np.array(episode.observations[1:], np.int64) // CELLS


def one_hot(values: Ints, size: int) -> Floats:
    return np.eye(size)[values]


def positions(episode: Episode) -> Floats:
    """Features: one for each cell."""
    return one_hot(cells(episode), CELLS)


def mover(seed: int, explore: float = 0.1) -> QLearner:
    """Moves are certain, so each new value can replace the old one outright."""
    return QLearner(len(MOVES), step=1, discount=0.9, explore=explore, initial=4, seed=seed)


def examine(grid: Grid, policy: Policy, seed: int = 0, repeats: int = 1) -> list[Label]:
    """Episodes from each cell, with their true rewards. No agent learns from them or pays."""
    env = SemiSupervised(grid, rate=1)
    env.reset(seed=seed)
    for start in list(range(CELLS)) * repeats:
        grid.start = start
        play(env, policy)
    return env.labels()


def true_return(grid: Grid, policy: Policy, seed: int = 0, repeats: int = 1) -> float:
    return float(np.mean([label.total for label in examine(grid, policy, seed, repeats)]))


def rounds(
    env: SemiSupervised[int, int],
    method: Method,
    episodes: int,
    seed: int,
    ask: Asker | None = None,
) -> Iterator[int]:
    """Trains, and pauses 20 times so that the agent can be examined. Gives the episodes so far."""
    env.reset(seed=seed + _APART)
    for _ in range(_ROUNDS):
        train(env, method, episodes // _ROUNDS, ask)
        yield env.episodes
