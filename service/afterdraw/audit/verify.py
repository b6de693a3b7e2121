"""Reading an exported log, line by line, through every check."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from afterdraw import jsontext
from afterdraw.audit import Check, Failed, require
from afterdraw.audit.kept import Kept
from afterdraw.audit.replay import Replay
from afterdraw.audit.trees import Tree
from afterdraw.clock import to_text
from afterdraw.protocol import LOG_FILE_FORMAT, ProtocolError, entries
from afterdraw.protocol.beacon import QUICKNET, Chain
from afterdraw.protocol.checkpoints import LogName
from afterdraw.protocol.notes import Verifier, from_base64
from afterdraw.stats.sequence import interval

_LOGS: tuple[LogName, ...] = ("decisions", "oversight")


class Period(NamedTuple):
    decisions: int
    labels: int
    pending: int
    undrawn: int
    lower: float
    mean: float | None
    upper: float


class Report(NamedTuple):
    entries: int
    draws: int
    erasures: int
    contents: int
    samples: int
    replayed_samples: int
    """Those whose content is in the file."""
    open_offers: int
    kept_checkpoints: int
    restores: list[dict[str, str]]
    """When each was, and the time of its backup."""
    beacon: bool
    unwitnessed: list[int]
    """The oversight indices of the beacon draws whose commitment no witness saw in time."""
    periods: list[Period]


def _parse(line: bytes) -> dict[str, Any]:
    try:
        value, end = jsontext.scan(text := line.decode())
    except jsontext.PARSE_ERRORS:
        raise Failed(Check.FORMAT, "it is not whole JSON, so the file is damaged or cut") from None
    if type(value) is not dict or text[end:] not in ("\n", "\r\n"):
        raise Failed(Check.FORMAT, "it is not one JSON object on a whole line")
    return value


def _check_content(value: dict[str, Any], entry: entries.Entry) -> tuple[bytes, bytes]:
    salt, content = from_base64(value["salt"]), from_base64(value["content"])
    expected = getattr(entry, "digest", None)
    matches = len(salt) == entries.SALT_SIZE and entries.digest(salt, content) == expected
    require(matches, Check.CONTENT, "its content does not match its digest")
    return salt, content


def verify(
    lines: Iterable[bytes], verifier: Verifier, kept: Sequence[Kept] = (), chain: Chain = QUICKNET
) -> Report:
    """Raises Failed at the first fault. The signatures come last, so nothing holds until then."""
    trees = {str(log): Tree(log, (k.checkpoint for k in kept if k.log == log)) for log in _LOGS}
    replay, unsigned = Replay(trees["decisions"], trees["oversight"], chain, kept), list(_LOGS)
    number = contents = 0
    tree = None
    try:
        for number, line in enumerate(lines, 1):
            tree, value = None, _parse(line)
            if number == 1:
                is_header = value == {"format": LOG_FILE_FORMAT}
                require(is_header, Check.FORMAT, f"this is no {LOG_FILE_FORMAT} file")
            elif "checkpoint" in value or len(unsigned) < 2:
                is_checkpoint = value.keys() == {"log", "checkpoint"}
                expected = unsigned and is_checkpoint and value["log"] == unsigned[0]
                require(expected, Check.FORMAT, "only the two checkpoints may end the file")
                trees[unsigned.pop(0)].close(verifier, value["checkpoint"])
            else:
                tree = trees[value["log"]]
                if type(value["index"]) is not int or value["index"] != tree.size:
                    raise Failed(
                        Check.FORMAT,
                        "its index is not the next, so an entry is missing or repeated",
                    )
                entry = entries.decode(data := from_base64(value["entry"]))
                salted = None
                if len(value) > 3:
                    require(len(value) == 5, Check.FORMAT, "it has an unknown member")
                    salted = _check_content(value, entry)
                    contents += 1
                replay.rules[tree.name, type(entry)](entry)
                if salted or replay.samples.chosen:
                    replay.samples.content(entry, salted)
                tree.append(data, entry.time)
        require(not unsigned, Check.FORMAT, "the file ends before its checkpoints, so it is cut")
        replay.finish()
    except (Failed, ProtocolError, KeyError, TypeError, AttributeError) as error:
        why = str(error) if isinstance(error, ProtocolError) else "it is not an entry of that log"
        failure = error if isinstance(error, Failed) else Failed(Check.FORMAT, why)
        grew = failure.check == Check.EARLIER_CHECKPOINTS
        failure.place = f"line {number}"
        if tree:
            failure.place += f" ({tree.name} entry {tree.size - grew})"
        raise failure from None
    size = trees["decisions"].size
    return Report(
        entries=size + trees["oversight"].size,
        draws=replay.draws,
        erasures=replay.erasures,
        contents=contents,
        samples=replay.samples.count,
        replayed_samples=replay.samples.replayed,
        open_offers=len(replay.samples.open),
        kept_checkpoints=len(kept),
        restores=[
            {"time": to_text(time), "backed_up": to_text(backed_up)}
            for time, backed_up in trees["oversight"].restores
        ],
        beacon=replay.source == entries.Source.DRAND,
        unwitnessed=replay.unwitnessed,
        periods=_periods(replay, size),
    )


def _periods(replay: Replay, size: int) -> list[Period]:
    tallies, found = replay.tallies, []
    ends = [*tallies.starts[1:], size]
    for start, end, sums in zip(tallies.starts, ends, tallies.finish(), strict=True):
        undrawn = sum(start <= index < end for index, *_ in replay.undrawn)
        bounds = interval(tallies.grid, replay.opening_rate(start), sums, undrawn)
        pending = sums.selected - sums.labels
        found.append(Period(sums.decisions + undrawn, sums.labels, pending, undrawn, *bounds))
    return found
