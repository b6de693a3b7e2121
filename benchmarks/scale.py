"""Time everything on a small stream, and again once it is large: `python -m benchmarks.scale`."""

import argparse
import random
import tempfile
import time
from pathlib import Path

from rich.progress import track

from benchmarks.everything import time_everything
from benchmarks.load import decision
from benchmarks.service import Subject
from tests.support.processes import ServerProcess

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
    return rate


def main():
    parser = argparse.ArgumentParser(prog="python -m benchmarks.scale", description=__doc__)
    parser.add_argument("--decisions", type=int, default=10_000_000)
    parser.add_argument("--bytes", type=int, default=1024, help="the size of a decision")
    options, results = parser.parse_args(), []
    with tempfile.TemporaryDirectory() as name:
        server = ServerProcess(Path(name, "data"), webhook_networks="127.0.0.1")
        with server:
            subject = Subject(server, RATE)
            subject.call("PATCH", subject.path, {"requests_per_day": 1000})
            for steps in (1, options.decisions // STEP - 1):
                rate = fill(subject, steps, options.bytes)
                count = subject.call("GET", f"{subject.path}/status")["decisions"]
                disk = (server.data / "afterdraw.db").stat().st_size / count
                with tempfile.TemporaryDirectory() as folder:
                    results.append(time_everything(subject, Path(folder)))
                print(
                    f"{count:,} decisions: {rate:,.0f} more a second, {disk:,.0f} bytes each, and "
                    f"the server's memory has peaked at {subject.memory_mb('VmHWM'):.0f} MB.",
                    flush=True,
                )
        began = time.perf_counter()
        with server:
            print(f"A restart takes {time.perf_counter() - began:.1f} s.")
    for small, large in zip(*results, strict=True):
        print("\n| | Small (ms) | Large (ms) | Ratio |\n|---|--:|--:|--:|")
        for what in sorted(small.keys() & large.keys(), key=lambda x: small[x] / large[x]):
            before, after = small[what], large[what]
            print(f"| {what} | {before:,.1f} | {after:,.1f} | {after / before:.1f} |")


if __name__ == "__main__":
    main()
