"""Folding the oversight log into the sums.

The fold follows the log in transactions of its own, off the write path. Its position commits with
its sums, so a crash or a second server can neither lose an entry nor count one twice.
"""

from collections import defaultdict
from dataclasses import asdict
from itertools import pairwise
from typing import Any

import numpy as np
from sqlalchemy import Connection, Row, Table, bindparam, delete, insert, select, update

from afterdraw import jsontext
from afterdraw.db import tables
from afterdraw.db.database import Database
from afterdraw.log.logs import OVERSIGHT
from afterdraw.log.reading import read_entries, read_headers
from afterdraw.log.store import Store
from afterdraw.log.stream import Stream
from afterdraw.protocol import draw as rule
from afterdraw.protocol import entries
from afterdraw.reports import tree
from afterdraw.reports.rows import Outcome, Rows, make_rows, read_rows
from afterdraw.reports.tree import BLOCK, Slices
from afterdraw.stats.centres import Regression
from afterdraw.stats.grid import Grid

_ENTRIES_AT_ONCE = 1000
_DECISIONS_AT_ONCE = 50_000

_STATE = select(tables.folds).where(tables.folds.c.stream_id == bindparam("stream"))


def _by_key(table: Table, *names: str) -> list[Any]:
    return [table.c[name] == bindparam(f"the_{name}") for name in ("stream_id", *names)]


_SET_LOSS = update(tables.outcomes).where(*_by_key(tables.outcomes, "decision"))
_DROP_SUMS = delete(tables.sums).where(*_by_key(tables.sums, "node", "slice"))


def create_fold(connection: Connection, stream: Stream, rate: float) -> None:
    first_rate = rule.probability_of(rule.threshold_for(rate))
    start = {"position": 0, "drawn_size": 0, "regression": b"{}", "first_rate": first_rate}
    connection.execute(insert(tables.folds), start | {"stream_id": stream.id})


def fold_state(connection: Connection, stream: Stream) -> Row[Any]:
    return connection.execute(_STATE, {"stream": stream.id}).one()


def catch_up(store: Store, stream: Stream) -> None:
    """Fold everything that is in the log now."""
    goal = None
    while True:
        with store.database.read() as connection:
            if goal is None:
                goal = OVERSIGHT.head(connection, stream).size
            state = fold_state(connection, stream)
            if state.position >= goal:
                return
            step = _Step(connection, stream, state)
            step.work()
        step.save(store.database)


