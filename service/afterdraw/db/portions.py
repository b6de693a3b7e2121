"""Working through rows by their bytes, since one row may be ten thousand times another."""

from collections.abc import Iterable, Iterator
from typing import Any, TypeVar

from sqlalchemy import ColumnElement, func

T = TypeVar("T")

_PORTION_BYTES = 4 * 2**20


def size_of(content: ColumnElement[Any]) -> ColumnElement[int]:
    """The database knows it without reading the content."""
    return func.coalesce(func.length(content), 0)


def portions(sized: Iterable[tuple[T, int]], most: int = _PORTION_BYTES) -> Iterator[list[T]]:
    """Items in order, in lists of at most `most` bytes. A larger item comes alone."""
    portion: list[T] = []
    total = 0
    for item, size in sized:
        if portion and total + size > most:
            yield portion
            portion, total = [], 0
        portion.append(item)
        total += size
    if portion:
        yield portion
