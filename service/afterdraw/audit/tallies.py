"""The estimate, from the same sums as the server's."""

from array import array
from bisect import bisect_left, bisect_right
from typing import NamedTuple

import numpy as np

from afterdraw.stats import Floats
from afterdraw.stats.centres import Regression, centres
from afterdraw.stats.grid import Grid
from afterdraw.stats.sums import Drawn, Sums, tally

_AT_ONCE = 50_000


class Columns(NamedTuple):
    """Of drawn decisions, compactly."""

    indices: "array[int]"
    probabilities: "array[float]"
    proxies: "array[float]"

    @classmethod
    def empty(cls) -> "Columns":
        return cls(array("q"), array("d"), array("d"))


class Tallies:
    """Unselected decisions are summed as they come. Selected ones wait for their labels."""

    def __init__(self, first_rate: float) -> None:
        self.grid, self._regression = Grid(first_rate), Regression()
        self.starts = [0]
        """Of the periods. A start is known before any draw passes it."""
        self.unselected, self.selected = Columns.empty(), Columns.empty()
        self.losses = array("d")
        self._lines = array("d")  # for each draw, its start and its Line
        self._sums: dict[int, Sums] = {}

    def begin_period(self, start: int) -> None:
        self.starts = sorted({*self.starts, start})

    def begin_draw(self, start: int) -> None:
        if len(self.unselected.indices) >= _AT_ONCE:
            self._add(self.unselected, None)
            self.unselected = Columns.empty()
        self._lines.extend((start, *self._regression.line()))

    def place_of(self, index: int) -> int | None:
        """Among the selected."""
        place = bisect_left(self.selected.indices, index)
        return place if self.selected.indices[place : place + 1].tolist() == [index] else None

    def places_in(self, start: int, end: int) -> range:
        return range(
            bisect_left(self.selected.indices, start), bisect_right(self.selected.indices, end - 1)
        )

    def set_loss(self, place: int, loss: float) -> None:
        """NaN takes the label away."""
        weight = self.grid.first_rate / self.selected.probabilities[place]
        for sign, value in ((-1, self.losses[place]), (1, loss)):
            if value == value:
                self._regression.add(sign * weight, self.selected.proxies[place], value)
        self.losses[place] = loss

    def _add(self, columns: Columns, losses: Floats | None) -> None:
        lines = np.frombuffer(self._lines).reshape(-1, 4)
        for first in range(0, len(columns.indices), _AT_ONCE):
            part = slice(first, first + _AT_ONCE)
            indices, probabilities, proxies = (np.array(column[part]) for column in columns)
            draws = [bisect_right(lines[:, 0], index) - 1 for index in (indices[0], indices[-1])]
            near = lines[draws[0] : draws[1] + 1]
            guesses = centres(near[near[:, 0].searchsorted(indices, "right") - 1, 1:], proxies)
            loss = np.full(len(indices), np.nan) if losses is None else losses[part]
            selected = np.full(len(indices), losses is not None)
            drawn = Drawn(probabilities, proxies, guesses, selected, loss)
            periods = np.array(self.starts)[np.searchsorted(self.starts, indices, "right") - 1]
            for start in np.unique(periods).tolist():
                sums = tally(self.grid, drawn.take(periods == start))
                self._sums[start] = self._sums[start] + sums if start in self._sums else sums

    def finish(self) -> list[Sums]:
        """By period."""
        self._add(self.unselected, None)
        self._add(self.selected, np.frombuffer(self.losses))
        return [self._sums.get(start) or Sums.zero(self.grid) for start in self.starts]
