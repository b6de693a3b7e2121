"""Responses: strict JSON, and RFC 9457 problem documents."""

from http import HTTPStatus
from typing import Any

from fastapi import Response
from fastapi.responses import JSONResponse

from afterdraw import jsontext

PROBLEM = "application/problem+json"
_HEADERS = {401: {"WWW-Authenticate": "Bearer"}, 503: {"Retry-After": "1"}}


class Json(JSONResponse):
    """Bytes are taken to be strict JSON already."""

    def render(self, content: Any) -> bytes:
        return content if isinstance(content, bytes) else jsontext.dump(content)


def problem_document(status: int, detail: str, **members: str | int) -> Response:
    document = {"type": "about:blank", "title": HTTPStatus(status).phrase, "status": status}
    wait = members.get("retry_after")
    headers = {"Retry-After": str(wait)} if wait else _HEADERS.get(status)
    return Json(document | {"detail": detail} | members, status, headers, PROBLEM)
