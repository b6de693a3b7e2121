"""The database fails under a running server, which gives 503s and then goes on."""

import json
import os
import subprocess
import tempfile
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest

from afterdraw.admin.backups import back_up, restore
from afterdraw.admin.service import open_service
from afterdraw.problems import SetupError
from afterdraw.sampling.draws import draw_all, local_randomness
from afterdraw.settings import Settings
from tests.support.live import eventually, make_stream, step
from tests.support.load import Load
from tests.support.processes import ServerProcess, running_postgres
from tests.support.replay import replay


def refuses(load):
    before = load.refusals[503]
    load.until(lambda: load.refusals[503] > before + 10)
    eventually(lambda: load.apis[0].get("/readyz").status_code == 503)
    assert load.apis[0].get("/healthz").status_code == 200


def recovers(load):
    load.goes_on()
    eventually(lambda: load.apis[0].get("/readyz").status_code == 200)


@pytest.fixture
def small_disk():
    with tempfile.TemporaryDirectory() as folder:
        if subprocess.run(["mount", "-t", "tmpfs", "-o", "size=200m", "none", folder]).returncode:
            pytest.skip("only root can mount a small disk")
        yield Path(folder)
        subprocess.run(["umount", "--lazy", folder], check=True)


@contextmanager
def full(disk):
    with (disk / "ballast").open("wb", buffering=0) as file, suppress(OSError):
        while True:
            file.write(bytes(2**20))
    yield
    (disk / "ballast").unlink()


def test_a_full_disk_under_sqlite(small_disk, tmp_path):
    server = ServerProcess(small_disk / "data")
    server.errors = tmp_path / "log"
    with server, Load([server]) as load:
        load.goes_on()
        with full(small_disk):
            refuses(load)
        recovers(load)
    assert "disk is full" in server.errors.read_text()


def test_a_backup_on_a_disk_that_is_nearly_full_is_whole_or_absent(small_disk, settings, service):
    step(service, make_stream(service), [{"input": "x" * 100_000}] * 100)  # 10 MB
    with full(small_disk):
        for megabytes in (5, 10, 20):  # so that 5, 15 and 35 are free
            ballast = small_disk / "ballast"
            os.truncate(ballast, ballast.stat().st_size - megabytes * 2**20)
            with suppress(SetupError):
                back_up(settings, small_disk / "saved")
                break
            assert list(small_disk.iterdir()) == [ballast]
    subprocess.run(["mount", "-o", "remount,ro", small_disk], check=True)
    restore(restored := Settings(data=settings.data / "restored"), small_disk / "saved")
    with open_service(restored) as copy:
        draw_all(copy.store, local_randomness)
        assert len(replay(copy.store, "s")) == 100


@pytest.mark.usefixtures("postgres")
def test_a_full_disk_under_postgresql(small_disk, tmp_path, cleanup):
    own = cleanup.enter_context(running_postgres(small_disk, small=True))
    with (
        ServerProcess(tmp_path / "d", database_url=own.new_database()) as server,
        Load([server]) as load,
    ):
        load.goes_on()
        with full(small_disk):
            refuses(load)
        own.stop()  # it stops by itself if its log cannot grow
        own.start()
        recovers(load)
    cleanup.close()


@pytest.mark.usefixtures("postgres")
def test_a_restart_of_postgresql(tmp_path, cleanup):
    own = cleanup.enter_context(running_postgres())
    with (
        ServerProcess(tmp_path / "d", database_url=own.new_database()) as server,
        Load([server]) as load,
    ):
        load.goes_on()
        own.stop()
        refuses(load)
        own.start()
        recovers(load)
    log = server.errors.read_text()
    assert {json.loads(line)["event"] for line in log.splitlines()} == {
        "The database is unavailable"
    }
    assert "CONTENT" not in log
    assert load.stream.learner.token not in log


@pytest.mark.usefixtures("postgres")
def test_a_failover_to_a_synchronous_standby(tmp_path, cleanup):
    primary = cleanup.enter_context(running_postgres())
    url = primary.new_database()
    standby = cleanup.enter_context(running_postgres(standby_of=primary))
    primary.execute("ALTER SYSTEM SET synchronous_standby_names = '*'")
    primary.execute("SELECT pg_reload_conf()")
    eventually(lambda: primary.execute("SELECT sync_state FROM pg_stat_replication") == [("sync",)])
    both = url.replace("@", f"@127.0.0.1:{standby.port},")
    with ServerProcess(tmp_path / "d", database_url=both) as server, Load([server]) as load:
        load.goes_on()
        primary.stop()
        refuses(load)
        standby.promote()
        recovers(load)
