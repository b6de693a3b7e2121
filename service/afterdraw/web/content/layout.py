"""Laying out any JSON value: as a conversation or an episode where it is one, or else as a tree."""

from dataclasses import asdict, replace
from typing import Any, Literal

from markupsafe import Markup

from afterdraw import chat, jsontext
from afterdraw.web.content.writer import Writer, is_image
from afterdraw.wording import counted

View = Literal["verbatim", "markdown", "json"]

_PIECES = 40_000  # of HTML; past these, and past the depth, values are shown as JSON text
_DEPTH = 12
_LONG = 700  # characters of a system prompt or a tool's result; longer ones start folded
_OPEN_TURNS = 120
_ROLES = ("system", "developer", "user", "assistant", "tool")
# The chat APIs send these even when empty. Any other key could itself say something.
_OFTEN_EMPTY = {"annotations", "audio", "citations", "content", "function", "function_call"}
_OFTEN_EMPTY |= {"image_url", "logprobs", "refusal", "source", "summary", "tool_calls"}


def show(
    value: Any, view: View = "verbatim", *, judged: bool = False, steps: bool = False
) -> Markup:
    """In what is `judged`, no turn starts folded. With `steps`, a list's items are numbered."""
    layout = _Layout(view == "markdown", judged)
    if view == "json":
        layout.json(value, indent=True)
    elif steps and isinstance(value, list) and value:
        layout.steps(value, 1)
    else:
        layout.value(value, 0)
    return Markup("".join(layout.html))


def preview(value: Any, length: int = 140) -> str:
    """One line that stands for a value in a list: of a conversation, its last words."""
    while isinstance(value, dict) and ("messages" in value or "input" in value):
        value = value["messages" if "messages" in value else "input"]
    if chat.is_conversation(value):
        value = next(filter(None, map(chat.only_text, reversed(value))), value)
    if isinstance(value, dict):
        value = {key: "(image)" if is_image(item) else item for key, item in value.items()}
    line = " ".join((chat.only_text(value) or jsontext.dump(value).decode())[: 2 * length].split())
    return line if len(line) <= length else line[:length] + "…"


