"""Drawing from a public beacon: commit to a range and a future round, then wait for that round.

There is no fallback, since any other source would be a second chance.
"""

import logging
from functools import cached_property, lru_cache
from typing import Any

import httpx
from sqlalchemy import Connection, Row, delete, insert, select

from afterdraw import journal
from afterdraw.background import each_of
from afterdraw.clock import SECOND
from afterdraw.db.tables import commitments, streams
from afterdraw.log.logs import DECISIONS, OVERSIGHT, OpenLog
from afterdraw.log.store import Store
from afterdraw.log.stream import Stream
from afterdraw.protocol import ProtocolError, entries
from afterdraw.protocol.beacon import Chain, seed_of
from afterdraw.protocol.merkle import Edge
from afterdraw.sampling.draws import Span, draw_spans, undrawn


def _oldest_commitment(connection: Connection, stream: Stream) -> Row[Any] | None:
    query = select(commitments).filter_by(stream_id=stream.id).order_by(commitments.c.start)
    return connection.execute(query.limit(1)).first()


def waiting_since(connection: Connection, stream: Stream) -> int | None:
    """When the round that the next draw needs was, or will be, due."""
    promise = _oldest_commitment(connection, stream)
    return promise.due if promise else None


class BeaconDrawer:
    def __init__(self, store: Store, chain: Chain, url: str, margin_seconds: float) -> None:
        self._store, self._chain, self._url = store, chain, url.rstrip("/")
        self._margin = round(margin_seconds * SECOND)
        self._signature = lru_cache(maxsize=64)(self._fetch)  # streams share rounds
        self._trouble = ""

    def look(self) -> None:
        each_of([span.stream for span in undrawn(self._store, entries.Source.DRAND)], self._commit)
        with self._store.database.read() as connection:
            promised = streams.c.id.in_(select(commitments.c.stream_id))
            names = connection.scalars(select(streams.c.name).where(promised)).all()
        try:
            for stream in map(self._store.stream, names):
                while self._draw_next(stream):
                    pass
            self._trouble = ""
        except (httpx.HTTPError, ProtocolError) as error:
            trouble = str(error) if isinstance(error, ProtocolError) else type(error).__name__
            if trouble != self._trouble:
                journal.note(logging.WARNING, "Draws wait for the beacon", cause=trouble)
            self._trouble = trouble

    def _commit(self, stream: Stream) -> None:
        """At most once a round, and only for what has been committed."""
        with self._store.database.read() as connection:
            committed = DECISIONS.head(connection, stream)
        with self._store.transaction() as transaction:
            connection, log = transaction.connection, transaction.log(stream, OVERSIGHT)
            latest = (
                select(commitments)
                .filter_by(stream_id=stream.id)
                .order_by(commitments.c.start.desc())
            )
            last = connection.execute(latest.limit(1)).first()
            start = last.stop if last else log.head["drawn_size"]
            number = self._chain.first_round_after(max(log.time, committed.time) + self._margin)
            if start >= committed.size or (last and last.round >= number):
                return
            root = Edge.from_bytes(committed.size, committed.edge).root()
            log.append(
                entries.Commitment(
                    log.time, start, committed.size, root, number, self._chain.fingerprint
                )
            )
            row = {"start": start, "stop": committed.size, "root": root, "round": number}
            connection.execute(
                insert(commitments).values(**row, stream_id=stream.id, due=self._chain.due(number))
            )

    def _draw_next(self, stream: Stream) -> bool:
        with self._store.database.read() as connection:
            promise = _oldest_commitment(connection, stream)
        if promise is None or promise.due > self._store.clock():
            return False
        signature = self._signature(promise.round)

        def reveal(log: OpenLog) -> bytes:
            log.append(entries.Beacon(log.time, promise.round, signature))
            log.connection.execute(
                delete(commitments).filter_by(stream_id=stream.id, start=promise.start)
            )
            return seed_of(signature)

        draw_spans(self._store, [Span(stream, promise.start, promise.stop, promise.root)], reveal)
        return True

    def _fetch(self, number: int) -> bytes:
        response = self._http.get(f"{self._url}/{self._chain.hash}/public/{number}")
        try:
            reply = response.raise_for_status().json()
            answered, signature = reply["round"], bytes.fromhex(reply["signature"])
        except (ValueError, LookupError, TypeError):
            raise ProtocolError(f"its reply for round {number} is malformed") from None
        if answered != number:
            raise ProtocolError(f"asked for round {number}, it gave another")
        self._chain.check(number, signature)
        return signature

    @cached_property
    def _http(self) -> httpx.Client:
        return httpx.Client(timeout=5)
