"""What a method needs of an agent. An agent never meets a label, only rewards."""

from typing import Any, Protocol

import numpy as np

from afterdraw.rl.episodes import Episode
from afterdraw.rl.estimator import RewardEstimator
from afterdraw.stats import Floats


class Actor(Protocol):
    def act(self, observation: Any) -> Any:
        """The action to train with. It explores."""

    def best(self, observation: Any) -> Any:
        """The action to be judged on."""

    def played(self, episode: Episode) -> None:
        """The episode that `act` was playing has ended."""


class Agent(Actor, Protocol):
    def learn(self, episode: Episode, rewards: Floats) -> None:
        """Learn from any episode that it played, however long ago."""


class Planner(Actor, Protocol):
    """It fits a model of the environment to every episode that it plays."""

    def plan(self, estimator: RewardEstimator) -> None:
        """Improve the policy inside the model."""


def hashable(value: Any) -> Any:
    """An observation or an action as a table's key, which is the same after a trip through JSON."""
    if type(value) is int:
        return value
    if isinstance(value, np.ndarray):
        return tuple(value.ravel().tolist()) if value.ndim else value.item()
    if isinstance(value, dict):
        return frozenset((key, hashable(part)) for key, part in value.items())
    return tuple(map(hashable, value)) if isinstance(value, tuple | list) else value
