"""What lies around a scan: the NaN or the zeros that masking leaves, as opposed to gaps within it."""

import math
from itertools import product

import numpy as np

from tensorstudio.data.dataset import Array, Mask

_CORNERS = np.ix_([0, -1], [0, -1], [0, -1])
_PATCH = 3  # A lost row or slice meets a side of the box in a narrower strip than this.
_PLANES = 8  # Worked on at a time, since the working arrays are ten times their size.
_LEAST_SCATTER = 0.05  # Half the share at which random voxels join up across a volume.


def nan_around(values: Array) -> Mask | None:
    """Mark the voxels around a scan (i, j, k, ...) that are NaN in every volume; None if there are none."""
    return surround(_in_every_volume(np.isnan(values))) if np.isnan(values[_CORNERS]).any() else None


def zeros_around(values: Array, known: Mask, outside: Mask | None) -> Mask | None:
    """Mark the voxels of a scan's zeroed background, carried on through its gaps; None if it has none."""
    zero, unknown = _in_every_volume((values == 0) | ~known), _in_every_volume(~known)
    beyond = np.zeros_like(zero) if outside is None else _in_every_volume(outside)
    zero &= ~unknown & ~beyond
    return surround(_carried_on(zero, unknown & ~beyond) | beyond) if zero.any() else None


def surround(absent: Mask) -> Mask | None:
    """Return the part of `absent` (i, j, k) that lies around what is present, or None.

    It takes a corner of the box, and is all that is joined to a patch on one of the box's sides. Lost slices
    and voxels dropped at random reach the sides too, so they are set apart first.
    """
    if absent.all() or not _at_corner(_side_patches(absent)):
        return None
    from scipy import ndimage

    empty = [_empty_planes(absent, axis) for axis in range(3)]
    rest = np.ix_(*(~each for each in empty)) if any(each.any() for each in empty) else ...
    solid = _without_scatter(absent[rest])
    if not _at_corner(seeds := _side_patches(solid)):
        return None
    parts, count = ndimage.label(solid, np.ones((3, 3, 3)))
    reached = np.zeros(count + 1, bool)
    reached[parts[seeds]] = True
    # Where the box cuts a body, it opens small pits. Alone, they are the mask's, and no sign of damage.
    if len(np.unique(parts[_side_patches(solid, 1)])) == count:
        reached[1:] = True
    around, unknown = np.zeros_like(absent), np.ones_like(absent)
    around[rest], unknown[rest] = reached[parts], False
    around = _carried_on(around, unknown)
    for axis, planes in enumerate(empty):
        lined = np.moveaxis(around, axis, 0)
        for start, stop in _runs(planes):
            # Lost slices cut through a body. A stretch longer than the cut is wide lies between two.
            if (stop - start) ** 2 > np.count_nonzero(~lined[start - 1] & ~lined[stop]):
                lined[start:stop] = True
    return around


def _in_every_volume(marks: Mask) -> Mask:
    return marks if marks.ndim == 3 else np.asarray(marks.all(3))


def _at_corner(marks: Mask) -> bool:
    return bool(marks[_CORNERS].any())


def _side_patches(absent: Mask, width: int = _PATCH) -> Mask:
    """Mark the voxels on the sides of the box that lie amid an absent square of this width."""
    patches = np.zeros_like(absent)
    for axis in np.flatnonzero(np.array(absent.shape) > 1):
        for end in (0, -1):
            side = np.pad(np.moveaxis(absent, axis, 0)[end], width // 2, "edge")
            windows = np.lib.stride_tricks.sliding_window_view(side, (width, width))
            np.moveaxis(patches, axis, 0)[end] |= windows.all((2, 3))
    return patches


def _empty_planes(absent: Mask, axis: int) -> Mask:
    """Mark the planes across `axis` that hold nothing, with something on both sides of them."""
    held = ~np.asarray(np.moveaxis(absent, axis, 0).all((1, 2)))
    return ~held & np.logical_or.accumulate(held) & np.logical_or.accumulate(held[::-1])[::-1]


def _runs(marks: Mask) -> Array:
    """Return the start and stop of each run of True in a vector."""
    return np.flatnonzero(np.diff(marks, prepend=False, append=False)).reshape(-1, 2)


def _without_scatter(absent: Mask) -> Mask:
    """If voxels are absent at random, keep only the absent boxes that are too large to be chance."""
    from scipy import ndimage

    if not (share := max(_scatter(absent, axis) for axis in range(3))):
        return absent
    # Whole rows may be dropped, so only one face of a box is counted on to be independent voxels.
    side = math.sqrt(math.log(100 * absent.size) / -math.log(share))
    size = [min(math.ceil(side) | 1, (length - 1) | 1) for length in absent.shape]
    return ndimage.maximum_filter(
        ndimage.minimum_filter(absent, size, mode="constant"), size, mode="constant"
    )


def _scatter(absent: Mask, axis: int) -> float:
    """Return about the share of voxels that are absent at random, or 0, by the variogram's nugget.

    From a present voxel, two steps are twice as likely as one to cross an outline, but no likelier to land on
    a random gap.
    """
    lined = np.moveaxis(absent, axis, 0)
    present = ~lined[:-2]
    count = np.count_nonzero(present) + 1
    one, two = (np.count_nonzero(present & later) / count for later in (lined[1:-1], lined[2:]))
    return one if 2 * one - two > max(_LEAST_SCATTER, one / 2) else 0


def _carried_on(marks: Mask, unknown: Mask) -> Mask:
    """Also mark each unknown voxel that has marks at both ends of the shortest line across its gap."""
    if not unknown.any():
        return marks
    shortest, votes = np.full(marks.shape, np.inf, np.float32), np.zeros(marks.shape, np.int8)
    arrays: list[Array] = [unknown, marks, shortest, votes]
    for axis, first in product(range(3), range(0, max(marks.shape), _PLANES)):
        gaps, marked, best, tally = (np.moveaxis(each, axis, -1)[first : first + _PLANES] for each in arrays)
        ends = ((0, 0), (0, 0), (1, 1))
        starts, stops = _runs(np.pad(gaps, ends).ravel()).T
        flat, line = np.pad(marked, ends, constant_values=True).ravel(), gaps.shape[-1] + 2
        # The side of the box is a mirror: a gap that reaches it is twice as long, and one across it endless.
        sides = (starts % line == 1).astype(int) + (stops % line == line - 1)
        spans = np.repeat((stops - starts) * np.array([1, 2, np.inf], np.float32)[sides], stops - starts)
        vote = np.repeat(np.where(flat[starts - 1] & flat[stops], 1, -1) * (sides < 2), stops - starts)
        before = best[gaps]
        tally[gaps] = tally[gaps] * (before <= spans) + vote * (spans <= before)
        best[gaps] = np.minimum(before, spans)
    return marks | (votes > 0)
