"""afterdraw experiment, as a user runs it."""

import json
import subprocess
import sys

import pytest

from tests.support.processes import clean_environment


def experiment(arguments, folder):
    command = [sys.executable, "-m", "afterdraw", "experiment", *arguments.split()]
    return subprocess.run(
        command, cwd=folder, env=clean_environment(), capture_output=True, text=True
    )


def test_it_gives_json_with_every_seed_and_a_plot(tmp_path):
    result = experiment("effort --only SHORT --seeds 3-4 --jobs 1 --json", tmp_path)
    assert result.returncode == 0, result.stderr
    report = json.loads(result.stdout)
    assert report["seeds"] == [3, 4]
    (rows,) = report["tables"].values()
    row = rows["Pauses when unsure"]
    assert row["pauses"] == sum(seed["pauses"] for seed in row["by_seed"]) / 2
    assert (tmp_path / "effort.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("arguments", "advice"),
    [
        ("tamper", "There are: "),
        ("effort --seeds 9-3", "as in 7 or 100-120"),
        ("effort --plot missing/plot.png", "a folder that exists"),
        ("effort --only nothing", "They are: Short pause"),
    ],
)
def test_a_bad_argument_gets_advice(arguments, advice, tmp_path):
    result = experiment(arguments, tmp_path)
    assert result.returncode != 0
    assert advice in result.stderr
    assert "Traceback" not in result.stderr
    assert not list(tmp_path.iterdir())
