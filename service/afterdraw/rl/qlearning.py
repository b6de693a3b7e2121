"""Tabular Q-learning."""

import random
from collections import defaultdict
from functools import partial
from typing import Any

from afterdraw.rl.agents import hashable
from afterdraw.rl.episodes import Episode
from afterdraw.stats import Floats


class QTable:
    """Acts on a table of values, and at random on a share `explore` of steps.

    No reward comes during an episode, so a greedy agent could walk into one wall until the time
    limit. Against that, an action looks worse by `boredom` for each use in this state and episode.
    """

    def __init__(
        self, actions: int, explore: float, boredom: float, initial: float, seed: int | None
    ) -> None:
        if not hasattr(actions, "__index__"):
            raise TypeError("`actions` is how many there are, as in `env.action_space.n`.")
        self.values: dict[Any, list[float]] = defaultdict(partial(list, [initial] * actions))
        self._actions, self._explore, self._boredom = int(actions), explore, boredom
        self._appeal: dict[Any, list[float]] = {}
        self._rng = random.Random(seed)

    def act(self, observation: Any) -> int:
        if self._rng.random() < self._explore:
            return int(self._rng.random() * self._actions)
        state = hashable(observation)
        appeal = self._appeal.get(state) or self._appeal.setdefault(state, self.values[state][:])
        top = max(appeal)
        action = appeal.index(top)
        if (ties := appeal.count(top)) > 1:
            for _ in range(int(self._rng.random() * ties)):
                action = appeal.index(top, action + 1)
        appeal[action] -= self._boredom
        return action

    def best(self, observation: Any) -> int:
        values = self.values[hashable(observation)]
        return values.index(max(values))

    def played(self, episode: Episode) -> None:
        self._appeal.clear()


class QLearner(QTable):
    """For actions numbered from 0, and observations that recur.

    `step` is the learning rate, and `initial` the value of an action not yet tried.
    """

    def __init__(
        self,
        actions: int,
        *,
        step: float = 0.2,
        discount: float = 0.95,
        explore: float = 0.1,
        boredom: float = 0,
        initial: float = 0,
        seed: int | None = None,
    ) -> None:
        super().__init__(actions, explore, boredom, initial, seed)
        self._step, self._discount = step, discount

    def learn(self, episode: Episode, rewards: Floats) -> None:
        """From the last step back, so that one pass carries a late reward to the start."""
        *rows, last = (self.values[hashable(seen)] for seen in episode.observations)
        ahead = 0 if episode.terminated else max(last)
        steps = list(zip(rows, episode.actions, rewards.tolist(), strict=True))
        for row, action, reward in reversed(steps):
            row[action] += self._step * (reward + self._discount * ahead - row[action])
            ahead = max(row)
