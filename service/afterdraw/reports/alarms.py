"""Alarms: their settings, and the record of those raised. `monitor` decides when to raise one."""

from functools import lru_cache
from typing import Annotated, Any, Literal

from pydantic import Field
from sqlalchemy import Connection, Row, func, insert, select, update

from afterdraw import jsontext
from afterdraw.clock import to_text
from afterdraw.db.tables import alarms, streams
from afterdraw.log.logs import OVERSIGHT
from afterdraw.log.store import Store
from afterdraw.log.stream import Stream
from afterdraw.problems import NotFound
from afterdraw.shapes import Shape, Time

Kind = Literal["quality", "proxy", "backlog", "silence"]
_Share = Annotated[float, Field(ge=0, lt=1)]
_Hours = Annotated[float, Field(gt=0, le=100_000)]
_LISTED = 100


class AlarmSettings(Shape):
    """Null switches an alarm off."""

    tolerance: _Share | None = Field(
        0.1, description="The share of bad decisions, or mean of 1 - score, that is acceptable."
    )
    proxy_gap: _Share | None = Field(
        0.1, description="How far the mean proxy may stand above the mean score."
    )
    backlog_hours: _Hours | None = Field(24, description="How long a task may wait.")
    silence_hours: _Hours | None = Field(24, description="How long the learner may post nothing.")


class Alarm(Shape):
    id: int
    kind: Kind
    summary: str
    evidence: dict[str, str | int | float | None] = Field(
        description="The figures behind it. `from` and `to` bound the time that it is about."
    )
    raised_at: Time
    acknowledged_at: Time | None


@lru_cache(maxsize=4096)
def load_settings(content: bytes) -> AlarmSettings:
    return AlarmSettings.model_validate_json(content)


def settings_of(connection: Connection, stream: Stream) -> AlarmSettings:
    query = select(streams.c.alarms).filter_by(id=stream.id)
    return load_settings(connection.execute(query).scalar_one())


def _alarm(row: Row[Any]) -> Alarm:
    return Alarm(
        id=row.number,
        kind=row.kind,
        summary=row.summary,
        evidence=jsontext.load(row.evidence),
        raised_at=to_text(row.raised),
        acknowledged_at=None if row.acknowledged is None else to_text(row.acknowledged),
    )


def list_alarms(connection: Connection, stream: Stream) -> list[Alarm]:
    """The open ones, and then the latest of the others."""
    query = select(alarms).filter_by(stream_id=stream.id)
    query = query.order_by(alarms.c.acknowledged.is_not(None), alarms.c.number.desc())
    return list(map(_alarm, connection.execute(query.limit(_LISTED))))


def alarm_after(connection: Connection, stream: Stream, number: int) -> Alarm | None:
    query = select(alarms).filter_by(stream_id=stream.id, number=number + 1)
    row = connection.execute(query).first()
    return _alarm(row) if row else None


def latest(connection: Connection, stream: Stream, kind: Kind) -> Row[Any] | None:
    query = select(alarms).filter_by(stream_id=stream.id, kind=kind)
    return connection.execute(query.order_by(alarms.c.number.desc()).limit(1)).first()


def last_number(connection: Connection, stream: Stream) -> int:
    """Of any kind; 0 before the first."""
    query = select(func.max(alarms.c.number)).filter_by(stream_id=stream.id)
    return connection.scalar(query) or 0


def raise_alarm(
    store: Store,
    stream: Stream,
    kind: Kind,
    previous: Row[Any] | None,
    summary: str,
    evidence: dict[str, Any],
) -> None:
    """Unless another server has raised one since `previous`, the latest that the caller saw."""
    with store.transaction() as transaction:
        connection, now = transaction.connection, transaction.log(stream, OVERSIGHT).time
        if latest(connection, stream, kind) == previous:
            row = {"kind": kind, "summary": summary, "evidence": jsontext.dump(evidence)}
            number = last_number(connection, stream) + 1
            connection.execute(
                insert(alarms).values(**row, stream_id=stream.id, number=number, raised=now)
            )


def acknowledge(store: Store, stream: Stream, number: int) -> Alarm:
    """Its detector starts afresh, on decisions that are not yet drawn."""
    with store.transaction() as transaction:
        connection, log = transaction.connection, transaction.log(stream, OVERSIGHT)
        this = {"stream_id": stream.id, "number": number}
        still_open = update(alarms).filter_by(**this, acknowledged=None)
        change = still_open.values(acknowledged=log.time, resume_at=log.head["drawn_size"])
        connection.execute(change)
        row = connection.execute(select(alarms).filter_by(**this)).first()
        if row is None:
            raise NotFound(f"This stream has no alarm {number}.", field="id")
    return _alarm(row)


def open_counts(store: Store) -> dict[str, int]:
    """By stream name."""
    query = (
        select(streams.c.name, func.count())
        .join(alarms, alarms.c.stream_id == streams.c.id)
        .where(alarms.c.acknowledged.is_(None))
        .group_by(streams.c.name)
    )
    with store.database.read() as connection:
        return dict(connection.execute(query).all())
