"""An array, and what its axes mean."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from tensorstudio.errors import InputError

Array = NDArray[Any]
Mask = NDArray[np.bool_]
Region = tuple[slice, ...]
Kind = Literal["image", "video", "volume", "tensor"]

# One letter an axis: y, x and i, j, k are space, t is time, c is colour, n has no order.
_AXES = {"image": ("yx", "yxc"), "video": ("tyx", "tyxc"), "volume": ("ijk", "ijkt", "ijkc")}
_SHAPES = {
    "image": "An image is (y, x) or (y, x, 3)",
    "video": "A video is (t, y, x) or (t, y, x, 3)",
    "volume": "A volume is (i, j, k) or (i, j, k, t)",
}


def read_only(array: Array) -> Array:
    """Return a view that cannot be written to, and so may cross threads."""
    view = array.view()
    view.flags.writeable = False
    return view


@dataclass(frozen=True, eq=False)
class Dataset:
    """Values in their own units, with what is needed to show and save them.

    `bits` is 8 or 16 for an integer picture or video, whose range is then known. `metadata` is
    whatever else the file held; its values are JSON values, bytes or arrays, so projects can store it.
    """

    values: Array
    kind: Kind = "tensor"
    affine: Array | None = None
    fps: float | None = None
    name: str = ""
    axes: str = ""
    bits: int | None = None
    metadata: Mapping[str, Any] = field(default_factory=dict, repr=False)

    def __post_init__(self) -> None:
        given = _as_numbers(self.values)
        if self.bits is None and self.kind in ("image", "video") and given.dtype.kind == "u":
            object.__setattr__(self, "bits", {1: 8, 2: 16}.get(given.dtype.itemsize))
        exact = np.float32 if np.can_cast(given.dtype, np.float32) else np.float64
        # A writeable array is copied, because its owner could change it during a run.
        values = np.array(given, exact, order="C", copy=True if given.flags.writeable else None)
        object.__setattr__(self, "values", read_only(values))
        object.__setattr__(self, "axes", _axes_of(self.kind, values.shape, self.axes))

    @property
    def shape(self) -> tuple[int, ...]:
        return self.values.shape

    @property
    def has_colour(self) -> bool:
        return self.axes.endswith("c")

    @property
    def grid(self) -> tuple[int, ...]:
        """The shape without the colour axis."""
        return self.shape[:-1] if self.has_colour else self.shape

    @cached_property
    def limits(self) -> tuple[float, float]:
        """The lowest and highest value that the format, or failing that the data, holds."""
        if self.bits:
            return 0.0, 2.0**self.bits - 1
        finite = np.isfinite(self.values)
        if not finite.any():
            return 0.0, 1.0
        values = self.values if finite.all() else self.values[finite]
        return float(values.min()), float(values.max())

    @property
    def peak(self) -> float:
        """The value range: the unit of noise levels and the peak of PSNR."""
        low, high = self.limits
        return high - low or 1.0

    def with_values(self, values: Array) -> Self:
        """Return the same file's dataset around other values, which are not copied."""
        return replace(self, values=read_only(values))


def _as_numbers(values: ArrayLike) -> Array:
    try:
        array = np.asarray(values)
    except ValueError as error:
        raise InputError(f"The values do not form an array: {error}") from error
    if array.dtype.kind not in "biuf":
        raise InputError(f"The values are of type {array.dtype}; give an array of real numbers.")
    if array.size == 0 or array.ndim == 0:
        raise InputError(f"The values have shape {array.shape}; give an array with at least one entry.")
    if isinstance(values, np.ma.MaskedArray):
        return np.where(np.ma.getmaskarray(values), np.nan, array)
    return array


def _axes_of(kind: str, shape: tuple[int, ...], wanted: str) -> str:
    if kind == "tensor":
        return "n" * len(shape)
    if kind not in _AXES:
        raise InputError(f"kind cannot be {kind!r}: give one of image, video, volume, tensor.")
    for axes in _AXES[kind]:
        if len(axes) == len(shape) and wanted in ("", axes) and (axes[-1] != "c" or shape[-1] == 3):
            return axes
    raise InputError(f"{_SHAPES[kind]}, but the values are {shape}. Reorder them, or use kind='tensor'.")
