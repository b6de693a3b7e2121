"""Reading request bodies within the limits."""

import asyncio
import codecs
import io
import zlib
from collections.abc import Callable, Coroutine, Iterator
from typing import Any, TypeVar

from fastapi import Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.routing import APIRoute
from pydantic import ValidationError

from afterdraw import jsontext
from afterdraw.problems import Invalid, TooLarge, UnsupportedEncoding, quoted
from afterdraw.settings import Settings
from afterdraw.shapes import Shape
from afterdraw.web.auth import authenticate
from afterdraw.web.room import Hold
from afterdraw.web.site import site_of

T = TypeVar("T")
S = TypeVar("S", bound=Shape)

_INLINE_BYTES = 64 * 1024  # beside other requests, longer bodies are parsed on a thread
_GZIP = 16 + zlib.MAX_WBITS
_PIECE = 2**20
_OVERHEAD = 8192  # what a request holds beside its body


def _check_size(size: int, limit: int) -> None:
    if size > limit:
        raise TooLarge(
            f"This request holds at most {limit:,} bytes, also after gzip is undone. Send less.",
            limit="bytes",
            maximum=limit,
        )


class _Gunzip:
    """Undoes gzip as it arrives, a piece at a time, so that a bomb is caught early."""

    def __init__(self) -> None:
        self._member = zlib.decompressobj(_GZIP)

    def pieces(self, data: bytes, last: bool) -> Iterator[bytes]:
        try:
            while data:
                if self._member.eof:
                    self._member = zlib.decompressobj(_GZIP)
                yield self._member.decompress(data, _PIECE)
                data = self._member.unused_data or self._member.unconsumed_tail
            if last and not self._member.eof:
                raise zlib.error
        except zlib.error:
            raise Invalid(
                "Content-Encoding says gzip, but the body is not whole gzip data."
            ) from None


async def _receive(request: Request, limit: int, hold: Hold, gunzip: _Gunzip | None) -> bytes:
    """A slow client holds only what it has sent."""
    body, received = io.BytesIO(), 0
    while (message := await request.receive())["type"] == "http.request":
        data, last = message["body"], not message.get("more_body")
        _check_size(received := received + len(data), limit)
        for piece in gunzip.pieces(data, last) if gunzip else (data,):
            body.write(piece)
            _check_size(body.tell(), limit)
            hold.grow_to(body.tell() + _OVERHEAD)
            if gunzip:
                await asyncio.sleep(0)
        if last:
            return body.getvalue()
    raise Invalid("The connection closed before the body ended.")


async def read_body(
    request: Request, limit: int, hold: Hold, parse: Callable[[bytes, Settings], T]
) -> T:
    site, encoding = site_of(request), b"identity"
    for name, value in request.scope["headers"]:
        if name == b"content-length":
            _check_size(int(value), limit)
        elif name == b"content-encoding":
            encoding = value.strip().lower()
    if encoding not in (b"identity", b"gzip"):
        raise UnsupportedEncoding("The only Content-Encoding is gzip. Use it, or none.")
    body = await _receive(request, limit, hold, _Gunzip() if encoding == b"gzip" else None)
    if len(body) <= (_PIECE if hold.is_alone else _INLINE_BYTES):
        return parse(body, site.settings)
    return await site.parse(parse, body, site.settings)


def read_shape(shape: type[S], body: bytes, limits: Settings) -> S:
    """For a route that bypasses FastAPI, with the same refusals."""
    _check_size(len(body), limits.max_decision_bytes)
    _, value = _json(body, limits)
    try:
        return shape.model_validate(value)
    except ValidationError as invalid:
        errors = [error | {"loc": ("body", *error["loc"])} for error in invalid.errors()]
        raise RequestValidationError(errors, body=value) from None


def _json(body: bytes, limits: Settings) -> tuple[bytes, Any]:
    return body, jsontext.parse(body.removeprefix(codecs.BOM_UTF8), limits.max_depth)


class _Parsed(Request):
    """A request whose JSON has been read, whatever its Content-Type said."""

    def __init__(self, request: Request, data: bytes, value: Any) -> None:
        others = [pair for pair in request.scope["headers"] if pair[0] != b"content-type"]
        request.scope["headers"] = [*others, (b"content-type", b"application/json")]
        super().__init__(request.scope, request.receive)
        self._data, self._value = data, value

    async def body(self) -> bytes:
        return self._data

    async def json(self) -> Any:
        return self._value


class JsonRoute(APIRoute):
    """A route that reads its body only for a known token, and only within the limits.

    It refuses a query parameter that it does not know: a misspelt cursor would start a feed anew.
    """

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handler = super().get_route_handler()

        async def with_body(request: Request) -> Response:
            site, token = site_of(request), await authenticate(request)
            with Hold(site.room, token.id) as hold:
                body = await read_body(request, site.settings.max_decision_bytes, hold, _json)
                return await handler(_Parsed(request, *body))

        known = [parameter.alias for parameter in self.dependant.query_params]

        async def with_known_query(request: Request) -> Response:
            for name in request.query_params.keys() - known:
                raise Invalid(
                    f"There is no query parameter {quoted(name)} here. "
                    f"This route takes: {', '.join(known) or 'none'}.",
                    field=name[:60],
                )
            return await (with_body if self.body_field else handler)(request)

        return with_known_query
