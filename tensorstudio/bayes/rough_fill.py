"""A quick, smooth first guess at the gaps, however wide."""

from collections.abc import Generator, Sequence

import numpy as np

from tensorstudio.bayes.multilinear import Array


def rough_fill(values: Array, known: Array, axes: Sequence[int]) -> Generator[None, None, Array]:
    """Fill each gap from the nearest known values along `axes`, by a pyramid of weighted means.

    `values` are zero in the gaps, and `known` is one or zero.
    """
    if known.all():
        return values
    guess = yield from _local_mean(values, known, axes)
    return np.where(known > 0, values, guess)


def _local_mean(sums: Array, weights: Array, axes: Sequence[int]) -> Generator[None, None, Array]:
    axes = [axis for axis in axes if sums.shape[axis] > 1]
    if not axes:
        overall = sums.sum() / weights.sum()
        return np.divide(sums, weights, out=np.full_like(sums, overall), where=weights > 0)
    coarse_sums, coarse_weights = sums, weights
    for axis in axes:
        coarse_sums, coarse_weights = _halve(coarse_sums, axis), _halve(coarse_weights, axis)
        yield
    guess = yield from _local_mean(coarse_sums, coarse_weights, axes)
    for axis in axes:
        guess = _double(guess, axis, sums.shape[axis])
        yield
    # The coarser level counts as a fraction of one known value.
    return (sums + 0.25 * guess) / (weights + 0.25)


def _halve(tensor: Array, axis: int) -> Array:
    tensor = np.moveaxis(tensor, axis, 0)
    pairs = tensor[::2].copy("K")
    pairs[: len(tensor) // 2] += tensor[1::2]
    return np.moveaxis(pairs, 0, axis)


def _double(tensor: Array, axis: int, size: int) -> Array:
    nearest = np.arange(size) // 2
    other = (nearest + np.where(np.arange(size) % 2, 1, -1)).clip(0, tensor.shape[axis] - 1)
    return 0.75 * tensor.take(nearest, axis) + 0.25 * tensor.take(other, axis)
