"""Calls in which the service makes the choice."""

from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

from afterdraw.client.calls import Call, Calls
from afterdraw.client.encoding import Encoded
from afterdraw.client.errors import Refused

if TYPE_CHECKING:
    from afterdraw.distr import Distr

T = TypeVar("T")


class Sample(NamedTuple):
    id: str
    position: int
    """The decision's `index` in its log."""
    output: str
    log2_probability: float
    entropy_bits: float
    kl_bits: float
    abandoned: bool
    checkpoint: str


def _sample(reply: dict[str, Any]) -> Sample:
    reply["position"] = reply["index"]
    return Sample._make(reply[name] for name in Sample._fields)


def _offer(calls: Calls, path: str, offer: Encoded) -> Call[Any]:
    """What is past a limit is cut, as in a decision."""
    while True:
        try:
            return (yield from calls.send("POST", path, offer.body))
        except Refused as refusal:
            if not (cut := offer.cut(refusal.problem)):
                raise
            offer = cut


def sample(calls: Calls, offer: Encoded) -> Call[Sample]:
    return _sample((yield from _offer(calls, "samples", offer)))


def run_program(calls: Calls, program: "Distr[T]", offer: Encoded) -> Call[tuple[T, Sample]]:
    from afterdraw.distr.programs import checked  # loads numpy
    from afterdraw.distr.running import flips

    steps, position = flips(checked(program).sampling()), 0
    string = yield from _offer(calls, "strings", offer)
    try:
        chance = next(steps)
        while True:
            wanted = string | {"position": position, "probability": chance}
            reply = yield from calls.send("POST", "strings/bits", wanted)
            chance, position = steps.send(reply["bit"]), position + 1
    except StopIteration as done:
        value: T = done.value[0]
    return value, _sample((yield from calls.send("POST", "strings/end", string)))
