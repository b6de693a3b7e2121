"""Named consumers: a trainer's place in the label feed, kept on the server."""

from pydantic import Field
from sqlalchemy import Connection, delete, insert, select

from afterdraw.clock import to_text
from afterdraw.db.tables import consumers, labels
from afterdraw.log.logs import OVERSIGHT
from afterdraw.log.restores import restores_below
from afterdraw.log.store import Store
from afterdraw.log.stream import Stream
from afterdraw.problems import NotFound
from afterdraw.shapes import Shape, Time
from afterdraw.training.cursors import lost, position_of


class Consumer(Shape):
    name: str
    cursor: str
    acknowledged_at: Time
    lag: int = Field(description="Label events that it has not acknowledged.")


def lag_behind(connection: Connection, stream: Stream, position: int) -> int:
    query = select(labels.c.events_before).filter_by(stream_id=stream.id)
    read = connection.scalar(query.where(labels.c.idx >= position).order_by(labels.c.idx).limit(1))
    return 0 if read is None else int(OVERSIGHT.head(connection, stream).events - read)


def cursor_of(store: Store, stream: Stream, name: str) -> str | None:
    """A restore moves it back. Then its owner is told, until it acknowledges a cursor again."""
    with store.database.read() as connection:
        query = select(consumers).filter_by(stream_id=stream.id, name=name)
        if not (place := connection.execute(query).first()):
            return None
        size = OVERSIGHT.head(connection, stream).size
        for restore in restores_below(connection, stream, OVERSIGHT, size):
            if place.time < restore.time:
                raise lost("This consumer's place is a backup's.", restore, place.cursor)
    return str(place.cursor)


def acknowledge(store: Store, stream: Stream, name: str, cursor: str) -> None:
    """It only moves forwards, so a late retry does no harm."""
    with store.transaction() as transaction:
        connection, now = transaction.connection, transaction.log(stream, OVERSIGHT).time
        this = {"stream_id": stream.id, "name": name}
        position = position_of(connection, stream, OVERSIGHT, cursor)
        if position >= (connection.scalar(select(consumers.c.position).filter_by(**this)) or 0):
            connection.execute(delete(consumers).filter_by(**this))
            connection.execute(
                insert(consumers).values(**this, cursor=cursor, position=position, time=now)
            )


def list_consumers(connection: Connection, stream: Stream) -> list[Consumer]:
    query = select(consumers).filter_by(stream_id=stream.id).order_by(consumers.c.name)
    return [
        Consumer(
            name=row.name,
            cursor=row.cursor,
            acknowledged_at=to_text(row.time),
            lag=lag_behind(connection, stream, row.position),
        )
        for row in connection.execute(query).all()
    ]


def forget_consumer(store: Store, stream: Stream, name: str) -> None:
    with store.database.write() as connection:
        forget = delete(consumers).filter_by(stream_id=stream.id, name=name)
        if not connection.execute(forget).rowcount:
            raise NotFound(f"This stream has no consumer {name}.", field="name")
