import json
import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from afterdraw import jsontext
from tests.support.values import json_values


@given(json_values)
def test_any_value_is_dumped_as_strict_json_and_flagged_if_it_changed(value):
    data = jsontext.dump_row({"value": value})
    row = json.loads(data.decode(), parse_constant=pytest.fail)
    assert row["sanitized"] == (row["value"] != value)


@given(json_values)
def test_a_value_is_the_same_as_itself_in_any_spelling(value):
    stored = jsontext.load(jsontext.dump_exact(value))
    assert jsontext.same(stored, json.loads(json.dumps(stored, indent=1, sort_keys=True)))


@pytest.mark.parametrize(
    ("a", "b"),
    [(True, 1), (0, False), ("1", 1), ([], {}), ([1], [1, 1]), ({"a": None}, {}), (math.nan, None)],
)
def test_values_that_differ(a, b):
    assert not jsontext.same(a, b)
    assert not jsontext.same({"k": [a]}, {"k": [b]})


@given(st.sets(st.text("\ud800\ud801\ufffd#1", max_size=3)))
def test_sanitizing_keys_hides_no_member(keys):
    value = {key: number for number, key in enumerate(keys)}
    assert sorted(json.loads(jsontext.dump(value)).values()) == sorted(value.values())


@given(json_values, st.booleans(), st.integers(0, 99), st.sampled_from(["", *'\\"0e-.,\x0c']))
def test_reading_agrees_with_the_standard_module_on_any_text(value, escaped, place, noise):
    text = json.dumps(value, ensure_ascii=escaped)
    data = jsontext.to_bytes(text[:place] + noise + text[place:])

    def outcome(read):
        try:
            return repr(read(data))
        except ValueError:
            return None

    assert outcome(jsontext.load) == outcome(lambda data: json.loads(jsontext.to_text(data)))
