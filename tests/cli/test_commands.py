import json

import pytest

from tests.support.api import visit
from tests.support.processes import ServerProcess, free_port


@pytest.fixture
def server(tmp_path):
    with ServerProcess(tmp_path / "afterdraw-data", owner_token=None) as process:
        yield process


def test_everyday_work_needs_no_settings_beside_the_server(afterdraw, server, tmp_path):
    rubric = '{"questions": [{"name": "stars", "type": "number", "max": 5}]}'
    (tmp_path / "rubric.json").write_text(rubric, "utf-8-sig")
    assert "afterdraw/" in afterdraw("stream create s --rate 0.5")
    assert "version 2: stars (number)" in afterdraw("stream set s --rate 1 --rubric rubric.json")
    assert json.loads(afterdraw("stream show s --json"))["rate"] == 1
    assert afterdraw("stream list").split()[-3:] == ["s", "1", "2"]

    token = afterdraw("token create '[bold]bot' --role learner --stream s").strip()
    request = {
        "url": f"{server.url}/v1/streams/s/decisions",
        "json": {"input": 1, "output": 2},
        "headers": {"Authorization": f"Bearer {token}"},
    }
    assert visit("POST", **request).status_code == 201
    assert json.loads(afterdraw("status --json"))["s"]["decisions"] == 1
    assert afterdraw("status s").splitlines()[1].split()[:2] == ["s", "1"]
    assert afterdraw("token list").split()[-4:] == ["1", "[bold]bot", "learner", "s"]
    assert "[bold]bot" in afterdraw("token revoke 1")
    assert "revoked already" in afterdraw("token revoke 1")
    assert visit("POST", **request).status_code == 401
    assert "Start reviewing" in visit("GET", afterdraw("invite rater --stream s").strip()).text


def test_mistakes_get_one_line_with_the_cure(afterdraw, server, tmp_path):
    (tmp_path / "broken.json").write_text("{")
    elsewhere = f"http://127.0.0.1:{free_port()}"
    for arguments, settings, words in [
        ("stream create s --rate 2", {}, "`rate`"),
        ("stream create s --rate nan", {}, "finite"),
        ("stream show .", {}, "not a stream's name"),
        ("stream create s --rate 1 --rubric broken.json", {}, "broken.json is not valid JSON"),
        ("stream create s --rate 1 --rubric absent.json", {}, "Cannot read absent.json"),
        ("invite rater --stream absent", {}, "There is no stream 'absent'"),
        ("invite rater", {}, "--stream"),
        ("status", {"url": elsewhere}, "No token for"),  # the folder's token stays at home
        ("status", {"url": elsewhere, "token": "t"}, "Cannot reach"),
        (f"serve --port {server.port} --data other", {}, "Try another --port"),
        ("serve --port 0", {}, "Another server is using"),
    ]:
        (line,) = afterdraw(arguments, succeeds=False, **settings).splitlines()
        assert words in line


def test_estimates_and_plans_come_in_words(afterdraw, server, tmp_path):
    (tmp_path / "more.json").write_text('{"alarms": {"tolerance": 0.3}}')
    made = afterdraw("stream create s --rate 0.01 --reviews-per-day 50 --settings more.json --json")
    assert json.loads(made)["alarms"]["tolerance"] == 0.3
    assert "0.01 now" in afterdraw("stream set s --reviews-per-day 0")
    assert afterdraw("estimate s --from 2020-01-01") == "No decisions yet.\n"
    plan = afterdraw("plan --decisions-per-day 30000 --reviews-per-day 300")
    assert "A rate of 1% costs 300 reviews a day: 2.5 hours" in plan
    assert "at most 2%" in plan
    assert "Write 5% as 0.05" in afterdraw("plan --decisions-per-day 1 --rate 5", succeeds=False)
