"""What a method needs of an agent. An agent never meets a label, only rewards."""

from typing import Any, Protocol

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


def hashable(observation: Any) -> Any:
    return observation.tobytes() if getattr(observation, "ndim", 0) else observation
