import pytest
from playwright.sync_api import expect

from tests.support.api import Api
from tests.support.live import eventually
from tests.support.pages import go, press, shows


def test_a_link_leads_to_the_first_task_and_the_keyboard_does_the_rest(stream, new_page):
    stream.record("first", "second", "third", "fourth")
    page = new_page(stream.invite())
    shows(page, "first")
    press(page, "Enter")
    expect(page.locator("#notice")).to_contain_text("Is the output good?")
    press(page, "1", "Enter")
    shows(page, "second")
    press(page, "2", "Tab")
    page.keyboard.type("2nd")
    press(page, "Control+Enter")
    shows(page, "third")
    press(page, "s")
    shows(page, "fourth")
    press(page, "x", "Enter")
    shows(page, "third")
    expect(page.locator("#counts")).to_have_text("1 waiting · 3 done today")
    assert [(row["input"], row["status"], row["answers"]) for row in stream.feed("labels")] == [
        ("first", "rated", {"good": True}),
        ("second", "rated", {"good": False, "correction": "2nd"}),
        ("fourth", "unjudgeable", {}),
    ]


def test_a_number_question_takes_typing_at_once(api, new_page):
    stream = api.stream(rubric={"questions": [{"name": "n", "type": "number", "max": 10}]})
    stream.record("only")
    page = new_page(stream.invite())
    shows(page, "only")
    page.keyboard.type("75\n")
    expect(page.locator("#notice")).to_contain_text("from 0 to 10")
    press(page, "Backspace")
    page.keyboard.type(".5\n")
    expect(page.get_by_text("Nothing waits for review")).to_be_visible()
    assert stream.feed("labels")[0]["score"] == 0.75


def test_case_2_a_waiting_rater_gets_the_task_and_a_late_one_is_told(stream, new_page, clock):
    stream.record("the last")
    a = new_page(stream.invite("a"))
    shows(a, "the last")
    b = new_page(stream.invite("b"))
    expect(b.get_by_text("is with other raters")).to_be_visible()
    clock.advance(601)
    shows(b, "the last")
    press(b, "2", "Enter")
    expect(b.get_by_text("Nothing waits for review")).to_be_visible()
    press(a, "1", "Enter")
    expect(a.locator("#notice")).to_contain_text("Another rater has answered this task")
    assert [label["score"] for label in stream.feed("labels")] == [0]


def test_the_owners_link_works_once_and_signing_out_ends_the_session(process, new_page):
    page = new_page(process.owner_link)
    expect(page.get_by_role("heading", name="Streams")).to_be_visible()
    page.get_by_role("button", name="Sign out").click()
    expect(page.get_by_role("heading", name="You are signed out")).to_be_visible()
    page.goto(process.owner_link)
    expect(page.get_by_text("This link has been used")).to_be_visible()


def test_case_3_a_lost_reply_and_a_held_key_give_one_label(stream, new_page):
    stream.record("first", "second")
    page = new_page(stream.invite())
    shows(page, "first")
    page.route("**/v1/**", lambda route: (route.fetch(), route.abort()), times=1)
    press(page, "1", "Enter")
    expect(page.locator("#notice")).to_contain_text("Not saved")
    shows(page, "first")
    page.keyboard.down("1")
    page.keyboard.down("Enter")
    shows(page, "second")
    for key in ["1", "Enter"] * 10:
        page.keyboard.down(key)  # repeats, as it was never let go
    assert page.locator("#desk :checked").count() == 0
    assert [label["input"] for label in stream.feed("labels")] == ["first"]


def test_case_4_a_draft_survives_a_dead_server_and_a_reload(process, new_page, cleanup):
    stream = cleanup.enter_context(Api(process.url)).stream()
    stream.record("first")
    page = new_page(stream.invite())
    shows(page, "first")
    press(page, "2", "c")
    page.keyboard.type("hard-won words")
    process.kill()
    press(page, "Control+Enter")
    expect(page.locator("#notice")).to_contain_text("Not saved. The server did not answer.")
    process.start()
    page.reload()
    expect(page.get_by_label("Comment")).to_have_value("hard-won words")
    press(page, "Enter")
    expect(page.get_by_text("Nothing waits for review")).to_be_visible()
    assert stream.feed("labels")[0]["answers"] == {"good": False, "comment": "hard-won words"}
    assert page.evaluate("localStorage.length") == 0


