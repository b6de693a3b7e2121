"""The efficiency experiment's environments, each with an evaluator that is not charged.

Pendulum and Taxi step as Gymnasium's do, several times faster.
"""

import math
from abc import ABC, abstractmethod
from bisect import bisect
from functools import cache
from itertools import accumulate, product
from typing import Any

import gymnasium
import numpy as np
from gymnasium.envs.toy_text.taxi import TaxiEnv
from gymnasium.spaces import Box, Discrete

from afterdraw.rl import Episode
from afterdraw.rl.agents import Actor
from afterdraw.stats import Floats

Table = dict[int, dict[int, list[tuple[float, int, float, bool]]]]
"""By state and action: each outcome's chance, next state, reward, and whether it is the end."""


class Benchmark(gymnasium.Env[Any, Any], ABC):
    limit = 200
    """Steps in an episode."""
    target: float
    """The return to reach."""
    steps = 0
    """Taken in all episodes."""

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        super().reset(seed=seed)
        self._deadline = self.steps + self.limit
        return self._start(), {}

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        self.steps += 1
        observation, reward, terminated = self._move(action)
        return observation, reward, terminated, self.steps >= self._deadline, {}

    @abstractmethod
    def evaluate(self, agent: Actor) -> float:
        """The mean true return of the agent's best policy."""

    @abstractmethod
    def features(self, episode: Episode) -> Floats:
        """Hand-picked: the terms of the true reward, without their weights."""

    @abstractmethod
    def _start(self) -> Any: ...

    @abstractmethod
    def _move(self, action: Any) -> tuple[Any, float, bool]: ...


def _pendulum_cost(angle: Any, speed: Any, torque: Any) -> Any:
    return ((angle + math.pi) % math.tau - math.pi) ** 2 + 0.1 * speed**2 + 0.001 * torque**2


class Pendulum(Benchmark):
    target = -200

    def __init__(self) -> None:
        bounds = np.array([1, 1, 8], dtype=np.float32)
        self.observation_space, self.action_space = Box(-bounds, bounds), Box(-2, 2, (1,))

    def evaluate(self, agent: Actor) -> float:
        """From 100 starts that cover the range of starts evenly."""
        middles = (np.arange(100) + 0.5) / 50 - 1
        angle, speed, total = math.pi * middles, middles[np.arange(100) * 37 % 100], 0
        for _ in range(self.limit):
            torque = agent.best(np.array([np.cos(angle), np.sin(angle), speed]).T)[:, 0]
            total -= _pendulum_cost(angle, speed, torque)
            speed = (speed + 0.75 * np.sin(angle) + 0.15 * torque).clip(-8, 8)
            angle = angle + 0.05 * speed
        return float(np.mean(total))

    def features(self, episode: Episode) -> Floats:
        cos, sin, speed = np.array(episode.observations[:-1]).T
        roots: Floats = np.column_stack([np.arctan2(sin, cos), speed, np.array(episode.actions)])
        return roots**2

    @staticmethod
    def terms(observation: Floats) -> Floats:
        """What a policy needs to swing up and then balance."""
        cos, sin, speed = observation.tolist() if observation.ndim == 1 else observation.T
        return np.array([sin, cos * sin, speed / 3, cos * speed / 3]).T

    def _start(self) -> Floats:
        self._angle, self._speed = self.np_random.uniform([-math.pi, -1], [math.pi, 1]).tolist()
        return self._observe()

    def _move(self, action: Floats) -> tuple[Floats, float, bool]:
        torque = min(max(action.item(), -2), 2)
        cost = _pendulum_cost(self._angle, self._speed, torque)
        self._speed = min(max(self._speed + 0.75 * math.sin(self._angle) + 0.15 * torque, -8), 8)
        self._angle += 0.05 * self._speed
        return self._observe(), -cost, False

    def _observe(self) -> Floats:
        return np.array([math.cos(self._angle), math.sin(self._angle), self._speed])


