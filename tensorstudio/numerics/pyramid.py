"""Reduce data until its wide holes are narrow, and fill it from the coarsest copy to the finest."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from tensorstudio.data.dataset import Array
from tensorstudio.numerics import Box
from tensorstudio.numerics.multilinear import along
from tensorstudio.numerics.tiles import chunks, whole
from tensorstudio.numerics.work import Stream, T, Work, mapped

_CHUNK_VALUES = 4_000_000  # Reduced between two pauses.


@dataclass(frozen=True, eq=False)
class Level:
    """An array with gaps, of any order, at one level of a pyramid.

    Attributes
    ----------
    values : array
        In the gaps, the estimate so far.
    known : array
        Boolean, or else how many of the original's known values each place stands for.
    factors : tuple of int
        How many places of the next finer level make one here, along each axis. Empty at the finest level.
    scale : array or int
        The same, for places of the finest level.
    """

    values: Array
    known: Array
    factors: tuple[int, ...] = ()
    scale: Array | int = 1

    def reduced(self, axes: Sequence[int], step: int = 2) -> Work[Self]:
        """Return the means of the known values in cells of `step` along `axes`. A cell with none is a gap."""
        factors = tuple(step if axis in axes else 1 for axis in range(self.values.ndim))
        shape = [-(-length // by) for length, by in zip(self.values.shape, factors, strict=True)]
        values, known = np.empty_like(self.values, shape=shape), np.empty_like(self.known, shape=shape)
        cell = math.prod(map(min, factors, self.values.shape))
        for chunk in chunks(shape, max(_CHUNK_VALUES / cell, 1)):
            box = tuple(slice(s.start * by, s.stop * by) for s, by in zip(chunk, factors, strict=True))
            count = self.known[box].astype(np.promote_types(known.dtype, np.min_scalar_type(cell)))
            total, count = binned(self.values[box] * self.known[box], axes, step), binned(count, axes, step)
            values[chunk], known[chunk] = total / np.maximum(count, 1), count
            yield
        return type(self)(values, known, factors, np.multiply(self.scale, factors))

    def enlarged(self, box: Box) -> Array:
        """Return a box of the next finer level, interpolated linearly. It may leave out trailing axes."""
        places = [
            ((np.r_[span] + 0.5) / by - 0.5).clip(0, length - 1)
            for span, by, length in zip(box, self.factors, self.values.shape, strict=False)
        ]
        part = self.values[tuple(slice(int(at[0]), math.ceil(at[-1]) + 1) for at in places)]
        for axis, at in reversed(list(enumerate(places))):
            if self.factors[axis] > 1:
                part = interpolated(part, axis, at - int(at[0]))
        return part

    def gaps_over(self, finer: Self, box: Box) -> Array:
        """Mark the places in a box of any `finer` level that lie under this level's gaps."""
        factors = np.floor_divide(self.scale, finer.scale)
        return ~self.known[np.ix_(*(np.r_[span] // by for span, by in zip(box, factors, strict=False)))]


def coarse_to_fine(
    finest: Level, to_halve: Callable[[Level], Sequence[int]], fill: Callable[..., Stream[T]]
) -> Stream[T]:
    """Build a pyramid, and fill each level in turn. Only what the finest yields is passed on.

    Parameters
    ----------
    finest : Level
        The data.
    to_halve : callable
        Returns the axes along which to halve a level, or none if it is to be the coarsest.
    fill : callable
        `fill(level, *coarser)` writes into `level.values`, given the finished coarser levels, nearest first.
    """
    levels = [finest]
    while axes := to_halve(levels[-1]):
        levels.append((yield from levels[-1].reduced(axes)))
    for depth in reversed(range(len(levels))):
        steps = fill(*levels[depth:])
        yield from mapped(lambda _: None, steps) if depth else steps


def binned(array: Array, axes: Sequence[int], step: int) -> Array:
    """Sum each run of `step` entries along each of `axes`. The last run may be shorter."""
    for axis in axes:
        lined = array.swapaxes(0, axis)
        sums = lined[::step].copy("K")
        for start in range(1, step):
            sums[: len(lined[start::step])] += lined[start::step]
        array = sums.swapaxes(0, axis)
    return array


def doubled(plane: Array, shape: Sequence[int]) -> Array:
    """Enlarge an array that `binned` halved along every axis, back to `shape`."""
    return Level(plane, np.array(True), (2,) * plane.ndim).enlarged(whole(shape))


def interpolated(array: Array, axis: int, places: Array) -> Array:
    """Interpolate linearly at fractional indices along one axis."""
    below, above = (array.take(rounded(places).astype(int), axis) for rounded in (np.floor, np.ceil))
    return below + (above - below) * along((places % 1).astype(array.dtype), axis, array.ndim)
