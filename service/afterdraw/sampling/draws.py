"""The draw: in a later transaction, fresh randomness picks among committed decisions."""

import os
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import Connection, bindparam, select, update

from afterdraw.background import each_of
from afterdraw.db.tables import decision_heads, decision_log, oversight_heads, streams, tasks
from afterdraw.log.logs import OVERSIGHT, OpenLog
from afterdraw.log.reading import header_pages
from afterdraw.log.store import Store
from afterdraw.log.stream import Stream
from afterdraw.problems import Unavailable
from afterdraw.protocol import draw as rule
from afterdraw.protocol import entries
from afterdraw.protocol.merkle import Edge

Randomness = Callable[[], bytes]
Seed = Callable[[OpenLog], bytes]
_Chances = tuple[NDArray[np.intp], NDArray[np.uint64]]

_STREAMS_AT_ONCE = 100
_BEHIND = (
    select(
        streams.c.name, oversight_heads.c.drawn_size, decision_heads.c.size, decision_heads.c.edge
    )
    .join(decision_heads, decision_heads.c.stream_id == streams.c.id)
    .join(oversight_heads, oversight_heads.c.stream_id == streams.c.id)
    .where(oversight_heads.c.drawn < decision_heads.c.decisions)
    .where(streams.c.source == bindparam("source"))
)


class Span(NamedTuple):
    """A committed range of a decision log, and the log's root at its end."""

    stream: Stream
    start: int
    end: int
    root: bytes


def local_randomness() -> bytes:
    return os.urandom(rule.SEED_SIZE)


def undrawn(store: Store, source: entries.Source) -> list[Span]:
    """Of the streams with this source. A transaction of its own sees only what is committed."""
    with store.database.read() as connection:
        rows = connection.execute(_BEHIND, {"source": source.value}).all()
    return [
        Span(store.stream(name), start, end, Edge.from_bytes(end, edge).root())
        for name, start, end, edge in rows
    ]


def draw_all(store: Store, randomness: Randomness) -> None:
    """Draw every decision that is committed and not yet drawn. Streams share commits."""
    spans = undrawn(store, entries.Source.LOCAL)
    groups = [spans[i : i + _STREAMS_AT_ONCE] for i in range(0, len(spans), _STREAMS_AT_ONCE)]

    def draw(group: list[Span]) -> None:
        try:
            draw_spans(store, group, lambda _: randomness())
        except Exception as error:
            if isinstance(error, Unavailable) or len(group) == 1:
                raise
            each_of(([span] for span in group), draw)  # the others must not fail with one

    each_of(groups, draw)


def draw_spans(store: Store, spans: list[Span], seed: Seed) -> None:
    """Each gets a seed of its own. If a commit is lost, so are its seeds, which nobody has seen."""
    with store.database.read() as connection:
        chances = [_chances(connection, span) for span in spans]
    busy = []
    with store.transaction() as transaction:
        # To wait for one log while holding another could deadlock with an erasure up a ladder.
        transaction.lock([span.stream for span in spans], OVERSIGHT, wait=len(spans) == 1)
        for span, its_chances in zip(spans, chances, strict=True):
            if not (log := transaction.logs.get((span.stream.id, OVERSIGHT))):
                busy.append(span)
            elif log.head["drawn_size"] == span.start:  # or another server drew first
                _draw(store, log, span, its_chances, seed(log))
    for span in busy:
        draw_spans(store, [span], seed)


def _chances(connection: Connection, span: Span) -> _Chances:
    """The decisions' indices and thresholds."""
    indices, thresholds = [], []
    for found, headers in header_pages(connection, span.stream, span.start, span.end):
        indices.append(found)
        thresholds.append(headers["threshold"].astype(np.uint64))
    return np.concatenate(indices), np.concatenate(thresholds)


def _draw(store: Store, log: OpenLog, span: Span, chances: _Chances, seed: bytes) -> None:
    (stream, start, end, root), (indices, thresholds) = span, chances
    entry = entries.Draw(log.time, start, end, root, seed)
    selected = indices[rule.select(entry, indices, thresholds)].tolist()
    place = log.append(entry)
    log.head["drawn_size"] = end
    log.head["drawn"] += len(indices)
    log.head["selected"] += len(selected)
    ids = os.urandom(12 * len(selected)).hex()
    waiting = (entries.Reason.DRAWN.value, log.time, 0, *[None] * (len(tasks.columns) - 6))
    rows = [
        (stream.id, ids[24 * i : 24 * (i + 1)], index, *waiting) for i, index in enumerate(selected)
    ]
    store.database.insert_rows(log.connection, tasks, rows)
    if log.head["erased_end"] > start:  # what is erased already stays the worst case
        d = decision_log.c
        erased = select(d.idx).where(
            d.stream_id == stream.id, d.idx.between(start, end - 1), d.id.is_(None)
        )
        close = update(tasks).filter_by(stream_id=stream.id, reason=entries.Reason.DRAWN.value)
        close = close.where(tasks.c.decision.in_(erased)).values(closed=place)
        log.head["abandoned"] += log.connection.execute(close).rowcount
