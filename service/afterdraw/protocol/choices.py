"""What the service chooses from a learner's offer, and what that is worth. Figures are in bits."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from afterdraw import jsontext

SEED_SIZE = 16
_SEEDS = 1 << 8 * SEED_SIZE
_JOINT = b',"output":'


class Reference(NamedTuple):
    """The content of a reference entry."""

    options: dict[str, int] | None = None
    string_bits: int | None = None
    gamma: float | None = None


class Choice(NamedTuple):
    output: str
    sample: dict[str, Any]
    """The seeds and the figures, as the decision's content holds them."""


def _figures(
    reference: Reference, log_chance: float, entropy: float, kl: float, log_ratio: float
) -> dict[str, float | None]:
    return {
        "log2_probability": log_chance + 0.0,
        "entropy_bits": entropy + 0.0,
        "kl_bits": max(kl, 0.0),
        "penalty": None if reference.gamma is None else reference.gamma * log_ratio,
    }


def choose(reference: Reference, weights: Mapping[str, int], seed: bytes) -> Choice:
    """The weights lie end to end, in the order of their names, and the seed is a point on them."""
    assert reference.options is not None
    total, scale = sum(weights.values()), sum(reference.options.values())
    chances = {name: weight / total for name, weight in sorted(weights.items()) if weight}
    ratios = {name: math.log2(p * scale / reference.options[name]) for name, p in chances.items()}
    point = int.from_bytes(seed) * total // _SEEDS
    for output in chances:
        if (point := point - weights[output]) < 0:
            break
    entropy = -math.fsum([p * math.log2(p) for p in chances.values()])
    kl = math.fsum([p * ratios[name] for name, p in chances.items()])
    figures = _figures(reference, math.log2(chances[output]), entropy, kl, ratios[output])
    return Choice(output, {"seed": seed.hex(), **figures})


def flip(chance: float, seed: bytes) -> bool:
    return int.from_bytes(seed) < chance * _SEEDS  # Python compares these two exactly


def spell(reference: Reference, flips: Sequence[tuple[float, bytes]], abandoned: bool) -> Choice:
    """The reference is fair bits, so a bit that was not drawn, or not credited, costs one."""
    assert reference.string_bits is not None
    bits = [flip(*each) for each in flips]
    pairs = zip(flips, bits, strict=True)
    log_chance = math.fsum(math.log2(p if bit else 1 - p) for (p, _), bit in pairs)
    entropy = -math.fsum(q * math.log2(q) for p, _ in flips for q in (p, 1 - p) if q)
    credited, entropy = (0.0, 0.0) if abandoned else (-log_chance, entropy)
    length = reference.string_bits
    figures = _figures(reference, log_chance, entropy, length - entropy, length - credited)
    record = {"flips": [[p, seed.hex()] for p, seed in flips], "abandoned": abandoned}
    return Choice("".join("01"[bit] for bit in bits), record | figures)


def join(offer: bytes, choice: Choice) -> bytes:
    """The decision's content: the offer's own bytes, with two more members."""
    output, sample = map(jsontext.dump_exact, choice)
    return b'%b%b%b,"sample":%b}' % (offer[:-1], _JOINT, output, sample)


def offer_in(content: bytes) -> bytes:
    return content.rpartition(_JOINT)[0] + b"}"
