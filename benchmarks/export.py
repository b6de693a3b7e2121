"""Time the label feed and exports on many labels: `python -m benchmarks.export`."""

import argparse
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from afterdraw.admin.service import open_service
from afterdraw.db import tables
from afterdraw.log.logs import OVERSIGHT, seal_content
from afterdraw.protocol import entries
from afterdraw.settings import Settings
from benchmarks.load import decision
from benchmarks.service import Subject, resident_mb
from tests.support.processes import OWNER_TOKEN, ServerProcess, clean_environment

STEP = 10_000
FIRST = 3  # after the policy, the rubric and the options
ANSWERS = b'{"good":true}'


def label_everything(data, count):
    """Straight into the tables that exports read: a million reviews would take most of an hour."""
    with open_service(Settings(data=data)) as service:
        store, stream = service.store, service.store.stream("bench")
        salt, digest = seal_content(ANSWERS)
        for first in range(FIRST, count + FIRST, STEP):
            with store.transaction() as transaction:
                log = transaction.log(stream, OVERSIGHT)
                places = list(enumerate(range(first, first + STEP), log.size))
                encoded = (
                    entries.encode(entries.Label(log.time, d, 1, 0, 0, 0, 0, 1, digest))
                    for _, d in places
                )
                log.append_rows(
                    [
                        (stream.id, i, e, salt, ANSWERS)
                        for (i, _), e in zip(places, encoded, strict=True)
                    ]
                )
                rows = [(stream.id, i, d, "", 0, 0, 1.0, 1.0, 1, d - FIRST) for i, d in places]
                store.database.insert_rows(transaction.connection, tables.labels, rows)
                # The sums are not measured here, so they are told to pass these by.
                transaction.connection.execute(tables.folds.update().values(position=log.size))


def export(server, file, form, cut_at=None):
    """The command's peak memory in MB. With `cut_at`, it is killed at that many bytes."""
    command = [sys.executable, "-m", "afterdraw", "export", "bench", file, "--format", form]
    environment, part = clean_environment(url=server.url, token=OWNER_TOKEN), Path(f"{file}.part")
    process, peak = subprocess.Popen(command, env=environment, stdout=subprocess.DEVNULL), 0
    while process.poll() is None:
        peak = max(peak, resident_mb(process))
        if cut_at and part.exists() and part.stat().st_size > cut_at:
            process.send_signal(signal.SIGKILL)
        time.sleep(0.02)
    assert process.returncode == (-signal.SIGKILL if cut_at else 0)
    return peak


def main():
    parser = argparse.ArgumentParser(prog="python -m benchmarks.export", description=__doc__)
    parser.add_argument("--labels", type=int, default=1_000_000)
    count = parser.parse_args().labels // STEP * STEP
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        with ServerProcess(folder / "data") as server:
            subject = Subject(server, rate=1)
            for _ in range(count // STEP):
                subject.batches([[decision() for _ in range(500)] for _ in range(STEP // 500)], 4)
        label_everything(folder / "data", count)
        print("| Read | Rows/s | Server's peak (MB) | Command's peak (MB) |\n|---|--:|--:|--:|")
        with ServerProcess(folder / "data") as server:
            subject = Subject(server, None)
            rate = subject.feed_rows_per_second("labels")
            print(f"| Label feed | {rate:,.0f} | {subject.memory_mb('VmHWM'):.0f} | |", flush=True)
            for form in ("jsonl", "csv", "unpaired", "parquet"):
                began = time.perf_counter()
                memory = export(server, folder / form, form)
                rate, peak = (
                    count / (time.perf_counter() - began),
                    Subject(server, None).memory_mb("VmHWM"),
                )
                print(f"| Export, {form} | {rate:,.0f} | {peak:.0f} | {memory:.0f} |", flush=True)
            export(server, folder / "again", "jsonl", cut_at=200 * count)
            assert not (folder / "again").exists()
            export(server, folder / "again", "jsonl")
            digests = {(folder / f"{n}.sha256").read_text().split()[0] for n in ("jsonl", "again")}
            print("Killed and resumed, an export is the same:", len(digests) == 1)


if __name__ == "__main__":
    main()
