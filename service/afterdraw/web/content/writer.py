"""The pieces that any content is built from: text, images, folds and JSON."""

import json
import re
from base64 import b64decode
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from afterdraw import jsontext
from afterdraw.web.content.markdown import render_markdown
from afterdraw.web.content.text import Marker
from afterdraw.wording import counted

_INLINE_IMAGE = re.compile(r"data:image/(?:png|jpe?g|gif|webp);base64,([A-Za-z0-9+/]{16,})={0,2}")
_IMAGE_SIGNATURES = (b"\x89PNG\r\n\x1a\n", b"\xff\xd8\xff", b"GIF87a", b"GIF89a", b"RIFF")
_TINY_IMAGE = 3000  # characters; such an image is enlarged, pixel by pixel
_CHUNK = 20_000  # characters that a browser lays out at once
_MOST_INDENTED = 1_000_000  # characters
_MARKDOWN_CHARACTERS = 200_000  # for one side of a decision


def is_image(value: Any) -> bool:
    match = isinstance(value, str) and _INLINE_IMAGE.fullmatch(value)
    return bool(match and b64decode(value[match.start(1) :][:16]).startswith(_IMAGE_SIGNATURES))


class Writer:
    def __init__(self, markdown: bool) -> None:
        self.html: list[str] = []
        self.mark = Marker()
        self._markdown_left = _MARKDOWN_CHARACTERS if markdown else 0

    @contextmanager
    def element(self, tag: str, attributes: str = "") -> Iterator[None]:
        """`attributes` never holds anything that a user sent."""
        self.html.append(f"<{tag} {attributes}>")
        yield
        self.html.append(f"</{tag}>")

    @contextmanager
    def fold(self, summary: str, preview: str = "", *, closed: bool = True) -> Iterator[None]:
        """The summary says what is inside, and how much."""
        if not closed:
            yield
            return
        glimpse = f' <span class="glimpse">{self.mark(" ".join(preview[:200].split()))}</span>'
        with self.element("details", 'class="fold"'):
            self.html.append(
                f"<summary><span>{summary}</span>{glimpse if preview else ''}</summary>"
            )
            yield

    def note(self, text: str, style: str = "note") -> None:
        self.html.append(f'<div class="{style}">{self.mark(text)}</div>')

    def text(self, text: str, style: str = "text") -> None:
        if style == "text" and len(text) <= min(self._markdown_left, _CHUNK):
            self._markdown_left -= len(text)
            if rendered := render_markdown(text, self.mark):
                self.html.append(f'<div class="markdown" dir="auto">{rendered}</div>')
                return
        self.html.append(f'<div class="{style}" dir="auto">{self.mark(text[:_CHUNK])}</div>')
        if len(text) > _CHUNK:
            with self.fold(f"{len(text) - _CHUNK:,} more characters"):
                for start in range(_CHUNK, len(text), _CHUNK):
                    self.note(text[start : start + _CHUNK], f"{style} chunk")

    def image(self, address: str) -> None:
        """Its text goes along, because other bytes can hide in an image or behind it."""
        style = "inline tiny" if len(address) < _TINY_IMAGE else "inline"
        self.html.append(f'<img class="{style}" src="{address}" alt="An image in the decision">')
        with self.fold(f"Image as text, {counted(len(address), 'character')}"):
            self.text(address, "text raw")

    def json(self, value: Any, *, indent: bool = False) -> None:
        if indent and (source := jsontext.indented(value, _MOST_INDENTED, ensure_ascii=False)):
            self.text(source, "text raw")
        else:
            self.text(json.dumps(value, ensure_ascii=False), "text literal")
