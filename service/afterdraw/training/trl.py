"""Labels as examples in TRL's conversational forms."""

from collections.abc import Callable
from typing import Any

from afterdraw import chat, jsontext
from afterdraw.review.rubrics import Rubric

Message = dict[str, Any]
Example = dict[str, Any] | None

_SETTINGS = {"include", "metadata", "model", "reasoning", "reasoning_effort", "response_format"}
_SETTINGS |= {"service_tier", "stop", "stop_sequences", "stream_options", "thinking"}
_SETTINGS |= {"tool_choice", "tools", "user"}


def _text(value: Any) -> str:
    return value if isinstance(value, str) else jsontext.dump(value).decode()


def _content(parts: list[chat.Part]) -> str:
    plain = [part for part in parts if isinstance(part, chat.Plain)]
    return "\n".join("[image]" if part.is_image else _text(part.value) for part in plain)


def _result(result: chat.Result, name: str | None) -> Message:
    return {"role": "tool", "name": name or "", "content": _content(result.parts)}


def _from_turn(turn: chat.Turn) -> list[Message]:
    calls = [part for part in turn.parts if isinstance(part, chat.Call)]
    results = [_result(p, p.name) for p in turn.parts if isinstance(p, chat.Result)]
    message: Message = {"role": turn.role, "content": _content(turn.parts)}
    if calls:
        message["tool_calls"] = [
            {
                "type": "function",
                "function": {"name": c.name, "arguments": chat.parsed(c.arguments)},
            }
            for c in calls
        ]
    said = [message] if message["content"] or calls or not turn.parts else []
    return results + said + [_result(call.result, call.name) for call in calls if call.result]


def to_messages(value: Any, role: str) -> list[Message]:
    """What is not a conversation is one message, from `role`. Reasoning is left out."""
    if chat.is_conversation(value) or chat.is_message(value):
        turns = chat.read_conversation(value if isinstance(value, list) else [value])
    elif chat.is_parts(value):
        turns = [chat.Turn(role, chat.read_parts(value))]
    elif isinstance(value, dict) and chat.wraps_chat(value):
        return _from_envelope(value, role)
    else:
        return [{"role": role, "content": _text(value)}]
    return [message for turn in turns for message in _from_turn(turn)]


def _from_envelope(members: dict[str, Any], role: str) -> list[Message]:
    """Of a request, what is neither conversation nor setting is context that the rater saw."""
    messages, rest = [], dict(members)
    for key in chat.WRAPPERS:
        if key in chat.INSTRUCTIONS and rest.get(key):
            messages += to_messages(rest.pop(key), "system")
        elif chat.wraps_chat(rest.get(key)) or (key == "input" and chat.is_plain_request(members)):
            item = rest.pop(key)
            if key == "choices" and isinstance(item, list):
                if len(item) > 1:
                    return []  # the label is of them all, and of no one of them
                item = item[0]
            messages += to_messages(item, role)
    context = {
        k: v
        for k, v in rest.items()
        if v and k not in _SETTINGS and isinstance(v, str | list | dict)
    }
    if context and role == "user":
        return to_messages(_text(context), "system") + messages
    return messages


def _answer(label: dict[str, Any], rubric: Rubric, kind: str) -> Any:
    answers = (label["answers"].get(q.name) for q in rubric.questions if q.type == kind)
    return next((answer for answer in answers if answer is not None), None)


def _example(label: dict[str, Any], **replies: Any) -> Example:
    """None if a side has nothing to train on."""
    sent = label["input"]
    example = {"prompt": to_messages(sent, "user")}
    example |= {name: to_messages(reply, "assistant") for name, reply in replies.items()}
    if not all(any(m["content"] or "tool_calls" in m for m in side) for side in example.values()):
        return None
    has_tools = chat.wraps_chat(sent) and isinstance(sent, dict) and sent.get("tools")
    return example | ({"tools": sent["tools"]} if has_tools else {})


def _correction(label: dict[str, Any], rubric: Rubric) -> Any:
    """None if it is empty, or says the same as the output."""
    correction = _answer(label, rubric, "correction")
    same = to_messages(correction, "assistant") == to_messages(label["output"], "assistant")
    return None if same or correction == "" else correction


def prompt_completion(label: dict[str, Any], rubric: Rubric, good_from: float) -> Example:
    if rubric.asks("comparison"):
        return None
    if (correction := _correction(label, rubric)) is not None:
        return _example(label, completion=correction)
    return _example(label, completion=label["output"]) if label["score"] >= good_from else None


def preference(label: dict[str, Any], rubric: Rubric, good_from: float) -> Example:
    if rubric.asks("comparison"):
        winner = {"first": 0, "second": 1}.get(_answer(label, rubric, "comparison"))
        if winner is None:
            return None
        return _example(label, chosen=label["output"][winner], rejected=label["output"][1 - winner])
    if (correction := _correction(label, rubric)) is None:
        return None
    return _example(label, chosen=correction, rejected=label["output"])


def unpaired(label: dict[str, Any], rubric: Rubric, good_from: float) -> Example:
    if rubric.asks("comparison"):
        return None
    example = _example(label, completion=label["output"])
    return example and example | {"label": label["score"] >= good_from}


FORMS: dict[str, Callable[[dict[str, Any], Rubric, float], Example]] = {
    "prompt-completion": prompt_completion,
    "preference": preference,
    "unpaired": unpaired,
}
