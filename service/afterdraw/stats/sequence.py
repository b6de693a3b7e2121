"""The confidence sequence: bounds on the mean score that hold however often one looks."""

import math
from typing import NamedTuple

import numpy as np

from afterdraw.stats import ALPHA, Floats
from afterdraw.stats.grid import Grid
from afterdraw.stats.sums import LOSS, SCORE, Sums


class Interval(NamedTuple):
    """Of the mean score. `mean` is None until there is a label."""

    lower: float
    mean: float | None
    upper: float


def largest_total(thetas: Floats, offsets: Floats, level: float) -> float:
    """The T at which log(sum(exp(thetas * T + offsets))) reaches `level`.

    The function is convex and Newton's method starts above the root, so every step errs on the
    safe side.
    """
    total = float(((level - offsets) / thetas).min())
    for _ in range(50):
        terms = np.exp(thetas * total + offsets - level)
        mass = float(terms.sum())
        if mass < 1 + 1e-9:
            break
        total -= math.log(mass) * mass / float((terms @ thetas).sum())
    return total


def interval(
    grid: Grid, rate: float, sums: Sums, undrawn: int = 0, alpha: float = ALPHA
) -> Interval:
    """`rate` is the one in force at the window's first decision."""
    drawn = sums.decisions
    count = drawn + undrawn
    if not drawn:
        return Interval(0.0, None, 1.0)
    offsets, level = grid.log_weights(rate) - sums.penalties, math.log(2 / alpha)
    most_loss, most_score = (largest_total(grid.thetas, offsets[s], level) for s in (LOSS, SCORE))
    # Labelled decisions are known, and each of the others scores from 0 to 1.
    known = min(max(sums.labels - sums.known_loss, 0), sums.labels)
    least, most = sorted(
        min(max(total, known), known + drawn - sums.labels)
        for total in (drawn - most_loss, most_score)
    )
    lower, upper = least / count, (most + undrawn) / count
    mean = min(max(1 - sums.estimated_loss / drawn, lower), upper)
    return Interval(lower, mean if sums.labels else None, upper)
