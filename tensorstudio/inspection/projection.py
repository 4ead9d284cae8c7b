"""Maximum-intensity projections, and the slices of a montage."""

from collections.abc import Iterable
from functools import reduce

import numpy as np

from tensorstudio.data.dataset import Array


def slab(at: int, thickness: int, length: int) -> range:
    """Return so many slices around one, moved to fit an axis of this length. A thickness of 0 is all."""
    count = min(thickness or length, length)
    start = min(max(at - count // 2, 0), length - count)
    return range(start, start + count)


def greatest(slices: Iterable[Array], signed: bool = False) -> Array:
    """Return the greatest value at each place of some slices, passing over NaN.

    With `signed`, it is the one farthest from zero, as suits a residual or a statistical map.
    """

    def farther(one: Array, other: Array) -> Array:
        return np.where((np.abs(other) > np.abs(one)) | np.isnan(one), other, one)

    return reduce(farther if signed else np.fmax, slices)


def spread_slices(first: int, last: int, count: int) -> tuple[int, ...]:
    """Return up to `count` slices from `first` to `last`, a whole step apart and centred between the two."""
    first, last = sorted((first, last))
    count = min(count, last - first + 1)
    step = (last - first) // (count - 1) if count > 1 else 0
    start = first + (last - first - step * (count - 1)) // 2
    return tuple(start + step * number for number in range(count))
