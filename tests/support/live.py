"""A service inside the test's process."""

import asyncio
import json
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import NamedTuple

from afterdraw.access.tokens import OWNER
from afterdraw.admin.streams import NewStream, create_stream
from afterdraw.clock import SECOND
from afterdraw.log.intake import read_batch
from afterdraw.sampling.policy import record_batches
from afterdraw.web.server import Server, listen, local_url


class FakeClock:
    def __init__(self):
        self.now = 1_800_000_000 * SECOND

    def __call__(self):
        return self.now

    def advance(self, seconds):
        self.now += round(seconds * SECOND)


@contextmanager
def live_server(service, port=0):
    ready = threading.Event()
    with listen("127.0.0.1", port) as listener:
        server = Server(service, listener, ready.set)
        thread = threading.Thread(target=server.run)
        thread.start()
        try:
            assert ready.wait(60)
            yield local_url(listener)
        finally:
            server.should_exit = True
            thread.join()


def make_stream(service, name="s", rate=1.0, **settings):
    create_stream(service.store, NewStream(name=name, rate=rate, **settings))
    return service.store.stream(name)


def batch_of(service, decisions):
    lines = [json.dumps({"input": None, "output": None} | decision) for decision in decisions]
    return read_batch("\n".join(lines).encode(), service.settings)


def in_a_loop(coroutine):
    """`asyncio.run` on a thread, since Playwright keeps a loop of its own on the main one."""
    with ThreadPoolExecutor(1) as pool:
        return pool.submit(asyncio.run, coroutine).result()


class Receipts(NamedTuple):
    indices: list[int]
    any_new: bool
    checkpoint: str


def submit(service, stream, batch):
    batch = batch_of(service, batch) if type(batch) is list else batch
    return service.sequencer.submit(stream, OWNER.id, record_batches, batch, batch.size)


def step(service, stream, *batches):
    """Queue the batches, step the sequencer once, and give each one's receipts or error."""

    async def run():
        replies = [submit(service, stream, batch) for batch in batches]
        service.sequencer.step()
        outcomes = await asyncio.gather(*replies, return_exceptions=True)
        return [x if isinstance(x, Exception) else Receipts(*x[0], x[1]) for x in outcomes]

    return in_a_loop(run())


def eventually(condition):
    """The first true value of `condition()`. The test's own time limit ends a hopeless wait."""
    while not (value := condition()):
        time.sleep(0.01)
    return value


def halt(worker):
    """Take a running worker's job away, and wait until its last run has ended."""
    idle = threading.Event()
    worker._job = idle.set
    worker.wake()
    idle.wait()


def at_once(function, items):
    """Call `function` on each item, each on its own thread, all released together."""
    items = list(items)
    barrier = threading.Barrier(len(items))

    def run(item):
        barrier.wait()
        return function(item)

    with ThreadPoolExecutor(len(items)) as pool:
        return list(pool.map(run, items))
