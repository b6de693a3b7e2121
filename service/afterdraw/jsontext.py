"""JSON in and out. Reading takes whatever a model can emit; writing gives what any parser loads.

The standard module defines both. pydantic's is five times as fast and agrees on all that it
accepts, so it goes first, and leaves the rest: half a surrogate pair, and the words of an error.
"""

import io
import json
import math
import re
import sys
from typing import Any

import numpy as np
from pydantic_core import from_json, to_json

from afterdraw.problems import Invalid

_DECODER = json.JSONDecoder()
_STRICT = json.JSONEncoder(
    ensure_ascii=False, allow_nan=False, check_circular=False, separators=(",", ":")
)
_FAST_DIGITS = 4300  # pydantic's own limit
_CONTAINERS = frozenset({dict, list})
_LONG, _MANY_BRACKETS = 2**20, 100_000
_DEPTH_STEPS = bytes((byte in b"[{") or 255 * (byte in b"]}") for byte in range(256))
_SURROGATE = re.compile(r"[\ud800-\udfff]")

PARSE_ERRORS = (ValueError, RecursionError)
scan = _DECODER.raw_decode


def to_text(data: bytes) -> str:
    return data.decode("utf-8", "surrogatepass")


def to_bytes(text: str) -> bytes:
    return text.encode("utf-8", "surrogatepass")


def load(data: bytes) -> Any:
    """Read JSON with no check of its depth, such as what is stored."""
    try:
        if sys.get_int_max_str_digits() >= _FAST_DIGITS:
            return from_json(data, cache_strings="keys")
    except ValueError:
        pass
    return _DECODER.decode(to_text(data))


def dump_exact(value: Any) -> bytes:
    """JSON for storage: `load` gives back the same value, NaN and half surrogates included."""
    return json.dumps(value, separators=(",", ":")).encode()


def indented(value: Any, most: int, *, ensure_ascii: bool = True) -> str | None:
    """JSON for people, or None past `most` characters, which deep indents soon reach."""
    text = io.StringIO()
    for piece in json.JSONEncoder(indent=2, ensure_ascii=ensure_ascii).iterencode(value):
        text.write(piece)
        if text.tell() > most:
            return None
    return text.getvalue()


def parse(data: bytes, max_depth: int) -> Any:
    """Read JSON that a user sent."""
    if data and not worth_reading(data, max_depth):
        raise never_closed()
    try:
        value = load(data)
    except PARSE_ERRORS as error:
        raise explain(error, max_depth) from None
    check_depth(value, data, max_depth)
    return value


def worth_reading(data: bytes, max_depth: int) -> int:
    """How many bytes of one value or several: with many brackets, up to the last that is whole.

    Brackets take forty times their size once read, so these are measured without being read.
    """
    if len(data) < _LONG or _brackets(data) < _MANY_BRACKETS:
        return len(data)
    plain = data.replace(b"\\\\", b"__").replace(b'\\"', b"__")
    in_string = np.logical_xor.accumulate(np.frombuffer(plain, np.uint8) == ord('"'))
    steps = np.frombuffer(plain.translate(_DEPTH_STEPS), np.int8) * ~in_string
    depths = steps.cumsum(dtype=np.int16)  # it overflows only once it is too deep
    too_deep = np.logical_or.accumulate(depths > max_depth)
    ends = (depths == 0) & (steps < 0) & ~too_deep
    if ends.any():
        return len(data) - int(ends[::-1].argmax())
    if too_deep[-1]:
        raise explain(RecursionError(), max_depth)
    return 0


def _brackets(data: bytes) -> int:
    return data.count(b"[") + data.count(b"{")


def never_closed() -> Invalid:
    return Invalid("Not valid JSON: a bracket or a string is never closed.")


def explain(error: Exception, max_depth: int) -> Invalid:
    """The refusal for one of PARSE_ERRORS."""
    if isinstance(error, json.JSONDecodeError):
        place = f"line {error.lineno}, " if error.lineno > 1 else ""
        cause = error.msg.removesuffix(" at").removesuffix(" starting")
        return Invalid(f"Not valid JSON at {place}column {error.colno}: {cause}.")
    if isinstance(error, UnicodeDecodeError):
        if error.object.startswith(b"\x1f\x8b"):
            return Invalid("The body looks gzipped. Say so with `Content-Encoding: gzip`.")
        return Invalid(f"Byte {error.start} is not UTF-8. Encode the JSON as UTF-8.")
    if isinstance(error, RecursionError):
        return Invalid(f"The JSON is nested more than {max_depth} deep. Flatten it.", limit="depth")
    digits = sys.get_int_max_str_digits()
    return Invalid(
        f"A number has more than {digits:,} digits. Send it as a string.", limit="digits"
    )


def ran_out(error: Exception) -> bool:
    """Whether parsing failed only because the text ended, inside a string or a last token."""
    return isinstance(error, json.JSONDecodeError) and (
        error.msg.startswith("Unterminated string") or error.pos > len(error.doc) - len("-Infinity")
    )


def check_depth(value: Any, data: bytes, max_depth: int) -> None:
    """`data` is the value's source: with few brackets in it there is nothing to walk."""
    if type(value) is dict and _CONTAINERS.isdisjoint(map(type, value.values())):
        return
    if _brackets(data) <= max_depth:
        return
    level = [value] if type(value) in _CONTAINERS else []
    for _ in range(max_depth):
        level = [
            child
            for parent in level
            for child in (parent.values() if type(parent) is dict else parent)
            if type(child) in _CONTAINERS
        ]
        if not level:
            return
    raise explain(RecursionError(), max_depth)


def same(a: Any, b: Any) -> bool:
    """Whether two JSON values are equal: NaN equals NaN, and true is not 1."""
    if isinstance(a, dict) and isinstance(b, dict):
        return a.keys() == b.keys() and all(map(same, a.values(), map(b.get, a)))
    if isinstance(a, list) and isinstance(b, list):
        return len(a) == len(b) and all(map(same, a, b))
    return isinstance(a, bool) == isinstance(b, bool) and bool(a == b or (a != a and b != b))


def has_members(value: dict[str, Any] | None, wanted: dict[str, Any]) -> bool:
    return value is not None and all(
        key in value and same(value[key], v) for key, v in wanted.items()
    )


def _strict(value: Any) -> bytes:
    """Raises ValueError if the value needs sanitizing."""
    try:
        data = to_json(value)
        if b"NaN" not in data and b"Infinity" not in data:
            return data
    except ValueError:
        pass
    return _STRICT.encode(value).encode()


def dump(value: Any) -> bytes:
    """Strict JSON: NaN and infinities become null, and half a surrogate pair becomes U+FFFD."""
    try:
        return _strict(value)
    except ValueError:
        return _strict(sanitize(value))


def dump_row(row: dict[str, Any]) -> bytes:
    """Like `dump`, and adds `sanitized` to say whether anything had to change."""
    try:
        row["sanitized"] = False
        return _strict(row)
    except ValueError:
        return dump(row | {"sanitized": True})


def sanitize(value: Any) -> Any:
    if isinstance(value, str):
        return _SURROGATE.sub("\ufffd", value)
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if isinstance(value, list):
        return list(map(sanitize, value))
    if not isinstance(value, dict):
        return value
    clean: dict[str, Any] = {}
    for key, item in value.items():
        name = sanitize(key)
        while name != key and (name in clean or name in value):  # no member may hide another
            name += f"#{len(clean)}"
        clean[name] = sanitize(item)
    return clean
