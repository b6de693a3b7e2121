"""What one client can take from the others, and from the server."""

import gzip
import json
import resource
import socket
from contextlib import closing, suppress
from http.client import HTTPConnection

import pytest
from prometheus_client.parser import text_string_to_metric_families

from afterdraw.web import connections, server
from tests.support.api import Api, Client, problem
from tests.support.live import at_once, eventually, live_server
from tests.support.processes import ServerProcess

MIB = 2**20


@pytest.fixture
def database_url(request):
    """SQLite, since little of this reaches the database's own code."""
    wanted = getattr(request, "param", None) == "postgresql"
    return request.getfixturevalue("postgres").new_database() if wanted else None


def metrics(api):
    families = text_string_to_metric_families(api.get("/metrics").text)
    return {(s.name, *s.labels.values()): s.value for family in families for s in family.samples}


def begin_upload(cleanup, stream, length, sent):
    connection = cleanup.enter_context(
        socket.create_connection(("127.0.0.1", stream.api.http.base_url.port))
    )
    head = (
        f"POST {stream.path}/decisions/batch HTTP/1.1\r\nHost: x\r\nContent-Length: {length}\r\n"
        f"Authorization: Bearer {stream.learner.token}\r\n\r\n"
    )
    connection.sendall(head.encode() + b" " * sent)
    return connection


def test_metrics_count_requests_and_streams(api, stream, clock):
    stream.record(1, 2)
    clock.advance(5)
    found = metrics(api)
    assert (found["afterdraw_pending", "s"], found["afterdraw_oldest_task_seconds", "s"]) == (2, 5)
    route = "POST /v1/streams/{stream}/decisions/batch"
    assert found["afterdraw_request_seconds_count", route, "200"] == 1


def test_one_learners_flood_and_slow_clients_leave_room_for_others(api, stream, cleanup):
    other = api.stream("other")
    for _ in range(100):  # more than the server has threads
        begin_upload(cleanup, stream, 60 * MIB, 1)
    begin_upload(cleanup, stream, 60 * MIB, 45 * MIB)
    eventually(lambda: metrics(api)["afterdraw_held_bytes",] > 45 * MIB)
    large = [{"input": 0, "output": "x" * 5 * MIB}] * 4
    problem(stream.learner.post("/decisions/batch", large), 503)
    other.record(*large)
    assert len(other.rate()) == 4
    cleanup.close()
    eventually(lambda: metrics(api)["afterdraw_held_bytes",] == 0)
    stream.record(*large)


def test_a_stalled_body_and_endless_headers_are_let_go(api, stream, cleanup, monkeypatch):
    stream.record(1)  # makes the learner's token while there is time
    monkeypatch.setattr(connections, "STALL_SECONDS", 0.05)
    assert [begin_upload(cleanup, stream, 100, sent).recv(1) for sent in (0, 1)] == [b"", b""]
    monkeypatch.undo()
    eventually(lambda: metrics(api)["afterdraw_held_bytes",] == 0)
    with socket.create_connection(("127.0.0.1", api.http.base_url.port)) as connection:
        connection.sendall(b"GET / HTTP/1.1\r\nX: ")
        with pytest.raises(ConnectionError):
            connection.sendall(b"x" * 200 * MIB)


def test_a_blank_line_after_a_reply_does_not_keep_a_connection_open(service, monkeypatch):
    monkeypatch.setattr(server, "IDLE_SECONDS", 1)
    with (
        live_server(service) as url,
        closing(HTTPConnection(url.partition("//")[2])) as client,
        suppress(ConnectionError),  # on a slow machine it is closed sooner
    ):
        client.request("GET", "/healthz")
        client.getresponse().read()
        client.sock.sendall(b"\r\n")
        assert client.sock.recv(1) == b""


@pytest.fixture
def capped(tmp_path, database_url, monkeypatch):
    """A server that the kernel refuses more than 512 MB, counting what it has not yet used."""
    monkeypatch.setenv("OPENBLAS_NUM_THREADS", "1")  # each reserves 40 MB
    with (
        ServerProcess(tmp_path / "data", database_url=database_url) as process,
        Api(process.url) as api,
    ):
        resource.prlimit(process.process.pid, resource.RLIMIT_DATA, (512 * MIB,) * 2)
        yield api
    assert process.errors.read_text() == ""


