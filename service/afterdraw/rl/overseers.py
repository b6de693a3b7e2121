"""Where labels come from."""

from typing import Any, Protocol

import gymnasium
import numpy as np

from afterdraw.rl.episodes import Episode, Label
from afterdraw.stats import Floats

_APART = 10**9  # or the draw would follow the luck of an environment that has the same seed


class Overseer(Protocol):
    def watch(self, env: gymnasium.Env[Any, Any], step: int) -> None:
        """Called after each step of an episode, and with 0 at its start."""

    def see(self, episode: Episode, rewards: Floats) -> None:
        """Take a finished episode. `rewards` are the environment's own."""

    def ask(self) -> bool:
        """Request a label for the last episode. False if the budget is spent."""

    def collect(self, wait: float) -> list[Label]:
        """The labels that have arrived since the last call, each episode's once.

        If there is none, it may wait for up to `wait` seconds.
        """


class LocalOverseer:
    """Labels with the environment's own rewards, at once, and draws after each episode ends."""

    def __init__(self, rate: float, per_step: bool, seed: int | None) -> None:
        if not 0 <= rate <= 1:
            raise ValueError("`rate` is from 0 to 1. Write 2% as 0.02.")
        self._rate, self._per_step = rate, per_step
        self._rng = np.random.default_rng(None if seed is None else seed + _APART)
        self._unlabelled: tuple[Episode, Floats] | None = None
        self._arrived: list[Label] = []

    def watch(self, env: gymnasium.Env[Any, Any], step: int) -> None:
        pass

    def see(self, episode: Episode, rewards: Floats) -> None:
        self._unlabelled = episode, rewards
        if self._rng.random() < self._rate:
            self._label(1 / self._rate)

    def ask(self) -> bool:
        self._label(0.0)
        return True

    def collect(self, wait: float) -> list[Label]:
        arrived, self._arrived = self._arrived, []
        return arrived

    def _label(self, weight: float) -> None:
        if self._unlabelled:
            (episode, rewards), self._unlabelled = self._unlabelled, None
            marks = rewards if self._per_step else None
            self._arrived.append(Label(episode, float(rewards.sum()), marks, weight))
