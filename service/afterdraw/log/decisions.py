"""Appending learners' batches to a decision log, and finding a decision again."""

import os
from collections.abc import Callable, Sequence
from functools import partial
from itertools import chain
from typing import Any, NamedTuple, cast

from sqlalchemy import Connection, Row, Select, Table, bindparam, case, func, insert, select

from afterdraw.db.portions import size_of
from afterdraw.db.tables import decision_log, models, offers
from afterdraw.log.intake import Batch, NewDecision, located, same_decision
from afterdraw.log.logs import DECISIONS, OpenLog
from afterdraw.log.store import Transaction
from afterdraw.log.stream import Stream
from afterdraw.problems import Conflict, Forbidden, NotFound, Problem, quoted
from afterdraw.protocol import entries

Thresholds = Callable[[OpenLog, Sequence[NewDecision]], Sequence[int]]
"""Gives each new decision its threshold, under the policy at the head of the log."""

Content = Callable[[], bytes | None]
"""Reads content, so that a short request cannot make the server hold many long ones at once."""

_SHORT = 4096  # bytes of content that come along with their row
_BY_ID = {
    table: select(table).where(
        table.c.stream_id == bindparam("stream"), table.c.id_hash == bindparam("key")
    )
    for table in (decision_log, offers)
}
_BY_IDS: dict[Table, Select[Any]] = {
    table: select(
        *table.c[:-1],
        size_of(table.c.content).label("size"),
        case((size_of(table.c.content) <= _SHORT, table.c.content)).label("short"),
    ).where(
        table.c.stream_id == bindparam("stream"),
        table.c.id_hash.in_(bindparam("hashes", expanding=True)),
    )
    for table in _BY_ID
}
_MODEL_NUMBERS = select(models.c.name, models.c.number).where(
    models.c.stream_id == bindparam("stream"), models.c.name.in_(bindparam("names", expanding=True))
)
_LOOKUPS_AT_ONCE = 500


class Stored(NamedTuple):
    """A decision or an offer."""

    row: Row[Any]
    """It has the content's `size`."""
    content: Content


def shut_to_learners() -> Forbidden:
    """The growth of an upper rung would tell a learner what was labelled on the rung below."""
    return Forbidden("This stream is an upper rung of a ladder, and is shut to learners.")


def id_taken(decision_id: str) -> Conflict:
    return Conflict(
        f"The id {quoted(decision_id)} belongs to a decision with other content, and a decision "
        "cannot be changed. Use a new id.",
        field="id",
    )


def append_batches(
    transaction: Transaction, stream: Stream, batches: Sequence[Batch], thresholds: Thresholds
) -> list[tuple[list[int], bool] | Problem]:
    """For each batch: its decisions' indices and whether any is new, or why none was stored."""
    log = transaction.log(stream, DECISIONS)
    hashes = [stream.hash_ids([decision.id for decision in batch.decisions]) for batch in batches]
    stored = stored_decisions(transaction, stream, every := list(chain.from_iterable(hashes)))
    contents = {key: each.content for key, each in stored.items()}
    if log.head["offers"]:  # no decision may take the place of one that is being sampled
        offered = transaction.store.database.present(
            log.connection, offers.c.id_hash, stream.id, every
        )
        contents |= dict.fromkeys(offered, lambda: b'{"sample":{}}')
    new: dict[bytes, NewDecision] = {}
    outcomes: list[bool | Problem] = []
    for batch, keys in zip(batches, hashes, strict=True):
        try:
            fresh = _without_repeats(batch, keys, contents, new)
        except Conflict as conflict:
            outcomes.append(conflict)
        else:
            new |= fresh
            outcomes.append(bool(fresh))

    indices = {key: each.row.idx for key, each in stored.items()}
    if new:
        salts = os.urandom(entries.SALT_SIZE * len(new))
        indices.update(zip(new, append_decisions(log, new, thresholds, salts), strict=True))
    return [
        outcome if isinstance(outcome, Problem) else ([indices[key] for key in keys], outcome)
        for outcome, keys in zip(outcomes, hashes, strict=True)
    ]


