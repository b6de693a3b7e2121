"""Copying a whole database, as of one moment."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from sqlalchemy import Connection, Table, select

from afterdraw.db.database import Database, Values, content_bytes
from afterdraw.db.portions import portions, size_of
from afterdraw.db.tables import metadata

_PAGES_AT_ONCE = 8192
_ROW_BYTES = 500  # in memory, beside its content
_LARGE_BYTES = 200_000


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


def _rows(snapshot: Connection, table: Table) -> Iterator[Values]:
    """The large ones come last, one at a time."""
    queries = [select(table).execution_options(yield_per=50)]
    if "content" in table.c:
        large = size_of(table.c.content) > _LARGE_BYTES
        queries = [queries[0].where(~large), queries[0].where(large).execution_options(yield_per=1)]
    for query in queries:
        yield from map(tuple, snapshot.execute(query))


def copy_tables(snapshot: Connection, target: Database, connection: Connection) -> None:
    """Between any two databases that have the current schema."""
    for table in metadata.sorted_tables:
        sized = ((row, _ROW_BYTES + content_bytes([row])) for row in _rows(snapshot, table))
        for portion in portions(sized):
            target.insert_rows(connection, table, portion)
        if table.autoincrement_column is not None:
            target.continue_ids(connection, table)
