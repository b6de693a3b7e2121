"""Labels as CSV and as Parquet, a page at a time."""

import csv
import io
from collections.abc import Iterable, Iterator
from typing import Any

from afterdraw import jsontext
from afterdraw.problems import Invalid

Pages = Iterable[list[dict[str, Any]]]

_COLUMNS = {
    "decision_id": "string",
    "index": "int64",
    "input": "json",
    "output": "json",
    "model": "string",
    "proxy": "float64",
    "metadata": "json",
    "score": "float64",
    "probability": "float64",
    "weight": "float64",
    "status": "string",
    "rubric_version": "int64",
    "revision": "int64",
    "rater": "int64",
    "time": "string",
    "split": "string",
    "log2_probability": "float64",
    "entropy_bits": "float64",
    "kl_bits": "float64",
    "regularised_reward": "float64",
}
_FORMULA_SIGNS = ("=", "+", "-", "@", "\uff1d", "\uff0b", "\uff0d", "\uff20")


def _cell(value: Any) -> str:
    """An apostrophe keeps a spreadsheet from running text. Dropping one always gives the text."""
    if not isinstance(value, str):
        return "" if value is None else jsontext.dump(value).decode()
    risky = value.startswith(("'", "\t", "\r")) or value.lstrip().startswith(_FORMULA_SIGNS)
    return "'" * risky + str(jsontext.sanitize(value))


def to_csv(pages: Pages, questions: list[str]) -> Iterator[bytes]:
    def lines(rows: Iterable[Iterable[Any]]) -> str:
        text = io.StringIO()
        # With every cell quoted, a spreadsheet that splits at semicolons finds no new cell.
        csv.writer(text, quoting=csv.QUOTE_ALL).writerows(map(_cell, row) for row in rows)
        return text.getvalue()

    yield lines([[*_COLUMNS, *(f"answers.{name}" for name in questions)]]).encode("utf-8-sig")
    for page in pages:
        rows = ([*map(row.get, _COLUMNS), *map(row["answers"].get, questions)] for row in page)
        yield lines(rows).encode()


class _Sink(io.RawIOBase):
    """Hands on what is written, and keeps only the count."""

    def __init__(self) -> None:
        self._chunks: list[bytes] = []
        self._written = 0

    def write(self, data: Any) -> int:
        self._chunks.append(bytes(data))
        self._written += len(data)
        return len(data)

    def writable(self) -> bool:
        return True

    def tell(self) -> int:
        return self._written

    def take(self) -> bytes:
        data, self._chunks = b"".join(self._chunks), []
        return data


def to_parquet(pages: Pages) -> Iterator[bytes]:
    try:  # an extra, and heavy
        import pyarrow as pa
        import pyarrow.parquet as pq
    except ImportError:
        raise Invalid(
            "Parquet needs `pip install pyarrow` on the server.", field="format"
        ) from None
    kinds = _COLUMNS | {"answers": "json"}
    schema = pa.schema(
        {n: pa.json_() if k == "json" else pa.type_for_alias(k) for n, k in kinds.items()}
    )

    def column(page: list[dict[str, Any]], name: str) -> list[Any]:
        values = [row.get(name) for row in page]
        return [jsontext.dump(v).decode() for v in values] if kinds[name] == "json" else values

    def chunks() -> Iterator[bytes]:
        sink = _Sink()
        with pq.ParquetWriter(sink, schema, write_statistics=False) as writer:
            for page in filter(None, pages):
                writer.write_table(pa.table({name: column(page, name) for name in kinds}, schema))
                yield sink.take()
        yield sink.take()

    return chunks()
