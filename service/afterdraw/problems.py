"""Refusals that a user can act on. The API sends each as an RFC 9457 problem document."""

from typing import ClassVar


class Problem(Exception):
    """`detail` names the cause and the cure; `members` (such as `field`) are for programs."""

    status: ClassVar[int]

    def __init__(self, detail: str, **members: str | int) -> None:
        super().__init__(detail)
        self.detail = detail
        self.members = members


class Unauthenticated(Problem):
    status = 401


class Forbidden(Problem):
    status = 403


class NotFound(Problem):
    status = 404


class Conflict(Problem):
    status = 409


class TooLarge(Problem):
    status = 413


class UnsupportedEncoding(Problem):
    status = 415


class Invalid(Problem):
    status = 422


class TooMany(Problem):
    """Past a budget. `retry_after` gives the seconds until it has room, if that is known."""

    status = 429


class Unavailable(Problem):
    """Overload or a database outage. The same request may simply be sent again."""

    status = 503


class SetupError(Exception):
    """The server cannot start, or a command cannot run. The message says what to do."""


def quoted(text: str) -> str:
    """A user's text made short and plain enough to stand in a message."""
    return repr(text if len(text) <= 60 else text[:60] + "…")
