"""Marking a restore in a stream's logs, and explaining what it has lost."""

from sqlalchemy import Connection, insert, select

from afterdraw.clock import to_text
from afterdraw.db.tables import restores
from afterdraw.log.logs import DECISIONS, OVERSIGHT, LogKind
from afterdraw.log.store import Transaction
from afterdraw.log.stream import Stream
from afterdraw.protocol import entries


def mark_restore(transaction: Transaction, stream: Stream, backed_up: int) -> None:
    """In both logs, so that each parts at once from the history that was lost."""
    for kind in (OVERSIGHT, DECISIONS):
        log = transaction.log(stream, kind)
        row = {"log": kind.name, "idx": log.append(entries.Restore(log.time, backed_up))}
        log.connection.execute(
            insert(restores).values(**row, stream_id=stream.id, time=log.time, backed_up=backed_up)
        )


def lost_to_restore(
    connection: Connection, stream: Stream, kind: LogKind, size: int, time: int = 0
) -> tuple[int, str] | None:
    """For a log that had this size at this time, and is not ours: where the two part, and why."""
    query = (
        select(restores)
        .filter_by(stream_id=stream.id, log=kind.name)
        .where(restores.c.time >= time)
    )
    found = connection.execute(query.where(restores.c.idx < size).order_by(restores.c.idx)).all()
    if not found:
        return None
    return found[0].idx, (
        f"The service was restored at {to_text(found[-1].time)} from a backup of "
        f"{to_text(found[-1].backed_up)}, and what came after that backup is lost."
    )
