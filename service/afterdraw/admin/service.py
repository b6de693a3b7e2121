"""One running afterdraw: its store, and the threads that work on it."""

import secrets
import sys
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import partial
from operator import call

from afterdraw import folder
from afterdraw.access.tokens import install_owner, live_tokens
from afterdraw.admin.retention import expire
from afterdraw.background import Worker, each_of
from afterdraw.clock import Clock, system_clock
from afterdraw.db.opening import connect, migrate
from afterdraw.log.keys import load_key
from afterdraw.log.logs import DECISIONS
from afterdraw.log.sequencer import Sequencer
from afterdraw.log.store import Store
from afterdraw.problems import SetupError, Unavailable
from afterdraw.protocol import ProtocolError
from afterdraw.protocol.beacon import load_chain
from afterdraw.reports.monitor import Monitor
from afterdraw.review.requests import queue_requests
from afterdraw.sampling.beacons import BeaconDrawer
from afterdraw.sampling.draws import Randomness, draw_all, local_randomness
from afterdraw.sampling.samples import close_overdue
from afterdraw.settings import Settings
from afterdraw.training.delivery import Deliverer

_DRAW_PAUSE_SECONDS = 0.05  # gathers a busy stream's decisions into few draws
_MONITOR_PAUSE_SECONDS = 0.5
_PUSH_PAUSE_SECONDS = 0.2
_BEACON_SECONDS = 0.5
_EXPIRY_SECONDS = 60
_SWEEP_SECONDS = 1.0


@dataclass(frozen=True)
class Service:
    settings: Settings
    store: Store
    sequencer: Sequencer
    drawer: Worker
    monitor: Worker
    others: list[Worker]
    owner_token: str

    @contextmanager
    def running(self) -> Iterator[None]:
        """On the way out, what was accepted is committed and what was committed is drawn."""
        parts: list[Sequencer | Worker] = [self.sequencer, self.drawer, self.monitor, *self.others]
        threads = []
        for part in parts:
            name = f"afterdraw {type(part).__name__.lower()}"
            threads.append(threading.Thread(target=part.run, name=name, daemon=True))
        for thread in threads:
            thread.start()
        try:
            yield
        finally:
            for part, thread in zip(parts, threads, strict=True):
                part.stop()
                thread.join()


@contextmanager
def open_service(
    settings: Settings, clock: Clock = system_clock, randomness: Randomness = local_randomness
) -> Iterator[Service]:
    """Migrate the database and check the key. Nothing runs until `Service.running`."""
    sys.set_int_max_str_digits(settings.max_digits)
    try:
        settings.data.mkdir(0o700, parents=True, exist_ok=True)
        owner_token = _owner_token(settings)
        chain = load_chain(settings.beacon_chain)
        database = connect(settings)
    except ProtocolError as error:
        raise SetupError(f"AFTERDRAW_BEACON_CHAIN: {error}.") from None
    except OSError as error:
        raise SetupError(f"Cannot use the data folder {settings.data}: {error.strerror}.") from None
    with closing(database):
        try:
            migrate(database)
            store = Store(database, load_key(database, settings.data / folder.SIGNING_KEY), clock)
            install_owner(store, owner_token)
        except Unavailable as problem:
            raise SetupError(f"Cannot open the database: {problem.__cause__}") from None
        drawer = Worker(partial(_draw, store, randomness), _DRAW_PAUSE_SECONDS, _SWEEP_SECONDS)
        monitor = Worker(Monitor(store).look, _MONITOR_PAUSE_SECONDS, _SWEEP_SECONDS)
        store.listeners.append(lambda _, kind: (drawer if kind is DECISIONS else monitor).wake())
        deliverer = Deliverer(store, settings.webhook_networks)
        pusher = Worker(deliverer.look, _PUSH_PAUSE_SECONDS, _SWEEP_SECONDS)
        store.listeners.append(lambda _, kind: None if kind is DECISIONS else pusher.wake())
        beacons = BeaconDrawer(store, chain, settings.beacon_url, settings.beacon_margin_seconds)
        others = [
            pusher,
            Worker(beacons.look, 0, _BEACON_SECONDS),
            Worker(partial(close_overdue, store), 0, _SWEEP_SECONDS),
            Worker(database.evict_hung, 0, _SWEEP_SECONDS),
            Worker(partial(expire, store), 0, _EXPIRY_SECONDS),
        ]
        sequencer = Sequencer(store, live_tokens)
        with closing(deliverer):
            yield Service(settings, store, sequencer, drawer, monitor, others, owner_token)


def _draw(store: Store, randomness: Randomness) -> None:
    each_of([partial(draw_all, store, randomness), partial(queue_requests, store)], call)


def _owner_token(settings: Settings) -> str:
    if settings.owner_token is not None:
        return settings.owner_token.get_secret_value()
    path = settings.data / folder.OWNER_TOKEN
    token = folder.keep_secret(path, f"ad_{secrets.token_hex(24)}\n".encode()).strip()
    if len(token) < 32 or not token.isascii():
        raise SetupError(f"{path} does not hold a token. Delete the file to get a new one.")
    return token.decode()
