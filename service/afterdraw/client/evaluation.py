"""Judging a policy that was never deployed, from the samples of one that was."""

import math
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

from afterdraw.client.errors import CannotEvaluate

if TYPE_CHECKING:
    from afterdraw.client.calls import Call, Calls

Policy = Callable[[Any], Mapping[str, float]]
"""From a decision's input to weights on options."""


class Evaluation(NamedTuple):
    """The mean score that the policy would have had on the logged inputs, at 95%."""

    lower: float
    mean: float | None
    upper: float
    decisions: int
    labels: int


def _ratios(row: dict[str, Any], policy: Policy) -> tuple[float, float]:
    """That of the output, and the largest."""
    if row["erased"]:
        return math.nan, math.inf
    given, logged = policy(row["input"]), row["weights"]
    new = {option: float(x) for option, x in given.items()} if hasattr(given, "items") else {}
    if not (0 < (total := sum(new.values())) < math.inf and min(new.values()) >= 0):
        raise CannotEvaluate(
            f"For the input of {row['id']!r}, the policy must give {{option: weight}}, with no "
            "weight below 0, and a sum that is finite and above 0."
        )
    scale, ratios = sum(logged.values()), {}
    for option, weight in new.items():
        if weight and not logged.get(option):
            raise CannotEvaluate(
                f"For the input of {row['id']!r}, the new policy may take {option!r}, which the "
                "logged policy gave no chance. So no label can say how good that is. Give each "
                "option some weight when logging, or keep the new policy to those that had it."
            )
        ratios[option] = weight and weight / total * scale / logged[option]
    return ratios.get(row["output"], 0), max(ratios.values())


def evaluate(calls: "Calls", policy: Policy, after: str | None) -> "Call[Evaluation]":
    import numpy as np

    from afterdraw.stats.offpolicy import Logged, policy_value

    reader, batch, rows = calls.reader("decisions", after, None, False, settled=True), None, []
    while batch := (yield from calls.next_batch(reader, batch)):
        for row in batch:
            if row["erased"] or row.get("weights"):
                chance = row["probability"] / (row["ladder"] or {}).get("probability", 1)
                rows.append((chance, *_ratios(row, policy), row["selected"], row["score"]))
    if not rows:
        raise CannotEvaluate(
            "There is no sample before the first decision that waits for its draw or a rater. "
            "Post samples, and rate the backlog."
        )
    chance, ratio, largest, selected, score = np.array(rows, float).T
    bounds = policy_value(Logged(chance, ratio, largest, selected > 0, score))
    return Evaluation(*bounds, len(rows), int(np.isfinite(score + ratio).sum()))
