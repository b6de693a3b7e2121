"""Routes for training beyond the feeds: consumers, exports, the reward model and webhooks."""

from typing import Annotated, Any

from fastapi import Path, Query, Request, Response
from fastapi.responses import StreamingResponse
from pydantic import Field

from afterdraw.log.stream import NAME_PATTERN
from afterdraw.sampling.policy import Share
from afterdraw.shapes import Shape
from afterdraw.training import consumers, export, webhooks
from afterdraw.training.consumers import Consumer
from afterdraw.training.webhooks import NewWebhook, Webhook
from afterdraw.web.api.routing import Id, api_router
from afterdraw.web.auth import StreamOwner, Trainer, TrainerOrOwner
from afterdraw.web.site import site_of

router = api_router("Trainers")

ConsumerName = Annotated[str, Path(pattern=NAME_PATTERN)]
_MEDIA_TYPES = {"csv": "text/csv", "parquet": "application/vnd.apache.parquet"}
_JSON_LINES = "application/x-ndjson"
_CURSOR = "Afterdraw-Cursor"


class Acknowledgement(Shape):
    cursor: str = Field(min_length=1, description="The `next` of the last batch dealt with.")


class Consumers(Shape):
    consumers: list[Consumer]


class Candidate(Shape):
    input: Any
    output: Any
    proxy: Share | None = None


class Candidates(Shape):
    decisions: list[Candidate] = Field(max_length=10_000)


class Prediction(Shape):
    score: float
    uncertainty: float = Field(description="Up to 0.5. Large where few labels were like this.")


class Predictions(Shape):
    predictions: list[Prediction]
    labels_seen: int


class WebhookSecret(Shape):
    id: int
    secret: str = Field(description="For a Standard Webhooks library. No list shows it.")


class Webhooks(Shape):
    webhooks: list[Webhook]


@router.post("/consumers/{name}/acknowledge", status_code=204)
def acknowledge_labels(caller: Trainer, name: ConsumerName, done: Acknowledgement) -> None:
    """Save a consumer's place, making it if need be. `labels?consumer=` goes on from there."""
    consumers.acknowledge(caller.store, caller.stream, name, done.cursor)


@router.get("/consumers")
def list_consumers(caller: TrainerOrOwner) -> Consumers:
    """Each consumer's place, and how far behind it is."""
    with caller.store.database.read() as connection:
        return Consumers(consumers=consumers.list_consumers(connection, caller.stream))


@router.delete("/consumers/{name}", status_code=204)
def forget_consumer(caller: TrainerOrOwner, name: ConsumerName) -> None:
    """Forget a consumer, so that its name starts from the beginning."""
    consumers.forget_consumer(caller.store, caller.stream, name)


@router.get(
    "/export",
    response_class=StreamingResponse,
    responses={
        200: {
            "content": {kind: {} for kind in (_JSON_LINES, *_MEDIA_TYPES.values())},
            "headers": {
                _CURSOR: {"description": "What it is as of.", "schema": {"type": "string"}}
            },
        }
    },
)
def export_labels(
    caller: TrainerOrOwner,
    format: export.Format = "jsonl",
    split: export.Split = "all",
    test_share: Annotated[float, Query(ge=0, le=1)] = 0.1,
    good_from: Annotated[float, Query(ge=0, le=1, description="The least good score.")] = 0.75,
    cursor: Annotated[str | None, Query(description="A label cursor. By default, now.")] = None,
    skip_bytes: Annotated[int, Query(ge=0, description="To resume: how much you have.")] = 0,
    skipped_sha256: Annotated[str, Query(description="The digest of that, in hex.")] = "",
) -> Response:
    """Each decision's standing label, with revisions and retractions applied."""
    options = export.Options(format, split, test_share, good_from)
    cursor, chunks = export.export(caller.store, caller.stream, cursor, options)
    if skip_bytes:
        chunks = export.resume(chunks, skip_bytes, skipped_sha256)
    ending = format if format in ("jsonl", *_MEDIA_TYPES) else f"{format}.jsonl"
    disposition = f'attachment; filename="{caller.stream.name}-{split}.{ending}"'
    headers = {_CURSOR: cursor, "Content-Disposition": disposition}
    return StreamingResponse(chunks, 200, headers, _MEDIA_TYPES.get(format, _JSON_LINES))


@router.post("/predict")
def predict(request: Request, caller: Trainer, asked: Candidates) -> Predictions:
    """What the stream's reward model expects raters to say. Nothing is recorded."""
    model = site_of(request).reward_model(caller.stream.name)
    scores, spreads, seen = model.predict(list(map(dict, asked.decisions)))
    pairs = zip(scores.tolist(), spreads.tolist(), strict=True)
    return Predictions(
        predictions=[Prediction(score=s, uncertainty=u) for s, u in pairs], labels_seen=seen
    )


@router.post("/webhooks", status_code=201)
def create_webhook(request: Request, caller: StreamOwner, new: NewWebhook) -> WebhookSecret:
    """Push label batches and alarms to an endpoint, as Standard Webhooks."""
    networks = site_of(request).settings.webhook_networks
    number, secret = webhooks.create_webhook(caller.store, caller.stream, new, networks)
    return WebhookSecret(id=number, secret=secret)


@router.get("/webhooks")
def list_webhooks(caller: StreamOwner) -> Webhooks:
    """Each webhook, and how its deliveries are going."""
    with caller.store.database.read() as connection:
        return Webhooks(webhooks=webhooks.list_webhooks(connection, caller.stream))


@router.post("/webhooks/{id}/retry", status_code=204)
def retry_webhook(caller: StreamOwner, id: Id) -> None:
    """Try a failing or disabled webhook again now, from where it stopped."""
    webhooks.retry_webhook(caller.store, caller.stream, id)


@router.delete("/webhooks/{id}", status_code=204)
def delete_webhook(caller: StreamOwner, id: Id) -> None:
    """Stop pushing to an endpoint."""
    webhooks.delete_webhook(caller.store, caller.stream, id)
