"""SQLite: many readers, and one write connection in one process."""

import sqlite3
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout
from sqlalchemy import URL, Column, Connection, Engine, Table, create_engine, event

from afterdraw.db.database import Database, Values
from afterdraw.problems import SetupError

_WRITER_PRAGMAS = (
    "page_size = 16384",
    "journal_mode = WAL",
    "synchronous = FULL",
    "fullfsync = ON",
    "secure_delete = ON",  # a row that is moved or erased leaves no copy in its old page
    "cache_size = -32768",  # KiB
    "temp_store = MEMORY",
    "wal_autocheckpoint = 1024",  # pages
    "journal_size_limit = 67108864",
)
_WRITE_WAIT_SECONDS = 20
# Python hands its lock to another thread at every step of a statement, and may wait long to get
# it back. So many rows go into one statement, rather than one each into `executemany`.
_ROWS_PER_STATEMENT = 500


def _engine(path: Path, pragmas: Sequence[str], connections: int) -> Engine:
    engine = create_engine(
        URL.create("sqlite", database=str(path)),
        # The driver would open no transaction for a SELECT, so transactions are begun by hand.
        connect_args={"isolation_level": None, "check_same_thread": False},
        pool_size=connections,
        pool_use_lifo=True,
        hide_parameters=True,
    )

    @event.listens_for(engine, "connect")
    def configure(connection: sqlite3.Connection, _: object) -> None:
        for pragma in pragmas:
            connection.execute(f"PRAGMA {pragma}")

    return engine


def _driver(connection: Connection) -> sqlite3.Connection:
    driver = connection.connection.driver_connection
    assert isinstance(driver, sqlite3.Connection)
    return driver


class SQLite(Database):
    def __init__(self, path: Path) -> None:
        self._folder_lock = FileLock(path.with_suffix(".lock"), thread_local=False)
        try:
            self._folder_lock.acquire(blocking=False)
        except Timeout:
            raise SetupError(
                f"Another server is using {path.parent}. Stop it, give this one its own --data "
                "folder, or let both share PostgreSQL through AFTERDRAW_DATABASE_URL."
            ) from None
        path.touch(0o600)
        self._readers = _engine(path, ["query_only = ON"], connections=8)
        self._writer = _engine(path, _WRITER_PRAGMAS, connections=1)
        self._write_lock = threading.Lock()

    def _is_outage(self, error: BaseException | None) -> bool:
        return type(error) in (sqlite3.OperationalError, sqlite3.DatabaseError)  # or a damaged file

    @contextmanager
    def _read(self) -> Iterator[Connection]:
        with self._readers.connect() as connection:
            _driver(connection).execute("BEGIN")
            yield connection

    @contextmanager
    def _writing(self) -> Iterator[Connection]:
        if not self._write_lock.acquire(timeout=_WRITE_WAIT_SECONDS):
            raise TimeoutError("the write connection stayed busy")
        try:
            with self._writer.begin() as connection:
                yield connection
        finally:
            self._write_lock.release()

    @contextmanager
    def _write(self) -> Iterator[Connection]:
        with self._writing() as connection:
            _driver(connection).execute("BEGIN IMMEDIATE")
            yield connection

    def scrub(self) -> None:
        """The write-ahead log still holds the pages as they were."""
        with self._outages_as_problems(), self._writing() as connection:
            if _driver(connection).execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]:
                raise TimeoutError("a reader kept the write-ahead log from being emptied")

    def lock_server(self, connection: Connection) -> None:
        """Every write transaction already has the database to itself."""

    def evict_hung(self) -> None:
        """There is no other server."""

    def continue_ids(self, connection: Connection, table: Table) -> None:
        """The next is always one more than the largest."""

    def insert_rows(self, connection: Connection, table: Table, rows: Sequence[Values]) -> None:
        names = ",".join(table.columns.keys())
        marks = f"({','.join('?' * len(table.columns))})"
        for start in range(0, len(rows), _ROWS_PER_STATEMENT):
            part = rows[start : start + _ROWS_PER_STATEMENT]
            # OR FAIL spares SQLite a journal for undoing the statement: any error ends the
            # whole transaction anyway.
            values = ",".join([marks] * len(part))
            _driver(connection).execute(
                f"INSERT OR FAIL INTO {table.name} ({names}) VALUES {values}",
                list(chain.from_iterable(part)),
            )

    def present(
        self, connection: Connection, column: Column[Any], stream_id: int, keys: Sequence[bytes]
    ) -> list[bytes]:
        found: list[bytes] = []
        for start in range(0, len(keys), _ROWS_PER_STATEMENT):
            part = keys[start : start + _ROWS_PER_STATEMENT]
            rows = _driver(connection).execute(
                f"SELECT {column.name} FROM {column.table.name} "
                f"WHERE stream_id = ? AND {column.name} IN ({','.join('?' * len(part))})",
                (stream_id, *part),
            )
            found += (key for (key,) in rows)
        return found

    def close(self) -> None:
        self._readers.dispose()
        self._writer.dispose()
        self._folder_lock.release()
