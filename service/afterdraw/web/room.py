"""The memory that request bodies may hold, shared fairly between tokens."""

from collections import Counter
from typing import Self

from afterdraw.problems import Unavailable


class Room:
    """Used only on the event loop."""

    def __init__(self, size: int) -> None:
        self.size, self.held = size, 0
        self.by_token = Counter[int]()


class Hold:
    """One request's part of the room, from its first byte until its reply."""

    def __init__(self, room: Room, token_id: int) -> None:
        self._room, self._token_id, self._size = room, token_id, 0

    @property
    def is_alone(self) -> bool:
        return self._size == self._room.held

    def grow_to(self, size: int) -> None:
        """A token's requests may hold as much as they leave free, so that others find room.

        One request alone may take all that is free.
        """
        room, more = self._room, size - self._size
        if more <= 0:
            return
        own, free = room.by_token[self._token_id], room.size - room.held - more
        if (free < 0 and room.held > self._size) or (own > self._size and own + more > free):
            raise Unavailable("The server is busy, and stored nothing. Send the request again.")
        self._change(more)

    def _change(self, more: int) -> None:
        self._size += more
        self._room.held += more
        self._room.by_token[self._token_id] += more

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._change(-self._size)
