"""The review page, and the pieces of it that hold one task."""

from typing import Annotated, Any

from fastapi import Query, Request, Response

from afterdraw import jsontext
from afterdraw.chat import only_text
from afterdraw.clock import SECOND
from afterdraw.review import queue
from afterdraw.review.questions import count_steps, is_pair
from afterdraw.review.rubrics import Rubric
from afterdraw.web.auth import Rater
from afterdraw.web.content.layout import View
from afterdraw.web.pages.rendering import page_router, render, render_for

router = page_router()

_MOST_STEPS = 2000  # that the page offers to mark
_MOST_TO_CORRECT = 200_000  # characters that a correction starts from


def form_values(rubric: Rubric, input: Any, output: Any, view: View = "verbatim") -> dict[str, Any]:
    """What the templates need to show a task and its questions."""
    text = only_text(output)
    start = (jsontext.indented(output, _MOST_TO_CORRECT) or "") if text is None else text
    return {
        "rubric": rubric,
        "input": input,
        "output": output,
        "view": view,
        "compares": rubric.asks("comparison") and is_pair(output),
        "marks_steps": rubric.asks("steps"),
        "steps": count if (count := count_steps(output)) <= _MOST_STEPS else 0,
        "correct_as_json": text is None,
        "correct_from": start if len(start) <= _MOST_TO_CORRECT else "",
    }


@router.get("/streams/{stream}/review")
def review_page(request: Request, caller: Rater) -> Response:
    """It leases nothing itself, so a browser that loads it ahead of time takes no task."""
    return render_for(request, caller, "review.html")


@router.post("/streams/{stream}/review/next")
def task_view(
    request: Request,
    caller: Rater,
    view: View = "verbatim",
    midnight: Annotated[int, Query(ge=0, lt=2**40, description="The rater's, in seconds.")] = 0,
) -> Response:
    store, token, stream = caller
    task = queue.lease_next(store, stream, token.id)
    waiting, done = queue.progress(store, stream, token.id, midnight * SECOND)
    if isinstance(task, queue.NoTask):
        return render(request, "no_task.html", with_others=task.with_others, done=done)
    return render(
        request,
        "task.html",
        **form_values(task.rubric, task.input, task.output, view),
        task_id=task.id,
        waiting=waiting,
        done=done,
        lease_seconds=(task.expires - store.clock()) / SECOND,
    )


@router.get("/streams/{stream}/review/{task_id}")
def reading_view(request: Request, caller: Rater, task_id: str, view: View) -> Response:
    task = queue.look_again(caller.store, caller.stream, caller.token.id, task_id)
    return render(
        request, "reading.html", **form_values(task.rubric, task.input, task.output, view)
    )
