"""The sizes of a search for similar patches."""

import math
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from tensorstudio.data.dataset import Array
from tensorstudio.numerics import Triple


@dataclass(frozen=True)
class Search:
    """How similar patches are looked for. Sizes are along depth, y and x."""

    patch: Triple
    members: int  # In a group, the reference included.
    radius: Triple  # Of the window searched. At an edge the window moves inwards, and keeps its size.
    step: Triple  # Between references.

    def within(self, extent: Triple) -> Self:
        """Return the search cut down to what a block of this extent holds."""
        patch = tuple(map(min, self.patch, extent))
        # The references cover the block, unless they are single values: then their groups do.
        step = self.step if math.prod(self.patch) == 1 else tuple(map(min, self.step, patch))
        fitted = replace(self, patch=patch, step=step)
        return replace(fitted, members=min(self.members, math.prod(fitted.window(extent))))

    def window(self, extent: Triple) -> Triple:
        """Return how many places are searched along each axis."""
        sizes = zip(self.radius, extent, self.patch, strict=True)
        return tuple(min(2 * radius + 1, length - side + 1) for radius, length, side in sizes)

    def grid(self, extent: Triple, shift: int = 0) -> list[Array]:
        """Return where references start along each axis. They cover the block, whatever the shift."""
        sizes = zip(extent, self.patch, self.step, strict=True)
        return [
            np.arange(-(shift % step), length - side + step, step).clip(0, length - side)
            for length, side, step in sizes
        ]

    def centred_on(self, place: Triple, extent: Triple) -> Triple:
        """Return the corner of the patch whose centre is as near to `place` as a block allows."""
        sizes = zip(place, self.patch, extent, strict=True)
        return tuple(min(max(at - side // 2, 0), length - side) for at, side, length in sizes)

    def references(self, extent: Triple, shift: int = 0) -> Array:
        """Return the corners of the grid's patches, as flat indices into (depth, y, x)."""
        return np.ravel_multi_index(np.ix_(*self.grid(extent, shift)), extent).ravel()


def places(box: tuple[int, ...], shape: tuple[int, ...]) -> Array:
    """Return the flat indices of a box that stands at the corner of an array of this shape."""
    return np.ravel(np.ravel_multi_index(np.indices(box, sparse=True), shape))
