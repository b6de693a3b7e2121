"""Text, verbatim, with the characters that a reader could not see made visible."""

import re
import unicodedata
from functools import lru_cache

from markupsafe import Markup, escape

_HIDDEN_CATEGORIES = frozenset({"Cc", "Cf", "Cs", "Co", "Cn", "Zl", "Zp", "Zs"})
# Letters, marks and symbols by category, but drawn as nothing: fillers and variation selectors.
_BLANK = re.compile(
    r"[\u034f\u115f\u1160\u17b4\u17b5\u180b-\u180f\u2800\u3164\ufe00-\ufe0f\uffa0"
    r"\U000e0100-\U000e01ef]"
)
_SHORT_NAMES = {
    "\x00": "NUL",
    "\r": "CR",
    "\x1b": "ESC",
    "\xa0": "NBSP",
    "\u200b": "ZWSP",
    "\u200c": "ZWNJ",
    "\u200d": "ZWJ",
    "\u202e": "RLO",
    "\ufe0f": "VS16",
}
_PLAIN = frozenset(map(chr, range(32, 127))) | {"\t", "\n"}


def _is_hidden(character: str) -> bool:
    return unicodedata.category(character) in _HIDDEN_CATEGORIES or bool(_BLANK.match(character))


@lru_cache(maxsize=1024)
def _names(character: str) -> tuple[str, str]:
    code = f"U+{ord(character):04X}"
    return _SHORT_NAMES.get(character, code), f"{code} {unicodedata.name(character, '')}".strip()


class Marker:
    """Escapes text and marks its hidden characters.

    Past `marks` of them it names them in plain text, since a browser chokes on too many elements.
    """

    def __init__(self, marks: int = 3000) -> None:
        self._marks = marks

    def __call__(self, text: str) -> str:
        html = str(escape(text))
        if not (hidden := set(filter(_is_hidden, set(text) - _PLAIN))):
            return html
        # A pattern tries each character past U+FFFF in turn, so those go in as one range.
        low = re.escape("".join(sorted(c for c in hidden if c <= "\uffff")))
        high = "\U00010000-\U0010ffff" if max(hidden) > "\uffff" else ""
        runs = re.compile(rf"([{low}{high}])\1*")
        return runs.sub(lambda run: self._mark(run) if run[1] in hidden else run[0], html)

    def _mark(self, run: re.Match[str]) -> str:
        name, title = _names(run[1])
        if len(run[0]) > 1:
            name += f" \N{MULTIPLICATION SIGN}{len(run[0]):,}"
        self._marks -= 1
        return f'<mark title="{title}">{name}</mark>' if self._marks >= 0 else f"⟦{name}⟧"


def visible(text: str) -> Markup:
    return Markup(Marker()(text))
