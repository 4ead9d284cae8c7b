"""Which axes of a dataset are space, and where its voxels lie in millimetres."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, TypeVar
from weakref import WeakKeyDictionary

import numpy as np

from tensorstudio.data.dataset import Array, Dataset
from tensorstudio.errors import InputError

T = TypeVar("T")


@dataclass(frozen=True, eq=False)
class Space:
    """The grid on which regions and rulers lie. They hold for every frame or volume.

    Attributes
    ----------
    axes : tuple of int
        The data's axes that are space: all but time and colour, and of a tensor the first three.
    shape : tuple of int
        Their lengths.
    affine : ndarray or None
        The map from an index along them to millimetres, if the size of a voxel is known.
    oriented : bool
        Whether those millimetres are the scanner's (RAS+), and not sizes alone.
    placed : bool
        Whether they truly say where the scan lies, and are not a format's default.
    """

    axes: tuple[int, ...]
    shape: tuple[int, ...]
    affine: Array | None
    oriented: bool
    placed: bool

    @property
    def steps(self) -> Array:
        """The step along each axis, as a column, in `unit`."""
        return np.eye(len(self.axes)) if self.affine is None else self.affine[:-1, :-1]

    @property
    def unit(self) -> str:
        """The unit of length."""
        return "px" if self.affine is None else "mm"

    @property
    def cells(self) -> str:
        """What its elements are called."""
        return "voxels" if len(self.axes) == 3 else "pixels"

    @property
    def size_unit(self) -> str:
        """The unit of a region's volume or area."""
        if self.affine is None:
            return self.cells
        return "mm³" if len(self.axes) == 3 else "mm²"

    @property
    def voxel_size(self) -> float:
        """A voxel's volume, or a pixel's area, in `size_unit`."""
        return abs(float(np.linalg.det(self.steps)))

    def of(self, per_axis: Sequence[T]) -> tuple[T, ...]:
        """Pick the items of space from one for each axis of the data."""
        return tuple(per_axis[axis] for axis in self.axes)

    def index(self, within: Sequence[Any], place: Sequence[Any]) -> tuple[Any, ...]:
        """Return an index into the data: `within` along the axes of space, and `place` along the others."""
        items = dict(zip(self.axes, within, strict=True))
        return tuple(items.get(axis, at) for axis, at in enumerate(place))

    def beyond(self, place: Sequence[int]) -> tuple[int, ...]:
        """Return the part of an index that is not space, which names a frame or a volume."""
        return tuple(at for axis, at in enumerate(place) if axis not in self.axes)

    def millimetres(self, voxel: Sequence[float]) -> Array:
        """Return the coordinates of a voxel's centre."""
        assert self.affine is not None
        return (self.affine @ (*voxel, 1))[:-1]

    def level(self, axis: int, at: int) -> str:
        """Name a slice as "z = 12", if all of it lies at one of the scanner's coordinates."""
        if self.oriented and self.affine is not None:
            for name, row in zip("xyz", self.affine, strict=False):
                if np.isclose(abs(row[axis]), np.linalg.norm(row[:3]), rtol=1e-8, atol=0):
                    return f"{name} = {round(row[axis] * at + row[3], 1):zg}".replace("-", "−")
        return ""

    def voxel_at(self, point: Sequence[float]) -> tuple[int, ...]:
        """Return the voxel that holds a point in millimetres. Raise InputError if none does."""
        assert self.affine is not None
        voxel = tuple(math.floor(at + 0.5) for at in np.linalg.solve(self.affine, (*point, 1))[:-1])
        if not all(0 <= at < length for at, length in zip(voxel, self.shape, strict=True)):
            corners = np.array([self.millimetres(each) for each in corners_of(self.shape)])
            ends = zip("xyz", corners.min(0), corners.max(0), strict=False)
            spans = ", ".join(f"{name} {low:z.0f} to {high:z.0f}" for name, low, high in ends)
            raise InputError(f"That is outside the scan, which lies within {spans} mm.")
        return voxel


def corners_of(shape: Sequence[int]) -> Array:
    """Return the index of each corner voxel of a grid, as rows."""
    return np.array(list(np.ndindex(*[2] * len(shape)))) * (np.array(shape) - 1)


def is_oriented(data: Dataset) -> bool:
    """Say whether the data tells where the subject's left is."""
    return data.kind == "volume" and _is_sound(data.affine) and not data.metadata.get("stand_in_affine")


_SPACES: WeakKeyDictionary[Dataset, Space] = WeakKeyDictionary()


def space_of(data: Dataset) -> Space:
    """Return a dataset's space."""
    if data not in _SPACES:
        axes = tuple(axis for axis, name in enumerate(data.axes) if name not in "tc")[:3]
        shape = tuple(data.shape[axis] for axis in axes)
        _SPACES[data] = Space(axes, shape, _affine_in_mm(data, axes), is_oriented(data), _is_placed(data))
    return _SPACES[data]


def _is_sound(affine: Array | None) -> bool:
    return affine is not None and bool(
        np.isfinite(affine).all() and np.linalg.matrix_rank(affine[:3, :3]) == 3
    )


def _is_placed(data: Dataset) -> bool:
    if not is_oriented(data):
        return False
    from tensorstudio.files.formats.scans.nifti import is_placed

    return is_placed(data)


def _affine_in_mm(data: Dataset, axes: tuple[int, ...]) -> Array | None:
    unsized = data.metadata.get("stand_in_affine") and np.array_equal(np.asarray(data.affine), np.eye(4))
    if data.kind == "volume" and _is_sound(data.affine) and not unsized:
        from tensorstudio.files.formats.scans.nifti import affine_in_mm

        return affine_in_mm(data)
    spacing = data.metadata.get("spacing", ())  # A calibrated TIFF's, along the axes as they were read.
    if data.kind != "tensor" and len(spacing) == len(data.shape):
        order = data.metadata.get("order", range(len(spacing)))
        return np.diag([*(spacing[order[axis]] for axis in axes), 1.0])
    return None
