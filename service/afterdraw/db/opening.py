"""Choosing the database and bringing its schema up to date."""

from pathlib import Path

from alembic import command
from alembic.config import Config
from alembic.runtime.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import Connection

from afterdraw import folder
from afterdraw.db.database import Database
from afterdraw.db.sqlite import SQLite
from afterdraw.problems import SetupError
from afterdraw.settings import Settings

_PACKAGE = Path(__file__).parents[1]
_IN_WHEEL = _PACKAGE / "migrations"
MIGRATIONS = _IN_WHEEL if _IN_WHEEL.is_dir() else _PACKAGE.parents[1] / "migrations"


def connect(settings: Settings) -> Database:
    if settings.database_url is None:
        return SQLite(settings.data / folder.DATABASE)
    try:
        from afterdraw.db.postgres import PostgreSQL  # its driver is an extra
    except ImportError:
        raise SetupError("PostgreSQL needs its driver: pip install 'psycopg[binary]'") from None
    return PostgreSQL(settings.database_url.get_secret_value())


def _config() -> Config:
    config = Config()
    config.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
    return config


def migrate(database: Database) -> None:
    """In one transaction, so a failure changes nothing and servers may start together."""
    with database.write() as connection:
        upgrade(database, connection)


def upgrade(database: Database, connection: Connection) -> None:
    config = _config()
    known = {script.revision for script in ScriptDirectory.from_config(config).walk_revisions()}
    database.lock_server(connection)
    current = MigrationContext.configure(connection).get_current_revision()
    if current is not None and current not in known:
        raise SetupError(
            f"The database has schema {current}, from a newer afterdraw. Upgrade this one."
        )
    config.attributes["connection"] = connection
    command.upgrade(config, "head")


def require_current(connection: Connection) -> None:
    current = MigrationContext.configure(connection).get_current_revision()
    if current != ScriptDirectory.from_config(_config()).get_current_head():
        raise SetupError("The database is not of this version. Use the afterdraw that serves it.")
