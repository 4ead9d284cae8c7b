"""Halving and enlarging stacks, so that a wide hole becomes a narrow one."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from tensorstudio.numerics import Array, Box, Triple
from tensorstudio.numerics.threads import checkpoint
from tensorstudio.numerics.tiles import cut

_CHUNK = (8, 256, 1024)
_HUE_ROUNDS = 5
_DOUBT = 0.1  # The weight of known values below which a correction fades out.


@dataclass(frozen=True, eq=False)
class Level:
    """A stack (depth, y, x, channel) with gaps. What `values` holds in them is the estimate so far."""

    values: Array
    known: Array
    factors: Triple = (1, 1, 1)  # How many places of the finer level make one here, along each axis.

    @property
    def extent(self) -> Triple:
        return self.values.shape[:3]

    def halved(self, axes: tuple[int, ...]) -> Self:
        """Return the means of the known values in cells of two. A cell is a gap if it has none."""
        factors = tuple(2 if axis in axes else 1 for axis in range(3))
        extent = tuple(-(-length // factor) for length, factor in zip(self.extent, factors, strict=True))
        shape = (*extent, self.values.shape[3])
        values, known = np.empty(shape, self.values.dtype), np.empty(shape, bool)
        for tile in cut(extent, _CHUNK, (0, 0, 0)):
            checkpoint()
            box = tuple(slice(s.start * by, s.stop * by) for s, by in zip(tile.core, factors, strict=True))
            seen = self.known[box]
            total, count = self.values[box] * seen, seen.view(np.uint8)
            for axis in axes:
                total, count = _pair_sums(total, axis), _pair_sums(count, axis)
            values[tile.core], known[tile.core] = total / np.maximum(count, 1), count > 0
        return type(self)(values, known, factors)

    def covers(self, box: Box, between: list[Self]) -> Array:
        """Mark the places of a finer level's box that lie under this level's gaps."""
        factors = np.prod([level.factors for level in (*between, self)], 0)
        return ~self.known[
            np.ix_(*(np.arange(s.start, s.stop) // by for s, by in zip(box, factors, strict=True)))
        ]

    def enlarged(self, box: Box) -> Array:
        """Return a box of the finer level, interpolated linearly, as (channel, depth, y, x)."""
        places = [
            ((np.arange(span.start, span.stop) + 0.5) / factor - 0.5).clip(0, length - 1)
            for span, factor, length in zip(box, self.factors, self.extent, strict=True)
        ]
        part = planar(self.values[tuple(slice(int(at[0]), math.ceil(at[-1]) + 1) for at in places)])
        for axis in (3, 2, 1):
            if self.factors[axis - 1] > 1:
                at = places[axis - 1] - int(places[axis - 1][0])
                below, above = part.take(at.astype(int), axis), part.take(np.ceil(at).astype(int), axis)
                part = below + (above - below) * (at % 1).astype(part.dtype).reshape(-1, *[1] * (3 - axis))
        return part


def pyramid(stack: Level, in_time: bool) -> list[Level]:
    """Return the stack and ever smaller copies, down to one with no gaps. Every channel needs a known value.

    A clip with missing frames is shortened first, since its other frames say more than a blur would.
    """
    levels = [stack]
    while not (last := levels[-1]).known.all():
        axes = tuple(axis for axis in range(3) if last.extent[axis] > 1)
        levels.append(last.halved((0,) if in_time and not last.known.any((1, 2, 3)).all() else axes))
    return levels


def smooth_fill(level: Level, coarser: Level, box: Box, colour: bool) -> Array:
    """Return a planar box of `level`: the coarser estimate, corrected twice by its known errors."""
    given, known = planar(level.values[box]), planar(level.known[box])
    estimate, seen = coarser.enlarged(box), known.astype(given.dtype)
    axes = [axis + 1 for axis in range(3) if coarser.factors[axis] > 1]
    for blur in (_binomial, _cross):
        estimate += blur((given - estimate) * seen, axes) / (blur(seen, axes) + _DOUBT)
    estimate = np.where(known, given, estimate)
    if colour and (known != known[0]).any():
        # Hue changes more slowly than brightness, so a known channel lends its detail to a missing one.
        weights = _binomial(np.ones_like(seen[:1]), axes)
        for _ in range(_HUE_ROUNDS):
            grey = estimate.mean(0)
            estimate = np.where(known, given, grey + _binomial(estimate - grey, axes) / weights)
    return estimate


def _neighbour_sums(array: Array, axis: int, out: Array) -> Array:
    lined, sums = array.swapaxes(0, axis), out.swapaxes(0, axis)
    sums[1:] += lined[:-1]
    sums[:-1] += lined[1:]
    return out


def _binomial(array: Array, axes: list[int]) -> Array:
    for axis in 2 * axes:
        array = _neighbour_sums(array, axis, 2 * array)
    return array / 4 ** len(axes)


def _cross(array: Array, axes: list[int]) -> Array:
    out = 4 * array
    for axis in axes:
        _neighbour_sums(array, axis, out)
    return out


def planar(stack: Array) -> Array:
    """Return a copy with the axes (channel, depth, y, x)."""
    return np.moveaxis(stack, -1, 0).copy()


def _pair_sums(array: Array, axis: int) -> Array:
    lined = array.swapaxes(0, axis)
    sums = lined[::2].copy("K")
    sums[: len(lined) // 2] += lined[1::2]
    return sums.swapaxes(0, axis)
