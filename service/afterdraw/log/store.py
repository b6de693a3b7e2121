"""The store: a database, a signing key and a clock, and the transactions that use them."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from sqlalchemy import Connection, Row, select

from afterdraw.clock import Clock
from afterdraw.db.database import Database
from afterdraw.db.tables import streams
from afterdraw.log.logs import LogKind, OpenLog
from afterdraw.log.stream import Stream, is_stream_name
from afterdraw.problems import NotFound, quoted
from afterdraw.protocol.notes import Signer


class Transaction:
    """A write. A change of state and its log entry commit together, or not at all."""

    def __init__(self, store: "Store", connection: Connection) -> None:
        self.store, self.connection = store, connection
        self.logs: dict[tuple[int, LogKind], OpenLog] = {}

    def log(self, stream: Stream, kind: LogKind) -> OpenLog:
        """Lock a log until the transaction ends."""
        if (stream.id, kind) not in self.logs:
            head = self.connection.execute(kind.lock_head, {"stream": stream.id}).one()
            self._open(stream, kind, head)
        return self.logs[stream.id, kind]

    def lock(self, streams: Iterable[Stream], kind: LogKind, *, wait: bool = True) -> None:
        """Lock several logs in one statement: in the order of their ids, or those that are free."""
        by_id = {stream.id: stream for stream in streams if (stream.id, kind) not in self.logs}
        query = kind.lock_heads if wait else kind.lock_free_heads
        for head in self.connection.execute(query, {"streams": list(by_id)}).all():
            self._open(by_id[head.stream_id], kind, head)

    def _open(self, stream: Stream, kind: LogKind, head: Row[Any]) -> None:
        database, now = self.store.database, self.store.clock()
        self.logs[stream.id, kind] = OpenLog(database, self.connection, stream, kind, head, now)

    def stream(self, name: str) -> Stream:
        """One that is known to exist."""
        query = select(streams).filter_by(name=name)
        known = self.store.known_streams.get(name)
        return known or self.store.stream_from(self.connection.execute(query).one())


class Store:
    def __init__(self, database: Database, key: Ed25519PrivateKey, clock: Clock) -> None:
        self.database, self.key, self.clock = database, key, clock
        self.listeners: list[Callable[[Stream, LogKind], None]] = []
        """Told, on the writing thread, when a commit by this server has made a log grow."""
        self.known_streams: dict[str, Stream] = {}

    @contextmanager
    def transaction(self) -> Iterator[Transaction]:
        with self.database.write() as connection:
            transaction = Transaction(self, connection)
            yield transaction
            grown = [log for log in transaction.logs.values() if log.grew]
            for kind in {log.kind for log in grown}:
                heads = [log.sign() for log in grown if log.kind is kind]
                connection.execute(kind.update_head, heads)
        for log in grown:
            for listener in self.listeners:
                listener(log.stream, log.kind)

    def stream_from(self, row: Row[Any]) -> Stream:
        return Stream(row.id, row.name, Signer(row.key_name, self.key), row.id_secret)

    def stream(self, name: str) -> Stream:
        if name not in self.known_streams and is_stream_name(name):
            with self.database.read() as connection:
                if row := connection.execute(select(streams).filter_by(name=name)).first():
                    self.known_streams[name] = self.stream_from(row)
        if name not in self.known_streams:
            raise NotFound(
                f"There is no stream {quoted(name)}. The owner sees them with "
                "`afterdraw stream list`, and makes one with `afterdraw stream create`.",
                field="stream",
            )
        return self.known_streams[name]
