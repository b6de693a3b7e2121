"""Roles, and the check that every route makes."""

from dataclasses import dataclass
from enum import StrEnum

from afterdraw.problems import Forbidden, quoted

ALL_STREAMS = "*"


class Role(StrEnum):
    LEARNER = "learner"
    RATER = "rater"
    TRAINER = "trainer"
    AUDITOR = "auditor"
    OWNER = "owner"


@dataclass(frozen=True)
class Token:
    """A program or a person, and what they may do. Its secrets are kept apart, hashed."""

    id: int
    name: str
    roles: frozenset[Role]
    streams: frozenset[str]

    @property
    def oversees(self) -> bool:
        return not self.roles.isdisjoint({Role.OWNER, Role.AUDITOR})

    def covers(self, stream: str) -> bool:
        return stream in self.streams or ALL_STREAMS in self.streams

    def require(self, roles: tuple[Role, ...], stream: str | None = None) -> None:
        if self.roles.isdisjoint(roles):
            raise Forbidden(
                f"This needs a token with the role {' or '.join(roles)}; "
                f"this one has {', '.join(sorted(self.roles))}. "
                f"The owner makes one with `afterdraw token create --role {roles[0]}`."
            )
        if stream is not None and not self.covers(stream):
            wanted = "all streams" if stream == ALL_STREAMS else f"the stream {quoted(stream)}"
            raise Forbidden(f"This token is not for {wanted}. Ask the owner for one that is.")
