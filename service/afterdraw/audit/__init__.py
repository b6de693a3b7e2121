"""The offline verifier. It needs no server and no database."""

from enum import IntEnum


class Check(IntEnum):
    """The same numbers as in docs/protocol.md."""

    FORMAT = 1
    SIGNATURES = 2
    TREES = 3
    EARLIER_CHECKPOINTS = 4
    PROBABILITIES = 5
    ONE_DRAW_EACH = 6
    RANDOMNESS = 7
    LABELS = 8
    CONTENT = 9
    SAMPLES = 10


class Failed(Exception):
    def __init__(self, check: Check, why: str) -> None:
        super().__init__(why)
        self.check, self.why, self.place = check, why, ""

    def __str__(self) -> str:
        name = self.check.name.lower().replace("_", " ")
        return f"Check {self.check.value} ({name}) failed at {self.place}: {self.why}."


def require(holds: object, check: Check, why: str) -> None:
    if not holds:
        raise Failed(check, why)
