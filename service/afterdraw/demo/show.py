"""Running the cast against a server, and telling the visitor what happens."""

import os
import sys
import threading
import time
import webbrowser
from contextlib import ExitStack
from itertools import count, cycle, islice
from typing import Any

from rich.console import Console

from afterdraw.client import Client
from afterdraw.demo.cast import Classifier, Learner, SimulatedRater, Trainer
from afterdraw.demo.world import Truth, World

STREAM = "digits"

_RATE = 0.1
_STEP = 50  # decisions
_STEP_SECONDS = 0.2
_REPORT_EVERY = 500
_WATCH_FROM = 2500  # until then the learner is known to be poor
_CHANGE_AT = 7000
_LEFT_FOR_VISITOR = 2
_SETTINGS = {
    "name": STREAM,
    "rate": _RATE,
    "lease_seconds": 30,
    "alarms": {"tolerance": None, "proxy_gap": None},
    "rubric": {
        "guidelines": "The input is a handwritten digit, and the output is how the classifier "
        "read it. If it is wrong, type the right digit as the correction.",
        "questions": [
            {"name": "good", "type": "binary", "prompt": "Did it read the digit rightly?"},
            {"name": "correction", "type": "correction", "prompt": "The right digit"},
        ],
    },
}
_INTRODUCTION = f"""\
A classifier reads handwritten digits, starting from no knowledge. Every answer is
committed, {_RATE:.0%} are then drawn for review, and it learns from those alone.
Simulated raters do most of the reviews. Watch the dashboard, and rate some yourself:

  [bold]{{link}}[/]

Ctrl-C stops the demo and deletes its data.

[bold]decisions   labels   true accuracy[/]"""


def run_show(url: str, owner_token: str, truth: Truth, decisions: int | None) -> None:
    """Run until interrupted, or flat out for a number of decisions."""
    console = Console(highlight=False, soft_wrap=True)
    os.environ["no_proxy"] = "*"  # the demo speaks only to its own server
    with ExitStack() as stack:
        owner = stack.enter_context(Client(STREAM, url, owner_token))

        def grant(path: str, name: str, *roles: str) -> Any:
            return owner.call("POST", path, {"name": name, "roles": roles, "streams": [STREAM]})

        def client_for(name: str, role: str) -> Client:
            return stack.enter_context(
                Client(STREAM, url, grant("/v1/tokens", name, role)["token"])
            )

        owner.call("POST", "/v1/streams", _SETTINGS)
        world, classifier = World(seed=0), Classifier()
        learner = Learner(client_for("digit reader", "learner"), classifier)
        trainer = Trainer(client_for("trainer", "trainer"), classifier)
        clients = [client_for(f"simulated rater {n}", "rater") for n in (1, 2)]
        raters = cycle(SimulatedRater(client, world.digit_in) for client in clients)
        link = grant("/v1/invites", "visitor", "owner", "rater")["link"]
        console.print(_INTRODUCTION.format(link=link))
        if decisions is None:
            _open_in_browser(link)

        change_at, alarms_told = _CHANGE_AT if decisions is None else decisions // 2, 0
        for made in count(_STEP, _STEP):
            inputs = world.sample(_STEP)
            for shown, (index, digit) in zip(inputs, learner.decide(inputs), strict=True):
                truth.note(index, digit == world.digit_in(shown))
            time.sleep(_STEP_SECONDS if decisions is None else 0)
            while (status := owner.call("GET", "status"))["undrawn"]:
                time.sleep(0.01)
            for rater in islice(raters, max(0, status["pending"] - _LEFT_FOR_VISITOR)):
                rater.rate()
            trainer.catch_up()

            finished = decisions is not None and made >= decisions
            if made % _REPORT_EVERY == 0 or finished:
                accuracy = truth.mean(index + 1 - _REPORT_EVERY, index + 1) or 0
                console.print(_progress(made, trainer.labels, accuracy))
                for alarm in owner.call("GET", "alarms")["alarms"][::-1]:
                    if alarm["id"] > alarms_told:
                        console.print(f"[bold red]Alarm ({alarm['kind']}):[/] {alarm['summary']}")
                        alarms_told = alarm["id"]
            if finished:
                console.print("That was the last. Without --decisions it runs on, and relearns.")
                return
            if made == _WATCH_FROM:
                owner.call("PATCH", "", {"alarms": {"tolerance": 0.2, "proxy_gap": 0.15}})
            if made >= change_at and not world.inverted:
                world.inverted = True
                console.print(
                    "[yellow]The images turn white on black. Nobody tells the learner.[/]"
                )


def _open_in_browser(link: str) -> None:
    """Only where there is a screen: a text browser would take over the terminal."""
    if sys.platform == "darwin" or os.environ.keys() & {"DISPLAY", "WAYLAND_DISPLAY"}:
        threading.Thread(target=webbrowser.open, args=[link], daemon=True).start()


def _progress(decisions: int, labels: int, accuracy: float) -> str:
    bar = f"[{'green' if accuracy >= 0.8 else 'red'}]{'#' * round(accuracy * 40)}[/]"
    return f"{decisions:>9,}{labels:>9,}{accuracy:>8.0%}  {bar}"
