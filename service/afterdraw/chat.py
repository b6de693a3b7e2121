"""Reading the chat formats of OpenAI (Chat Completions and Responses), Anthropic and OpenTelemetry.

Each reader takes out the members that it understands. Whatever is left goes along as `rest`, and
a part of unknown shape stays as it is, so that all of it can still be shown.
"""

import json
from dataclasses import dataclass, field
from typing import Any

from afterdraw import jsontext
from afterdraw.problems import Invalid

Rest = dict[str, Any]

INSTRUCTIONS = ("system", "instructions")
WRAPPERS = (*INSTRUCTIONS, "messages", "input", "choices", "message", "output", "content")
"""The members of an API's request or reply that may hold the conversation."""

_TEXTS = ("text", "input_text", "output_text", "summary_text", "reasoning_text")
_CALLS = ("function", "function_call", "tool_use", "tool_call", "server_tool_use")
_RESULTS = ("function_call_output", "tool_result", "tool_call_response")
_REASONING = ("reasoning", "thinking", "redacted_thinking")
_IMAGES = ("image_url", "input_image", "image", "blob", "uri")
_ITEMS = ("function_call", "function_call_output", "reasoning")  # they stand beside messages


@dataclass
class Plain:
    """Text, an image's address, or a value to show as it is."""

    value: Any
    rest: Rest = field(default_factory=dict)
    is_image: bool = False


@dataclass
class Reasoning:
    parts: list["Part"]
    rest: Rest


@dataclass
class Result:
    call_id: str | None
    name: str | None
    parts: list["Part"]
    rest: Rest


@dataclass
class Call:
    id: str | None
    name: str
    arguments: Any
    rest: Rest
    result: Result | None = None


Part = Plain | Reasoning | Result | Call


@dataclass
class Turn:
    role: str
    parts: list[Part]
    rest: Rest = field(default_factory=dict)


def _take(members: Rest, kind: Any, *names: str) -> Any:
    for name in names:
        if isinstance(members.get(name), kind) and members.get(name) is not None:
            return members.pop(name)
    return None


def is_message(value: Any) -> bool:
    return (
        isinstance(value, dict)
        and isinstance(value.get("role"), str)
        and not value.keys().isdisjoint({"content", "parts", "tool_calls", "function_call"})
    )


def is_conversation(value: Any) -> bool:
    return isinstance(value, list) and any(
        is_message(item) or (isinstance(item, dict) and item.get("type") in _ITEMS)
        for item in value
    )


def is_parts(value: Any) -> bool:
    """As in the content of an Anthropic reply."""
    known = (*_TEXTS, "tool_use", "tool_call", "thinking")
    return isinstance(value, list) and any(
        isinstance(p, dict) and p.get("type") in known for p in value
    )


def _no_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(members := dict(pairs)) < len(pairs):
        raise ValueError("one member would hide another")
    return members


def parsed(value: Any) -> Any:
    """Tools' arguments and results are often JSON inside a string."""
    if isinstance(value, str) and value.startswith(("{", "[")):
        try:
            inner = json.loads(value, object_pairs_hook=_no_repeats)
            jsontext.check_depth(inner, jsontext.to_bytes(value), 100)
        except (*jsontext.PARSE_ERRORS, Invalid):
            return value
        return inner
    return value


def is_plain_request(value: Any) -> bool:
    """A Responses request whose input is one string."""
    has_text = isinstance(value, dict) and isinstance(value.get("input"), str)
    return has_text and not value.keys().isdisjoint({"instructions", "model"})


def wraps_chat(value: Any, depth: int = 0) -> bool:
    if is_conversation(value) or is_message(value) or is_plain_request(value):
        return True
    if isinstance(value, list) and depth < 3:
        return any(wraps_chat(item, depth + 1) for item in value[:3])
    return (
        isinstance(value, dict)
        and depth < 3
        and any(wraps_chat(value.get(key), depth + 1) for key in WRAPPERS)
    )


def read_parts(content: Any) -> list[Part]:
    if content is None:
        return []
    return list(map(_read_part, content)) if isinstance(content, list) else [Plain(content)]


