"""Every route against every role, and against its description."""

import re

import pytest

from afterdraw.access.roles import Role
from tests.support.api import Client, problem

S = "/v1/streams/{stream}"
ROLES = {
    "GET /metrics": "owner auditor",
    "POST /v1/streams": "owner",
    "GET /v1/streams": "owner",
    f"GET {S}": "owner auditor",
    f"PATCH {S}": "owner",
    f"GET {S}/status": "owner auditor",
    f"GET {S}/checkpoint": "learner rater trainer auditor owner",
    "POST /v1/tokens": "owner",
    "GET /v1/tokens": "owner",
    "DELETE /v1/tokens/{id}": "owner",
    "POST /v1/invites": "owner",
    f"POST {S}/decisions": "learner",
    f"POST {S}/decisions/batch": "learner",
    f"POST {S}/samples": "learner",
    f"POST {S}/strings": "learner",
    f"POST {S}/strings/bits": "learner",
    f"POST {S}/strings/end": "learner",
    f"POST {S}/requests": "learner",
    f"POST {S}/reviews/next": "rater",
    f"POST {S}/reviews/{{id}}": "rater",
    f"POST {S}/reviews/{{id}}/skip": "rater",
    f"POST {S}/reviews/{{id}}/undo": "rater",
    f"POST {S}/reviews/{{id}}/renew": "rater",
    f"GET {S}/raters": "owner",
    f"DELETE {S}/raters/{{id}}": "owner",
    f"POST {S}/raters/{{id}}/retract": "owner",
    f"POST {S}/revisions": "owner",
    f"POST {S}/gold": "owner",
    f"GET {S}/gold": "owner",
    f"DELETE {S}/gold/{{id}}": "owner",
    f"POST {S}/consumers/{{name}}/acknowledge": "trainer",
    f"GET {S}/consumers": "trainer owner",
    f"DELETE {S}/consumers/{{name}}": "trainer owner",
    f"GET {S}/export": "trainer owner",
    f"POST {S}/predict": "trainer",
    f"POST {S}/webhooks": "owner",
    f"GET {S}/webhooks": "owner",
    f"POST {S}/webhooks/{{id}}/retry": "owner",
    f"DELETE {S}/webhooks/{{id}}": "owner",
    f"GET {S}/proof": "learner auditor",
    f"GET {S}/consistency": "learner rater trainer auditor owner",
    f"GET {S}/log": "owner auditor",
    f"DELETE {S}/content": "owner",
    f"POST {S}/erasures": "owner",
    f"GET {S}/labels": "trainer",
    f"GET {S}/decisions": "trainer",
    f"GET {S}/content": "trainer",
    f"GET {S}/estimate": "owner auditor",
    f"GET {S}/periods": "owner auditor",
    f"POST {S}/periods": "owner",
    f"GET {S}/alarms": "owner auditor",
    f"POST {S}/alarms/{{id}}/acknowledge": "owner",
}


def operations(api):
    paths = api.get("/openapi.json").json()["paths"]
    return {
        f"{method.upper()} {path}": operation
        for path, methods in paths.items()
        for method, operation in methods.items()
    }


def test_each_route_admits_its_roles_and_streams_and_no_others(api, stream):
    api.stream("other")
    members = {role: api.client([role], ["s"]) for role in Role}
    of_all = {role: api.client([role], ["*"]) for role in Role}
    problem(members["auditor"].get("/metrics"), 403)
    outsiders = [api.client([role], ["other"]) for role in Role]
    assert set(operations(api)) == {*ROLES, "GET /healthz", "GET /readyz"}
    for path in ("/healthz", "/readyz"):
        assert Client(api.http, None).get(path).status_code == 200
    for route, roles in ROLES.items():
        method, path = re.sub(r"\{(?!stream)\w+}", "999", route).format(stream="s").split()
        body = None if method == "GET" else {}
        for token in (None, "unknown"):
            response = Client(api.http, token).send(method, path, body)
            problem(response, 401)
            assert response.headers["www-authenticate"] == "Bearer"
        callers = of_all if path == "/metrics" else members
        statuses = {role: c.send(method, path, body).status_code for role, c in callers.items()}
        admitted = {role for role, status in statuses.items() if status != 403}
        assert (route, admitted) == (route, set(roles.split()))
        if S in route:
            for outsider in outsiders:
                problem(outsider.send(method, path, body), 403)


@pytest.mark.parametrize("database_url", [None], ids=["sqlite"])
def test_the_description_is_complete_and_matches_the_replies(api, stream):
    document = api.get("/openapi.json")
    schemas = document.json()["components"]["schemas"]
    assert set(re.findall(r'"#/components/schemas/([^"]+)"', document.text)) == set(schemas)
    for route, operation in operations(api).items():
        if route in ROLES:
            assert operation["description"].endswith(f"Role: {ROLES[route].replace(' ', ' or ')}.")
            assert {"401", "403", "422", "503"} < set(operation["responses"])

    stream.owner.ok("PATCH", "", {"options": {"a": 1}, "gamma": 1})
    stream.learner.ok("POST", "/samples", {"input": 1, "weights": {"a": 1}})
    stream.drawn()
    replies = {"Task": stream.rate(), "Label": stream.feed("labels")}
    for name, (reply,) in (
        replies | {"DecisionRow": stream.feed("decisions", rewards=True)}
    ).items():
        assert set(reply) == set(schemas[name]["properties"])
