"""Where the sums are kept: a Fenwick tree over blocks of the decision log.

Node n covers as many blocks as its lowest set bit, ending with block n - 1. So the sums of any
prefix of blocks take a few rows, a late label changes a few, and there is one node a block.
"""

from collections.abc import Collection, Iterator

import numpy as np
from sqlalchemy import Connection, bindparam, select

from afterdraw.db.tables import sums
from afterdraw.log.stream import Stream
from afterdraw.stats.sums import Sums

BLOCK = 1024
"""Entries in a block. A query replays at most half a block at each end of its window."""

ALL, WITH_PROXY = -1, -2
"""Slices beside the models' own numbers: every decision, and those that have a proxy."""

Slices = dict[int, Sums]

_NODES = select(sums.c.node, sums.c.slice, sums.c.vector).where(
    sums.c.stream_id == bindparam("stream"), sums.c.node.in_(bindparam("nodes", expanding=True))
)
_SOME_SLICES = _NODES.where(sums.c.slice.in_(bindparam("slices", expanding=True)))


def blocks_in(size: int) -> int:
    return -(-size // BLOCK)


def prefix_nodes(blocks: int, above: int = 0) -> Iterator[int]:
    """The nodes that together cover the first `blocks` blocks, less the first `above`."""
    while blocks > above:
        yield blocks
        blocks &= blocks - 1


def children(node: int) -> Iterator[int]:
    return prefix_nodes(node - 1, above=node & node - 1)


def covering_nodes(block: int, blocks: int) -> Iterator[int]:
    node = block + 1
    while node <= blocks:
        yield node
        node += node & -node


def add_into(total: Slices, part: Slices, sign: int = 1) -> Slices:
    for key, value in part.items():
        value = value if sign == 1 else value * sign
        total[key] = total[key] + value if key in total else value
    return total


def read_nodes(
    connection: Connection, stream: Stream, nodes: Collection[int], slices: Collection[int] | None
) -> dict[int, Slices]:
    """With None, every slice."""
    found: dict[int, Slices] = {node: {} for node in nodes}
    if nodes:
        query = _NODES if slices is None else _SOME_SLICES
        wanted = {"stream": stream.id, "nodes": list(nodes), "slices": list(slices or ())}
        for node, key, vector in connection.execute(query, wanted):
            found[node][key] = Sums(np.frombuffer(vector, "<f8"))
    return found


def to_bytes(value: Sums) -> bytes:
    return value.vector.astype("<f8").tobytes()
