"""What the owner does about labels and raters: revise, retract, remove."""

from sqlalchemy import select, update

from afterdraw import jsontext
from afterdraw.access.roles import Token
from afterdraw.access.tokens import take_stream_away
from afterdraw.db.tables import tasks
from afterdraw.log.decisions import find_decision
from afterdraw.log.logs import OVERSIGHT
from afterdraw.log.store import Store
from afterdraw.log.stream import Stream
from afterdraw.problems import Conflict
from afterdraw.protocol.entries import Event, Reason
from afterdraw.review.labels import append_label, history, judge
from afterdraw.review.tasks import Answers, change_task, drawn_task, subject_of

_AT_ONCE = 100  # retractions in one transaction, so that other writes get their turn


def revise(store: Store, stream: Stream, owner: int, decision_id: str, answers: Answers) -> int:
    """Gives the label's revision. It reaches trainers, and never the guaranteed estimate.

    Owners re-check the labels that they dislike, so revisions are no random sample.
    """
    with store.transaction() as transaction:
        connection, log = transaction.connection, transaction.log(stream, OVERSIGHT)
        task = drawn_task(connection, stream, find_decision(connection, stream, decision_id).idx)
        if task is None or task.answered is None:
            raise Conflict("This decision has no label to revise.", field="decision_id")
        subject = subject_of(connection, stream, task)._replace(swapped=False)
        verdict = judge(subject, subject.as_posted(answers))
        last = history(connection, stream, task)[-1]
        unchanged = jsontext.same(last.verdict.answers, verdict.answers)
        if unchanged and last.entry.event != Event.RETRACTION:
            return last.entry.revision
        append_label(log, task, Event.REVISION, last.entry.revision + 1, owner, verdict)
        return last.entry.revision + 1


def retract(store: Store, stream: Stream, owner: int, rater: int, since: int, until: int) -> int:
    """Take back what a rater answered from `since` up to `until`. Gives how many answers that was.

    Each counts as missing for good. Rating them again would let the owner choose which labels get
    a second chance.
    """
    standing = (
        select(tasks)
        .filter_by(stream_id=stream.id, rater=rater, retracted=None)
        .where(tasks.c.answered < until)
        .order_by(tasks.c.answered)
        .limit(_AT_ONCE)
    )
    count = 0
    while True:
        with store.transaction() as transaction:
            connection, log = transaction.connection, transaction.log(stream, OVERSIGHT)
            found = connection.execute(standing.where(tasks.c.answered >= since)).all()
            for task in found:
                entry, verdict = history(connection, stream, task)[-1]
                empty = verdict._replace(answers=None)
                index = append_label(log, task, Event.RETRACTION, entry.revision + 1, owner, empty)
                if entry.event == Event.REVISION:  # the owner's own word stands, so it comes last
                    append_label(
                        log, task, Event.REVISION, entry.revision + 2, entry.rater, verdict
                    )
                change_task(connection, task, retracted=index, score=None)
                if task.reason == Reason.DRAWN:
                    log.head["labelled"] -= 1
                    log.head["abandoned"] += 1
        if not found:
            return count
        count, since = count + len(found), found[-1].answered


def remove_rater(store: Store, stream: Stream, owner: Token, rater: int) -> None:
    """Take this stream from their token, and free the task that they hold. Their labels stand."""
    with store.database.write() as connection:
        take_stream_away(connection, owner, rater, stream.name, store.clock())
        held = update(tasks).filter_by(stream_id=stream.id, rater=rater, closed=None)
        connection.execute(held.values(rater=None, expires=0))
