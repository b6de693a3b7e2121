import re
from functools import partial

import httpx
import pytest
from sqlalchemy import select

from afterdraw.db import tables
from tests.support.api import PATIENCE, Client, problem, visit
from tests.support.live import at_once

DECISION = {"input": 0, "output": 0}


@pytest.mark.parametrize("other", ["rater", "trainer", "auditor", "owner"])
def test_promise_4_the_learner_role_joins_no_other(api, stream, other):
    grant = {"name": "n", "roles": ["learner", other], "streams": ["s"]}
    assert problem(api.post("/v1/tokens", grant), 422)["field"] == "roles"
    problem(stream.owner.post("/decisions", DECISION), 403)


def test_bad_grants_are_refused_by_field(api, stream):
    grant = {"name": "n", "roles": ["rater"], "streams": ["s"]}
    changes = [{"name": name} for name in ("", " ", "a\0", "\ud800")]
    changes += [{"roles": []}, {"roles": ["king"]}, {"streams": []}, {"streams": ["s", "t\0"]}]
    for change in changes:
        assert problem(api.post("/v1/tokens", grant | change), 422)["field"].startswith(*change)
    problem(api.post("/v1/invites", grant | {"roles": ["learner"]}), 422)


def test_no_secret_is_in_the_database(api, stream, service):
    secrets = [api.token, stream.learner.token, re.search(r"ad_\w+", stream.invite())[0]]
    with service.store.database.read() as connection:
        stored = repr([connection.execute(select(t)).all() for t in tables.metadata.sorted_tables])
    assert "learner" in stored
    assert [secret for secret in secrets if secret[3:] in stored] == []


@pytest.mark.parametrize("body", [DECISION, {}], ids=["good body", "bad body"])
def test_a_revocation_holds_at_once(api, stream, body):
    stream.record(1)
    stream.feed("labels")
    for client in (stream.learner, stream.trainer):
        assert api.send("DELETE", f"/v1/tokens/{client.id}").status_code == 204
    problem(stream.learner.post("/decisions", body), 401)
    problem(stream.trainer.get("/labels"), 401)
    assert stream.status()["decisions"] == 1
    assert [token["name"] for token in api.ok("GET", "/v1/tokens")["tokens"]] == ["owner"]
    problem(api.send("DELETE", "/v1/tokens/0"), 409)
    problem(api.send("DELETE", "/v1/tokens/99"), 404)


def test_an_owner_of_one_stream_reaches_no_other(api, stream):
    theirs = api.stream("other").learner
    owner = api.client(["owner"], ["s"])
    for path in ("/v1/tokens", "/v1/invites"):
        for streams in (["*"], ["s", "other"]):
            problem(owner.post(path, {"name": "n", "roles": ["owner"], "streams": streams}), 403)
    problem(owner.post("/v1/streams", {"name": "new", "rate": 1}), 403)
    problem(owner.send("DELETE", f"/v1/tokens/{theirs.id}"), 403)
    assert [token["id"] for token in owner.ok("GET", "/v1/tokens")["tokens"]] == [owner.id]

    grant = {"name": "one name", "roles": ["rater"]}
    first = api.ok("POST", "/v1/invites", grant | {"streams": ["other"]})
    assert owner.ok("POST", "/v1/invites", grant | {"streams": ["s"]})["id"] != first["id"]
    assert api.ok("POST", "/v1/invites", grant | {"streams": ["s"]})["id"] == first["id"]


def test_a_link_survives_previews_and_signs_in_once(api, stream):
    link = stream.invite()
    assert [visit(method, link).status_code for method in ("HEAD", "GET")] == [200, 200]
    problem(Client(api.http, re.search(r"ad_\w+", link)[0]).get("/v1/streams/s/checkpoint"), 401)
    assert visit("POST", link, headers={"Sec-Fetch-Site": "cross-site"}).status_code == 403
    replies = sorted(
        at_once(partial(visit, "POST"), [link] * 5), key=lambda reply: reply.status_code
    )
    assert [reply.status_code for reply in replies] == [303, 404, 404, 404, 404]
    assert replies[0].headers["location"] == "/streams/s/review"
    assert {"HttpOnly", "SameSite=lax"} < set(replies[0].headers["set-cookie"].split("; "))


def test_links_and_sessions_expire(stream, clock):
    unused = stream.invite()
    with httpx.Client(follow_redirects=True, timeout=PATIENCE) as browser:
        page = browser.post(stream.invite())
        clock.advance(8 * 86400)
        assert visit("POST", unused).status_code == 404
        assert browser.get(page.url).status_code == 200
        clock.advance(23 * 86400)
        assert browser.get(page.url).status_code == 401


def test_a_cookie_alone_changes_nothing(api, stream):
    with httpx.Client(base_url=api.url, follow_redirects=True, timeout=PATIENCE) as browser:
        page = browser.post(stream.invite())
        assert "default-src 'none'" in page.headers["content-security-policy"]
        assert "unsafe" not in page.headers["content-security-policy"]
        csrf = {"X-CSRF-Token": re.search(r'data-csrf="(\w+)"', page.text)[1]}
        for path in ("/v1/streams/s/reviews/next", "/signout"):
            problem(browser.post(path), 403)
            problem(browser.post(path, headers={"X-CSRF-Token": b"\xff"}), 403)
            cookies = dict(browser.cookies)
            assert browser.post(path, headers=csrf).status_code == 204
        assert visit("GET", page.url, cookies=cookies).status_code == 401
