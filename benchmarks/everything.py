"""Time every route, page and command, on streams that already have decisions."""

import json
import os
import random
import re
import statistics
import subprocess
import time
from collections import defaultdict
from datetime import datetime
from urllib.parse import urlencode

from benchmarks.load import OPTIONS, decision
from tests.support.processes import OWNER_TOKEN, clean_environment, free_port

REPEATS = 21
PAGES = ("", "/connect", "/settings", "/planner", "/training", "/rubric", "/raters", "/review")


def fresh():
    return os.urandom(8).hex()


class Stopwatch:
    def __init__(self, subject, folder):
        self.subject, self.folder, self.seconds = subject, folder, defaultdict(list)
        self.key = subject.call("GET", subject.path)["verifier_key"]
        self.times = [
            datetime.fromisoformat(
                subject.call("GET", f"{subject.path}/periods")["periods"][0]["began_at"]
            ),
            subject.filled_at,
        ]

    def call(self, route, body=None, token=OWNER_TOKEN, query=None, note="", **names):
        method, path = route.replace(" S", f" {self.subject.path}").split()
        path = path.format(stream="bench", **names) + (f"?{urlencode(query)}" if query else "")
        began = time.perf_counter()
        reply = self.subject.fetch(method, path, body, token)
        self.seconds[f"`{route}`{note}"].append(time.perf_counter() - began)
        return json.loads(reply) if reply.startswith(b"{") else reply.decode()

    def run(self, line, **settings):
        environment = clean_environment(url=self.subject.server.url, token=OWNER_TOKEN, **settings)
        began, name = time.perf_counter(), re.match(r"(stream |token )?\w+", line)[0]
        command = ["afterdraw", *line.split()]
        printed = subprocess.check_output(
            command, env=environment, cwd=self.folder, stderr=subprocess.STDOUT
        )
        self.seconds[f"`afterdraw {name}`"].append(time.perf_counter() - began)
        return printed

    def medians_ms(self):
        return {name: 1e3 * statistics.median(times) for name, times in self.seconds.items()}


def learn(watch):
    call, learner, one = watch.call, watch.subject.learner, json.loads(decision())
    index = call("POST S/decisions", one, learner)["index"]
    call("POST S/decisions/batch", [json.loads(decision()) for _ in range(500)], learner)
    call("POST S/samples", {"input": 0, "weights": OPTIONS}, learner)
    string = call("POST S/strings", {"input": 0}, learner)
    call("POST S/strings/bits", string | {"position": 0, "probability": 0.5}, learner)
    call("POST S/strings/end", string, learner)
    call("POST S/requests", {"decision_id": one["id"]}, learner)
    call("GET S/consistency", query={"old_size": random.randrange(1, index), "size": index})
    for route in ("GET S/proof", "GET S/content", "DELETE S/content"):
        call(route, query={"decision_id": one["id"]})


def rate(watch):
    call, good = watch.call, {"answers": {"good": True}}
    grant = {"name": fresh(), "roles": ["rater"], "streams": ["bench"]}
    made = call("POST /v1/tokens", grant)
    rater, task = made["token"], call("POST S/reviews/next", None, made["token"])["id"]
    call("POST S/reviews/{id}/renew", None, rater, id=task)
    call("GET /streams/{stream}/review/{id}", None, rater, {"view": "json"}, id=task)
    call("POST S/reviews/{id}", good, rater, id=task)
    call("POST S/predict", {"decisions": [{"input": 0, "output": 0}]}, note=", after a label")
    call("POST S/reviews/{id}/undo", {"answers": {"good": False}}, rater, id=task)
    task = re.search(r'data-task="(\w+)', call("POST /streams/{stream}/review/next", None, rater))[
        1
    ]
    call("POST S/reviews/{id}/skip", None, rater, id=task)
    call("POST S/raters/{id}/retract", {}, id=made["id"])
    call("DELETE S/raters/{id}", id=made["id"])
    call("DELETE /v1/tokens/{id}", id=made["id"])
    code = call("POST /v1/invites", grant)["link"].rpartition("/")[2]
    call("GET /signin/{code}", code=code)
    call("POST /signin/{code}", code=code)
    call("POST /signout")


