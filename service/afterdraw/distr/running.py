"""Running a program, on any source of coin flips."""

import math
import random
import statistics
from collections.abc import Callable, Generator
from typing import Any, Generic, NamedTuple

from afterdraw.distr.programs import A, Distr, Work, checked

Coin = Callable[[float], bool]
"""Gives True with this probability."""


class Scored(NamedTuple, Generic[A]):
    value: A
    score: float
    """Its mean is the entropy, or with `Unsamp` a lower bound on it."""


class Entropy(NamedTuple):
    bits: float
    error: float
    """One standard error."""


def coins(seed: int | None = None) -> Coin:
    """Without a seed, from the operating system."""
    uniform = (random.SystemRandom() if seed is None else random.Random(seed)).random
    return lambda chance: uniform() < chance


def flips(work: Work[A]) -> Generator[float, bool, A]:
    """Yields each coin's chance, and is sent its bit."""
    stack: list[Work[Any]] = [work]
    result: Any = None
    while stack:
        try:
            wanted = stack[-1].send(result)
        except StopIteration as done:
            stack.pop()
            result = done.value
        else:
            if isinstance(wanted, float):
                result = yield wanted
            else:
                stack.append(wanted)
                result = None
    return result  # type: ignore[no-any-return]


def _run(work: Work[A], coin: Coin | None) -> A:
    if not callable(flip := coins() if coin is None else coin):
        raise TypeError("`coin` is a function from a chance to a bit. For a seed, use coins(seed).")
    steps = flips(work)
    bit: Any = None
    while True:
        try:
            chance = steps.send(bit)
        except StopIteration as done:
            return done.value  # type: ignore[no-any-return]
        bit = flip(chance)


def sample(program: Distr[A], coin: Coin | None = None) -> Scored[A]:
    return Scored(*_run(checked(program).sampling(), coin))


def log_probability(program: Distr[A], value: A, coin: Coin | None = None) -> float:
    """Exact without `Unsamp`. With it, an estimate whose mean is a lower bound."""
    return _run(checked(program).weighing(value), coin)


def entropy(program: Distr[Any], samples: int = 1000, coin: Coin | None = None) -> Entropy:
    """The mean score. It is minus infinity if an `Unsamp` ruled out what it had to guess."""
    if samples < 2:
        raise ValueError("An error needs at least 2 samples.")
    scores = [sample(program, coin).score for _ in range(samples)]
    if -math.inf in scores:
        return Entropy(-math.inf, 0.0)
    return Entropy(statistics.fmean(scores), statistics.stdev(scores) / math.sqrt(samples))
