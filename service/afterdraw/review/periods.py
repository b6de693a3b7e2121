"""Periods, which estimates never pool. One starts with a new question, or a backlog given up."""

from typing import Literal, NamedTuple

from sqlalchemy import Connection, insert, select, update

from afterdraw.db.tables import periods, tasks
from afterdraw.log.logs import DECISIONS, OVERSIGHT, OpenLog
from afterdraw.log.store import Store
from afterdraw.log.stream import Stream
from afterdraw.protocol import entries

Cause = Literal["new_stream", "new_question", "backlog_given_up"]


class Period(NamedTuple):
    """The decision log from `start` up to `end`."""

    number: int
    start: int
    end: int
    time: int
    cause: Cause


def list_periods(connection: Connection, stream: Stream) -> list[Period]:
    query = select(periods).filter_by(stream_id=stream.id).order_by(periods.c.start)
    rows = connection.execute(query).all()
    ends = [*(row.start for row in rows[1:]), DECISIONS.head(connection, stream).size]
    return [
        Period(number, row.start, end, row.time, row.cause)
        for number, (row, end) in enumerate(zip(rows, ends, strict=True), 1)
    ]


def begin_period(log: OpenLog, start: int, cause: Cause) -> None:
    this = select(periods.c.start).filter_by(stream_id=log.stream.id, start=start)
    if log.connection.scalar(this) is None:
        row = {"stream_id": log.stream.id, "start": start, "time": log.time, "cause": cause}
        log.connection.execute(insert(periods), row)


def give_up_backlog(store: Store, stream: Stream) -> int:
    """Close every waiting task, which stays the worst case for good. Gives their number.

    The new period starts at the first decision not yet drawn, so nothing is known of it.
    """
    with store.transaction() as transaction:
        log = transaction.log(stream, OVERSIGHT)
        transaction.log(stream, DECISIONS)  # a new question must not start a period meanwhile
        index = log.append(entries.PeriodEnd(log.time, log.head["drawn_size"]))
        waiting = update(tasks).filter_by(stream_id=stream.id, closed=None)
        close = waiting.values(closed=index, rater=None)
        close_drawn = close.filter_by(reason=entries.Reason.DRAWN.value)
        count = transaction.connection.execute(close_drawn).rowcount
        transaction.connection.execute(close)  # requests, second ratings and gold
        log.head["abandoned"] += count
        begin_period(log, log.head["drawn_size"], "backlog_given_up")
    return count
