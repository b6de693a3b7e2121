"""The estimate: the mean score of all decisions in a window, with bounds that hold."""

from typing import Literal

from pydantic import Field

from afterdraw.problems import Invalid, NotFound
from afterdraw.protocol.entries import MAX_MODELS
from afterdraw.reports.snapshot import Snapshot
from afterdraw.reports.tree import ALL
from afterdraw.review.periods import Period
from afterdraw.shapes import Shape
from afterdraw.stats import ALPHA
from afterdraw.stats.grid import Grid
from afterdraw.stats.sequence import interval
from afterdraw.stats.sums import Sums

_UNSEEN_MODEL = MAX_MODELS + 1  # no decision carries this number


class Bounds(Shape):
    decisions: int = Field(description="All of them, drawn or not.")
    labels: int = Field(description="Drawn decisions that have a first label.")
    pending: int = Field(description="Selected and without a label. Each counts as the worst case.")
    undrawn: int = Field(description="Not yet drawn. Each counts as the worst case.")
    mean: float | None = Field(
        description="The best guess at the mean score: null with no label, and provisional while "
        "any are pending."
    )
    lower: float = Field(
        description="With 95% confidence, at every look, the mean is in the bounds."
    )
    upper: float


class Estimate(Bounds):
    period: int
    about: Literal["decisions", "rated items"] = Field(
        description="On an upper rung of a ladder it is about the items rated on the rung below."
    )
    revised_mean: float | None = Field(
        description="`mean` with the owner's revisions, if there are any. No guarantee covers it."
    )
    settled: Bounds = Field(
        description="The same, up to the oldest decision that still waits for its draw or a rater."
    )


def bounds_from(grid: Grid, rate: float, sums: Sums, undrawn: int, alpha: float = ALPHA) -> Bounds:
    lower, mean, upper = interval(grid, rate, sums, undrawn, alpha)
    return Bounds(
        decisions=sums.decisions + undrawn,
        labels=sums.labels,
        pending=sums.selected - sums.labels,
        undrawn=undrawn,
        mean=mean,
        lower=lower,
        upper=upper,
    )


def find_period(view: Snapshot, number: int | None) -> Period:
    """By default, the current one."""
    if number is not None and not 1 <= number <= len(view.periods):
        raise NotFound(f"This stream's periods are 1 to {len(view.periods)}.", field="period")
    return view.periods[-1 if number is None else number - 1]


def window(view: Snapshot, period: Period, since: int | None, until: int | None) -> tuple[int, int]:
    """The part of a period committed from `since` up to but not including `until`."""
    if since is not None and until is not None and since > until:
        raise Invalid("`from` is later than `to`.", field="from")
    start = period.start if since is None else view.index_at(since, period.start, period.end)
    return start, period.end if until is None else view.index_at(until, start, period.end)


def _slice_of(view: Snapshot, model: str) -> int:
    for number, name in view.model_names.items():
        if name == model:
            return number
    if len(view.model_names) == MAX_MODELS:
        raise Invalid(
            f"Only a stream's first {MAX_MODELS} model names have estimates of their own, and this "
            "is not one of them.",
            field="model",
        )
    return _UNSEEN_MODEL


def estimate(
    view: Snapshot,
    period: int | None = None,
    since: int | None = None,
    until: int | None = None,
    model: str | None = None,
) -> Estimate:
    chosen = find_period(view, period)
    start, end = window(view, chosen, since, until)
    key = ALL if model is None else _slice_of(view, model)
    sums, rate = view.sums(start, end, key), view.opening_rate(start)
    whole = settled = bounds_from(view.grid, rate, sums, view.undrawn(start, end, key))
    if (settled_end := view.settled_end(start, end)) != end:
        settled = bounds_from(view.grid, rate, view.sums(start, settled_end, key), undrawn=0)
    revised_mean = None
    if sums.revisions:
        revised_mean = min(max(1 - sums.revised_loss / sums.decisions, 0), 1)
    return Estimate(
        **dict(whole),
        period=chosen.number,
        about="rated items" if view.head.upper_rung else "decisions",
        revised_mean=revised_mean,
        settled=settled,
    )
