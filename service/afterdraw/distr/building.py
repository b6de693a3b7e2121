"""Everyday distributions, built from the five forms alone."""

import math
from collections.abc import Callable, Mapping
from typing import Any

from afterdraw.distr.programs import A, B, Distr, Flip, InvFmap, Samp, Unit, Unsamp


def constant(value: A) -> Distr[A]:
    return InvFmap(lambda _: value, lambda _: (), Unit())


def bit_string(length: int, chance: Callable[[str], float] = lambda before: 0.5) -> Distr[str]:
    """A string of "0" and "1". `chance` gives that of a "1", after the bits before it."""

    def after(before: str, count: int) -> Distr[str]:
        if count == 1:
            return InvFmap(lambda bit: "01"[bit], lambda text: text == "1", Flip(chance(before)))
        half = count // 2  # by halves, so that no level holds a copy of each beginning
        halves = Samp(lambda left: after(before + left, count - half), after(before, half))
        return InvFmap("".join, lambda text: (str(text)[:half], str(text)[half:]), halves)

    if length < 0 or length % 1:
        raise ValueError("A length is a whole number, from 0 up.")
    if not callable(chance):
        raise TypeError("`chance` is a function of the bits before, as in `lambda before: 0.3`.")
    return after("", int(length)) if length else constant("")


def categorical(weights: Mapping[A, float]) -> Distr[A]:
    """One of the keys, in proportion to its weight."""
    # As Python's own numbers, since a sum of numpy's small integers wraps around.
    weights = {key: x.item() if hasattr(x, "item") else x for key, x in weights.items()}
    if not (0 < sum(weights.values()) < math.inf and min(weights.values()) >= 0):
        raise ValueError("Weights are not negative, and their sum is finite and above 0.")
    options = [option for option, weight in weights.items() if weight]
    if len(options) == 1:
        return constant(options[0])
    half = len(options) // 2
    sides = [
        {option: weights[option] for option in part} for part in (options[:half], options[half:])
    ]
    coin = Flip(sum(sides[1].values()) / sum(sides[0].values(), sum(sides[1].values())))
    pair = Samp(lambda side: categorical(sides[side]), coin)
    return InvFmap(lambda both: both[1], lambda option: (option in sides[1], option), pair)


def drop_garbage(source: Distr[tuple[A, str]], bits: int) -> Distr[A]:
    """Drop a string of garbage for a point a bit, which is all that fair bits can have earned."""
    return Unsamp(lambda _: bit_string(bits), source)


def _swap(pair: tuple[Any, Any]) -> tuple[Any, Any]:
    return pair[1], pair[0]


def layer(
    forward: Callable[[A], Distr[B]], inverse: Callable[[B], Distr[A]], source: Distr[A]
) -> Distr[B]:
    """`source` through a noisy function. A poor inverse loosens the score, and keeps it a bound."""
    return Unsamp(inverse, InvFmap(_swap, _swap, Samp(forward, source)))
