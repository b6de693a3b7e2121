"""Label events in the oversight log: every answer, and every later change to one."""

from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Connection, Row, and_, func, insert, select

from afterdraw import jsontext
from afterdraw.db.tables import labels, oversight_log
from afterdraw.log.logs import OpenLog, seal_content
from afterdraw.log.stream import Stream
from afterdraw.protocol import entries
from afterdraw.protocol.entries import Event, Status
from afterdraw.review.tasks import Answers, Subject

_INSERT = insert(labels)
_o = oversight_log.c


class Verdict(NamedTuple):
    answers: Answers
    score: float
    status: int
    rubric_version: int
    weight: float


class Stored(NamedTuple):
    entry: entries.Label
    verdict: Verdict


def stands(before: int = 2**62) -> ColumnElement[bool]:
    """For rows of `labels`: a drawn decision's last event below an index, if it has a word."""
    same, drawn = labels.alias(), entries.Reason.DRAWN.value
    place = same.c.idx + 0  # the sum keeps the planner on the index by decision
    last = select(func.max(place)).where(
        same.c.stream_id == labels.c.stream_id,
        same.c.decision == labels.c.decision,
        same.c.reason == drawn,
        place < before,
    )
    return and_(labels.c.event <= Event.REVISION.value, labels.c.idx + 0 == last.scalar_subquery())


def judge(subject: Subject, answers: Answers) -> Verdict:
    """`answers` are in the order that the learner posted."""
    version = subject.version
    if answers is None:
        return Verdict(None, 0.0, Status.UNJUDGEABLE, version.number, 1 / subject.probability)
    score = version.rubric.score(answers, subject.content["output"])
    return Verdict(answers, score, Status.RATED, version.number, 1 / subject.probability)


def history(connection: Connection, stream: Stream, task: Row[Any]) -> list[Stored]:
    """A task's label events, oldest first."""
    query = (
        select(_o.entry, _o.content, labels.c.rubric_version, labels.c.weight)
        .select_from(labels)
        .join(oversight_log, and_(_o.stream_id == labels.c.stream_id, _o.idx == labels.c.idx))
        .where(labels.c.stream_id == stream.id, labels.c.decision == task.decision)
        .where(labels.c.task == task.id)
    )
    found = []
    for data, content, version, weight in connection.execute(query):
        entry = entries.decode_as(entries.Label, data)
        answers = content and jsontext.load(content)
        found.append(Stored(entry, Verdict(answers, entry.score, entry.status, version, weight)))
    return sorted(found, key=lambda stored: stored.entry.revision)


def append_label(
    log: OpenLog, task: Row[Any], event: Event, revision: int, author: int, verdict: Verdict
) -> int:
    content = jsontext.dump_exact(verdict.answers)
    salt, digest = seal_content(content)
    entry = entries.Label(
        log.time,
        task.decision,
        revision,
        event,
        task.reason,
        verdict.status,
        author,
        verdict.score,
        digest,
    )
    index = log.append(entry, salt, content)
    log.connection.execute(
        _INSERT,
        {
            "stream_id": log.stream.id,
            "idx": index,
            "decision": task.decision,
            "task": task.id,
            "reason": task.reason,
            "event": event.value,
            "score": verdict.score,
            "weight": verdict.weight,
            "rubric_version": verdict.rubric_version,
            "events_before": log.head["events"],
        },
    )
    log.head["events"] += task.reason == entries.Reason.DRAWN
    return index
