import json
import stat
from contextlib import contextmanager

import pytest

from afterdraw.admin.backups import back_up, restore
from afterdraw.admin.service import open_service
from afterdraw.client import Client, Disproved
from afterdraw.settings import Settings
from tests.support.api import Api, StreamApi, problem
from tests.support.auditing import verified
from tests.support.live import live_server
from tests.support.load import Load
from tests.support.processes import OWNER_TOKEN, ServerProcess


@pytest.mark.parametrize("target", ["sqlite", "postgresql"])
@pytest.mark.timeout(1200)
def test_a_restore_is_logged_and_what_it_lost_is_explained(
    afterdraw, process, database_url, postgres, target, tmp_path, cleanup
):
    with Load([process]) as load:
        load.goes_on()
        kept = dict(load.indices)
        afterdraw("backup saved --data data", database_url=database_url)
    assert stat.S_IMODE((tmp_path / "saved").stat().st_mode) == 0o700
    assert "exists" in afterdraw("backup saved --data data", False, database_url=database_url)
    refusal = afterdraw("restore saved --data data", False, database_url=database_url)
    assert "has a database" in refusal or "has been served from" in refusal

    api = cleanup.enter_context(Api(process.url))
    stream, key = load.stream, load.stream.info["verifier_key"]
    stream.api.http = stream.owner.http = stream.trainer.http = stream.learner.http = api.http
    learner = cleanup.enter_context(Client("s", process.url, stream.learner.token))
    receipt, labels = learner.record("lost", 0), stream.feed("labels")
    cursor = stream.trainer.ok("GET", "/labels", limit=10_000)["next"]
    remote = {"url": process.url, "token": OWNER_TOKEN}
    afterdraw(f"witness s seen --key {key} --once", **remote)
    process.stop()

    url = postgres.new_database() if target == "postgresql" else None
    assert "Revoke again" in afterdraw("restore saved --data new", database_url=url)
    cleanup.enter_context(ServerProcess(tmp_path / "new", process.port, database_url=url))
    rows = {row["id"]: row["index"] for row in stream.feed("decisions")}
    assert kept.items() <= rows.items()
    assert receipt.id not in rows
    api.stream("ids-go-on").record(1)
    for grown in (False, True):
        for start in range(0, receipt.position if grown else 0, 5000):  # a batch has a limit
            stream.record(*range(receipt.position)[start : start + 5000])
        refusal = problem(stream.trainer.get("/labels", after=cursor), 409)
        assert "was restored" in refusal["detail"]
        assert stream.trainer.ok("GET", "/labels", after=refusal["resume"])["labels"] == []
        with pytest.raises(Disproved, match="was restored"):
            learner.prove(receipt, key)
        assert "was restored" in afterdraw(f"witness s seen --key {key} --once", False, **remote)
        afterdraw("log s log", **remote)
        assert "was restored" in afterdraw(f"verify log --key {key} --checkpoint seen", False)
    assert "RESTORED at" in afterdraw(f"verify log --key {key}")
    stream.drawn()
    assert len(verified(stream, content=True).restores) == 1
    assert stream.feed("labels") == labels[: len(stream.feed("labels"))]


def test_a_reader_goes_on_only_from_where_its_history_and_the_restored_one_part(tmp_path):
    def settings(name):
        return Settings(data=tmp_path / name, owner_token=OWNER_TOKEN)

    @contextmanager
    def serving(name, backup=None):
        if backup:
            restore(settings(name), tmp_path / backup)
        with open_service(settings(name)) as service, live_server(service) as url, Api(url) as api:
            yield StreamApi(api, "s") if backup else api.stream()

    def label(stream, *inputs):
        stream.record(*inputs)
        stream.rate()
        return stream.owner.ok("GET", "/labels")["next"]

    def inputs(stream, **query):
        return [row["input"] for row in stream.owner.ok("GET", "/labels", **query)["labels"]]

    with serving("first") as stream:
        stream.owner.ok("POST", "/consumers/c/acknowledge", {"cursor": label(stream, "a")})
        back_up(settings("first"), tmp_path / "monday")
        label(stream, "b")
        back_up(settings("first"), tmp_path / "tuesday")
        later, foreign = label(stream, "lost"), label(stream.api.stream("other"), *range(9))
    with serving("second", "monday") as stream:
        branch = label(stream, *"cdefg")
        resume = problem(stream.owner.get("/labels", consumer="c"), 409)["resume"]
        assert inputs(stream, after=resume) == list("cdefg")
        stream.owner.ok("POST", "/consumers/c/acknowledge", {"cursor": resume})
        assert inputs(stream, consumer="c") == list("cdefg")
        back_up(settings("second"), tmp_path / "wednesday")
        latest = label(stream, "lost")
    with serving("third", "tuesday") as stream:
        label(stream, "h")
        for cursor in (branch, foreign):  # from Tuesday's mark, the first would miss "b"
            assert "resume" not in problem(stream.owner.get("/labels", after=cursor), 409)
    with serving("fourth", "wednesday") as stream:
        label(stream, "i")
        for cursor, missed in ((later, "cdefgi"), (latest, "i")):
            resume = problem(stream.owner.get("/labels", after=cursor), 409)["resume"]
            assert inputs(stream, after=resume) == list(missed)


def test_what_is_no_backup_restores_nothing(afterdraw, tmp_path):
    assert "no server's data folder" in afterdraw("backup saved", False)
    assert "not a folder that" in afterdraw("restore nowhere", False)
    with ServerProcess(tmp_path / "data"):
        afterdraw("backup saved --data data")
    whole = (file := tmp_path / "saved/backup.db").read_bytes()
    for damaged in (whole[: len(whole) // 2], b"", b"junk" * 1000, whole[:-1] + b"?"):
        file.write_bytes(damaged)
        assert "is damaged" in afterdraw("restore saved --data new", False)
        assert not list((tmp_path / "new").glob("*.db*"))


def test_a_lost_owner_token_is_replaced_and_the_log_is_json(tmp_path):
    file, tokens = tmp_path / "data/owner.token", []
    for _ in range(2):
        server = ServerProcess(file.parent, owner_token=None, log_level="info")
        with server, Api(server.url) as api:
            tokens.append(file.read_text().strip())
            statuses = [
                api.send("GET", "/v1/tokens", headers={"Authorization": f"Bearer {t}"}).status_code
                for t in tokens
            ]
            api.http.get(server.owner_link)
        file.unlink()
    assert statuses == [401, 200]
    lines = list(map(json.loads, server.errors.read_text().splitlines()))
    assert [line.get("route", line["event"]) for line in lines] == [
        "Serving",
        *["GET /v1/tokens"] * 2,
        "GET /signin/{code}",
        "Stopped",
    ]