class _Step:
    """Some entries' effect on the sums, worked out in a snapshot and then saved."""

    def __init__(self, connection: Connection, stream: Stream, state: Row[Any]) -> None:
        self._connection, self._stream, self._state = connection, stream, state
        self._grid = Grid(state.first_rate)
        self._regression = Regression(**jsontext.load(state.regression))
        self._position, self._drawn_size = state.position, state.drawn_size
        self._lines: list[tuple[float, ...]] = []
        self._new: dict[int, Outcome] = {}  # of what this step's draws select
        self._old: dict[int, tuple[Rows, Outcome]] = {}  # as the sums have it, and as it is now
        self._nodes: dict[int, Slices] = {}

    def work(self) -> None:
        page, start = self._read_page(), self._drawn_size
        end = max([start] + [entry.end for entry in page if isinstance(entry, entries.Draw)])
        self._indices, self._headers = read_headers(self._connection, self._stream, start, end)
        for entry in page:
            if isinstance(entry, entries.Draw):
                self._draw(entry)
            elif isinstance(entry, entries.Label) and entry.reason == entries.Reason.DRAWN:
                self._label(entry)
        self._position, self._drawn_size = self._position + len(page), end
        self._update_tree(self._changes())

    def _read_page(self) -> list[entries.Entry]:
        page, first = [], self._position
        end, enough = first + _ENTRIES_AT_ONCE, self._drawn_size + _DECISIONS_AT_ONCE
        for data in read_entries(self._connection, self._stream, OVERSIGHT, first, end):
            page.append(entry := entries.decode(data))
            if isinstance(entry, entries.Draw) and entry.end > enough:
                break
        return page

    def _draw(self, draw: entries.Draw) -> None:
        """The centres come from the labels logged before the draw, and never change."""
        self._lines.append((draw.start, *self._regression.line()))
        covered = slice(*self._indices.searchsorted([draw.start, draw.end]))
        indices, thresholds = self._indices[covered], self._headers["threshold"][covered]
        selected = indices[rule.select(draw, indices, thresholds)].tolist()
        self._new |= dict.fromkeys(selected, Outcome())

    def _label(self, label: entries.Label) -> None:
        index = label.decision
        if index in self._new:
            header = self._headers[self._indices.searchsorted(index)]
            probability, proxy = rule.probability_of(int(header["threshold"])), header["proxy"]
            before = self._new[index]
            now = self._new[index] = before.after(label)
        else:
            if index not in self._old:
                row = read_rows(self._connection, self._stream, index, index + 1)
                self._old[index] = row, row.only_outcome()
            row, before = self._old[index]
            probability, proxy = row.drawn.probability[0], row.drawn.proxy[0]
            now = before.after(label)
            self._old[index] = row, now
        weight = float(self._grid.first_rate / probability)
        for sign, loss in ((-1, before.loss), (1, now.loss)) if before.loss != now.loss else ():
            if loss is not None:
                self._regression.add(sign * weight, float(proxy), loss)

    def _changes(self) -> dict[int, Slices]:
        """By block."""
        changes: dict[int, Slices] = defaultdict(dict)
        rows = make_rows(self._indices, self._headers, self._lines, self._new)
        blocks, firsts = np.unique(rows.indices // BLOCK, return_index=True)
        for block, span in zip(blocks.tolist(), pairwise([*firsts, None]), strict=True):
            changes[block] = rows.take(slice(*span)).tally(self._grid)
        for index, (row, outcome) in self._old.items():
            loss, revised = np.array(outcome, np.float64)[:, None]
            now = row._replace(drawn=row.drawn._replace(loss=loss, revised=revised))
            tree.add_into(changes[index // BLOCK], now.tally(self._grid))
            tree.add_into(changes[index // BLOCK], row.tally(self._grid), -1)
        return changes

    def _update_tree(self, changes: dict[int, Slices]) -> None:
        had, has = tree.blocks_in(self._state.drawn_size), tree.blocks_in(self._drawn_size)
        born = range(had + 1, has + 1)
        changed = {block: list(tree.covering_nodes(block, had)) for block in changes}
        needed = {child for node in born for child in tree.children(node) if child <= had}
        nodes = tree.read_nodes(
            self._connection, self._stream, needed.union(*changed.values()), None
        )
        for block, covering in changed.items():
            for node in covering:
                tree.add_into(nodes[node], changes[block])
                self._nodes.setdefault(node, {}).update({k: nodes[node][k] for k in changes[block]})
        for node in born:
            nodes[node] = self._nodes[node] = dict(changes.get(node - 1, {}))
            for child in tree.children(node):
                tree.add_into(nodes[node], nodes[child])
        self._rewritten = {node for covering in changed.values() for node in covering}

    def save(self, database: Database) -> None:
        stream_id, folds = self._stream.id, tables.folds
        advance = update(folds).filter_by(stream_id=stream_id, position=self._state.position)
        state = {
            "position": self._position,
            "drawn_size": self._drawn_size,
            "regression": jsontext.dump_exact(asdict(self._regression)),
        }
        sums = [
            (stream_id, node, key, tree.to_bytes(value))
            for node, slices in self._nodes.items()
            for key, value in slices.items()
        ]
        stale = [
            {"the_stream_id": stream_id, "the_node": node, "the_slice": key}
            for _, node, key, _ in sums
            if node in self._rewritten
        ]
        losses = [
            {"the_stream_id": stream_id, "the_decision": index, **outcome._asdict()}
            for index, (_, outcome) in self._old.items()
        ]
        lines = [(stream_id, *line) for line in self._lines]
        outcomes = [(stream_id, index, *outcome) for index, outcome in self._new.items()]
        with database.write() as connection:
            if connection.execute(advance.values(state)).rowcount != 1:
                return  # someone else folded these entries meanwhile
            for statement, parameters in ((_DROP_SUMS, stale), (_SET_LOSS, losses)):
                if parameters:
                    connection.execute(statement, parameters)
            database.insert_rows(connection, tables.sums, sums)
            database.insert_rows(connection, tables.draw_lines, lines)
            database.insert_rows(connection, tables.outcomes, outcomes)
