"""Time is whole microseconds since 1970 in UTC, everywhere but in what people read."""

import time
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from functools import lru_cache

Clock = Callable[[], int]

SECOND = 1_000_000
MINUTE = 60 * SECOND
HOUR = 60 * MINUTE
DAY = 24 * HOUR

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


def system_clock() -> int:
    return time.time_ns() // 1000


def to_datetime(micros: int) -> datetime:
    return _EPOCH + timedelta(microseconds=micros)


def from_datetime(moment: datetime) -> int:
    """A time that names no zone is UTC."""
    return (moment.replace(tzinfo=moment.tzinfo or UTC) - _EPOCH) // timedelta(microseconds=1)


@lru_cache(maxsize=256)  # a feed's rows come in order, many to a second
def _second_text(seconds: int) -> str:
    return to_datetime(seconds * SECOND).isoformat()[:19]


def to_text(micros: int) -> str:
    """RFC 3339, as in 2030-01-31T09:30:00.000000Z."""
    return f"{_second_text(micros // SECOND)}.{micros % SECOND:06}Z"
