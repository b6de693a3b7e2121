"""Real servers for tests and benchmarks: afterdraw in its own process, and PostgreSQL."""

import atexit
import os
import re
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
import uuid
from contextlib import contextmanager, suppress
from pathlib import Path

import psycopg

OWNER_TOKEN = "owner-token-for-tests-" + "0" * 20


def free_port():
    """Nothing listens there. Linux gives it to no other process's port 0 while this one lives."""
    holder = socket.socket()
    holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)  # so a server can still name it
    holder.bind(("127.0.0.1", 0))
    port = holder.getsockname()[1]
    if sys.platform == "linux":
        atexit.register(holder.close)
    else:
        holder.close()
    return port


def clean_environment(**settings):
    """This process's environment, with only the given AFTERDRAW_ settings."""
    others = {name: value for name, value in os.environ.items() if "AFTERDRAW_" not in name}
    given = {f"AFTERDRAW_{name.upper()}": str(value) for name, value in settings.items() if value}
    scripts = Path(sys.executable).parent
    return others | given | {"PATH": f"{scripts}{os.pathsep}{os.environ['PATH']}"}


class ServerProcess:
    """`afterdraw serve`. It keeps its port across restarts."""

    def __init__(self, data, port=0, command=("-m", "afterdraw"), **settings):
        self.data, self.port, self.command = Path(data), port or free_port(), command
        self.settings = {"owner_token": OWNER_TOKEN} | settings
        self.errors = self.data.with_name(f"{self.data.name}-{uuid.uuid4().hex[:6]}.log")
        self.process = None

    def start(self):
        arguments = ["serve", "--port", str(self.port), "--data", self.data]
        with self.errors.open("a") as errors:
            self.process = subprocess.Popen(
                [sys.executable, *self.command, *arguments],
                env=clean_environment(**self.settings),
                stdout=subprocess.PIPE,
                stderr=errors,
                text=True,
            )
        banner = self.process.stdout.readline() + self.process.stdout.readline()
        if not banner:
            self.stop()
            raise RuntimeError(self.errors.read_text())
        self.url, self.owner_link = re.findall(r"http[^\s,]+", banner)
        return self

    def stop(self, how=signal.SIGTERM):
        self.process.send_signal(how)
        self.process.wait(60)
        self.process.stdout.close()

    def kill(self):
        self.stop(signal.SIGKILL)

    def __enter__(self):
        return self.start()

    def __exit__(self, *_):
        self.stop()


def find_postgres():
    """The folder with PostgreSQL's server programs, or None."""
    initdb = shutil.which("initdb") or max(
        Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None
    )
    return initdb and Path(initdb).resolve().parent


class Postgres:
    """A cluster of our own on loopback, with its default durability."""

    def __init__(self, folder, standby_of=None, small=False):
        self.folder, self.port = folder, free_port()
        self.user = "postgres" if os.geteuid() == 0 else None  # it will not run as root
        if self.user:
            shutil.chown(folder, self.user)
        if standby_of:
            self._run(
                "pg_basebackup", "-R", "--checkpoint=fast", "-N", "-d", standby_of.url("postgres")
            )
        else:
            options = "--auth=trust --username=postgres --encoding=UTF8 --no-sync --wal-segsize=4"
            self._run("initdb", *options.split()[: None if small else -1])

    def _run(self, program, *arguments):
        command = [find_postgres() / program, "-D", self.folder / "cluster", *arguments]
        subprocess.run(command, user=self.user, cwd=self.folder, check=True, capture_output=True)

    def start(self):
        options = f"-p {self.port} -k '' -h 127.0.0.1 -c timezone=Asia/Kathmandu"
        self._run("pg_ctl", "start", "--wait", "-l", self.folder / "log", "-o", options)

    def stop(self):
        with suppress(subprocess.CalledProcessError):  # it may be down already
            self._run("pg_ctl", "stop", "--wait", "--mode=immediate")

    def promote(self):
        self._run("pg_ctl", "promote", "--wait")

    def execute(self, statement):
        with psycopg.connect(self.url("postgres"), autocommit=True) as connection:
            cursor = connection.execute(statement)
            return cursor.description and cursor.fetchall()

    def url(self, database):
        return f"postgresql://postgres@127.0.0.1:{self.port}/{database}"

    def new_database(self):
        name = f"db_{uuid.uuid4().hex}"
        self.execute(f"CREATE DATABASE {name}")
        return self.url(name)


@contextmanager
def running_postgres(parent=None, **options):
    with tempfile.TemporaryDirectory(prefix="afterdraw-postgres-", dir=parent) as folder:
        postgres = Postgres(Path(folder), **options)
        postgres.start()
        try:
            yield postgres
        finally:
            postgres.stop()


def wait_for_port(process, port):
    while process.poll() is None:
        with socket.socket() as probe:
            if probe.connect_ex(("127.0.0.1", port)) == 0:
                return
        time.sleep(0.02)
    raise RuntimeError(f"{process.args[0]} did not start")


@contextmanager
def listening(command, port, **options):
    with subprocess.Popen(command, **options) as process:
        try:
            wait_for_port(process, port)
            yield process
        finally:
            process.terminate()


def find_program(name):
    """Debian keeps some servers off a user's PATH."""
    return shutil.which(name, path=f"{os.environ['PATH']}{os.pathsep}/usr/sbin")


@contextmanager
def pgbouncer(postgres):
    """In transaction mode. Gives a function from a database's address to the pooled one."""
    port, config = free_port(), postgres.folder / f"{uuid.uuid4().hex}.ini"
    config.write_text(
        f"[databases]\n* = host=127.0.0.1 port={postgres.port} user=postgres\n[pgbouncer]\n"
        f"listen_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir =\nauth_type = any\n"
        "pool_mode = transaction\ndefault_pool_size = 6\nserver_round_robin = 1\n"
    )
    with listening([find_program("pgbouncer"), "--quiet", config], port, user=postgres.user):
        yield lambda url: url.replace(f":{postgres.port}/", f":{port}/")
