"""What a rater does with a task: answer it, undo the answer, or skip it."""

from typing import Any

from sqlalchemy import Row, bindparam, func, insert, select, update

from afterdraw import jsontext
from afterdraw.db.tables import skips, tasks, volumes
from afterdraw.log.logs import OVERSIGHT
from afterdraw.log.store import Store, Transaction
from afterdraw.log.stream import Stream
from afterdraw.problems import Conflict
from afterdraw.protocol import UNDO_WITHIN
from afterdraw.protocol.entries import Event, Reason
from afterdraw.review import queue
from afterdraw.review.labels import Verdict, append_label, history, judge
from afterdraw.review.ladder import pass_up
from afterdraw.review.tasks import (
    Answers,
    Subject,
    add_task,
    change_task,
    find_task,
    require_holder,
    subject_of,
)

MAX_SKIPS = 3
_MOST_SECOND_RATINGS = 1000  # waiting at once: with only one rater, nobody can take them
_COUNT_ANSWER = (
    update(volumes)
    .where(volumes.c.stream_id == bindparam("stream"), volumes.c.rater == bindparam("who"))
    .values(answers=volumes.c.answers + 1)
)


def _lock(transaction: Transaction, stream: Stream, task_id: str) -> Row[Any]:
    transaction.log(stream, OVERSIGHT)
    return find_task(transaction.connection, stream, task_id, lock=True)


def _own_score(verdict: Verdict) -> float | None:
    return None if verdict.answers is None else verdict.score


def submit(store: Store, stream: Stream, rater: int, task_id: str, answers: Answers) -> None:
    """An answer counts even after the lease ran out, unless the task has gone to another rater."""
    with store.transaction() as transaction:
        connection, task = transaction.connection, _lock(transaction, stream, task_id)
        require_holder(task, rater)
        subject = subject_of(connection, stream, task)
        answers = subject.as_posted(answers)
        if task.closed is None:
            _close(transaction, stream, task, subject, judge(subject, answers))
        elif not any(
            past.entry.event <= Event.UNDO and jsontext.same(past.verdict.answers, answers)
            for past in history(connection, stream, task)
        ):
            raise Conflict(
                "You have already answered this task differently, and that answer stands.",
                outcome="answered_by_you",
            )


def undo(store: Store, stream: Stream, rater: int, task_id: str, answers: Answers) -> None:
    """Replace the rater's latest answer, within a minute of it. A repeat changes nothing."""
    with store.transaction() as transaction:
        connection, task = transaction.connection, _lock(transaction, stream, task_id)
        require_holder(task, rater)
        if task.closed is None:
            raise Conflict("You have not answered this task yet.", outcome="with_you")
        subject, last = subject_of(connection, stream, task), history(connection, stream, task)[-1]
        verdict = judge(subject, subject.as_posted(answers))
        log = transaction.log(stream, OVERSIGHT)
        still_theirs = last.entry.event <= Event.UNDO
        if still_theirs and jsontext.same(last.verdict.answers, verdict.answers):
            return
        later = select(tasks.c.id).filter_by(stream_id=stream.id, rater=rater)
        later = later.where(tasks.c.answered >= task.answered, tasks.c.closed > task.closed)
        if not still_theirs or log.time - task.answered > UNDO_WITHIN or connection.scalar(later):
            raise Conflict(
                "Only your latest answer can be undone, within a minute. The owner can revise it.",
                outcome="too_late",
            )
        append_label(log, task, Event.UNDO, last.entry.revision + 1, rater, verdict)
        change_task(connection, task, score=_own_score(verdict))


def skip(store: Store, stream: Stream, rater: int, task_id: str) -> None:
    """Give a task back. Skipping one that the rater does not hold, as in a retry, does nothing."""
    with store.transaction() as transaction:
        connection, task = transaction.connection, _lock(transaction, stream, task_id)
        if task.rater != rater or task.closed is not None:
            return
        earlier = select(func.count()).where(
            skips.c.stream_id == stream.id, skips.c.task == task.id
        )
        number = connection.execute(earlier).scalar_one() + 1
        row = {"task": task.id, "number": number, "rater": rater, "time": store.clock()}
        connection.execute(insert(skips), row | {"stream_id": stream.id})
        if number == MAX_SKIPS:
            subject = subject_of(connection, stream, task)
            _close(transaction, stream, task, subject, judge(subject, None))
        else:
            change_task(connection, task, rater=None, expires=0)


def _close(
    transaction: Transaction, stream: Stream, task: Row[Any], subject: Subject, verdict: Verdict
) -> None:
    connection, log = transaction.connection, transaction.log(stream, OVERSIGHT)
    index = append_label(log, task, Event.FIRST, 1, task.rater, verdict)
    change_task(connection, task, closed=index, answered=log.time, score=_own_score(verdict))
    if not connection.execute(_COUNT_ANSWER, {"stream": stream.id, "who": task.rater}).rowcount:
        connection.execute(insert(volumes).values(stream_id=stream.id, rater=task.rater, answers=1))
    if task.reason != Reason.DRAWN:
        return
    log.head["labelled"] += 1
    settings = queue.review_settings(connection, stream)
    if queue.chance() < settings.second_share:
        waiting = select(func.count()).select_from(tasks)
        waiting = waiting.filter_by(stream_id=stream.id, closed=None, reason=Reason.SECOND.value)
        if connection.execute(waiting).scalar_one() < _MOST_SECOND_RATINGS:
            again = {"decision": task.decision, "created": log.time, "barred": task.rater}
            add_task(connection, stream, Reason.SECOND, **again)
    if settings.next_stream:
        pass_up(transaction, stream, settings.next_stream, task, subject, verdict)
