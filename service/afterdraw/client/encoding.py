"""A learner's Python values as a decision's JSON, cut if they are past a server's limit."""

import dataclasses
import json
import os
from base64 import b64encode
from collections.abc import Iterator, Mapping
from datetime import date, time
from decimal import Decimal
from enum import Enum
from hashlib import sha256
from pathlib import PurePath
from typing import Any, NamedTuple
from uuid import UUID

CONTENT = ("input", "output", "metadata")
_USUAL_LIMIT = 8 * 2**20


def _plain(value: Any) -> Any:
    """One step towards JSON. Libraries are known by their methods, so that none is imported."""
    if hasattr(value, "model_dump"):
        return value.model_dump()
    if hasattr(value, "tolist"):
        return value.tolist()
    if dataclasses.is_dataclass(value):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, set | frozenset):
        return sorted(value, key=repr)
    if isinstance(value, Enum):
        return value.value
    if isinstance(value, date | time):
        return value.isoformat()
    if isinstance(value, bytes):
        return b64encode(value).decode()
    if isinstance(value, UUID | Decimal | PurePath):
        return str(value)
    raise TypeError(f"A {type(value).__name__} has no JSON form. Convert it first.")


to_json = json.JSONEncoder(default=_plain, separators=(",", ":")).encode


class _Raw(NamedTuple):
    text: str
    closes: Any = None
    """The value that ends here. Holding it keeps its id from being used again."""


def _spell(value: Any) -> Iterator[str]:
    """JSON the slow way, for what `json` refuses: any depth, any integer, any key, and loops."""
    stack, inside = [value], set[int]()
    while stack:
        item = stack.pop()
        if isinstance(item, _Raw):
            inside.discard(id(item.closes))
            yield item.text
        elif id(item) in inside:
            yield '"(contains itself)"'
        elif isinstance(item, dict | list | tuple):
            inside.add(id(item))
            keyed = isinstance(item, dict)
            yield "{" if keyed else "["
            members: list[Any] = []
            for key, member in item.items() if isinstance(item, dict) else enumerate(item):
                name = f"{to_json(str(key))}:" if keyed else ""
                members += [_Raw("," * bool(members) + name), member]
            stack += [_Raw("}" if keyed else "]", item), *reversed(members)]
        elif type(item) is int:
            yield str(Decimal(item))
        elif item is None or isinstance(item, str | int | float):
            yield to_json(item)
        else:
            inside.add(id(item))
            stack += [_Raw("", item), _plain(item)]


def _any_json(value: Any) -> str:
    try:
        return to_json(value)
    except (TypeError, ValueError, RecursionError):
        return "".join(_spell(value))


class Encoded(NamedTuple):
    """A decision's fields as JSON, fixed when it was recorded."""

    fields: dict[str, str]
    was_cut: frozenset[str] = frozenset()

    @property
    def body(self) -> bytes:
        return f"{{{','.join([f'{name}:{text}' for name, text in self.fields.items()])}}}".encode()

    def cut(self, problem: Mapping[str, Any]) -> "Encoded | None":
        """With what is past the limit replaced by its beginning and digest. None if nothing is."""
        room = min(problem.get("maximum", _USUAL_LIMIT), _USUAL_LIMIT) // 8
        fields = dict(self.fields)
        for name in map(to_json, CONTENT if "limit" in problem else ()):
            text = fields.get(name, '""')
            too_long = len(text) > 2 * room + 200
            if name in self.was_cut and too_long:  # another limit, and a lower one
                marked = json.loads(text)
                fields[name] = to_json(marked | {"beginning": marked["beginning"][:room]})
            elif too_long or (
                problem["limit"] != "bytes" and name not in self.was_cut and text[0] != '"'
            ):
                marked = {
                    "cut": True,
                    "bytes": len(text),
                    "sha256": sha256(text.encode()).hexdigest(),
                }
                fields[name] = to_json(marked | {"beginning": text[:room]})
        changed = {name for name in fields if fields[name] is not self.fields[name]}
        return Encoded(fields, self.was_cut | changed) if changed else None


def encode(decision: Mapping[str, Any]) -> Encoded:
    """It always has an id, so that a retry cannot record it twice."""
    fields = {
        to_json(name): _any_json(value)
        for name, value in decision.items()
        if value is not None or name in CONTENT[:2]
    }
    fields.setdefault('"id"', f'"{os.urandom(16).hex()}"')
    return Encoded(fields)
