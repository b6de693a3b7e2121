"""How a stream's raters are doing: volume, speed, agreement and gold accuracy."""

import heapq
from collections import defaultdict
from statistics import fmean, median
from typing import NamedTuple

from pydantic import Field
from sqlalchemy import Connection, and_, func, select, text

from afterdraw.access.roles import Role
from afterdraw.access.tokens import token_from
from afterdraw.clock import SECOND
from afterdraw.db.tables import EXTRA_TASK, decision_log, gold, tasks, tokens, volumes
from afterdraw.log.stream import Stream
from afterdraw.protocol.entries import Reason
from afterdraw.review.periods import list_periods
from afterdraw.shapes import Shape
from afterdraw.stats.agreement import krippendorff_alpha

_LATEST_PAIRS = 5000
_LATEST_TIMED = 200
_DISAGREEMENTS = 50


class Rater(Shape):
    id: int = Field(description="Their token's id.")
    name: str
    active: bool = Field(description="Whether they can still rate this stream.")
    answers: int
    median_seconds: float | None = Field(description="From lease to answer, over the last 200.")
    pairs: int = Field(description="Decisions that they and another rater both scored.")
    agreement: float | None = Field(description="1 minus the mean gap to the other's score.")
    gold: int = Field(description="Gold tasks answered.")
    gold_accuracy: float | None = Field(description="1 minus the mean gap to the gold score.")


class Disagreement(Shape):
    decision_id: str
    raters: list[int]
    scores: list[float]


class Team(Shape):
    raters: list[Rater]
    pairs: int = Field(description="Decisions scored twice: the latest 5,000 of this period.")
    alpha: float | None = Field(description="Krippendorff's, with the interval metric.")
    disagreements: list[Disagreement] = Field(description="The 50 widest, and then the latest.")


class _Pair(NamedTuple):
    decision: int
    raters: list[int]
    scores: list[float]

    @property
    def gap(self) -> float:
        return abs(self.scores[0] - self.scores[1])


def _pairs(connection: Connection, stream: Stream) -> list[_Pair]:
    second = (
        select(tasks.c.decision, tasks.c.rater, tasks.c.score)
        .where(
            tasks.c.stream_id == stream.id, text(EXTRA_TASK), tasks.c.reason == Reason.SECOND.value
        )
        .where(tasks.c.closed.is_not(None), tasks.c.score.is_not(None))
        .order_by(tasks.c.closed.desc())
        .limit(_LATEST_PAIRS)
        .subquery()
    )
    first = and_(tasks.c.decision == second.c.decision, tasks.c.reason == Reason.DRAWN.value)
    query = (
        select(second.c.decision, tasks.c.rater, second.c.rater, tasks.c.score, second.c.score)
        .join(second, and_(tasks.c.stream_id == stream.id, first))
        .where(tasks.c.score.is_not(None))
    )
    start = list_periods(connection, stream)[-1].start
    return [
        _Pair(i, [a, b], scores) for i, a, b, *scores in connection.execute(query) if i >= start
    ]


def _gold_gaps(connection: Connection, stream: Stream) -> dict[int, list[float]]:
    query = (
        select(tasks.c.rater, func.abs(func.coalesce(tasks.c.score, 0) - gold.c.score))
        .join(gold, and_(gold.c.stream_id == tasks.c.stream_id, gold.c.number == tasks.c.decision))
        .where(gold.c.stream_id == stream.id, gold.c.retired.is_(False))
        .where(tasks.c.reason == Reason.GOLD.value, (tasks.c.answered + 0).is_not(None))
        .where(text(EXTRA_TASK), tasks.c.retracted.is_(None))
    )
    gaps = defaultdict(list)
    for rater, gap in connection.execute(query):
        gaps[rater].append(gap)
    return gaps


def _closeness(gaps: list[float]) -> float | None:
    return 1 - fmean(gaps) if gaps else None


def team(connection: Connection, stream: Stream) -> Team:
    pairs, gold_gaps = _pairs(connection, stream), _gold_gaps(connection, stream)
    gaps = defaultdict(list)
    for pair in pairs:
        for each in pair.raters:
            gaps[each].append(pair.gap)

    answered = (
        tasks.c.stream_id == stream.id,
        tasks.c.rater.is_not(None),
        tasks.c.answered.is_not(None),
    )
    counting = select(volumes.c.rater, volumes.c.answers).filter_by(stream_id=stream.id)
    counts = dict(connection.execute(counting).all())
    took = select(tasks.c.answered - tasks.c.leased).where(*answered)
    took = took.order_by(tasks.c.answered.desc()).limit(_LATEST_TIMED)
    raters = []
    for row in connection.execute(select(tokens).order_by(tokens.c.id)).all():
        token = token_from(row)
        active = row.revoked is None and Role.RATER in token.roles and token.covers(stream.name)
        if token.id in counts or (active and Role.OWNER not in token.roles):
            times = connection.scalars(took.where(tasks.c.rater == token.id)).all()
            rater = Rater(
                id=token.id,
                name=token.name,
                active=active,
                answers=counts.get(token.id, 0),
                median_seconds=median(times) / SECOND if times else None,
                pairs=len(gaps[token.id]),
                agreement=_closeness(gaps[token.id]),
                gold=len(gold_gaps[token.id]),
                gold_accuracy=_closeness(gold_gaps[token.id]),
            )
            raters.append(rater)

    widest = heapq.nlargest(_DISAGREEMENTS, pairs, key=lambda pair: (pair.gap, pair.decision))
    naming = select(decision_log.c.idx, decision_log.c.id).filter_by(stream_id=stream.id)
    naming = naming.where(decision_log.c.idx.in_([pair.decision for pair in widest]))
    ids = dict(connection.execute(naming).all())
    return Team(
        raters=raters,
        pairs=len(pairs),
        alpha=krippendorff_alpha(pair.scores for pair in pairs),
        disagreements=[
            Disagreement(decision_id=ids[pair.decision], raters=pair.raters, scores=pair.scores)
            for pair in widest
            if pair.gap and ids[pair.decision]
        ],
    )
