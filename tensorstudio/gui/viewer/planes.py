"""The planes in which a dataset can be seen, and which way up. The data itself is never reoriented."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import permutations
from typing import TypeVar

import numpy as np

from tensorstudio.data.dataset import Array, Dataset
from tensorstudio.inspection.space import is_oriented

T = TypeVar("T")
_ENDS = ("LR", "PA", "IS")  # Where each of the scanner's axes runs from, and to.
_LONGEST = 5  # A tensor has no true aspect, so a sliver is stretched to this one.


@dataclass(frozen=True)
class Plane:
    """One way to slice the data for the screen. Pairs are (across, down).

    A vector's plane has one axis, and is one pixel high.
    """

    name: str
    axes: tuple[int, ...]
    depth: int | None = None  # The axis along which the wheel moves.
    spacing: tuple[float, float] = (1.0, 1.0)
    flips: tuple[bool, bool] = (False, False)
    letters: str = ""  # At the left, right, top and bottom.

    def pair(self, per_axis: Sequence[T], otherwise: T) -> tuple[T, T]:
        """Pick the items of this plane's axes from one for each axis. A vector's second is `otherwise`."""
        return per_axis[self.axes[0]], per_axis[self.axes[1]] if len(self.axes) > 1 else otherwise

    def extent(self, grid: Sequence[int]) -> tuple[float, float]:
        """Return the width and height of data of this `grid`, in units of the spacing."""
        width, height = self.pair(grid, 1)
        return width * self.spacing[0], height * self.spacing[1]

    def position(self, index: Sequence[int]) -> tuple[int | None, ...]:
        """Return `index` with None along this plane's own axes, which names the slice through it."""
        return tuple(None if axis in self.axes else at for axis, at in enumerate(index))

    def cut(self, array: Array, index: Sequence[int]) -> Array:
        """Return the plane through `index` as a (down, across, channel) view, not flipped."""
        sheet = array[tuple(slice(None) if at is None else at for at in self.position(index))]
        if len(self.axes) == 1:
            sheet = sheet[None]
        elif self.axes[0] < self.axes[1]:
            sheet = sheet.swapaxes(0, 1)
        return sheet if sheet.ndim == 3 else sheet[..., None]


def planes_of(data: Dataset, radiological: bool = True) -> tuple[Plane, ...]:
    """Return the planes in which `data` can be seen: one, or three if it has three axes of space."""
    if data.kind == "image":
        return (Plane("Picture", (1, 0)),)
    if data.kind == "video":
        return (Plane("Frame", (2, 1), depth=0),)
    if data.kind == "volume":
        return _anatomical_planes(data, radiological)
    if len(data.shape) == 1:
        return (Plane("Vector", (0,), spacing=(1.0, data.shape[0] / _LONGEST)),)
    if len(data.shape) == 2:
        return (_tensor_plane(data.shape, 0, 1, None),)
    return tuple(_tensor_plane(data.shape, *axes) for axes in ((0, 1, 2), (0, 2, 1), (1, 2, 0)))


def first_plane(data: Dataset, planes: Sequence[Plane]) -> int:
    """Return the plane to open on: that of the stored slices, unless the data is flat along another."""

    def merit(number: int) -> tuple[bool, bool]:
        return min(planes[number].pair(data.grid, 1)) > 1, planes[number].depth == 2

    return max(range(len(planes)), key=merit)


def fitting_scale(planes: Sequence[Plane], grid: Sequence[int], width: float, height: float) -> float:
    """Return the greatest scale at which each of the planes fits a room of this size."""
    return min(min(width / across, height / down) for across, down in (each.extent(grid) for each in planes))


def axis_name(data: Dataset, axis: int) -> str:
    """Return what the sliders call a step along `axis`."""
    if data.kind == "tensor":
        return f"Mode {axis + 1}"
    if data.axes[axis] == "t":
        return "Frame" if data.kind == "video" else "Volume"
    return "Slice"


def _tensor_plane(shape: tuple[int, ...], down: int, across: int, depth: int | None) -> Plane:
    aspect = shape[across] / shape[down]
    spacing = max(1.0, 1 / aspect / _LONGEST), max(1.0, aspect / _LONGEST)
    return Plane(f"Modes {down + 1}, {across + 1}", (across, down), depth, spacing)


def _anatomical_planes(data: Dataset, radiological: bool) -> tuple[Plane, ...]:
    """An oblique scan is shown on its own grid, each axis named for the direction that it is nearest."""
    oriented = is_oriented(data)
    sized = oriented or (data.affine is not None and "stand_in_affine" in data.metadata)
    steps = np.asarray(data.affine, float)[:3, :3] if sized else np.eye(3)
    sizes = np.linalg.norm(steps, axis=0)
    cosines = steps / sizes
    nearest = max(permutations(range(3)), key=lambda axes: (cosines[range(3), axes] ** 2).sum())

    def plane(name: str, across: int, down: int, backwards: bool) -> Plane:
        a, d, depth = nearest[across], nearest[down], nearest[3 - across - down]
        flips = bool(cosines[across, a] > 0) == backwards, bool(cosines[down, d] > 0)
        letters = _ENDS[across][:: -1 if backwards else 1] + _ENDS[down][::-1]
        if not oriented:
            name, letters = f"Plane {'ijk'[a]}, {'ijk'[d]}", ""
        return Plane(name, (a, d), depth, (float(sizes[a]), float(sizes[d])), flips, letters)

    mirrored = radiological and oriented
    return plane("Axial", 0, 1, mirrored), plane("Coronal", 0, 2, mirrored), plane("Sagittal", 1, 2, oriented)
