"""Erasing content once it is older than its stream keeps it."""

from functools import partial

from sqlalchemy import RowMapping, or_, select, update

from afterdraw.access.tokens import OWNER
from afterdraw.background import each_of
from afterdraw.clock import DAY
from afterdraw.db.tables import streams
from afterdraw.log.store import Store
from afterdraw.protocol.entries import Scope
from afterdraw.reports.snapshot import snapshot
from afterdraw.review.erasure import erase_range, spans

_RULES = {
    Scope.UNSELECTED: ("keep_unselected_days", "expired_unselected"),
    Scope.ALL: ("keep_days", "expired"),
}


def expire(store: Store) -> None:
    """Only drawn decisions: before its draw, nobody knows whether one is selected."""
    limited = or_(streams.c.keep_days.is_not(None), streams.c.keep_unselected_days.is_not(None))
    with store.database.read() as connection:
        rows = connection.execute(select(streams).where(limited)).mappings().all()
    try:
        each_of(rows, partial(_expire_stream, store))
    finally:
        if rows:  # each time, in case the last scrub failed or a crash came before it
            store.database.scrub()


def _expire_stream(store: Store, row: RowMapping) -> None:
    stream = store.stream(row["name"])
    for scope, (days, progress) in _RULES.items():
        if row[days] is None:
            continue
        with snapshot(store, stream) as view:
            done = min(row[progress], view.drawn_size)
            end = view.index_at(store.clock() - round(row[days] * DAY), done, view.drawn_size)
        for span in spans(store, stream, done, end):
            with store.transaction() as transaction:
                erase_range(transaction, stream, span.start, span.stop, scope, OWNER.id)
                transaction.connection.execute(
                    update(streams).filter_by(id=stream.id).values({progress: span.stop})
                )
