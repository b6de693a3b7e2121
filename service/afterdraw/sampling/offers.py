"""The first of a sample's two commits: the learner's offer, before any randomness for it exists.

An offer has weights, or else opens a string. It holds its id until it becomes a decision.
"""

from collections.abc import Sequence
from typing import NamedTuple

from sqlalchemy import bindparam, func, select

from afterdraw import jsontext
from afterdraw.clock import SECOND
from afterdraw.db.tables import offers
from afterdraw.log import intake
from afterdraw.log.decisions import Stored, id_taken, rows_by_id, stored_decisions
from afterdraw.log.logs import DECISIONS, OpenLog, seal_content
from afterdraw.log.store import Transaction
from afterdraw.log.stream import Stream
from afterdraw.problems import Invalid, Problem, TooMany, quoted
from afterdraw.protocol import entries
from afterdraw.protocol.choices import Reference
from afterdraw.sampling.references import MAX_WEIGHT, reference_at
from afterdraw.settings import Settings
from afterdraw.shapes import MAX_NAME

MAX_OPEN_STRINGS = 1000
STRING_SECONDS = 600
_SAMPLE_SECONDS = 2  # by then its own request has made the choice, unless the server died
_FIELDS = ("input", "weights", "model", "metadata")

_OPEN_STRINGS = select(func.count()).where(
    offers.c.stream_id == bindparam("stream"), offers.c.is_string
)


class Offer(NamedTuple):
    id: str
    content: bytes
    weights: dict[str, int] | None


def read_offer(body: bytes, limits: Settings, *, is_string: bool) -> Offer:
    content, value = intake.read_json(body, limits)
    known = [name for name in ("id", *_FIELDS) if name != "weights" or not is_string]
    if type(value) is not dict:
        raise Invalid(f"The body is a JSON object, which may have: {', '.join(known)}.")
    for name in value.keys() - known:
        raise Invalid(
            f"There is no field {quoted(name)} here. The service picks the output, and anything "
            "else goes under `metadata`.",
            field=name[:MAX_NAME],
        )
    weights = value.pop("weights", None)
    decision = intake.check_decision(value | {"output": None}, content, 1)
    given = weights.values() if type(weights) is dict else ()
    whole = all(type(weight) is int and 0 <= weight <= MAX_WEIGHT for weight in given)
    if not (is_string or (whole and any(given))):
        raise Invalid(
            "`weights` gives each option a whole number from 0 to 2^53, and one at least above 0. "
            "Scale probabilities up and round them.",
            field="weights",
        )
    return Offer(decision.id, content, weights)


def open_offers(log: OpenLog, keys: Sequence[bytes]) -> dict[bytes, Stored]:
    return rows_by_id(log.connection, offers, log.stream, keys) if log.head["offers"] else {}


def _same(earlier: bytes, later: bytes) -> bool:
    first, second = jsontext.load(earlier), jsontext.load(later)
    was_offered = "sample" in first or "output" not in first
    return was_offered and all(jsontext.same(first.get(x), second.get(x)) for x in _FIELDS)


def _refusal(offer: Offer, reference: Reference, open_strings: int) -> Problem | None:
    if offer.weights is None:
        if reference.string_bits is None:
            return Invalid("This stream takes no strings. Its owner can set `string_bits`.")
        if open_strings >= MAX_OPEN_STRINGS:
            return TooMany(f"{MAX_OPEN_STRINGS:,} strings are open, which is the most. End one.")
        return None
    if reference.options is None:
        return Invalid(
            "This stream takes no samples. Its owner can set `options`.", field="weights"
        )
    for name, weight in offer.weights.items():
        if name not in reference.options or (weight and not reference.options[name]):
            return Invalid(
                f"{quoted(name)} is not among the options that the owner allows.", field="weights"
            )
    return None


def commit_offers(
    transaction: Transaction, stream: Stream, given: Sequence[Offer]
) -> list[bool | Problem]:
    """For each: whether it is new, or why it is refused."""
    log, keys = transaction.log(stream, DECISIONS), stream.hash_ids([offer.id for offer in given])
    known = stored_decisions(transaction, stream, keys) | open_offers(log, keys)
    accepted: dict[bytes, bytes] = {}
    reference = reference_at(log.connection, stream, log.head["reference"])
    strings = 0
    if any(offer.weights is None for offer in given):
        strings = log.connection.execute(_OPEN_STRINGS, {"stream": stream.id}).scalar_one()
    outcomes: list[bool | Problem] = []
    new: list[entries.Entry] = []
    rows = []
    for key, offer in zip(keys, given, strict=True):
        if key in known or key in accepted:
            earlier = accepted.get(key) or known[key].content()
            repeats = earlier is None or _same(earlier, offer.content)
            outcomes.append(False if repeats else id_taken(offer.id))
        elif refusal := _refusal(offer, reference, strings):
            outcomes.append(refusal)
        else:
            is_string = offer.weights is None
            due = log.time + (STRING_SECONDS if is_string else _SAMPLE_SECONDS) * SECOND
            salt, digest = seal_content(offer.content)
            place = (stream.id, key, log.size + len(new), log.head["reference"], is_string, due)
            rows.append((*place, offer.id, salt, offer.content))
            new.append(entries.Offer(log.time, digest))
            accepted[key], strings = offer.content, strings + is_string
            outcomes.append(True)
    log.append_all(new)
    transaction.store.database.insert_rows(log.connection, offers, rows)
    log.head["offers"] += len(rows)
    return outcomes
