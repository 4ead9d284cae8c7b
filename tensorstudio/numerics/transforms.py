"""Orthonormal bases, each a matrix of rows with the mean first, in float32 unless asked otherwise."""

from functools import cache

import numpy as np
from numpy.typing import DTypeLike

from tensorstudio.data.dataset import Array, read_only


def _normalised(rows: Array) -> Array:
    return (rows / np.linalg.norm(rows, axis=1, keepdims=True)).astype(np.float32)


_OPPONENT = _normalised(np.array([[1, 1, 1], [1, 0, -1], [1, -2, 1]]))


def frequencies(size: int) -> Array:
    """Return the frequency of each cosine, in radians a sample."""
    return np.pi * np.arange(size) / size


@cache
def cosines(size: int, dtype: DTypeLike = np.float32) -> Array:
    """Return the matrix of the DCT-II: row k is the cosine with k half waves. It is shared, so read-only."""
    from scipy.fft import dct

    return read_only(dct(np.eye(size), norm="ortho", axis=0).astype(dtype))


@cache
def haar(size: int) -> Array:
    """Return the Haar basis of any size: each row after the mean contrasts the two halves of a run."""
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
