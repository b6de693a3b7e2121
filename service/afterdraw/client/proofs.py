"""Checking what a server says of its logs."""

from afterdraw.client.calls import Call, Calls, Receipt
from afterdraw.client.errors import Disproved, Refused
from afterdraw.protocol import ProtocolError, entries, merkle
from afterdraw.protocol.checkpoints import Checkpoint, LogName, open_checkpoint
from afterdraw.protocol.notes import Verifier, from_base64


def check_growth(calls: Calls, log: LogName, old: Checkpoint, new: Checkpoint) -> Call[None]:
    """That a later checkpoint extends an earlier one. The server may say why it does not."""
    if old.size and old != new:
        yield from _check_with_server(calls, log, old, new)


def _check_with_server(calls: Calls, log: LogName, old: Checkpoint, new: Checkpoint) -> Call[None]:
    try:
        sizes = {"old_size": old.size, "old_root": old.root.hex(), "size": max(new.size, 1)}
        reply = yield from calls.send("GET", "consistency", log=log, retry=True, **sizes)
        merkle.check_consistency(*old, *new, list(map(from_base64, reply["proof"])))
    except (ProtocolError, Refused) as error:
        if isinstance(error, Refused) and error.status != 409:
            raise
        raise Disproved(f"The {log} log has forked, or was rolled back: {error}") from None


def prove(calls: Calls, receipt: Receipt, verifier_key: str) -> Call[str]:
    earlier, promised = calls.proven.get(verifier_key), None
    try:
        verifier = Verifier.parse(verifier_key)
        promised = open_checkpoint(verifier, "decisions", receipt.checkpoint)
        reply = yield from calls.send("GET", "proof", decision_id=receipt.id)
        now = open_checkpoint(verifier, "decisions", reply["checkpoint"])
        entry = from_base64(reply["entry"])
        merkle.check_inclusion(
            entry, receipt.position, *now, list(map(from_base64, reply["proof"]))
        )
        if reply["salt"] is None:
            raise Disproved("The decision's entry is in the log, but its content was erased.")
        digest = entries.digest(from_base64(reply["salt"]), receipt.body)
        if entries.decode_as(entries.Decision, entry).digest != digest:
            raise ProtocolError("the entry is of other bytes")
    except (ProtocolError, Refused) as error:
        if isinstance(error, Refused) and error.status != 404:
            raise
        if promised:  # a restore may explain it
            yield from _check_with_server(calls, "decisions", promised, promised)
        raise Disproved(f"The log does not hold this decision: {error}") from None
    yield from check_growth(calls, "decisions", promised, now)
    if earlier:
        yield from check_growth(
            calls, "decisions", open_checkpoint(verifier, "decisions", earlier), now
        )
    calls.proven[verifier_key] = note = str(reply["checkpoint"])
    return note
