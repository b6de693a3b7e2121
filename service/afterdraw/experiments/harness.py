"""Running an experiment's arms over seeds, and summing up."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor, as_completed
from dataclasses import dataclass, field
from multiprocessing import get_context
from typing import Any, NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits


class Outcome(NamedTuple):
    """Of one arm on one seed."""

    figures: Mapping[str, float | bool]
    """A number is summed up as the seeds' median, and a truth as the count of seeds."""
    curve: Sequence[tuple[float, float]] = ()
    """Points to plot, in order of x."""


Arm = Callable[[int], Outcome]
"""From a seed. It runs in another process: use a module's function, or a `partial` of one."""
Row = dict[str, Any]


@dataclass(frozen=True)
class Experiment:
    question: str
    tables: Mapping[str, Mapping[str, Arm]]
    """Under each title, the arms that are compared, by name."""
    axes: tuple[str, str]
    """What the curves' x and y are."""
    log_x: bool = False
    derive: Callable[[Mapping[str, Row]], None] = field(default=lambda rows: None)
    """Adds figures that compare one table's rows, such as a ratio to a baseline."""


class Finished(NamedTuple):
    table: str
    arm: str
    seed: int
    outcome: Outcome


def run(
    tables: Mapping[str, Mapping[str, Arm]], seeds: Sequence[int], jobs: int | None
) -> Iterator[Finished]:
    """Every arm on every seed, as each ends. By default, one process runs on each core."""
    pool = ProcessPoolExecutor(jobs, get_context("spawn"), threadpool_limits, (1,))
    try:
        waiting = {
            pool.submit(arm, seed): (title, name, seed)
            for title, arms in tables.items()
            for name, arm in arms.items()
            for seed in seeds
        }
        for future in as_completed(waiting):
            yield Finished(*waiting[future], future.result())
    finally:
        pool.shutdown(cancel_futures=True)


def _sum_up(outcomes: Sequence[Outcome]) -> Row:
    columns = {name: np.array([o.figures[name] for o in outcomes]) for name in outcomes[0].figures}
    return {
        name: int(values.sum()) if values.dtype == bool else float(np.median(values))
        for name, values in columns.items()
    }


def finite(figures: Mapping[str, Any]) -> Row:
    """As JSON can hold them: a figure that was never reached is None."""
    return {name: np.array(x).item() if np.isfinite(x) else None for name, x in figures.items()}


def summary(experiment: Experiment, arms: Mapping[str, Sequence[Outcome]]) -> dict[str, Row]:
    rows = {name: _sum_up(outcomes) for name, outcomes in arms.items()}
    experiment.derive(rows)
    return {name: finite(row) for name, row in rows.items()}
