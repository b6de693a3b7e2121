"""What the clients raise."""

import re
from typing import Any


class AfterdrawError(Exception):
    pass


class Refused(AfterdrawError):
    """The server said no, and would again. `problem` is its RFC 9457 document."""

    def __init__(self, status: int, problem: dict[str, Any]) -> None:
        super().__init__(status, problem)
        self.status, self.problem = status, problem

    def __str__(self) -> str:
        """Without its place in a batch that the client made, and sent again without it."""
        return re.sub(
            r"^Line \d+: | Nothing in the batch was stored\.$", "", self.problem["detail"]
        )


class Unreachable(AfterdrawError):
    """The retries ran out. What was sent may or may not be stored; sending it again is safe."""


class BufferFull(AfterdrawError):
    """The recorder had no room in time, and did not take the decision."""


class NotRecorded(AfterdrawError):
    """Some decisions failed, and the others did not wait for them."""

    def __init__(self, failures: list[tuple[bytes, AfterdrawError]]) -> None:
        super().__init__(failures)
        self.failures = failures
        """Each decision's JSON, and why."""

    def __str__(self) -> str:
        return f"{len(self.failures):,} not recorded. The first: {self.failures[0][1]}"


class CannotEvaluate(AfterdrawError):
    """The logged samples say nothing of part of what the policy does."""


class Disproved(AfterdrawError):
    """The server's log does not hold what it signed for."""
