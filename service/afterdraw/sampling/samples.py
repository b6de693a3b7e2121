"""The second commit: fresh randomness turns an offer into an ordinary decision.

If this commit is lost, so are its seeds, which nobody has seen. A retry or the sweep makes it.
"""

import os
from collections.abc import Sequence
from functools import cache, partial
from typing import Any

from sqlalchemy import Row, bindparam, delete, select, update

from afterdraw import jsontext
from afterdraw.background import each_of
from afterdraw.db.portions import portions
from afterdraw.db.tables import flips, offers, streams
from afterdraw.log.decisions import Stored, append_decisions, stored_decisions
from afterdraw.log.intake import NewDecision
from afterdraw.log.logs import DECISIONS, OpenLog
from afterdraw.log.store import Store, Transaction
from afterdraw.log.stream import Stream
from afterdraw.problems import NotFound, Problem, quoted
from afterdraw.protocol import choices, entries
from afterdraw.sampling.offers import open_offers
from afterdraw.sampling.policy import thresholds
from afterdraw.sampling.references import reference_at

FIGURES = ("log2_probability", "entropy_bits", "kl_bits")

_OVERDUE_AT_ONCE = 20
_CLOSE = delete(offers).where(
    offers.c.stream_id == bindparam("stream"),
    offers.c.id_hash.in_(bindparam("hashes", expanding=True)),
)


def _receipt(index: int, output: Any, sample: dict[str, Any]) -> dict[str, Any]:
    receipt = {"index": index, "output": output} | {name: sample.get(name) for name in FIGURES}
    return receipt | {"abandoned": sample.get("abandoned", False)}


def _take_flips(log: OpenLog, offer: Row[Any]) -> list[tuple[float, bytes]]:
    """A last one that was committed and never drawn is left out."""
    taken = delete(flips).filter_by(stream_id=offer.stream_id, offer=offer.idx).returning(flips)
    rows = sorted(log.connection.execute(taken), key=lambda row: row.position)
    return [(row.chance, row.seed) for row in rows if row.seed]


def _close(log: OpenLog, closing: list[Stored]) -> dict[bytes, dict[str, Any]]:
    reference = cache(partial(reference_at, log.connection, log.stream))
    new, made = {}, []
    for offer, read in closing:
        sent = jsontext.load(offered := read() or b"")
        if offer.is_string:
            abandoned = offer.due <= log.time
            choice = choices.spell(reference(offer.reference), _take_flips(log, offer), abandoned)
        else:
            seed = os.urandom(choices.SEED_SIZE)
            choice = choices.choose(reference(offer.reference), sent["weights"], seed)
        content = choices.join(offered, choice)
        new[offer.id_hash] = NewDecision(offer.id, content, entries.NO_PROXY, sent.get("model"), 1)
        made.append(choice)
    log.append_all([entries.Choice(log.time, offer.idx) for offer, _ in closing])
    # Each keeps its offer's salt, so that erasing the decision erases the offer too.
    indices = append_decisions(log, new, thresholds, b"".join([offer.salt for offer, _ in closing]))
    log.connection.execute(_CLOSE, {"stream": log.stream.id, "hashes": list(new)})
    log.head["offers"] -= len(new)
    return {key: _receipt(i, *choice) for key, i, choice in zip(new, indices, made, strict=True)}


def close_offers(
    transaction: Transaction, stream: Stream, ids: Sequence[str]
) -> list[dict[str, Any] | Problem]:
    """Each one's receipt. A repeat gets the first's, with no output if that has been erased."""
    log, keys = transaction.log(stream, DECISIONS), stream.hash_ids(ids)
    closing = [
        each for each in open_offers(log, keys).values() if each.row.idx < log.committed_size
    ]
    receipts: dict[bytes, dict[str, Any]] = {}
    for portion in portions((each, each.row.size) for each in closing):
        receipts |= _close(log, portion)
    repeats = [key for key in keys if key not in receipts]
    for key, (row, read) in stored_decisions(transaction, stream, repeats).items():
        content = jsontext.load(read() or b'{"sample":{}}')
        if "sample" in content:
            receipts[key] = _receipt(row.idx, content.get("output"), content["sample"])
    return [
        {"id": name} | receipts[key]
        if key in receipts
        else NotFound(f"No string was opened as {quoted(name)}.", field="id")
        for name, key in zip(ids, keys, strict=True)
    ]


def abandon(store: Store, stream: Stream, offer_id: str) -> None:
    """If this id is an open offer's, make it a decision now, as if its time had run out."""
    this = {"stream_id": stream.id, "id_hash": stream.hash_ids([offer_id])[0]}
    with store.database.read() as connection:
        if connection.scalar(select(offers.c.idx).filter_by(**this)) is None:
            return
    with store.transaction() as transaction:
        transaction.log(stream, DECISIONS)
        transaction.connection.execute(update(offers).filter_by(**this).values(due=0))
        close_offers(transaction, stream, [offer_id])


def close_overdue(store: Store) -> None:
    """Strings that were abandoned, and samples whose server died between their two commits."""
    overdue = select(offers.c.id).where(offers.c.due <= store.clock())
    named = overdue.join(streams, offers.c.stream_id == streams.c.id)
    with store.database.read() as connection:
        names = connection.scalars(named.with_only_columns(streams.c.name).distinct()).all()

    def close(stream: Stream) -> None:
        some = overdue.where(offers.c.stream_id == stream.id).limit(_OVERDUE_AT_ONCE)
        while True:
            with store.transaction() as transaction:
                transaction.log(stream, DECISIONS)
                if not (ids := transaction.connection.scalars(some).all()):
                    return
                close_offers(transaction, stream, ids)

    each_of(map(store.stream, names), close)
