"""Halving and enlarging stacks, so that a wide hole becomes a narrow one."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from tensorstudio.patches import Array, Box, Triple
from tensorstudio.patches.tiles import checkpoint, cut

_CHUNK = (8, 256, 1024)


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


def planar(stack: Array) -> Array:
    """Return a copy with the axes (channel, depth, y, x)."""
    return np.moveaxis(stack, -1, 0).copy()


def _pair_sums(array: Array, axis: int) -> Array:
    lined = array.swapaxes(0, axis)
    sums = lined[::2].copy("K")
    sums[: len(lined) // 2] += lined[1::2]
    return sums.swapaxes(0, axis)