def _read_part(part: Any) -> Part:
    if not isinstance(part, dict):
        return Plain(part)
    rest = dict(part)
    kind = rest.pop("type", "function" if "function" in rest else None)
    if kind in _TEXTS and (text := _take(rest, str, "text", "content")) is not None:
        return Plain(text, rest)
    if kind in _REASONING:
        return Reasoning(read_parts(_take(rest, object, "thinking", "content", "summary")), rest)
    if kind in _RESULTS:
        call_id = _take(rest, str, "call_id", "tool_use_id", "id")
        content = _take(rest, object, "output", "content", "response", "result")
        return Result(call_id, None, _result_parts(content), rest)
    if kind in _CALLS and (call := _read_call(rest)):
        return call
    if kind in _IMAGES and (image := _read_image(rest)):
        return image
    return Plain(part)


def _result_parts(content: Any) -> list[Part]:
    has_types = isinstance(content, list) and any(
        isinstance(p, dict) and "type" in p for p in content
    )
    return read_parts(content) if has_types else [Plain(content)]


def _open(rest: Rest, name: str) -> Rest:
    """A copy of the object under `name` to take members from, or else `rest` itself."""
    if not isinstance(rest.get(name), dict):
        return rest
    inner = rest[name] = dict(rest[name])
    return inner


def _read_call(rest: Rest) -> Call | None:
    inner = _open(rest, "function")
    if (name := _take(inner, str, "name")) is None:
        return None
    arguments = _take(inner, object, "arguments", "input")
    return Call(_take(rest, str, "call_id", "id"), name, arguments, rest)


def _read_image(rest: Rest) -> Plain | None:
    inner = _open(rest, "source" if "source" in rest else "image_url")
    media_type = _take(inner, str, "media_type", "mime_type")
    if media_type and (data := _take(inner, str, "data", "content")):
        if inner.get("type") == "base64":
            del inner["type"]
        return Plain(f"data:{media_type};base64,{data}", rest, is_image=True)
    if not media_type and (address := _take(inner, str, "url", "image_url")):
        return Plain(address, rest, is_image=True)
    return None


def _read_turn(item: Any) -> Turn:
    if not is_message(item):
        part = _read_part(item)
        if isinstance(part, Result):
            return Turn("tool", [part])
        return Turn("other" if isinstance(part, Plain) else "assistant", [part])
    rest = dict(item)
    role, content = rest.pop("role"), _take(rest, object, "content", "parts")
    if rest.get("type") == "message":
        del rest["type"]
    if role in ("tool", "function") and ("tool_call_id" in rest or "name" in rest):
        call_id, name = _take(rest, str, "tool_call_id"), _take(rest, str, "name")
        return Turn(role, [Result(call_id, name, _result_parts(content), rest)])
    calls = _take(rest, list, "tool_calls") or []
    if call := _take(rest, dict, "function_call"):
        calls = [*calls, {"function": call}]
    said = read_parts(content) + read_parts(_take(rest, str, "refusal"))
    return Turn(role, said + read_parts(calls), rest)


def read_conversation(items: list[Any]) -> list[Turn]:
    """A result moves up to its call, unless something was said in between."""
    turns: list[Turn] = []
    waiting: dict[str | None, Call] = {}
    for item in items:
        turn, kept = _read_turn(item), []
        for part in turn.parts:
            call = waiting.pop(part.call_id, None) if isinstance(part, Result) else None
            if isinstance(part, Result) and call and part.call_id:
                call.result = part
                continue
            kept.append(part)
            if isinstance(part, Call):
                waiting[part.id] = part
            elif not isinstance(part, Result) and turn.role != "assistant":
                waiting.clear()
        if turns and turns[-1].role == turn.role == "assistant" and not is_message(item):
            turns[-1].parts += kept  # a reply's items are one turn
        elif kept or turn.rest or not turn.parts or turn.role not in ("tool", "function", "user"):
            turns.append(Turn(turn.role, kept, turn.rest))
    return turns


def only_text(value: Any) -> str | None:
    """What a value says, if it is a string, or a message or reply that holds just one text."""
    if isinstance(value, dict) and not is_message(value) and wraps_chat(value):
        keys = [key for key in ("choices", "message", "output") if key in value]
        return only_text(value[keys[0]]) if keys else None
    is_one_object = isinstance(value, list) and len(value) == 1 and isinstance(value[0], dict)
    if is_one_object and not is_parts(value):
        return only_text(value[0])
    parts: list[Part] = []
    if is_message(value):
        parts = _read_turn(value).parts
    elif is_parts(value):
        parts = read_parts(value)
    if len(parts) == 1 and isinstance(parts[0], Plain) and not parts[0].is_image:
        value = parts[0].value
    return value if isinstance(value, str) else None
