"""The entries of both logs and their bytes.

An entry is a version byte, a kind byte, then its class's fields in order, big-endian. A layout
never changes once released: new information gets a new kind.
"""

import struct
from enum import IntEnum
from functools import partial
from hashlib import sha256
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from afterdraw.protocol import ProtocolError

VERSION = 1
TIME_AT = 2
"""Where each entry's time starts. It has eight bytes, which sort as the times do."""
SALT_SIZE = 16
NO_PROXY = -1.0
NO_MODEL = 0
MAX_MODELS = 250
OTHER_MODELS = 0xFFFF_FFFF
"""The number that later model names share, so that reports stay small."""


class Kind(IntEnum):
    POLICY = 0x01
    RUBRIC = 0x02
    DECISION = 0x03
    REFERENCE = 0x04
    OFFER = 0x05
    CHOICE = 0x06
    DRAW = 0x41
    LABEL = 0x42
    PERIOD_END = 0x43
    COMMITMENT = 0x44
    BEACON = 0x45
    ERASURE = 0x46
    REQUEST = 0x47
    RESTORE = 0x81


class Source(IntEnum):
    """Where a stream's draws get their randomness."""

    LOCAL = 0
    DRAND = 1


class Event(IntEnum):
    """What a label entry does to its decision's label."""

    FIRST = 0
    UNDO = 1
    REVISION = 2
    RETRACTION = 3
    ERASURE = 4


class Reason(IntEnum):
    """Why there was a task."""

    DRAWN = 0
    REQUESTED = 1
    SECOND = 2
    GOLD = 3


class Status(IntEnum):
    RATED = 0
    UNJUDGEABLE = 1


class Scope(IntEnum):
    """Which decisions of its range an erasure covers."""

    ALL = 0
    UNSELECTED = 1


class Policy(NamedTuple):
    """The thresholds that later decisions may carry; the first is the rate in force."""

    time: int
    source: int
    floor: int
    digest: bytes
    thresholds: tuple[int, ...]


class Rubric(NamedTuple):
    """`scoring` is the version since which the scoring question has stayed the same."""

    time: int
    version: int
    scoring: int
    digest: bytes


class Decision(NamedTuple):
    time: int
    threshold: int
    proxy: float
    model: int
    digest: bytes


class Reference(NamedTuple):
    """What later offers may be sampled from."""

    time: int
    digest: bytes


class Offer(NamedTuple):
    """A learner's weights, or the opening of a string."""

    time: int
    digest: bytes


class Choice(NamedTuple):
    """The offer at this index becomes the next decision that no earlier choice has taken."""

    time: int
    offer: int


class Draw(NamedTuple):
    """Covers the decision log from `start` up to `end`; `root` is its root at size `end`."""

    time: int
    start: int
    end: int
    root: bytes
    seed: bytes


class Label(NamedTuple):
    time: int
    decision: int
    revision: int
    event: int
    reason: int
    status: int
    rater: int
    score: float
    digest: bytes


class PeriodEnd(NamedTuple):
    """The owner gave up on every task so far. A new period starts at this decision log index."""

    time: int
    end: int


class Commitment(NamedTuple):
    """The range, as in a draw, that a future round of a beacon will decide."""

    time: int
    start: int
    end: int
    root: bytes
    round: int
    chain: bytes


class Beacon(NamedTuple):
    """The round that the next draw takes its seed from."""

    time: int
    round: int
    signature: bytes


class Erasure(NamedTuple):
    time: int
    start: int
    end: int
    scope: int


class Request(NamedTuple):
    """The learner asked for a review of this decision, which has since been drawn."""

    time: int
    decision: int


class Restore(NamedTuple):
    """In both logs: they go on from a backup, taken at this time."""

    time: int
    backed_up: int


OfDecisions = Policy | Rubric | Decision | Reference | Offer | Choice
Entry = OfDecisions | Draw | Label | PeriodEnd | Commitment | Beacon | Erasure | Request | Restore
_E = TypeVar("_E", bound=Entry)

_LAYOUTS: dict[Any, tuple[Kind, struct.Struct]] = {
    Policy: (Kind.POLICY, struct.Struct(">BBQBQ32s")),  # then the thresholds
    Rubric: (Kind.RUBRIC, struct.Struct(">BBQII32s")),
    Decision: (Kind.DECISION, struct.Struct(">BBQQdI32s")),
    Reference: (Kind.REFERENCE, struct.Struct(">BBQ32s")),
    Offer: (Kind.OFFER, struct.Struct(">BBQ32s")),
    Choice: (Kind.CHOICE, struct.Struct(">BBQQ")),
    Draw: (Kind.DRAW, struct.Struct(">BBQQQ32s32s")),
    Label: (Kind.LABEL, struct.Struct(">BBQQIBBBId32s")),
    PeriodEnd: (Kind.PERIOD_END, struct.Struct(">BBQQ")),
    Commitment: (Kind.COMMITMENT, struct.Struct(">BBQQQ32sQ32s")),
    Beacon: (Kind.BEACON, struct.Struct(">BBQQ48s")),
    Erasure: (Kind.ERASURE, struct.Struct(">BBQQQB")),
    Restore: (Kind.RESTORE, struct.Struct(">BBQQ")),
    Request: (Kind.REQUEST, struct.Struct(">BBQQ")),
}
_TYPES = {bytes([VERSION, kind]): cls for cls, (kind, _) in _LAYOUTS.items()}
_DECISION_COLUMNS = np.dtype(
    {
        "names": ["time", "threshold", "proxy", "model"],
        "formats": [">u8", ">u8", ">f8", ">u4"],
        "offsets": [2, 10, 18, 26],
        "itemsize": _LAYOUTS[Decision][1].size,
    }
)


def digest(salt: bytes, content: bytes) -> bytes:
    """What an entry holds in place of its content. Without the salt it reveals nothing."""
    return sha256(salt + content).digest()


def encode(entry: Entry) -> bytes:
    kind, layout = _LAYOUTS[type(entry)]
    if isinstance(entry, Policy):
        tail = b"".join(threshold.to_bytes(8) for threshold in entry.thresholds)
        return layout.pack(VERSION, kind, *entry[:-1]) + tail
    return layout.pack(VERSION, kind, *entry)


encode_decision = partial(_LAYOUTS[Decision][1].pack, VERSION, Kind.DECISION.value)
"""`encode(Decision(*fields))` without the object, for the write path."""


def decode(data: bytes) -> Entry:
    cls = _TYPES.get(data[:2])
    if cls is None:
        raise ProtocolError(f"unknown entry version or kind {data[:2].hex()}")
    layout = _LAYOUTS[cls][1]
    try:
        if cls is Policy and len(data) > layout.size:
            tail = tuple(word for (word,) in struct.iter_unpack(">Q", data[layout.size :]))
            return Policy._make((*layout.unpack_from(data)[2:], tail))
        entry: Entry = cls._make(layout.unpack(data)[2:])
    except (struct.error, TypeError):
        raise ProtocolError(f"a {cls.__name__.lower()} entry of the wrong length") from None
    return entry


def decode_as(cls: type[_E], data: bytes) -> _E:
    """For a kind of fixed length, which all but a policy are."""
    layout = _LAYOUTS[cls][1]
    if _TYPES.get(data[:2]) is not cls or len(data) != layout.size:
        raise ProtocolError(f"expected a {cls.__name__.lower()} entry")
    return tuple.__new__(cls, layout.unpack(data)[2:])


def decode_decisions(joined: bytes) -> NDArray[np.void]:
    """Decisions' entries, end to end, as named columns."""
    return np.frombuffer(joined, _DECISION_COLUMNS)
