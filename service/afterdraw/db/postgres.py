"""PostgreSQL: any number of servers, ordered by row locks. Nothing outlives a transaction."""

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from typing import Any

import psycopg
from psycopg.conninfo import conninfo_to_dict
from sqlalchemy import Column, Connection, Engine, Table, create_engine, event

from afterdraw.db.database import Database, Values
from afterdraw.problems import SetupError

_CONNECTION_DEFAULTS = {
    "connect_timeout": "5",
    "tcp_user_timeout": "15000",
    "keepalives_idle": "5",
    "keepalives_interval": "2",
    "target_session_attrs": "read-write",  # of several hosts, the primary
}
# Every query is written to walk an index. Statistics lag behind a new or fast-growing stream, and
# on those the planner would read and sort all of its rows for one page.
_PLANS_OFF = ("seqscan", "bitmapscan", "sort", "hashjoin", "mergejoin")
_BY_INDEX = "SET LOCAL jit = off;" + "".join(f"SET LOCAL enable_{x} = off;" for x in _PLANS_OFF)
_BEGIN_READING = f"BEGIN ISOLATION LEVEL REPEATABLE READ; {_BY_INDEX}"
# Commits are durable whatever the database's default, and a server that hangs loses its locks.
_BEGIN_WRITING = f"""
    BEGIN ISOLATION LEVEL READ COMMITTED; {_BY_INDEX}
    SET LOCAL lock_timeout = '20s'; SET LOCAL idle_in_transaction_session_timeout = '15s';
    SELECT set_config('synchronous_commit', 'on', true)
    WHERE current_setting('synchronous_commit') = 'off'
"""
# PostgreSQL's own timeouts do not end a transaction whose client stops in mid-statement.
_EVICT_HUNG = """
    SELECT pg_terminate_backend(pid) FROM pg_stat_activity
    WHERE (datname, usename, application_name) = (current_database(), session_user, 'afterdraw')
      AND backend_xid IS NOT NULL AND wait_event_type = 'Client'
      AND state_change < clock_timestamp() - interval '10 seconds'
      AND pid IN (SELECT unnest(pg_blocking_pids(pid)) FROM pg_stat_activity
                  WHERE wait_event_type = 'Lock')
"""
_OUTAGES = (
    psycopg.OperationalError,
    psycopg.InterfaceError,
    psycopg.errors.ReadOnlySqlTransaction,  # a standby, during a failover
    psycopg.errors.IdleInTransactionSessionTimeout,
)
_SERVER_LOCK = int.from_bytes(b"aftrdraw")
_COPY_TYPES = {
    "BigInteger": "int8",
    "Integer": "int4",
    "SmallInteger": "int2",
    "Double": "float8",
    "Boolean": "bool",
    "Text": "text",
    "LargeBinary": "bytea",
}


def _driver(connection: Connection) -> psycopg.Connection[Any]:
    driver = connection.connection.driver_connection
    assert isinstance(driver, psycopg.Connection)
    return driver


def _engine(options: dict[str, Any]) -> Engine:
    engine = create_engine(
        "postgresql+psycopg://",
        isolation_level="AUTOCOMMIT",  # transactions are begun by hand, along with their settings
        connect_args=options,
        pool_size=8,
        max_overflow=8,
        pool_timeout=20,
        pool_use_lifo=True,
        hide_parameters=True,
    )

    @event.listens_for(engine, "connect", insert=True)
    def configure(connection: psycopg.Connection[Any], _: object) -> None:
        """A pooler gives a process id of its own, and may switch sessions between transactions."""
        session = connection.execute("SELECT pg_backend_pid()").fetchone()
        if session != (connection.info.backend_pid,):
            connection.prepare_threshold = None
        connection.commit()

    return engine


@contextmanager
def _transaction(engine: Engine, begin: str) -> Iterator[Connection]:
    with engine.begin() as connection:
        _driver(connection).execute(begin.encode(), prepare=False)
        yield connection


class PostgreSQL(Database):
    def __init__(self, url: str) -> None:
        try:
            given = conninfo_to_dict(url)
        except psycopg.ProgrammingError:
            raise SetupError(
                "AFTERDRAW_DATABASE_URL must look like postgresql://user:password@host/database. "
                "Leave it unset to use SQLite in the data folder."
            ) from None
        options = _CONNECTION_DEFAULTS | given | {"application_name": "afterdraw"}
        self._readers, self._writers = _engine(options), _engine(options)

    def _is_outage(self, error: BaseException | None) -> bool:
        return isinstance(error, _OUTAGES)

    def _read(self) -> AbstractContextManager[Connection]:
        return _transaction(self._readers, _BEGIN_READING)

    def _write(self) -> AbstractContextManager[Connection]:
        return _transaction(self._writers, _BEGIN_WRITING)

    def lock_server(self, connection: Connection) -> None:
        connection.exec_driver_sql(f"SELECT pg_advisory_xact_lock({_SERVER_LOCK})")

    def insert_rows(self, connection: Connection, table: Table, rows: Sequence[Values]) -> None:
        if not rows:
            return
        statement = (
            f"COPY {table.name} ({','.join(table.columns.keys())}) FROM STDIN (FORMAT BINARY)"
        )
        with _driver(connection).cursor() as cursor, cursor.copy(statement.encode()) as copy:
            copy.set_types([_COPY_TYPES[type(column.type).__name__] for column in table.columns])
            for row in rows:
                copy.write_row(row)

    def present(
        self, connection: Connection, column: Column[Any], stream_id: int, keys: Sequence[bytes]
    ) -> list[bytes]:
        # One probe of the index for each key, whatever the planner believes of the table's size.
        statement = (
            f"SELECT key FROM unnest(%b::bytea[]) AS key, LATERAL (SELECT FROM {column.table.name} "
            f"WHERE stream_id = %s AND {column.name} = key LIMIT 1) AS found"
        )
        rows = _driver(connection).execute(statement.encode(), (keys, stream_id), binary=True)
        return [key for (key,) in rows]

    def continue_ids(self, connection: Connection, table: Table) -> None:
        connection.exec_driver_sql(
            f"SELECT setval(pg_get_serial_sequence('{table.name}', 'id'), max(id) + 1, false) "
            f"FROM {table.name}"
        )

    def evict_hung(self) -> None:
        with self.read() as connection:
            connection.exec_driver_sql(_EVICT_HUNG)

    def scrub(self) -> None:
        """Old row versions stay until a vacuum, which is the operator's."""

    def close(self) -> None:
        self._readers.dispose()
        self._writers.dispose()
