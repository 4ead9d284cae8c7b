"""Mark the frames or slices between those that were marked by hand.

Shapes are blended by their signed distances (Raya and Udupa's shape-based interpolation), but each within its
own bounding box, which travels from one key frame to the next. So they need not overlap. Only whole numbers
and correctly rounded operations are used, so that every machine marks the same pixels.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise, takewhile
from typing import Self

import numpy as np

from tensorstudio.data.damage import Damage, Damaged
from tensorstudio.data.dataset import Array, Mask
from tensorstudio.data.extent import counted, marked_places, marked_slices
from tensorstudio.data.strokes import Edit, Grow, Invert, NoiseStroke, SourceStroke, WholeSlice

_MOST_PIECES = 32  # More than anyone draws by hand. A frame with more is moved as one shape.


@dataclass(frozen=True, kw_only=True)
class FillBetween(Edit):
    """Marks the empty slices along `axis` between marked ones. `axes` are the two of a slice.

    The key frames are what the edits in `marks` drew, so that a second walker is not taken for the first, nor
    for a logo. If those leave no slice empty between them, every gap counts.
    """

    label = "Fill between"
    axis: int
    axes: tuple[int, ...]
    marks: tuple[Edit, ...] = ()

    def following(self, damage: Damage) -> Self:
        """Take as `marks` what has been drawn on single slices since the last such step."""
        recent = takewhile(lambda step: not isinstance(step, FillBetween), reversed(damage))
        edits = [step for step in recent if isinstance(step, Edit) and self._shapes_a_key(step)]
        return replace(self, marks=tuple(reversed(edits)))

    def _shapes_a_key(self, edit: Edit) -> bool:
        if isinstance(edit, NoiseStroke | SourceStroke | WholeSlice | Invert):
            return False
        on_one_slice = any(stop - start == 1 for start, stop in edit.span[self.axis : self.axis + 1])
        return on_one_slice or isinstance(edit, Grow) or getattr(edit, "erase", False)

    def mark(self, missing: Mask, before: Damaged) -> None:
        drawn = np.zeros(before.missing.shape, bool)
        for edit in self.marks:
            edit.mark(drawn[edit.region], before)
        keys = drawn[self.region]
        keys &= missing
        if not any(last - first > 1 for first, last in pairwise(marked_slices(keys, self.axis))):
            keys = missing
        keys, missing = (
            np.moveaxis(each, (self.axis, *sorted(self.axes)), (0, 1, 2)) for each in (keys, missing)
        )
        for volume in np.ndindex(before.source.grid[3:] and missing.shape[3:]):
            stack, filled = keys[:, :, :, *volume], missing[:, :, :, *volume]
            for first, last in pairwise(np.flatnonzero([plane.any() for plane in stack])):
                if last - first > 1:
                    ends = (marked_places(stack[at], before.source) for at in (first, last))
                    for one, other in _pairs(*ends):
                        _morph(one, other, filled[first + 1 : last])

    def account(self, before: Damaged, after: Damaged) -> str:
        unit = "frame" if before.source.kind == "video" else "slice"
        if not (new := marked_slices(after.missing > before.missing, self.axis)):
            return f"nothing to fill in: first mark two {unit}s that have unmarked ones between them"
        return f"filled in {counted(len(new), unit)} between {new[0] - 1} and {new[-1] + 1}"


@dataclass(frozen=True, eq=False)
class _Shape:
    """Some marked pixels within their bounding box, which starts at `low`."""

    low: Array
    pixels: Mask

    @property
    def high(self) -> Array:
        return self.low + self.pixels.shape

    @cached_property
    def area(self) -> int:
        return int(np.count_nonzero(self.pixels))

    @cached_property
    def _distances(self) -> Array:
        """The signed distance to the outline, negative inside, as a share of the box's size."""
        from scipy.ndimage import distance_transform_edt

        padded = np.pad(self.pixels, 1)
        signed = np.where(padded, 0.5 - distance_transform_edt(padded), distance_transform_edt(~padded) - 0.5)
        return signed[1:-1, 1:-1] / sum(self.pixels.shape)

    def distances(self, size: Array) -> Array:
        """Return the signed distances, stretched linearly to a box of this size."""
        field = self._distances
        for length in size:
            at = ((np.arange(length) + 0.5) * len(field) / length - 0.5).clip(0, len(field) - 1)
            below, share = at.astype(int), (at % 1)[:, None]
            field = (field[below] * (1 - share) + field[np.minimum(below + 1, len(field) - 1)] * share).T
        return field

    def apart(self, other: "_Shape") -> int:
        """Return four times the squared distance between the boxes' centres."""
        return int(np.square(self.low + self.high - other.low - other.high).sum())

    def is_near(self, other: "_Shape") -> bool:
        """Say whether the space between the boxes is narrower than the smaller one is long."""
        space = np.maximum(self.low - other.high, other.low - self.high).max()
        return bool(space < min(max(self.pixels.shape), max(other.pixels.shape)))

    def joined(self, other: "_Shape") -> "_Shape":
        low, high = np.minimum(self.low, other.low), np.maximum(self.high, other.high)
        one, two = (np.pad(s.pixels, np.transpose([s.low - low, high - s.high])) for s in (self, other))
        return _Shape(low, one | two)

    def seed(self) -> "_Shape":
        """Return the pixel in the middle, from which a shape with no partner grows."""
        return _Shape((self.low + self.high - 1) // 2, np.ones((1, 1), bool))


def _pieces(plane: Mask) -> list[_Shape]:
    """Return the connected pieces of a plane, largest first."""
    from scipy.ndimage import find_objects, label

    labels, count = label(plane, np.ones((3, 3)))
    labels = labels if count <= _MOST_PIECES else plane.astype(int)
    boxes = enumerate(find_objects(labels), 1)
    shapes = [_Shape(np.array([part.start for part in box]), labels[box] == n) for n, box in boxes]
    return sorted(shapes, key=lambda shape: -shape.area)


def _pairs(one: Mask, other: Mask) -> Iterator[list[_Shape]]:
    """Pair the pieces of two key frames, the largest by least squared travel.

    A piece left over counts as part of one beside it, as when a lesion branches, or else dwindles in place.
    """
    from scipy.optimize import linear_sum_assignment

    sides = _pieces(one), _pieces(other)
    count = min(map(len, sides))
    travel = [[a.apart(b) for b in sides[1][:count]] for a in sides[0][:count]]
    pairs = [[sides[0][a], sides[1][b]] for a, b in zip(*linear_sum_assignment(travel), strict=True)]
    for side, pieces in enumerate(sides):
        for piece in pieces[count:]:
            near = [pair for pair in pairs if any(map(piece.is_near, pair))]
            if near:
                pair = near[np.argmin([piece.apart(each[side]) for each in near])]
                pair[side] = pair[side].joined(piece)
            else:
                yield [piece.seed(), piece] if side else [piece, piece.seed()]
    yield from pairs


def _morph(one: _Shape, other: _Shape, planes: Mask) -> None:
    """Mark, on each of the planes between two shapes, the shape that lies that far along."""
    steps = len(planes) + 1
    for done, plane in enumerate(planes, 1):
        left = steps - done
        low, high = (
            (left * a + done * b + steps // 2) // steps
            for a, b in ((one.low, other.low), (one.high, other.high))
        )
        box = plane[low[0] : high[0], low[1] : high[1]]
        # The share of the box that is marked changes evenly, so that thin shapes cannot cancel out.
        share = (left * one.area / one.pixels.size + done * other.area / other.pixels.size) / steps
        if share == 1:
            box[...] = True
            continue
        field = left * one.distances(high - low) + done * other.distances(high - low)
        rank = max(round(share * field.size), 1) - 1
        box[field <= np.partition(field, rank, axis=None)[rank]] = True
