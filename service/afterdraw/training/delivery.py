"""Delivering Standard Webhooks: in order, at least once, across restarts and servers.

A message's bounds are committed before its first attempt, so every retry has the same id and body.
A server claims a webhook by moving its `due` time; if the server dies, that time comes round.
"""

import random
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from functools import cached_property
from hashlib import sha256
from typing import Any, NamedTuple

import httpx
from sqlalchemy import Connection, Row, select, update
from standardwebhooks import Webhook

from afterdraw import journal, jsontext
from afterdraw.clock import SECOND
from afterdraw.db.tables import streams, webhooks
from afterdraw.log.logs import OVERSIGHT
from afterdraw.log.store import Store
from afterdraw.log.stream import Stream
from afterdraw.problems import Invalid, Unavailable
from afterdraw.reports.alarms import alarm_after
from afterdraw.settings import MIB
from afterdraw.training.cursors import cursor_at
from afterdraw.training.feeds import DRAWN_LABELS, fetch_rows
from afterdraw.training.webhooks import Networks, resolve, secret_of

_BATCH = 100
_ENDPOINTS_AT_ONCE = 32  # a slow one holds up its own thread, which is made only when needed
_TIMEOUT_SECONDS = 10
_CLAIM = 3 * _TIMEOUT_SECONDS * SECOND
_LONGEST_PAUSE_SECONDS = 3600
_LABELS_ADDED = (
    b'{"type":"labels.added","timestamp":"%b","data":{"stream":%b,"labels":[%b],"next":"%b"}}'
)


class _Message(NamedTuple):
    id: str
    body: bytes
    size: int | None
    """Of a batch of labels."""
    then: dict[str, int]
    """Where the webhook stands once this is delivered."""


class _Failure(NamedTuple):
    why: str
    wait_seconds: int = 0
    gone: bool = False


def _next_message(connection: Connection, stream: Stream, hook: Row[Any]) -> _Message | None:
    """Its id depends on its content, since a restore makes numbers come round again."""
    prefix, name = f"msg_{hook.nonce.hex()}", jsontext.dump(stream.name)
    wants_alarm = "alarms" in hook.events and not hook.batch
    if wants_alarm and (alarm := alarm_after(connection, stream, hook.last_alarm)):
        data = alarm.model_dump(exclude={"acknowledged_at"}) | {"stream": stream.name}
        body = jsontext.dump({"type": "alarm.raised", "timestamp": alarm.raised_at, "data": data})
        name_of = f"{prefix}_alarm_{alarm.id}_{sha256(body).hexdigest()[:16]}"
        return _Message(name_of, body, None, {"last_alarm": alarm.id})
    if "labels" not in hook.events:
        return None
    rows, end = fetch_rows(
        connection, stream, DRAWN_LABELS, hook.position, hook.batch or _BATCH, MIB
    )
    if not rows:
        return None
    cursor = cursor_at(connection, stream, OVERSIGHT, end)
    time, labels = rows[-1]["time"].encode(), b",".join(map(jsontext.dump_row, rows))
    body = _LABELS_ADDED % (time, name, labels, cursor.encode())
    return _Message(f"{prefix}_labels_{cursor}", body, len(rows), {"position": end})


class Deliverer:
    def __init__(self, store: Store, networks: Networks) -> None:
        self._store, self._networks = store, networks
        self._pool = ThreadPoolExecutor(_ENDPOINTS_AT_ONCE, "afterdraw webhooks")
        self._busy: set[bytes] = set()
        self._closing = False

    def look(self) -> None:
        query = select(streams.c.name, webhooks.c.nonce).join(
            streams, streams.c.id == webhooks.c.stream_id
        )
        with self._store.database.read() as connection:
            due = connection.execute(query.where(webhooks.c.due <= self._store.clock())).all()
        for name, nonce in due:
            if nonce not in self._busy:
                self._busy.add(nonce)
                self._pool.submit(self._drain, self._store.stream(name), nonce)

    def close(self) -> None:
        self._closing = True
        self._pool.shutdown(cancel_futures=True)

    def _drain(self, stream: Stream, nonce: bytes) -> None:
        try:
            while not self._closing and self._deliver_one(stream, nonce):
                pass
        except Unavailable:
            pass
        except Exception as error:
            journal.report(error)
        finally:
            self._busy.discard(nonce)

    def _deliver_one(self, stream: Stream, nonce: bytes) -> bool:
        store, this = self._store, {"stream_id": stream.id, "nonce": nonce}
        with store.database.read() as connection:
            query = select(webhooks).filter_by(**this).where(webhooks.c.due <= store.clock())
            hook = connection.execute(query).first()
            message = hook and _next_message(connection, stream, hook)
        if not hook or not message:
            return False
        unchanged = update(webhooks).filter_by(
            **this, position=hook.position, last_alarm=hook.last_alarm
        )
        with store.database.write() as connection:
            claim = unchanged.filter_by(due=hook.due).values(
                due=store.clock() + _CLAIM, batch=message.size
            )
            if not connection.execute(claim).rowcount:
                return False
        failure = self._post(hook, message)
        result: dict[str, Any] = {
            **message.then,
            "batch": None,
            "failures": 0,
            "last_error": None,
            "due": 0,
        }
        if failure:
            backoff = 2 ** min(hook.failures, 12) * random.uniform(0.5, 1)
            pause = min(max(backoff, failure.wait_seconds), _LONGEST_PAUSE_SECONDS)
            due = None if failure.gone else store.clock() + round(pause * SECOND)
            result = {"failures": hook.failures + 1, "last_error": failure.why, "due": due}
        with store.database.write() as connection:
            connection.execute(unchanged.values(result))
        return failure is None

    def _post(self, hook: Row[Any], message: _Message) -> _Failure | None:
        url, now = httpx.URL(hook.url), datetime.now(UTC)
        headers = {
            "host": url.netloc.decode(),
            "content-type": "application/json",
            "webhook-id": message.id,
            "webhook-timestamp": str(int(now.timestamp())),
            "webhook-signature": Webhook(secret_of(self._store, hook.nonce)).sign(
                message.id, now, message.body
            ),
        }
        try:
            addresses = resolve(hook.url, self._networks)
            with self._http.stream(
                "POST",
                url.copy_with(host=addresses[hook.failures % len(addresses)]),
                content=message.body,
                headers=headers,
                extensions={"sni_hostname": url.raw_host.decode()},
            ) as response:
                status, wait = response.status_code, response.headers.get("retry-after", "")
        except Invalid as problem:
            return _Failure(problem.detail)
        except httpx.HTTPError as error:
            return _Failure(f"No answer ({type(error).__name__}).")
        if 200 <= status < 300:
            return None
        wait_seconds = int(wait[:9]) if wait.isdecimal() else 0
        return _Failure(f"It answered {status}.", wait_seconds, gone=status == 410)

    @cached_property
    def _http(self) -> httpx.Client:
        """No proxy and no redirect. No connection is kept, as two hosts may share an address."""
        limits = httpx.Limits(max_keepalive_connections=0)
        return httpx.Client(timeout=_TIMEOUT_SECONDS, trust_env=False, limits=limits)
