"""One consistent view of a stream's sums, for any range of its decision log."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from functools import cached_property

import numpy as np
from sqlalchemy import Connection, bindparam, select

from afterdraw.db.tables import decision_log, labels, models
from afterdraw.log.logs import DECISIONS
from afterdraw.log.reading import first_since, header_pages, read_entries
from afterdraw.log.store import Store
from afterdraw.log.stream import Stream
from afterdraw.protocol import entries
from afterdraw.reports import tree
from afterdraw.reports.fold import catch_up, fold_state
from afterdraw.reports.rows import read_rows
from afterdraw.reports.tree import ALL, BLOCK, Slices
from afterdraw.review.periods import Period, list_periods
from afterdraw.review.tasks import first_waiting
from afterdraw.sampling.policy import rate_at
from afterdraw.stats.grid import Grid
from afterdraw.stats.sums import Sums

_log = decision_log.c
_FIRST_DECISION = (
    select(_log.idx)
    .where(_log.stream_id == bindparam("stream"), _log.idx >= bindparam("start"))
    .where(_log.id_hash.is_not(None))
    .order_by(_log.idx)
    .limit(1)
)


class Snapshot:
    def __init__(self, connection: Connection, stream: Stream) -> None:
        self.connection, self.stream = connection, stream
        state = fold_state(connection, stream)
        self.grid = Grid(state.first_rate)
        self.drawn_size: int = state.drawn_size
        """Decisions from here on count as undrawn."""
        self.head = DECISIONS.head(connection, stream)
        self._prefixes: dict[tuple[int, frozenset[int] | None], Slices] = {}

    @cached_property
    def periods(self) -> list[Period]:
        return list_periods(self.connection, self.stream)

    @cached_property
    def model_names(self) -> dict[int, str]:
        query = select(models.c.number, models.c.name).filter_by(stream_id=self.stream.id)
        return dict(self.connection.execute(query).all())

    @cached_property
    def labelled_end(self) -> int:
        """No decision from here on has a label."""
        drawn = {"stream_id": self.stream.id, "reason": entries.Reason.DRAWN.value}
        query = select(labels.c.decision).filter_by(**drawn).order_by(labels.c.decision.desc())
        return int(self.connection.scalar(query.limit(1)) or 0) + 1

    def time_at(self, index: int) -> int:
        (entry,) = read_entries(self.connection, self.stream, DECISIONS, index, index + 1)
        return entries.decode(entry).time

    def index_at(self, time: int, start: int, end: int) -> int:
        return first_since(self.connection, self.stream, time, start, end)

    def first_decision(self, start: int) -> int:
        """At or after `start`; the log's size if there is none."""
        found = self.connection.scalar(_FIRST_DECISION, {"stream": self.stream.id, "start": start})
        return int(self.head.size if found is None else found)

    def opening_rate(self, start: int) -> float:
        return rate_at(self.connection, self.stream, self.first_decision(start))

    def settled_end(self, start: int, end: int) -> int:
        """Where a range first has a decision that waits for its draw or for a rater."""
        waiting = first_waiting(self.connection, self.stream, start)
        return max(start, min(end, self.drawn_size, end if waiting is None else waiting))

    def undrawn(self, start: int, end: int, key: int = ALL) -> int:
        if end <= self.drawn_size:
            return 0
        pages = header_pages(self.connection, self.stream, max(start, self.drawn_size), end)
        numbers = (headers["model"] for _, headers in pages)
        return sum(len(x) if key == ALL else int(np.count_nonzero(x == key)) for x in numbers)

    def sums(self, start: int, end: int, key: int = ALL) -> Sums:
        return self.slices(start, end, [key]).get(key) or Sums.zero(self.grid)

    def slices(self, start: int, end: int, keys: Collection[int] | None = None) -> Slices:
        """Of the drawn decisions in a range. With no keys, every slice."""
        end = min(end, self.drawn_size)
        if end - start <= BLOCK // 4:
            return self._replay(start, end, keys)
        return tree.add_into(dict(self._prefix(end, keys)), self._prefix(start, keys), -1)

    def _replay(self, start: int, end: int, keys: Collection[int] | None) -> Slices:
        if start >= end:
            return {}
        return read_rows(self.connection, self.stream, start, end).tally(self.grid, keys)

    def _prefix(self, end: int, keys: Collection[int] | None) -> Slices:
        """From the nearer edge of the block that `end` falls in."""
        memo = (end, None if keys is None else frozenset(keys))
        if memo not in self._prefixes:
            below = end - end % BLOCK
            above = min(below + BLOCK, self.drawn_size)
            if end - below < above - end:
                edge, total = below, self._replay(below, end, keys)
            else:
                edge, total = above, tree.add_into({}, self._replay(end, above, keys), -1)
            nodes = list(tree.prefix_nodes(tree.blocks_in(edge)))
            for part in tree.read_nodes(self.connection, self.stream, nodes, keys).values():
                tree.add_into(total, part)
            self._prefixes[memo] = total
        return self._prefixes[memo]


@contextmanager
def snapshot(store: Store, stream: Stream) -> Iterator[Snapshot]:
    """It includes every draw and label committed before the call."""
    catch_up(store, stream)
    with store.database.read() as connection:
        yield Snapshot(connection, stream)
