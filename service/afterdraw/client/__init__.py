"""Clients for learners, raters and trainers. They need no server code."""

from afterdraw.client.calls import Batch, Receipt
from afterdraw.client.clients import AsyncClient, Client
from afterdraw.client.errors import (
    AfterdrawError,
    BufferFull,
    CannotEvaluate,
    Disproved,
    NotRecorded,
    Refused,
    Unreachable,
)
from afterdraw.client.evaluation import Evaluation
from afterdraw.client.recorder import Recorder
from afterdraw.client.sampling import Sample

__all__ = [
    "AfterdrawError",
    "AsyncClient",
    "Batch",
    "BufferFull",
    "CannotEvaluate",
    "Client",
    "Disproved",
    "Evaluation",
    "NotRecorded",
    "Receipt",
    "Recorder",
    "Refused",
    "Sample",
    "Unreachable",
]
