"""The wrapper that hides an environment's rewards, and charges for them."""

import time
from collections.abc import Collection
from copy import deepcopy
from typing import Any, TypeVar

import gymnasium
import numpy as np
from gymnasium.utils import RecordConstructorArgs

from afterdraw.rl.episodes import Episode, Label
from afterdraw.rl.overseers import LocalOverseer, Overseer
from afterdraw.stats import Floats

Observation = TypeVar("Observation")
Action = TypeVar("Action")


class NoFeedback(Exception):
    """There is no finished episode, the budget for requests is spent, or no rater answers."""


def _kept(value: Any) -> Any:
    """Environments and agents may write over their arrays."""
    if isinstance(value, int | np.generic):
        return value
    return value.copy() if isinstance(value, np.ndarray) else deepcopy(value)


class SemiSupervised(
    gymnasium.Wrapper[Observation, Action, Observation, Action], RecordConstructorArgs
):
    """`step` gives a reward of 0. Rewards come as labels, for `price` an episode.

    With no `stream`, labels are the environment's own rewards: a share `rate` of episodes gets one
    at random, and any gets one on request. They have a reward for each step, or only the total if
    `per_step` is off. With a stream, the service draws and its raters label.

    Any key of `info` could reveal the reward, so only those in `keep_info` pass.
    A `reset` in mid-episode ends that episode as a time limit would, so none escapes the draw.
    """

    def __init__(
        self,
        env: gymnasium.Env[Observation, Action],
        stream: Overseer | None = None,
        *,
        price: float = 1000,
        rate: float = 0,
        per_step: bool = True,
        keep_info: Collection[str] = ("action_mask",),
        seed: int | None = None,
    ) -> None:
        RecordConstructorArgs.__init__(
            self,
            stream=stream,
            price=price,
            rate=rate,
            per_step=per_step,
            keep_info=keep_info,
            seed=seed,
        )
        super().__init__(env)
        if not (stream is None or hasattr(stream, "watch")):
            raise TypeError("The second argument is a `Stream`. Name any other, as in rate=0.02.")
        if stream and (rate or not per_step):
            raise ValueError(
                "A stream has its own rate and rubric: leave out `rate` and `per_step`."
            )
        self.price = price
        self.episodes = 0
        """N: how many have begun."""
        self.labelled = 0
        """F: how many labels have arrived."""
        self.episode: Episode | None = None
        """The last that finished."""
        self._overseer = stream or LocalOverseer(rate, per_step, seed)
        self._keep_info = [keep_info] if isinstance(keep_info, str) else keep_info
        self._steps: tuple[list[Any], list[Any], list[float]] | None = None
        self._last_label: Label | None = None
        self._unread: list[Label] = []

    @property
    def cost(self) -> float:
        self._receive()
        return self.episodes + self.price * self.labelled

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        self._finish(terminated=False)
        observation, info = self.env.reset(seed=seed, options=options)
        self._steps = [_kept(observation)], [], []
        self._overseer.watch(self.env, 0)
        return observation, self._shown(info)

    def step(self, action: Action) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        if self._steps is None:
            raise gymnasium.error.ResetNeeded("Call `reset` before each episode.")
        observations, actions, rewards = self._steps
        taken = _kept(action)
        observation, reward, terminated, truncated, info = self.env.step(action)
        self.episodes += not actions
        rewards.append(float(reward.item() if isinstance(reward, np.ndarray) else reward))
        actions.append(taken)
        observations.append(_kept(observation))
        self._overseer.watch(self.env, len(actions))
        if terminated or truncated:
            self._finish(bool(terminated))
        return observation, 0.0, terminated, truncated, self._shown(info)

    def request(self) -> bool:
        """Ask for the last episode's label, and go on. False if the budget is spent."""
        if self.episode is None:
            raise NoFeedback("No episode has finished yet.")
        return self._last_label is not None or self._overseer.ask()

    def labels(self) -> list[Label]:
        """Those that have arrived since the last call, drawn or requested. It never waits."""
        self._receive()
        unread, self._unread = self._unread, []
        return unread

    def feedback(self, timeout: float = 3600) -> Floats:
        """The last episode's rewards, waiting for a rater if need be. A repeat costs nothing.

        One score for the whole episode comes as the last step's reward. After `timeout` seconds
        it gives up, since the owner may have erased the episode or given up its task.
        """
        self._receive()
        if not self.request():
            raise NoFeedback("The stream's budget for requests, `requests_per_day`, is spent.")
        deadline = time.monotonic() + timeout
        while self._last_label is None:
            if (left := deadline - time.monotonic()) <= 0:
                raise NoFeedback(f"No rater answered in {timeout:g} seconds. You can ask again.")
            self._receive(left)
        label = self._last_label
        if label.rewards is None:
            return np.append(np.zeros(len(label.episode) - 1), label.total)
        return label.rewards.copy()

    def _finish(self, terminated: bool) -> None:
        (observations, actions, rewards), self._steps = self._steps or ([], [], []), None
        if actions:
            self.episode, self._last_label = Episode(observations, actions, terminated), None
            self._overseer.see(self.episode, np.array(rewards))

    def _receive(self, wait: float = 0) -> None:
        for label in self._overseer.collect(wait):
            self.labelled += 1
            self._unread.append(label)
            if label.episode is self.episode:
                self._last_label = label

    def _shown(self, info: dict[str, Any]) -> dict[str, Any]:
        return {key: info[key] for key in self._keep_info if key in info}


def check_outermost(env: object) -> None:
    """A wrapper above could show the agent another episode than the one that it learns from."""
    if not isinstance(env, SemiSupervised):
        raise TypeError(
            f"This needs a SemiSupervised environment, not {type(env).__name__}. "
            "Put any other wrappers inside it."
        )
