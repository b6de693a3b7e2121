"""The reward model: one for each stream, fitted to its latest standing labels.

It is a function of the log and holds nothing of its own. So it survives a restart, is the same on
every server, and has no trace of a label that was retracted. It is fitted again when it is asked
for after a new label, and never on the write path.
"""

import threading
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import lru_cache
from itertools import chain
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from sqlalchemy import Connection, func, select

from afterdraw.db.portions import portions
from afterdraw.db.tables import labels
from afterdraw.log.store import Store
from afterdraw.log.stream import Stream
from afterdraw.problems import Unavailable
from afterdraw.review.periods import list_periods
from afterdraw.stats import Floats
from afterdraw.training.features import Features, features
from afterdraw.training.feeds import regularised, standing_labels

if TYPE_CHECKING:
    from afterdraw.training.ridge import Example, Fit

_FOLDS = 5
_LABELS_PER_FOLD = 800
FEWEST_TO_CHECK = 20
_MOST_HELD_OUT = 300


class Check(NamedTuple):
    """Root mean squared errors on the latest labels, of a model fitted to those before them."""

    labels: int
    model_error: float
    mean_error: float


def _fit(examples: "Sequence[Example]") -> "Fit":
    from afterdraw.training.ridge import Fit

    return Fit(examples)


def _features(row: dict[str, Any]) -> Features:
    return features(row["input"], row["output"], row["proxy"])


class RewardModel:
    def __init__(self, store: Store, stream: Stream) -> None:
        self._store, self._stream = store, stream
        self._lock = threading.Lock()  # guards the next five
        self._version: tuple[int, int] | None = None
        self._examples: dict[int, Example] = {}  # by index in the oversight log, in that order
        self._windows: dict[int, Sequence[int]] = {}  # those indices, by fold
        self._fits: dict[int | None, Fit] = {}
        self._labels_seen = 0
        self._checking = threading.Lock()
        self._checked: tuple[int, int] | None = None
        self.last_check: Check | None = None

    def _update(self) -> None:
        from afterdraw.training.ridge import Example

        stream = self._stream
        with self._store.database.read() as connection:
            newest = connection.scalar(
                select(func.max(labels.c.idx)).filter_by(stream_id=stream.id)
            )
            asked = [p for p in list_periods(connection, stream) if p.cause != "backlog_given_up"]
            end, start = version = ((newest or 0) + 1, asked[-1].start)
            if version == self._version:
                return
            feed = standing_labels(end)
            ours = (labels.c.stream_id == stream.id, labels.c.decision >= start)
            seen = self._count(connection, start, end)
            # Each fold has its own window, so that no label moves another fold's.
            latest = (
                feed.bare.where(*ours).order_by(labels.c.decision.desc()).limit(_LABELS_PER_FOLD)
            )
            windows = self._windows | {
                fold: connection.scalars(latest.where(labels.c.decision % _FOLDS == fold)).all()
                for fold in self._changed_folds(connection, start)
            }
            wanted = sorted(chain.from_iterable(windows.values()))
            new = [index for index in wanted if index not in self._examples]
            query = feed.query.add_columns(labels.c.idx).where(labels.c.stream_id == stream.id)
            sizes = query.with_only_columns(labels.c.idx, feed.size).where(labels.c.idx.in_(new))
            for portion in portions(connection.execute(sizes).all()):
                for *columns, index in connection.execute(query.where(labels.c.idx.in_(portion))):
                    row = feed.to_row(columns)
                    example = Example(row["index"], _features(row), row["score"], row["weight"])
                    self._examples[index] = example
        self._examples = {index: self._examples[index] for index in wanted}
        self._version, self._windows, self._fits, self._labels_seen = version, windows, {}, seen

    def _changed_folds(self, connection: Connection, start: int) -> Iterable[int]:
        if self._version is None or self._version[1] != start:
            return range(_FOLDS)
        new = select(labels.c.decision % _FOLDS).filter_by(stream_id=self._stream.id)
        return set(connection.scalars(new.where(labels.c.idx >= self._version[0])))

    def _count(self, connection: Connection, start: int, end: int) -> int:
        """The standing labels. After the first time, only decisions with new events are counted."""
        ours = [labels.c.stream_id == self._stream.id, labels.c.decision >= start]

        def standing(before: int) -> int:
            counting = standing_labels(before).bare.with_only_columns(func.count())
            return int(connection.scalar(counting.where(*ours)) or 0)

        if self._version is None or self._version[1] != start:
            return standing(end)
        new = labels.alias()
        touched = select(new.c.decision).where(new.c.stream_id == self._stream.id)
        ours[1] = labels.c.decision.in_(
            touched.where(new.c.idx >= self._version[0], new.c.decision + 0 >= start)
        )
        return self._labels_seen + standing(end) - standing(self._version[0])

    def _fit_without(self, fold: int | None) -> "Fit":
        if fold not in self._fits:
            others = [each for each in self._examples.values() if each.decision % _FOLDS != fold]
            self._fits[fold] = _fit(others)
        return self._fits[fold]

    def predict(self, decisions: Sequence[dict[str, Any]]) -> tuple[Floats, Floats, int]:
        """Scores, uncertainties, and how many labels the scoring question has."""
        with self._lock:
            self._update()
            fit, seen = self._fit_without(None), self._labels_seen
        scores, spreads = fit.predict(list(map(_features, decisions)))
        return scores, spreads, seen

    def add_rewards(self, rows: list[dict[str, Any]]) -> None:
        """To settled rows of the decision feed. No fit that predicts a row has seen its label."""
        with self._lock:
            self._update()
            fits = {
                fold: self._fit_without(fold) for fold in {row["index"] % _FOLDS for row in rows}
            }
        for fold, fit in fits.items():
            own = [row for row in rows if row["index"] % _FOLDS == fold]
            predicted, _ = fit.predict(list(map(_features, own)))
            for row, guess in zip(own, predicted.tolist(), strict=True):
                below = row["ladder"]["probability"] if row["ladder"] else 1
                surprise = (row["score"] or 0.0) - guess if row["selected"] else 0.0
                row["predicted_reward"] = guess
                row["corrected_reward"] = guess + surprise * below / row["probability"]
                row |= regularised(row, row["corrected_reward"])

    def check(self) -> Check | None:
        with self._lock:
            self._update()
            examples, version = list(self._examples.values()), self._version
        if version != self._checked:
            self.last_check, self._checked = _check(examples), version
        return self.last_check

    def check_soon(self) -> Check | None:
        """The last result at once, while a new one is worked out on another thread."""

        def work() -> None:
            try:
                with suppress(Unavailable):
                    self.check()
            finally:
                self._checking.release()

        if self._checking.acquire(blocking=False):
            threading.Thread(target=work, daemon=True).start()
        return self.last_check


def _check(examples: "list[Example]") -> Check | None:
    if len(examples) < FEWEST_TO_CHECK:
        return None
    count = min(len(examples) // 5, _MOST_HELD_OUT)
    fit, unseen = _fit(examples[:-count]), examples[-count:]
    scores, weights = np.array([(example.score, example.weight) for example in unseen]).T
    guesses = (fit.predict([example.features for example in unseen])[0], fit.mean)
    return Check(
        count, *(float(np.average((g - scores) ** 2, weights=weights) ** 0.5) for g in guesses)
    )


def reward_models(store: Store) -> Callable[[str], RewardModel]:
    """By stream name. Only the few most lately used stay in memory."""
    return lru_cache(maxsize=4)(lambda name: RewardModel(store, store.stream(name)))
