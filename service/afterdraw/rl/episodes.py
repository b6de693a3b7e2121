"""Episodes, and what a rater says of them."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import count
from typing import Any

from afterdraw.stats import Floats


@dataclass(frozen=True, eq=False)
class Episode:
    """What the agent saw and did. It holds no reward."""

    observations: Sequence[Any]
    """One more than there are actions: the last is where the episode ended."""
    actions: Sequence[Any]
    terminated: bool
    """False if it was cut short, as by a time limit."""
    id: int = field(default_factory=count().__next__)
    """Unique in this process. A late label may bring a copy of the episode, with the same id."""

    def __len__(self) -> int:
        return len(self.actions)


@dataclass(frozen=True, eq=False)
class Label:
    episode: Episode
    total: float
    """The episode's return."""
    rewards: Floats | None
    """One for each step, unless the rater gave one score."""
    weight: float
    """1/p if the draw selected the episode, and 0 if it was only asked for."""
