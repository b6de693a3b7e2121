"""afterdraw experiment"""

import re
import sys
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated, Any

import typer
from rich.console import Console
from rich.progress import track

from afterdraw.cli.output import print_json, print_table
from afterdraw.experiments import NAMES
from afterdraw.problems import SetupError


def _seeds(text: str) -> range:
    match = re.fullmatch(r"(\d{1,9})(?:-(\d{1,9}))?", text.strip())
    seeds = range(int(match[1]), int(match[2] or match[1]) + 1) if match else range(0)
    if not 0 < len(seeds) <= 10_000:
        raise SetupError("--seeds is one seed or a range of up to 10,000, as in 7 or 100-120.")
    return seeds


def _cell(value: Any, seeds: int) -> str:
    if isinstance(value, int):
        return f"{value} of {seeds}"
    if value is None:
        return "-"
    return f"{value:,.0f}" if abs(value) >= 100 else f"{round(value, 4) + 0:.3g}"


def experiment(
    name: Annotated[str, typer.Argument(help=f"One of: {', '.join(NAMES)}.")],
    seeds: Annotated[
        str, typer.Option(help="A range. These were not used for tuning.")
    ] = "100-120",
    only: Annotated[str, typer.Option(help="Run just the tables with this in their title.")] = "",
    plot: Annotated[Path | None, typer.Option(help="By default, NAME.png.", dir_okay=False)] = None,
    jobs: Annotated[
        int | None, typer.Option(min=1, help="Processes; by default, one a core.")
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON, with every seed.")] = False,
) -> None:
    """Run an experiment, and give its table and its plot. Needs no server."""
    if name not in NAMES:
        raise SetupError(f"There is no such experiment. There are: {', '.join(NAMES)}.")
    if not (find_spec("gymnasium") and find_spec("matplotlib")):
        raise SetupError("Experiments need the extra `rl`. In a clone: pip install '.[rl]'")
    from afterdraw.experiments import harness
    from afterdraw.experiments.plot import plot as draw

    path, numbers = plot or Path(f"{name}.png"), _seeds(seeds)
    if path.suffix not in (".png", ".svg", ".pdf") or not path.parent.is_dir():
        raise SetupError("--plot names a .png, .svg or .pdf file in a folder that exists.")
    chosen: harness.Experiment = import_module(f"afterdraw.experiments.{name}").EXPERIMENT
    tables = {t: arms for t, arms in chosen.tables.items() if only.casefold() in t.casefold()}
    if not tables:
        raise SetupError(f"--only matches no title. They are: {'; '.join(chosen.tables)}.")

    total = len(numbers) * sum(map(len, tables.values()))
    running = harness.run(tables, numbers, jobs)
    done = {
        run[:3]: run.outcome
        for run in track(running, name, total, console=Console(stderr=True), transient=True)
    }
    results = {
        title: {arm: [done[title, arm, seed] for seed in numbers] for arm in arms}
        for title, arms in tables.items()
    }
    report = {title: harness.summary(chosen, arms) for title, arms in results.items()}
    if as_json:
        for title, rows in report.items():
            for arm, row in rows.items():
                row["by_seed"] = [harness.finite(o.figures) for o in results[title][arm]]
        print_json({"question": chosen.question, "seeds": list(numbers), "tables": report})
    else:
        print(f"{chosen.question}\nMedians and counts over seeds {seeds}.")
        for title, rows in report.items():
            columns = list(dict.fromkeys(column for row in rows.values() for column in row))
            print()
            print_table(
                [title, *columns],
                ([a, *(_cell(r.get(c), len(numbers)) for c in columns)] for a, r in rows.items()),
            )
    draw(chosen, results, path)
    print(f"The plot is in {path}.", file=sys.stderr)
