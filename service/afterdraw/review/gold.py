"""Gold: tasks whose answer the owner knows. They measure raters, and nothing else."""

from collections.abc import Iterator
from itertools import chain
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Connection, exists, func, insert, or_, select, update

from afterdraw import jsontext
from afterdraw.db.portions import portions, size_of
from afterdraw.db.tables import gold, skips, tasks
from afterdraw.log.decisions import find_decision
from afterdraw.log.logs import DECISIONS, OVERSIGHT
from afterdraw.log.store import Store
from afterdraw.log.stream import Stream
from afterdraw.problems import NotFound
from afterdraw.protocol.entries import Reason
from afterdraw.review.labels import judge
from afterdraw.review.rubrics import rubric_at
from afterdraw.review.tasks import Subject


class Gold(NamedTuple):
    number: int
    content: dict[str, Any]
    """Its `input`, `output` and `answers`."""
    score: float


def _in_use(connection: Connection, stream: Stream) -> list[ColumnElement[bool]]:
    """Gold made for an earlier scoring question would stand out, and measure nothing."""
    scoring = rubric_at(connection, stream).scoring
    return [gold.c.stream_id == stream.id, gold.c.scoring == scoring, gold.c.retired.is_(False)]


def add_gold(
    store: Store, stream: Stream, given: dict[str, Any] | str, answers: dict[str, Any]
) -> int:
    """`given` has the input and output, or is the id of a decision to copy. A repeat adds none."""
    with store.transaction() as transaction:
        transaction.log(stream, OVERSIGHT)  # so that no erasure passes the copy by
        connection, log = transaction.connection, transaction.log(stream, DECISIONS)
        source = None
        if isinstance(given, str):
            row = find_decision(connection, stream, given)
            source, given = row.idx, dict(jsontext.load(row.content))
        content = {"input": given["input"], "output": given["output"], "answers": answers}
        subject = Subject(content, rubric_at(connection, stream), swapped=False)
        data = jsontext.dump_exact(content)
        same = select(gold.c.number).where(*_in_use(connection, stream))
        if found := connection.scalar(same.filter_by(content=data, source=source)):
            return int(found)
        last = select(func.max(gold.c.number)).filter_by(stream_id=stream.id)
        number: int = (connection.scalar(last) or 0) + 1
        statement = insert(gold).values(
            stream_id=stream.id,
            number=number,
            scoring=subject.version.scoring,
            score=judge(subject, subject.as_posted(answers)).score,
            retired=False,
            source=source,
            idx=log.size,
            content=data,
        )
        connection.execute(statement)
    return number


def retire_gold(store: Store, stream: Stream, number: int) -> None:
    """It is served no more, and leaves the raters' accuracy."""
    with store.database.write() as connection:
        retire = update(gold).filter_by(stream_id=stream.id, number=number).values(retired=True)
        if not connection.execute(retire).rowcount:
            raise NotFound(f"This stream has no gold task {number}.", field="id")


def each_gold(store: Store, stream: Stream) -> Iterator[Gold]:
    """A few at a time, since each may be as large as a decision."""
    with store.database.read() as connection:
        query = select(gold).where(*_in_use(connection, stream)).order_by(gold.c.number)
        sizes = connection.execute(query.with_only_columns(gold.c.number, size_of(gold.c.content)))
        parts = list(portions(sizes))

    def read(numbers: list[int]) -> Iterator[Gold]:
        with store.database.read() as connection:
            some = query.where(gold.c.number.between(numbers[0], numbers[-1]))
            rows = connection.execute(some).all()
        return (Gold(row.number, jsontext.load(row.content), row.score) for row in rows)

    return chain.from_iterable(map(read, parts))


def unseen_gold(connection: Connection, stream: Stream, rater: int) -> int | None:
    """One at random that this rater has neither held nor skipped."""
    skipped = exists().where(
        skips.c.stream_id == stream.id, skips.c.task == tasks.c.id, skips.c.rater == rater
    )
    seen = exists().where(
        tasks.c.stream_id == stream.id,
        tasks.c.decision == gold.c.number,
        tasks.c.reason == Reason.GOLD.value,
        or_(tasks.c.rater + 0 == rater, skipped),  # by decision, not through all of the rater's
    )
    query = select(gold.c.number).where(*_in_use(connection, stream), ~seen)
    number: int | None = connection.scalar(query.order_by(func.random()).limit(1))
    return number
