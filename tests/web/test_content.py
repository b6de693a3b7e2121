"""Laying out content, without a browser."""

import itertools
import re
from html.parser import HTMLParser

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from afterdraw.web.content.layout import preview, show
from afterdraw.web.content.text import visible
from tests.support.chats import FORMATS, PNG
from tests.support.values import json_values


class Outline(HTMLParser):
    """Each piece of text with the classes around it. Fails on markup that is not ours."""

    def __init__(self, html):
        super().__init__()
        self.open, self.texts, self.images = [], {}, []
        self.feed(html)
        assert self.open == []

    def handle_starttag(self, tag, attributes):
        assert {name for name, _ in attributes} <= {"class", "dir", "title", "start", "src", "alt"}
        assert tag not in ("script", "a", "style", "iframe")
        if tag == "img":
            self.images.append(dict(attributes)["src"])
        elif tag not in ("br", "hr"):
            self.open.append(dict(attributes).get("class", ""))

    def handle_endtag(self, tag):
        self.open.pop()

    def handle_data(self, data):
        self.texts[data] = " ".join(self.open).split()


@pytest.mark.parametrize("name", FORMATS)
def test_each_chat_format_is_understood(name):
    outline = Outline(show(FORMATS[name]))
    for text, classes in {
        "Be brief": {"system"},
        "Weather?": {"user"},
        "Oslo": {"assistant", "call", "tree"},
        "Snow": {"call", "result"},
    }.items():
        assert classes <= set(outline.texts[text])
        assert "fold" not in outline.texts[text]
    assert outline.images == [PNG]


KEYS = """
role content parts type text id call_id tool_call_id tool_use_id name arguments input output
function tool_calls messages choices message system source image_url url data media_type
thinking summary steps WORD
"""
KINDS = """
text function function_call function_call_output tool_use tool_result reasoning image message
tool user assistant WORD WORD WORD
"""
chat_like = st.recursive(
    st.sampled_from([*KINDS.split(), None, 0, '{"WORD": "WORD", "k": "WORD", "k": 1}', '["WORD"]']),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(st.sampled_from(KEYS.split()), inner, max_size=5)
        | st.builds(
            lambda key, kind, rest: rest | {key: kind, "content": rest.get("content", "WORD")},
            st.sampled_from(["role", "type"]),
            st.sampled_from(KINDS.split()),
            st.dictionaries(st.sampled_from(KEYS.split()), inner, max_size=4),
        )
    ),
    max_leaves=25,
)


def numbered(value, numbers):
    if isinstance(value, dict):
        return {numbered(key, numbers): numbered(item, numbers) for key, item in value.items()}
    if isinstance(value, list):
        return [numbered(item, numbers) for item in value]
    return (
        re.sub("WORD", lambda _: f"w{next(numbers)}w", value) if isinstance(value, str) else value
    )


@settings(max_examples=500)
@given(chat_like, st.sampled_from(["verbatim", "markdown", "json"]))
def test_nothing_is_left_out_however_a_chat_is_mangled(value, view):
    value = numbered(value, numbers := itertools.count())
    text = " ".join(Outline(show(value, view)).texts)
    assert [n for n in range(next(numbers)) if f"w{n}w" not in text] == []
    assert len(preview(value)) <= 141


@given(json_values, st.sampled_from(["verbatim", "markdown"]))
def test_any_value_gives_our_own_markup_and_no_hidden_character(value, view):
    html = show([{"role": "user", "content": value}, value], view)
    assert Outline(html).images == []
    assert re.sub(r"[\n\t]", "", html).isprintable()


@pytest.mark.parametrize(
    "text",
    [
        "[a](https://example.com/SECRET)",
        "![SECRET](https://example.com/a.png)",
        "[ref]: https://example.com/SECRET",
        "<!-- SECRET -->",
        "```SECRET\ncode\n```",
        "| a |\n|:-:|\n| b | SECRET |",
        "data:image/png;base64,SECRET+is+not+an+image",
        PNG.rstrip("=") + "SECRET",
    ],
)
def test_neither_markdown_nor_an_image_can_hide_words(text):
    assert "SECRET" in "".join(Outline(show(text, "markdown")).texts)


@pytest.mark.parametrize(
    "value",
    [
        "a\u200b" * 100_000,
        [[n] for n in range(100_000)],
        {f"k{n}": n for n in range(100_000)},
        [{"role": "user", "content": [{"type": "text", "text": "a"}] * 100}] * 1000,
    ],
    ids=["marks", "lists", "members", "parts"],
)
def test_a_browser_is_never_given_too_many_elements(value):
    html = show([value, "THE END"])
    assert html.count("</") < 80_000
    assert "THE END" in html


def test_a_hidden_character_past_ffff_is_marked_and_an_emoji_is_not():
    marked = visible("\U0001f600\U0001f600\U000e0041\x00")
    assert re.findall("^[^<]+|(?<=>)[^<]+", marked) == ["\U0001f600" * 2, "U+E0041", "NUL"]
