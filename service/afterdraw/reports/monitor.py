"""The background job that keeps the sums current and raises alarms."""

from collections.abc import Sequence
from functools import partial
from operator import call
from typing import Any

from sqlalchemy import Row, select

from afterdraw.background import each_of
from afterdraw.clock import HOUR, to_text
from afterdraw.db.tables import decision_heads, oversight_heads, streams
from afterdraw.log.store import Store
from afterdraw.log.stream import Stream
from afterdraw.reports import alarms
from afterdraw.reports.changes import look_for_change
from afterdraw.reports.status import OLDEST_TASK
from afterdraw.wording import duration

_STREAMS = (
    select(
        streams.c.name,
        streams.c.alarms,
        oversight_heads.c.size,
        decision_heads.c.last_decision,
        OLDEST_TASK,
    )
    .join(decision_heads, decision_heads.c.stream_id == streams.c.id)
    .join(oversight_heads, oversight_heads.c.stream_id == streams.c.id)
)


_CHANGED_AT_ONCE = 16  # streams in one look, so that a thousand busy ones leave time for draws


class Monitor:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._seen: dict[str, tuple[int, bytes]] = {}  # saves looking twice at the same log
        self._last = ""  # streams take turns, in the order of their names

    def look(self) -> None:
        with self._store.database.read() as connection:
            rows: Sequence[Any] = connection.execute(_STREAMS).all()
        changed = [row for row in rows if self._seen.get(row.name) != (row.size, row.alarms)]
        changed.sort(key=lambda row: (row.name <= self._last, row.name))
        jobs = [partial(self._look_for_changes, row) for row in changed[:_CHANGED_AT_ONCE]]
        each_of(jobs + [partial(self._look_for_delays, row) for row in rows], call)

    def _look_for_changes(self, row: Row[Any]) -> None:
        self._last = row.name
        stream, settings = self._store.stream(row.name), alarms.load_settings(row.alarms)
        # Each look takes a snapshot, which first brings the sums up to date.
        quality = look_for_change(self._store, stream, "quality", settings.tolerance)
        proxy = look_for_change(self._store, stream, "proxy", settings.proxy_gap)
        if quality and proxy:
            self._seen[row.name] = (row.size, row.alarms)

    def _look_for_delays(self, row: Row[Any]) -> None:
        stream, settings = self._store.stream(row.name), alarms.load_settings(row.alarms)
        self._overdue(stream, "backlog", row.oldest_task, settings.backlog_hours)
        self._overdue(stream, "silence", row.last_decision, settings.silence_hours)

    def _overdue(
        self, stream: Stream, kind: alarms.Kind, since: int | None, hours: float | None
    ) -> None:
        now = self._store.clock()
        if not since or hours is None or now - since <= hours * HOUR:
            return
        with self._store.database.read() as connection:
            previous = alarms.latest(connection, stream, kind)
        if previous and not _due_again(previous, since, now - hours * HOUR):
            return
        story = "The oldest task has waited" if kind == "backlog" else "No decision has come for"
        summary = f"{story} {duration(now - since)}. Your limit is {duration(hours * HOUR)}."
        evidence = {"from": to_text(since), "to": to_text(now), "limit_hours": hours}
        alarms.raise_alarm(self._store, stream, kind, previous, summary, evidence)


def _due_again(previous: Row[Any], since: int, overdue_before: float) -> bool:
    """One silence is one alarm. A backlog comes back once its acknowledgement is as old."""
    if previous.acknowledged is None:
        return False
    if previous.kind == "silence":
        return bool(since > previous.raised)
    return bool(previous.acknowledged < overdue_before)
