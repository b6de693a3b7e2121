"""Real server processes under mixed work, and in pairs."""

import json
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from afterdraw.admin.service import open_service
from afterdraw.settings import Settings
from tests.support.api import Api, Client, problem
from tests.support.live import at_once
from tests.support.processes import ServerProcess
from tests.support.replay import replay


def test_case_7_an_import_five_raters_and_a_slow_export_run_together(process):
    lines = "\n".join(
        json.dumps({"input": i, "output": "x" * 3100}) for i in range(10_000)
    ).encode()
    assert len(lines) > 30e6
    imported = threading.Event()

    def export_slowly():
        headers = {"Authorization": f"Bearer {trainer.token}"}
        url = f"{process.url}{stream.path}/decisions"
        with Api(process.url) as slow:
            slow.http.event_hooks = {}
            with slow.http.stream("GET", url, headers=headers) as response:
                imported.wait()
                return len(json.loads(response.read())["decisions"])

    def rate(rater):
        count = 0
        while not imported.is_set() or not count:
            if task := rater.ok("POST", "/reviews/next"):
                rater.ok("POST", f"/reviews/{task['id']}", {"answers": {"good": True}})
                count += 1
        return count

    with Api(process.url) as api, ThreadPoolExecutor(6) as pool:
        stream = api.stream()
        stream.record(*["x" * 4000] * 1000)
        trainer = stream.trainer
        export = pool.submit(export_slowly)
        raters = [pool.submit(rate, stream.client("rater")) for _ in range(5)]
        try:
            assert len(stream.learner.ok("POST", "/decisions/batch", lines)["receipts"]) == 10_000
            stream.drawn()
        finally:
            imported.set()
        assert export.result() == 1000
        assert sum(rater.result() for rater in raters) == stream.status()["labelled"]
    assert process.errors.read_text() == ""


@pytest.fixture
def pair(tmp_path, postgres, cleanup):
    """Two servers on one PostgreSQL, and the settings to open it with."""
    url = postgres.new_database()
    servers = [cleanup.enter_context(ServerProcess(tmp_path / "d", database_url=url)) for _ in "ab"]
    apis = [cleanup.enter_context(Api(server.url)) for server in servers]
    return apis, Settings(data=tmp_path / "d", database_url=url)


def through(api, client):
    return Client(api.http, client.token, client.prefix)


def test_case_1_twenty_raters_share_ten_tasks_through_two_servers(pair):
    apis, _ = pair
    stream = apis[0].stream()
    stream.record(*range(10))
    raters = [through(apis[i % 2], stream.client("rater")) for i in range(20)]
    tasks = at_once(lambda rater: rater.ok("POST", "/reviews/next"), raters)
    assert sorted(task["input"] for task in tasks if task) == list(range(10))


def test_promise_3_a_second_server_gives_no_second_chance(pair):
    apis, settings = pair
    stream = apis[0].stream(rate=0.5)

    def send_all(learner):
        bodies = ({"id": i, "input": i, "output": i} for i in range(100))
        return [learner.ok("POST", "/decisions", body)["index"] for body in bodies]

    learners = [through(api, stream.learner) for api in apis]
    assert at_once(send_all, learners * 3) == [list(range(2, 102))] * 6
    stream.drawn()
    with open_service(settings) as service:
        assert len(replay(service.store, "s")) == 100

    apis[0].send("DELETE", f"/v1/tokens/{stream.learner.id}")
    problem(learners[1].post("/decisions", {"input": 0, "output": 0}), 401)