def train(watch):
    call, page = watch.call, watch.call("GET S/labels", query={"limit": 500})
    call("GET S/decisions")
    call("GET S/decisions", query={"rewards": True, "limit": 100}, note=", with rewards")
    call("POST S/consumers/{name}/acknowledge", {"cursor": page["next"]}, name="c")
    hook = call("POST S/webhooks", {"url": f"http://127.0.0.1:{free_port()}/"})["id"]
    call("GET S/consumers"), call("GET S/webhooks")
    call("POST S/webhooks/{id}/retry", id=hook), call("DELETE S/webhooks/{id}", id=hook)
    call("DELETE S/consumers/{name}", name="c")
    return random.choice(page["labels"])["decision_id"]


def own(watch, labelled):
    first, last = watch.times
    times = sorted((first + (last - first) * random.random()).isoformat() for _ in "ab")
    window = dict(zip(("from", "to"), times, strict=True))
    call, answer = (
        watch.call,
        {"decision_id": labelled, "answers": {"good": True, "comment": fresh()}},
    )
    for path in ("/healthz", "/readyz", "/metrics", "/v1/streams", "/v1/tokens", "/", "S"):
        call(f"GET {path}")
    for name in ("status", "checkpoint", "estimate", "periods", "alarms", "raters", "gold"):
        call(f"GET S/{name}")
    call("GET S/estimate", query={"model": "m3", **window}, note=", one model in a window")
    for page in PAGES:
        call(f"GET /streams/{{stream}}{page}")
    call("GET /streams/{stream}/decision", query={"id": labelled})
    rubric = call("PATCH S", {"lease_seconds": 600})["rubric"]
    call("POST /streams/{stream}/rubric/preview", {"rubric": rubric})
    call("POST S/revisions", answer)
    call("DELETE S/gold/{id}", id=call("POST S/gold", answer)["id"])


def commands(watch):
    (watch.folder / "rows.csv").write_text(f"input,output\n{fresh()},1\n")
    token = json.loads(watch.run(f"token create {fresh()} --role rater --stream bench --json"))[
        "id"
    ]
    for line in (
        *("status", "estimate bench", "stream show bench", "stream list", "token list"),
        *(f"token revoke {token}", "invite n --stream bench", "stream set bench --max-rate 1"),
        *("import bench rows.csv", f"witness bench seen --key {watch.key} --once"),
    ):
        watch.run(line)


def whole_stream(watch):
    """These read every decision or every label."""
    server = watch.subject.server
    watch.call("POST S/erasures", {"metadata": {"user": "nobody"}})
    for line in (
        "export bench labels.jsonl",
        "log bench log.jsonl",
        f"verify log.jsonl --key {watch.key}",
    ):
        watch.run(line)
    watch.run(f"backup saved --data {server.data}", database_url=server.settings["database_url"])
    watch.run("restore saved --data restored")


def time_everything(subjects, folders):
    """Medians in milliseconds for each subject. They take turns, so that noise hits them alike.

    The first result is of what should not depend on a stream's size, and the second of the rest.
    """
    watches, wholes = (list(map(Stopwatch, subjects, folders)) for _ in "ab")
    for turn in range(REPEATS):
        for watch in watches:
            learn(watch)
            rate(watch)
            own(watch, train(watch))
            if turn % 4 == 0:
                commands(watch)
    for whole in wholes:
        whole_stream(whole)
    for _ in range(5):
        for watch in watches:
            watch.call("POST /v1/streams", {"name": fresh(), "rate": 1})
            watch.run(f"stream create {fresh()} --rate 1")
            watch.call("POST S/alarms/{id}/acknowledge", id=1)
            watch.call("POST S/periods")
    return [[watch.medians_ms() for watch in each] for each in (watches, wholes)]