class _Layout(Writer):
    def __init__(self, markdown: bool, judged: bool) -> None:
        super().__init__(markdown)
        self._judged = judged

    def value(self, value: Any, depth: int) -> None:
        if is_image(value):
            self.image(value)
        elif isinstance(value, str) and value.strip():
            self.text(value)
        elif not value or depth > _DEPTH or not isinstance(value, list | dict):
            self.json(value)
        elif chat.is_conversation(value) or chat.is_message(value):
            self._conversation(value if isinstance(value, list) else [value], depth + 1)
        elif chat.is_parts(value) and len(value) < _PIECES // 8:
            self._parts(chat.read_parts(value), depth + 1)
        elif isinstance(value, dict):
            (self._envelope if chat.wraps_chat(value) else self._members)(value, depth + 1)
        elif any(isinstance(item, str | list | dict) for item in value):
            self.items(value, depth + 1, "frames" if is_image(value[0]) else "")
        else:
            self.json(value)

    def _members(self, members: dict[str, Any], depth: int) -> None:
        pairs = iter(members.items())
        with self.element("dl", 'class="tree"'):
            for key, item in pairs:
                self.html.append(f"<dt>{self.mark(key)}</dt>")
                with self.element("dd"):
                    is_episode = depth == 1 and key in ("steps", "frames")
                    if is_episode and isinstance(item, list) and item:
                        self.steps(item, depth)
                    elif key == "frame" and isinstance(item, str) and not is_image(item):
                        self.text(item, "text raw frame")
                    else:
                        self.value(item, depth)
                if len(self.html) > _PIECES:
                    break
        if rest := dict(pairs):
            self.json(rest)

    def steps(self, steps: list[Any], depth: int) -> None:
        """Steps that have frames get a player, which replay.js drives."""
        first = steps[0]
        if len(steps) > 1 and (is_image(first) or (isinstance(first, dict) and "frame" in first)):
            with self.element("episode-replay"):
                self.items(steps, depth, "steps frames")
        else:
            self.items(steps, depth, "steps")

    def items(self, items: list[Any], depth: int, style: str) -> None:
        shown = 0
        with self.element("ol", f'class="tree {style}"'):
            while shown < len(items) and len(self.html) <= _PIECES:
                with self.element("li"):
                    self.value(items[shown], depth)
                shown += 1
        if shown < len(items):
            self.json(items[shown:])

    def _envelope(self, members: dict[str, Any], depth: int) -> None:
        """A request or a reply of a chat API: the conversation first, and then all the rest."""
        rest = dict(members)
        for key in chat.WRAPPERS:
            item = rest.get(key)
            if key in chat.INSTRUCTIONS and isinstance(item, str | list):
                self._turn(chat.Turn("system", chat.read_parts(rest.pop(key))), depth)
            elif key == "input" and chat.is_plain_request(members):
                self._turn(chat.Turn("user", chat.read_parts(rest.pop(key))), depth)
            elif chat.wraps_chat(item):
                only_choice = key == "choices" and isinstance(item, list) and len(item) == 1
                self.value(rest.pop(key)[0] if only_choice else rest.pop(key), depth)
        self._rest(rest, depth)

    def _rest(self, rest: chat.Rest, depth: int) -> None:
        rest = {k: v for k, v in rest.items() if k not in _OFTEN_EMPTY or v not in (None, [], {})}
        if rest:
            with self.fold(counted(len(rest), "more field"), ", ".join(rest)):
                self._members(rest, depth + 1)

    def _conversation(self, items: list[Any], depth: int) -> None:
        if len(items) > _PIECES // 8 or len(self.html) > _PIECES:
            self.json(items)
            return
        turns = chat.read_conversation(items)
        earlier = 0 if self._judged else max(0, len(turns) - _OPEN_TURNS)
        with self.element("div", 'class="chat"'):
            with self.fold(counted(earlier, "earlier turn"), closed=earlier > 0):
                for turn in turns[:earlier]:
                    self._turn(turn, depth)
            for turn in turns[earlier:]:
                self._turn(turn, depth)

    def _turn(self, turn: chat.Turn, depth: int) -> None:
        with self.element("div", f'class="turn {turn.role if turn.role in _ROLES else "other"}"'):
            self.note(turn.role, "role")
            if turn.role in ("system", "developer"):
                self._folded_if_long("Instructions", turn.parts, depth)
            else:
                self._parts(turn.parts, depth)
            if not turn.parts:
                self.note("No content")
            self._rest(turn.rest, depth)

    def _folded_if_long(self, name: str, parts: list[chat.Part], depth: int) -> None:
        values = [
            part.value for part in parts if isinstance(part, chat.Plain) and not part.is_image
        ]
        source = "".join(v if isinstance(v, str) else jsontext.dump(v).decode() for v in values)
        long = len(source) > (_LONG if name == "Instructions" else _LONG // 5)
        with self.fold(f"{name}, {counted(len(source), 'character')}", source, closed=long):
            self._parts(parts, depth)

    def _parts(self, parts: list[chat.Part], depth: int) -> None:
        if len(self.html) + len(parts) > 2 * _PIECES or depth > 2 * _DEPTH:
            self.json(list(map(asdict, parts)))
            return
        for part in parts:
            if isinstance(part, chat.Result):
                self._result(part, None, depth)
                continue
            if isinstance(part, chat.Call):
                self._call(part, depth)
                continue
            if isinstance(part, chat.Reasoning):
                with self.element("div", 'class="reasoning"'):
                    self.note("Reasoning" if part.parts else "Reasoning, not readable")
                    self._parts(part.parts, depth + 1)
            else:
                if part.is_image and not is_image(part.value):
                    self.note("An image that is not shown or fetched:")
                self.value(part.value, depth + 1)
            self._rest(part.rest, depth)

    def _call(self, call: chat.Call, depth: int) -> None:
        with self.element("div", 'class="call"'):
            self._title("Calls", call.name, call.id)
            arguments = chat.parsed(call.arguments)
            if isinstance(arguments, str):
                self.note("The arguments are not a valid JSON object:")
                self.text(arguments, "text raw")
            else:
                self.value(arguments, depth + 1)
            self._rest(call.rest, depth)
            if call.result:
                self._result(call.result, call, depth)

    def _result(self, result: chat.Result, call: chat.Call | None, depth: int) -> None:
        with self.element("div", 'class="result"'):
            if call is None or result.name not in (None, call.name):
                self._title("Result of", result.name or "a call", result.call_id)
            parts: list[chat.Part] = [
                replace(part, value=chat.parsed(part.value))
                if isinstance(part, chat.Plain)
                else part
                for part in result.parts
            ]
            self._folded_if_long("Result", parts, depth + 1)
            self._rest(result.rest, depth)

    def _title(self, verb: str, name: str, call_id: str | None) -> None:
        self.html.append(
            f'<div class="title">{verb} <b>{self.mark(name)}</b> '
            f"<span>{self.mark(call_id or '')}</span></div>"
        )
