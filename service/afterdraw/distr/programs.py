"""The five forms of a reversible distribution, and what each means. All figures are in bits.

Each meaning is a generator, so that a program of any depth runs without recursion and its coins
can come from anywhere. It yields a part to be run or a coin's chance, and is sent the result.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Generator
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

A = TypeVar("A")
B = TypeVar("B")
Work = Generator["Work[Any] | float", Any, A]

IMPOSSIBLE = -math.inf


class NotInvertible(ValueError):
    """An `InvFmap` lost information."""


class Distr(ABC, Generic[A]):
    """Its values are compared with `==`, so use strings, numbers and tuples, and no arrays."""

    @abstractmethod
    def sampling(self) -> Work[tuple[A, float]]:
        """A value, and its entropy score."""

    @abstractmethod
    def weighing(self, value: A) -> Work[float]:
        """The value's log-probability."""


def checked(program: Distr[A]) -> Distr[A]:
    if not isinstance(program, Distr):
        raise TypeError(
            f"A distribution is needed here, and this is of type {type(program).__name__}. "
            "Functions come before the source, and `constant` wraps a plain value."
        )
    return program


@dataclass(frozen=True)
class Unit(Distr[tuple[()]]):
    """Always `()`."""

    def sampling(self) -> Work[tuple[tuple[()], float]]:
        yield from ()
        return (), 0.0

    def weighing(self, value: tuple[()]) -> Work[float]:
        yield from ()
        return 0.0 if value == () else IMPOSSIBLE


@dataclass(frozen=True)
class Flip(Distr[bool]):
    """True with probability `p`."""

    p: float

    def __post_init__(self) -> None:
        if not 0 <= self.p <= 1:
            raise ValueError(f"A probability is from 0 to 1, and this one is {self.p}.")

    def sampling(self) -> Work[tuple[bool, float]]:
        bit = bool((yield float(self.p)))
        if (log_chance := (yield from self.weighing(bit))) == IMPOSSIBLE:
            raise ValueError(f"The coin gave {bit}, which had no chance.")
        return bit, -log_chance

    def weighing(self, value: bool) -> Work[float]:
        yield from ()
        chance = (self.p if value else 1 - self.p) if value in (True, False) else 0
        return math.log2(chance) if chance else IMPOSSIBLE


@dataclass(frozen=True, eq=False, repr=False)
class InvFmap(Distr[B], Generic[A, B]):
    """`source` through `forward`, which `back` must undo. Both directions are checked."""

    forward: Callable[[A], B]
    back: Callable[[B], A]
    source: Distr[A]

    def sampling(self) -> Work[tuple[B, float]]:
        before, score = yield checked(self.source).sampling()
        if self.back(after := self.forward(before)) != before:
            raise NotInvertible("`back` does not undo `forward`.")
        return after, score

    def weighing(self, value: B) -> Work[float]:
        # Without this check, many values could each claim the probability of one.
        if self.forward(before := self.back(value)) != value:
            return IMPOSSIBLE
        return float((yield checked(self.source).weighing(before)))


@dataclass(frozen=True, eq=False, repr=False)
class Samp(Distr[tuple[A, B]]):
    """A value from `source`, paired with one from `then` of it."""

    then: Callable[[A], Distr[B]]
    source: Distr[A]

    def sampling(self) -> Work[tuple[tuple[A, B], float]]:
        first, score = yield checked(self.source).sampling()
        second, more = yield checked(self.then(first)).sampling()
        return (first, second), score + more

    def weighing(self, value: tuple[A, B]) -> Work[float]:
        if not (isinstance(value, tuple) and len(value) == 2):
            return IMPOSSIBLE
        if (first := (yield checked(self.source).weighing(value[0]))) == IMPOSSIBLE:
            return IMPOSSIBLE
        return float(first + (yield checked(self.then(value[0])).weighing(value[1])))


@dataclass(frozen=True, eq=False, repr=False)
class Unsamp(Distr[A], Generic[A, B]):
    """The first of `source`'s pair. The second is dropped, at the cost of `guess`'s surprise.

    The score's mean is then below the entropy, by how far `guess` is from the true posterior.
    """

    guess: Callable[[A], Distr[B]]
    source: Distr[tuple[A, B]]

    def sampling(self) -> Work[tuple[A, float]]:
        (kept, dropped), score = yield checked(self.source).sampling()
        return kept, score + (yield checked(self.guess(kept)).weighing(dropped))

    def weighing(self, value: A) -> Work[float]:
        guessed, score = yield checked(self.guess(value)).sampling()
        return float((yield checked(self.source).weighing((value, guessed))) + score)
