"""Exports: each decision's standing label as of a cursor. The same cursor gives the same bytes."""

import json
import math
from collections.abc import Iterator
from hashlib import sha256
from itertools import chain
from typing import Any, Literal, NamedTuple

from sqlalchemy import func

from afterdraw import jsontext
from afterdraw.db.tables import labels
from afterdraw.log.export import gathered
from afterdraw.log.logs import OVERSIGHT
from afterdraw.log.store import Store
from afterdraw.log.stream import Stream
from afterdraw.problems import Conflict
from afterdraw.review.rubrics import Rubric, rubric_versions
from afterdraw.settings import MIB
from afterdraw.training import tabular, trl
from afterdraw.training.cursors import cursor_at, position_of
from afterdraw.training.feeds import Feed, fetch_rows, standing_labels

Format = Literal["jsonl", "csv", "parquet", "prompt-completion", "preference", "unpaired"]
Split = Literal["all", "train", "test"]

_PAGE = 500
_PAGE_BYTES = 4 * MIB
_canonical = json.JSONEncoder(sort_keys=True).encode


class Options(NamedTuple):
    format: Format
    split: Split
    test_share: float
    good_from: float


def _uniform(text: str) -> float:
    return int.from_bytes(sha256(text.encode()).digest()[:6]) / 2**48


def _pages(
    store: Store, stream: Stream, feed: Feed, options: Options
) -> Iterator[list[dict[str, Any]]]:
    """Each in a transaction of its own. The split goes by input, so none is on both sides."""
    position = 0
    while True:
        with store.database.read() as connection:
            rows, position = fetch_rows(connection, stream, feed, position, _PAGE, _PAGE_BYTES)
        if not rows:
            return
        for row in rows:
            is_test = _uniform(_canonical(row["input"])) < options.test_share
            row["split"] = "test" if is_test else "train"
        yield [row for row in rows if options.split in ("all", row["split"]) and not row["erased"]]


def _examples(
    pages: tabular.Pages, rubrics: dict[int, Rubric], mean_weight: float, options: Options
) -> Iterator[bytes]:
    """These forms have no weight, so a label comes weight / mean weight times, on average."""
    form = trl.FORMS[options.format]
    for page in pages:
        for label in page:
            due = round(label["weight"] / mean_weight, 9)
            copies = math.floor(due + _uniform(f"{label['index']} {label['decision_id']}"))
            rubric = rubrics.get(label["rubric_version"])
            if copies and rubric and (example := form(label, rubric, options.good_from)):
                line = jsontext.dump(example) + b"\n"
                yield from (line for _ in range(copies))


def export(
    store: Store, stream: Stream, cursor: str | None, options: Options
) -> tuple[str, Iterator[bytes]]:
    """The export's cursor, and its bytes. By default it is as of now."""
    with store.database.read() as connection:
        if cursor:
            end = position_of(connection, stream, OVERSIGHT, cursor)
        else:
            end = OVERSIGHT.head(connection, stream).size
        cursor, feed = cursor_at(connection, stream, OVERSIGHT, end), standing_labels(end)
    pages = _pages(store, stream, feed, options)
    if options.format == "parquet":
        return cursor, tabular.to_parquet(pages)
    if options.format == "jsonl":
        return cursor, gathered(jsontext.dump_row(row) + b"\n" for page in pages for row in page)
    with store.database.read() as connection:
        summary = (func.avg(labels.c.weight), func.max(labels.c.rubric_version))
        query = feed.bare.with_only_columns(*summary).where(labels.c.stream_id == stream.id)
        mean_weight, newest = connection.execute(query).one()
        versions = rubric_versions(connection, stream)[: newest or 1]
    if options.format == "csv":
        names = [question.name for each in versions for question in each.rubric.questions]
        return cursor, tabular.to_csv(pages, list(dict.fromkeys(names)))
    # Nothing in these forms could tell two scoring questions apart, so they have only the latest.
    rubrics = {
        each.number: each.rubric for each in versions if each.scoring == versions[-1].scoring
    }
    return cursor, gathered(_examples(pages, rubrics, mean_weight, options))


def resume(chunks: Iterator[bytes], skip: int, digest: str) -> Iterator[bytes]:
    """What follows the first `skip` bytes, if those are the ones that the reader has."""
    skipped, rest = sha256(), b""
    for chunk in chunks:
        skipped.update(chunk[:skip])
        rest, skip = chunk[skip:], max(0, skip - len(chunk))
        if not skip:
            break
    if skip or skipped.hexdigest() != digest:
        raise Conflict(
            "What you have is not the start of this export. Delete the .part files and retry.",
            field="skipped_sha256",
        )
    return chain([rest], chunks)
