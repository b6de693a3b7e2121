"""SQLite: many readers, and one write connection in one process."""

import sqlite3
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import Any, TypeVar

from filelock import FileLock, Timeout
from sqlalchemy import URL, Column, Connection, Engine, Table, create_engine, event

from afterdraw.db.database import Database, Values, content_bytes
from afterdraw.problems import SetupError, Unavailable

_WRITER_PRAGMAS = (
    "page_size = 8192",  # each new id rewrites a page of its index; smaller ones waste disk
    "journal_mode = WAL",
    "synchronous = FULL",
    "fullfsync = ON",
    "secure_delete = ON",  # a row that is moved or erased leaves no copy in its old page
    "cache_size = -8192",  # KiB; more is slower, as it fills with content that nobody reads
    "temp_store = MEMORY",
    "wal_autocheckpoint = 2048",  # pages
    "journal_size_limit = 67108864",
)
_WRITE_WAIT_SECONDS = 20
# Python hands its lock to another thread at every step of a statement, and may wait long to get
# it back. So many rows go into one statement, rather than one each into `executemany`.
_ROWS_PER_STATEMENT = 256
_LARGE_ROW_BYTES = 4096
_SCRUB_WAIT_SECONDS = 5

T = TypeVar("T")


def _parts(rows: Sequence[T]) -> Iterator[Sequence[T]]:
    """In few sizes: the driver keeps each statement, with a copy of its last values."""
    start = 0
    while left := len(rows) - start:
        size = left if left <= 32 else min(1 << left.bit_length() - 1, _ROWS_PER_STATEMENT)
        yield rows[start : (start := start + size)]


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
        """The write-ahead log still holds the pages as they were.

        Emptying it stops all writes until its readers end, so first wait for those apart.
        """
        deadline = time.monotonic() + _SCRUB_WAIT_SECONDS
        _, goal, copied = self._checkpoint("PASSIVE")
        while copied < goal and time.monotonic() < deadline:
            time.sleep(0.02)
            _, pages, copied = self._checkpoint("PASSIVE")
            goal = min(goal, pages)  # the log may have begun anew
        if copied < goal or self._checkpoint("TRUNCATE")[0]:
            raise Unavailable(
                "The content is erased, but a backup or a long read still keeps an old copy on the "
                "disk. Send the request again."
            )

    def _checkpoint(self, mode: str) -> tuple[int, int, int]:
        """Whether it was held up, the pages in the write-ahead log, and how many are copied out."""
        with self._outages_as_problems(), self._writing() as connection:
            return tuple(_driver(connection).execute(f"PRAGMA wal_checkpoint({mode})").fetchone())

    def lock_server(self, connection: Connection) -> None:
        """Every write transaction already has the database to itself."""

    def evict_hung(self) -> None:
        """There is no other server."""

    def continue_ids(self, connection: Connection, table: Table) -> None:
        """The next is always one more than the largest."""

    def insert_rows(self, connection: Connection, table: Table, rows: Sequence[Values]) -> None:
        names = ",".join(table.columns.keys())
        marks = f"({','.join('?' * len(table.columns))})"
        # OR FAIL spares SQLite a journal for undoing the statement: any error ends the whole
        # transaction anyway.
        insert, driver = f"INSERT OR FAIL INTO {table.name} ({names}) VALUES ", _driver(connection)
        for part in _parts(rows):
            if content_bytes(part) > _LARGE_ROW_BYTES * len(part):
                driver.executemany(insert + marks, part)
            else:
                values = list(chain.from_iterable(part))
                driver.execute(insert + ",".join([marks] * len(part)), values)

    def present(
        self, connection: Connection, column: Column[Any], stream_id: int, keys: Sequence[bytes]
    ) -> list[bytes]:
        found: list[bytes] = []
        for part in _parts(keys):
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
