"""afterdraw log and verify"""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import httpx
import typer

from afterdraw import folder
from afterdraw.cli.output import AsJson, print_json
from afterdraw.cli.remote import Data, StreamName, connect
from afterdraw.problems import SetupError
from afterdraw.protocol import ProtocolError
from afterdraw.wording import at_least, at_most, counted, percent

if TYPE_CHECKING:
    from afterdraw.audit.verify import Report

Key = Annotated[
    str, typer.Option(metavar="VERIFIER_KEY", help="The stream's, from a source you trust.")
]


def log(
    stream: StreamName,
    file: Annotated[Path, typer.Argument(help="It gets this name only once it is whole.")],
    content: Annotated[bool, typer.Option("--content", help="With content. Owners only.")] = False,
    data: Data = folder.DEFAULT,
) -> None:
    """Save both of a stream's logs, for `afterdraw verify`."""
    client, part = connect(data, stream), file.with_name(f"{file.name}.part")
    try:
        with client.download("log", content=content) as response, part.open("wb") as output:
            output.writelines(response.iter_bytes())
        part.replace(file)
    except httpx.TransportError as error:
        raise SetupError(f"The log did not arrive whole ({error}). Run this again.") from None
    except OSError as error:
        raise SetupError(f"Cannot write {file}: {error.strerror}.") from None
    print(f"Wrote {file} ({file.stat().st_size:,} bytes).")


def verify(
    file: Annotated[Path, typer.Argument(help="From `afterdraw log`.")],
    key: Key,
    checkpoint: Annotated[
        list[Path] | None,
        typer.Option(help="A checkpoint or receipt kept earlier, or a witness's file."),
    ] = None,
    beacon_chain: Annotated[
        Path | None, typer.Option(help="Trust this chain, not quicknet.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Check an exported log offline, and print the estimate. Exits 1 if any check fails."""
    from afterdraw.audit import Failed
    from afterdraw.audit import verify as audit
    from afterdraw.audit.kept import read_kept
    from afterdraw.protocol.beacon import load_chain
    from afterdraw.protocol.notes import Verifier

    what: object = "--key"
    try:
        verifier, kept = Verifier.parse(key.strip()), []
        for what in checkpoint or ():
            if not (found := read_kept(what, verifier)):
                raise ProtocolError("it holds no checkpoint")
            kept += found
        what = "--beacon-chain"
        with file.open("rb") as lines:
            report = audit.verify(lines, verifier, kept, load_chain(beacon_chain))
    except ProtocolError as error:
        raise SetupError(f"{what}: {error}.") from None
    except OSError as error:
        raise SetupError(f"Cannot read {file}: {error.strerror}.") from None
    except Failed as failure:
        sys.exit(str(failure))
    if as_json:
        print_json(report._asdict() | {"periods": [period._asdict() for period in report.periods]})
    else:
        _explain(report)


def _explain(report: "Report") -> None:
    counts = {"draw": report.draws, "erasure": report.erasures, "content": report.contents}
    counts["earlier checkpoint"] = report.kept_checkpoints
    print(f"All 10 checks pass on {report.entries:,} entries: ", end="")
    print(", ".join(counted(number, noun) for noun, number in counts.items()) + ".\n")
    for restore in report.restores:
        print(f"RESTORED at {restore['time']} from a backup of {restore['backed_up']}.")
        print(
            "  What came after that backup is lost, and no estimate here covers it. Decisions that"
        )
        print("  were undrawn or unrated then may have been drawn or rated twice.\n")
    if report.samples or report.open_offers:
        print(
            f"{counted(report.samples, 'sample')}, {report.replayed_samples:,} replayed from their "
            f"content; {counted(report.open_offers, 'offer')} still open.\n"
        )
    for number, p in enumerate(report.periods, 1):
        guess = "" if p.mean is None else f", and the best guess is {percent(p.mean)}"
        print(
            f"Period {number}: {counted(p.decisions, 'decision')} and {counted(p.labels, 'label')}."
        )
        print(f"  {p.pending:,} unrated and {p.undrawn:,} undrawn count as the worst case.")
        print(
            f"  The mean score is from {at_least(p.lower)} to {at_most(p.upper)} (95% sure){guess}."
        )
    print(
        "\nThis proves that the key's holder signed these logs, that no decision has two draws or"
    )
    print("was passed over, and that the estimate follows from the labels. It does not prove:")
    print("- that every decision was posted, or that the labels are right and the raters' own;")
    if not report.kept_checkpoints:
        print("- that the logs were never rewritten: for that, pass a checkpoint kept earlier;")
    if not report.beacon:
        print("- that the seeds were random: with local randomness the server is trusted for that.")
    elif late := report.unwitnessed:
        listed = ", ".join(map(str, late[:10])) + (", …" if len(late) > 10 else "")
        print(
            f"- that {len(late):,} of the draws were fixed before their round: no witness saw them"
        )
        print(f"  in time (oversight entries {listed}; --json lists all).")
    else:
        print("- more than your witness's word that it saw every draw fixed before its round.")
