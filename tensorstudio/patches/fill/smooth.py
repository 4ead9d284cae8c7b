"""The smooth first guess from which the passes start."""

from functools import reduce

import numpy as np

from tensorstudio.data.dataset import Array
from tensorstudio.numerics import Box
from tensorstudio.numerics.pyramid import Level
from tensorstudio.patches.fill import tuned


def smooth_fill(level: Level, coarser: Level, box: Box, colour: bool) -> Array:
    """Return a planar box of `level`: the coarser estimate, corrected twice by its known errors."""
    given, known = planar(level.values[box]), planar(level.known[box])
    estimate, seen = planar(coarser.enlarged(box)), known.astype(given.dtype)
    axes = [axis + 1 for axis in range(3) if coarser.factors[axis] > 1]
    for blur in (_binomial, _cross):
        estimate += blur((given - estimate) * seen, axes) / (blur(seen, axes) + tuned.FADE)
    estimate = np.where(known, given, estimate)
    if colour and (known != known[0]).any():
        # Hue changes more slowly than brightness, so a known channel lends its detail to a missing one.
        weights = _binomial(np.ones_like(seen[:1]), axes)
        for _ in range(tuned.HUE_ROUNDS):
            grey = estimate.mean(0)
            estimate = np.where(known, given, grey + _binomial(estimate - grey, axes) / weights)
    return estimate


def planar(stack: Array) -> Array:
    """Return a copy of a stack with the axes (channel, depth, y, x)."""
    return np.moveaxis(stack, -1, 0).copy()


def _add_neighbours(array: Array, axis: int, out: Array) -> Array:
    """Three times as quick as `scipy.ndimage.convolve1d`, which works in float64."""
    lined, sums = array.swapaxes(0, axis), out.swapaxes(0, axis)
    sums[1:] += lined[:-1]
    sums[:-1] += lined[1:]
    return out


def _binomial(array: Array, axes: list[int]) -> Array:
    return reduce(lambda each, axis: _add_neighbours(each, axis, 2 * each), 2 * axes, array) / 4 ** len(axes)


def _cross(array: Array, axes: list[int]) -> Array:
    return reduce(lambda out, axis: _add_neighbours(array, axis, out), axes, 4 * array)
