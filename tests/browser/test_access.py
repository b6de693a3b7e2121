"""Every page for every reader, and behind a proxy."""

import http.client
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from afterdraw.access.signin import owner_link
from tests.support.api import Api
from tests.support.chats import FORMATS
from tests.support.live import eventually
from tests.support.pages import click, go, press, shows
from tests.support.processes import ServerProcess, free_port

PREFIX = "/ops/review"
QUESTIONS = [
    {"name": "good", "type": "binary"},
    {"name": "fix", "type": "correction"},
    {"name": "note", "type": "text"},
    *({"name": t, "type": t, "required": False} for t in ("scale", "number", "steps")),
    *(
        {"name": t, "type": t, "required": False, "options": ["a", "b"]}
        for t in ("choice", "choices")
    ),
]


@pytest.mark.parametrize(("scheme", "width"), [("light", 1280), ("dark", 360)])
def test_axe_finds_no_serious_violation_and_no_page_overflows(
    api, service, new_page, scheme, width
):
    rubric = {"guidelines": "Be fair.", "questions": QUESTIONS}
    stream = api.stream(
        rubric=rubric, second_share=1, gold_share=0, boosts=[{"rate": 1, "model": "m"}]
    )
    api.stream("empty")
    episode = {"id": 1, "output": {"steps": [{"frame": "@ .", "action": n} for n in range(3)]}}
    api.stream("episodes").record(episode)
    decision = {"input": FORMATS["anthropic"], "output": "a\u200b **b**", "model": "m", "proxy": 1}
    stream.record(*(decision | {"id": i} for i in range(40)))
    stream.rate(lambda task: {"good": False})
    stream.rate(rater=stream.client("rater"))
    stream.owner.ok("POST", "/gold", {"decision_id": "0", "answers": {"good": True}})
    stream.record(decision)
    eventually(lambda: stream.owner.ok("GET", "/alarms")["alarms"])
    page, faults = new_page(color_scheme=scheme, viewport={"width": width, "height": 740}), []

    def check(path=None, ready="main"):
        if path:
            page.goto(api.url + path)
        page.wait_for_selector(ready)
        page.wait_for_load_state()
        page.evaluate("for (const fold of document.querySelectorAll('details')) fold.open = true")
        for violation in Axe().run(page).response["violations"]:
            if violation["impact"] in ("serious", "critical"):
                faults.append(
                    (page.url, violation["id"], [n["html"][:99] for n in violation["nodes"]])
                )
        if page.evaluate("document.documentElement.scrollWidth") > width:
            faults.append((page.url, "overflows"))

    check("/")
    check(f"/signin/{owner_link(service.store)}")
    click(page, "Sign in")
    check(ready="table")
    for name in (
        "",
        "/raters",
        "/training",
        "/settings",
        "/planner",
        "/decision?id=1",
        "/decision?id=none",
    ):
        check(f"/streams/s{name}")
    check("/streams/episodes/review", ready=".player")
    check("/streams/empty")
    check("/streams/empty/review", ".idle")
    check("/streams/s/rubric", "#preview form")
    page.goto(f"{api.url}/streams/s/connect")
    click(page, "Make learner token")
    check(ready="#learner pre")
    check("/streams/s/review", ".task")
    press(page, "2", "?")
    check(ready="dialog[open]")
    assert faults == []


def test_a_phone_needs_no_keyboard(stream, new_page):
    stream.record("first", "second")
    page = new_page(
        stream.invite(), viewport={"width": 360, "height": 700}, has_touch=True, is_mobile=True
    )
    shows(page, "first")
    page.get_by_label("Bad").tap()
    page.get_by_role("button", name="Submit").tap()
    shows(page, "second")
    assert stream.feed("labels")[0]["score"] == 0


def proxy_to(port, strips, strays):
    class Proxy(BaseHTTPRequestHandler):
        def forward(self):
            if not self.path.startswith(f"{PREFIX}/"):
                strays.append(self.path)
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            upstream = http.client.HTTPConnection("127.0.0.1", port)
            path = self.path.removeprefix(PREFIX) if strips else self.path
            upstream.request(self.command, path, body, dict(self.headers))
            reply = upstream.getresponse()
            self.send_response_only(reply.status)
            for header in reply.getheaders():
                self.send_header(*header)
            self.end_headers()
            self.wfile.write(reply.read())
            upstream.close()

        do_GET = do_POST = do_PATCH = forward  # noqa: N815

    return ThreadingHTTPServer(("127.0.0.1", 0), Proxy)


@pytest.mark.parametrize("strips", [True, False], ids=["stripping", "passing"])
def test_case_24_behind_a_proxy_everything_stays_under_the_prefix(
    tmp_path, new_page, cleanup, strips
):
    port, strays = free_port(), []
    proxy = cleanup.enter_context(proxy_to(port, strips, strays))
    threading.Thread(target=proxy.serve_forever, daemon=True).start()
    cleanup.callback(proxy.shutdown)
    public = f"http://127.0.0.1:{proxy.server_port}{PREFIX}"
    server = cleanup.enter_context(ServerProcess(tmp_path / "d", port, public_url=f"{public}/"))
    stream = cleanup.enter_context(Api(server.url)).stream()
    stream.record({"id": "a/b?", "output": "first"})
    assert stream.invite().startswith(f"{public}/signin/")

    page, deep_link = new_page(), f"{public}/streams/s/decision?id=a%2Fb%3F"
    page.goto(deep_link)
    expect(page.get_by_role("heading", name="You are signed out")).to_be_visible()
    page.goto(server.owner_link)
    click(page, "Sign in")
    page.wait_for_url(deep_link)
    go(page, "Review")
    shows(page, "first")
    press(page, "2", "Enter")
    expect(page.get_by_text("Nothing waits for review")).to_be_visible()
    for name in ("Dashboard", "Raters", "Rubric", "Training", "Connect", "Planner", "Settings"):
        go(page, name)
        expect(page).to_have_title(f"{name} · s · afterdraw")
        addresses = page.evaluate(
            "[...document.querySelectorAll('[href], [src]')].map(e => e.href ?? e.src)"
        )
        assert [address for address in addresses if not address.startswith(public)] == []
    click(page, "Save alarms")
    expect(page.locator("#notice")).to_contain_text("Saved")
    assert [cookie["path"] for cookie in page.context.cookies()] == [PREFIX]
    click(page, "Sign out")
    expect(page).to_have_url(f"{public}/")
    assert strays == []
