"""Reading a log by index. Entries never change, so no read needs a long transaction."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import (
    BigInteger,
    Connection,
    LargeBinary,
    Select,
    Text,
    bindparam,
    case,
    cast,
    func,
    select,
)

from afterdraw.db.functions import Hex
from afterdraw.db.portions import portions, size_of
from afterdraw.log.logs import DECISIONS, LogKind
from afterdraw.log.stream import Stream
from afterdraw.protocol.entries import TIME_AT, decode_decisions

Headers = tuple[NDArray[np.intp], NDArray[np.void]]
"""Decisions' indices, and their headers as named columns."""

PAGE = 50_000
"""Entries to read at once."""


def _bisection() -> Select[Any]:
    """In the database, to spare a statement for each step."""
    start, end = (cast(bindparam(name), BigInteger) for name in ("start", "end"))
    steps = select(start.label("low"), end.label("high")).cte(recursive=True)
    (low, high), log = steps.c, DECISIONS.rows.c
    older = func.substr(log.entry, TIME_AT + 1, 8, type_=LargeBinary) < bindparam("time")
    step = select(case((older, log.idx + 1), else_=low), case((older, high), else_=log.idx))
    middle = log.stream_id == bindparam("stream"), log.idx == (low + high) // 2
    return select(func.max(steps.union_all(step.where(low < high, *middle)).c.low))


_FIRST_SINCE = _bisection()
# As one row: each further row would cost more than its header does to read, and take Python's lock.
_HEADERS = (
    DECISIONS.read_entries.with_only_columns(
        func.aggregate_strings(cast(DECISIONS.rows.c.idx, Text), " "),
        func.aggregate_strings(Hex(DECISIONS.rows.c.entry), ""),
    )
    .where(func.length(DECISIONS.rows.c.id_hash) > 0)  # spelt so as not to invite that index
    .order_by(None)
)


def first_since(connection: Connection, stream: Stream, time: int, start: int, end: int) -> int:
    """The first index in a range of the decision log whose entry is not older than `time`."""
    wanted = {"stream": stream.id, "time": max(time, 0).to_bytes(8), "start": start, "end": end}
    return int(connection.execute(_FIRST_SINCE, wanted).scalar_one())


def read_entries(
    connection: Connection, stream: Stream, kind: LogKind, start: int, end: int
) -> list[bytes]:
    wanted = {"stream": stream.id, "start": start, "end": end}
    return list(connection.scalars(kind.read_entries, wanted).all())


def index_portions(
    connection: Connection, stream: Stream, kind: LogKind, start: int, end: int
) -> list[list[int]]:
    """A range's indices, in runs whose content is small enough to work on at once."""
    sizes = kind.read_entries.with_only_columns(size_of(kind.rows.c.content))
    found = connection.scalars(sizes, {"stream": stream.id, "start": start, "end": end})
    return list(portions(enumerate(found, start)))


def header_pages(connection: Connection, stream: Stream, start: int, end: int) -> Iterator[Headers]:
    """Of the decisions in a range of the decision log. An empty range has one empty page."""
    for first in range(start, max(end, start + 1), PAGE):
        wanted = {"stream": stream.id, "start": first, "end": min(first + PAGE, end)}
        numbers, digits = connection.execute(_HEADERS, wanted).one()
        indices = np.fromstring(numbers or "", np.intp, sep=" ")
        order = indices.argsort(kind="stable")  # an aggregate promises none
        yield indices[order], decode_decisions(bytes.fromhex(digits or ""))[order]


def read_headers(connection: Connection, stream: Stream, start: int, end: int) -> Headers:
    indices, headers = zip(*header_pages(connection, stream, start, end), strict=True)
    return np.concatenate(indices), np.concatenate(headers)
