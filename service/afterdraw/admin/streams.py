"""Making streams and changing their settings."""

import os
from collections.abc import Mapping
from typing import Annotated, Any

from pydantic import ConfigDict, Field, field_validator
from sqlalchemy import Connection, insert, select, update

from afterdraw.access.roles import Token
from afterdraw.clock import HOUR, to_text
from afterdraw.db.tables import streams
from afterdraw.log.logs import DECISIONS, OVERSIGHT, OpenLog
from afterdraw.log.store import Store
from afterdraw.log.stream import NAME_PATTERN, Stream
from afterdraw.problems import Conflict, Invalid
from afterdraw.protocol import beacon
from afterdraw.protocol.choices import Reference
from afterdraw.protocol.entries import Source
from afterdraw.reports import alarms
from afterdraw.reports.alarms import AlarmSettings
from afterdraw.reports.fold import create_fold
from afterdraw.review.ladder import set_next
from afterdraw.review.periods import begin_period
from afterdraw.review.queue import review_settings
from afterdraw.review.rubrics import DEFAULT_RUBRIC, Rubric, rubric_at, set_rubric
from afterdraw.sampling import traffic
from afterdraw.sampling.policy import (
    Boost,
    Policy,
    Rate,
    Share,
    SourceName,
    load_policy,
    set_policy,
)
from afterdraw.sampling.references import MAX_OPTIONS, MAX_WEIGHT, reference_at, set_reference
from afterdraw.shapes import Name, Shape, Time

_RATE = "The floor: the least chance that any decision has of being reviewed."
_COLUMNS = {"lease_seconds", "second_share", "gold_share", "requests_per_day"}
_COLUMNS |= {"keep_days", "keep_unselected_days"}
_Days = Annotated[float | None, Field(gt=0, le=36_500)]
_Options = Annotated[
    dict[Name, Annotated[int, Field(ge=0, le=MAX_WEIGHT)]],
    Field(min_length=1, max_length=MAX_OPTIONS),
]


class Temporary(Shape):
    """A higher rate for every decision, for a while."""

    rate: Rate
    hours: float = Field(gt=0, le=24 * 366)


class TemporaryInfo(Shape):
    rate: float
    until: Time


class _Settings(Shape):
    reviews_per_day: float | None = Field(
        None, gt=0, description="Moves the rate, between `rate` and `max_rate`, to give this many."
    )
    max_rate: Rate = Field(1, description="The cap for `reviews_per_day`.")
    boosts: list[Boost] = Field([], max_length=20, description="The highest that matches applies.")
    lease_seconds: Annotated[int, Field(ge=1, le=86_400)] = Field(
        600, description="How long a task stays with a rater who has gone quiet."
    )
    second_share: Share = Field(
        0, description="The share of labels that a second rater gives blind."
    )
    gold_share: Share = Field(
        0.05, description="The share of a rater's tasks that are gold, if any is."
    )
    requests_per_day: Annotated[int, Field(ge=0, le=10**6)] = Field(
        0, description="How many reviews the learner may ask for in any 24 hours."
    )
    next_stream: str | None = Field(
        None, description="The stream whose raters oversee these raters."
    )
    options: _Options | None = Field(
        None, description="What `samples` may pick from, and the reference weight of each."
    )
    string_bits: Annotated[int, Field(ge=1, le=100_000)] | None = Field(
        None, description="The longest string that the learner may have drawn bit by bit."
    )
    gamma: Annotated[float, Field(ge=0, le=1000)] | None = Field(
        None, description="What a bit of divergence from the reference costs, in score."
    )
    keep_days: _Days = Field(None, description="Then content is erased. Null keeps it for ever.")
    keep_unselected_days: _Days = Field(None, description="The same for what no draw selected.")
    alarms: AlarmSettings = AlarmSettings()


def _without_defaults(schema: dict[str, Any]) -> None:
    for member in schema["properties"].values():
        member.pop("default", None)


class StreamChange(_Settings):
    """What is left out stays as it is, in `alarms` too. Committed decisions are not affected."""

    model_config = ConfigDict(json_schema_extra=_without_defaults)

    rate: Rate = Field(1, description=_RATE)
    temporary: Temporary | None = Field(None, description="Null ends it early.")
    rubric: Rubric | None = Field(None, description="A change becomes the next version.")

    @field_validator("options")
    @classmethod
    def _has_weight(cls, options: dict[str, int] | None) -> dict[str, int] | None:
        if options and not any(options.values()):
            raise ValueError("one weight at least must be above 0")
        return options


class NewStream(StreamChange):
    """What is left out gets its default."""

    model_config = ConfigDict(json_schema_extra=None)

    name: str = Field(pattern=NAME_PATTERN, description="Lower-case letters, digits and `._-`.")
    rate: Rate = Field(description=_RATE)
    randomness: SourceName = Field("local", description="Where draws get it. It cannot change.")
    rubric: Rubric | None = Field(None, description="By default, good or bad.")


class StreamInfo(_Settings):
    name: str
    rate: float = Field(description=_RATE)
    current_rate: float = Field(description="The chance of a decision that no boost matches, now.")
    temporary: TemporaryInfo | None
    decisions_per_day: float = Field(description="Recent traffic, as `reviews_per_day` sees it.")
    rubric: Rubric
    rubric_version: int
    randomness: SourceName
    upper_rung: bool = Field(description="Whether its decisions are another stream's rated items.")
    verifier_key: str = Field(description="Checks the signatures on both of the stream's logs.")


