"""The schema. The stream's id leads every key of a stream's rows, so they can be sharded by it.

The two logs are the record. Every other table of a stream is an index that follows from them,
or holds open offers, leases, gold, alarms or readers' places.
Times are microseconds since 1970, and users' JSON is bytes.
"""

from typing import Any

from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    Double,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    SmallInteger,
    Table,
    Text,
    text,
)

metadata = MetaData()

# A query must spell these just so, for the planner to use the indexes that they define.
LOW_SCORE = "score < 0.5"
EXTRA_TASK = "reason + 0 >= 2"  # second ratings and gold; the sum leaves the search to `reason = ?`
UNQUEUED = "requests.idx IS NULL"


def _key(name: str, type_: Any) -> Column[Any]:
    return Column(name, type_, primary_key=True, autoincrement=False)


def _required(name: str, type_: Any) -> Column[Any]:
    return Column(name, type_, nullable=False)


def _of_stream(name: str, *columns: Column[Any] | Index) -> Table:
    return Table(name, metadata, _key("stream_id", Integer), *columns)


def _partial_index(name: str, columns: list[str], where: str) -> Index:
    condition = text(where)
    return Index(name, "stream_id", *columns, sqlite_where=condition, postgresql_where=condition)


def _head(name: str, *columns: Column[Any]) -> Table:
    """Where a log ends. Whoever appends locks this row first, and takes indices from it."""
    return _of_stream(
        name,
        _required("size", BigInteger),
        _required("edge", LargeBinary),
        _required("time", BigInteger),
        _required("checkpoint", Text),
        *columns,
    )


def _log(name: str, *columns: Column[Any] | Index) -> Table:
    """Content comes last, so that reading a header does not walk through it."""
    return _of_stream(
        name,
        _key("idx", BigInteger),
        _required("entry", LargeBinary),
        *columns,
        Column("salt", LargeBinary),
        Column("content", LargeBinary),
    )


server = Table("server", metadata, _key("id", Integer), _required("public_key", LargeBinary))

streams = Table(
    "streams",
    metadata,
    Column("id", Integer, primary_key=True),
    _required("name", Text),
    _required("key_name", Text),
    _required("id_secret", LargeBinary),
    _required("lease_seconds", Integer),
    _required("second_share", Double),
    _required("gold_share", Double),
    _required("requests_per_day", Integer),
    Column("next_stream", Text),
    _required("source", SmallInteger),
    Column("keep_days", Double),
    Column("keep_unselected_days", Double),
    _required("expired", BigInteger),  # how far each has been applied, in the decision log
    _required("expired_unselected", BigInteger),
    _required("alarms", LargeBinary),
    Index("streams_by_name", "name", unique=True),
)

tokens = Table(
    "tokens",
    metadata,
    Column("id", Integer, primary_key=True),
    _required("name", Text),
    _required("roles", Text),  # separated by spaces, as are the streams
    _required("streams", Text),
    _required("invited", Boolean),
    _required("created", BigInteger),
    Column("revoked", BigInteger),
)

credentials = Table(
    "credentials",
    metadata,
    _key("hash", LargeBinary),
    _required("token_id", Integer),
    _required("kind", Text),
    Column("expires", BigInteger),
)

decision_heads = _head(
    "decision_heads",
    _required("decisions", BigInteger),
    _required("policy", LargeBinary),
    _required("reference", BigInteger),  # its entry's index; 0 if the stream takes no samples
    _required("offers", Integer),  # how many are open
    _required("upper_rung", Boolean),  # its decisions come up a ladder, and learners are shut out
    _required("traffic", Double),
    _required("first_decision", BigInteger),  # a time, as is the next; 0 before any
    _required("last_decision", BigInteger),
)

oversight_heads = _head(
    "oversight_heads",
    _required("drawn_size", BigInteger),  # of the decision log
    _required("drawn", BigInteger),
    _required("selected", BigInteger),
    _required("labelled", BigInteger),
    _required("abandoned", BigInteger),
    _required("events", BigInteger),  # in the feed of drawn labels
    _required("erased_end", BigInteger),  # nothing from this decision log index on is erased
)

decision_log = _log(
    "decision_log",
    Column("id_hash", LargeBinary),  # outlives the id, so that a retry is known after an erasure
    Column("id", Text),
    Index("decisions_by_id", "stream_id", "id_hash", unique=True),
)

oversight_log = _log("oversight_log")

offers = _of_stream(
    "offers",  # that are not yet decisions
    _key("id_hash", LargeBinary),
    _required("idx", BigInteger),
    _required("reference", BigInteger),
    _required("is_string", Boolean),
    _required("due", BigInteger),
    _required("id", Text),
    _required("salt", LargeBinary),
    _required("content", LargeBinary),
)

flips = _of_stream(
    "flips",  # of open strings
    _key("offer", BigInteger),
    _key("position", Integer),
    _required("chance", Double),
    Column("seed", LargeBinary),
)

subtrees = _of_stream(
    "subtrees",
    _key("log", Text),
    _key("height", SmallInteger),
    _key("position", BigInteger),
    _required("hash", LargeBinary),
)

