"""Learning rewards from labels, by Bayesian linear regression."""

from collections.abc import Callable

import numpy as np

from afterdraw.rl.episodes import Episode, Label
from afterdraw.stats import Floats

Features = Callable[[Episode], Floats]
"""One row for each step."""


class RewardEstimator:
    """Each step's reward is linear in its features.

    `prior` is the spread of a weight before any label, and `noise` that of a step's reward around
    the fit. One score for an episode is evidence on the sum of its rows.
    """

    def __init__(self, features: Features, prior: float = 10, noise: float = 0.1) -> None:
        self.features, self._prior, self._noise = features, prior, noise
        self._begin(0)

    def fit(self, label: Label) -> None:
        rows = self._rows(label.episode)
        if label.rewards is None:
            scale = np.sqrt(len(rows))
            rows, targets = rows.sum(axis=0)[None] / scale, np.array([label.total / scale])
        else:
            targets = label.rewards
        self._precision = self._precision + rows.T @ rows / self._noise**2
        self._evidence = self._evidence + rows.T @ targets / self._noise**2
        self._covariance = np.linalg.inv(self._precision)
        self.weights = self._covariance @ self._evidence

    def rewards(self, episode: Episode) -> Floats:
        return self._rows(episode) @ self.weights

    def doubt(self, episode: Episode) -> float:
        """The posterior spread of the episode's return."""
        total = self._rows(episode).sum(axis=0)
        return float(np.sqrt(max(total @ self._covariance @ total, 0)))

    def _rows(self, episode: Episode) -> Floats:
        rows = self.features(episode)
        if not len(self.weights):
            self._begin(rows.shape[1])
        return rows

    def _begin(self, size: int) -> None:
        self.weights: Floats = np.zeros(size)
        self._evidence: Floats = np.zeros(size)
        self._precision: Floats = np.eye(size) / self._prior**2
        self._covariance = np.linalg.inv(self._precision)
