"""Work that follows the logs on a thread of its own."""

import threading
from collections.abc import Callable, Iterable
from typing import TypeVar

from afterdraw import journal
from afterdraw.problems import Unavailable

Item = TypeVar("Item")


def each_of(items: Iterable[Item], job: Callable[[Item], object]) -> None:
    """So that a fault in one stream does not stop the work on the rest. An outage stops all."""
    faults = []
    for item in items:
        try:
            job(item)
        except Unavailable:
            raise
        except Exception as fault:
            faults.append(fault)
    if faults:
        raise faults[0]


class Worker:
    """Runs `job` at start, soon after each `wake`, and every `sweep` seconds in any case.

    The sweep picks up what another server, or an outage, left undone. `pause` is the least time
    from a wake to its run, in which further wakes are gathered.
    """

    def __init__(self, job: Callable[[], None], pause: float, sweep: float) -> None:
        self._job, self._pause, self._sweep = job, pause, sweep
        self._woken, self._stopping = threading.Event(), threading.Event()

    def wake(self) -> None:
        if not self._woken.is_set():
            self._woken.set()

    def stop(self) -> None:
        """The job runs once more, so that a clean shutdown leaves nothing undone."""
        self._stopping.set()
        self._woken.set()

    def run(self) -> None:
        while True:
            self._woken.clear()
            last = self._stopping.is_set()
            try:
                self._job()
            except Unavailable:
                pass  # already logged; the next run tries again
            except Exception as error:
                journal.report(error)
            if last:
                return
            self._woken.wait(self._sweep)
            self._stopping.wait(self._pause)
