"""Time everything on a large stream beside a small one: `python -m benchmarks.scale`."""

import argparse
import random
import tempfile
import time
from contextlib import ExitStack
from datetime import UTC, datetime
from pathlib import Path

from rich.progress import track

from benchmarks.everything import time_everything
from benchmarks.load import decision
from benchmarks.service import Subject
from tests.support.processes import ServerProcess, running_postgres

STEP = 100_000
RATE = 0.01
LEFT_WAITING = 100


def fill(subject, steps, size):
    """Five models, a proxy, and a simulated rater who finds one decision in five bad."""
    for _ in track(range(steps), "Filling", transient=True, refresh_per_second=0.2):
        extras = [
            b', "model": "m%d", "proxy": %.2f}' % (n % 5, random.random()) for n in range(500)
        ]
        size_less_extra = size - len(extras[0]) + 1
        batches = [[decision(size_less_extra)[:-1] + x for x in extras] for _ in range(STEP // 500)]
        rate = subject.batches(batches, 4).per_second
        subject.reviews(
            subject.call("GET", f"{subject.path}/status")["pending"] - LEFT_WAITING, 0.2
        )
    subject.filled_at = datetime.now(UTC)
    return rate


def main():
    parser = argparse.ArgumentParser(prog="python -m benchmarks.scale", description=__doc__)
    parser.add_argument("--decisions", type=int, default=10_000_000)
    parser.add_argument("--bytes", type=int, default=1024, help="the size of a decision")
    parser.add_argument("--postgres", action="store_true", help="start and use PostgreSQL")
    options, subjects, folders = parser.parse_args(), [], []
    with ExitStack() as stack:
        postgres = options.postgres and stack.enter_context(running_postgres())
        for steps in (options.decisions // STEP, 1):
            folders.append(folder := Path(stack.enter_context(tempfile.TemporaryDirectory())))
            url = postgres and postgres.new_database()
            server = ServerProcess(folder / "data", database_url=url, webhook_networks="127.0.0.1")
            subjects.append(subject := Subject(stack.enter_context(server), RATE))
            subject.call("PATCH", subject.path, {"requests_per_day": 1000})
            rate, disk = fill(subject, steps, options.bytes), subject.disk_bytes() / (steps * STEP)
            print(f"{steps * STEP:,} decisions: {rate:,.0f} a second, {disk:,.0f} bytes each")
        results = time_everything(subjects, folders)
        print("Peak memory (MB):", *(round(each.memory_mb("VmHWM")) for each in subjects))
        subjects[0].server.stop()
        began = time.perf_counter()
        subjects[0].server.start()
        print(f"A restart of the large one takes {time.perf_counter() - began:.1f} s.")
    for large, small in results:
        print("\n| | Small (ms) | Large (ms) | Ratio |\n|---|--:|--:|--:|")
        for what in sorted(small, key=lambda x: small[x] / large[x]):
            before, after = small[what], large[what]
            print(f"| {what} | {before:,.1f} | {after:,.1f} | {after / before:.1f} |")


if __name__ == "__main__":
    main()
