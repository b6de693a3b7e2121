"""The label feed and the decision feed, a page at a time."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Connection, Select, and_, case, func, select

from afterdraw import jsontext
from afterdraw.clock import to_text
from afterdraw.db.portions import portions, size_of
from afterdraw.db.tables import decision_log, labels, oversight_log, tasks
from afterdraw.log.logs import DECISIONS, OVERSIGHT, LogKind
from afterdraw.log.store import Store
from afterdraw.log.stream import Stream
from afterdraw.protocol import entries
from afterdraw.review.labels import stands
from afterdraw.review.tasks import first_waiting, overall_probability
from afterdraw.sampling.samples import FIGURES
from afterdraw.settings import MIB
from afterdraw.training.cursors import cursor_at, position_of

MAX_PAGE_BYTES = 8 * MIB
"""A page stops short of its limit here, though it always holds at least one row."""

_DRAWN, _RETRACTION = entries.Reason.DRAWN.value, entries.Event.RETRACTION.value
_REASONS = {reason.value: reason.name.lower() for reason in entries.Reason}
_STATUSES = {status.value: status.name.lower() for status in entries.Status}


class Page(NamedTuple):
    rows: list[bytes]
    """Each is a strict JSON object."""
    next: str


class Feed(NamedTuple):
    kind: LogKind
    query: Select[*tuple[Any, ...]]
    stream_id: ColumnElement[int]
    position: ColumnElement[int]
    size: ColumnElement[int]
    to_row: Callable[[Sequence[Any]], dict[str, Any]]

    @property
    def bare(self) -> Select[int]:
        """A label feed's indices, without the joins."""
        assert self.query.whereclause is not None
        return select(labels.c.idx).where(self.query.whereclause)


def describe_decision(entry: bytes, content: bytes | None) -> tuple[int, dict[str, Any]]:
    """A decision's time, and the fields that both feeds have."""
    header, sent = entries.decode_as(entries.Decision, entry), jsontext.load(content or b"{}")
    fields = {
        "input": sent.get("input"),
        "output": sent.get("output"),
        "model": sent.get("model"),
        "proxy": sent.get("proxy"),
        "metadata": sent.get("metadata"),
        "probability": overall_probability(header, sent),
        "ladder": sent.get("ladder"),
        "erased": content is None,
    }
    if sample := sent.get("sample"):
        fields |= {name: sample[name] for name in (*FIGURES, "penalty")}
        fields |= {"weights": sent.get("weights"), "abandoned": sample.get("abandoned", False)}
    return header.time, fields


def regularised(row: dict[str, Any], reward: float) -> dict[str, float]:
    """For a sample of a stream that sets gamma, and otherwise nothing."""
    return {} if row.get("penalty") is None else {"regularised_reward": reward - row["penalty"]}


def _decision_row(row: Sequence[Any]) -> dict[str, Any]:
    decision_id, index, entry, content = row
    time, fields = describe_decision(entry, content)
    return {"id": decision_id, "index": index, "time": to_text(time), **fields}


def _label_row(row: Sequence[Any]) -> dict[str, Any]:
    decision_id, entry, content, label_entry, answers, rubric_version = row
    label = entries.decode_as(entries.Label, label_entry)
    _, fields = describe_decision(entry, content)
    retracted = label.event == _RETRACTION
    counts = label.reason == _DRAWN and not retracted and not fields["erased"]
    return {
        "decision_id": decision_id,
        "index": label.decision,
        **fields,
        "answers": jsontext.load(answers or b"null") or {},
        "score": label.score,
        **regularised(fields, label.score),
        "weight": 1 / fields["probability"] if counts else 0.0,
        "reason": _REASONS[label.reason],
        "status": _STATUSES[label.status],
        "rubric_version": rubric_version,
        "revision": label.revision,
        "retracted": retracted,
        "rater": label.rater,
        "time": to_text(label.time),
    }


