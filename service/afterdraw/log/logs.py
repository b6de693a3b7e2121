"""Appending to a log: lock its head, add entries, sign once."""

import os
from collections.abc import Sequence
from typing import Any

from sqlalchemy import Connection, Row, Table, bindparam, insert, select, update

from afterdraw.db import tables
from afterdraw.db.database import Database, Values
from afterdraw.log.stream import Stream
from afterdraw.protocol import entries
from afterdraw.protocol.checkpoints import Checkpoint, LogName, sign_checkpoint
from afterdraw.protocol.merkle import Edge

STORED_HEIGHT = 8
"""Subtrees of this height and above are stored; a proof hashes the smaller ones again."""


class LogKind:
    """One of the two logs that every stream has."""

    def __init__(self, name: LogName, heads: Table, rows: Table) -> None:
        self.name, self.heads, self.rows = name, heads, rows
        of_stream = heads.c.stream_id == bindparam("stream")
        self.read_head = select(heads).where(of_stream)
        self.lock_head = self.read_head.with_for_update()
        several = select(heads).where(heads.c.stream_id.in_(bindparam("streams", expanding=True)))
        self.lock_heads = several.order_by(heads.c.stream_id).with_for_update()
        self.lock_free_heads = several.with_for_update(skip_locked=True)
        self.update_head = update(heads).where(of_stream)
        self.read_entries = (
            select(rows.c.entry)
            .where(rows.c.stream_id == bindparam("stream"))
            .where(rows.c.idx >= bindparam("start"), rows.c.idx < bindparam("end"))
            .order_by(rows.c.idx)
        )

    def head(self, connection: Connection, stream: Stream) -> Any:
        return connection.execute(self.read_head, {"stream": stream.id}).one()

    def create(self, connection: Connection, stream: Stream) -> None:
        note = sign_checkpoint(stream.signer, self.name, Checkpoint(0, Edge().root()))
        empty = {column.name: column.type.python_type() for column in self.heads.columns}
        connection.execute(insert(self.heads), empty | {"stream_id": stream.id, "checkpoint": note})


DECISIONS = LogKind("decisions", tables.decision_heads, tables.decision_log)
OVERSIGHT = LogKind("oversight", tables.oversight_heads, tables.oversight_log)


def seal_content(content: bytes) -> tuple[bytes, bytes]:
    """A fresh salt, and the digest that stands for `content` in its entry."""
    salt = os.urandom(entries.SALT_SIZE)
    return salt, entries.digest(salt, content)


class OpenLog:
    """A log that one transaction has locked. All it knows comes from the locked row."""

    def __init__(
        self,
        database: Database,
        connection: Connection,
        stream: Stream,
        kind: LogKind,
        head: Row[Any],
        now: int,
    ) -> None:
        self._database, self.connection = database, connection
        self.stream, self.kind = stream, kind
        self.head: dict[str, Any] = head._asdict()
        """The head row. Changes to it are saved along with the entries."""
        self.time: int = max(now, head.time)
        """The time of this transaction's entries. It never runs backwards."""
        self.committed_size: int = head.size
        self.grew = False
        self._edge = Edge.from_bytes(head.size, head.edge)

    @property
    def size(self) -> int:
        return self._edge.size

    def append(
        self, entry: entries.Entry, salt: bytes | None = None, content: bytes | None = None
    ) -> int:
        self.append_all([entry], salt, content)
        return self.size - 1

    def append_all(
        self, new: Sequence[entries.Entry], salt: bytes | None = None, content: bytes | None = None
    ) -> None:
        rest = (*[None] * (len(self.kind.rows.columns) - 5), salt, content)
        placed = enumerate(map(entries.encode, new), self.size)
        if new:
            self.append_rows([(self.stream.id, index, data, *rest) for index, data in placed])

    def append_rows(self, rows: Sequence[Values]) -> None:
        """Whole rows of the log's table, with indices that go on from `size`."""
        self._edge, levels = self._edge.extend([row[2] for row in rows])
        subtrees = [
            (self.stream.id, self.kind.name, level.height, position, subtree)
            for level in levels[STORED_HEIGHT:]
            for position, subtree in enumerate(level.hashes, level.first)
        ]
        self._database.insert_rows(self.connection, self.kind.rows, rows)
        self._database.insert_rows(self.connection, tables.subtrees, subtrees)
        self.grew = True

    def sign(self) -> dict[str, Any]:
        """Gives `update_head` its values. The checkpoint must not leave before their commit."""
        checkpoint = Checkpoint(self.size, self._edge.root())
        self.head.update(
            size=self.size,
            edge=self._edge.to_bytes(),
            time=self.time,
            checkpoint=sign_checkpoint(self.stream.signer, self.kind.name, checkpoint),
        )
        values = dict(self.head)
        values["stream"] = values.pop("stream_id")
        return values
