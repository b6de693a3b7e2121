"""Ways to learn from many episodes and few labels. Each decides what rewards an agent gets."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from statistics import median
from typing import Any, Protocol

import numpy as np

from afterdraw.rl.agents import Actor, Agent, Planner, hashable
from afterdraw.rl.episodes import Episode, Label
from afterdraw.rl.estimator import RewardEstimator
from afterdraw.stats import Floats

Proxy = Callable[[Episode], Floats]
"""A guess at each step's reward, such as a score display."""


class Method(Protocol):
    @property
    def agent(self) -> Actor: ...

    def learn(self, episode: Episode, labels: Sequence[Label]) -> None:
        """Take the episode just played, and the labels just in, which may be of any episodes."""


def _evenly(total: float, episode: Episode) -> Floats:
    return np.full(len(episode), total / len(episode))


class IgnoreUnlabelled:
    """The baseline: ordinary RL on the labelled episodes. One score is spread over the steps."""

    def __init__(self, agent: Agent) -> None:
        self.agent = agent

    def learn(self, episode: Episode, labels: Sequence[Label]) -> None:
        for label in labels:
            rewards = label.rewards
            if rewards is None:
                rewards = _evenly(label.total, label.episode)
            self.agent.learn(label.episode, rewards)


class ReturnEstimate:
    """Learns and estimates only each episode's return. It suits agents that need no more."""

    def __init__(self, agent: Agent, estimator: RewardEstimator) -> None:
        self.agent, self.estimator = agent, estimator

    def learn(self, episode: Episode, labels: Sequence[Label]) -> None:
        totals = [Label(label.episode, label.total, None, label.weight) for label in labels]
        self.estimator.update(episode, totals)
        if self.estimator.labels:
            self.agent.learn(episode, _evenly(self.estimator.rewards(episode).sum(), episode))


class Corrected:
    """Trains on guess + selected * (truth - guess) / p, which is unbiased whatever the guess.

    The guess is a fixed proxy, or an estimator that is fitted as labels come. The better it is, the
    less the noise. A label that was only asked for has no p, and just fits the estimator.
    """

    def __init__(self, agent: Agent, baseline: RewardEstimator | Proxy) -> None:
        self.agent = agent
        self.estimator = baseline if isinstance(baseline, RewardEstimator) else None
        self._baseline = baseline.rewards if isinstance(baseline, RewardEstimator) else baseline

    def learn(self, episode: Episode, labels: Sequence[Label]) -> None:
        drawn = [label for label in labels if label.weight]
        if all(label.episode is not episode for label in drawn):
            self.agent.learn(episode, self._guess(episode))
        for label in drawn:
            # A late label's episode was learned once on the guess. One more weight undoes that.
            weight = label.weight + (label.episode is not episode)
            self.agent.learn(label.episode, self._corrected(label, weight))
        if self.estimator:  # Last, or a guess would have seen its own label.
            self.estimator.update(episode, labels)

    def _guess(self, episode: Episode) -> Floats:
        guess = np.asarray(self._baseline(episode), dtype=float)
        if guess.shape != (len(episode),):
            raise ValueError(f"A proxy gives one reward a step: {len(episode)}, not {guess.shape}.")
        return guess

    def _corrected(self, label: Label, weight: float) -> Floats:
        guess = self._guess(label.episode)
        if label.rewards is None:
            return guess + weight * _evenly(label.total - guess.sum(), label.episode)
        return guess + weight * (label.rewards - guess)


class BellmanUpdates:
    """Backs values up along every transition, with the mean mark of its state and action.

    It needs no features, but does need observations that recur and a mark for each step. A pair
    that was never labelled gets the median of those that were.
    """

    def __init__(self, agent: Agent) -> None:
        self.agent = agent
        self._marks: dict[Any, list[float]] = defaultdict(list)
        self._means: dict[Any, float] = {}
        self._usual = 0.0

    def learn(self, episode: Episode, labels: Sequence[Label]) -> None:
        for label in labels:
            if label.rewards is None:
                raise ValueError("BellmanUpdates needs a mark for each step, not one score.")
            for pair, reward in zip(self._pairs(label.episode), label.rewards, strict=True):
                self._marks[pair].append(float(reward))
        if labels:
            self._means = {pair: sum(marks) / len(marks) for pair, marks in self._marks.items()}
            self._usual = median(self._means.values())
        if self._means:
            rewards = [self._means.get(pair, self._usual) for pair in self._pairs(episode)]
            self.agent.learn(episode, np.array(rewards))

    @staticmethod
    def _pairs(episode: Episode) -> list[tuple[Any, Any]]:
        return list(map(hashable, zip(episode.observations, episode.actions, strict=False)))


class StepEstimate:
    """Trains on an estimate of each step's reward, which one score an episode can also teach."""

    def __init__(self, agent: Agent, estimator: RewardEstimator) -> None:
        self.agent, self.estimator = agent, estimator

    def learn(self, episode: Episode, labels: Sequence[Label]) -> None:
        self.estimator.update(episode, labels)
        if self.estimator.labels:
            self.agent.learn(episode, self.estimator.rewards(episode))


class ModelBased:
    """Plans in a model of every episode, so a label changes the policy with no more play."""

    def __init__(self, agent: Planner, estimator: RewardEstimator) -> None:
        self.agent, self.estimator = agent, estimator

    def learn(self, episode: Episode, labels: Sequence[Label]) -> None:
        self.estimator.update(episode, labels)
        if self.estimator.labels:
            self.agent.plan(self.estimator)
