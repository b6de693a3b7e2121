"""Routes for trainers."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from typing import Annotated, Any, Literal

from fastapi import Query, Request, Response
from fastapi.concurrency import run_in_threadpool
from pydantic import Field

from afterdraw import jsontext
from afterdraw.log.decisions import find_decision
from afterdraw.log.logs import OVERSIGHT
from afterdraw.log.stream import NAME_PATTERN
from afterdraw.shapes import Sanitized, Shape, Time
from afterdraw.training import feeds
from afterdraw.training.consumers import cursor_of
from afterdraw.web.api.routing import DecisionId, api_router
from afterdraw.web.auth import StreamCaller, Trainer, authenticate
from afterdraw.web.replies import Json
from afterdraw.web.site import site_of

router = api_router("Trainers")

_LOOK_AGAIN_SECONDS = 0.25  # for what other servers commit

After = Annotated[
    str | None, Query(description="An earlier reply's `next`. Leave it out to start.")
]
Limit = Annotated[int, Query(ge=1, le=10_000, description="The most rows. A page may have fewer.")]
Wait = Annotated[
    float, Query(ge=0, le=300, description="Seconds to wait for a row, if there is none yet.")
]
Next = Annotated[str, Field(description="Where to go on from. Opaque, and safe to store.")]


class _Row(Shape):
    index: int = Field(description="The decision's position in the decision log.")
    input: Any
    output: Any
    model: str | None
    proxy: float | None
    metadata: dict[str, Any] | None
    probability: float = Field(description="Its chance of selection, on every rung up to this one.")
    ladder: dict[str, Any] | None = Field(description="On an upper rung: the label from below.")
    erased: bool
    sanitized: Sanitized
    weights: dict[str, int] | None = Field(None, description="Of a sample, as are the next six.")
    log2_probability: float | None = Field(None, description="Of the output.")
    entropy_bits: float | None = None
    kl_bits: float | None = Field(None, description="From the owner's reference.")
    abandoned: bool | None = Field(None, description="Whether a string timed out.")
    penalty: float | None = Field(None, description="Its mean is gamma * `kl_bits`.")
    regularised_reward: float | None = Field(
        None, description="A label's score, or the corrected reward, less the penalty."
    )


class DecisionRow(_Row):
    id: str | None = Field(description="Null once erased.")
    time: Time = Field(description="When it was committed.")
    selected: bool | None = Field(None, description="With `settled` or `rewards`, as is `score`.")
    score: float | None = Field(None, description="Its first label's, if it has one.")
    predicted_reward: float | None = Field(
        None, description="With `rewards`. Its own label had no part."
    )
    corrected_reward: float | None = Field(
        None,
        description="With `rewards`: prediction + selected * (score - prediction) / probability.",
    )


class Label(_Row):
    decision_id: str | None = Field(description="Null once erased; `index` still says which.")
    answers: dict[str, Any] = Field(description="By question name. Empty if unjudgeable.")
    score: float = Field(description="From the first question: 0 is the worst, 1 the best.")
    weight: float = Field(description="1 / probability if drawn, and otherwise 0.")
    reason: Literal["drawn", "requested"]
    status: Literal["rated", "unjudgeable"]
    rubric_version: int
    revision: int = Field(description="From 1. A later one replaces the earlier.")
    retracted: bool
    rater: int = Field(description="The id of the token that caused this event.")
    time: Time = Field(description="When the label was committed.")


class Labels(Shape):
    labels: list[Label]
    next: Next


class Decisions(Shape):
    decisions: list[DecisionRow]
    next: Next


async def _serve(
    request: Request,
    caller: StreamCaller,
    feed: feeds.Feed,
    name: bytes,
    query: tuple[str | None, int, float],
    settled: Callable[[list[dict[str, Any]]], None] | None = None,
) -> Response:
    after, limit, wait = query
    watch, loop = site_of(request).watch, asyncio.get_running_loop()
    deadline, waited = loop.time() + wait, False
    with watch.watching(caller.stream, OVERSIGHT if settled else feed.kind) as grown:
        while True:
            grown.clear()
            page = await run_in_threadpool(
                feeds.read_page, caller.store, caller.stream, feed, after, limit, settled
            )
            left = deadline - loop.time()
            if page.rows or left <= 0 or watch.closing or await request.is_disconnected():
                break
            waited = True
            with suppress(TimeoutError):
                await asyncio.wait_for(grown.wait(), min(left, _LOOK_AGAIN_SECONDS))
    if waited:
        await authenticate(request, again=True)  # the token may have been revoked meanwhile
    return Json(b'{"%b":[%b],"next":%b}' % (name, b",".join(page.rows), jsontext.dump(page.next)))


@router.get("/labels", response_model=Labels)
async def read_labels(
    request: Request,
    caller: Trainer,
    after: After = None,
    limit: Limit = 1000,
    wait: Wait = 0,
    reason: Annotated[
        Literal["drawn", "all"], Query(description="`all` adds labels that no draw selected.")
    ] = "drawn",
    consumer: Annotated[
        str | None, Query(pattern=NAME_PATTERN, description="Without `after`, start at its place.")
    ] = None,
) -> Response:
    """Every label event once, in commit order. A cursor that this feed never issued is a 409."""
    if consumer and not after:
        after = await run_in_threadpool(cursor_of, caller.store, caller.stream, consumer)
    feed = feeds.ALL_LABELS if reason == "all" else feeds.DRAWN_LABELS
    return await _serve(request, caller, feed, b"labels", (after, limit, wait))


@router.get("/decisions", response_model=Decisions)
async def read_decisions(
    request: Request,
    caller: Trainer,
    after: After = None,
    limit: Limit = 1000,
    wait: Wait = 0,
    settled: Annotated[
        bool, Query(description="Stop at the first decision that waits for its draw or a rater.")
    ] = False,
    rewards: Annotated[bool, Query(description="The same, and add rewards.")] = False,
) -> Response:
    """Every decision once, in commit order. A cursor that this feed never issued is a 409."""
    more: Callable[[Any], None] | None = (lambda rows: None) if settled else None
    if rewards:
        more = site_of(request).reward_model(caller.stream.name).add_rewards
    return await _serve(
        request, caller, feeds.DECISION_FEED, b"decisions", (after, limit, wait), more
    )


class Bytes(Response):
    media_type = "application/octet-stream"


@router.get("/content", response_class=Bytes)
def read_content(caller: Trainer, decision_id: DecisionId) -> Response:
    """The exact bytes that the learner sent, for a row that says `sanitized`."""
    with caller.store.database.read() as connection:
        return Bytes(find_decision(connection, caller.stream, decision_id).content)
