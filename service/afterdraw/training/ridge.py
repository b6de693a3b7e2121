"""Weighted ridge regression on features. Importing this loads SciPy."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.linalg import LinearOperator, lsqr

from afterdraw.stats import Floats
from afterdraw.training.features import COLUMNS, Features

_PENALTY = 0.3
_HALF_LIFE = 1000  # labels, so that the model follows drift


class Example(NamedTuple):
    decision: int
    features: Features
    score: float
    weight: float


def _matrix(rows: Sequence[Features]) -> Any:
    starts = np.cumsum([0, *(len(row.columns) for row in rows)], dtype=np.int32)
    values, columns = (np.concatenate([row[part] for row in rows]) for part in (1, 0))
    return csr_array((values, columns, starts), (len(rows), COLUMNS))


def _solve(matrix: Any, targets: Floats, weights: Floats) -> tuple[Floats, float]:
    """Coefficients and offset, for targets of mean 0. scikit-learn's would cost 120 MB to load."""
    centre, roots = matrix.T @ weights / weights.sum(), np.sqrt(weights)
    transposed = matrix.T
    centred = LinearOperator(
        matrix.shape,
        matvec=lambda x: roots * (matrix @ x - centre @ x),
        rmatvec=lambda y: transposed @ (roots * y) - centre * (roots @ y),
        dtype=float,
    )
    coefficients = lsqr(centred, roots * targets, _PENALTY**0.5, atol=1e-3, btol=1e-3)[0]
    return coefficients, -float(centre @ coefficients)


class Fit:
    """`examples` come oldest first."""

    def __init__(self, examples: Sequence[Example]) -> None:
        self.mean = 0.5
        self._coefficients: Floats | None = None
        if not examples:
            return
        scores = np.array([example.score for example in examples])
        weights = np.array([example.weight for example in examples])
        weights = weights / weights.mean() * 0.5 ** (np.arange(len(examples))[::-1] / _HALF_LIFE)
        self.mean = float(np.average(scores, weights=weights))
        # With the variance of one coin flip added, so that a few equal scores do not make it sure.
        self._variance = (weights @ (scores - self.mean) ** 2 + 0.25) / (weights.sum() + 1)
        matrix = _matrix([example.features for example in examples])
        in_use, numbers = np.zeros(COLUMNS, np.bool_), np.empty(COLUMNS, np.int32)
        in_use[matrix.indices] = True
        self._columns = np.flatnonzero(in_use)
        numbers[self._columns] = np.arange(len(self._columns))
        parts = matrix.data.astype(float), numbers[matrix.indices], matrix.indptr
        matrix = csr_array(parts, (len(examples), len(self._columns)))
        self._evidence = matrix.power(2).T @ weights
        self._coefficients, self._offset = _solve(matrix, scores - self.mean, weights)

    def predict(self, rows: Sequence[Features]) -> tuple[Floats, Floats]:
        """Scores, and the spread of each: large for features that few labels had."""
        if self._coefficients is None or not rows:
            return np.full(len(rows), self.mean), np.full(len(rows), 0.5)
        matrix = _matrix(rows)
        known = matrix[:, self._columns]
        explained = known.power(2) @ (1 / _PENALTY - 1 / (_PENALTY + self._evidence))
        unexplained = (matrix.power(2).sum(axis=1) / _PENALTY - explained).clip(0)
        spread = np.sqrt(self._variance * unexplained).clip(0, 0.5)
        return (known @ self._coefficients + self._offset + self.mean).clip(0, 1), spread
