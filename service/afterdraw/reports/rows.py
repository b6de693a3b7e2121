"""Drawn decisions as columns, from their entries and what the fold has noted about them."""

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import BigInteger, Connection, bindparam, func, select

from afterdraw.db.tables import draw_lines, outcomes
from afterdraw.log.reading import read_headers
from afterdraw.log.stream import Stream
from afterdraw.protocol import entries
from afterdraw.reports.tree import ALL, WITH_PROXY, Slices, add_into
from afterdraw.stats import Floats
from afterdraw.stats.centres import centres
from afterdraw.stats.grid import Grid
from afterdraw.stats.sums import Drawn, tally

_stream, _start, _end = (bindparam(name, type_=BigInteger) for name in ("stream", "start", "end"))
_earlier = draw_lines.alias()
_FIRST_DRAW = (
    select(func.max(_earlier.c.start))
    .where(_earlier.c.stream_id == _stream, _earlier.c.start <= _start)
    .scalar_subquery()
)
_LINES = (
    select(draw_lines.c.start, draw_lines.c.mean, draw_lines.c.slope, draw_lines.c.intercept)
    .where(draw_lines.c.stream_id == _stream)
    .where(draw_lines.c.start >= _FIRST_DRAW, draw_lines.c.start < _end)
    .order_by(draw_lines.c.start)
)
_OUTCOMES = select(outcomes.c.decision, outcomes.c.loss, outcomes.c.revised).where(
    outcomes.c.stream_id == _stream, outcomes.c.decision >= _start, outcomes.c.decision < _end
)


class Outcome(NamedTuple):
    """Of a selected decision."""

    loss: float | None = None
    """In the first label, or its rater's undo. None while missing, or once retracted."""
    revised: float | None = None

    def after(self, label: entries.Label) -> "Outcome":
        if label.event == entries.Event.ERASURE:
            return self
        if label.event == entries.Event.REVISION:
            return self._replace(revised=1 - label.score)
        return self._replace(
            loss=None if label.event == entries.Event.RETRACTION else 1 - label.score
        )


class Rows(NamedTuple):
    indices: NDArray[np.intp]
    models: NDArray[np.int64]
    drawn: Drawn

    def take(self, rows: NDArray[np.bool_] | NDArray[np.intp] | slice) -> "Rows":
        return Rows(self.indices[rows], self.models[rows], self.drawn.take(rows))

    def only_outcome(self) -> Outcome:
        assert self.drawn.revised is not None
        losses = (self.drawn.loss.item(), self.drawn.revised.item())
        return Outcome(*(None if np.isnan(loss) else loss for loss in losses))

    def tally(self, grid: Grid, slices: Collection[int] | None = None) -> Slices:
        """The sums of these slices, or of all. A slice with no decision is left out."""
        by_model = slices is None or max(slices) >= 0
        groups = (self.models * 2 if by_model else 0) + (self.drawn.proxy >= 0)
        total: Slices = {}
        for group in np.unique(groups).tolist():
            keys = [ALL, *[WITH_PROXY] * (group % 2), *[group // 2] * by_model]
            if keys := [key for key in keys if slices is None or key in slices]:
                add_into(total, dict.fromkeys(keys, tally(grid, self.drawn.take(groups == group))))
        return total


def probabilities(headers: NDArray[np.void]) -> Floats:
    return (headers["threshold"].astype(np.float64) + 1) / 2.0**64


def make_rows(
    indices: NDArray[np.intp],
    headers: NDArray[np.void],
    lines: Sequence[Sequence[float]],
    outcomes: Mapping[int, Outcome],
) -> Rows:
    """`lines` has each draw's start and Line, and `outcomes` has the selected decisions."""
    table = np.array(lines, np.float64).reshape(-1, 4)
    own_lines = table[table[:, 0].searchsorted(indices, "right") - 1, 1:]
    proxies = headers["proxy"].astype(np.float64)
    selected, losses = np.zeros(len(indices), np.bool_), np.full((len(indices), 2), np.nan)
    places = indices.searchsorted(list(outcomes))
    selected[places] = True
    losses[places] = np.array(list(outcomes.values()), np.float64).reshape(-1, 2)
    guesses = centres(own_lines, proxies)
    drawn = Drawn(probabilities(headers), proxies, guesses, selected, losses[:, 0], losses[:, 1])
    return Rows(indices, headers["model"].astype(np.int64), drawn)


def read_rows(connection: Connection, stream: Stream, start: int, end: int) -> Rows:
    """A range that the fold has passed."""
    indices, headers = read_headers(connection, stream, start, end)
    wanted = {"stream": stream.id, "start": start, "end": end}
    lines = [tuple(row) for row in connection.execute(_LINES, wanted)]
    found = {index: Outcome(*rest) for index, *rest in connection.execute(_OUTCOMES, wanted)}
    return make_rows(indices, headers, lines, found)
