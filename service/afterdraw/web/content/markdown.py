"""Markdown, without the syntax that could hide text or fetch something.

Links, images, references and HTML stay as they were typed.
"""

import html
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache

from markdown_it import MarkdownIt
from markdown_it.token import Token

from afterdraw.web.content.text import Marker


@cache
def _parser() -> MarkdownIt:
    parser = MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"])
    return parser.disable(["link", "image", "autolink", "reference", "entity"])


def _write(tokens: Sequence[Token], mark: Marker) -> Iterator[str]:
    for token in tokens:
        if token.children:
            yield from _write(token.children, mark)
        elif token.type in ("fence", "code_block"):
            yield f'<pre><span class="soft">{mark(token.info)}</span>\n' if token.info else "<pre>"
            yield f"{mark(token.content)}</pre>"
        elif token.type == "code_inline":
            yield f"<code>{mark(token.content)}</code>"
        elif token.type.endswith("break"):
            yield "<br>"
        elif not token.tag:
            yield mark(token.content)
        elif not token.hidden:
            # A decision's headings are not the page's own.
            is_heading = token.type.startswith("heading")
            tag, extra = ("p", ' class="heading"') if is_heading else (token.tag, "")
            if start := token.attrGet("start"):
                extra = f' start="{int(start)}"'
            yield f"</{tag}>" if token.nesting < 0 else f"<{tag}{extra}>"


def _characters(text: str) -> Counter[str]:
    return Counter(re.findall(r"[^\W_]", text))


def render_markdown(text: str, mark: Marker) -> str | None:
    """None if a letter or digit would be lost, as a table's surplus cells are."""
    tokens = _parser().parse(text)
    rendered = "".join(_write(tokens, mark))
    numbering = "".join(token.info for token in tokens if token.type == "list_item_open")
    kept = html.unescape(re.sub(r"<[^>]*>", "", rendered)) + numbering
    return None if _characters(text) - _characters(kept) else rendered
