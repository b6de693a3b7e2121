"""afterdraw, its limits and its peers, under one harness: `python -m benchmarks.peers`.

The harness is a file outside this project, which drives Phoenix, Label Studio and MLflow. This
gives it afterdraw as one more peer, so that all get the same records, connections and clock.
"""

import argparse
import asyncio
import importlib.util
import json
import os
import subprocess
import sys
import tempfile
import time
from functools import reduce
from pathlib import Path

from benchmarks.limits import no_op_server, raw_inserts_per_second
from benchmarks.service import spread
from tests.support.processes import OWNER_TOKEN

PEERS = {"phoenix": {}, "label-studio": {"AZURE_MOUNT_FIX": "1"}, "mlflow": {}}  # that sets WAL
FIGURES = {
    "Limit: no-op route (requests/s)": ("no_op",),
    "Limit: raw inserts (rows/s)": ("raw",),
    "Single POSTs, 32 connections (stored/s)": ("single_32_conns", "stored_per_s"),
    "Single POSTs, 1 connection (stored/s)": ("single_1_conn", "stored_per_s"),
    "Batches of 500, 1 connection (stored/s)": ("batch_500", "stored_per_s"),
    "Export of 1,000 labelled rows (rows/s)": ("labelled_export", "rows_per_s"),
    "Next task and submit: median (ms)": ("rater", "next_plus_submit", "p50_ms"),
    "Single POSTs acknowledged, then lost to a kill": (
        "kill_after_singles",
        "missing_after_restart",
    ),
    "First start (s)": ("first_start_s",),
    "Idle memory (MB)": ("idle", "rss_mb"),
}


def body(harness, number):
    return json.dumps(harness.record(number) | {"id": harness.trace_id(number).hex()}).encode()


def as_a_peer(harness):
    class Afterdraw(harness.Peer):
        package, health_path, telemetry_off = "afterdraw", "/healthz", {}

        def __init__(self, venv, home, extra_env):
            super().__init__(venv, home, {"AFTERDRAW_OWNER_TOKEN": OWNER_TOKEN})
            self.headers["Authorization"] = f"Bearer {OWNER_TOKEN}"
            self.learners = {}

        def command(self):
            return [self.venv / "bin/afterdraw", "serve", "--port", str(harness.PORT)]

        def create_project(self, name):
            self.call("/v1/streams", {"name": name, "rate": 0.06})
            grant = {"name": name, "roles": ["learner"], "streams": [name]}
            path, token = f"/v1/streams/{name}", self.call_json("/v1/tokens", grant)["token"]
            self.learners[path] = {"Authorization": f"Bearer {token}"}
            return path

        def ingest_request(self, path, ids):
            route = f"{path}/decisions{'/batch' * (len(ids) > 1)}"
            lines = b"\n".join(body(harness, number) for number in ids)
            return harness.encode_post(route, self.learners[path], lines)

        def export(self, path):
            page = {"next": "", "decisions": True}
            while page["decisions"]:
                yield (raw := self.call(f"{path}/decisions?after={page['next']}"))
                page = json.loads(raw)

        def label(self, path, ids):
            times = []
            for _ in ids:
                began, task = time.perf_counter(), self.call_json(f"{path}/reviews/next", {})
                self.call(f"{path}/reviews/{task['id']}", {"answers": {"good": True}})
                times.append(time.perf_counter() - began)
            return {"next_plus_submit": harness.percentiles_ms(times)}

        def export_labelled(self, path):
            yield self.call(f"{path}/export")

    return Afterdraw


def limits(harness, count):
    bodies = [body(harness, number) for number in range(count)]
    headers = {"Content-Type": "application/json"}
    requests = [([0], harness.encode_post("/no-op", headers, each)) for each in bodies]
    with no_op_server(harness.PORT):
        asyncio.run(harness.send_all(requests[:1000], 32, 10))
        load = asyncio.run(harness.send_all(requests, 32, 10))
    with tempfile.TemporaryDirectory() as folder:
        batches = list(harness.chunks(bodies, harness.BATCH))
        raw = raw_inserts_per_second(Path(folder, "raw.db"), batches)
    return len(load.acked) / load.seconds, raw


def measure(harness, name, kind, venv, settings):
    options = {"records": 20_000, "seconds": 10, "labels": 1000, "phases": harness.PHASES}
    with tempfile.TemporaryDirectory() as home:
        peer = kind(venv.absolute(), Path(home), settings)
        try:
            return harness.measure(peer, argparse.Namespace(peer=name, **options))
        finally:
            peer.kill()


def cell(runs, keys):
    found = [reduce(lambda part, key: part.get(key, {}), keys, run) for run in runs]
    return "" if {} in found else spread(found)


def main():
    parser = argparse.ArgumentParser(prog="python -m benchmarks.peers", description=__doc__)
    parser.add_argument("harness", type=Path, help="peer_bench.py")
    parser.add_argument("--venv", nargs=2, action="append", default=[], metavar=("PEER", "FOLDER"))
    options = parser.parse_args()
    if not os.environ.get("ISOLATED"):  # Phoenix listens on every address
        command = ["unshare", "--net", "--map-root-user", *sys.orig_argv]
        os.execvpe("unshare", command, os.environ | {"ISOLATED": "1"})
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
    spec = importlib.util.spec_from_file_location("harness", options.harness)
    harness = sys.modules["harness"] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(harness)

    rounds, peers = [], []
    for name, folder in [(None, None), *options.venv]:  # ours runs before and after each peer
        if name:
            peers.append([measure(harness, name, harness.PEERS[name], Path(folder), PEERS[name])])
        for _ in range(2):
            found = limits(harness, 20_000)
            ours = measure(harness, "afterdraw", as_a_peer(harness), Path(sys.prefix), {})
            rounds.append(ours | {"no_op": found[0], "raw": found[1]})
    results = [rounds, *peers]
    print(json.dumps(results), file=sys.stderr)
    print("| |", " | ".join(f"{runs[0]['peer']} {runs[0]['version']}" for runs in results), "|")
    print("|---|" + "--:|" * len(results))
    for figure, keys in FIGURES.items():
        print(f"| {figure} |", " | ".join(cell(runs, keys) for runs in results), "|")


if __name__ == "__main__":
    main()
