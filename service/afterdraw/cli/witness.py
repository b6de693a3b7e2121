"""afterdraw witness"""

import sys
import time
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, BinaryIO

import typer

from afterdraw import folder
from afterdraw.cli.auditing import Key
from afterdraw.cli.remote import Data, StreamName, connect
from afterdraw.client import Client, Disproved, Unreachable
from afterdraw.clock import system_clock
from afterdraw.problems import SetupError
from afterdraw.protocol import ProtocolError

if TYPE_CHECKING:
    from afterdraw.protocol.checkpoints import Checkpoint, LogName
    from afterdraw.protocol.notes import Verifier


def _look(
    client: Client,
    verifier: "Verifier",
    last: "dict[LogName, Checkpoint]",
    file: Path,
    output: BinaryIO,
) -> None:
    """Add each log's checkpoint to `last` and to the file, if it is new and extends the last."""
    from afterdraw.audit.kept import witness_line
    from afterdraw.client.proofs import check_growth
    from afterdraw.protocol.checkpoints import open_checkpoint

    for name in ("oversight", "decisions"):
        note = client.call("GET", "checkpoint", log=name)
        seen, new = system_clock(), open_checkpoint(verifier, name, note)
        if new == (old := last.get(name)):
            continue
        try:
            client.run(check_growth(client.calls, name, old or new, new))
        except Disproved as error:
            evidence = file.with_name(f"{file.name}.conflict")
            evidence.write_text(note)
            raise SetupError(f"{error} The other checkpoint is in {evidence}.") from None
        output.write(witness_line(note, seen).encode())
        output.flush()
        last[name] = new


def witness(
    stream: StreamName,
    file: Annotated[Path, typer.Argument(help="Checkpoints are added to it, with the time seen.")],
    key: Key,
    every: Annotated[float, typer.Option(min=0.05, help="Seconds between looks.")] = 5,
    once: Annotated[bool, typer.Option("--once", help="Look once, and exit.")] = False,
    data: Data = folder.DEFAULT,
) -> None:
    """Keep both logs' checkpoints, and exit 1 if one does not extend the last. Run it elsewhere."""
    from afterdraw.audit.kept import read_kept
    from afterdraw.protocol.notes import Verifier

    client = connect(data, stream)
    try:
        verifier = Verifier.parse(key.strip())
        with file.open("a+b") as output, suppress(KeyboardInterrupt):
            last = {kept.log: kept.checkpoint for kept in read_kept(file, verifier)}
            output.truncate(file.read_bytes().rfind(b"\n") + 1)
            for _ in range(1) if once else count():
                try:
                    _look(client, verifier, last, file, output)
                except Unreachable as error:
                    if once:
                        raise
                    print(error, file=sys.stderr)
                time.sleep(0 if once else every)
    except ProtocolError as error:
        raise SetupError(f"A key or checkpoint is not valid: {error}.") from None
    except OSError as error:
        raise SetupError(f"Cannot write {file}: {error.strerror}.") from None
