"""A string's bits. Each takes two commits, as a sample does: its chance, and then its seed."""

import os
from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

from sqlalchemy import bindparam, insert, select, update

from afterdraw.db.tables import flips, offers
from afterdraw.log.logs import DECISIONS, OpenLog
from afterdraw.log.store import Transaction
from afterdraw.log.stream import Stream
from afterdraw.problems import Conflict, Invalid, Problem, quoted
from afterdraw.protocol import choices
from afterdraw.sampling.references import reference_at

_OPEN = select(offers.c.idx, offers.c.reference).where(
    offers.c.stream_id == bindparam("stream"),
    offers.c.id_hash == bindparam("key"),
    offers.c.is_string,
    offers.c.due > bindparam("now"),
)
_OF_STRING = (flips.c.stream_id == bindparam("stream"), flips.c.offer == bindparam("string"))
_LATEST = (
    select(flips)
    .where(*_OF_STRING, flips.c.position <= bindparam("wanted"))
    .order_by(flips.c.position.desc())
    .limit(1)
)
_SEED = update(flips).where(*_OF_STRING, flips.c.position == bindparam("wanted"))


class Flip(NamedTuple):
    id: str
    position: int
    chance: float


def _find(log: OpenLog, flip: Flip) -> tuple[dict[str, int], int]:
    """The flip's key, and its string's reference."""
    wanted = {"stream": log.stream.id, "key": log.stream.hash_ids([flip.id])[0], "now": log.time}
    if string := log.connection.execute(_OPEN, wanted).first():
        key = {"stream": log.stream.id, "string": string.idx, "wanted": flip.position}
        return key, string.reference
    raise Conflict(
        f"No string is open as {quoted(flip.id)}. It has ended or timed out, or was never opened.",
        field="id",
    )


def _commit(log: OpenLog, flip: Flip) -> bool:
    key, reference = _find(log, flip)
    last = log.connection.execute(_LATEST, key).first()
    if last and last.position == flip.position:
        if last.chance != flip.chance:
            raise Conflict(
                "That bit has another probability. There is no rewind.", field="position"
            )
        return False
    if flip.position != (drawn := last.position + bool(last.seed) if last else 0):
        raise Conflict(f"Bits go in order, and the next is at position {drawn}.", field="position")
    if flip.position == reference_at(log.connection, log.stream, reference).string_bits:
        raise Invalid(
            f"A string here has at most {flip.position:,} bits. End it, or ask the owner for "
            "more `string_bits`.",
            field="position",
        )
    row = {"offer": key["string"], "position": flip.position, "chance": flip.chance}
    log.connection.execute(insert(flips), row | {"stream_id": log.stream.id})
    return True


def _draw(log: OpenLog, flip: Flip) -> bool:
    key, _ = _find(log, flip)
    committed = log.connection.execute(_LATEST, key).one()
    if (seed := committed.seed) is None:
        log.connection.execute(_SEED, key | {"seed": (seed := os.urandom(choices.SEED_SIZE))})
    return choices.flip(committed.chance, seed)


def _each(
    work: Callable[[OpenLog, Flip], bool],
    transaction: Transaction,
    stream: Stream,
    given: Sequence[Flip],
) -> list[bool | Problem]:
    outcomes: list[bool | Problem] = []
    for flip in given:
        try:
            outcomes.append(work(transaction.log(stream, DECISIONS), flip))
        except (Conflict, Invalid) as refusal:
            outcomes.append(refusal)
    return outcomes


commit_flips = partial(_each, _commit)
"""For each: whether it is new."""
draw_flips = partial(_each, _draw)
"""For each: its bit."""
