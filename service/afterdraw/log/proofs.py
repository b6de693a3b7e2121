"""Inclusion and consistency proofs, from the stored subtrees and a few entries."""

from functools import cache

from sqlalchemy import Connection, bindparam, select

from afterdraw.db.tables import subtrees
from afterdraw.log.logs import STORED_HEIGHT, LogKind
from afterdraw.log.reading import read_entries
from afterdraw.log.stream import Stream
from afterdraw.protocol.merkle import Edge, RootOf

_BLOCK = 2**STORED_HEIGHT
_SUBTREE = select(subtrees.c.hash).where(
    *(subtrees.c[name] == bindparam(name) for name in ("stream_id", "log", "height", "position"))
)


def subtree_roots(connection: Connection, stream: Stream, kind: LogKind) -> RootOf:
    """For the ranges that proofs ask about, which start on a boundary of their own size."""

    @cache
    def block(number: int) -> list[bytes]:
        return read_entries(connection, stream, kind, number * _BLOCK, (number + 1) * _BLOCK)

    def root_of(start: int, end: int) -> bytes:
        hashes: list[bytes] = []
        while end - start >= _BLOCK:
            height = (end - start).bit_length() - 1
            key = {
                "stream_id": stream.id,
                "log": kind.name,
                "height": height,
                "position": start >> height,
            }
            hashes.append(connection.execute(_SUBTREE, key).scalar_one())
            start += 2**height
        if start < end:
            rest = block(start // _BLOCK)[start % _BLOCK :][: end - start]
            hashes += Edge().extend(rest)[0].hashes
        return Edge(end - start, tuple(hashes)).root()

    return root_of
