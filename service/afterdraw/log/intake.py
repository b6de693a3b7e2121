"""From the bytes that a learner sent to checked decisions. Nothing here touches the database."""

import codecs
import io
import json
import os
import re
from collections.abc import Iterator
from itertools import islice
from typing import Any, NamedTuple

from afterdraw import jsontext
from afterdraw.problems import Invalid, Problem, TooLarge, quoted
from afterdraw.protocol.entries import NO_PROXY
from afterdraw.settings import Settings
from afterdraw.shapes import MAX_NAME, is_key

FIELDS = frozenset({"id", "input", "output", "model", "proxy", "metadata"})

_COMPARED = FIELDS - {"id"} | {"sample"}
_new = tuple.__new__  # a named tuple's own constructor takes three times as long
_SPACE = b" \t\r\n"
_skip_blank = re.compile(rb"[ \t\r\n]*").match
_ARRAY = re.compile(rb"(?:\xef\xbb\xbf)?[ \t\r\n]*\[")


class NewDecision(NamedTuple):
    id: str
    content: bytes
    """Exactly what was sent, less the white space around it."""
    proxy: float
    model: str | None
    place: int
    """Its line or item in the batch, counted from 1."""


class Batch(NamedTuple):
    decisions: list[NewDecision]
    unit: str | None
    """What `place` counts: "line", "item", or None for a single decision."""

    @property
    def size(self) -> int:
        """About how much memory it holds."""
        return sum([len(decision.content) + 512 for decision in self.decisions])


def located(problem: Problem, unit: str | None, place: int) -> Problem:
    if unit is None:
        return problem
    detail = f"{unit.capitalize()} {place}: {problem.detail} Nothing in the batch was stored."
    return type(problem)(detail, **problem.members, **{unit: place})


def read_decision(body: bytes, limits: Settings) -> Batch:
    content = _trim(body)
    try:
        return Batch([_parse(content, 1, limits)], None)
    except Invalid as problem:
        if content.startswith(b"[") or "Extra data" in problem.detail:
            raise Invalid(f"{problem.detail} Post several to decisions/batch.") from None
        raise


def read_json(body: bytes, limits: Settings) -> tuple[bytes, Any]:
    """The content and the value of what will be part of one decision."""
    _check_size(content := _trim(body), limits)
    return content, jsontext.parse(content, limits.max_depth)


def read_batch(body: bytes, limits: Settings) -> Batch:
    """JSON Lines or a JSON array. A decision is an object, so the first byte tells which."""
    is_array = _ARRAY.match(body) is not None
    batch = Batch([], "item" if is_array else "line")
    decisions = (_read_array if is_array else _read_lines)(body, limits)
    batch.decisions.extend(islice(decisions, limits.max_batch_decisions))
    if next(decisions, None):
        raise TooLarge(f"A batch holds at most {limits.max_batch_decisions:,} decisions. Split it.")
    return batch


def _trim(data: bytes) -> bytes:
    return data.removeprefix(codecs.BOM_UTF8).strip(_SPACE)


def _read_lines(body: bytes, limits: Settings) -> Iterator[NewDecision]:
    lines = io.BytesIO(body)
    number = 0
    for line in lines:
        number += 1
        if content := _trim(line):
            try:
                yield _parse(content, number, limits)
            except Problem as problem:
                raise located(problem, "line", number) from None
        else:  # pass a whole run of blank lines at once
            start = lines.tell()
            number += body.count(b"\n", start, lines.seek(_after_space(body, start)))


def _read_array(body: bytes, limits: Settings) -> Iterator[NewDecision]:
    """Item by item, to keep each one's own bytes and never to build more than one at a time.

    Each is scanned within a window one decision long, so a longer one is never built. The window
    has a character for each byte, which gives the item's end, and its value too if it is ASCII.
    """
    window, offset = "", 0
    position, number = _after_space(body, body.index(b"[") + 1), 0
    more = not body.startswith(b"]", position)
    while more:
        number += 1
        try:
            try:
                value, length = _scan(window, position - offset)
            except jsontext.PARSE_ERRORS:
                window = _window(body, position, limits)
                offset, (value, length) = position, _scan_whole(window, body, position, limits)
            if (content := body[position : position + length]).isascii():
                jsontext.check_depth(value, content, limits.max_depth)
                yield check_decision(value, content, number)
            else:
                del value
                yield _parse(content, number, limits)
        except Problem as problem:
            raise located(problem, "item", number) from None
        position = _after_space(body, position + length)
        if more := body.startswith(b",", position):
            position = _after_space(body, position + 1)
    if not body.startswith(b"]", position) or _after_space(body, position + 1) < len(body):
        raise Invalid(
            f"After item {number} the array needs a comma, or a ] that ends the body.", item=number
        )


