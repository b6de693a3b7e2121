"""The queue. Tasks are leased oldest first, one to a rater at a time, so nobody picks."""

import secrets
from typing import Any, NamedTuple

from sqlalchemy import (
    BigInteger,
    ColumnElement,
    Connection,
    Integer,
    Row,
    bindparam,
    case,
    exists,
    func,
    select,
    update,
)

from afterdraw.clock import SECOND
from afterdraw.db.tables import skips, streams, tasks, tokens
from afterdraw.log.logs import OVERSIGHT
from afterdraw.log.store import Store
from afterdraw.log.stream import Stream
from afterdraw.problems import Conflict
from afterdraw.protocol.entries import Reason
from afterdraw.review.gold import unseen_gold
from afterdraw.review.rubrics import Rubric
from afterdraw.review.tasks import add_task, change_task, find_task, require_holder, subject_of

chance = secrets.SystemRandom().random


class Task(NamedTuple):
    """All that a rater is told."""

    id: str
    input: Any
    output: Any
    rubric: Rubric
    expires: int


class NoTask(NamedTuple):
    with_others: int
    """How many tasks other raters hold. One comes back if its lease runs out."""


_stream, _rater = bindparam("stream", type_=Integer), bindparam("me", type_=Integer)
_now, _lease = bindparam("now", type_=BigInteger), bindparam("lease", type_=BigInteger)
_queue = tasks.alias("queue")
_OPEN = select(_queue.c.id).where(_queue.c.stream_id == _stream, _queue.c.closed.is_(None)).limit(1)


def _oldest_free(*conditions: ColumnElement[bool]) -> ColumnElement[str]:
    """Drawn tasks come before requested ones, so that no learner can starve the sample."""
    return (
        _OPEN.where(_queue.c.expires <= _now, _queue.c.reason != Reason.GOLD.value, *conditions)
        .where(_queue.c.barred.is_distinct_from(_rater))
        .order_by(_queue.c.reason, _queue.c.decision)
        .with_for_update(skip_locked=True)
        .scalar_subquery()
    )


_JUST_SKIPPED = exists().where(
    skips.c.stream_id == _stream,
    skips.c.task == _queue.c.id,
    skips.c.rater == _rater,
    skips.c.time > _now - _lease,
)
_HELD = _OPEN.where(_queue.c.rater == _rater).with_for_update().scalar_subquery()
# Second ratings come first, as their decisions are older than the rest.
_SECOND = _oldest_free(~_JUST_SKIPPED, _queue.c.reason == Reason.SECOND.value)
_LEASE = (
    update(tasks)
    .where(tasks.c.stream_id == _stream)
    .where(
        tasks.c.id == func.coalesce(_HELD, _SECOND, _oldest_free(~_JUST_SKIPPED), _oldest_free())
    )
    .values(
        rater=_rater,
        expires=_now + _lease,
        leased=case((tasks.c.rater == _rater, tasks.c.leased), else_=_now),
    )
    .returning(tasks)
)
_SETTINGS = select(streams).where(streams.c.id == _stream)
# Locking the token puts one rater's requests in order, so that two cannot each get a task.
_LOCK_RATER = _SETTINGS.join(tokens, tokens.c.id == _rater).with_for_update(of=tokens)
_HOLDS_NONE_AND_ONE_IS_FREE = select(_HELD.is_(None) & _oldest_free().is_not(None))
_COUNT = select(func.count()).where(tasks.c.stream_id == _stream)
_WITH_OTHERS = _COUNT.where(tasks.c.closed.is_(None), tasks.c.rater.is_not(None)).where(
    tasks.c.expires > _now, tasks.c.reason != Reason.GOLD.value
)
_EXTRA_FOR_ME = _COUNT.where(tasks.c.reason > Reason.DRAWN.value, tasks.c.closed.is_(None)).where(
    case(
        (tasks.c.reason == Reason.GOLD.value, tasks.c.rater == _rater),
        else_=tasks.c.barred.is_distinct_from(_rater),
    ),
)
_DONE_SINCE = _COUNT.where(tasks.c.rater == _rater, tasks.c.answered >= bindparam("since"))


def backlog(head: Row[Any]) -> int:
    """The selected decisions that wait for a rater, from the oversight log's head."""
    return int(head.selected - head.labelled - head.abandoned)


def review_settings(connection: Connection, stream: Stream) -> Row[Any]:
    return connection.execute(_SETTINGS, {"stream": stream.id}).one()


def _shown(connection: Connection, stream: Stream, task: Row[Any]) -> Task:
    subject = subject_of(connection, stream, task)
    rubric = subject.version.rubric
    return Task(task.id, subject.content["input"], subject.shown_output, rubric, task.expires)


def lease_next(store: Store, stream: Stream, rater: int) -> Task | NoTask:
    """The task that the rater holds already, renewed, or else the oldest free one.

    A task that they skipped lately comes back to them only when nothing else waits.
    """
    with store.database.write() as connection:
        now = store.clock()
        values = {"stream": stream.id, "me": rater, "now": now}
        settings = connection.execute(_LOCK_RATER, values).one()
        # Gold comes only in place of a real task, so that its timing does not give it away.
        if (
            chance() < settings.gold_share
            and connection.scalar(_HOLDS_NONE_AND_ONE_IS_FREE, values)
            and (number := unseen_gold(connection, stream, rater))
        ):
            held = {"created": now, "rater": rater, "leased": now}
            add_task(connection, stream, Reason.GOLD, decision=number, **held)
        lease = settings.lease_seconds * SECOND
        task = connection.execute(_LEASE, values | {"lease": lease}).first()
        if task is None:
            return NoTask(connection.execute(_WITH_OTHERS, values).scalar_one())
        return _shown(connection, stream, task)


def renew(store: Store, stream: Stream, rater: int, task_id: str) -> int:
    """Gives the lease's new end."""
    with store.database.write() as connection:
        task = find_task(connection, stream, task_id, lock=True)
        require_holder(task, rater)
        if task.closed is not None:
            raise Conflict("You have answered this task already.", outcome="answered_by_you")
        seconds: int = review_settings(connection, stream).lease_seconds
        change_task(connection, task, expires=(expires := store.clock() + seconds * SECOND))
    return expires


def look_again(store: Store, stream: Stream, rater: int, task_id: str) -> Task:
    """A task that the rater holds, or has answered."""
    with store.database.read() as connection:
        task = find_task(connection, stream, task_id, lock=False)
        require_holder(task, rater)
        return _shown(connection, stream, task)


def progress(store: Store, stream: Stream, rater: int, since: int) -> tuple[int, int]:
    """How many tasks wait that this rater could be given, and how many they have done."""
    with store.database.read() as connection:
        head, values = OVERSIGHT.head(connection, stream), {"stream": stream.id, "me": rater}
        extra = connection.execute(_EXTRA_FOR_ME, values).scalar_one()
        done = connection.execute(_DONE_SINCE, values | {"since": since}).scalar_one()
    return backlog(head) + extra, done
