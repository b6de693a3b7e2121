"""Routes for streams: their settings and counts."""

from afterdraw.access.roles import Role
from afterdraw.admin import streams
from afterdraw.admin.streams import NewStream, StreamChange, StreamInfo
from afterdraw.reports.status import Status, status
from afterdraw.shapes import Shape
from afterdraw.web.api.routing import api_router
from afterdraw.web.auth import Overseer, Owner, StreamOwner

router = api_router("Streams", prefix="/v1/streams")


class Streams(Shape):
    streams: list[StreamInfo]


@router.post("", status_code=201)
def create_stream(caller: Owner, new: NewStream) -> StreamInfo:
    """Make a stream: one learner's decisions, a rubric, a sampling policy and two logs."""
    for name in (new.name, new.next_stream):
        caller.token.require((Role.OWNER,), name)
    return streams.create_stream(caller.store, new)


@router.get("")
def list_streams(caller: Owner) -> Streams:
    """The streams that this token is for."""
    return Streams(streams=streams.describe_streams(*caller))


@router.get("/{stream}")
def get_stream(caller: Overseer) -> StreamInfo:
    """A stream's settings and verifier key."""
    return streams.describe_stream(caller.store, caller.stream)


@router.patch("/{stream}")
def change_stream(caller: StreamOwner, change: StreamChange) -> StreamInfo:
    """Change settings. A new rate or rubric is a log entry, and holds for later decisions."""
    caller.token.require((Role.OWNER,), change.next_stream)
    return streams.change_stream(caller.store, caller.stream, change)


@router.get("/{stream}/status")
def get_status(caller: Overseer) -> Status:
    """How many decisions there are, and how far their review has come."""
    return status(caller.store, caller.stream)
