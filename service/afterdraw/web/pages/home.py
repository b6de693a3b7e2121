"""The first page: the streams that the visitor may see."""

from fastapi import Request, Response

from afterdraw.access.roles import Role, Token
from afterdraw.admin.streams import stream_names
from afterdraw.reports.alarms import open_counts
from afterdraw.reports.status import every_stream
from afterdraw.web.auth import Anyone
from afterdraw.web.pages.rendering import page_router, redirect, render

router = page_router()


def landing_page(token: Token, stream: str) -> str:
    if token.oversees:
        return f"/streams/{stream}"
    return f"/streams/{stream}/review" if Role.RATER in token.roles else "/"


@router.get("/")
def home(request: Request, caller: Anyone) -> Response:
    store, token = caller
    names = stream_names(store, token)
    if token.roles == {Role.RATER} and len(names) == 1:
        return redirect(request, landing_page(token, names[0]))
    counts = every_stream(store) if token.oversees else {}
    streams = {name: token.oversees and counts[name][0] for name in names}
    return render(request, "home.html", token=token, streams=streams, alarms=open_counts(store))
