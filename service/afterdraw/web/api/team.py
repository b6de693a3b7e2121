"""Routes for running a team of raters: their figures, gold, revisions and retractions."""

from datetime import datetime
from itertools import chain
from typing import Annotated, Any, Self

from fastapi import Response
from fastapi.responses import StreamingResponse
from pydantic import Field, model_validator

from afterdraw import jsontext
from afterdraw.clock import from_datetime
from afterdraw.log.export import gathered
from afterdraw.reports.team import Team, team
from afterdraw.review import gold, revising
from afterdraw.shapes import Sanitized, Shape
from afterdraw.web.api.reviews import Review
from afterdraw.web.api.routing import Id, api_router
from afterdraw.web.auth import StreamOwner
from afterdraw.web.replies import Json

router = api_router("Team")

_Moment = Annotated[datetime | None, Field(strict=False)]


class Revision(Review):
    decision_id: str


class Revised(Shape):
    revision: int


class Span(Shape):
    """By when the answers were given. Times are UTC unless they say; leave one out for no limit."""

    since: _Moment = Field(None, alias="from")
    until: _Moment = Field(None, alias="to")


class Retracted(Shape):
    retracted: int = Field(description="The answers that this took back.")


class NewGold(Shape):
    """Either `input` and `output`, or the id of a decision to copy them from."""

    input: Any = None
    output: Any = None
    decision_id: str | None = None
    answers: dict[str, Any] = Field(description="The right ones, under the current rubric.")

    @model_validator(mode="after")
    def _one_or_the_other(self) -> Self:
        given = self.model_fields_set & {"input", "output"}
        if len(given) != (2 if self.decision_id is None else 0):
            raise ValueError("Send either `input` and `output`, or `decision_id`")
        return self


class GoldId(Shape):
    id: int


class GoldTask(GoldId):
    input: Any
    output: Any
    answers: dict[str, Any]
    score: float
    sanitized: Sanitized


class GoldTasks(Shape):
    gold: list[GoldTask]


@router.get("/raters")
def list_raters(caller: StreamOwner) -> Team:
    """Each rater's volume, speed, agreement and gold accuracy, and where raters disagree."""
    with caller.store.database.read() as connection:
        return team(connection, caller.stream)


@router.delete("/raters/{id}", status_code=204)
def remove_rater(caller: StreamOwner, id: Id) -> None:
    """Take this stream from a rater's token, and free their task. Their labels stand."""
    revising.remove_rater(caller.store, caller.stream, caller.token, id)


@router.post("/raters/{id}/retract")
def retract_labels(caller: StreamOwner, id: Id, span: Span) -> Retracted:
    """Take back a rater's answers. Each is a feed event, and counts as missing for good."""
    store, token, stream = caller
    since = from_datetime(span.since) if span.since else 0
    until = from_datetime(span.until) if span.until else 2**62
    return Retracted(retracted=revising.retract(store, stream, token.id, id, since, until))


@router.post("/revisions")
def revise_label(caller: StreamOwner, new: Revision) -> Revised:
    """Replace a label for trainers and `revised_mean`. The estimate's bounds keep the first."""
    store, token, stream = caller
    return Revised(revision=revising.revise(store, stream, token.id, new.decision_id, new.answers))


@router.post("/gold", status_code=201)
def add_gold(caller: StreamOwner, new: NewGold) -> GoldId:
    """Add a task with a known answer. Each rater gets it once; no feed or estimate sees it."""
    given = dict(new) if new.decision_id is None else new.decision_id
    return GoldId(id=gold.add_gold(caller.store, caller.stream, given, new.answers))


@router.get("/gold", response_model=GoldTasks)
def list_gold(caller: StreamOwner) -> Response:
    """The gold tasks in use: those for the current scoring question."""
    rows = (
        b"," * (i > 0) + jsontext.dump_row({"id": each.number, **each.content, "score": each.score})
        for i, each in enumerate(gold.each_gold(caller.store, caller.stream))
    )
    return StreamingResponse(
        gathered(chain([b'{"gold":['], rows, [b"]}"])), media_type=Json.media_type
    )


@router.delete("/gold/{id}", status_code=204)
def retire_gold(caller: StreamOwner, id: Id) -> None:
    """Stop using a gold task, also in the raters' accuracy."""
    gold.retire_gold(caller.store, caller.stream, id)
