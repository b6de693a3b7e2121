import itertools
import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

GOPATH = Path("/usr/share/gocode")


@pytest.mark.timeout(1200)
def test_gos_tlog_and_note_accept_our_proofs_and_checkpoints(stream, tmp_path):
    if not shutil.which("go") or not (GOPATH / "src/golang.org/x/mod").is_dir():
        pytest.skip("Go is not installed (Debian: golang-go, golang-golang-x-mod-dev)")
    notes, ids, cases = {"decisions": [], "oversight": []}, [], []
    for count in (1, 253, 1, 255, 600, 937):
        receipts = stream.record(*range(count))
        ids += [receipts[0]["id"], receipts[-1]["id"]]
        cases += [stream.learner.ok("GET", "/proof", decision_id=each) for each in ids]
        for log, kept in notes.items():
            kept.append(stream.owner.get("/checkpoint", log=log).text)
    for log, kept in notes.items():
        for old, new in itertools.combinations_with_replacement(kept, 2):
            sizes = {"old_size": old.split("\n")[1], "size": new.split("\n")[1]}
            cases.append(
                stream.owner.ok("GET", "/consistency", log=log, **sizes)
                | {"old": old, "checkpoint": new}
            )

    def go(cases):
        return subprocess.run(
            ["go", "run", Path(__file__).with_name("check.go")],
            input=json.dumps({"key": stream.info["verifier_key"], "cases": cases}),
            env={"GOCACHE": str(tmp_path / "go")}
            | os.environ
            | {"GO111MODULE": "off", "GOPATH": str(GOPATH)},
            capture_output=True,
            text=True,
        )

    assert go(cases).stdout == "84"
    assert "invalid transparency proof" in go([cases[10] | {"index": 3}]).stdout
