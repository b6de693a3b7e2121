"""Reviews that a learner asks for, within a budget.

Asking touches only the decision log's side, so neither the reply nor its cost can depend on a
draw. The request enters the oversight log later, once its decision has been drawn.
"""

import math

from sqlalchemy import and_, exists, insert, select, text, update

from afterdraw.background import each_of
from afterdraw.clock import DAY, SECOND
from afterdraw.db.tables import UNQUEUED, decision_log, oversight_heads, requests, streams, tasks
from afterdraw.log.decisions import find_decision, shut_to_learners
from afterdraw.log.logs import DECISIONS, OVERSIGHT
from afterdraw.log.store import Store
from afterdraw.log.stream import Stream
from afterdraw.problems import TooMany
from afterdraw.protocol import entries
from afterdraw.protocol.entries import Reason
from afterdraw.review.queue import review_settings
from afterdraw.review.tasks import add_task
from afterdraw.wording import counted

_AT_ONCE = 200
_r = requests.c
_DRAWN = and_(
    _r.stream_id == oversight_heads.c.stream_id, _r.decision < oversight_heads.c.drawn_size
)
_READY = select(_r.decision).join(oversight_heads, _DRAWN).where(text(UNQUEUED))
_WITH_READY = _READY.with_only_columns(streams.c.name).join(streams, streams.c.id == _r.stream_id)
_NEEDS_A_TASK = and_(
    exists().where(
        decision_log.c.stream_id == _r.stream_id,
        decision_log.c.idx == _r.decision,
        decision_log.c.id.is_not(None),
    ),
    ~exists().where(
        tasks.c.stream_id == _r.stream_id,
        tasks.c.decision == _r.decision,
        tasks.c.reason == Reason.DRAWN.value,
    ),
)


def request_review(store: Store, stream: Stream, decision_id: str) -> None:
    """Any 24 hours hold at most the budget. A repeat costs nothing."""
    with store.transaction() as transaction:
        connection, log = transaction.connection, transaction.log(stream, DECISIONS)
        if log.head["upper_rung"]:
            raise shut_to_learners()
        index = find_decision(connection, stream, decision_id, even_erased=True).idx
        ours = select(_r.number).filter_by(stream_id=stream.id)
        if connection.scalar(ours.filter_by(decision=index)):
            return
        budget = review_settings(connection, stream).requests_per_day
        if not budget:
            raise TooMany("This stream takes no requests. Its owner can set `requests_per_day`.")
        number = (connection.scalar(ours.order_by(_r.number.desc()).limit(1)) or 0) + 1
        since = connection.scalar(ours.filter_by(number=number - budget).with_only_columns(_r.time))
        if since is not None and since + DAY > log.time:
            raise TooMany(
                f"The budget of {counted(budget, 'request')} a day is spent. Ask again later.",
                retry_after=math.ceil((since + DAY - log.time) / SECOND),
            )
        row = {"number": number, "decision": index, "time": log.time}
        connection.execute(insert(requests).values(**row, stream_id=stream.id))


def queue_requests(store: Store) -> None:
    """Log each request whose decision is drawn, and give it a task unless the draw has."""
    with store.database.read() as connection:
        names = connection.scalars(_WITH_READY.distinct()).all()

    def queue(stream: Stream) -> None:
        while _queue_some(store, stream) == _AT_ONCE:
            pass

    each_of(map(store.stream, names), queue)


def _queue_some(store: Store, stream: Stream) -> int:
    ready = _READY.where(_r.stream_id == stream.id).add_columns(_NEEDS_A_TASK).limit(_AT_ONCE)
    with store.transaction() as transaction:
        connection, log = transaction.connection, transaction.log(stream, OVERSIGHT)
        found = connection.execute(ready.order_by(_r.decision)).all()
        for index, needs_a_task in found:
            place = log.append(entries.Request(log.time, index))
            this = update(requests).filter_by(stream_id=stream.id, decision=index)
            connection.execute(this.values(idx=place))
            if needs_a_task:
                add_task(connection, stream, Reason.REQUESTED, decision=index, created=log.time)
    return len(found)
