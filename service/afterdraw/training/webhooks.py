"""A stream's webhooks. `delivery` sends to them."""

import hmac
import os
import socket
from base64 import b64encode
from collections.abc import Sequence
from ipaddress import IPv4Network, IPv6Network, ip_address
from typing import Any, Literal

import httpx
from pydantic import Field
from sqlalchemy import Connection, Row, case, delete, insert, select, update

from afterdraw.db.tables import webhooks
from afterdraw.log.logs import OVERSIGHT
from afterdraw.log.store import Store
from afterdraw.log.stream import Stream
from afterdraw.problems import Invalid, NotFound
from afterdraw.reports import alarms
from afterdraw.shapes import Shape
from afterdraw.training.addresses import refusal
from afterdraw.training.consumers import lag_behind
from afterdraw.training.cursors import position_of

Networks = Sequence[IPv4Network | IPv6Network]
EventName = Literal["labels", "alarms"]

_MOST = 10


class NewWebhook(Shape):
    url: str = Field(pattern=r"^https?://[!-~]+$", max_length=2000)
    events: list[EventName] = Field(["labels", "alarms"], min_length=1)
    after: str | None = Field(None, description="A label cursor to start from. By default, now.")


class Webhook(Shape):
    id: int
    url: str
    events: list[str]
    lag: int = Field(description="Label events not yet delivered.")
    failures: int = Field(description="Attempts that have failed in a row.")
    last_error: str | None
    disabled: bool = Field(description="The endpoint answered 410, and is called no more.")


def resolve(url: str, networks: Networks) -> list[str]:
    """The host's addresses. Connect to one of these: a second look-up could give another."""
    try:
        parsed = httpx.URL(url)
        found = socket.getaddrinfo(parsed.raw_host, parsed.port, type=socket.SOCK_STREAM)
    except (httpx.InvalidURL, OSError, OverflowError, UnicodeError):
        raise Invalid("`url` does not name a host that can be found.", field="url") from None
    addresses = [str(address[0]) for *_, address in found]
    for address in addresses:
        if reason := refusal(ip_address(address), networks):
            raise Invalid(f"`url` leads to {reason}.", field="url")
    return addresses


def secret_of(store: Store, nonce: bytes) -> str:
    """It comes from the signing key, so the database alone does not give it."""
    secret = hmac.digest(store.key.private_bytes_raw(), b"webhook" + nonce, "sha256")
    return "whsec_" + b64encode(secret).decode()


def create_webhook(
    store: Store, stream: Stream, new: NewWebhook, networks: Networks
) -> tuple[int, str]:
    """Its id and its secret. A repeat gets the same, so that a retry does not push twice."""
    resolve(new.url, networks)
    nonce, events = os.urandom(16), " ".join(sorted(set(new.events)))
    with store.transaction() as transaction:
        connection, log = transaction.connection, transaction.log(stream, OVERSIGHT)
        same = select(webhooks).filter_by(stream_id=stream.id, url=new.url, events=events)
        if found := connection.execute(same).first():
            return found.number, secret_of(store, found.nonce)
        taken = connection.scalars(select(webhooks.c.number).filter_by(stream_id=stream.id)).all()
        if len(taken) == _MOST:
            raise Invalid(f"A stream has at most {_MOST} webhooks. Delete one first.")
        position = log.size
        if new.after is not None:
            position = position_of(connection, stream, OVERSIGHT, new.after)
        statement = insert(webhooks).values(
            stream_id=stream.id,
            number=(number := max(taken, default=0) + 1),
            url=new.url,
            events=events,
            nonce=nonce,
            position=position,
            last_alarm=alarms.last_number(connection, stream),
            failures=0,
            due=0,
        )
        connection.execute(statement)
    return number, secret_of(store, nonce)


def _describe(connection: Connection, stream: Stream, row: Row[Any]) -> Webhook:
    return Webhook(
        id=row.number,
        url=row.url,
        events=row.events.split(),
        lag=lag_behind(connection, stream, row.position) if "labels" in row.events else 0,
        failures=row.failures,
        last_error=row.last_error,
        disabled=row.due is None,
    )


def list_webhooks(connection: Connection, stream: Stream) -> list[Webhook]:
    query = select(webhooks).filter_by(stream_id=stream.id).order_by(webhooks.c.number)
    return [_describe(connection, stream, row) for row in connection.execute(query).all()]


def _unknown(number: int) -> NotFound:
    return NotFound(f"This stream has no webhook {number}.", field="id")


def retry_webhook(store: Store, stream: Stream, number: int) -> None:
    """Try a failing or disabled one again now, from where it stopped."""
    this = update(webhooks).filter_by(stream_id=stream.id, number=number)
    with store.database.write() as connection:
        due = case((webhooks.c.failures > 0, 0), else_=webhooks.c.due)
        if not connection.execute(this.values(due=due)).rowcount:
            raise _unknown(number)


def delete_webhook(store: Store, stream: Stream, number: int) -> None:
    with store.database.write() as connection:
        remove = delete(webhooks).filter_by(stream_id=stream.id, number=number)
        if not connection.execute(remove).rowcount:
            raise _unknown(number)
