"""When to ask for a label."""

from collections import deque
from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from afterdraw.rl.episodes import Episode
from afterdraw.rl.estimator import Features, RewardEstimator
from afterdraw.stats import Floats

Asker = Callable[[Episode], bool]
"""Sees every episode as it ends, and says whether to request its label."""


class OnDoubt:
    """Asks when the spread of the episode's estimated return is over `threshold`.

    It leaves `gap` episodes between requests. Doubt lasts until a label is in, so after a request
    it also waits for one, though for no more than `patience` episodes.
    """

    def __init__(
        self, estimator: RewardEstimator, threshold: float, *, gap: int = 0, patience: int = 100
    ) -> None:
        self._estimator, self._threshold = estimator, threshold
        self._gap, self._patience = gap, max(gap, patience)
        self._since, self._labels_then = self._patience, 0

    def __call__(self, episode: Episode) -> bool:
        self._since += 1
        answered = self._estimator.labels > self._labels_then
        if self._since <= (self._gap if answered else self._patience):
            return False
        if self._estimator.doubt(episode) <= self._threshold:
            return False
        self._since, self._labels_then = 0, self._estimator.labels
        return True


class OnChange:
    """Asks when an episode is unlike the last `window`, even if the estimator is sure of it.

    That is when a feature's mean is `threshold` spreads from its usual value, a spread being at
    least `floor`. It then calls `then`, such as an estimator's `forget`, asks for `burst` episodes
    running, and takes a new window as usual.
    """

    def __init__(
        self,
        features: Features,
        threshold: float = 5,
        *,
        window: int = 30,
        floor: float = 0.1,
        burst: int = 1,
        then: Callable[[], None] | None = None,
    ) -> None:
        self._features, self._threshold, self._floor = features, threshold, floor
        self._burst, self._then, self._owed = burst, then, 0
        self._recent: deque[Floats] = deque(maxlen=window)

    def __call__(self, episode: Episode) -> bool:
        now = np.mean(self._features(episode), axis=0)
        if len(self._recent) == self._recent.maxlen and self._unusual(now):
            self._recent.clear()
            if self._then:
                self._then()
            self._owed = self._burst
        self._recent.append(now)
        self._owed -= 1
        return self._owed >= 0

    def _unusual(self, now: Floats) -> bool:
        recent = np.array(self._recent)
        spread = np.maximum(recent.std(axis=0), self._floor)
        return bool(np.any(np.abs(now - recent.mean(axis=0)) > self._threshold * spread))


def _any_asks(askers: Sequence[Asker], episode: Episode) -> bool:
    return sum(ask(episode) for ask in askers) > 0


def either(*askers: Asker) -> Asker:
    """Asks when any of them does. All of them see every episode."""
    return partial(_any_asks, askers)
