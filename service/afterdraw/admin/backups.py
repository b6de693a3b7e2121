"""A backup is a folder with the signing key and one SQLite file, whichever database it is of."""

import hashlib
import os
import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Literal

from sqlalchemy import inspect, select

from afterdraw import folder
from afterdraw.clock import Clock, system_clock
from afterdraw.db import copying
from afterdraw.db.opening import connect, migrate, require_current, upgrade
from afterdraw.db.sqlite import SQLite
from afterdraw.db.tables import server, streams
from afterdraw.log.keys import load_key
from afterdraw.log.restores import mark_restore
from afterdraw.log.store import Store
from afterdraw.problems import SetupError, Unavailable
from afterdraw.settings import Settings
from afterdraw.shapes import Shape

_DATABASE = "backup.db"  # not a server's name for it, as serving it would skip the restore's mark
_MANIFEST = "manifest.json"


class _Manifest(Shape):
    format: Literal[1]
    taken: int
    sha256: str


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@contextmanager
def _failing_as(what: str) -> Iterator[None]:
    try:
        yield
    except (OSError, sqlite3.Error, Unavailable) as error:
        why = str(error.__cause__ or error).partition("\n")[0]
        raise SetupError(f"Cannot {what}: {why}.") from None


def back_up(settings: Settings, target: Path, clock: Clock = system_clock) -> None:
    """One consistent snapshot, while servers run. The folder gets its name once it is whole."""
    if target.exists():
        raise SetupError(f"{target} exists. Name a new folder.")
    if not (key := settings.data / folder.SIGNING_KEY).exists():
        raise SetupError(f"{settings.data} is no server's data folder. Name it with --data.")
    with _failing_as("back up"), TemporaryDirectory(".part", target.name, target.parent) as name:
        (draft := Path(name, "backup")).mkdir(0o700)
        taken, file = clock(), Path(name, _DATABASE)
        folder.keep_secret(draft / folder.SIGNING_KEY, key.read_bytes())
        if settings.database_url is None:
            copying.copy_file(settings.data / folder.DATABASE, file)
        else:
            with closing(connect(settings)) as live, closing(SQLite(file)) as copy:
                migrate(copy)
                with live.read() as snapshot, copy.write() as connection:
                    require_current(snapshot)
                    copying.copy_tables(snapshot, copy, connection)
                load_key(copy, draft / folder.SIGNING_KEY)  # it must be this database's
        copying.make_whole(file)
        manifest = _Manifest(format=1, taken=taken, sha256=_digest(file))
        folder.keep_secret(draft / _MANIFEST, manifest.model_dump_json().encode())
        file.rename(draft / _DATABASE)
        folder.sync(draft)
        draft.rename(target)
        folder.sync(target.parent)


def restore(settings: Settings, source: Path, clock: Clock = system_clock) -> int:
    """Into a database that holds nothing, all or not at all. Gives the backup's time."""
    try:
        manifest = _Manifest.model_validate_json((source / _MANIFEST).read_bytes())
        key = (source / folder.SIGNING_KEY).read_bytes()
    except (OSError, ValueError):
        raise SetupError(f"{source} is not a folder that `afterdraw backup` made.") from None
    data, path = settings.data, settings.data / folder.DATABASE
    if settings.database_url is None and any(data.glob(f"{folder.DATABASE}*")):
        raise SetupError(f"{data} has a database. Move the folder aside, or name a new --data.")
    with _failing_as("restore"):
        data.mkdir(0o700, parents=True, exist_ok=True)
        if folder.keep_secret(data / folder.SIGNING_KEY, key) != key:
            raise SetupError(f"{data} has another signing key. Name a new --data.")
        with TemporaryDirectory(".part", "restore", data) as name:
            (draft := Path(name, folder.DATABASE)).touch(0o600)
            if _digest(shutil.copyfile(source / _DATABASE, draft)) != manifest.sha256:
                raise SetupError(f"{source / _DATABASE} is damaged: it is not what was saved.")
            with closing(SQLite(draft)) as copy:
                _mark(copy, data / folder.SIGNING_KEY, manifest.taken, clock)
                if settings.database_url is not None:
                    _load(settings, copy)
            if settings.database_url is None:
                copying.make_whole(draft)
                os.link(draft, path)
                folder.sync(data)
    return manifest.taken


def _mark(copy: SQLite, key: Path, taken: int, clock: Clock) -> None:
    with copy.read() as connection:
        if not inspect(connection).has_table(server.name):
            raise SetupError("The backup's database is empty.")
    migrate(copy)
    store = Store(copy, load_key(copy, key), clock)
    with store.transaction() as transaction:
        for row in transaction.connection.execute(select(streams)).all():
            mark_restore(transaction, store.stream_from(row), taken)


def _load(settings: Settings, copy: SQLite) -> None:
    with closing(connect(settings)) as live, live.write() as connection, copy.read() as snapshot:
        upgrade(live, connection)
        if connection.scalar(select(server.c.id)):
            raise SetupError("That database has been served from. Restore into a new one.")
        copying.copy_tables(snapshot, live, connection)
