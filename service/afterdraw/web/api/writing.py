"""What the routes of the write path share: a learner's way to the sequencer."""

from collections.abc import Awaitable, Callable
from functools import wraps
from hashlib import sha256
from typing import Any, NamedTuple, TypeVar

from fastapi import Depends, Request, Response
from fastapi.exceptions import RequestValidationError

from afterdraw.access.roles import Role
from afterdraw.log.sequencer import Committed, Item, Result, Step
from afterdraw.log.stream import Stream
from afterdraw.problems import Problem, Unavailable
from afterdraw.settings import Settings
from afterdraw.web.auth import NeedsOnStream, authenticate, authorise
from afterdraw.web.bodies import read_body
from afterdraw.web.room import Hold
from afterdraw.web.site import site_of

T = TypeVar("T")
Route = Callable[[Request, str], Awaitable[Response]]

DIRECT: dict[str, Route] = {}
"""By their path within a stream. The application calls these without FastAPI's layers."""

_LEARNER = NeedsOnStream(Role.LEARNER)


class Writer(NamedTuple):
    request: Request
    stream: Stream
    token_id: int
    hold: Hold

    def read(self, parse: Callable[[bytes, Settings], T]) -> Awaitable[T]:
        limit = site_of(self.request).settings.max_request_bytes
        return read_body(self.request, limit, self.hold, parse)

    def commit(
        self, step: Step[Item, Result], item: Item, size: int = 0
    ) -> Awaitable[Committed[Result]]:
        """`size` is about how much memory the item holds."""
        self.hold.grow_to(size)
        sequencer = site_of(self.request).service.sequencer
        return sequencer.submit(self.stream, self.token_id, step, item, size)


def direct(
    register: Callable[..., Any], path: str, body: dict[str, Any], **description: Any
) -> Callable[[Callable[[Writer], Awaitable[Response]]], Route]:
    """Make a learner's route. `body` has its schemas, by media type.

    The token is remembered, and the sequencer checks it inside the commit.
    """

    def decorate(handle: Callable[[Writer], Awaitable[Response]]) -> Route:
        @wraps(handle, assigned=("__name__", "__doc__"))
        async def route(request: Request, stream: str) -> Response:
            site = site_of(request)
            key = sha256(request.headers.get("authorization", "").encode()).digest()
            known = site.known_learners.get(key)
            try:
                token = known or await authenticate(request)
                caller = await authorise(request, token, _LEARNER.roles, stream)
                if not known:
                    site.remember_learner(key, token)
                with Hold(site.room, token.id) as hold:
                    return await handle(Writer(request, caller.stream, token.id, hold))
            except (Problem, RequestValidationError) as problem:
                if known and not isinstance(problem, Unavailable):
                    site.known_learners.pop(key, None)
                    await authenticate(request)  # a revoked token is told that, and nothing else
                raise

        del route.__wrapped__  # FastAPI must read this signature, and not the handler's
        content = {media_type: {"schema": schema} for media_type, schema in body.items()}
        extra = {"requestBody": {"required": True, "content": content}}
        register(path, dependencies=[Depends(_LEARNER)], openapi_extra=extra, **description)(route)
        DIRECT[path] = route
        return route

    return decorate
