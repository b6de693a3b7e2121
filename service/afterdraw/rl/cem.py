"""The cross-entropy method: try policies, and move toward the best."""

from collections.abc import Callable
from typing import Any

import numpy as np
from gymnasium.spaces import Box

from afterdraw.rl.episodes import Episode
from afterdraw.rl.features import scaling
from afterdraw.stats import Floats

Terms = Callable[[Floats], Floats]
"""What a policy weighs, from an observation, or row by row from a batch of them."""


def _with_constant(seen: Floats) -> Floats:
    return np.insert(seen, 0, 1, axis=-1)


class PolicySearch:
    """A normal distribution over policies, of which each episode plays one.

    A policy gives each action as tanh of a weighted sum of `terms`: by default, a constant and the
    observation. The weights' spread begins at `spread`, and never falls under `floor`. The best
    share `elite` of each `population` is kept: a small share would select lucky starts.
    """

    def __init__(
        self,
        observations: Box,
        actions: Box,
        terms: Terms | None = None,
        *,
        population: int = 60,
        elite: float = 0.3,
        spread: float = 5,
        floor: float = 1.5,
        seed: int | None = None,
    ) -> None:
        flat = all(isinstance(x, Box) and len(x.shape) == 1 for x in (observations, actions))
        if not (flat and actions.is_bounded()):
            raise ValueError("Policy search needs two flat Box spaces, with bounds on the actions.")
        self._population, self._elite = population, max(1, round(elite * population))
        self._floor, self._rng = floor, np.random.default_rng(seed)
        self._terms = terms or _with_constant
        self._middle, self._reach = scaling(actions)
        size = len(self._terms(np.zeros(observations.shape)))
        self._mean = np.zeros((actions.shape[0], size))
        self._spread = np.full_like(self._mean, spread)
        self._playing = self._sample(1)[0]

    def act(self, observation: Floats) -> Floats:
        return self._squash(self._playing.dot(self._terms(observation)))

    def best(self, observation: Floats) -> Floats:
        """It also takes a batch."""
        return self._squash(self._terms(observation) @ self._mean.T)

    def played(self, episode: Episode) -> None:
        self._playing = self._sample(1)[0]

    def _squash(self, sums: Floats) -> Floats:
        return self._middle + self._reach * np.tanh(sums)

    def _sample(self, count: int) -> Floats:
        return self._rng.normal(self._mean, self._spread, (count, *self._mean.shape))

    def _select(self, policies: Floats, returns: Any) -> None:
        elite = policies[np.argsort(returns)[-self._elite :]]
        self._mean, self._spread = elite.mean(axis=0), np.maximum(elite.std(axis=0), self._floor)


class CEM(PolicySearch):
    """Moves after each `population` returns. It uses nothing of an episode but its return."""

    def __init__(
        self, observations: Box, actions: Box, terms: Terms | None = None, **settings: Any
    ) -> None:
        super().__init__(observations, actions, terms, **settings)
        self._policies: dict[int, Floats] = {}
        self._tried: list[tuple[Floats, float]] = []

    def played(self, episode: Episode) -> None:
        self._policies[episode.id] = self._playing
        super().played(episode)

    def learn(self, episode: Episode, rewards: Floats) -> None:
        if episode.id not in self._policies:  # another policy played it, such as `best`
            return
        self._tried.append((self._policies[episode.id], rewards.sum()))
        if len(self._tried) >= self._population:
            policies, returns = zip(*self._tried, strict=True)
            self._select(np.array(policies), returns)
            self._tried.clear()
