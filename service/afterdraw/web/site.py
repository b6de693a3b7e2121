"""What the routes share beyond the service itself."""

import asyncio
from collections.abc import Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from hashlib import sha256
from typing import TypeVar

from starlette.requests import Request

from afterdraw.access.roles import Token
from afterdraw.access.tokens import hash_secret
from afterdraw.admin.service import Service
from afterdraw.training.rewards import reward_models
from afterdraw.web.metrics import Metrics
from afterdraw.web.room import Room
from afterdraw.web.watch import Watch

T = TypeVar("T")

_MOST_LEARNERS = 10_000


class Site:
    def __init__(self, service: Service) -> None:
        self.known_truth: dict[str, Callable[[int, int], float | None]] = {}
        """For the demo's stream: the true mean score of a range of its decision log."""
        self.service, self.store, self.settings = service, service.store, service.settings
        self.root = service.settings.path_prefix
        self.owner_hash = hash_secret(service.owner_token)
        self.known_learners: dict[bytes, Token] = {}
        """By the hash of the Authorization header. The sequencer checks each for revocation."""
        self.reward_model = reward_models(self.store)
        self.room = Room(self.settings.max_queue_bytes)
        self.metrics = Metrics(self.store, self.room)
        self._parser = ThreadPoolExecutor(1, "afterdraw parser")
        self.watch = Watch()
        self.store.listeners.append(self.watch.notify)
        # Browsers share cookies between ports, so two services on one host need two names.
        public_key = self.store.key.public_key().public_bytes_raw()
        self.cookie = f"afterdraw_{sha256(public_key).hexdigest()[:8]}"

    def remember_learner(self, key: bytes, token: Token) -> None:
        if len(self.known_learners) >= _MOST_LEARNERS:  # one header has many spellings
            self.known_learners.clear()
        self.known_learners[key] = token

    def parse(self, work: Callable[..., T], *arguments: object) -> Awaitable[T]:
        """One at a time, since JSON can take many times its size, and on a thread of its own."""
        return asyncio.wrap_future(self._parser.submit(work, *arguments))

    def url(self, request: Request) -> str:
        """The address that people use to reach this service."""
        return (self.settings.public_url or str(request.base_url)).rstrip("/")


def site_of(request: Request) -> Site:
    site: Site = request.scope["afterdraw.site"]
    return site
