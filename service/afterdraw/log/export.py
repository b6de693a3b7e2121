"""Both logs as the file that `afterdraw verify` reads. docs/protocol.md specifies it."""

from base64 import b64encode
from collections.abc import Iterator
from itertools import islice, repeat

from sqlalchemy import select

from afterdraw import jsontext
from afterdraw.log.logs import DECISIONS, OVERSIGHT, LogKind
from afterdraw.log.reading import PAGE, index_portions, read_entries
from afterdraw.log.store import Store
from afterdraw.log.stream import Stream
from afterdraw.protocol import LOG_FILE_FORMAT, entries

_CONTENT = b',"salt":"%b","content":"%b"'


def _contents(store: Store, stream: Stream, kind: LogKind, start: int, end: int) -> Iterator[bytes]:
    """For each entry of a range: its line's members for salt and content, if it has any."""
    rows = kind.rows.c
    query = select(rows.salt, rows.content).filter_by(stream_id=stream.id).order_by(rows.idx)
    with store.database.read() as connection:
        parts = index_portions(connection, stream, kind, start, end)
    for part in parts:
        with store.database.read() as connection:
            found = connection.execute(query.where(rows.idx.between(part[0], part[-1]))).all()
        for salt, body in found:
            yield _CONTENT % (b64encode(salt), b64encode(body)) if body is not None else b""


def _lines(
    store: Store, stream: Stream, kind: LogKind, size: int, content: bool
) -> Iterator[tuple[bytes, bytes]]:
    """Each entry, and its line."""
    line = b'{"log":"%b","index":%%d,"entry":"%%b"%%b}\n' % kind.name.encode()
    for first in range(0, size, PAGE):
        end = min(first + PAGE, size)
        with store.database.read() as connection:
            page = read_entries(connection, stream, kind, first, end)
        more = _contents(store, stream, kind, first, end) if content else repeat(b"")
        for index, entry in enumerate(page, first):
            yield entry, line % (index, b64encode(entry), next(more))


def export_logs(store: Store, stream: Stream, content: bool) -> Iterator[bytes]:
    """Decisions come just before the entry that first cites them, so a verifier needs one pass."""
    with store.database.read() as connection:
        heads = {kind: kind.head(connection, stream) for kind in (DECISIONS, OVERSIGHT)}

    def lines() -> Iterator[bytes]:
        yield jsontext.dump({"format": LOG_FILE_FORMAT}) + b"\n"
        decisions = (
            line for _, line in _lines(store, stream, DECISIONS, heads[DECISIONS].size, content)
        )
        written = 0
        for data, line in _lines(store, stream, OVERSIGHT, heads[OVERSIGHT].size, content):
            entry = entries.decode(data)
            if isinstance(entry, entries.Draw | entries.Commitment) and entry.end > written:
                yield from islice(decisions, entry.end - written)
                written = entry.end
            yield line
        yield from decisions
        for kind, head in heads.items():
            yield jsontext.dump({"log": kind.name, "checkpoint": head.checkpoint}) + b"\n"

    return gathered(lines())


def gathered(pieces: Iterator[bytes]) -> Iterator[bytes]:
    """In chunks of about 1 MiB, since each chunk of a reply costs a change of thread."""
    chunk = bytearray()
    for piece in pieces:
        chunk += piece
        if len(chunk) >= 2**20:
            yield bytes(chunk)
            chunk.clear()
    yield bytes(chunk)