class Tabular(Benchmark):
    def __init__(self, table: Table, starts: Floats) -> None:
        self.observation_space, self.action_space = Discrete(len(table)), Discrete(len(table[0]))
        self._table, self._starts = table, starts
        self._cumulative = list(accumulate(starts.tolist()))
        outcomes = np.array([list(actions.values()) for actions in table.values()])
        chances, following, rewards, ends = np.moveaxis(outcomes, -1, 0)
        self._rewards = (chances * rewards).sum(axis=-1)
        self._onward, self._following = chances * (1 - ends), following.astype(int)

    def evaluate(self, agent: Actor) -> float:
        """Exactly."""
        states = range(len(self._table))
        chosen = np.array(states), np.array([agent.best(state) for state in states])
        rewards, onward = self._rewards[chosen], self._onward[chosen].T.copy()
        following, worth = self._following[chosen].T.copy(), np.zeros(len(states))
        for _ in range(self.limit):
            worth = rewards + (onward * worth[following]).sum(axis=0)
        return float(self._starts @ worth)

    def optimum(self) -> float:
        worth = np.zeros(len(self._table))
        for _ in range(self.limit):
            worth = (self._rewards + (self._onward * worth[self._following]).sum(axis=2)).max(1)
        return float(self._starts @ worth)

    def _start(self) -> int:
        self._state = bisect(self._cumulative, self.np_random.random())
        return self._state

    def _move(self, action: int) -> tuple[int, float, bool]:
        outcomes = self._table[self._state][action]
        luck = self.np_random.random() if len(outcomes) > 1 else 0
        for outcome in outcomes:
            if (luck := luck - outcome[0]) < 0:
                break
        _, self._state, reward, terminated = outcome
        return self._state, reward, terminated


@cache
def _taxi() -> tuple[Table, Floats]:
    taxi: Any = TaxiEnv()
    return taxi.P, taxi.initial_state_distrib


class Taxi(Tabular):
    target = 7.0

    def __init__(self) -> None:
        super().__init__(*_taxi())

    def features(self, episode: Episode) -> Floats:
        """A step, a pick-up or drop-off that failed, and a delivery."""
        rows = np.zeros((len(episode), 3))
        rows[:, 0] = 1
        rows[:, 1] = (np.array(episode.actions) >= 4) & (np.diff(episode.observations) == 0)
        rows[-1, 2] = episode.terminated
        return rows


class SlipperyGrid(Tabular):
    """From corner to corner. A step costs 1, mud 5 more, and the goal pays 10.

    One move in five slips to a side.
    """

    limit = 100
    _MAP = (
        "........"
        "........"
        "...#...."
        ".....#.."
        "...#...."
        ".##...#."
        ".#..#.#."
        "...#...."
    )  # fmt: skip
    _MUD = np.array([cell == "#" for cell in _MAP])
    _GOAL = 63
    _MOVES = ((0, -1), (1, 0), (0, 1), (-1, 0))

    def __init__(self) -> None:
        table: Table = {state: {} for state in range(64)}
        for state, action in product(table, range(4)):
            table[state][action] = [
                (chance, *self._outcome(state, (action + turn) % 4))
                for turn, chance in ((0, 0.8), (-1, 0.1), (1, 0.1))
            ]
        super().__init__(table, np.eye(64)[0])
        self.target = self.optimum() - 1.5

    def features(self, episode: Episode) -> Floats:
        """A step, mud, and the goal."""
        reached = np.array(episode.observations[1:])
        return np.column_stack([np.ones(len(episode)), self._MUD[reached], reached == self._GOAL])

    def _outcome(self, state: int, move: int) -> tuple[int, float, bool]:
        (row, column), (down, right) = divmod(state, 8), self._MOVES[move]
        reached = 8 * min(max(row + down, 0), 7) + min(max(column + right, 0), 7)
        ended = reached == self._GOAL
        return reached, -1 - 5 * int(self._MUD[reached]) + 10 * ended, ended
