"""Copying a whole database, as of one moment."""

import sqlite3
from contextlib import closing
from pathlib import Path

from sqlalchemy import Connection, select

from afterdraw.db.database import Database, Values
from afterdraw.db.tables import metadata

_ROWS_AT_ONCE = 5000
_BYTES_AT_ONCE = 8 * 2**20


def copy_file(source: Path, target: Path) -> None:
    """Of SQLite, page by page. A server may be writing to the source."""
    source.stat()  # or SQLite would make an empty one
    target.touch(0o600)
    with closing(sqlite3.connect(source)) as reader, closing(sqlite3.connect(target)) as writer:
        reader.backup(writer)


def copy_tables(snapshot: Connection, target: Database, connection: Connection) -> None:
    """Between any two databases that have the current schema."""
    for table in metadata.sorted_tables:
        rows: list[Values] = []
        size = 0
        for row in snapshot.execute(select(table).execution_options(yield_per=50)):
            rows.append(tuple(row))
            size += len(row[-1]) if type(row[-1]) is bytes else 0  # content always comes last
            if len(rows) == _ROWS_AT_ONCE or size > _BYTES_AT_ONCE:
                target.insert_rows(connection, table, rows)
                rows, size = [], 0
        target.insert_rows(connection, table, rows)
        if table.autoincrement_column is not None:
            target.continue_ids(connection, table)