_d, _o = decision_log.c, oversight_log.c
DECISION_FEED = Feed(
    DECISIONS,
    select(_d.id, _d.idx, _d.entry, _d.content).where(_d.id_hash.is_not(None)),
    _d.stream_id,
    _d.idx,
    size_of(_d.content),
    _decision_row,
)
ALL_LABELS = Feed(
    OVERSIGHT,
    select(_d.id, _d.entry, _d.content, _o.entry, _o.content, labels.c.rubric_version)
    .select_from(labels)
    .join(oversight_log, and_(_o.stream_id == labels.c.stream_id, _o.idx == labels.c.idx))
    .join(decision_log, and_(_d.stream_id == labels.c.stream_id, _d.idx == labels.c.decision))
    .where(labels.c.reason <= entries.Reason.REQUESTED.value),
    labels.c.stream_id,
    labels.c.idx,
    size_of(_d.content) + size_of(_o.content),
    _label_row,
)
DRAWN_LABELS = ALL_LABELS._replace(
    query=ALL_LABELS.query.where(labels.c.reason == entries.Reason.DRAWN.value)
)


def standing_labels(before: int) -> Feed:
    """Each decision's label as of an index of the oversight log, in the decisions' order."""
    return ALL_LABELS._replace(
        query=ALL_LABELS.query.where(stands(before)), position=labels.c.decision
    )


def fetch_rows(
    connection: Connection, stream: Stream, feed: Feed, position: int, limit: int, max_bytes: int
) -> tuple[list[dict[str, Any]], int]:
    """Rows from a position on, and the position after them."""
    query = feed.query.where(feed.stream_id == stream.id, feed.position >= position)
    query = query.order_by(feed.position)
    # Large rows come without their content at first. The database knows a size without reading.
    small = feed.size <= max_bytes // limit
    columns = [case((small, x)) if x.name == "content" else x for x in query.selected_columns]
    first_try = query.with_only_columns(*columns, feed.position, feed.size).limit(limit)
    if not (rows := connection.execute(first_try).all()):
        return [], position
    sizes = [row[-1] for row in rows]
    count = len(next(portions(enumerate(sizes), max_bytes)))
    end = rows[count - 1][-2] + 1
    if max(sizes[:count]) > max_bytes // limit:
        return list(map(feed.to_row, connection.execute(query.limit(count)))), end
    return [feed.to_row(row[:-2]) for row in rows[:count]], end


def _add_outcomes(connection: Connection, stream: Stream, rows: list[dict[str, Any]]) -> None:
    t = tasks.c
    stands = t.answered.is_not(None) & t.retracted.is_(None)
    query = (
        select(t.decision, case((stands, func.coalesce(t.score, 0.0))))
        .where(t.stream_id == stream.id, t.reason == entries.Reason.DRAWN.value)
        .where(t.decision.between(rows[0]["index"], rows[-1]["index"]))
    )
    scores: dict[int, float | None] = dict(connection.execute(query).all())
    for row in rows:
        row["selected"], row["score"] = row["index"] in scores, scores.get(row["index"])


def read_page(
    store: Store,
    stream: Stream,
    feed: Feed,
    after: str | None,
    limit: int,
    settled: Callable[[list[dict[str, Any]]], None] | None = None,
) -> Page:
    """With `settled`, the decision feed stops at the first that waits for its draw or a rater.

    Each row then says what became of it, and `settled` may add more.
    """
    with store.database.read() as connection:
        position = position_of(connection, stream, feed.kind, after)
        if settled:
            drawn_size = OVERSIGHT.head(connection, stream).drawn_size
            end = first_waiting(connection, stream, position) or drawn_size
            feed = feed._replace(query=feed.query.where(feed.position < end))
        rows, position = fetch_rows(connection, stream, feed, position, limit, MAX_PAGE_BYTES)
        cursor = cursor_at(connection, stream, feed.kind, position)
        if settled and rows:
            _add_outcomes(connection, stream, rows)
    if settled and rows:
        settled(rows)
    return Page(list(map(jsontext.dump_row, rows)), cursor)
