"""Routes for learners: the write path, and asking for a review."""

from typing import Annotated, Any, Literal

from fastapi import Request, Response
from pydantic import Field

from afterdraw.log import intake
from afterdraw.review.requests import request_review
from afterdraw.sampling.policy import record_batches
from afterdraw.shapes import Key, Shape
from afterdraw.web.api.routing import api_router
from afterdraw.web.api.writing import Writer, direct
from afterdraw.web.auth import Learner
from afterdraw.web.replies import Json
from afterdraw.web.site import site_of

router = api_router("Learners")

_CHECKPOINT = "The decision log's signed checkpoint, which covers what was sent."


class Situation(Shape):
    """NaN, infinities and half surrogate pairs are accepted."""

    id: Key | int | None = Field(
        None, description="The idempotency key. An integer means its digits. Made up if absent."
    )
    input: Any = Field(description="What the learner was given: any JSON.")
    model: Key | None = Field(None, description="Which model decided. Raters do not see it.")
    metadata: dict[str, Any] | None = Field(
        None, description="Anything else. Raters do not see it."
    )


class Decision(Situation):
    """One thing that the learner did. NaN, infinities and half surrogate pairs are accepted."""

    output: Any = Field(description="What it did: any JSON.")
    proxy: Annotated[float, Field(ge=0, le=1)] | None = Field(
        None, description="A cheap score, such as a model judge's. It is never a label."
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
    decision_id: Key | int = Field(description="Of a decision that has been posted.")


class Accepted(Shape):
    accepted: Literal[True] = True


_DECISION = Decision.model_json_schema()


@direct(
    router.post,
    "/decisions",
    {"application/json": _DECISION},
    status_code=201,
    response_model=Receipt,
    responses={200: {"model": Receipt, "description": "A repeat. The index is the first one's."}},
)
async def record_decision(writer: Writer) -> Response:
    """Commit one decision. The reply follows the commit, and says nothing of the draw.

    The same id with other content is a 409. The body may be gzipped.
    """
    batch = await writer.read(intake.read_decision)
    (indices, is_new), checkpoint = await writer.commit(record_batches, batch, batch.size)
    receipt = {"id": batch.decisions[0].id, "index": indices[0], "checkpoint": checkpoint}
    return Json(receipt, 201 if is_new else 200)


@direct(
    router.post,
    "/decisions/batch",
    {
        "application/json": {"type": "array", "items": _DECISION},
        "application/x-ndjson": {"type": "string", "description": "One decision a line."},
    },
    response_model=BatchReceipt,
)
async def record_batch(writer: Writer) -> Response:
    """Commit many decisions, all or none. Repeats are fine. The body may be gzipped."""
    batch = await writer.read(intake.read_batch)
    (indices, _), checkpoint = await writer.commit(record_batches, batch, batch.size)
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
