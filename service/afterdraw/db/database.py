"""What the rest of the service asks of a database."""

import logging
import time
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from typing import Any

from sqlalchemy import Column, Connection, Table, exc

from afterdraw import journal
from afterdraw.problems import Unavailable

Values = tuple[Any, ...]

_UNWELL_SECONDS = 3


def content_bytes(rows: Sequence[Values]) -> int:
    """Content always comes last in a row."""
    return sum([len(last) for row in rows if type(last := row[-1]) is bytes])


class Database(ABC):
    _unwell_until = 0.0

    @contextmanager
    def read(self) -> Iterator[Connection]:
        """A transaction that sees one snapshot. Keep it short: it holds back clean-up."""
        with self._outages_as_problems(), self._read() as connection:
            yield connection

    @contextmanager
    def write(self) -> Iterator[Connection]:
        """A transaction that is on disk when the block ends.

        After `Unavailable` it may or may not have committed, so keep nothing from it in memory.
        """
        with self._outages_as_problems(), self._write() as connection:
            yield connection

    def probe(self) -> None:
        """Raises `Unavailable` unless it answers and has not just failed, as on a full disk."""
        with self.read() as connection:
            connection.exec_driver_sql("SELECT 1 FROM server")
        if time.monotonic() < self._unwell_until:
            raise Unavailable("The database has just failed a request.")

    @contextmanager
    def _outages_as_problems(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            cause = error.orig if isinstance(error, exc.DBAPIError) else error
            if not (isinstance(cause, exc.TimeoutError | TimeoutError) or self._is_outage(cause)):
                raise
            if (now := time.monotonic()) > self._unwell_until:  # not once for each request
                self._unwell_until = now + _UNWELL_SECONDS
                why = str(cause).partition("\n")[0]
                journal.note(logging.WARNING, "The database is unavailable", cause=why)
            raise Unavailable("The database is unavailable. Send the request again.") from cause

    @abstractmethod
    def _is_outage(self, error: BaseException | None) -> bool:
        """Whether a driver's error is the database's trouble rather than the statement's."""

    @abstractmethod
    def _read(self) -> AbstractContextManager[Connection]: ...

    @abstractmethod
    def _write(self) -> AbstractContextManager[Connection]: ...

    @abstractmethod
    def lock_server(self, connection: Connection) -> None:
        """Until this transaction ends, keep other servers from doing the same."""

    @abstractmethod
    def insert_rows(self, connection: Connection, table: Table, rows: Sequence[Values]) -> None:
        """Insert whole rows, in column order, by the driver's fastest way."""

    @abstractmethod
    def present(
        self, connection: Connection, column: Column[Any], stream_id: int, keys: Sequence[bytes]
    ) -> list[bytes]:
        """Those of `keys` that a stream has in an indexed column."""

    @abstractmethod
    def continue_ids(self, connection: Connection, table: Table) -> None:
        """After rows were inserted with their ids, make the next id follow them."""

    @abstractmethod
    def evict_hung(self) -> None:
        """End the transaction of any server that has stopped while it holds a lock."""

    @abstractmethod
    def scrub(self) -> None:
        """Remove old copies of what has been erased, as far as this database allows."""

    @abstractmethod
    def close(self) -> None: ...
