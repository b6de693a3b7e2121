"""Which decisions a seed selects."""

import math
from fractions import Fraction
from functools import lru_cache
from hashlib import sha256

import numpy as np
from cryptography.hazmat.primitives.ciphers import Cipher
from cryptography.hazmat.primitives.ciphers.algorithms import ChaCha20
from numpy.typing import NDArray

from afterdraw.protocol.entries import Draw

SEED_SIZE = 32
_WORDS = 2**64


@lru_cache(maxsize=1024)
def threshold_for(rate: float) -> int:
    """The smallest threshold whose probability is at least `rate`, in exact arithmetic."""
    if not 0 < rate <= 1:
        raise ValueError("a rate is above 0 and at most 1")
    return math.ceil(Fraction(rate) * _WORDS) - 1


def probability_of(threshold: int) -> float:
    return (threshold + 1) / _WORDS


def draw_key(draw: Draw) -> bytes:
    cited = draw.start.to_bytes(8) + draw.end.to_bytes(8) + draw.root
    return sha256(b"afterdraw draw v1\n" + cited + draw.seed).digest()


def draw_words(draw: Draw) -> NDArray[np.uint64]:
    """One 64-bit word for each entry in the draw's range."""
    cipher = Cipher(ChaCha20(draw_key(draw), bytes(16)), mode=None).encryptor()
    return np.frombuffer(cipher.update(bytes(8 * (draw.end - draw.start))), ">u8")


def select(
    draw: Draw, indices: NDArray[np.intp], thresholds: NDArray[np.uint64]
) -> NDArray[np.bool_]:
    """For the decisions at these log indices, whether the draw selects each."""
    return draw_words(draw)[indices - draw.start] <= thresholds
