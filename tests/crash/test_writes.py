"""Every write of every route is failed in turn, lost and then saved, and the request sent again."""

import json
import re
import threading
from contextlib import contextmanager

import httpx
import pytest

from afterdraw.access.signin import csrf_token
from afterdraw.admin.retention import expire
from afterdraw.audit.verify import verify
from afterdraw.log.export import export_logs
from afterdraw.problems import Unavailable
from afterdraw.reports.fold import catch_up
from afterdraw.reports.monitor import Monitor
from afterdraw.review.requests import queue_requests, request_review
from afterdraw.sampling.beacons import BeaconDrawer
from afterdraw.sampling.draws import draw_all, local_randomness
from tests.support.api import PATIENCE, Api, Client, StreamApi
from tests.support.auditing import verified
from tests.support.beacon import CHAIN, relay
from tests.support.endpoint import endpoint
from tests.support.faults import WAYS
from tests.support.live import eventually, live_server, make_stream, step
from tests.support.replay import replay
from tests.web.test_routes import ROLES, S


class Faults:
    """Fails one write of a request: its first, on the next try its second, and so on."""

    def __init__(self, database, way, ours):
        self._write, self._way, self._ours, self.left = database.write, way, ours, None
        database.write = self.write
        self.failed = 0

    @contextmanager
    def write(self):
        fails = False
        if self.left is not None and self._ours():
            fails, self.left = self.left == 0, self.left - 1
        self.failed += fails
        with self._write() as connection:
            yield connection
            if fails and self._way == "lost":
                raise Unavailable("The commit was lost.")
        if fails:
            raise Unavailable("The commit was saved, but its reply was lost.")

    def retrying(self, attempt):
        for number in range(20):
            self.left, before = number, self.failed
            try:
                result = attempt()
            except Unavailable:
                result = None
            self.left = None
            if self.failed == before:
                return result
            assert result is None or result.status_code == 503
        raise AssertionError("it never got through")


def thread_name():
    return threading.current_thread().name


def in_a_request():
    return bool(re.match("AnyIO|afterdraw sequencer", thread_name()))


@pytest.mark.parametrize("way", WAYS)
def test_each_routes_writes(api, service, way):
    faults, tried = Faults(service.store.database, way, in_a_request), set()
    saved = way == "saved"

    def write(client, route, body=None, status=None, params=None, **names):
        method, path = route.replace(" S", f" {S}").split()
        tried.add(f"{method} {path}")
        before, caller = faults.failed, Client(api.http, client.token)
        url = path.format(stream="s", **names)
        reply = faults.retrying(lambda: caller.send(method, url, body, **params or {}))
        assert faults.failed > before
        assert reply.status_code == status if status else reply.is_success, reply.text
        return reply.json() if reply.content else None

    settings = {"name": "s", "rate": 1, "options": {"a": 1}, "string_bits": 1, "gold_share": 0}
    write(api, "POST /v1/streams", settings, 409 if saved else 201)
    stream = StreamApi(api, "s", write(api, "PATCH S", {"requests_per_day": 1}))
    learner, rater, decision = stream.learner, stream.rater, {"input": 0, "output": 0}
    write(learner, "POST S/decisions", decision | {"id": 1})
    write(learner, "POST S/decisions/batch", [decision | {"id": 2, "metadata": {"u": 1}}])
    write(learner, "POST S/samples", {"id": 3, "input": 0, "weights": {"a": 1}})
    write(learner, "POST S/strings", {"id": 4, "input": 0})
    bit = write(learner, "POST S/strings/bits", {"id": 4, "position": 0, "probability": 0.5})["bit"]
    assert write(learner, "POST S/strings/end", {"id": 4})["output"] == "01"[bit]
    write(learner, "POST S/requests", {"decision_id": 1})
    assert stream.drawn()["decisions"] == 4

    task = write(rater, "POST S/reviews/next")["id"]
    write(rater, "POST S/reviews/{id}/renew", id=task)
    write(rater, "POST S/reviews/{id}", {"answers": {"good": True}}, id=task)
    write(rater, "POST S/reviews/{id}/undo", {"answers": {"good": False}}, id=task)
    write(rater, "POST S/reviews/{id}/skip", id=rater.ok("POST", "/reviews/next")["id"])
    write(api, "POST S/raters/{id}/retract", {}, id=rater.id)
    write(api, "POST S/revisions", {"decision_id": "1", "answers": {"good": True}})
    write(api, "DELETE S/raters/{id}", id=rater.id)
    write(api, "DELETE S/content", params={"decision_id": 1})
    write(api, "POST S/erasures", {"metadata": {"u": 1}})
    assert [row["revision"] for row in stream.feed("labels")] == [1, 2, 3, 4, 5]

    cursor = stream.trainer.ok("GET", "/labels")["next"]
    write(api, "POST S/consumers/{name}/acknowledge", {"cursor": cursor}, name="c")
    write(api, "DELETE S/consumers/{name}", None, 404 if saved else 204, name="c")
    gold = write(api, "POST S/gold", decision | {"answers": {"good": True}})["id"]
    write(api, "DELETE S/gold/{id}", id=gold)
    hook = write(api, "POST S/webhooks", {"url": "http://127.0.0.1:1/", "events": ["labels"]})["id"]
    write(api, "POST S/webhooks/{id}/retry", id=hook)
    write(api, "DELETE S/webhooks/{id}", None, 404 if saved else 204, id=hook)
    grant = {"name": "n", "roles": ["rater"], "streams": ["s"]}
    write(api, "DELETE /v1/tokens/{id}", id=write(api, "POST /v1/tokens", grant)["id"])
    write(api, "POST /v1/invites", grant)
    stream.owner.ok("PATCH", "", {"alarms": {"silence_hours": 1}})
    service.store.clock.advance(7200)
    eventually(lambda: stream.owner.ok("GET", "/alarms")["alarms"])
    write(api, "POST S/alarms/{id}/acknowledge", id=1)
    write(api, "POST S/periods")

    assert tried == {route for route in ROLES if not route.startswith("GET")} - {
        f"POST {S}/predict"
    }
    assert [period.decisions for period in verified(stream, content=True).periods] == [4, 0]
    assert len(stream.owner.ok("GET", "/webhooks")["webhooks"]) == 0
    assert stream.owner.ok("GET", "/gold")["gold"] == []