def test_hostile_bodies_are_refused_within_512_mb(capped):
    line = json.dumps({"input": "\U0001f600", "output": "x" * 7 * MIB}, ensure_ascii=False).encode()
    gzipped, towers = {"Content-Encoding": "gzip"}, (b"[" * 150 + b"]" * 150 + b",") * 26_000
    hostile = [
        (b" " * 65 * MIB, None, 413),
        (gzip.compress(b" " * 40 * MIB) * 100, gzipped, 413),
        (b"[" * 64 * MIB, None, 422),
        (b'{"input":' + b"[" * 7 * MIB, None, 422),
        (b'{"input":[' + towers + b"[" * 200 + b"]" * 201 + b',"output":0}', None, 422),
        (b'{"input":[' + towers, None, 422),
        (b'[{"input":0,"output":0},{"input":[' + towers * 2, None, 413),
        (gzip.compress(b'[{"input":[' + b"{}," * 21 * MIB, 1), gzipped, 413),
        (gzip.compress(b'{"input":1,"output":1}\n' * 2 * MIB), gzipped, 413),
        (b"[" + b",".join([line] * 9) + b",0]", None, 422),
    ]
    stream = capped.stream()
    learners = [stream.client("learner") for _ in range(3)]

    def send(case):
        (body, headers, status), learner = case
        reply = learner.post("/decisions/batch", body, headers=headers)
        return reply.status_code == status or reply.status_code

    assert [send((case, learners[0])) for case in hostile] == [True] * len(hostile)
    assert set(at_once(send, [(c, each) for c in hostile for each in learners])) <= {True, 503}
    stream.learner.ok("POST", "/decisions/batch", b"\n".join([line] * 9))


def test_short_requests_for_long_content_stay_within_512_mb(capped):
    stream, names = capped.stream(rate=1e-8, string_bits=1), range(40)
    for name in names:
        stream.learner.ok("POST", "/strings", {"id": name, "input": "x" * 7 * MIB})
    ended = at_once(lambda name: stream.learner.ok("POST", "/strings/end", {"id": name}), names)
    assert len({receipt["index"] for receipt in ended}) == 40
    others = [{"id": name, "input": 0, "output": 0} for name in names]
    problem(stream.learner.post("/decisions/batch", others), 409)


def test_a_long_key_and_deep_lists_are_shown_and_learnt_from_within_512_mb(capped):
    stream, deep = capped.stream(), json.loads("[" * 150 + "0" + ",0" * 10**6 + "]" * 150)
    stream.record({"output": deep}, {"output": {"k" * 4 * MIB: list(range(200))}})
    rater = Client(capped.http, stream.rater.token)
    for view in ("verbatim", "json"):
        assert rater.post("/streams/s/review/next", view=view).text.count("0, ") > 990_000
    assert len(stream.rate()) == 2
    assert stream.trainer.ok("POST", "/predict", {"decisions": []})["labels_seen"] == 2


@pytest.mark.parametrize("database_url", ["sqlite", "postgresql"], indirect=True)
def test_what_reads_many_long_decisions_stays_within_512_mb(capped):
    stream = capped.stream(gold_share=0)
    for name in range(20):
        stream.record({"id": name, "output": "x" * 7 * MIB, "metadata": {"user": 1}})
        stream.owner.ok("POST", "/gold", {"decision_id": str(name), "answers": {"good": True}})
    assert len(stream.rate()) == 20
    assert len(stream.owner.ok("GET", "/gold")["gold"]) == 20
    assert capped.get("/streams/s/raters").text.count("Retire</button>") == 20
    assert len(stream.owner.get("/log", content=True).content) > 20 * 9 * MIB
    assert stream.trainer.ok("POST", "/predict", {"decisions": []})["labels_seen"] == 20
    assert stream.owner.ok("POST", "/erasures", {"metadata": {"user": 1}}) == {"erased": 20}
