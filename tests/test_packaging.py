"""The wheel holds all that the product needs, wherever it is run."""

import subprocess
import sys
import zipfile
from pathlib import Path

from tests.support.processes import clean_environment

ROOT = Path(__file__).parents[1]


def test_the_wheel_runs_the_demo_from_another_folder(tmp_path):
    build = [sys.executable, "-m", "build", "--no-isolation", "--outdir", tmp_path, ROOT]
    subprocess.run(build, check=True, capture_output=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(tmp_path / "site")
        packed = set(wheel.namelist())
    for folder in ("templates", "static"):
        for file in (ROOT / "service/afterdraw/web" / folder).iterdir():
            assert f"afterdraw/web/{folder}/{file.name}" in packed

    script = "import afterdraw.db.opening as o, afterdraw.cli as c; print(o.MIGRATIONS); c.main()"
    printed = subprocess.check_output(
        [sys.executable, "-c", script, "demo", "--port=0", "--decisions=2000"],
        cwd=tmp_path,
        env=clean_environment() | {"PYTHONPATH": str(tmp_path / "site")},
        text=True,
    )
    assert printed.startswith(str(tmp_path / "site/afterdraw/migrations"))
    assert printed.splitlines()[-2].split()[0] == "2,000"
