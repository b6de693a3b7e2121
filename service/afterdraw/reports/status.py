"""A stream's counts, read from its two head rows."""

from typing import Any

from pydantic import Field
from sqlalchemy import Connection, Row, bindparam, select

from afterdraw.db.tables import decision_heads, oversight_heads, streams, tasks
from afterdraw.log.store import Store
from afterdraw.log.stream import Stream
from afterdraw.protocol.entries import Reason
from afterdraw.review.queue import backlog
from afterdraw.shapes import Shape

OLDEST_TASK = (
    select(tasks.c.created)
    .where(tasks.c.stream_id == streams.c.id, tasks.c.closed.is_(None))
    .where(tasks.c.reason == Reason.DRAWN.value)
    .order_by(tasks.c.decision)
    .limit(1)
    .correlate(streams)
    .scalar_subquery()
    .label("oldest_task")
)


class Status(Shape):
    decisions: int = Field(description="Decisions committed.")
    undrawn: int = Field(description="Decisions that no draw covers yet.")
    selected: int = Field(description="Decisions that a draw selected for review.")
    labelled: int = Field(description="Selected decisions that have a label.")
    pending: int = Field(description="Selected decisions that wait for a rater.")
    abandoned: int = Field(
        description="Tasks that the owner gave up on, or whose label was retracted."
    )


def oldest_task(connection: Connection, stream: Stream) -> int | None:
    """When the task that has waited longest was drawn."""
    created: int | None = connection.scalar(select(OLDEST_TASK).where(streams.c.id == stream.id))
    return created


_COUNTS = (
    select(streams.c.name, decision_heads.c.decisions)
    .add_columns(*oversight_heads.c["drawn", "selected", "labelled", "abandoned"])
    .join(decision_heads, decision_heads.c.stream_id == streams.c.id)
    .join(oversight_heads, oversight_heads.c.stream_id == streams.c.id)
)
_OF_ONE = _COUNTS.where(streams.c.id == bindparam("stream"))


def _status(row: Row[Any]) -> Status:
    return Status(
        decisions=row.decisions,
        undrawn=row.decisions - row.drawn,
        selected=row.selected,
        labelled=row.labelled,
        pending=backlog(row),
        abandoned=row.abandoned,
    )


def status(store: Store, stream: Stream) -> Status:
    with store.database.read() as connection:
        return _status(connection.execute(_OF_ONE, {"stream": stream.id}).one())


def every_stream(store: Store) -> dict[str, tuple[Status, int | None]]:
    """By name: its status, and when its oldest task was drawn."""
    with store.database.read() as connection:
        rows = connection.execute(_COUNTS.add_columns(OLDEST_TASK)).all()
    return {row.name: (_status(row), row.oldest_task) for row in rows}
