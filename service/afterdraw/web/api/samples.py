"""Routes for learners that let the service make the choice."""

from functools import partial
from typing import Annotated, Any

from fastapi import Response
from pydantic import Field

from afterdraw.sampling.flips import Flip, commit_flips, draw_flips
from afterdraw.sampling.offers import commit_offers, read_offer
from afterdraw.sampling.policy import Share
from afterdraw.sampling.references import MAX_WEIGHT
from afterdraw.sampling.samples import close_offers
from afterdraw.shapes import Key, Shape
from afterdraw.web.api.decisions import Receipt, Situation
from afterdraw.web.api.routing import api_router
from afterdraw.web.api.writing import Writer, direct
from afterdraw.web.bodies import read_shape
from afterdraw.web.replies import Json

router = api_router("Learners")


class Sample(Situation):
    weights: dict[str, Annotated[int, Field(ge=0, le=MAX_WEIGHT)]] = Field(
        description="By option. Each is picked in proportion; one that is left out has 0."
    )


class Sampled(Receipt):
    """The output and the figures are null once the decision is erased."""

    output: str | None
    log2_probability: float | None = Field(description="Of this output.")
    entropy_bits: float | None = Field(description="Of the distribution.")
    kl_bits: float | None = Field(description="Its divergence from the owner's reference.")
    abandoned: bool = Field(description="For a string: it timed out, and has no entropy credited.")


class Opened(Shape):
    id: str


class OpenString(Shape):
    id: Key | int


class NextBit(OpenString):
    position: int = Field(ge=0, lt=2**31, description="From 0, in order.")
    probability: Share = Field(description="That the bit is 1.")


class Bit(Shape):
    bit: bool


async def _close(writer: Writer, offer_id: str, status: int) -> Response:
    receipt, checkpoint = await writer.commit(close_offers, offer_id)
    return Json(receipt | {"checkpoint": checkpoint}, status)


def _json_of(model: type[Shape]) -> dict[str, Any]:
    return {"application/json": model.model_json_schema()}


def _creates(model: type[Shape]) -> dict[str, Any]:
    repeat = {"model": model, "description": "A repeat."}
    return {"status_code": 201, "response_model": model, "responses": {200: repeat}}


@direct(router.post, "/samples", _json_of(Sample), **_creates(Sampled))
async def take_sample(writer: Writer) -> Response:
    """Commit weights, and only then pick an option by them. The result is an ordinary decision.

    A repeat gets the same output. The same id with other content is a 409.
    """
    offer = await writer.read(partial(read_offer, is_string=False))
    is_new, _ = await writer.commit(commit_offers, offer, len(offer.content))
    return await _close(writer, offer.id, 201 if is_new else 200)


@direct(router.post, "/strings", _json_of(Situation), **_creates(Opened))
async def open_string(writer: Writer) -> Response:
    """Open a string of bits. In ten minutes it becomes a decision, ended or not."""
    offer = await writer.read(partial(read_offer, is_string=True))
    is_new, _ = await writer.commit(commit_offers, offer, len(offer.content))
    return Json({"id": offer.id}, 201 if is_new else 200)


@direct(router.post, "/strings/bits", _json_of(NextBit), response_model=Bit)
async def next_bit(writer: Writer) -> Response:
    """Commit a bit's probability, and only then draw it. A repeat gets the same bit."""
    wanted = await writer.read(partial(read_shape, NextBit))
    flip = Flip(str(wanted.id), wanted.position, wanted.probability)
    await writer.commit(commit_flips, flip)
    return Json({"bit": (await writer.commit(draw_flips, flip)).result})


@direct(router.post, "/strings/end", _json_of(OpenString), response_model=Sampled)
async def end_string(writer: Writer) -> Response:
    """Commit the string as a decision, whose output is its bits. A repeat changes nothing."""
    string = await writer.read(partial(read_shape, OpenString))
    return await _close(writer, str(string.id), 200)
