"""Cursors: a place in a log, tied to the entry before it.

Indices are handed out under the head's lock, so index order is commit order and a reader that has
passed an index can have missed nothing below it. The tie shows when a log is no longer the one
that issued the cursor, as after a restore. A cursor also names its era, the part of a log
between two restores. If this log has that era, the two histories are the same until it ends.
"""

import re
from collections.abc import Sequence
from hashlib import sha256
from typing import Any

from sqlalchemy import Connection, Row

from afterdraw.log.logs import LogKind
from afterdraw.log.reading import read_entries
from afterdraw.log.restores import restores_below, what_was_lost
from afterdraw.log.stream import Stream
from afterdraw.problems import Conflict


def _tag(stream: Stream, kind: LogKind, data: bytes) -> str:
    return sha256(f"{stream.signer.verifier.name}/{kind.name}/".encode() + data).hexdigest()[:16]


def _eras(stream: Stream, kind: LogKind, restores: Sequence[Row[Any]]) -> list[str]:
    """The log's first era, and the one that each restore began."""
    starts = [(0, 0), *((row.idx, row.time) for row in restores)]
    return [_tag(stream, kind, b"era %d %d" % start) for start in starts]


def cursor_at(connection: Connection, stream: Stream, kind: LogKind, position: int) -> str:
    """The cursor of a reader who has seen everything below `position`."""
    before = b"".join(read_entries(connection, stream, kind, position - 1, position))
    era = _eras(stream, kind, restores_below(connection, stream, kind, position))[-1]
    tie = _tag(stream, kind, b"%d\n%b" % (position, before))
    return f"{position}-{era}-{tie}"


def position_of(connection: Connection, stream: Stream, kind: LogKind, cursor: str | None) -> int:
    if not cursor:
        return 0
    if match := re.match(r"([0-9]{1,18})-(\w+)-", cursor):
        if cursor_at(connection, stream, kind, position := int(match[1])) == cursor:
            return position
        restores = restores_below(connection, stream, kind, position)
        if end := dict(zip(_eras(stream, kind, restores), restores, strict=False)).get(match[2]):
            resume = cursor_at(connection, stream, kind, end.idx)
            raise lost("That cursor is not of this log.", end, resume)
    raise Conflict(
        "This feed never issued that cursor. It belongs to another feed or stream, or to entries "
        "that a failover or a restore has lost. Leave `after` out to read from the start.",
        field="after",
    )


def lost(what: str, restore: Row[Any], resume: str) -> Conflict:
    return Conflict(
        f"{what} {what_was_lost(restore)} Drop what you read from the lost part, and go on with "
        f"after={resume}.",
        field="after",
        resume=resume,
    )
