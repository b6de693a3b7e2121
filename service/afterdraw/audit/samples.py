"""Check 10: each offer becomes one decision, whose output its seeds pick."""

import math
from collections import deque
from typing import Any

from afterdraw import jsontext
from afterdraw.audit import Check, Failed, require
from afterdraw.audit.trees import Tree
from afterdraw.protocol import choices, entries
from afterdraw.protocol.choices import Reference

_Offer = tuple[bytes, Reference | None]
"""Its digest, and the reference in force, if the file has that content."""


def _replayed(reference: Reference, value: dict[str, Any]) -> choices.Choice:
    sample = value["sample"]
    if "weights" in value:
        return choices.choose(reference, value["weights"], bytes.fromhex(sample["seed"]))
    flips = [(chance, bytes.fromhex(seed)) for chance, seed in sample["flips"]]
    require(len(flips) <= (reference.string_bits or 0), Check.SAMPLES, "its string is too long")
    return choices.spell(reference, flips, sample["abandoned"])


def _near(a: Any, b: Any) -> bool:
    return bool(a == b or math.isclose(a, b, rel_tol=1e-9, abs_tol=1e-9))


class Samples:
    def __init__(self, decisions: Tree) -> None:
        self._decisions = decisions
        self._reference: Reference | None = None
        self.open: dict[int, _Offer] = {}
        self.chosen = deque[_Offer]()
        """Each belongs to one of the next decisions."""
        self.count = self.replayed = 0

    def reference(self, entry: entries.Reference) -> None:
        self._reference = None

    def offer(self, entry: entries.Offer) -> None:
        self.open[self._decisions.size] = entry.digest, self._reference

    def choice(self, entry: entries.Choice) -> None:
        require(entry.offer in self.open, Check.SAMPLES, "its offer is not open")
        self.chosen.append(self.open.pop(entry.offer))

    def content(self, entry: entries.Entry, salted: tuple[bytes, bytes] | None) -> None:
        """Runs after the entry's rule."""
        try:
            if isinstance(entry, entries.Reference) and salted:
                self._reference = Reference(**jsontext.load(salted[1]))
            elif isinstance(entry, entries.Decision) and self.chosen:
                self.count += 1
                self._decision(*self.chosen.popleft(), salted)
        except (ValueError, LookupError, TypeError, ArithmeticError, AssertionError, NameError):
            raise Failed(Check.SAMPLES, "its content is not a sample's") from None

    def _decision(
        self, digest: bytes, reference: Reference | None, salted: tuple[bytes, bytes] | None
    ) -> None:
        if not salted or not reference:
            return
        salt, content = salted
        offer, value = choices.offer_in(content), jsontext.load(content)
        require(entries.digest(salt, offer) == digest, Check.SAMPLES, "it is not what was offered")
        offered = jsontext.load(offer)
        added = jsontext.load(b"{" + content[len(offer) :])
        require(added.keys() == {"output", "sample"}, Check.SAMPLES, "it adds to what was offered")
        output, sample = _replayed(reference, offered | added)
        require(value["output"] == output, Check.SAMPLES, "its seed picks another output")
        same = all(_near(value["sample"][name], figure) for name, figure in sample.items())
        require(same, Check.SAMPLES, "its probability, entropy or penalty is wrong")
        self.replayed += 1
