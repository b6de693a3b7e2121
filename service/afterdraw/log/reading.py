"""Reading a log by index. Entries never change, so no read needs a long transaction."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import Connection

from afterdraw.db.database import Database
from afterdraw.log.logs import DECISIONS, LogKind
from afterdraw.log.stream import Stream
from afterdraw.protocol.entries import decode_decisions

_PAGE = 50_000


def read_entries(
    connection: Connection, stream: Stream, kind: LogKind, start: int, end: int
) -> list[bytes]:
    wanted = {"stream": stream.id, "start": start, "end": end}
    return list(connection.scalars(kind.read_entries, wanted).all())


def read_headers(
    connection: Connection, stream: Stream, start: int, end: int
) -> tuple[NDArray[np.intp], NDArray[np.void]]:
    """The indices of the decisions in a range of the decision log, and their headers."""
    positions, headers = decode_decisions(read_entries(connection, stream, DECISIONS, start, end))
    return start + positions, headers


def entry_pages(
    database: Database, stream: Stream, kind: LogKind, start: int, end: int
) -> Iterator[tuple[int, list[bytes]]]:
    """Each page's first index, and its entries."""
    for first in range(start, end, _PAGE):
        with database.read() as connection:
            page = read_entries(connection, stream, kind, first, min(first + _PAGE, end))
        yield first, page
