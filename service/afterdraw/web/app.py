"""The ASGI application."""

import re
import time
from importlib.metadata import version

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.routing import APIRoute
from starlette.exceptions import HTTPException
from starlette.staticfiles import StaticFiles
from starlette.types import Message, Receive, Scope, Send

from afterdraw.admin.service import Service
from afterdraw.problems import Problem
from afterdraw.web import api, pages
from afterdraw.web.api import openapi
from afterdraw.web.api.writing import DIRECT
from afterdraw.web.errors import reply_to
from afterdraw.web.pages.rendering import STATIC, STATIC_PATH
from afterdraw.web.site import Site

_WRITE_PATH = re.compile(r"/v1/streams/([^/]+)(/.*)").fullmatch
_HEADERS = [(b"x-content-type-options", b"nosniff"), (b"cache-control", b"no-store")]


class App:
    """FastAPI, with a short cut to the routes that take decisions.

    FastAPI's layers cost more than committing a decision does, so those routes are called
    directly. They stay registered with it for the API's description.
    """

    def __init__(self, service: Service) -> None:
        self.site = Site(service)
        self.routes = FastAPI(
            title="afterdraw",
            version=version("afterdraw"),
            description=openapi.DESCRIPTION,
            servers=[{"url": self.site.root or "/"}],
            docs_url=None,  # these pages fetch scripts from elsewhere
            redoc_url=None,
            redirect_slashes=False,
            generate_unique_id_function=lambda route: route.name,
            telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
            exception_handlers=dict.fromkeys(
                (Problem, HTTPException, RequestValidationError), reply_to
            ),
            routes=[route for router in (*api.ROUTERS, *pages.ROUTERS) for route in router.routes],
        )
        self.routes.mount(STATIC_PATH, StaticFiles(directory=STATIC))
        self.routes.exception_handlers[Exception] = reply_to
        self.routes.openapi = lambda: openapi.describe(self.routes)  # type: ignore[method-assign]

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        scope["afterdraw.site"] = self.site
        root, path, began = self.site.root, scope["path"], time.perf_counter()
        observe = self.site.metrics.observe
        if root and f"{path}/".startswith(f"{root}/"):  # a proxy may or may not strip its prefix
            path = scope["path"] = path[len(root) :] or "/"

        if scope["method"] == "POST" and (match := _WRITE_PATH(path)) and match[2] in DIRECT:
            request = Request(scope, receive)
            try:
                response = await DIRECT[match[2]](request, match[1])
            except Exception as error:
                response = await reply_to(request, error)
            route = f"POST /v1/streams/{{stream}}{match[2]}"
            observe(route, response.status_code, time.perf_counter() - began)
            return await response(scope, receive, send)

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                cacheable = path.startswith(STATIC_PATH)
                message["headers"] = [*message["headers"], *_HEADERS[: 1 if cacheable else 2]]
                found = scope.get("route")
                known = isinstance(found, APIRoute) and scope["method"] in (found.methods or ())
                route = f"{scope['method']} {found.path}" if known and found else "other"
                observe(route, message["status"], time.perf_counter() - began)
            await send(message)

        return await self.routes(scope, receive, send_with_headers)
