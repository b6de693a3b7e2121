"""The API's description: what FastAPI derives, plus each route's roles and refusals."""

from typing import Any

from fastapi import FastAPI
from fastapi.routing import APIRoute
from pydantic import BaseModel, Field

from afterdraw.access.roles import Role
from afterdraw.web.auth import Needs, NeedsOnStream
from afterdraw.web.replies import PROBLEM

DESCRIPTION = """\
Learners post every decision. After the commit, a draw selects some for raters, and trainers pull
the labels. Every reply is strict JSON, and every error an RFC 9457 problem document.
"""

_REFUSALS = {
    "401": "There is no token, or it is unknown or revoked.",
    "403": "The token lacks the role, or is not for this stream.",
    "404": "What the request names does not exist.",
    "409": "The request contradicts what is stored.",
    "422": "The request is malformed. `field`, `line` or `item` says where.",
    "429": "A budget is spent.",
    "503": "The server is overloaded or has lost its database. Heed Retry-After and send it again.",
}
_BODY_REFUSALS = {
    "413": "The body, or a decision in it, is past a limit.",
    "415": "The Content-Encoding is not gzip.",
}


class Problem(BaseModel):
    """An RFC 9457 problem document."""

    type: str
    title: str
    status: int
    detail: str = Field(description="The cause and the cure.")
    field: str | None = Field(None, description="The field at fault, as a dotted path.")
    line: int | None = Field(None, description="The line of a JSON Lines batch, from 1.")
    item: int | None = Field(None, description="The item of a JSON array batch, from 1.")
    limit: str | None = Field(
        None, description="The limit that was passed: bytes, depth or digits."
    )
    maximum: int | None = Field(None, description="The limit in bytes.")
    retry_after: int | None = Field(None, description="Seconds until a budget has room.")
    resume: str | None = Field(None, description="After a restore, the cursor to go on from.")
    outcome: str | None = Field(None, description="What became of a task that refused an answer.")


def roles_of(route: APIRoute) -> tuple[Role, ...]:
    """Empty for a route that needs no token."""
    for dependency in route.dependant.dependencies:
        if isinstance(dependency.call, Needs | NeedsOnStream):
            return dependency.call.roles
    return ()


def describe(app: FastAPI) -> dict[str, Any]:
    document = FastAPI.openapi(app)
    components = document["components"]
    if "securitySchemes" in components:  # FastAPI keeps the document that was finished here
        return document
    components["securitySchemes"] = {"token": {"type": "http", "scheme": "bearer"}}
    components["schemas"]["Problem"] = Problem.model_json_schema()
    del components["schemas"]["HTTPValidationError"], components["schemas"]["ValidationError"]
    content = {PROBLEM: {"schema": {"$ref": "#/components/schemas/Problem"}}}
    for route in app.routes:
        if isinstance(route, APIRoute) and route.include_in_schema and (roles := roles_of(route)):
            for method in route.methods or ():
                operation = document["paths"][route.path_format][method.lower()]
                operation["security"] = [{"token": []}]
                operation["description"] += f"\n\nRole: {' or '.join(roles)}."
                refusals = _REFUSALS | (_BODY_REFUSALS if "requestBody" in operation else {})
                for status, description in sorted(refusals.items()):
                    operation["responses"][status] = {
                        "description": description,
                        "content": content,
                    }
    return document
