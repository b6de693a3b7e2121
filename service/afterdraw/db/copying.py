"""Copying a whole database, as of one moment."""

import sqlite3
from contextlib import closing
from pathlib import Path

from sqlalchemy import Connection, select

from afterdraw.db.database import Database, Values, content_bytes
from afterdraw.db.tables import metadata

_PAGES_AT_ONCE = 4096
_ROWS_AT_ONCE = 5000
_BYTES_AT_ONCE = 8 * 2**20


def copy_file(source: Path, target: Path) -> None:
    """Of SQLite, page by page. A server may be writing to the source."""
    source.stat()  # or SQLite would make an empty one
    target.touch(0o600)
    with closing(sqlite3.connect(source)) as reader, closing(sqlite3.connect(target)) as writer:
        # One snapshot, or each write would start it again. In steps, so that it can be stopped.
        reader.executescript("BEGIN; SELECT count(*) FROM sqlite_master")
        reader.backup(writer, pages=_PAGES_AT_ONCE, progress=lambda *_: None)


def make_whole(path: Path) -> None:
    """Before moving a SQLite file. On a full disk, closing it silently leaves part in its log."""
    with closing(sqlite3.connect(path)) as connection:
        connection.execute("PRAGMA journal_mode = DELETE").fetchall()


def copy_tables(snapshot: Connection, target: Database, connection: Connection) -> None:
    """Between any two databases that have the current schema."""
    for table in metadata.sorted_tables:
        rows: list[Values] = []
        size = 0
        for row in snapshot.execute(select(table).execution_options(yield_per=50)):
            rows.append(tuple(row))
            size += content_bytes(rows[-1:])
            if len(rows) == _ROWS_AT_ONCE or size > _BYTES_AT_ONCE:
                target.insert_rows(connection, table, rows)
                rows, size = [], 0
        target.insert_rows(connection, table, rows)
        if table.autoincrement_column is not None:
            target.continue_ids(connection, table)
