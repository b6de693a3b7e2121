import re
import subprocess
from functools import partial

from playwright.sync_api import expect

from afterdraw.access.signin import owner_link
from tests.support.api import Api
from tests.support.live import eventually
from tests.support.pages import click, go
from tests.support.processes import ServerProcess, clean_environment


def owner_page(api, service, new_page, path, **options):
    page = new_page(f"{api.url}/signin/{owner_link(service.store)}", **options)
    page.goto(api.url + path)
    return page


def test_from_the_owners_link_to_a_first_estimate_without_a_terminal(process, new_page):
    page = new_page(process.owner_link)
    page.get_by_label("Name").fill("My Bot")
    page.get_by_label("Share to review").fill("100")
    click(page, "Create stream")
    expect(page.locator("#notice")).to_contain_text("Name")
    page.get_by_label("Name").fill("bot")
    click(page, "Create stream")
    expect(page.get_by_role("heading", name="No decisions yet")).to_be_visible()
    page.wait_for_load_state()

    go(page, "Connect your learner")
    click(page, "Make learner token")
    page.get_by_label("post one here").fill("2+2")
    page.get_by_label("Output").fill("<b>5</b>")
    click(page, "Post decision")
    expect(page.locator("#notice")).to_contain_text("Committed")
    page.get_by_label("Rater\N{RIGHT SINGLE QUOTATION MARK}s name").fill("a rater")
    click(page, "Make invitation link")
    expect(page.locator("#rater pre")).to_contain_text("/signin/")
    rater = new_page(page.locator("#rater pre").inner_text())

    go(page, "Dashboard")
    expect(page.get_by_role("heading", name="Too little to tell yet")).to_be_visible()
    expect(rater.locator(".judged")).to_contain_text("<b>5</b>")
    rater.keyboard.type("2\n")
    expect(page.get_by_role("heading", name="1 of 1 decision was bad")).to_be_visible()
    go(page, "<b>5</b>")
    expect(page.locator(".review")).to_contain_text("a rater")
    page.get_by_label("Decision id").fill("unknown/id?")
    click(page, "Look up")
    expect(page.get_by_role("heading", name="No decision has this id")).to_be_visible()


def test_the_snippets_work_as_copied_until_the_token_is_revoked(api, service, stream, new_page):
    permissions = ["clipboard-read", "clipboard-write"]
    page = owner_page(api, service, new_page, "/streams/s/connect", permissions=permissions)
    click(page, "Make learner token")
    clipboard = partial(page.evaluate, "navigator.clipboard.readText()")
    for name, program in (("curl", "bash"), ("Python", "python")):
        before = clipboard()
        page.get_by_role("button", name=f"Copy {name}", exact=True).click()
        eventually(lambda before=before: clipboard() != before)
        command = [program, "-c", clipboard()]
        subprocess.run(command, env=clean_environment(), check=True, capture_output=True)
    assert stream.status()["decisions"] == 2
    page.on("dialog", lambda dialog: dialog.accept())
    click(page, "Revoke")
    expect(page.get_by_role("button", name="Revoke")).to_have_count(0)
    assert (
        b"revoked" in subprocess.run(command, env=clean_environment(), capture_output=True).stderr
    )


def test_settings_survive_a_round_trip_through_the_page(api, service, stream, new_page):
    stream.record(1)
    page = owner_page(api, service, new_page, "/streams/s/settings")
    page.locator("[name=rate]").fill("0.07")
    page.locator("[name=reviews_per_day]").fill("50")
    click(page, "Add a boost")
    page.locator("[data-item] [name=rate]").fill("50")
    page.get_by_label("Metadata has").fill('{"user": 9007199254740993}')
    for _ in range(2):
        click(page, "Save sampling")
        expect(page.locator("#notice")).to_contain_text("Saved")
        info = stream.owner.ok("GET", "")
        assert (info["rate"], info["reviews_per_day"]) == (0.0007, 50)
        assert info["boosts"][0]["metadata"] == {"user": 2**53 + 1}
        page.reload()

    page.get_by_label("Tolerance").fill("")
    click(page, "Save alarms")
    eventually(lambda: stream.owner.ok("GET", "")["alarms"]["tolerance"] is None)
    page.get_by_label("Higher rate").fill("100")
    click(page, "Raise the rate")
    click(page, "End it now")
    expect(page.get_by_label("Higher rate")).to_be_visible()
    page.on("dialog", lambda dialog: dialog.accept())
    click(page, "Give up the backlog")
    expect(page.locator("#notice")).to_contain_text("new period")
    go(page, "Dashboard")
    go(page, "Earlier")
    expect(page.get_by_text("Period 1 of 2")).to_be_visible()

    go(page, "Planner")
    page.get_by_label("Decisions a day").fill("30000")
    page.get_by_label("Rate").fill("1")
    expect(page.locator("#live")).to_contain_text("300 reviews a day")
    expect(page.get_by_role("row", name="1 day")).to_contain_text("≤ 2%")


def test_an_alarm_is_shown_and_acknowledged_on_a_phone(api, service, stream, new_page):
    stream.record(*({"model": "a-long-model-name-" * 9, "output": "x" * 999} for _ in range(30)))
    stream.rate(lambda task: {"good": False})
    page = owner_page(api, service, new_page, "/streams/s", viewport={"width": 360, "height": 700})
    expect(page.locator(".alarm")).to_contain_text("Quality is below your tolerance")
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    click(page, "Acknowledge")
    expect(page.get_by_text("1 earlier alarm")).to_be_visible()


