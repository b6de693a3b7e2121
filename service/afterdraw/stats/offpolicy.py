"""Bounds on the mean score that another policy would have had on the logged inputs."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from afterdraw.stats import ALPHA, Floats
from afterdraw.stats.grid import STAKE, Grid
from afterdraw.stats.sequence import Interval, largest_total

_CENTRES = np.array([0.05, 0.35, 0.65, 0.95])


class Logged(NamedTuple):
    """Settled samples in order, as columns."""

    probability: Floats
    """Of review."""
    ratio: Floats
    """The new policy's chance of the output over the logged one's. NaN where it is erased."""
    largest_ratio: Floats
    """Over all the options, so it was fixed before the choice. Infinite where it is erased."""
    selected: NDArray[np.bool_]
    score: Floats
    """NaN where there is no label."""


def _most(grid: Grid, logged: Logged, values: Floats, alpha: float) -> float:
    """An upper bound on the total of `values`, which are NaN where unknown."""
    p, ratio, largest, selected, _ = logged
    worst = np.nan_to_num(values[selected], nan=1.0)
    penalties = np.empty((len(_CENTRES), len(grid.thetas)))
    for column, theta in enumerate(grid.thetas):
        guesses = np.maximum(_CENTRES[:, None], 1 - STAKE * p / (theta * largest))
        stakes = theta * (ratio / p)[selected] * (worst - guesses[:, selected])
        lost = np.log1p(-np.nan_to_num(stakes, nan=STAKE))
        penalties[:, column] = theta * guesses.sum(axis=1) - lost.sum(axis=1)
    weights = grid.log_weights(grid.first_rate) + math.log(2 / len(_CENTRES))
    return largest_total(grid.thetas, weights - penalties, math.log(2 / alpha))


def policy_value(logged: Logged, alpha: float = ALPHA) -> Interval:
    count = len(logged.score)
    if not count:
        return Interval(0.0, None, 1.0)
    grid = Grid(float(logged.probability[0]))
    loss, score = (_most(grid, logged, x, alpha) / count for x in (1 - logged.score, logged.score))
    lower, upper = sorted(min(max(bound, 0.0), 1.0) for bound in (1 - loss, score))
    weights = np.nan_to_num(logged.ratio / logged.probability) * ~np.isnan(logged.score)
    if not weights.any():
        return Interval(lower, None, upper)
    mean = float(np.average(np.nan_to_num(logged.score), weights=weights))
    return Interval(lower, min(max(mean, lower), upper), upper)
