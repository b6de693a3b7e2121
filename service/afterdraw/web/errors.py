"""Every failure's reply: a problem document for programs, a page for people."""

from contextlib import suppress

from fastapi import Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException

from afterdraw import journal
from afterdraw.log.stream import NAME_PATTERN
from afterdraw.problems import Invalid, Problem
from afterdraw.review.questions import QUESTION_NAME
from afterdraw.web.pages.rendering import problem_page
from afterdraw.web.pages.signin import remember_destination
from afterdraw.web.replies import problem_document

_ROUTING = {
    404: "There is nothing at this address. /openapi.json lists the API.",
    405: "This address does not take that method. The Allow header lists those it does.",
}
_PLAIN_WORDS = {
    "missing": "is missing",
    "extra_forbidden": "is not a known field",
    "model_attributes_type": "must be a JSON object",
    "model_type": "must be a JSON object",
    "string_unicode": "has half a surrogate pair in it",
    "union_tag_not_found": "needs a `type`",
}
_PATTERNS = {
    NAME_PATTERN: "takes up to 64 lower-case letters, digits and ._- and starts with no sign",
    QUESTION_NAME: "takes up to 64 letters, digits, _ and -, and starts with a letter or _",
}


def _refusal(invalid: RequestValidationError) -> Invalid:
    """The first of pydantic's complaints, as one sentence."""
    error = invalid.errors()[0]
    path, value = [], invalid.body
    for part in error["loc"][1:]:  # the first part says only "body" or "query"
        if isinstance(value, dict) and part not in value and part == value.get("type"):
            continue  # pydantic's name for a member of a union, and no field
        path.append(str(part)[:60])
        with suppress(LookupError, TypeError):
            value = value[part]
    field = ".".join(path)
    message = error["msg"].removeprefix("Value error, ")[:300]
    pattern = error.get("ctx", {}).get("pattern")
    if words := _PLAIN_WORDS.get(error["type"]) or _PATTERNS.get(pattern):
        return Invalid(f"{f'`{field}`' if field else 'The body'} {words}.", field=field)
    return Invalid(f"`{field}`: {message}." if field else f"{message}.", field=field)


async def reply_to(request: Request, error: Exception) -> Response:
    if isinstance(error, RequestValidationError):
        error = _refusal(error)
    members: dict[str, str | int] = {}
    if isinstance(error, Problem):
        status, detail, members = error.status, error.detail, error.members
        error.__traceback__ = error.__context__ = None  # or a refused body waits for the collector
    elif isinstance(error, HTTPException):
        status, detail = error.status_code, _ROUTING.get(error.status_code, error.detail)
    else:
        journal.report(error)
        status, detail = 500, "The server has a bug. Its log shows where."
    is_page = not request.scope["path"].startswith("/v1/")
    if is_page and "text/html" in request.headers.get("accept", ""):
        page = problem_page(request, status, detail)
        return remember_destination(request, page) if status == 401 else page
    response = problem_document(status, detail, **members)
    if isinstance(error, HTTPException):
        response.headers.update(error.headers or {})
    return response
