"""The API as a user calls it. Every JSON reply is checked to be strict."""

import json
import threading
from functools import cached_property

import httpx

from tests.support.live import eventually
from tests.support.processes import OWNER_TOKEN

PATIENCE = 120  # seconds; httpx's own 5 can pass on a busy machine


def _refuse(constant):
    raise AssertionError(f"{constant} is not JSON")


def _check(response):
    response.read()
    if response.headers.get("content-type", "").endswith(("/json", "+json")) and response.content:
        value = json.loads(response.content.decode(), parse_constant=_refuse)
        json.dumps(value, ensure_ascii=False).encode()  # raises on half a surrogate pair
    assert response.status_code != 500


def problem(response, status):
    """The problem document of a refusal."""
    assert response.status_code == status, response.text
    assert response.headers["content-type"] == "application/problem+json"
    document = response.json()
    assert document["status"] == status
    return document


class _PoolPerThread(httpx.BaseTransport):
    """In a shared pool, one thread may close as idle a connection that another has just taken."""

    def __init__(self):
        self._local, self._pools = threading.local(), []

    def handle_request(self, request):
        if not hasattr(self._local, "pool"):
            self._local.pool = httpx.HTTPTransport(verify=False)
            self._pools.append(self._local.pool)
        return self._local.pool.handle_request(request)

    def close(self):
        for pool in self._pools:
            pool.close()


def visit(method, url, **options):
    """One request, with no token and none of `Api`'s checks."""
    return httpx.request(method, url, timeout=PATIENCE, **options)


class Client:
    """One token. `body` may hold NaN and half surrogates, as a learner's may."""

    def __init__(self, http, token, prefix="", token_id=None):
        self.http, self.token, self.prefix, self.id = http, token, prefix, token_id

    def send(self, method, path, body=None, headers=None, **params):
        content = body if body is None or type(body) is bytes else json.dumps(body)
        headers = ({"Authorization": f"Bearer {self.token}"} if self.token else {}) | (
            headers or {}
        )
        return self.http.request(
            method, self.prefix + path, content=content, headers=headers, params=params or None
        )

    def get(self, path, **params):
        return self.send("GET", path, **params)

    def post(self, path, body=None, **options):
        return self.send("POST", path, body, **options)

    def ok(self, method, path, body=None, **params):
        response = self.send(method, path, body, **params)
        assert response.is_success, response.text
        return response.json() if response.content else None


class Api(Client):
    """The built-in owner."""

    def __init__(self, url):
        self.url = url
        hooks = {"response": [_check]}
        http = httpx.Client(
            base_url=url, timeout=PATIENCE, event_hooks=hooks, transport=_PoolPerThread()
        )
        super().__init__(http, OWNER_TOKEN)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.http.close()

    def stream(self, name="s", rate=1, **settings):
        info = self.ok("POST", "/v1/streams", {"name": name, "rate": rate, **settings})
        return StreamApi(self, name, info)

    def client(self, roles, streams, prefix="", name="a test"):
        made = self.ok("POST", "/v1/tokens", {"name": name, "roles": roles, "streams": streams})
        return Client(self.http, made["token"], prefix, made["id"])


class StreamApi:
    def __init__(self, api, name, info=None):
        self.api, self.name, self.info, self.path = api, name, info, f"/v1/streams/{name}"
        self.owner = Client(api.http, OWNER_TOKEN, self.path)

    def client(self, *roles, **options):
        return self.api.client(list(roles), [self.name], self.path, **options)

    @cached_property
    def learner(self):
        return self.client("learner")

    @cached_property
    def rater(self):
        return self.client("rater")

    @cached_property
    def trainer(self):
        return self.client("trainer")

    def status(self):
        return self.owner.ok("GET", "/status")

    def drawn(self):
        """The status, once every decision has been drawn."""
        return eventually(lambda: not (status := self.status())["undrawn"] and status)

    def record(self, *decisions):
        """Post decisions and wait for their draw. A bare value is both input and output."""
        batch = [
            {"input": None, "output": None} | d if type(d) is dict else {"input": d, "output": d}
            for d in decisions
        ]
        receipts = self.learner.ok("POST", "/decisions/batch", batch)["receipts"]
        self.drawn()
        return receipts

    def rate(self, answer=lambda task: {"good": True}, rater=None):
        """Answer tasks until none is free, and give them."""
        rater, tasks = rater or self.rater, []
        while task := rater.ok("POST", "/reviews/next"):
            rater.ok("POST", f"/reviews/{task['id']}", {"answers": answer(task)})
            tasks.append(task)
        return tasks

    def feed(self, name, **params):
        rows, cursor = [], ""
        while (page := self.trainer.ok("GET", f"/{name}", after=cursor, **params))[name]:
            rows, cursor = rows + page[name], page["next"]
        return rows

    def invite(self, name="a rater", roles=("rater",)):
        grant = {"name": name, "roles": list(roles), "streams": [self.name]}
        return self.api.ok("POST", "/v1/invites", grant)["link"]
