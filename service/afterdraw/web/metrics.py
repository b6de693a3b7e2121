"""Prometheus metrics. Those of requests are this server's; those of streams are the database's."""

import logging
from collections.abc import Iterator
from functools import cache

from prometheus_client import CollectorRegistry, Histogram, ProcessCollector, generate_latest
from prometheus_client.core import GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from afterdraw import journal
from afterdraw.clock import SECOND
from afterdraw.log.store import Store
from afterdraw.reports.alarms import open_counts
from afterdraw.reports.status import Status, every_stream
from afterdraw.web.room import Room

_SECONDS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1, 5, 30)


class Metrics(Collector):
    def __init__(self, store: Store, room: Room) -> None:
        self._store, self._room = store, room
        self._registry = CollectorRegistry()
        self._registry.register(self)
        ProcessCollector(registry=self._registry)
        requests = Histogram(
            "afterdraw_request_seconds",
            "Until the reply began.",
            ["route", "status"],
            buckets=_SECONDS,
            registry=self._registry,
        )
        self._requests = cache(requests.labels)

    def observe(self, route: str, status: int, seconds: float) -> None:
        """`route` is a template, so it holds no id and no sign-in code."""
        self._requests(route, status).observe(seconds)
        if journal.logger.isEnabledFor(logging.INFO):
            journal.note(
                logging.INFO, "Request", route=route, status=status, ms=round(seconds * 1e3, 1)
            )

    def collect(self) -> Iterator[Metric]:
        yield GaugeMetricFamily("afterdraw_held_bytes", "Of requests under way.", self._room.held)
        meanings = {name: field.description for name, field in Status.model_fields.items()} | {
            "oldest_task_seconds": "How long the oldest drawn task has waited.",
            "open_alarms": "Alarms that nobody has acknowledged.",
        }
        families = {
            name: GaugeMetricFamily(f"afterdraw_{name}", str(meaning), labels=["stream"])
            for name, meaning in meanings.items()
        }
        alarms, now = open_counts(self._store), self._store.clock()
        for name, (status, oldest) in every_stream(self._store).items():
            values = dict(status, open_alarms=alarms.get(name, 0))
            values["oldest_task_seconds"] = (now - (oldest or now)) / SECOND
            for key, family in families.items():
                family.add_metric([name], values[key])
        yield from families.values()

    def text(self) -> bytes:
        return generate_latest(self._registry)