@pytest.mark.parametrize("way", WAYS)
def test_each_background_jobs_writes(service, clock, way):
    store, monitor = service.store, Monitor(service.store)
    stream = make_stream(service, rate=0.5, requests_per_day=1, keep_days=1)
    step(service, stream, [{"id": n} for n in range(100)])
    request_review(store, stream, "0")
    faults = Faults(store.database, way, lambda: True)
    clock.advance(2 * 86_400)
    for job in (
        lambda: draw_all(store, local_randomness),
        lambda: queue_requests(store),
        lambda: catch_up(store, stream),
        monitor.look,
        lambda: expire(store),
    ):
        before = faults.failed
        faults.retrying(job)
        assert faults.failed > before
    with live_server(service) as url, Api(url) as api:
        served = StreamApi(api, "s", api.ok("GET", "/v1/streams/s"))
        report = verified(served)
        alarms = [alarm["kind"] for alarm in served.owner.ok("GET", "/alarms")["alarms"]]
    assert (report.draws, report.erasures, alarms) == (1, 1, ["silence"])


@pytest.mark.parametrize("way", WAYS)
def test_signing_in_and_out(stream, service, way):
    faults, link = Faults(service.store.database, way, in_a_request), stream.invite()
    with httpx.Client(base_url=stream.api.url, verify=False, timeout=PATIENCE) as browser:
        reply = faults.retrying(lambda: browser.post(link))
        if way == "saved":  # a link works once, even if the reply to that once is lost
            assert (reply.status_code, "for a new one" in reply.text) == (404, True)
            browser.post(stream.invite())
        (session,) = browser.cookies.values()
        signed_in, headers = dict(browser.cookies), {"X-CSRF-Token": csrf_token(session)}
        assert browser.get("/streams/s/review").status_code == 200
        faults.retrying(lambda: browser.post("/signout", headers=headers))
        browser.cookies = signed_in
        assert (browser.get("/streams/s/review").status_code, faults.failed) == (401, 2)


@pytest.mark.parametrize("write", [0, 1], ids=["the claim", "the result"])
@pytest.mark.parametrize("way", WAYS)
def test_a_webhooks_writes(stream, service, clock, cleanup, way, write):
    hook = cleanup.enter_context(endpoint())
    stream.owner.ok("POST", "/webhooks", {"url": hook.url, "events": ["labels"]})
    stream.record("first")
    faults = Faults(service.store.database, way, lambda: "webhooks" in thread_name())
    faults.left = write
    stream.rate()
    eventually(lambda: faults.failed)
    stream.record("second")
    stream.rate()

    def delivered():
        clock.advance(1)  # until the claim runs out
        return not stream.owner.ok("GET", "/webhooks")["webhooks"][0]["lag"]

    eventually(delivered)
    messages = dict.fromkeys((headers["webhook-id"], body) for headers, body in hook.received)
    labels = [label for _, body in messages for label in json.loads(body)["data"]["labels"]]
    assert [label["input"] for label in labels] == ["first", "second"]


@pytest.mark.parametrize("way", WAYS)
def test_the_beacons_writes(service, clock, cleanup, way):
    beacon, stream = cleanup.enter_context(relay()), make_stream(service, randomness="drand")
    step(service, stream, [{}] * 3)
    drawer = BeaconDrawer(service.store, CHAIN, beacon.url, margin_seconds=30)
    faults = Faults(service.store.database, way, lambda: True)
    faults.retrying(drawer.look)  # commits to a round
    clock.advance(60)
    faults.retrying(drawer.look)  # draws from it
    assert faults.failed >= 2
    lines = b"".join(export_logs(service.store, stream, False)).splitlines(keepends=True)
    assert verify(lines, stream.signer.verifier, (), CHAIN).draws == 1
    assert len(replay(service.store, "s")) == 3
