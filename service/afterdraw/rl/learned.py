"""A learned reward for agents from other libraries."""

from copy import deepcopy
from typing import Any

import gymnasium
from gymnasium.utils import RecordConstructorArgs

from afterdraw.rl.askers import Asker
from afterdraw.rl.episodes import Episode
from afterdraw.rl.estimator import RewardEstimator
from afterdraw.rl.wrapper import Action, Observation, SemiSupervised, check_outermost


class LearnedReward(
    gymnasium.Wrapper[Observation, Action, Observation, Action], RecordConstructorArgs
):
    """`step` gives the estimator's reward, which is 0 until the first label.

    After each episode it asks if `ask` says so, and fits the labels that are in. A step is scored
    alone, so its features must not look at the steps around it.
    """

    def __init__(
        self,
        env: SemiSupervised[Observation, Action],
        estimator: RewardEstimator,
        ask: Asker | None = None,
    ) -> None:
        check_outermost(env)
        RecordConstructorArgs.__init__(self, estimator=estimator, ask=ask, _disable_deepcopy=True)
        super().__init__(env)
        self.estimator, self._hidden, self._ask = estimator, env, ask
        self._before: Observation | None = None
        self._learned = env.episode

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        observation, info = self.env.reset(seed=seed, options=options)
        self._learn()
        self._before = deepcopy(observation)
        return observation, info

    def step(self, action: Action) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        observation, _, terminated, truncated, info = self.env.step(action)
        self._learn()
        step = Episode([self._before, observation], [action], terminated)
        self._before = deepcopy(observation)
        return observation, float(self.estimator.rewards(step)[0]), terminated, truncated, info

    def _learn(self) -> None:
        if (episode := self._hidden.episode) and episode is not self._learned:
            self._learned = episode
            if self._ask and self._ask(episode):
                self._hidden.request()
            self.estimator.update(episode, self._hidden.labels())
