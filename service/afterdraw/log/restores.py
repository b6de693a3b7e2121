"""Marking a restore in a stream's logs, and explaining what it has lost."""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import Connection, Row, bindparam, insert, select

from afterdraw.clock import to_text
from afterdraw.db.tables import restores
from afterdraw.log.logs import DECISIONS, OVERSIGHT, LogKind
from afterdraw.log.store import Transaction
from afterdraw.log.stream import Stream
from afterdraw.protocol import entries

_BELOW = (
    select(restores)
    .where(restores.c.stream_id == bindparam("stream"), restores.c.log == bindparam("log"))
    .where(restores.c.idx < bindparam("size"))
    .order_by(restores.c.idx)
)


def mark_restore(transaction: Transaction, stream: Stream, backed_up: int) -> None:
    """In both logs, so that each parts at once from the history that was lost."""
    for kind in (OVERSIGHT, DECISIONS):
        log = transaction.log(stream, kind)
        row = {"log": kind.name, "idx": log.append(entries.Restore(log.time, backed_up))}
        log.connection.execute(
            insert(restores).values(**row, stream_id=stream.id, time=log.time, backed_up=backed_up)
        )


def restores_below(
    connection: Connection, stream: Stream, kind: LogKind, size: int
) -> Sequence[Row[Any]]:
    """Those that are marked in a log's first `size` entries, the oldest first."""
    return connection.execute(_BELOW, {"stream": stream.id, "log": kind.name, "size": size}).all()


def what_was_lost(restore: Row[Any]) -> str:
    return (
        f"The service was restored at {to_text(restore.time)} from a backup of "
        f"{to_text(restore.backed_up)}, and what came after that backup is lost."
    )
