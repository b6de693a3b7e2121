"""Labels from the service: each episode is a decision, and its raters give the rewards."""

import os
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from typing import Any, NamedTuple, Self
from weakref import WeakValueDictionary

from afterdraw.client import Client
from afterdraw.rl.episodes import Episode, Label
from afterdraw.rl.rating import Rating
from afterdraw.rl.records import Env, frame_of, read_episode, write_episode
from afterdraw.stats import Floats

_WAIT_SECONDS = 20


class Reward(NamedTuple):
    """An episode's return, by the service's reward model."""

    episode: Episode
    predicted: float
    corrected: float


class Stream:
    """For one `SemiSupervised`. The environment's own rewards go nowhere.

    `learner` and `trainer` are tokens. `proxy` gives an episode's rewards by some cheap signal,
    which the service checks against the labels.
    """

    def __init__(
        self,
        name: str,
        rating: Rating,
        *,
        learner: str,
        trainer: str,
        url: str | None = None,
        proxy: Callable[[Episode], Floats] | None = None,
        model: str | None = None,
    ) -> None:
        self._learner, self._trainer = Client(name, url, learner), Client(name, url, trainer)
        self._rating, self._proxy, self._model = rating, proxy, model
        self._tag, self._last_id = os.urandom(8).hex(), ""
        self._frames: list[str | None] = []
        self._cursors: dict[str, str] = {}
        # An episode that nobody holds any more is read back from the feed, unless that loses part.
        self._held = WeakValueDictionary[str, Episode]()
        self._lossy: list[Episode] = []

    def __deepcopy__(self, memo: object) -> Self:
        """Gymnasium copies a wrapper's arguments, and connections cannot be copied."""
        return self

    @property
    def _run(self) -> str:
        """Forked workers number their episodes alike."""
        return f"{self._tag}-{os.getpid()}/"

    def watch(self, env: Env, step: int) -> None:
        if self._frames and env is not self._env:
            raise ValueError("A Stream serves one environment. Make another, with the same name.")
        self._env: Env = env
        self._frames[step:] = [frame_of(env)]

    def see(self, episode: Episode, rewards: Floats) -> None:
        self._last_id = f"{self._run}{episode.id}"
        self._held[self._last_id] = episode
        receipt = self._learner.record(
            **write_episode(self._env, episode, self._frames),
            id=self._last_id,
            model=self._model,
            proxy=self._rating.score(self._proxy(episode)) if self._proxy else None,
        )
        if b'{"cut":true' in receipt.body or b"Infinity" in receipt.body:
            self._lossy.append(episode)

    def ask(self) -> bool:
        return self._learner.request_review(self._last_id)

    def collect(self, wait: float) -> list[Label]:
        """First labels only: a learner cannot take back what it has learned."""
        rows = self._read("labels", "decision_id", reason="all", wait=min(wait, _WAIT_SECONDS))
        return [self._rating.label(episode, row) for episode, row in rows if row["revision"] == 1]

    def rewards(self) -> list[Reward]:
        """Of the episodes that have settled since the last call, labelled or not, in order."""
        total = self._rating.total
        return [
            Reward(e, total(e, row["predicted_reward"]), total(e, row["corrected_reward"]))
            for e, row in self._read("decisions", "id", rewards=True)
        ]

    def close(self) -> None:
        self._learner.close()
        self._trainer.close()

    def _read(
        self, feed: str, key: str, **query: Any
    ) -> Iterator[tuple[Episode, Mapping[str, Any]]]:
        """A feed's new rows, less those of other runs."""
        while self._last_id:
            after = self._cursors.get(feed)
            page = self._trainer.call("GET", feed, retry=True, after=after, **query)
            self._cursors[feed], query["wait"] = page["next"], 0
            if not page[feed]:
                return
            for row in page[feed]:
                if not (name := row[key] or "").startswith(self._run):
                    continue
                if episode := self._held.get(name):
                    yield episode, row
                elif copy := read_episode(self._env, row):
                    yield replace(copy, id=int(name.removeprefix(self._run))), row
