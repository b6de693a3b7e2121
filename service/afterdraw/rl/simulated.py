"""A simulated rater. It takes tasks through the same API as people, and is as blind."""

import logging
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Self

from afterdraw.client import Client
from afterdraw.rl.episodes import Episode
from afterdraw.rl.rating import Rating
from afterdraw.rl.records import Env, read_episode
from afterdraw.stats import Floats

_IDLE_SECONDS = 0.02


class SimulatedRater:
    """`judge` gives an episode's true rewards. Of `env`, only the spaces are used.

    In a `with` block it works on a thread, and leaving the block raises whatever stopped it.
    """

    def __init__(
        self,
        name: str,
        rating: Rating,
        env: Env,
        judge: Callable[[Episode], Floats],
        *,
        rater: str,
        url: str | None = None,
    ) -> None:
        self._client = Client(name, url, rater)
        self._rating, self._env, self._judge = rating, env, judge
        self._stopping = threading.Event()

    def rate_waiting(self) -> int:
        """Gives how many tasks there were."""
        count = 0
        while task := self._client.call("POST", "reviews/next", retry=True):
            episode = read_episode(self._env, task)
            answers = self._rating.answers(self._judge(episode)) if episode else None
            review = {"answers": answers, "cannot_judge": answers is None}
            self._client.call("POST", f"reviews/{task['id']}", review, retry=True)
            count += 1
        return count

    def _work(self) -> None:
        try:
            while not self._stopping.wait(_IDLE_SECONDS):
                self.rate_waiting()
        except Exception:  # or `feedback` would wait in silence, and the block not be left
            logging.getLogger(__name__).exception("The simulated rater has stopped.")
            raise

    def __enter__(self) -> Self:
        self._stopping.clear()
        pool = ThreadPoolExecutor(1)
        self._working = pool.submit(self._work)
        pool.shutdown(wait=False)
        return self

    def __exit__(self, *_: object) -> None:
        self._stopping.set()
        self._working.result()
