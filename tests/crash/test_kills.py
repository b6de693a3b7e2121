"""A real server process, killed."""

import json
import os
import random
import time
from contextlib import closing, suppress
from http.client import HTTPConnection

import httpx
import pytest

from afterdraw.admin.service import open_service
from tests.support.api import Api, visit
from tests.support.auditing import verified
from tests.support.live import eventually
from tests.support.load import Load
from tests.support.processes import ServerProcess
from tests.support.replay import replay

DIES_IN_MID_DRAW = """
import os
from afterdraw.cli import main
from afterdraw.sampling import draws
def die():
    open(os.environ["AFTERDRAW_FIFO"]).read()
    os.kill(os.getpid(), 9)
draws.local_randomness = die
main()
"""
DIES_IN_MID_CHOICE = """
import os
from afterdraw.cli import main
from afterdraw.protocol import choices
choices.join = lambda *_: os.kill(os.getpid(), 9)
main()
"""


def audit(settings):
    with open_service(settings) as service:
        return replay(service.store, "s")


@pytest.mark.timeout(3600)
def test_promises_1_and_3_and_case_8_kills_under_load_lose_and_repeat_nothing(
    process, settings, pytestconfig
):
    with Load([process]) as load:
        for _ in range(pytestconfig.getoption("--kills")):
            load.goes_on()
            time.sleep(random.random() / 5)
            process.kill()
            process.start()
    process.stop()
    assert load.indices.items() <= audit(settings).items()


def test_a_kill_between_an_offer_and_its_choice_gives_one_action(database_url, settings):
    options = {f"o{n}": 1 for n in range(1000)}
    body = {"id": "x", "input": 1, "weights": options}
    doomed = ServerProcess(
        settings.data, command=("-c", DIES_IN_MID_CHOICE), database_url=database_url
    )
    with doomed, Api(doomed.url) as api:
        stream = api.stream(options=options)
        with pytest.raises(httpx.TransportError):
            stream.learner.post("/samples", body)
        assert doomed.process.wait() == -9
        with ServerProcess(settings.data, doomed.port, database_url=database_url):
            (row,) = eventually(lambda: stream.feed("decisions"))  # with no retry to prompt it
            again = stream.learner.post("/samples", body)
            assert (again.status_code, again.json()["output"]) == (200, row["output"])
            assert verified(stream, content=True).replayed_samples == 1


def test_case_8_a_kill_between_commit_and_draw_skips_no_draw(tmp_path, database_url, settings):
    os.mkfifo(fifo := tmp_path / "fifo")
    batch = [{"id": i, "input": i, "output": i} for i in range(10)]
    doomed = ServerProcess(
        settings.data, command=("-c", DIES_IN_MID_DRAW), database_url=database_url, fifo=fifo
    )
    with doomed, Api(doomed.url) as api:
        stream = api.stream()
        receipts = stream.learner.ok("POST", "/decisions/batch", batch)["receipts"]
        assert stream.status()["undrawn"] == 10
        fifo.write_text("now")
        assert doomed.process.wait() == -9
        with ServerProcess(settings.data, doomed.port, database_url=database_url):
            assert stream.drawn()["selected"] == 10
            assert stream.learner.ok("POST", "/decisions/batch", batch)["receipts"] == receipts
    assert len(audit(settings)) == 10


def test_a_shutdown_finishes_a_request_whose_body_is_still_coming(process, settings):
    def body():
        yield b'{"id": "slow", '
        eventually(lambda: "\nafterdraw_held_bytes 0.0" not in api.get("/metrics").text)
        process.process.terminate()
        with suppress(httpx.TransportError):
            eventually(lambda: not api.get("/healthz"))
        yield b'"input": 1, "output": 1}'

    with Api(process.url) as api:
        headers = {"Authorization": f"Bearer {api.stream().learner.token}"}
        reply = visit(
            "POST", f"{process.url}/v1/streams/s/decisions", content=body(), headers=headers
        )
    process.process.wait()
    assert (reply.status_code, list(audit(settings))) == (201, ["slow"])


def test_a_shutdown_ends_long_polls_and_draws_what_it_took(process, settings):
    with Api(process.url) as api, closing(HTTPConnection("127.0.0.1", process.port)) as poll:
        stream = api.stream()
        headers = {"Authorization": f"Bearer {stream.trainer.token}"}
        poll.request("GET", f"{stream.path}/labels?wait=300", headers=headers)
        stream.record(1)
        stream.learner.ok("POST", "/decisions", {"input": 2, "output": 2})
        process.stop()
        assert json.load(poll.getresponse())["labels"] == []
    assert len(audit(settings)) == 2
    assert process.errors.read_text() == ""
