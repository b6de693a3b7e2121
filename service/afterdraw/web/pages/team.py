"""The page of a stream's raters, and the page of one decision."""

from typing import Annotated

from fastapi import Query, Request, Response

from afterdraw.admin.streams import describe_stream, stream_names
from afterdraw.problems import NotFound
from afterdraw.reports.lookup import look_up
from afterdraw.reports.team import team
from afterdraw.review.gold import each_gold
from afterdraw.review.rubrics import rubric_at
from afterdraw.web.auth import StreamOwner
from afterdraw.web.content.layout import View, preview
from afterdraw.web.pages.rendering import page_router, render_for
from afterdraw.web.pages.review import form_values

router = page_router()


@router.get("/streams/{stream}/raters")
def raters_page(request: Request, caller: StreamOwner) -> Response:
    store, token, stream = caller
    with store.database.read() as connection:
        figures = team(connection, stream)
    gold = [
        (each.number, preview(each.content["input"]), preview(each.content["output"]), each.score)
        for each in each_gold(store, stream)
    ]
    others = [name for name in stream_names(store, token) if name != stream.name]
    info = describe_stream(store, stream)
    return render_for(
        request, caller, "raters.html", team=figures, gold=gold, info=info, others=others
    )


@router.get("/streams/{stream}/decision")
def decision_page(
    request: Request,
    caller: StreamOwner,
    decision_id: Annotated[str, Query(alias="id")] = "",
    view: View = "verbatim",
) -> Response:
    try:
        with caller.store.database.read() as connection:
            record = look_up(connection, caller.stream, decision_id)
            rubric = rubric_at(connection, caller.stream, record.position).rubric
    except NotFound as problem:
        missing = {"record": None, "erased": "outcome" in problem.members}
        return render_for(request, caller, "decision.html", 404, **missing, wanted=decision_id)
    values = form_values(rubric, record.content["input"], record.content["output"], view)
    return render_for(request, caller, "decision.html", **values, record=record, wanted=decision_id)
