import json
from unittest.mock import patch

import pytest
from hypothesis import given
from hypothesis import strategies as st

from afterdraw import jsontext
from afterdraw.log import intake
from afterdraw.problems import Invalid, TooLarge
from afterdraw.settings import Settings
from afterdraw.web.api.decisions import Decision
from tests.support.values import json_values

LIMITS = Settings()
GOOD = b'{"input": 1, "output": 2}'


def contents(body, limits=LIMITS):
    return [decision.content for decision in intake.read_batch(body, limits).decisions]


def as_array(items):
    return b"[ " + b" ,\n".join(items) + b" ]\n"


FORMS = pytest.mark.parametrize(("join", "unit"), [(b"\n".join, "line"), (as_array, "item")])


def test_the_described_fields_are_the_accepted_ones():
    assert set(Decision.model_fields) == intake.FIELDS


@given(st.lists(json_values, max_size=8), st.booleans(), st.integers(0, 50))
def test_both_forms_keep_each_decisions_own_bytes(values, ascii_only, slack):
    sent = [
        json.dumps({"input": v, "output": 0}, ensure_ascii=ascii_only).encode(
            errors="surrogatepass"
        )
        for v in values
    ]
    tight = Settings(max_decision_bytes=max(map(len, sent), default=1) + slack)
    assert contents(b"\n".join(sent), tight) == contents(as_array(sent), tight) == sent


def test_lines_as_people_save_them():
    body = b"\xef\xbb\xbf\r\n" + GOOD + b"\r\n\r\n \t\r\n" + GOOD + b"\r\n\n"
    assert contents(body) == [GOOD, GOOD]
    with pytest.raises(Invalid) as refusal:
        contents(body + b"{")
    assert refusal.value.members == {"line": 7}


def test_a_line_separator_inside_a_string_is_not_a_new_line():
    line = '{"input": "a\u2028b\x85c", "output": 2}'.encode()
    assert contents(line) == [line]


@FORMS
@pytest.mark.parametrize(
    ("bad", "field", "words"),
    [
        (b'{"input": 1}', "output", "missing"),
        (b'{"output": 1}', "input", "missing"),
        (b'{"input": 1, "output": 2, "user": 3}', "user", "`metadata`"),
        (b'{"input": 1, "output": 2, "id": ""}', "id", "printable"),
        (b'{"input": 1, "output": 2, "id": true}', "id", "printable"),
        (b'{"input": 1, "output": 2, "id": 1.5}', "id", "printable"),
        (b'{"input": 1, "output": 2, "id": "%b"}' % (b"x" * 201), "id", "200"),
        (b'{"input": 1, "output": 2, "model": 3}', "model", "printable"),
        (b'{"input": 1, "output": 2, "proxy": 1.01}', "proxy", "0 to 1"),
        (b'{"input": 1, "output": 2, "proxy": true}', "proxy", "0 to 1"),
        (b'{"input": 1, "output": 2, "metadata": []}', "metadata", "object"),
        (b'"text"', None, "object"),
        (b'{"input": 1, "output": }', None, "column 24"),
        (b'{"input": 1, "output": %b}' % (b"9" * 4301), None, "4,300 digits"),
        (b'{"input": 1, "output": %b}' % (b"[" * 200 + b"]" * 200), None, "200 deep"),
        (b'{"input": 1, "output": %b}' % (b"[" * 100_000), None, "200 deep"),
    ],
    ids=lambda value: str(value)[:50],
)
def test_a_refusal_names_the_place_and_the_field(join, unit, bad, field, words):
    with pytest.raises(Invalid, match=words) as refusal:
        contents(join([GOOD, bad, GOOD]))
    assert (refusal.value.members[unit], refusal.value.members.get("field")) == (2, field)


@FORMS
def test_the_limits_are_exact(join, unit):
    limits = Settings(max_decision_bytes=len(GOOD), max_batch_decisions=3)
    assert len(contents(join([GOOD] * 3), limits)) == 3
    with pytest.raises(TooLarge, match="at most 3 decisions"):
        contents(join([GOOD] * 4), limits)
    for output in (b"22", b'"long"', b"[1, 2, 3]", b"-Infinity", '"é"'.encode()):
        with pytest.raises(TooLarge) as refusal:
            contents(join([GOOD, GOOD.replace(b"2", output), GOOD]), limits)
        assert refusal.value.members == {unit: 2, "limit": "bytes", "maximum": len(GOOD)}
    assert contents(join([GOOD.replace(b"2", b"[" * 199 + b"]" * 199)]))
    assert contents(join([GOOD.replace(b"2", b'"' + b"[" * 999 + b'"')]))


@pytest.mark.parametrize(
    "body", [b"[", b"[%b", b"[%b,]", b"[%b %b]", b"[%b]]", b"[%b] x", b"[,]", b"\xff", b'["\xff"]']
)
def test_a_broken_batch_is_refused(body):
    with pytest.raises(Invalid):
        contents(body.replace(b"%b", GOOD))


@pytest.mark.parametrize(
    ("read", "body", "words"),
    [
        (
            intake.read_batch,
            b'\n[%b,\n%b,\n{"input": "a\tb"}]',
            "line 4, column 13: Invalid control character\\.",
        ),
        (intake.read_batch, b'{"decisions": [%b]}', "bare JSON array"),
        (intake.read_decision, b"[%b]", "decisions/batch"),
        (intake.read_decision, b"%b\n%b", "decisions/batch"),
        (intake.read_decision, b"\x1f\x8b\x08", "Content-Encoding: gzip"),
    ],
)
def test_common_mistakes_get_their_cure(read, body, words):
    with pytest.raises(Invalid, match=words):
        read(body.replace(b"%b", GOOD), LIMITS)


@given(st.lists(json_values, min_size=1, max_size=4), st.integers(0, 300), st.integers(30, 200))
def test_measuring_brackets_first_changes_no_outcome(values, cut, most_bytes):
    values += ['"[{\\', '\\"]}', json.loads("[" * cut + "0" + "]" * cut)][cut % 3 :]
    items = [json.dumps({"input": value, "output": 0}).encode() for value in values]
    limits = Settings(max_decision_bytes=most_bytes * 5, max_depth=100)

    def outcome(body):
        try:
            return contents(body, limits)
        except (Invalid, TooLarge) as refusal:
            return refusal.members.get("item") or refusal.members.get("line")

    for body in (as_array(items), b"\n".join(items), b"\n".join(items)[: -cut - 1]):
        expected = outcome(body)
        with patch.multiple(jsontext, _LONG=0, _MANY_BRACKETS=0):
            assert outcome(body) == expected
