"""The sampling policy. Each change is a log entry, and holds for decisions committed after it."""

from collections.abc import Sequence
from functools import lru_cache, partial
from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator
from sqlalchemy import Connection, bindparam, func, insert, select

from afterdraw import jsontext
from afterdraw.db.tables import policies
from afterdraw.log.decisions import append_batches
from afterdraw.log.intake import NewDecision
from afterdraw.log.logs import OpenLog, seal_content
from afterdraw.log.stream import Stream
from afterdraw.protocol import entries
from afterdraw.protocol.draw import probability_of, threshold_for
from afterdraw.sampling import traffic
from afterdraw.shapes import Key, Name, Shape

Rate = Annotated[float, Field(ge=1e-8, le=1)]
SourceName = Literal["local", "drand"]
Share = Annotated[float, Field(ge=0, le=1)]

_PACE_SLACK = 1.1  # a paced rate moves only by more than this, so that the log stays quiet
_OF_STREAM = policies.c.stream_id == bindparam("stream")
_RATE_AT = (
    select(policies.c.rate)
    .where(_OF_STREAM, policies.c.idx <= bindparam("index"))
    .order_by(policies.c.idx.desc())
    .limit(1)
)
_NEXT_CHANGE = select(func.min(policies.c.idx)).where(
    _OF_STREAM, policies.c.idx > bindparam("index")
)


class Boost(Shape):
    """A higher rate for the decisions that meet all of its conditions."""

    rate: Rate
    model: Key | None = None
    metadata: dict[Name, Any] | None = Field(
        None, min_length=1, max_length=10, description="Top-level members and their values."
    )
    proxy_below: Share | None = None
    proxy_above: Share | None = None

    @model_validator(mode="after")
    def _has_conditions(self) -> Self:
        if (self.model, self.metadata, self.proxy_below, self.proxy_above) == (None,) * 4:
            raise ValueError("a boost needs a `model`, `metadata`, `proxy_below` or `proxy_above`")
        if jsontext.sanitize(self.metadata) != self.metadata:
            raise ValueError(
                "`metadata` here cannot hold NaN, an infinity or half a surrogate pair"
            )
        return self

    def matches(self, decision: NewDecision) -> bool:
        if self.model not in (None, decision.model):
            return False
        if self.proxy_below is not None and not 0 <= decision.proxy < self.proxy_below:
            return False
        if self.proxy_above is not None and not decision.proxy > self.proxy_above:
            return False
        if self.metadata is None:
            return True
        return jsontext.has_members(jsontext.load(decision.content).get("metadata"), self.metadata)


class Policy(Shape):
    """The content of a policy entry."""

    rate: Rate
    randomness: SourceName = "local"
    max_rate: Rate = 1
    reviews_per_day: float | None = None
    boosts: list[Boost] = Field(default_factory=list)
    temporary_rate: Rate | None = None
    temporary_until: int | None = None
    paced_rate: float | None = None
    """Where `reviews_per_day` has moved the rate."""

    @property
    def current_rate(self) -> float:
        """For a decision that no boost matches."""
        return max(self.rate, self.paced_rate or 0, self.temporary_rate or 0)

    def at(self, time: int, decisions_per_day: float) -> "Policy":
        """This policy, with what has expired dropped and the rate paced to the traffic."""
        changes: dict[str, float | None] = {}
        if self.temporary_until is not None and time >= self.temporary_until:
            changes |= {"temporary_rate": None, "temporary_until": None}
        if self.reviews_per_day is not None:
            wanted = self.reviews_per_day / max(decisions_per_day, 1)
            paced, last = max(min(wanted, self.max_rate), self.rate), self.paced_rate
            if last is None or not last / _PACE_SLACK < paced < last * _PACE_SLACK:
                changes["paced_rate"] = paced
        return self.model_copy(update=changes) if changes else self


@lru_cache(maxsize=4096)
def load_policy(content: bytes) -> Policy:
    return Policy.model_validate(jsontext.load(content))


def set_policy(log: OpenLog, policy: Policy) -> None:
    content = jsontext.dump_exact(policy.model_dump(exclude_defaults=True))
    if content == log.head["policy"]:
        return
    rates = [policy.current_rate, *(boost.rate for boost in _effective_boosts(policy))]
    allowed = tuple(dict.fromkeys(map(threshold_for, rates)))
    salt, digest = seal_content(content)
    floor = threshold_for(policy.rate)
    entry = entries.Policy(
        log.time, entries.Source[policy.randomness.upper()], floor, digest, allowed
    )
    row = {"idx": log.append(entry, salt, content), "rate": probability_of(allowed[0])}
    log.connection.execute(insert(policies), row | {"stream_id": log.stream.id})
    log.head["policy"] = content


def _effective_boosts(policy: Policy) -> list[Boost]:
    """Those that raise the rate, the highest last."""
    return sorted((b for b in policy.boosts if b.rate > policy.current_rate), key=lambda b: b.rate)


def thresholds(log: OpenLog, decisions: Sequence[NewDecision]) -> list[int]:
    """Each new decision's threshold. If the policy has moved, its entry goes in before them."""
    traffic.count(log, len(decisions))
    stored = load_policy(log.head["policy"])
    policy = stored.at(log.time, traffic.per_day(log.head, log.time))
    if policy is not stored:
        set_policy(log, policy)
    chances = [threshold_for(policy.current_rate)] * len(decisions)
    for boost in _effective_boosts(policy):
        threshold = threshold_for(boost.rate)
        for i, decision in enumerate(decisions):
            if boost.matches(decision):
                chances[i] = threshold
    return chances


record_batches = partial(append_batches, thresholds=thresholds)
"""Appends learners' batches under their stream's policy."""


def rate_at(connection: Connection, stream: Stream, index: int) -> float:
    """The rate in force at an index of the decision log, before any boost."""
    rate: float = connection.execute(_RATE_AT, {"stream": stream.id, "index": index}).scalar_one()
    return rate


def next_change(connection: Connection, stream: Stream, index: int) -> int | None:
    change: int | None = connection.scalar(_NEXT_CHANGE, {"stream": stream.id, "index": index})
    return change