def test_case_6_an_open_task_keeps_its_rubric_when_the_owner_edits_it(stream, new_page):
    stream.record("before")
    rater = new_page(stream.invite())
    shows(rater, "before")
    owner = new_page(stream.invite(roles=["owner"]))
    go(owner, "Rubric")
    go(owner, "One to five")
    owner.get_by_label("Best").first.fill("3")
    owner.get_by_role("button", name="Add a question").click()
    expect(owner.locator("#preview")).to_contain_text("Question 3")
    added = owner.locator("[data-item]").last
    added.get_by_label("Type").select_option("choice")
    added.get_by_label("Name in labels").fill("tone")
    added.get_by_label("Options").fill("warm\ncold")
    added.get_by_role("button", name="Move up").click()
    expect(owner.locator("#preview .option > span")).to_have_text(["1", "2", "3", "warm", "cold"])
    owner.get_by_role("button", name="Save as version 2").click()
    expect(owner.get_by_role("heading", name="Version 2")).to_be_visible()

    stream.record("after")
    rater.reload()
    shows(rater, "before")
    press(rater, "1", "Enter")
    shows(rater, "after")
    press(rater, "Numpad2", "Numpad2", "NumpadEnter")
    labels = eventually(lambda: (rows := stream.feed("labels"))[1:] and rows)
    assert [(row["rubric_version"], row["score"]) for row in labels] == [(1, 1), (2, 0.5)]
    assert labels[1]["answers"] == {"quality": 2, "tone": "cold"}


def test_case_22_typing_in_a_comment_does_nothing_else(stream, new_page):
    stream.record("first", "second")
    page = new_page(stream.invite())
    shows(page, "first")
    press(page, "1", "c")
    page.keyboard.type("2 six boxes, u? m j\nok")
    assert stream.status()["labelled"] == 0
    press(page, "Escape", "Enter")
    shows(page, "second")
    assert stream.feed("labels")[0]["answers"] == {
        "good": True,
        "comment": "2 six boxes, u? m j\nok",
    }
    for _ in range(4):  # nor can stray letters outside it give a score
        press(page, "x", "s")
        shows(page, "second")
    assert stream.status()["labelled"] == 1


def test_undo_replaces_the_last_answer(stream, new_page):
    stream.record("first", "second")
    page = new_page(stream.invite())
    for keys, then in ((["1", "Enter"], "second"), (["u"], "first"), (["2", "Enter"], "second")):
        expect(page.locator(".task")).to_be_visible()
        press(page, *keys)
        shows(page, then)
    assert [(row["revision"], row["score"]) for row in stream.feed("labels")] == [(1, 1), (2, 0)]


def test_the_lease_renews_while_the_rater_is_active(stream, new_page, clock):
    stream.record("first")
    page = new_page(stream.invite())
    shows(page, "first")
    clock.advance(500)
    page.evaluate("const now = Date.now; Date.now = () => now() + 500_000; null")
    with page.expect_response("**/renew"):
        page.mouse.move(10, 10)
    clock.advance(500)
    assert stream.rater.ok("POST", "/reviews/next") is None


@pytest.mark.parametrize(
    ("question", "output", "keys", "answer"),
    [
        ({"type": "scale", "max": 10}, 0, "0", 10),
        ({"type": "choices", "options": ["a", "b", "c"]}, 0, "1322", ["a", "c"]),
        ({"type": "choices", "options": ["a", "b"]}, 0, "", []),
        ({"type": "steps"}, {"steps": list("wxyz")}, "12a", [True, False, True, True]),
        ({"type": "comparison"}, ["worse", "better"], None, "second"),
    ],
)
def test_each_type_is_answered_by_key(api, new_page, question, output, keys, answer):
    stream = api.stream(rubric={"questions": [question | {"name": "q"}]})
    stream.record({"output": output})
    page = new_page(stream.invite())
    first = page.locator(".judged .content").first.inner_text()
    page.keyboard.type(f"{(1 if first == 'better' else 2) if keys is None else keys}\n")
    assert eventually(lambda: stream.feed("labels"))[0]["answers"] == {"q": answer}


def test_a_correction_starts_from_the_output(stream, new_page):
    reply = {"choices": [{"message": {"role": "assistant", "content": "Ten day"}}]}
    stream.record({"output": reply}, {"output": {"n": 2**53 + 1}}, "left alone")
    page = new_page(stream.invite())
    for start, keys in [
        ("Ten day", ["End", "s"]),
        (f'{{\n  "n": {2**53 + 1}\n}}', ["Control+End", "Space"]),
        ("left alone", []),
    ]:
        expect(page.locator("#desk :checked, #desk[aria-busy]")).to_have_count(0)
        expect(page.locator(".task")).to_be_visible()
        press(page, "2", "e")
        expect(page.locator("textarea").first).to_have_value(start)
        press(page, *keys, "Control+Enter")
    expect(page.get_by_text("Nothing waits for review")).to_be_visible()
    corrections = [row["answers"].get("correction") for row in stream.feed("labels")]
    assert corrections == ["Ten days", {"n": 2**53 + 1}, None]
