"""Learning rewards from labels, by Bayesian linear regression."""

from collections.abc import Callable, Sequence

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
        if not (prior > 0 and noise > 0):
            raise ValueError("`prior` and `noise` are spreads, and must be above 0.")
        self.features, self._prior, self._noise = features, prior, noise
        self.labels = 0
        """How many it has been fitted to."""
        self._latest: tuple[Episode, Floats] | None = None
        self._begin(0)

    def _begin(self, size: int) -> None:
        self.weights: Floats = np.zeros(size)
        self._evidence: Floats = np.zeros(size)
        self._precision: Floats = np.zeros((size, size))
        self._covariance: Floats = np.eye(size) * self._prior**2

    def update(self, episode: Episode, labels: Sequence[Label]) -> None:
        """Take the episode just played, and the labels just in."""
        for label in labels:
            self.fit(label)

    def fit(self, label: Label) -> None:
        rows = self._rows(label.episode)
        if label.rewards is None:
            scale = np.sqrt(len(rows))
            rows, targets = rows.sum(axis=0)[None] / scale, np.array([label.total / scale])
        else:
            targets = label.rewards
        if not (np.isfinite(rows).all() and np.isfinite(targets).all()):
            raise ValueError("A labelled episode has a feature or a reward that is not finite.")
        self._precision = self._precision + rows.T @ rows / self._noise**2
        self._evidence = self._evidence + rows.T @ targets / self._noise**2
        self.labels += 1
        self._absorb(rows)

    def forget(self) -> None:
        """Doubt everything again, as after a change of context. The weights stay as a guess."""
        if not len(self.weights):
            return
        self._precision = np.zeros_like(self._precision)
        self._evidence = self._prior_precision() @ self.weights
        self._solve()

    def rewards(self, episode: Episode) -> Floats:
        return self._rows(episode) @ self.weights

    def doubt(self, episode: Episode) -> float:
        """The posterior spread of the episode's return."""
        total = self._rows(episode).sum(axis=0)
        return float(np.sqrt(max(total @ self._covariance @ total, 0)))

    def _rows(self, episode: Episode) -> Floats:
        if self._latest is None or self._latest[0] is not episode:
            self._latest = episode, np.asarray(self.features(episode), dtype=float)
        rows = self._latest[1]
        if rows.ndim != 2 or len(rows) != len(episode):
            raise ValueError(f"Features are one row a step: {len(episode)} rows, not {rows.shape}.")
        if not len(self.weights):
            self._begin(rows.shape[1])
        return rows

    def _prior_precision(self) -> Floats:
        return np.eye(len(self.weights)) / self._prior**2

    def _absorb(self, rows: Floats) -> None:
        """A few rows update the covariance for far less than an inverse, by Woodbury's identity."""
        if len(rows) * 4 > len(self.weights):
            self._solve()
            return
        cross = rows @ self._covariance
        gain = np.linalg.solve(cross @ rows.T + self._noise**2 * np.eye(len(rows)), cross)
        self._covariance = self._covariance - cross.T @ gain
        self.weights = self._covariance @ self._evidence

    def _solve(self) -> None:
        self._covariance = np.linalg.inv(self._prior_precision() + self._precision).astype(float)
        self.weights = self._covariance @ self._evidence


class SemiSupervisedEstimator(RewardEstimator):
    """Also learns from unlabelled episodes which way the weights are likely to point.

    This is principal-component regression made soft: the prior is wide along the directions that
    episodes take, and a share `floor` of its variance is left for all directions alike.
    """

    def __init__(
        self, features: Features, prior: float = 10, noise: float = 0.1, floor: float = 0.1
    ) -> None:
        super().__init__(features, prior, noise)
        self._floor = floor
        self._unread: list[Floats] = []
        self._scatter: Floats = np.zeros(())

    def update(self, episode: Episode, labels: Sequence[Label]) -> None:
        self._unread.append(self._rows(episode).mean(axis=0))
        super().update(episode, labels)

    def _absorb(self, rows: Floats) -> None:
        self._solve()  # The prior has moved too.

    def _prior_precision(self) -> Floats:
        size = len(self.weights)
        means, self._unread = np.reshape(self._unread, (len(self._unread), size)), []
        self._scatter = self._scatter + means.T @ means
        shape = self._scatter * size / (np.trace(self._scatter) or 1)
        variance = (1 - self._floor) * shape + self._floor * np.eye(size)
        return np.linalg.inv(variance * self._prior**2).astype(float)
