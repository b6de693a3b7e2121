"""The HTTP API under /v1."""

from afterdraw.web.api import (
    audit,
    decisions,
    feeds,
    health,
    reports,
    reviews,
    samples,
    streams,
    team,
    tokens,
    training,
)

ROUTERS = [
    module.router
    for module in (
        health,
        streams,
        tokens,
        decisions,
        samples,
        reviews,
        feeds,
        training,
        reports,
        team,
        audit,
    )
]
