"""What the routes of the write path share: a learner's way to the sequencer."""

from collections.abc import Awaitable, Callable
from functools import wraps
from hashlib import sha256
from typing import Any, NamedTuple, TypeVar

from fastapi import Depends, Request, Response
from fastapi.concurrency import run_in_threadpool

from afterdraw.access.roles import Role
from afterdraw.log.sequencer import Committed, Item, Result, Step
from afterdraw.log.stream import Stream
from afterdraw.problems import Problem, Unavailable
from afterdraw.settings import Settings
from afterdraw.web.auth import NeedsOnStream, authenticate, authorise
from afterdraw.web.bodies import INLINE_BYTES, read_body
from afterdraw.web.site import Site, site_of

T = TypeVar("T")
Route = Callable[[Request, str], Awaitable[Response]]

DIRECT: dict[str, Route] = {}
"""By their path within a stream. The application calls these without FastAPI's layers."""

_LEARNER = NeedsOnStream(Role.LEARNER)


class Writer(NamedTuple):
    request: Request
    site: Site
    stream: Stream
    token_id: int

    async def read(self, parse: Callable[[bytes, Settings], T]) -> T:
        settings = self.site.settings
        body = await read_body(self.request, settings.max_request_bytes)
        if len(body) <= INLINE_BYTES:
            return parse(body, settings)
        return await run_in_threadpool(parse, body, settings)

    def commit(
        self, step: Step[Item, Result], item: Item, size: int = 0
    ) -> Awaitable[Committed[Result]]:
        return self.site.service.sequencer.submit(self.stream, self.token_id, step, item, size)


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
                site.known_learners[key] = token
                return await handle(Writer(request, site, caller.stream, token.id))
            except Problem as problem:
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
