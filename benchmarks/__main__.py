"""Measure afterdraw on both databases beside its limits, in one run, and print the medians."""

import argparse
import tempfile
import time
from collections import defaultdict
from contextlib import ExitStack, contextmanager
from pathlib import Path

from rich.progress import track

from benchmarks.limits import no_op_server, raw_inserts_per_second
from benchmarks.load import decision, post, sample, send_all
from benchmarks.service import Subject, cpu_seconds, spread
from tests.support.processes import ServerProcess, running_postgres

RATE = 0.05
BATCH = 500


def bodies(count, size, make=decision):
    return [make(size) for _ in range(count)]


def limits(options, batches):
    with no_op_server() as port:
        requests = [
            post("/no-op", "none", x) for x in bodies(options.decisions // 4, options.bytes)
        ]
        send_all(port, requests[:1000], 32)
        no_op = send_all(port, requests, 32).per_second
    with tempfile.TemporaryDirectory() as folder:
        return no_op, raw_inserts_per_second(Path(folder, "raw.db"), batches)


@contextmanager
def subject(postgres):
    """On an empty database."""
    with tempfile.TemporaryDirectory() as folder:
        url, began = postgres and postgres.new_database(), time.perf_counter()
        with ServerProcess(Path(folder, "data"), database_url=url) as server:
            yield Subject(server, RATE), time.perf_counter() - began


def cpu(ours, postgres):
    pids = [ours.server.process.pid]
    if postgres:
        pids.append((postgres.folder / "cluster/postmaster.pid").read_text().split()[0])
    return sum(map(cpu_seconds, pids))


def singles(options, postgres, no_op):
    count, size = options.decisions // 4, options.bytes
    with subject(postgres) as (ours, start_seconds):
        yield "First start (s)", start_seconds
        yield "Idle memory (MB)", ours.memory_mb()
        ours.singles(bodies(min(1000, count), size), 32)
        before, full = cpu(ours, postgres), ours.singles(bodies(count, size), 32)
        yield "Single POSTs, 32 connections (decisions/s)", full.per_second
        yield "… share of the no-op route (%)", 100 * full.per_second / no_op
        yield "… processor time for each (µs)", 1e6 * (cpu(ours, postgres) - before) / count
        yield "… 99th percentile (ms)", full.p99_ms
        half = ours.singles(bodies(count // 2, size), 32, pace=full.per_second / 2)
        yield "… at half that rate: median (ms)", half.p50_ms
        yield "… at half that rate: 99th percentile (ms)", half.p99_ms
        yield (
            "Single POSTs, 1 connection: median (ms)",
            ours.singles(bodies(count // 50, size), 1).p50_ms,
        )
        many, one = (
            ours.singles(bodies(count // part, size, sample), connections, "samples")
            for part, connections in ((4, 32), (50, 1))
        )
        yield "Samples, 32 connections (decisions/s)", many.per_second
        yield "Samples, 1 connection: median (ms)", one.p50_ms


def in_batches(options, postgres, batches, raw):
    with subject(postgres) as (ours, _):
        before, rate = cpu(ours, postgres), ours.batches(batches, 1).per_second
        yield "Batches, 1 connection (decisions/s)", rate
        yield "… share of raw inserts (%)", 100 * rate / raw
        yield (
            "… processor time a decision (µs)",
            1e6 * (cpu(ours, postgres) - before) / options.decisions,
        )
        yield "Disk (bytes a decision)", ours.disk_bytes() / options.decisions
        yield "Next task and submit: median (ms)", ours.reviews(options.decisions // 50).p50_ms
        yield "Label export (rows/s)", ours.export_rows_per_second()
        yield "Label feed (rows/s)", ours.feed_rows_per_second("labels")
        yield "Decision feed (rows/s)", ours.feed_rows_per_second("decisions")
        yield "Peak memory (MB)", ours.memory_mb("VmHWM")


def main():
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("--only", choices=["SQLite", "PostgreSQL"])
    parser.add_argument("--decisions", type=int, default=200_000, help="sent in batches, a round")
    parser.add_argument("--bytes", type=int, default=1024, help="the size of a decision")
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    names = [options.only] if options.only else ["SQLite", "PostgreSQL"]
    size = min(BATCH, 2**24 // options.bytes)
    batches = [bodies(size, options.bytes) for _ in range(options.decisions // size)]
    figures, found_limits = defaultdict(lambda: defaultdict(list)), []
    for _ in track(range(options.rounds), "Measuring", transient=True, auto_refresh=False):
        no_op, raw = limits(options, batches)
        found_limits.append((no_op, raw))
        for name in names:
            with ExitStack() as stack:
                postgres = name == "PostgreSQL" and stack.enter_context(running_postgres())
                for figure, value in (
                    *singles(options, postgres, no_op),
                    *in_batches(options, postgres, batches, raw),
                ):
                    figures[figure][name].append(value)
    no_op, raw = map(spread, zip(*found_limits, strict=True))
    print(f"No-op route: {no_op} requests/s. Raw inserts: {raw} rows/s.\n")
    print(f"| Figure | {' | '.join(names)} |\n|---|{'--:|' * len(names)}")
    for figure, columns in figures.items():
        print(f"| {figure} | {' | '.join(map(spread, columns.values()))} |")


if __name__ == "__main__":
    main()
