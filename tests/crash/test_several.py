"""Several servers on one PostgreSQL, which start together, die and hang."""

import os
import random
import signal
import time
from pathlib import Path

import pytest
import yaml
from standardwebhooks import Webhook

from tests.support.api import Api, Client, StreamApi, visit
from tests.support.endpoint import endpoint
from tests.support.live import at_once, eventually
from tests.support.load import Load
from tests.support.processes import ServerProcess, find_program, free_port, listening, pgbouncer

HANGS_IN_MID_COPY = """
import signal
from afterdraw.cli import main
from psycopg import Copy
write_row = Copy.write_row
def hang(self, row):
    if "hang" in row:
        signal.raise_signal(signal.SIGSTOP)
    write_row(self, row)
Copy.write_row = hang
main()
"""


@pytest.fixture(params=["direct", "pgbouncer"])
def url(request, postgres, cleanup):
    if request.param == "direct":
        return postgres.new_database()
    if not find_program("pgbouncer"):
        pytest.skip("PgBouncer is not installed (Debian: pgbouncer)")
    return cleanup.enter_context(pgbouncer(postgres))(postgres.new_database())


def start(cleanup, tmp_path, url, count, **options):
    servers = [ServerProcess(tmp_path / "d", database_url=url, **options) for _ in range(count)]
    return at_once(cleanup.enter_context, servers)


@pytest.mark.timeout(3600)
def test_any_server_may_die_and_the_others_stay_right(url, tmp_path, cleanup, pytestconfig):
    servers = start(cleanup, tmp_path, url, 3, webhook_networks="127.0.0.1")
    hook, load = cleanup.enter_context(endpoint()), Load(servers)
    stream = load.stream
    stream.owner.ok("PATCH", "", {"alarms": {"backlog_hours": 1e-9, "tolerance": None}})
    verifier = Webhook(stream.owner.ok("POST", "/webhooks", {"url": hook.url})["secret"])
    with load:
        for _ in range(pytestconfig.getoption("--kills")):
            time.sleep(random.random() / 5)
            (victim := random.choice(servers)).kill()
            load.goes_on()
            victim.start()

    def delivered(kind):
        messages = {h["webhook-id"]: verifier.verify(body, h) for h, body in list(hook.received)}
        return [message["data"] for message in messages.values() if message["type"] == kind]

    views = [StreamApi(cleanup.enter_context(Api(server.url)), "s") for server in servers]
    labels = views[0].feed("labels")
    eventually(lambda: [x for data in delivered("labels.added") for x in data["labels"]] == labels)
    assert len(eventually(lambda: delivered("alarm.raised"))) == 1
    asked = {"decisions": [{"input": 0, "output": "o1"}]}
    replies = [
        (
            v.owner.ok("POST", "/predict", asked),
            v.owner.ok("GET", "/estimate"),
            v.owner.ok("GET", "/alarms"),
        )
        for v in views
    ]
    assert replies[0] == replies[1] == replies[2]


def test_a_server_that_hangs_with_a_lock_loses_it(url, tmp_path, cleanup):
    hanging, other = start(cleanup, tmp_path, url, 2, command=("-c", HANGS_IN_MID_COPY))
    cleanup.callback(hanging.process.send_signal, signal.SIGCONT)
    stream = cleanup.enter_context(Api(other.url)).stream()
    there = Client(cleanup.enter_context(Api(hanging.url)).http, stream.learner.token, stream.path)

    def meanwhile():
        os.waitpid(hanging.process.pid, os.WUNTRACED)
        stream.record("goes on")
        hanging.process.send_signal(signal.SIGCONT)

    body = {"id": "hang", "input": 0, "output": 0}
    reply, _ = at_once(lambda job: job(), [lambda: there.post("/decisions", body), meanwhile])
    assert reply.status_code == 503
    eventually(lambda: there.post("/decisions", body | {"id": "awake"}).status_code == 201)
    assert [row["output"] for row in stream.feed("decisions")] == ["goes on", 0]


def test_the_compose_files_proxy_passes_a_dead_server_by(postgres, tmp_path, cleanup):
    if not find_program("nginx"):
        pytest.skip("nginx is not installed (Debian: nginx-light)")
    servers, port = start(cleanup, tmp_path, postgres.new_database(), 2), free_port()
    compose = yaml.safe_load((Path(__file__).parents[2] / "docker-compose.yml").read_text())
    site = compose["configs"]["proxy"]["content"].replace("$$", "$")
    for name, server in zip(("first", "second"), servers, strict=True):
        site = site.replace(f"{name}:8000", f"127.0.0.1:{server.port}")
    site = site.replace("listen 8000", f"listen 127.0.0.1:{port}")
    kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    scratch = "".join(f"{kind}_temp_path {tmp_path};" for kind in kinds)
    main = f"daemon off; master_process off; pid pid; events {{}} http {{ {scratch} {site} }}"
    (tmp_path / "nginx.conf").write_text(main)
    command = [find_program("nginx"), "-p", tmp_path, "-c", "nginx.conf", "-e", "errors"]
    cleanup.enter_context(listening(command, port))
    stream = cleanup.enter_context(Api(f"http://127.0.0.1:{port}")).stream()
    stream.record(*["x" * 2**20] * 3)
    servers[0].kill()
    stream.record(1)
    assert len(stream.rate()) == 4
    assert visit("GET", stream.invite()).status_code == 200