def _window(body: bytes, start: int, limits: Settings) -> str:
    data = body[start : start + limits.max_decision_bytes]
    if data and not (data := data[: jsontext.worth_reading(data, limits.max_depth)]):
        runs_on = len(body) - start > limits.max_decision_bytes
        raise _too_large(limits) if runs_on else jsontext.never_closed()
    return data.decode("latin-1")


def _after_space(body: bytes, position: int) -> int:
    match = _skip_blank(body, position)
    assert match is not None
    return match.end()


def _scan(window: str, start: int) -> tuple[Any, int]:
    value, end = jsontext.scan(window, start)
    return value, end - start


def _scan_whole(window: str, body: bytes, position: int, limits: Settings) -> tuple[Any, int]:
    try:
        return _scan(window, 0)
    except jsontext.PARSE_ERRORS as error:
        if position + len(window) < len(body) and jsontext.ran_out(error):
            raise _too_large(limits) from None
        if isinstance(error, json.JSONDecodeError):  # name the place in the body, not the window
            before = body[: position + error.pos].decode(errors="replace")
            error = json.JSONDecodeError(error.msg, before, len(before))
        raise jsontext.explain(error, limits.max_depth) from None


def _too_large(limits: Settings) -> TooLarge:
    return TooLarge(
        f"A decision holds at most {limits.max_decision_bytes:,} bytes. "
        "Post its beginning and its digest instead, so that it can still be reviewed.",
        limit="bytes",
        maximum=limits.max_decision_bytes,
    )


def _check_size(content: bytes, limits: Settings) -> None:
    if len(content) > limits.max_decision_bytes:
        raise _too_large(limits)


def _parse(content: bytes, place: int, limits: Settings) -> NewDecision:
    _check_size(content, limits)
    return check_decision(jsontext.parse(content, limits.max_depth), content, place)


def check_decision(value: Any, content: bytes, place: int) -> NewDecision:
    if type(value) is not dict:
        raise Invalid("A decision is a JSON object with `input` and `output`.")
    if not FIELDS.issuperset(value):
        name = next(key for key in value if key not in FIELDS)
        if len(value) == 1 and type(value[name]) is list:
            raise Invalid(
                "Send a batch as a bare JSON array, or as JSON Lines.", field=name[:MAX_NAME]
            )
        raise Invalid(
            f"A decision has no field {quoted(name)}. Put extra fields under `metadata`.",
            field=name[:MAX_NAME],
        )
    if "input" not in value or "output" not in value:
        name = "output" if "input" in value else "input"
        raise Invalid(f"`{name}` is missing. It may be any JSON value, even null.", field=name)

    decision_id, model, proxy = value.get("id"), value.get("model"), value.get("proxy")
    if decision_id is None:
        decision_id = os.urandom(16).hex()
    elif type(decision_id) is int:
        decision_id = str(decision_id)
    if not is_key(decision_id):
        raise _not_a_key("id")
    if model is not None and not is_key(model):
        raise _not_a_key("model")
    if proxy is None:
        proxy = NO_PROXY
    elif type(proxy) in (int, float) and 0 <= proxy <= 1:
        proxy += 0.0  # a float, and never minus zero
    else:
        raise Invalid("`proxy` is a number from 0 to 1. Scale it, or leave it out.", field="proxy")
    metadata = value.get("metadata")
    if metadata is not None and type(metadata) is not dict:
        raise Invalid("`metadata` is a JSON object.", field="metadata")
    return _new(NewDecision, (decision_id, content, proxy, model, place))


def _not_a_key(field: str) -> Invalid:
    return Invalid(f"`{field}` is a string of 1 to {MAX_NAME} printable characters.", field=field)


def same_decision(a: bytes, b: bytes) -> bool:
    """Whether two bodies under one id say the same. A null field is an absent one."""
    if a == b:
        return True
    first, second = jsontext.load(a), jsontext.load(b)
    return all(jsontext.same(first.get(name), second.get(name)) for name in _COMPARED)
