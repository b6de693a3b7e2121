"""From a request to its token and stream. Programs send a bearer token; pages send a cookie."""

import hmac
from typing import Annotated, NamedTuple

from fastapi import Depends, Path, Request
from fastapi.concurrency import run_in_threadpool

from afterdraw import jsontext
from afterdraw.access import signin
from afterdraw.access.roles import Role, Token
from afterdraw.access.tokens import OWNER, CredentialKind, find_token, hash_secret
from afterdraw.log.store import Store
from afterdraw.log.stream import Stream
from afterdraw.problems import Forbidden, Unauthenticated
from afterdraw.web.site import Site, site_of

_TOKEN = "afterdraw.token"


class Caller(NamedTuple):
    store: Store
    token: Token


class StreamCaller(NamedTuple):
    store: Store
    token: Token
    stream: Stream


def _look_up(site: Site, secret: str, kind: CredentialKind) -> Token | None:
    with site.store.database.read() as connection:
        return find_token(connection, secret, kind, site.store.clock())


async def _from_bearer(site: Site, header: str) -> Token:
    scheme, _, secret = header.partition(" ")
    secret = secret.strip()
    if scheme.lower() == "bearer":
        if hmac.compare_digest(hash_secret(secret), site.owner_hash):
            return OWNER
        if token := await run_in_threadpool(_look_up, site, secret, "bearer"):
            return token
    raise Unauthenticated(
        "This token is unknown or revoked, or is another server's. Send a current bearer token."
    )


async def _from_session(site: Site, request: Request, session: str) -> Token:
    token = await run_in_threadpool(_look_up, site, session, "session")
    if token is None:
        raise Unauthenticated("You are signed out. Open a new sign-in link from the owner.")
    if request.method not in ("GET", "HEAD"):
        sent = jsontext.to_bytes(request.headers.get("x-csrf-token", ""))
        if not hmac.compare_digest(sent, signin.csrf_token(session).encode()):
            raise Forbidden("This request lacks its page's X-CSRF-Token. Reload the page.")
    return token


async def authenticate(request: Request, *, again: bool = False) -> Token:
    """Asks the database once a request, so a revocation holds at once on every server."""
    token: Token | None = request.scope.get(_TOKEN)
    if token is None or again:
        site = site_of(request)
        if header := request.headers.get("authorization"):
            token = await _from_bearer(site, header)
        elif session := request.cookies.get(site.cookie):
            token = await _from_session(site, request, session)
        else:
            raise Unauthenticated("Send a token as `Authorization: Bearer TOKEN`, or sign in.")
        request.scope[_TOKEN] = token
    return token


async def authorise(
    request: Request, token: Token, roles: tuple[Role, ...], name: str
) -> StreamCaller:
    token.require(roles, name)
    store = site_of(request).store
    stream = store.known_streams.get(name) or await run_in_threadpool(store.stream, name)
    return StreamCaller(store, token, stream)


class Needs:
    """A dependency that admits tokens with one of these roles. The API's description reads it."""

    def __init__(self, *roles: Role) -> None:
        self.roles = roles

    async def __call__(self, request: Request) -> Caller:
        token = await authenticate(request)
        token.require(self.roles)
        return Caller(site_of(request).store, token)


class NeedsOnStream:
    """The same, for the stream in the path."""

    def __init__(self, *roles: Role) -> None:
        self.roles = roles

    async def __call__(
        self, request: Request, stream: Annotated[str, Path(description="The stream's name.")]
    ) -> StreamCaller:
        return await authorise(request, await authenticate(request), self.roles, stream)


Anyone = Annotated[Caller, Depends(Needs(*Role))]
Owner = Annotated[Caller, Depends(Needs(Role.OWNER))]
Watcher = Annotated[Caller, Depends(Needs(Role.OWNER, Role.AUDITOR))]
StreamMember = Annotated[StreamCaller, Depends(NeedsOnStream(*Role))]
StreamOwner = Annotated[StreamCaller, Depends(NeedsOnStream(Role.OWNER))]
Overseer = Annotated[StreamCaller, Depends(NeedsOnStream(Role.OWNER, Role.AUDITOR))]
Learner = Annotated[StreamCaller, Depends(NeedsOnStream(Role.LEARNER))]
Rater = Annotated[StreamCaller, Depends(NeedsOnStream(Role.RATER))]
Trainer = Annotated[StreamCaller, Depends(NeedsOnStream(Role.TRAINER))]
TrainerOrOwner = Annotated[StreamCaller, Depends(NeedsOnStream(Role.TRAINER, Role.OWNER))]
LearnerOrAuditor = Annotated[StreamCaller, Depends(NeedsOnStream(Role.LEARNER, Role.AUDITOR))]
