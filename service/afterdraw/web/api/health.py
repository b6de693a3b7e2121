"""Routes for whatever watches the server."""

import asyncio

from fastapi import Request
from fastapi.responses import PlainTextResponse

from afterdraw.access.roles import ALL_STREAMS, Role
from afterdraw.problems import Unavailable
from afterdraw.web.api.routing import api_router
from afterdraw.web.auth import Watcher
from afterdraw.web.replies import PROBLEM
from afterdraw.web.site import site_of

router = api_router("Operating", prefix="")

_PROBE_SECONDS = 3
_NOT_READY = {"description": "It is not.", "content": {PROBLEM: {}}}


@router.get("/healthz")
async def health() -> dict[str, str]:
    """200 while the server runs. It needs no token and does not touch the database."""
    return {"status": "ok"}


@router.get("/readyz", responses={503: _NOT_READY})
async def readiness(request: Request) -> dict[str, str]:
    """200 if the database answers and no write has just failed. It needs no token."""
    try:
        await asyncio.wait_for(
            asyncio.to_thread(site_of(request).store.database.probe), _PROBE_SECONDS
        )
    except TimeoutError:
        raise Unavailable("The database does not answer.") from None
    return {"status": "ok"}


@router.get("/metrics", response_class=PlainTextResponse)
def read_metrics(request: Request, caller: Watcher) -> bytes:
    """For Prometheus. They tell what was selected, so the token must be for all streams."""
    caller.token.require((Role.OWNER, Role.AUDITOR), ALL_STREAMS)
    return site_of(request).metrics.text()
