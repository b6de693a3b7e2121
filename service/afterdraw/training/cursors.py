"""Cursors: a place in a log, tied to the entry before it.

Indices are handed out under the head's lock, so index order is commit order and a reader that has
passed an index can have missed nothing below it. The tie shows when a log is no longer the one
that issued the cursor, as after a restore, and that entry's time tells which restore.
"""

import re
from hashlib import sha256

from sqlalchemy import Connection

from afterdraw.log.logs import LogKind
from afterdraw.log.reading import read_entries
from afterdraw.log.restores import lost_to_restore
from afterdraw.log.stream import Stream
from afterdraw.problems import Conflict
from afterdraw.protocol import entries


def cursor_at(connection: Connection, stream: Stream, kind: LogKind, position: int) -> str:
    """The cursor of a reader who has seen everything below `position`."""
    before = read_entries(connection, stream, kind, position - 1, position)
    origin = f"{stream.signer.verifier.name}/{kind.name}/{position}\n"
    time = entries.decode(before[0]).time if before else 0
    return f"{position}-{time:x}-{sha256(origin.encode() + b''.join(before)).hexdigest()[:16]}"


def position_of(connection: Connection, stream: Stream, kind: LogKind, cursor: str | None) -> int:
    if not cursor:
        return 0
    match = re.match(r"([0-9]{1,18})-([0-9a-f]{1,15})-", cursor)
    if match and cursor_at(connection, stream, kind, int(match[1])) == cursor:
        return int(match[1])
    lost = match and lost_to_restore(connection, stream, kind, int(match[1]), int(match[2], 16))
    if lost:
        resume = cursor_at(connection, stream, kind, lost[0])
        raise Conflict(
            f"That cursor is not of this log. {lost[1]} Drop what you read from the lost part, "
            f"and go on with after={resume}.",
            field="after",
            resume=resume,
        )
    raise Conflict(
        "This feed never issued that cursor. It belongs to another feed or stream, or to entries "
        "that a failover has lost. Leave `after` out to read from the start.",
        field="after",
    )
