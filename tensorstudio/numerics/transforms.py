"""Orthonormal bases, each as a float32 matrix of rows with the mean first."""

from functools import cache

import numpy as np

from tensorstudio.numerics import Array


def _normalised(rows: Array) -> Array:
    return (rows / np.linalg.norm(rows, axis=1, keepdims=True)).astype(np.float32)


_OPPONENT = _normalised(np.array([[1, 1, 1], [1, 0, -1], [1, -2, 1]]))


def frequencies(size: int) -> Array:
    """Return the frequency of each cosine, in radians a sample."""
    return np.pi * np.arange(size) / size


@cache
def cosines(size: int) -> Array:
    return _normalised(np.cos(np.outer(frequencies(size), np.arange(size) + 0.5)))


@cache
def haar(size: int) -> Array:
    """Each row after the mean sets one half of a run against the other, down to neighbours."""
    rows, runs = [np.ones(size)], [(0, size)]
    for start, stop in runs:
        if (middle := (start + stop) // 2) > start:
            rows.append(row := np.zeros(size))
            row[start:middle], row[middle:stop] = stop - middle, start - middle
            runs += [(start, middle), (middle, stop)]
    return _normalised(np.array(rows))


def channel_basis(stack: Array, colour: bool) -> Array:
    """Return the opponent colours, or else the principal components of the channels, strongest first."""
    if colour:
        return _OPPONENT
    places = np.random.default_rng(0).integers(stack.shape[:3], size=(10_000, 3))
    values = stack[tuple(places.T)].astype(np.float64)
    values -= values.mean(0)
    return np.linalg.eigh(values.T @ values)[1][:, ::-1].T.astype(np.float32)
