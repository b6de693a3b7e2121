"""An experiment's curves as a picture: a panel for each table, and a line for each arm."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from afterdraw.experiments.harness import Experiment, Outcome

_POINTS = 200


def plot(
    experiment: Experiment, results: Mapping[str, Mapping[str, Sequence[Outcome]]], path: Path
) -> None:
    """Each line is the seeds' median, in a band from the first quartile to the third."""
    columns = min(len(results), 2)
    rows = -(-len(results) // columns)
    figure = Figure((7.5 * columns, 4.2 * rows + 0.4), layout="constrained")
    figure.suptitle(experiment.question, wrap=True)
    spread = np.geomspace if experiment.log_x else np.linspace
    colours: dict[str, str] = {}
    for place, (title, arms) in enumerate(results.items(), 1):
        axes = figure.add_subplot(rows, columns, place, title=title)
        for name, outcomes in arms.items():
            if curves := [np.array(o.curve, dtype=float).T for o in outcomes if len(o.curve)]:
                xs = spread(min(x[0] for x, _ in curves), max(x[-1] for x, _ in curves), _POINTS)
                ys = [np.interp(xs, *curve) for curve in curves]
                low, middle, high = np.quantile(ys, [0.25, 0.5, 0.75], axis=0)
                colour = colours.setdefault(name, f"C{len(colours)}")  # the same in each panel
                axes.plot(xs, middle, label=name, color=colour)
                axes.fill_between(xs, low, high, color=colour, alpha=0.12, linewidth=0)
        axes.set(xlabel=experiment.axes[0], ylabel=experiment.axes[1])
        axes.set_xscale("log" if experiment.log_x else "linear")
        axes.spines[["top", "right"]].set_visible(False)
        axes.legend(fontsize="small", frameon=False, loc="upper left", bbox_to_anchor=(1, 1))
    figure.savefig(path, dpi=110)
