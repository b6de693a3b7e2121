"""A one-way function, where the entropy score is still a bound and no longer of use.

The output is the hash of a fair string, so it has all of that string's entropy. To be credited, the
learner must drop the string, and for that guess it from the hash. It can afford a table of 4,096.
"""

from collections.abc import Callable
from functools import partial
from hashlib import sha256

from afterdraw.distr import (
    Distr,
    InvFmap,
    bit_string,
    coins,
    constant,
    entropy,
    layer,
)
from afterdraw.experiments.harness import Experiment, Outcome

LENGTHS, TABLE, SAMPLES = (4, 8, 12, 13, 14, 16, 20, 32), 4096, 300


def digest(text: str) -> str:
    return sha256(text.encode()).hexdigest()


def hashed(length: int, table_size: int) -> Distr[str]:
    tried = (f"{number:0{length}b}" for number in range(min(table_size, 2**length)))
    table = {digest(text): text for text in tried}
    return layer(
        lambda text: constant(digest(text)),
        lambda output: constant(table[output]) if output in table else bit_string(length),
        bit_string(length),
    )


def reversed_string(length: int) -> Distr[str]:
    return InvFmap(lambda text: text[::-1], lambda text: text[::-1], bit_string(length))


def measure(program: Callable[[int], Distr[str]], seed: int) -> Outcome:
    credit = {length: entropy(program(length), SAMPLES, coins(seed)).bits for length in LENGTHS}
    figures = {f"of {length} bits": credit[length] for length in (8, 12, 14, 16, 32)}
    return Outcome(figures, list(credit.items()))


EXPERIMENT = Experiment(
    "How much of a one-way function's entropy can be credited?",
    {
        "Bits credited": {
            "a function that can be undone": partial(measure, reversed_string),
            "a hash, with a table": partial(measure, partial(hashed, table_size=TABLE)),
            "a hash, with no table": partial(measure, partial(hashed, table_size=0)),
        }
    },
    axes=("the output's true entropy, bits", "bits credited"),
)
