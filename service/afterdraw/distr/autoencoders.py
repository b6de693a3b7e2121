"""Stacked one-layer networks on bit strings, with inverses that can be fitted."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from afterdraw.distr.building import bit_string, layer
from afterdraw.distr.programs import Distr
from afterdraw.distr.running import Coin, sample
from afterdraw.stats import Floats

_NEWTON_STEPS = 12
_SUREST = 30  # in logits, so that no inverse rules anything out


def _signs(texts: Sequence[str]) -> Floats:
    """A row for each, of -1 and 1, and a last 1 for the bias."""
    return np.array([[1.0 if bit == "1" else -1.0 for bit in text + "1"] for text in texts])


def _chances(logits: Floats) -> Floats:
    return np.asarray(1 / (1 + np.exp(-logits.clip(-_SUREST, _SUREST))))


@dataclass(frozen=True, eq=False)
class Network:
    """From a bit string to independent bits. `weights` has a row an input, and then the biases."""

    weights: Floats

    def __call__(self, text: str) -> Distr[str]:
        if len(text) != (inputs := len(self.weights) - 1):
            raise ValueError(
                f"This network takes {inputs} bits, not {len(text)}. Its last row is the biases."
            )
        chances = _chances(_signs([text])[0] @ self.weights).tolist()
        return bit_string(len(chances), lambda before: chances[len(before)])

    @classmethod
    def fitted(cls, inputs: Sequence[str], outputs: Sequence[str]) -> Self:
        """By logistic regression with a unit prior."""
        rows, bits = _signs(inputs), _signs(outputs)[:, :-1] > 0
        weights, prior = np.zeros((bits.shape[1], rows.shape[1])), np.eye(rows.shape[1])
        for own, wanted in zip(weights, bits.T, strict=True):
            for _ in range(_NEWTON_STEPS):
                guess = _chances(rows @ own)
                curvature = (rows.T * guess * (1 - guess)) @ rows + prior
                own += np.linalg.solve(curvature, rows.T @ (wanted - guess) - own)
        return cls(weights.T)


class Autoencoder:
    """`source` through each network in turn. Until `fit`, each inverse guesses at random."""

    def __init__(self, source: Distr[str], networks: Sequence[Network]) -> None:
        self.source, self.networks = source, networks
        shapes = (network.weights.shape for network in networks)
        self.inverses = [Network(np.zeros((outs + 1, ins - 1))) for ins, outs in shapes]

    @property
    def program(self) -> Distr[str]:
        program = self.source
        for network, inverse in zip(self.networks, self.inverses, strict=True):
            program = layer(network, inverse, program)
        return program

    def fit(self, samples: int = 2000, coin: Coin | None = None) -> None:
        """Teach each inverse what its layer's input was. The distribution does not change."""
        inputs = [sample(self.source, coin).value for _ in range(samples)]
        for place, network in enumerate(self.networks):
            outputs = [sample(network(text), coin).value for text in inputs]
            self.inverses[place], inputs = Network.fitted(outputs, inputs), outputs
