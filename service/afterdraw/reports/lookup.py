"""Single decisions, as the owner sees them."""

from typing import Any, Literal, NamedTuple

from sqlalchemy import Connection, and_, bindparam, func, select, text

from afterdraw import jsontext
from afterdraw.db.tables import LOW_SCORE, decision_log, labels, tasks, tokens
from afterdraw.log.decisions import find_decision
from afterdraw.log.logs import OVERSIGHT
from afterdraw.log.stream import Stream
from afterdraw.protocol import entries
from afterdraw.protocol.draw import probability_of
from afterdraw.protocol.entries import Reason
from afterdraw.review.labels import history, stands

_PREVIEW_BYTES = 200_000

Fate = Literal["undrawn", "not_selected", "requested", "waiting", "abandoned", "labelled"]


class LowRated(NamedTuple):
    id: str
    time: int
    score: float
    content: dict[str, Any] | None
    """None if it is too large to parse just for a line in a list."""


class Review(NamedTuple):
    label: entries.Label
    rater: str
    answers: dict[str, Any] | None


class Record(NamedTuple):
    id: str
    position: int
    time: int
    probability: float
    content: dict[str, Any]
    fate: Fate
    reviews: list[Review]


def latest_low_rated(
    connection: Connection, stream: Stream, start: int, end: int, count: int
) -> list[LowRated]:
    d = decision_log.c
    newest = (
        select(labels.c.idx, labels.c.decision, labels.c.score)
        .where(labels.c.stream_id == stream.id, text(LOW_SCORE))
        .where((labels.c.decision + 0).between(start, end - 1))  # by the index of low scores
        .where(stands())
        .order_by(labels.c.idx.desc())
        .limit(count)
        .subquery()
    )
    query = (
        select(d.id, d.entry, newest.c.score, func.substr(d.content, 1, _PREVIEW_BYTES))
        .join(newest, and_(d.stream_id == stream.id, d.idx == newest.c.decision))
        .order_by(newest.c.idx.desc())
    )
    found = []
    for decision_id, entry, score, content in connection.execute(query):
        small = jsontext.load(content) if len(content) < _PREVIEW_BYTES else None
        found.append(LowRated(decision_id, entries.decode(entry).time, score, small))
    return found


def look_up(connection: Connection, stream: Stream, decision_id: str) -> Record:
    row = find_decision(connection, stream, decision_id)
    header = entries.decode_as(entries.Decision, row.entry)
    query = select(tasks).filter_by(stream_id=stream.id, decision=row.idx)
    found = connection.execute(query.where(tasks.c.reason != Reason.GOLD.value)).all()
    found = sorted(found, key=lambda task: task.reason)
    name_of = select(tokens.c.name).where(tokens.c.id == bindparam("id"))
    reviews = [
        Review(
            entry, connection.execute(name_of, {"id": entry.rater}).scalar_one(), verdict.answers
        )
        for task in found
        for entry, verdict in history(connection, stream, task)
    ]
    task = found[0] if found else None
    fate: Fate
    if task is None:
        drawn = row.idx < OVERSIGHT.head(connection, stream).drawn_size
        fate = "not_selected" if drawn else "undrawn"
    elif task.reason == Reason.REQUESTED:
        fate = "requested" if task.closed is None else "not_selected"
    else:
        fate = "waiting" if task.closed is None else "labelled" if reviews else "abandoned"
    probability, content = probability_of(header.threshold), jsontext.load(row.content)
    return Record(row.id, row.idx, header.time, probability, content, fate, reviews)
