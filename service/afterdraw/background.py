"""Work that follows the logs on a thread of its own."""

import threading
from collections.abc import Callable

from afterdraw import journal
from afterdraw.problems import Unavailable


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
