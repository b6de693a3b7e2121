import stat
from contextlib import closing

import pytest
from alembic.autogenerate import compare_metadata
from alembic.runtime.migration import MigrationContext
from pydantic import SecretStr
from sqlalchemy import MetaData, text

from afterdraw.access.signin import owner_link, sign_in
from afterdraw.access.tokens import find_token
from afterdraw.admin.service import open_service
from afterdraw.db import tables
from afterdraw.db.opening import connect
from afterdraw.problems import SetupError
from afterdraw.settings import Settings, load_settings
from tests.support.live import at_once
from tests.support.processes import free_port


def start(settings):
    with open_service(settings) as service:
        return service


def test_the_migrations_give_the_schema_that_the_code_uses(service):
    with service.store.database.read() as connection:
        assert compare_metadata(MigrationContext.configure(connection), tables.metadata) == []


def test_the_migrated_schema_meets_cituss_rules_for_keys(tmp_path, postgres):
    """A sharded table has the stream's id in every unique key, and all of them have one type."""
    settings = Settings(data=tmp_path, database_url=postgres.new_database())
    with open_service(settings) as service, service.store.database.read() as connection:
        (found := MetaData()).reflect(connection)
    shared = {name for name, table in found.tables.items() if "stream_id" not in table.c}
    assert shared == {"alembic_version", "credentials", "server", "streams", "tokens"}
    for name, table in found.tables.items():
        assert not table.foreign_keys
        if name not in shared:
            assert (str(table.c.stream_id.type), table.autoincrement_column) == ("INTEGER", None)
            for key in (*table.constraints, *table.indexes):
                assert next(iter(key.columns)).name == "stream_id"


def test_promise_1_sqlite_syncs_every_commit(tmp_path):
    with open_service(Settings(data=tmp_path)) as service, service.store.database.write() as writer:
        pragmas = ("journal_mode", "synchronous", "fullfsync")
        assert [writer.scalar(text(f"PRAGMA {name}")) for name in pragmas] == ["wal", 2, 1]


def test_promise_1_postgresql_syncs_every_commit_even_if_told_not_to(tmp_path, postgres):
    url = postgres.new_database() + "?options=-csynchronous_commit%3Doff"
    with open_service(Settings(data=tmp_path, database_url=url)) as service:
        with service.store.database.read() as connection:
            assert connection.scalar(text("SHOW synchronous_commit")) == "off"
        with service.store.database.write() as connection:
            assert connection.scalar(text("SHOW synchronous_commit")) == "on"


def test_a_second_server_on_one_sqlite_folder_is_refused(tmp_path):
    with open_service(Settings(data=tmp_path)), pytest.raises(SetupError, match="Another server"):
        start(Settings(data=tmp_path))


def test_secrets_are_private_and_last(tmp_path):
    settings = Settings(data=tmp_path / "data")
    first = start(settings)
    assert start(settings).owner_token == first.owner_token
    for name in (".", "signing.key", "owner.token", "afterdraw.db"):
        assert stat.S_IMODE((settings.data / name).stat().st_mode) & 0o077 == 0


def test_another_key_or_none_is_refused(settings, tmp_path):
    start(settings)
    start(Settings(data=tmp_path / "other"))
    key = settings.data / "signing.key"
    (tmp_path / "other/signing.key").replace(key)
    with pytest.raises(SetupError, match="not the key that signed"):
        start(settings)
    key.write_text("damaged")
    with pytest.raises(SetupError, match="does not hold an Ed25519 key"):
        start(settings)
    key.unlink()
    with pytest.raises(SetupError, match="is not at"):
        start(settings)
    assert not key.exists()


def test_a_database_from_a_newer_version_is_refused_untouched(settings):
    def contents():
        with closing(connect(settings)) as database, database.read() as connection:
            (found := MetaData()).reflect(connection)
            return {n: connection.execute(t.select()).all() for n, t in found.tables.items()}

    with open_service(settings) as service, service.store.database.write() as connection:
        connection.execute(text("UPDATE alembic_version SET version_num = '9999'"))
    before = contents()
    with pytest.raises(SetupError, match="newer afterdraw"):
        start(settings.model_copy(update={"owner_token": SecretStr("n" * 32)}))
    assert contents() == before


def test_servers_that_start_together_agree_on_one_key(tmp_path, postgres):
    settings = Settings(data=tmp_path, database_url=postgres.new_database())
    services = at_once(start, [settings] * 4)
    assert len({(s.store.key.private_bytes_raw(), s.owner_token) for s in services}) == 1


@pytest.mark.parametrize(
    ("name", "value", "words"),
    [
        ("DATABASE_URL", "mysql://u:secret@127.0.0.1/d", "must look like postgresql://"),
        ("DATABASE_URL", "secret", "must look like postgresql://"),
        ("DATABASE_URL", "postgresql://u:secret@127.0.0.1:{port}/d", "Cannot open the database"),
        ("OWNER_TOKEN", "secret", "AFTERDRAW_OWNER_TOKEN.*32"),
    ],
)
def test_a_bad_setting_is_named_and_not_repeated(tmp_path, monkeypatch, name, value, words):
    monkeypatch.setenv(f"AFTERDRAW_{name}", value.format(port=free_port()))
    with pytest.raises(SetupError, match=words) as refusal:
        start(load_settings(tmp_path))
    assert "secret" not in str(refusal.value)


def test_a_file_that_is_no_database_is_named(tmp_path):
    (tmp_path / "afterdraw.db").write_bytes(b"something else" * 100)
    with pytest.raises(SetupError, match="not a database"):
        start(Settings(data=tmp_path))


def test_replacing_the_owners_token_ends_the_owners_sessions(settings):
    with open_service(settings) as service:
        _, session = sign_in(service.store, owner_link(service.store))
    for secret, signed_in in ((settings.owner_token, True), (SecretStr("n" * 32), False)):
        changed = settings.model_copy(update={"owner_token": secret})
        with open_service(changed) as service, service.store.database.read() as connection:
            assert (find_token(connection, session, "session", 0) is not None) == signed_in
