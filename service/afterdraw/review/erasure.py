"""Erasure destroys a decision's content, salt, id, answers and copies, and keeps the headers.

A task that is erased before its rating is closed as the worst case, so erasing never helps.
"""

from collections.abc import Iterator
from typing import Any

from sqlalchemy import exists, select, update

from afterdraw import jsontext
from afterdraw.db.tables import (
    decision_heads,
    decision_log,
    gold,
    labels,
    offers,
    oversight_log,
    streams,
    tasks,
)
from afterdraw.log.decisions import find_decision
from afterdraw.log.logs import DECISIONS, OVERSIGHT
from afterdraw.log.reading import index_portions
from afterdraw.log.store import Store, Transaction
from afterdraw.log.stream import Stream
from afterdraw.protocol import entries
from afterdraw.protocol.entries import Event, Reason, Scope
from afterdraw.review.labels import append_label, history
from afterdraw.review.ladder import copy_id
from afterdraw.review.tasks import change_task
from afterdraw.sampling.samples import abandon

_d = decision_log.c
_AT_ONCE = 1000


def erase_range(
    transaction: Transaction, stream: Stream, start: int, end: int, scope: Scope, by: int
) -> None:
    """Afterwards, scrub the database."""
    connection, log = transaction.connection, transaction.log(stream, OVERSIGHT)
    ours = [_d.stream_id == stream.id, _d.idx >= start, _d.idx < end, _d.id.is_not(None)]
    if scope == Scope.UNSELECTED:
        selected = (tasks.c.decision == _d.idx, tasks.c.reason == Reason.DRAWN.value)
        ours.append(~exists().where(tasks.c.stream_id == stream.id, *selected))
    erase = update(decision_log).where(*ours).values(id=None, salt=None, content=None)
    if not connection.execute(erase).rowcount:
        return
    index = log.append(entries.Erasure(log.time, start, end, scope))
    log.head["erased_end"] = max(log.head["erased_end"], end)
    copies = [gold.c.stream_id == stream.id, gold.c.source >= start, gold.c.source < end]
    copies.append(
        exists().where(_d.stream_id == stream.id, _d.idx == gold.c.source, _d.id.is_(None))
    )
    numbers = connection.scalars(select(gold.c.number).where(*copies)).all()
    connection.execute(update(gold).where(*copies).values(retired=True, content=None, source=None))

    of_stream = select(tasks).filter_by(stream_id=stream.id)
    as_gold = of_stream.where(tasks.c.decision.in_(numbers), tasks.c.reason == Reason.GOLD.value)
    found = list(connection.execute(as_gold))
    in_range = of_stream.where(tasks.c.decision >= start, tasks.c.decision < end)
    reasons = [Reason.REQUESTED] + [Reason.DRAWN, Reason.SECOND] * (scope == Scope.ALL)
    found += connection.execute(in_range.where((tasks.c.reason + 0).in_(list(map(int, reasons)))))
    for task in found:
        drawn = task.reason == Reason.DRAWN
        if task.closed is None:
            change_task(connection, task, closed=index, rater=None)
            log.head["abandoned"] += drawn
        elif task.answered is not None:
            events = history(connection, stream, task)
            in_the_feed = task.reason <= Reason.REQUESTED
            if in_the_feed and all(event.entry.event != Event.ERASURE for event in events):
                entry, verdict = events[-1]
                empty = verdict._replace(answers=None)
                append_label(log, task, Event.ERASURE, entry.revision + 1, by, empty)
                _erase_above(transaction, stream, task.decision, by)
            of_task = {"stream_id": stream.id, "decision": task.decision, "task": task.id}
            answers = select(labels.c.idx).filter_by(**of_task)
            blank = update(oversight_log).values(salt=None, content=None)
            blank = blank.filter_by(stream_id=stream.id)
            connection.execute(blank.where(oversight_log.c.idx.in_(answers)))


def _erase_above(transaction: Transaction, stream: Stream, decision: int, by: int) -> None:
    """On any upper rung, since the stream may have named another since."""
    connection = transaction.connection
    rungs = select(streams.c.name).join(decision_heads, decision_heads.c.stream_id == streams.c.id)
    names = connection.scalars(rungs.where(decision_heads.c.upper_rung)).all()
    for upper in map(transaction.stream, names):
        (key,) = upper.hash_ids([copy_id(stream, decision)])
        if index := connection.scalar(select(_d.idx).filter_by(stream_id=upper.id, id_hash=key)):
            erase_range(transaction, upper, index, index + 1, Scope.ALL, by)


def erase_decision(store: Store, stream: Stream, by: int, decision_id: str) -> None:
    abandon(store, stream, decision_id)
    with store.transaction() as transaction:
        index = find_decision(transaction.connection, stream, decision_id, even_erased=True).idx
        erase_range(transaction, stream, index, index + 1, Scope.ALL, by)
    store.database.scrub()


def erase_matching(store: Store, stream: Stream, by: int, metadata: dict[str, Any]) -> int:
    """Every decision so far whose metadata has these members. It reads the whole stream."""

    def matching(content: bytes) -> bool:
        return jsontext.has_members(jsontext.load(content).get("metadata"), metadata)

    with store.database.read() as connection:
        offered = select(offers.c.id, offers.c.content).filter_by(stream_id=stream.id)
        each = connection.execute(offered.execution_options(yield_per=1))
        open_ids = [name for name, content in each if matching(content)]
    for name in open_ids:
        abandon(store, stream, name)

    kept = select(_d.idx, _d.content).where(_d.stream_id == stream.id, _d.id.is_not(None))
    with store.database.read() as connection:
        end = DECISIONS.head(connection, stream).size
    count = 0
    for span in spans(store, stream, 0, end):
        with store.database.read() as connection:
            rows = connection.execute(kept.where(_d.idx >= span.start, _d.idx < span.stop))
            matches = [index for index, content in rows if matching(content)]
        if matches:
            with store.transaction() as transaction:
                for index in matches:
                    erase_range(transaction, stream, index, index + 1, Scope.ALL, by)
        count += len(matches)
    store.database.scrub()
    return count


def spans(store: Store, stream: Stream, start: int, end: int) -> Iterator[range]:
    """A range of the decision log, in parts small enough for a short transaction."""
    for first in range(start, end, _AT_ONCE):
        with store.database.read() as connection:
            parts = index_portions(connection, stream, DECISIONS, first, min(first + _AT_ONCE, end))
        yield from (range(part[0], part[-1] + 1) for part in parts)
