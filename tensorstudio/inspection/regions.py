"""Regions to measure: named sets of voxels, each kept as the bits within its bounding box."""

import math
import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from tensorstudio.data.between import FillBetween
from tensorstudio.data.damage import Damaged
from tensorstudio.data.dataset import Array, Dataset, Mask, Region, read_only
from tensorstudio.data.strokes import Stroke
from tensorstudio.errors import InputError

MOST_LABELS = 2000  # The finest parcellations in use have about 1,000.


@dataclass(frozen=True, kw_only=True)
class NamedRegion:
    """Some voxels of the data's space.

    Attributes
    ----------
    name : str
        What the user calls it.
    colour : int
        The number of its colour.
    corner, shape : tuple of int
        The first voxel and the size of its bounding box. Both are empty if the region is.
    packed : bytes
        One bit for each voxel of that box, in C order, compressed by zlib.
    shown : bool
        Whether it is outlined on screen.
    """

    name: str
    colour: int = 0
    corner: tuple[int, ...] = ()
    shape: tuple[int, ...] = ()
    packed: bytes = b""
    shown: bool = True

    @property
    def voxels(self) -> tuple[object, ...]:
        """A key that is equal for regions of the same voxels, whatever they are called."""
        return self.corner, self.shape, self.packed

    @property
    def box(self) -> Region:
        """The bounding box, as slices."""
        return box_at(self.corner, self.shape)

    @cached_property
    def mask(self) -> Mask:
        """Which voxels of the bounding box belong to it."""
        if not self.shape:
            return np.zeros(0, bool)
        bits = np.unpackbits(
            np.frombuffer(zlib.decompress(self.packed), np.uint8), count=math.prod(self.shape)
        )
        return read_only(bits.view(bool).reshape(self.shape))

    @cached_property
    def count(self) -> int:
        """How many voxels it has."""
        return int(np.count_nonzero(self.mask))

    @property
    def middle(self) -> tuple[int, ...]:
        """A voxel of its own near its centre. It must not be empty."""
        part, voxel = self.mask, []
        for start in self.corner:
            counts = np.cumsum(part.reshape(len(part), -1).sum(1))
            median = int(np.searchsorted(counts, counts[-1] / 2))
            part = part[median, ...]
            voxel.append(start + median)
        return tuple(voxel)

    def holds(self, voxel: Sequence[int]) -> bool:
        """Say whether a voxel belongs to it."""
        boxed = self.shape and all(
            part.start <= at < part.stop for at, part in zip(voxel, self.box, strict=True)
        )
        return bool(boxed and self.mask[tuple(np.subtract(voxel, self.corner))])

    def on_grid(self, shape: Sequence[int]) -> Mask:
        """Return it as a mask of the whole space."""
        whole = np.zeros(shape, bool)
        if self.shape:
            whole[self.box] = self.mask
        return whole

    def with_mask(self, mask: Mask, corner: Sequence[int] | int = 0) -> Self:
        """Return the region with just the voxels of `mask`, whose first lies at `corner`."""
        if not mask.any():
            return replace(self, corner=(), shape=(), packed=b"")
        box = bounds(mask)
        start = np.add(corner, [part.start for part in box])
        packed = zlib.compress(np.packbits(mask[box]).tobytes(), 1)
        return replace(self, corner=tuple(start.tolist()), shape=mask[box].shape, packed=packed)

    def joined(self, other: "NamedRegion", erase: bool = False) -> Self:
        """Return the region with another's voxels added, or taken away."""
        if not (parts := [each for each in (self, other) if each.shape]):
            return self
        start = np.min([each.corner for each in parts], 0)
        mask = np.zeros(np.max([np.add(each.corner, each.shape) for each in parts], 0) - start, bool)
        for each, value in ((self, True), (other, not erase)):
            if each.shape:
                np.copyto(mask[box_at(each.corner - start, each.shape)], value, where=each.mask)
        return self.with_mask(mask, start.tolist())


def box_at(corner: Sequence[int] | Array, shape: Sequence[int]) -> Region:
    """Return the slices of a box."""
    return tuple(slice(start, start + length) for start, length in zip(corner, shape, strict=True))


def bounds(mask: Mask) -> Region:
    """Return the least box that holds a mask, which must not be blank."""
    others = (tuple(each for each in range(mask.ndim) if each != axis) for axis in range(mask.ndim))
    return tuple(slice(int(at[0]), int(at[-1]) + 1) for at in (np.flatnonzero(mask.any(o)) for o in others))


def prism(box: Region, section: Mask | bool = True) -> NamedRegion:
    """Return the nameless region that repeats a `section`, which broadcasts with `box`, throughout it."""
    mask = np.broadcast_to(section, [part.stop - part.start for part in box])
    return NamedRegion(name="").with_mask(mask, [part.start for part in box])


def ellipse(box: Region, axes: Sequence[int]) -> NamedRegion:
    """Return the voxels whose centres lie in the ellipse that fills `box` along `axes`, on each plane."""
    grids = np.ogrid[tuple(slice(part.stop - part.start) for part in box)]
    distance = sum(((2 * grids[axis] + 1) / grids[axis].size - 1) ** 2 for axis in axes)
    return prism(box, np.less_equal(distance, 1))


def from_labels(labels: Array, names: Mapping[str, str], title: str) -> list[NamedRegion]:
    """Return a region for each whole number but 0 in `labels`. Those that `names` lacks go by `title`."""
    from scipy.ndimage import find_objects

    inside = np.abs(labels) > 0  # False for NaN, which some tools write outside a region.
    numbers, ranks = np.unique(labels[inside], return_inverse=True)
    if not len(numbers):
        raise InputError(f"{title} has no label within this data.")
    if len(numbers) > MOST_LABELS or (len(numbers) > 1 and (numbers % 1).any()):
        raise InputError(
            f"{title} is no mask or label file: give one with up to {MOST_LABELS:,} different whole numbers."
        )
    ranked = np.zeros(labels.shape, np.uint16)
    ranked[inside] = ranks + 1
    regions = []
    for rank, (number, box) in enumerate(zip(numbers, find_objects(ranked), strict=True)):
        name = names.get(f"{number:.0f}", title if len(numbers) == 1 else f"{title} {number:.0f}")
        corner = [part.start for part in box]
        regions.append(NamedRegion(name=name, colour=rank).with_mask(ranked[box] == rank + 1, corner))
    return regions


def painted(box: Region, stroke: Stroke) -> NamedRegion:
    """Return the voxels of `box` under a stroke, whose axes are those of space."""
    points, near = np.array(stroke.points), list(box)
    for axis, along, radius in zip(stroke.axes, points.T, stroke.radii, strict=True):
        start = max(box[axis].start, math.floor(along.min() - radius))
        near[axis] = slice(start, max(start, min(box[axis].stop, math.ceil(along.max() + radius) + 1)))
    section = np.zeros([a.stop - a.start if n in stroke.axes else 1 for n, a in enumerate(near)], bool)
    moved = points - [near[axis].start for axis in stroke.axes]
    replace(stroke, points=tuple(map(tuple, moved))).draw(section)
    return prism(tuple(near), section)


def filled_between(region: NamedRegion, axis: int) -> NamedRegion:
    """Return a region of three axes with its empty slices along `axis` filled in, as gaps would be."""
    if not region.count:
        return region
    marked = Damaged.untouched(Dataset(region.mask, "volume")).with_missing(region.mask)
    step = FillBetween(axis=axis, axes=tuple(each for each in range(3) if each != axis))
    return region.with_mask(step.apply(marked).missing, region.corner)
