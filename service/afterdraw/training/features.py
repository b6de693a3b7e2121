"""A decision as hashed features: its words and numbers, the proxy, and input crossed with output.

The crosses let a linear model learn that an answer is good only for its question.
"""

import math
import re
from collections.abc import Iterator
from itertools import islice
from typing import Any, NamedTuple
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from afterdraw import jsontext

COLUMNS = 2**20

_WORD = re.compile(r"[^\W\u3040-\u9fff]+|\w")  # scripts without spaces go character by character
_TERMS = 200  # of each side
_CROSSED_OUTPUT = 16
_CROSSES = 600
_TEXT = 2000  # characters of one string
_PATH = 200  # and of the keys that lead to a number


class Features(NamedTuple):
    columns: NDArray[np.int32]
    """In order, each once."""
    values: NDArray[np.float32]


def _terms(value: Any, path: str, backwards: bool) -> Iterator[tuple[str, float]]:
    """An input is read from its end, where a conversation's latest words are."""
    if isinstance(value, dict | list):
        keys = value.keys() if isinstance(value, dict) else range(len(value))
        for key in reversed(keys) if backwards else keys:
            yield from _terms(value[key], f"{path}/{key}"[-_PATH:], backwards)
    elif isinstance(value, str):
        if not value.startswith("data:"):
            words = _WORD.findall((value[-_TEXT:] if backwards else value[:_TEXT]).lower())
            yield from ((word, 1.0) for word in (words[::-1] if backwards else words))
    else:
        if not isinstance(value, float) and not (backwards and path and type(value) is int):
            yield f"{path}={str(value)[:20]}", 1.0  # it may name a class
        if type(value) in (int, float) and 0 < abs(value) < 1e300:
            yield path, math.copysign(math.log1p(abs(value)), value)


def _side(value: Any, is_input: bool) -> tuple[NDArray[np.int64], NDArray[np.float64]]:
    terms = dict(islice(_terms(value, "", is_input), _TERMS))
    hashes = [crc32(jsontext.to_bytes(term), is_input) for term in terms]
    return np.array(hashes, np.int64), np.array(list(terms.values()), np.float64)


def _at_most_unit(values: NDArray[np.float64]) -> NDArray[np.float64]:
    return values / max(math.sqrt(values @ values), 1)


def features(input: Any, output: Any, proxy: float | None) -> Features:
    (in_hashes, in_values), (out_hashes, out_values) = _side(input, True), _side(output, False)
    outs = min(len(out_hashes), _CROSSED_OUTPUT)
    ins = _CROSSES // max(outs, 1)
    crossed = ((in_hashes[:ins, None] >> 1) * 40503 + out_hashes[:outs]) >> 3
    crosses = np.outer(in_values[:ins], out_values[:outs]).ravel()
    columns = np.concatenate([in_hashes, out_hashes, crossed.ravel()]) % (COLUMNS - 1) + 1
    values = [_at_most_unit(in_values) / 2, _at_most_unit(out_values) / 2, _at_most_unit(crosses)]
    every = np.concatenate([*values, [0 if proxy is None else 2 * proxy - 1]])
    distinct, places = np.unique(np.append(columns, 0), return_inverse=True)
    return Features(distinct.astype(np.int32), np.bincount(places, every).astype(np.float32))