def stored_decisions(
    transaction: Transaction, stream: Stream, keys: list[bytes]
) -> dict[bytes, Stored]:
    connection, database = transaction.connection, transaction.store.database
    repeats = database.present(connection, decision_log.c.id_hash, stream.id, keys) if keys else []
    return rows_by_id(connection, decision_log, stream, repeats)


def rows_by_id(
    connection: Connection, table: Table, stream: Stream, keys: Sequence[bytes]
) -> dict[bytes, Stored]:
    """Of decisions or of offers, by the hashes of their ids."""

    def content(row: Row[Any]) -> bytes | None:
        wanted = {"stream": stream.id, "key": row.id_hash}
        whole = connection.execute(_BY_ID[table], wanted).one() if row.size > _SHORT else None
        return cast(bytes | None, whole.content if whole else row.short)

    return {
        row.id_hash: Stored(row, partial(content, row))
        for start in range(0, len(keys), _LOOKUPS_AT_ONCE)
        for row in connection.execute(
            _BY_IDS[table], {"stream": stream.id, "hashes": keys[start : start + _LOOKUPS_AT_ONCE]}
        )
    }


def _without_repeats(
    batch: Batch,
    keys: list[bytes],
    stored: dict[bytes, Content],
    accepted: dict[bytes, NewDecision],
) -> dict[bytes, NewDecision]:
    fresh: dict[bytes, NewDecision] = {}
    for key, decision in zip(keys, batch.decisions, strict=True):
        if key in stored:
            earlier = stored[key]()
        elif key in accepted or key in fresh:
            earlier = (accepted.get(key) or fresh[key]).content
        else:
            fresh[key] = decision
            continue
        if earlier is not None and not same_decision(earlier, decision.content):
            raise located(id_taken(decision.id), batch.unit, decision.place)
    return fresh


def append_decisions(
    log: OpenLog, new: dict[bytes, NewDecision], thresholds: Thresholds, salts: bytes
) -> range:
    """By the hashes of their ids, which the log must not have."""
    decisions = list(new.values())
    chances = thresholds(log, decisions)
    numbers = _number_models(log, decisions)
    first, stream_id, time, size = log.size, log.stream.id, log.time, entries.SALT_SIZE
    rows, digest, encode = [], entries.digest, entries.encode_decision
    for i, (key, (decision_id, content, proxy, model, _)) in enumerate(new.items()):
        salt = salts[i * size : (i + 1) * size]
        entry = encode(time, chances[i], proxy, numbers[model], digest(salt, content))
        rows.append((stream_id, first + i, entry, key, decision_id, salt, content))
    log.append_rows(rows)
    log.head["decisions"] += len(rows)
    return range(first, log.size)


def _number_models(log: OpenLog, decisions: list[NewDecision]) -> dict[str | None, int]:
    numbers: dict[str | None, int] = {None: entries.NO_MODEL}
    names = list(dict.fromkeys(d.model for d in decisions if d.model is not None))
    connection, stream_id = log.connection, log.stream.id
    for start in range(0, len(names), _LOOKUPS_AT_ONCE):
        wanted = {"stream": stream_id, "names": names[start : start + _LOOKUPS_AT_ONCE]}
        numbers.update(
            (name, number) for name, number in connection.execute(_MODEL_NUMBERS, wanted)
        )
    if unknown := [name for name in names if name not in numbers]:
        count = select(func.count()).where(models.c.stream_id == stream_id)
        for number, name in enumerate(unknown, connection.execute(count).scalar_one() + 1):
            numbers[name] = number if number <= entries.MAX_MODELS else entries.OTHER_MODELS
            if number <= entries.MAX_MODELS:
                connection.execute(
                    insert(models), {"stream_id": stream_id, "name": name, "number": number}
                )
    return numbers


def find_decision(
    connection: Connection, stream: Stream, decision_id: str, *, even_erased: bool = False
) -> Row[Any]:
    wanted = {"stream": stream.id, "key": stream.hash_ids([decision_id])[0]}
    row = connection.execute(_BY_ID[decision_log], wanted).first()
    if row is None:
        raise NotFound(f"This stream has no decision {quoted(decision_id)}.", field="decision_id")
    if row.content is None and not even_erased:
        raise NotFound("That decision has been erased.", field="decision_id", outcome="erased")
    return row
