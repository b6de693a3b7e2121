"""Checks 2 to 4: one log's tree, against its signed checkpoint and those kept earlier."""

from collections.abc import Iterable

from afterdraw.audit import Check, Failed, require
from afterdraw.clock import to_text
from afterdraw.protocol import ProtocolError
from afterdraw.protocol.checkpoints import Checkpoint, LogName, open_checkpoint
from afterdraw.protocol.entries import Restore
from afterdraw.protocol.merkle import Edge
from afterdraw.protocol.notes import Verifier

_AT_ONCE = 4096


class Tree:
    def __init__(self, name: LogName, kept: Iterable[Checkpoint]) -> None:
        self.name, self.size, self.time = name, 0, 0
        self._edge, self._unhashed = Edge(), list[bytes]()
        self.restores: list[Restore] = []
        self._kept = sorted(set(kept), reverse=True)
        self._compare()

    def append(self, entry: bytes, time: int) -> None:
        if time < self.time:
            raise Failed(Check.FORMAT, "its time is before the last entry's")
        self._unhashed.append(entry)
        self.size, self.time = self.size + 1, time
        if self._kept and self._kept[-1].size == self.size:
            self._compare()
        elif len(self._unhashed) == _AT_ONCE:
            self.root()

    def restored(self, restore: Restore) -> None:
        self.restores.append(restore)

    def _excuse(self) -> str:
        """It fails all the same, as anyone who rewrites a log could say this."""
        if not self.restores:
            return ""
        time, backed_up = map(to_text, self.restores[-1])
        return (
            f". The log says that it was restored at {time} from a backup of {backed_up}, so that "
            "checkpoint may be of the part that was lost"
        )

    def root(self) -> bytes:
        self._edge, self._unhashed = self._edge.extend(self._unhashed)[0], []
        return self._edge.root()

    def _compare(self) -> None:
        while self._kept and self._kept[-1].size == self.size:
            if self._kept.pop().root != self.root():
                why = "a kept checkpoint shows other entries up to here"
                raise Failed(Check.EARLIER_CHECKPOINTS, why + self._excuse())

    def close(self, verifier: Verifier, note: str) -> None:
        try:
            signed = open_checkpoint(verifier, self.name, note)
        except ProtocolError as error:
            raise Failed(Check.SIGNATURES, str(error)) from None
        require(signed == (self.size, self.root()), Check.TREES, "it does not match the entries")
        if self._kept:
            raise Failed(
                Check.EARLIER_CHECKPOINTS,
                f"a kept checkpoint has {self._kept[0].size:,} {self.name} entries and this file "
                f"{self.size:,}. Export again; if it is still short, entries were removed"
                + self._excuse(),
            )
