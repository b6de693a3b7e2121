"""Reading rows from JSON Lines, JSON and CSV files, as people save them."""

import csv
import json
import re
from collections.abc import Collection, Iterator
from itertools import chain
from pathlib import Path
from typing import Any, TextIO

from afterdraw.client.errors import AfterdrawError

Row = tuple[str, dict[str, Any]]
"""Where it stands, as in "line 7", and its values."""

_JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")
_HEADER_WITHIN = 50  # lines


def column_key(name: str) -> str:
    """Columns are matched without regard to letter case or the space around them."""
    return name.strip().casefold()


def read_rows(path: str | Path, columns: Collection[str]) -> Iterator[Row]:
    """`columns` are those that a table must have. They tell its header from a title above it."""
    try:
        with Path(path).open(encoding="utf-8-sig", newline="") as file:
            start = next((line.strip() for line in file if line.strip()), "")
            file.seek(0)
            if re.match(r"\[\s*([{\]]|$)", start):
                yield from _objects("item", enumerate(_json(file.read(), 0), 1))
            elif start.startswith("{") or Path(path).suffix.lower() in _JSON_SUFFIXES:
                yield from _json_lines(file)
            else:
                yield from _table(file, columns)
    except OSError as error:
        raise AfterdrawError(f"Cannot read {path}: {error.strerror}.") from None
    except UnicodeError:
        raise AfterdrawError(f"{path} is not UTF-8. Save it as UTF-8.") from None
    except ValueError as error:
        raise AfterdrawError(f"{path}, {error}") from None


def _json(text: str, lines_above: int) -> Any:
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        place = f"line {lines_above + error.lineno}, column {error.colno}"
        raise ValueError(f"{place}: not valid JSON ({error.msg}).") from None
    except (ValueError, RecursionError):
        raise ValueError(
            f"line {lines_above + 1}: too deeply nested, or too long a number."
        ) from None


def _json_lines(file: TextIO) -> Iterator[Row]:
    lines = ((n, line.strip("\ufeff \t\r\n")) for n, line in enumerate(file, 1))
    return _objects("line", ((n, _json(line, n - 1)) for n, line in lines if line))


def _objects(unit: str, values: Iterator[tuple[int, Any]]) -> Iterator[Row]:
    for number, value in values:
        if not isinstance(value, dict):
            raise ValueError(f"{unit} {number}: each row must be a JSON object.")
        yield f"{unit} {number}", value


def _find_header(file: TextIO, columns: Collection[str]) -> tuple[int, str, str]:
    wanted = set(map(column_key, columns))
    for above, line in zip(range(_HEADER_WITHIN), file, strict=False):
        for delimiter in ",;\t|":
            cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
            if wanted <= set(map(column_key, cells)):
                return above, line, delimiter
    raise ValueError(f"no header row has the columns {' and '.join(columns)}.")


def _table(file: TextIO, columns: Collection[str]) -> Iterator[Row]:
    csv.field_size_limit(2**31 - 1)
    above, header, delimiter = _find_header(file, columns)
    padded = f"{delimiter} " in header
    rows = csv.reader(
        chain([header], file), delimiter=delimiter, skipinitialspace=padded, strict=True
    )
    line = above + 1
    try:
        names = [name.strip() for name in next(rows)]
        keys = [column_key(name) for name in names if name]
        if len(set(keys)) < len(keys):
            raise ValueError(f"line {line}: two columns have the same name.")
        line += 1
        for cells in rows:
            if "".join(cells).strip() and [cell.strip() for cell in cells] != names:
                if "".join(cells[len(names) :]).strip() or any(names[len(cells) :]):
                    raise ValueError(
                        f"line {line}: {len(cells)} cells under {len(names)} columns. "
                        f"Put quotes around a cell that holds {delimiter!r}."
                    )
                yield f"line {line}", {n: cell for n, cell in zip(names, cells, strict=False) if n}
            line = above + rows.line_num + 1
    except csv.Error as error:
        raise ValueError(f"line {line}: check its quotes ({error}).") from None