def create_stream(store: Store, new: NewStream) -> StreamInfo:
    if new.randomness == "drand" and not beacon.can_check():
        raise Invalid(beacon.NEEDS_EXTRA, field="randomness")
    with store.transaction() as transaction:
        connection = transaction.connection
        store.database.lock_server(connection)
        if connection.scalar(select(streams.c.id).filter_by(name=new.name)):
            raise Conflict(
                f"There is a stream {new.name} already. Pick another name.", field="name"
            )
        statement = insert(streams).values(
            name=new.name,
            key_name=f"afterdraw/{os.urandom(8).hex()}/{new.name}",
            source=Source[new.randomness.upper()].value,
            expired=0,
            expired_unselected=0,
            id_secret=os.urandom(32),
            **new.model_dump(include=_COLUMNS),
            alarms=new.alarms.model_dump_json().encode(),
        )
        stream = store.stream_from(connection.execute(statement.returning(streams)).one())
        for kind in (DECISIONS, OVERSIGHT):
            kind.create(connection, stream)
        log = transaction.log(stream, DECISIONS)
        policy = _changed_policy(log, Policy(rate=new.rate), new)
        set_policy(log, policy)
        set_rubric(log, new.rubric or DEFAULT_RUBRIC)
        set_reference(log, new.model_dump(include=set(Reference._fields)))
        set_next(transaction, stream, new.next_stream)
        begin_period(log, 0, "new_stream")
        create_fold(connection, stream, policy.current_rate)
        return _describe(connection, stream, log.head, log.time)


def change_stream(store: Store, stream: Stream, change: StreamChange) -> StreamInfo:
    given = change.model_fields_set
    with store.transaction() as transaction:
        log, connection = transaction.log(stream, DECISIONS), transaction.connection
        set_policy(log, _changed_policy(log, load_policy(log.head["policy"]), change))
        if change.rubric is not None:
            set_rubric(log, change.rubric)
        set_reference(log, change.model_dump(include=given.intersection(Reference._fields)))
        if "next_stream" in given:
            set_next(transaction, stream, change.next_stream)
        limits = alarms.settings_of(connection, stream).model_copy(
            update=change.alarms.model_dump(exclude_unset=True)
        )
        values = change.model_dump(include=_COLUMNS & given)
        values["alarms"] = limits.model_dump_json().encode()
        connection.execute(update(streams).filter_by(id=stream.id).values(values))
        return _describe(connection, stream, log.head, log.time)


def _changed_policy(log: OpenLog, policy: Policy, change: StreamChange) -> Policy:
    given = change.model_fields_set
    values = {name: getattr(change, name) for name in given & Policy.model_fields.keys()}
    if "temporary" in given:
        temporary = change.temporary
        values["temporary_rate"] = temporary and temporary.rate
        values["temporary_until"] = temporary and log.time + round(temporary.hours * HOUR)
    if not values:
        return policy
    policy = policy.model_copy(update=values | {"paced_rate": None})
    if policy.reviews_per_day is not None and policy.max_rate < policy.rate:
        raise Invalid("`max_rate` is the cap, so it cannot be below `rate`.", field="max_rate")
    return policy.at(log.time, traffic.per_day(log.head, log.time))


def describe_stream(store: Store, stream: Stream) -> StreamInfo:
    with store.database.read() as connection:
        head = DECISIONS.head(connection, stream)._asdict()
        return _describe(connection, stream, head, store.clock())


def describe_streams(store: Store, token: Token) -> list[StreamInfo]:
    """Those that the token is for."""
    wanted, now = list(map(store.stream, stream_names(store, token))), store.clock()
    with store.database.read() as connection:
        heads = {row.stream_id: row for row in connection.execute(select(DECISIONS.heads))}
        return [_describe(connection, each, heads[each.id]._asdict(), now) for each in wanted]


def stream_names(store: Store, token: Token) -> list[str]:
    with store.database.read() as connection:
        return sorted(filter(token.covers, connection.scalars(select(streams.c.name))))


def _describe(
    connection: Connection, stream: Stream, head: Mapping[str, Any], now: int
) -> StreamInfo:
    version, per_day = rubric_at(connection, stream), traffic.per_day(head, now)
    policy, temporary = load_policy(head["policy"]).at(now, per_day), None
    if policy.temporary_rate and policy.temporary_until:
        temporary = TemporaryInfo(rate=policy.temporary_rate, until=to_text(policy.temporary_until))
    reviewing = review_settings(connection, stream)
    return StreamInfo(
        name=stream.name,
        rate=policy.rate,
        randomness=policy.randomness,
        current_rate=policy.current_rate,
        reviews_per_day=policy.reviews_per_day,
        max_rate=policy.max_rate,
        boosts=policy.boosts,
        temporary=temporary,
        decisions_per_day=per_day,
        rubric=version.rubric,
        rubric_version=version.number,
        **{name: getattr(reviewing, name) for name in (*_COLUMNS, "next_stream")},
        **reference_at(connection, stream, head["reference"])._asdict(),
        upper_rung=head["upper_rung"],
        alarms=alarms.load_settings(reviewing.alarms),
        verifier_key=str(stream.signer.verifier),
    )
