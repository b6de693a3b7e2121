"""Reversible distributions: programs that can be sampled, and whose entropy can be measured."""

from afterdraw.distr.autoencoders import Autoencoder, Network
from afterdraw.distr.building import bit_string, categorical, constant, drop_garbage, layer
from afterdraw.distr.programs import Distr, Flip, InvFmap, NotInvertible, Samp, Unit, Unsamp
from afterdraw.distr.running import Coin, Entropy, Scored, coins, entropy, log_probability, sample

__all__ = [
    "Autoencoder",
    "Coin",
    "Distr",
    "Entropy",
    "Flip",
    "InvFmap",
    "Network",
    "NotInvertible",
    "Samp",
    "Scored",
    "Unit",
    "Unsamp",
    "bit_string",
    "categorical",
    "coins",
    "constant",
    "drop_garbage",
    "entropy",
    "layer",
    "log_probability",
    "sample",
]