def test_an_auditor_sees_figures_and_no_content(stream, new_page):
    stream.record({"id": "PRIVATE", "output": "PRIVATE"})
    stream.rate(lambda task: {"good": False})
    page = new_page(stream.invite(roles=["auditor"]))
    expect(page.get_by_role("heading", name="1 of 1 decision was bad")).to_be_visible()
    assert "PRIVATE" not in page.content()
    assert page.goto(f"{page.url}/decision?id=PRIVATE").status == 403


def test_case_12_server_database_and_browser_in_three_zones(
    tmp_path, postgres, new_page, monkeypatch, cleanup
):
    """The tests' PostgreSQL runs on Kathmandu's time."""
    monkeypatch.setenv("TZ", "America/St_Johns")
    server = cleanup.enter_context(
        ServerProcess(tmp_path / "d", database_url=postgres.new_database())
    )
    stream = cleanup.enter_context(Api(server.url)).stream()
    stream.record(1)
    stream.rate(lambda task: {"good": False})
    committed = stream.feed("decisions")[0]["time"]
    instants = []
    for zone, offset in (("UTC", 0), ("Asia/Tokyo", 9)):
        page = new_page(stream.invite(roles=["owner"]), timezone_id=zone, locale="en-GB")
        time = page.locator(".decisions time")
        expect(time).to_have_attribute("datetime", committed)
        expect(time).to_contain_text(
            f"{(int(committed[11:13]) + offset) % 24:02}{committed[13:19]}"
        )
        instants.append(re.findall(r'(?:datetime|data-time)="(.*?)"', page.content()))
    assert instants[0] == instants[1]


def test_the_owner_revises_makes_gold_retracts_and_removes(api, service, stream, new_page):
    page = owner_page(api, service, new_page, "/streams/s/raters")
    page.on("dialog", lambda dialog: dialog.accept())
    page.get_by_label("Second ratings").fill("100")
    click(page, "Save")
    expect(page.locator("#notice")).to_contain_text("Saved")
    stream.record({"id": "disputed", "output": "words"})
    stream.rate(rater=stream.client("rater", name="lenient"))
    stream.rate(lambda task: {"good": False}, stream.client("rater", name="strict"))
    page.reload()
    go(page, "disputed")
    page.get_by_text("Give your own answer").click()
    page.get_by_label("Bad").check()
    click(page, "Revise label")
    expect(page.locator(".review")).to_contain_text(["lenient", "Revision", "strict"])
    click(page, "Add as gold")
    expect(page.locator("#notice")).to_contain_text("gold")

    go(page, "Raters")
    page.get_by_label("Whose").select_option(label="lenient")
    page.get_by_label("From").fill("2027-01-01T00:00")
    click(page, "Retract")
    expect(page.locator("#notice")).to_have_text("Retracted: 1.")
    page.get_by_role("row", name="lenient").get_by_role("button", name="Remove").click()
    expect(page.get_by_role("row", name="lenient")).to_contain_text("removed")
    click(page, "Retire")
    expect(page.get_by_role("button", name="Retire")).to_have_count(0)


def test_the_owner_downloads_labels_and_sees_lag_and_the_reward_model(
    api, service, stream, new_page
):
    stream.record(*["good", "bad"] * 15)
    stream.rate(lambda task: {"good": task["output"] == "good"})
    cursor = stream.trainer.ok("GET", "/labels", limit=10)["next"]
    stream.trainer.ok("POST", "/consumers/tuner/acknowledge", {"cursor": cursor})
    page = owner_page(api, service, new_page, "/streams/s")
    expect(page.get_by_text("which it had not seen")).to_contain_text(
        "guessing the mean gave 0.500"
    )
    go(page, "Training")
    expect(page.get_by_role("row", name="tuner")).to_contain_text("20")
    page.get_by_label("Format").select_option("csv")
    with page.expect_download() as download:
        click(page, "Download")
    assert download.value.suggested_filename == "s-all.csv"
    assert len(download.value.path().read_text().splitlines()) == 31
    page.get_by_label("Address").fill(f"{api.url}/healthz")
    click(page, "Add webhook")
    expect(page.locator("#secret pre")).to_contain_text("whsec_")


def test_the_owner_erases_by_id_and_by_metadata_and_sets_retention(api, service, stream, new_page):
    stream.record({"id": "a/b", "input": 1}, {"input": 2, "metadata": {"user": 7}}, {"input": 3})
    page = owner_page(api, service, new_page, "/streams/s/decision?id=a/b")
    page.on("dialog", lambda dialog: dialog.accept())
    click(page, "Erase this decision")
    page.wait_for_url("**/streams/s")
    go(page, "Settings")
    page.get_by_label("whose metadata holds").fill('{"user": 7}')
    click(page, "Erase them")
    expect(page.locator("#notice")).to_have_text("Erased: 1.")
    assert [row["input"] for row in stream.feed("decisions")] == [None, None, 3]
    page.get_by_label("Keep unselected").fill("7")
    click(page, "Save retention")
    eventually(lambda: stream.owner.ok("GET", "")["keep_unselected_days"] == 7)
