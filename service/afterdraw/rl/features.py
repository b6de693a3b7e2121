"""Features that need only an environment's spaces."""

from functools import partial
from itertools import combinations_with_replacement
from typing import Any

import numpy as np
from gymnasium import Space, spaces

from afterdraw.rl.episodes import Episode
from afterdraw.rl.estimator import Features
from afterdraw.stats import Floats

_ONE_STATE = 0.1
"""The scale of a feature for one state: a reward is first put down to causes that states share."""
_MOST_CROSSED = 30
"""Wider rows are not multiplied out: the estimator's work is the cube of their length."""
_WIDEST = 4000


class Products:
    """Every product of up to `degree` columns, the empty one included."""

    def __init__(self, columns: int, degree: int) -> None:
        self._factors = np.array(list(combinations_with_replacement(range(columns + 1), degree))).T

    def __len__(self) -> int:
        return len(self._factors.T)

    def __call__(self, rows: Floats) -> Floats:
        padded = np.vstack([np.ones(len(rows)), rows.T])
        products: Floats = padded[self._factors].prod(axis=0).T
        return products


def scaling(box: spaces.Box) -> tuple[Floats, Floats]:
    """The middle of each range, and half its width. An endless range is left as it is."""
    low, high = box.low.ravel().astype(float), box.high.ravel().astype(float)
    bounded = (low > -1e30) & (high < 1e30) & (low < high)
    low, high = np.where(bounded, low, -1), np.where(bounded, high, 1)
    return (low + high) / 2, (high - low) / 2


def encode(space: Space[Any], values: Any) -> Floats:
    """A row for each value: one-hot if discrete, and from -1 to 1 where a box has bounds."""
    if isinstance(space, spaces.Discrete):
        rows = np.zeros((len(values), space.n))
        rows[np.arange(len(values)), np.subtract(values, space.start)] = 1
        return rows
    if not isinstance(space, spaces.Box):
        return np.array([spaces.flatten(space, value) for value in values], dtype=float)
    middle, reach = scaling(space)
    scaled: Floats = (np.reshape(values, (len(values), -1)) - middle) / reach
    return scaled


def general_features(observations: Space[Any], actions: Space[Any]) -> Features:
    """Whether the step ended the episode, and then what suits the observations.

    For `Discrete` ones: the action, the action if it changed nothing, and the state that it led to.
    For others: the observation, the action, and their products in pairs.
    """
    width = spaces.flatdim(observations) + spaces.flatdim(actions)
    if width > _WIDEST:
        raise ValueError(f"These spaces flatten to {width:,} numbers. Write features of your own.")
    products = Products(width, 2 if width <= _MOST_CROSSED else 1)
    return partial(_general, observations, actions, products)


def _general(
    observations: Space[Any], actions: Space[Any], products: Products, episode: Episode
) -> Floats:
    done = encode(actions, episode.actions)
    ended = np.zeros(len(episode))
    ended[-1] = episode.terminated
    if not isinstance(observations, spaces.Discrete):
        seen = encode(observations, episode.observations[:-1])
        return np.column_stack([ended, products(np.hstack([seen, done]))])
    stayed = np.diff(episode.observations)[:, None] == 0
    reached = _ONE_STATE * encode(observations, episode.observations[1:])
    return np.column_stack([ended, np.ones(len(episode)), done, done * stayed, reached])
