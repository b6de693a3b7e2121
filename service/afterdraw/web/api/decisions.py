"""Routes for learners: the write path, and asking for a review."""

from collections.abc import Callable
from hashlib import sha256
from typing import Annotated, Any, Literal

from fastapi import Depends, Request, Response
from fastapi.concurrency import run_in_threadpool
from pydantic import Field

from afterdraw.access.roles import Role
from afterdraw.log import intake
from afterdraw.log.sequencer import Receipts
from afterdraw.problems import Problem, Unavailable
from afterdraw.review.requests import request_review
from afterdraw.settings import Settings
from afterdraw.shapes import Name, Shape
from afterdraw.web.api.routing import api_router
from afterdraw.web.auth import Learner, NeedsOnStream, authenticate, authorise
from afterdraw.web.bodies import INLINE_BYTES, read_body
from afterdraw.web.replies import Json
from afterdraw.web.site import site_of

router = api_router("Learners")

_LEARNER = NeedsOnStream(Role.LEARNER)
_CHECKPOINT = "The decision log's signed checkpoint, which covers what was sent."


class Decision(Shape):
    """One thing that the learner did. NaN, infinities and half surrogate pairs are accepted."""

    id: Name | int | None = Field(
        None, description="The idempotency key. An integer means its digits. Made up if absent."
    )
    input: Any = Field(description="What the learner was given: any JSON.")
    output: Any = Field(description="What it did: any JSON.")
    model: Name | None = Field(None, description="Which model decided. Raters do not see it.")
    proxy: Annotated[float, Field(ge=0, le=1)] | None = Field(
        None, description="A cheap score, such as a model judge's. It is never a label."
    )
    metadata: dict[str, Any] | None = Field(
        None, description="Anything else. Raters do not see it."
    )


class Place(Shape):
    id: str
    index: int = Field(description="The decision's position in the decision log.")


class Receipt(Place):
    checkpoint: str = Field(description=_CHECKPOINT)


class BatchReceipt(Shape):
    receipts: list[Place] = Field(description="One for each decision, in the order sent.")
    checkpoint: str = Field(description=_CHECKPOINT)


class ReviewRequest(Shape):
    decision_id: Name | int = Field(description="Of a decision that has been posted.")


class Accepted(Shape):
    accepted: Literal[True] = True


def _body(content: dict[str, Any]) -> dict[str, Any]:
    schemas = {media_type: {"schema": schema} for media_type, schema in content.items()}
    return {"requestBody": {"required": True, "content": schemas}}


_DECISION = Decision.model_json_schema()


async def _record(
    request: Request, name: str, read: Callable[[bytes, Settings], intake.Batch]
) -> tuple[intake.Batch, Receipts]:
    """A learner's token is remembered, and the sequencer checks it inside the commit."""
    site = site_of(request)
    key = sha256(request.headers.get("authorization", "").encode()).digest()
    known = site.known_learners.get(key)
    try:
        token = known or await authenticate(request)
        caller = await authorise(request, token, _LEARNER.roles, name)
        if known is None:
            site.known_learners[key] = token
        body = await read_body(request, site.settings.max_request_bytes)
        if len(body) <= INLINE_BYTES:
            batch = read(body, site.settings)
        else:
            batch = await run_in_threadpool(read, body, site.settings)
        del body
        return batch, await site.service.sequencer.submit(caller.stream, token.id, batch)
    except Problem as problem:
        if known and not isinstance(problem, Unavailable):
            site.known_learners.pop(key, None)
            await authenticate(request)  # a revoked token is told that, and nothing else
        raise


@router.post(
    "/decisions",
    status_code=201,
    response_model=Receipt,
    responses={200: {"model": Receipt, "description": "A repeat. The index is the first one's."}},
    dependencies=[Depends(_LEARNER)],
    openapi_extra=_body({"application/json": _DECISION}),
)
async def record_decision(request: Request, stream: str) -> Response:
    """Commit one decision. The reply follows the commit, and says nothing of the draw.

    The same id with other content is a 409. The body may be gzipped.
    """
    batch, (indices, is_new, checkpoint) = await _record(request, stream, intake.read_decision)
    receipt = {"id": batch.decisions[0].id, "index": indices[0], "checkpoint": checkpoint}
    return Json(receipt, 201 if is_new else 200)


@router.post(
    "/decisions/batch",
    response_model=BatchReceipt,
    dependencies=[Depends(_LEARNER)],
    openapi_extra=_body(
        {
            "application/json": {"type": "array", "items": _DECISION},
            "application/x-ndjson": {"type": "string", "description": "One decision a line."},
        }
    ),
)
async def record_batch(request: Request, stream: str) -> Response:
    """Commit many decisions, all or none. Repeats are fine. The body may be gzipped."""
    batch, (indices, _, checkpoint) = await _record(request, stream, intake.read_batch)
    places = zip(batch.decisions, indices, strict=True)
    receipts = [{"id": decision.id, "index": index} for decision, index in places]
    return Json({"receipts": receipts, "checkpoint": checkpoint})


@router.post("/requests", status_code=202)
def ask_for_review(request: Request, caller: Learner, wanted: ReviewRequest) -> Accepted:
    """Ask for a decision to be rated, within the stream's `requests_per_day`; past it, a 429.

    It costs the same whether or not the draw selects the decision too. A repeat costs nothing.
    """
    request_review(caller.store, caller.stream, str(wanted.decision_id))
    site_of(request).service.drawer.wake()
    return Accepted()
