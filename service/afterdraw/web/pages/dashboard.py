"""A stream's dashboard."""

from typing import Any, Literal

from fastapi import Request, Response

from afterdraw.access.roles import Role
from afterdraw.admin.streams import describe_stream
from afterdraw.clock import DAY, HOUR
from afterdraw.reports import estimates, lookup, overview
from afterdraw.reports.alarms import list_alarms
from afterdraw.reports.headline import headline
from afterdraw.reports.snapshot import snapshot
from afterdraw.reports.status import oldest_task, status
from afterdraw.review.rubrics import rubric_at
from afterdraw.sampling.beacons import waiting_since
from afterdraw.training.rewards import FEWEST_TO_CHECK
from afterdraw.web.auth import Overseer
from afterdraw.web.charts import Chart, axis_to, score_axis
from afterdraw.web.pages.rendering import page_router, render_for
from afterdraw.web.site import site_of

router = page_router()

_SPANS = {"hour": HOUR, "day": DAY, "week": 7 * DAY, "month": 30 * DAY}
_LOW_RATED = 8


def _charts(windows: list[overview.Window], tolerance: float | None) -> dict[str, Any]:
    if not windows:
        return {}
    # The axis fits the windows that say something; a band that says little runs off its foot.
    telling = [w.all.lower for w in windows if w.all.labels and w.all.upper - w.all.lower < 0.5]
    means = [w.all.mean for w in windows if w.all.mean is not None]
    lowest = min([*(telling or [0]), *means, 1 - (tolerance or 0)])
    proxies = [w.proxy for w in windows if w.proxy is not None]
    return {
        "quality": Chart(windows, score_axis(lowest)),
        "proxy": proxies and Chart(windows, score_axis(min([lowest, *proxies]))),
        "traffic": Chart(windows, axis_to(max(w.all.decisions for w in windows), least_step=1)),
    }


@router.get("/streams/{stream}")
def dashboard(
    request: Request,
    caller: Overseer,
    last: Literal["hour", "day", "week", "month"] | None = None,
    period: int | None = None,
) -> Response:
    store, token, stream = caller
    info, now = describe_stream(store, stream), store.clock()
    since = now - _SPANS[last] if last else None
    with snapshot(store, stream) as view:
        connection, chosen = view.connection, estimates.find_period(view, period)
        start, end = estimates.window(view, chosen, since, None)
        estimate = estimates.estimate(view, period, since)
        question = rubric_at(connection, stream, view.first_decision(start)).rubric.questions[0]
        windows = overview.windows(view, start, end, estimate.labels)
        low_rated = []
        if Role.OWNER in token.roles:  # an auditor sees no content
            low_rated = lookup.latest_low_rated(connection, stream, start, end, _LOW_RATED)
        values = {
            "periods": view.periods,
            "last_decision": view.head.last_decision,
            "models": overview.models(view, start, end),
            "alarms": list_alarms(connection, stream),
            "beacon_due": waiting_since(connection, stream),
            "oldest_task": oldest_task(connection, stream),
            "low_rated": low_rated,
        }
    counts = status(store, stream)
    truth = site_of(request).known_truth.get(stream.name)
    lowest_model = min([row.bounds.lower for row in values["models"]], default=0)
    reward_check = None
    if estimate.labels >= FEWEST_TO_CHECK:
        reward_check = site_of(request).reward_model(stream.name).check_soon()
    return render_for(
        request,
        caller,
        "dashboard.html",
        **values,
        info=info,
        now=now,
        last=last,
        period=chosen,
        estimate=estimate,
        status=counts,
        headline=headline(
            estimate.model_dump(), question.type == "binary", info.current_rate, counts.pending
        ),
        charts=_charts(windows, info.alarms.tolerance),
        model_axis=score_axis(lowest_model),
        reward_check=reward_check,
        truth=truth and [truth(window.start, window.end) for window in windows],
    )
