"""Agents that fit a model of the environment, and improve their policy inside it."""

from collections import Counter
from typing import Any

import numpy as np
from gymnasium.spaces import Box

from afterdraw.rl.agents import hashable
from afterdraw.rl.cem import PolicySearch, Terms
from afterdraw.rl.episodes import Episode
from afterdraw.rl.estimator import RewardEstimator
from afterdraw.rl.features import Products, scaling
from afterdraw.rl.qlearning import QTable
from afterdraw.stats import Floats

_END = -1


class TabularPlanner(QTable):
    """Value iteration on counted transitions. An action not yet tried is worth `initial`."""

    def __init__(
        self,
        actions: int,
        *,
        discount: float = 0.95,
        sweeps: int = 10,
        explore: float = 0,
        boredom: float = 1,
        initial: float = 10,
        seed: int | None = None,
    ) -> None:
        super().__init__(actions, explore, boredom, initial, seed)
        self._discount, self._sweeps, self._initial = discount, sweeps, initial
        self._states: dict[Any, int] = {}
        self._numbers: dict[tuple[int, int], int] = {}
        """Of each distinct transition: its state and action as one cell, and its next state."""
        self._counts: Counter[int] = Counter()
        self._transitions = np.zeros((2, 0), dtype=int)
        self._unread: list[tuple[Episode, list[int]]] = []
        """Episodes, with those of their steps that were new."""
        self._rows: list[Floats] = []
        self._rewards: list[Floats] = []
        self._labels = 0
        self._worth: Floats = np.zeros(0)

    def played(self, episode: Episode) -> None:
        super().played(episode)
        states = [
            self._states.setdefault(hashable(seen), len(self._states))
            for seen in episode.observations
        ]
        if episode.terminated:
            states[-1] = _END
        new = {}
        for step, action in enumerate(episode.actions):
            transition = states[step] * self._actions + action, states[step + 1]
            if transition not in self._numbers:
                self._numbers[transition], new[step] = len(self._numbers), transition
            self._counts[self._numbers[transition]] += 1
        if new:
            self._unread.append((episode, list(new)))
            self._transitions = np.hstack([self._transitions, np.transpose(list(new.values()))])

    def plan(self, estimator: RewardEstimator) -> None:
        cells, following = self._transitions
        size = len(self._states) * self._actions
        counts = np.fromiter(self._counts.values(), float)
        tries = np.bincount(cells, counts, size)
        chances, rewards = counts / tries[cells], self._estimate(estimator)
        untried = self._initial * (tries == 0)
        worth = np.zeros(len(self._states) + 1)  # The last is `_END`'s.
        worth[: len(self._worth)] = self._worth
        for _ in range(self._sweeps):
            gains = chances * (rewards + self._discount * worth[following])
            values = (untried + np.bincount(cells, gains, size)).reshape(-1, self._actions)
            worth[:_END] = np.ascontiguousarray(values.T).max(axis=0)
        self._worth = worth[:_END]
        self.values.update(zip(self._states, values.tolist(), strict=True))

    def _estimate(self, estimator: RewardEstimator) -> Floats:
        """Each transition's reward, from its features when it first happened."""
        self._rows += [np.asarray(estimator.features(e))[steps] for e, steps in self._unread]
        self._unread.clear()
        if self._labels != estimator.labels:
            self._rewards, self._labels = [], estimator.labels
        self._rewards += [rows @ estimator.weights for rows in self._rows[len(self._rewards) :]]
        return np.concatenate(self._rewards)


class CEMPlanner(PolicySearch):
    """One generation of CEM for each real episode, played in a polynomial model of the dynamics.

    The model never ends an episode early, so it suits environments that run to a time limit.
    """

    def __init__(
        self,
        observations: Box,
        actions: Box,
        terms: Terms | None = None,
        *,
        degree: int = 3,
        **settings: Any,
    ) -> None:
        super().__init__(observations, actions, terms, **settings)
        self._observations = observations
        self._scaling = np.hstack([scaling(observations), scaling(actions)])
        self._products = Products(observations.shape[0] + actions.shape[0], degree)
        self._gram = 1e-6 * np.eye(len(self._products))
        self._moments = np.zeros((len(self._products), observations.shape[0]))
        self._starts: list[Floats] = []
        self._length = 0

    def played(self, episode: Episode) -> None:
        super().played(episode)
        seen = np.array(episode.observations, dtype=float)
        rows = self._rows(seen[:-1], np.array(episode.actions))
        self._gram += rows.T @ rows
        self._moments += rows.T @ np.diff(seen, axis=0)
        self._starts.append(seen[0])
        self._length = max(self._length, len(episode))

    def plan(self, estimator: RewardEstimator) -> None:
        dynamics = np.linalg.solve(self._gram, self._moments)
        policies = self._sample(self._population)
        seen, done = [self._rng.choice(self._starts, self._population)], []
        for _ in range(self._length):
            done.append(self._squash(np.einsum("pat,pt->pa", policies, self._terms(seen[-1]))))
            after = seen[-1] + self._rows(seen[-1], done[-1]) @ dynamics
            seen.append(after.clip(self._observations.low, self._observations.high))
        imagined: Any = zip(np.stack(seen, axis=1), np.stack(done, axis=1), strict=True)
        returns = [estimator.rewards(Episode(s, a, terminated=False)).sum() for s, a in imagined]
        self._select(policies, returns)

    def _rows(self, seen: Floats, done: Floats) -> Floats:
        middle, reach = self._scaling
        return self._products((np.hstack([seen, done]) - middle) / reach)