models = _of_stream("models", _key("name", Text), _required("number", Integer))

rubrics = _of_stream("rubrics", _key("version", Integer), _required("idx", BigInteger))

policies = _of_stream("policies", _key("idx", BigInteger), _required("rate", Double))

periods = _of_stream(
    "periods", _key("start", BigInteger), _required("time", BigInteger), _required("cause", Text)
)

restores = _of_stream(
    "restores",
    _key("log", Text),
    _key("idx", BigInteger),
    _required("time", BigInteger),
    _required("backed_up", BigInteger),
)

commitments = _of_stream(
    "commitments",  # that wait for their round
    _key("start", BigInteger),
    _required("stop", BigInteger),
    _required("root", LargeBinary),
    _required("round", BigInteger),
    _required("due", BigInteger),
)

requests = _of_stream(
    "requests",
    _key("number", BigInteger),
    _required("decision", BigInteger),
    _required("time", BigInteger),
    Column("idx", BigInteger),  # in the oversight log, once the decision is drawn
    Index("requests_by_decision", "stream_id", "decision", unique=True),
    _partial_index("requests_unqueued", ["decision"], UNQUEUED),
)

tasks = _of_stream(
    "tasks",
    _key("id", Text),  # random, so that it tells the rater nothing
    _required("decision", BigInteger),  # for gold, its number
    _required("reason", SmallInteger),
    _required("created", BigInteger),
    _required("expires", BigInteger),  # 0 while nobody holds it
    Column("barred", Integer),  # from a second rating: who gave the first
    Column("rater", Integer),  # who last leased it
    Column("leased", BigInteger),
    Column("answered", BigInteger),
    Column("score", Double),  # the rater's own, while it stands; none if they could not judge
    Column("closed", BigInteger),  # by this entry of the oversight log
    Column("retracted", BigInteger),  # by this one
    Index("tasks_by_decision", "stream_id", "decision"),
    _partial_index("tasks_waiting", ["reason", "decision"], "closed IS NULL"),
    _partial_index("tasks_held", ["rater"], "closed IS NULL AND rater IS NOT NULL"),
    _partial_index("tasks_answered", ["rater", "answered"], "answered IS NOT NULL"),
    _partial_index("tasks_extra", ["reason", "closed"], EXTRA_TASK),
)

volumes = _of_stream("volumes", _key("rater", Integer), _required("answers", BigInteger))

gold = _of_stream(
    "gold",
    _key("number", Integer),
    _required("idx", BigInteger),  # the decision log's size when it was made, for its rubric
    _required("scoring", Integer),
    _required("score", Double),
    _required("retired", Boolean),
    Column("source", BigInteger),  # the decision that it copies
    Column("content", LargeBinary),
)

skips = _of_stream(
    "skips",
    _key("task", Text),
    _key("number", SmallInteger),
    _required("rater", Integer),
    _required("time", BigInteger),
)

labels = _of_stream(
    "labels",
    _key("idx", BigInteger),  # in the oversight log
    _required("decision", BigInteger),
    _required("task", Text),
    _required("reason", SmallInteger),
    _required("event", SmallInteger),
    _required("score", Double),
    _required("weight", Double),
    _required("rubric_version", Integer),
    _required("events_before", BigInteger),
    Index("labels_by_decision", "stream_id", "decision", "idx"),
    _partial_index("labels_low", ["idx"], LOW_SCORE),
)

folds = _of_stream(
    "folds",
    _required("first_rate", Double),
    _required("position", BigInteger),  # in the oversight log
    _required("drawn_size", BigInteger),  # of the decision log
    _required("regression", LargeBinary),
)

draw_lines = _of_stream(
    "draw_lines",
    _key("start", BigInteger),
    _required("mean", Double),
    _required("slope", Double),
    _required("intercept", Double),
)

outcomes = _of_stream(
    "outcomes", _key("decision", BigInteger), Column("loss", Double), Column("revised", Double)
)

sums = _of_stream(
    "sums", _key("node", BigInteger), _key("slice", BigInteger), _required("vector", LargeBinary)
)

detectors = _of_stream("detectors", _key("kind", Text), _required("state", LargeBinary))

alarms = _of_stream(
    "alarms",
    _key("number", Integer),
    _required("kind", Text),
    _required("summary", Text),
    _required("evidence", LargeBinary),
    _required("raised", BigInteger),
    Column("acknowledged", BigInteger),
    Column("resume_at", BigInteger),  # in the decision log
)

consumers = _of_stream(
    "consumers",
    _key("name", Text),
    _required("cursor", Text),
    _required("position", BigInteger),
    _required("time", BigInteger),
)

webhooks = _of_stream(
    "webhooks",
    _key("number", Integer),
    _required("url", Text),
    _required("events", Text),
    _required("nonce", LargeBinary),
    _required("position", BigInteger),  # in the oversight log
    _required("last_alarm", Integer),
    Column("batch", Integer),  # labels in the message under way
    _required("failures", Integer),
    Column("last_error", Text),
    Column("due", BigInteger),  # none once it is disabled
)
