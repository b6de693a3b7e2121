"""afterdraw import"""

import json
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from hashlib import sha256
from itertools import islice
from pathlib import Path
from typing import Annotated, Any, NamedTuple

import typer
from rich.console import Console
from rich.progress import track

from afterdraw import folder
from afterdraw.cli.remote import Data, StreamName, connect
from afterdraw.client import Client, NotRecorded, Refused, Unreachable
from afterdraw.client.files import column_key, read_rows
from afterdraw.problems import SetupError
from afterdraw.wording import counted

_BATCH = 1000


class _Columns(NamedTuple):
    input: list[str]
    output: list[str]
    optional: dict[str, str | None]
    """By field. With None, the column of that name is used if there is one."""


def _proxy(cell: Any) -> float:
    """It is at most 1, so a comma can only be a decimal one."""
    text = str(cell).replace(",", ".")
    try:
        value = float(text.removesuffix("%")) / (100 if text.endswith("%") else 1)
    except ValueError:
        value = -1
    if not 0 <= value <= 1:
        raise ValueError(f"the proxy {cell!r:.40} is not a number from 0 to 1")
    return value


def _decision(row: dict[str, Any], columns: _Columns) -> dict[str, Any]:
    """Columns that are not chosen go under `metadata`, which raters do not see."""
    names, rest = {column_key(name): name for name in row}, dict(row)

    def take(column: str) -> Any:
        name = column if column in row else names.get(column_key(column))
        if name is None:
            raise ValueError(f"there is no column {column}. It has: {', '.join(row)[:300]}")
        rest.pop(name, None)
        return row[name]

    decision = {}
    for field, chosen in (("input", columns.input), ("output", columns.output)):
        decision[field] = take(chosen[0]) if len(chosen) == 1 else {c: take(c) for c in chosen}
    for field, column in columns.optional.items():
        value = take(column or field) if column or names.get(field) in rest else None
        value = value.strip() if isinstance(value, str) else value
        if field == "id" and re.fullmatch(r"\d+\.0", str(value)):  # as data frames save integers
            value = str(value)[:-2]
        if value not in (None, ""):
            decision[field] = _proxy(value) if field == "proxy" else value
    if list(rest) == ["metadata"] and isinstance(rest["metadata"], dict | None):
        rest = rest["metadata"] or {}
    return decision | ({"metadata": rest} if rest else {})


def read_decisions(file: Path, columns: _Columns) -> Iterator[dict[str, Any]]:
    """A row without an id gets one from its content, and from how many like it came before."""
    seen = Counter[bytes]()
    for place, row in read_rows(file, columns.input + columns.output):
        try:
            decision = _decision(row, columns)
        except ValueError as error:
            raise SetupError(f"{file}, {place}: {error}.") from None
        if "id" not in decision:
            digest = sha256(json.dumps(decision, sort_keys=True).encode()).digest()[:16]
            seen[digest] += 1
            decision["id"] = f"{digest.hex()}-{seen[digest]}"
        yield decision


@contextmanager
def _as_learner(client: Client, stream: str) -> Iterator[Client]:
    """An owner's token cannot post, so it makes one that can, for the length of the import."""
    try:
        grant = {"name": "import", "roles": ["learner"], "streams": [stream]}
        made = client.call("POST", "/v1/tokens", grant)
    except Refused as refusal:
        if refusal.status != 403:
            raise
        yield client
        return
    try:
        yield Client(stream, client.calls.url, made["token"])
    finally:
        client.call("DELETE", f"/v1/tokens/{made['id']}")


def _column(field: str, more: str = "") -> Any:
    return typer.Option(f"--{field}", metavar="COLUMN", help=f"By default `{field}`. {more}")


def import_file(
    stream: StreamName,
    file: Annotated[Path, typer.Argument(help="JSON Lines, a JSON array, or CSV.")],
    inputs: Annotated[list[str] | None, _column("input", "Several make an object.")] = None,
    outputs: Annotated[list[str] | None, _column("output", "Several make an object.")] = None,
    id_column: Annotated[str | None, _column("id")] = None,
    model: Annotated[str | None, _column("model")] = None,
    proxy: Annotated[str | None, _column("proxy")] = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Print the decisions instead.")
    ] = False,
    data: Data = folder.DEFAULT,
) -> None:
    """Record a file's rows as decisions. Running it again records nothing twice."""
    optional = {"id": id_column, "model": model, "proxy": proxy}
    columns = _Columns(inputs or ["input"], outputs or ["output"], optional)
    if file.exists() and not file.is_file():
        raise SetupError(f"{file} is not a plain file. It is read twice, so save it first.")
    total = sum(1 for _ in read_decisions(file, columns))  # a broken file records nothing
    decisions = read_decisions(file, columns)
    if dry_run:
        for decision in decisions:
            print(json.dumps(decision))
        return
    with _as_learner(connect(data, stream), stream) as learner:
        size = int(learner.call("GET", "checkpoint").split("\n")[1])
        indices: set[int] = set()
        failures = []
        starts = range(0, total, _BATCH)
        for _ in track(starts, "Importing", console=Console(stderr=True), transient=True):
            try:
                indices |= {r.position for r in learner.record_many(islice(decisions, _BATCH))}
            except NotRecorded as error:
                failures += error.failures
                if isinstance(failures[-1][1], Unreachable):
                    raise failures[-1][1] from None
    if failures:
        body, why = failures[0]
        raise SetupError(
            f"{len(failures):,} of {total:,} rows were refused, and the rest recorded. "
            f"The first has the id {json.loads(body)['id']!r}: {why}"
        )
    new = sum(index >= size for index in indices)
    print(
        f"Recorded {counted(new, 'new decision')}; {total - new:,} of the rows were there already."
    )
