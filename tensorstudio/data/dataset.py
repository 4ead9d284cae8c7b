"""An array, and what its axes mean."""

import math
import reprlib
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from numbers import Integral, Real
from pkgutil import resolve_name
from typing import Any, Literal, Self, get_args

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
_SAMPLED = 20_000  # Values from which `shown_range` is taken: about 40 then lie beyond each percentile.
_DEPTHS = (8, 10, 12, 14, 16)  # Those of cameras and scanners.


def read_only(array: Array) -> Array:
    """Return a view that cannot be written to, and so may cross threads."""
    view = array.view()
    view.flags.writeable = False
    return view


@dataclass(frozen=True, eq=False)
class Dataset:
    """An array in its own units, with what is needed to show and save it. It cannot be changed.

    Parameters
    ----------
    values : array_like
        Real numbers, with NaN (or a masked array's mask) where they are unknown. They are kept read-only, as
        float32 if that holds their type exactly and otherwise as float64.
    kind : {"tensor", "image", "video", "volume"}
        An image is (y, x) or (y, x, 3), a video (t, y, x) or (t, y, x, 3), and a volume (i, j, k) or
        (i, j, k, t). A tensor has any axes, whose order means nothing.
    affine : array_like of shape (4, 4), optional
        A scan's map from voxels to millimetres.
    fps : float, optional
        A video's frames per second.
    name : str, optional
        What the window and the tables call it.
    axes : str, optional
        A letter for each axis. It follows from `kind` and the shape, but give "ijkc" for a volume in colour.
    bits : {8, 16}, optional
        How an integer picture or video is stored. By default it follows from the type of `values`.
    metadata : mapping, optional
        Whatever else the file held, as JSON values, bytes or arrays, so that a project can store it.
    depth : int, optional
        How many of the `bits` are in use, which sets the value range. By default it is the least of 8, 10,
        12, 14 and 16 that holds the values. `with_values` keeps it, so a result has its source's range.

    Raises
    ------
    InputError
        If the values are not real numbers or do not fit `kind`, or another argument is out of range.

    Examples
    --------
    >>> photo = ts.Dataset(np.zeros((48, 64, 3), np.uint8), "image")
    >>> photo.axes, photo.grid, photo.limits
    ('yxc', (48, 64), (0.0, 255.0))
    """

    values: Array
    kind: Kind = "tensor"
    affine: Array | None = None
    fps: float | None = None
    name: str = ""
    axes: str = ""
    bits: int | None = None
    metadata: Mapping[str, Any] = field(default_factory=dict, repr=False)
    depth: int | None = None

    def __post_init__(self) -> None:
        given = as_numbers(self.values)
        self._check_fields()
        stored = self.values.dtype if isinstance(self.values, np.ma.MaskedArray) else given.dtype
        if self.bits is None and self.kind in ("image", "video") and stored.kind == "u":
            object.__setattr__(self, "bits", {1: 8, 2: 16}.get(stored.itemsize))
        exact = np.float32 if np.can_cast(given.dtype, np.float32) else np.float64
        # A writeable array is copied, because its owner could change it during a run.
        values = np.array(given, exact, order="C", copy=True if given.flags.writeable else None)
        object.__setattr__(self, "values", read_only(values))
        object.__setattr__(self, "axes", _axes_of(self.kind, values.shape, self.axes))
        object.__setattr__(self, "depth", _depth_of(values, self.bits, self.depth))

    def _check_fields(self) -> None:
        check_kind(self.kind)
        for name, kind in (("name", str), ("axes", str), ("metadata", Mapping)):
            if not isinstance(getattr(self, name), kind):
                raise wrong(name, getattr(self, name), f"a {kind.__name__}")
        if self.bits is not None and not (isinstance(self.bits, Real) and self.bits in (8, 16)):
            raise wrong("bits", self.bits, "8, 16 or None")
        if self.depth is not None and not (isinstance(self.depth, Integral) and self.depth in range(8, 17)):
            raise wrong("depth", self.depth, "a whole number from 8 to 16, or None")
        if self.fps is not None:
            if not (isinstance(self.fps, Real) and 0 < float(self.fps) < math.inf):
                raise wrong("fps", self.fps, "a number above 0")
            object.__setattr__(self, "fps", float(self.fps))
        if self.affine is not None:
            affine = as_numbers(self.affine, "affine")
            if affine.shape != (4, 4):
                raise InputError(f"affine has shape {affine.shape}: give a 4×4 matrix.")
            if affine.flags.writeable:
                object.__setattr__(self, "affine", read_only(affine.astype(float)))

    @property
    def shape(self) -> tuple[int, ...]:
        """The shape of the values."""
        return self.values.shape

    @property
    def has_colour(self) -> bool:
        """True if the last axis is red, green and blue."""
        return self.axes.endswith("c")

    @property
    def grid(self) -> tuple[int, ...]:
        """The shape without the colour axis."""
        return self.shape[:-1] if self.has_colour else self.shape

    def over_channels(self, pixels: Array) -> Array:
        """Return an array that has the shape of `grid` or of the values, so that it broadcasts with them."""
        return pixels[..., None] if pixels.ndim < self.values.ndim else pixels

    @property
    def alpha(self) -> Array | None:
        """The opacity of each pixel, if the file had one."""
        alpha = self.metadata.get("alpha")
        return alpha if isinstance(alpha, np.ndarray) and alpha.shape == self.grid else None

    @cached_property
    def limits(self) -> tuple[float, float]:
        """The ends of the value range: those of the bits in use, or else the least and greatest value."""
        if self.depth:
            return 0.0, 2.0**self.depth - 1
        finite = np.isfinite(self.values)
        if not finite.any():
            return 0.0, 1.0
        values = self.values if finite.all() else self.values[finite]
        return float(values.min()), float(values.max())

    @property
    def peak(self) -> float:
        """The width of the value range: the unit of added noise, and the peak of PSNR."""
        low, high = self.limits
        return high - low or 1.0

    @cached_property
    def shown_range(self) -> float:
        """The range from black to white on screen: all of a picture's, or else the middle 99.6% of values."""
        if self.bits == 8 or (self.bits and self.has_colour):
            return self.peak
        some = self.values.flat[np.random.default_rng(0).integers(self.values.size, size=_SAMPLED)]
        some = some[np.isfinite(some)]
        return (float(np.ptp(np.percentile(some, (0.2, 99.8)))) if some.size else 0) or self.peak

    def with_values(self, values: ArrayLike) -> Self:
        """Return a dataset with other values, which are not copied, and all else as in this one."""
        return replace(self, values=read_only(as_numbers(values)))

    def _repr_html_(self) -> str:
        return resolve_name("tensorstudio.notebook.displays:dataset_html")(self)  # A higher floor draws it.


def wrong(name: str, value: object, expected: str) -> InputError:
    """Return the error for a wrong argument. Only a number or a short text is quoted in it."""
    plain = isinstance(value, str | Real | None)
    shown = reprlib.repr(value) if plain else f"of type {type(value).__name__}"
    return InputError(f"{name} cannot be {shown}: give {expected}.")


def check_kind(kind: object) -> None:
    """Raise InputError unless `kind` is one of the kinds of data."""
    if not (isinstance(kind, str) and kind in get_args(Kind)):
        raise wrong("kind", kind, "one of " + ", ".join(get_args(Kind)))


def as_numbers(values: ArrayLike, name: str = "values") -> Array:
    """Return an array of real numbers, with NaN where a masked array is masked."""
    try:
        array = np.asarray(values)
    except (ValueError, TypeError, RuntimeError) as error:
        raise InputError(f"{name} cannot be made an array ({error}). Give a NumPy array.") from error
    if array.ndim == 0:
        raise wrong(name, values, "an array of real numbers")
    if array.dtype.kind not in "biuf":
        raise InputError(f"{name} cannot be of type {array.dtype}: give an array of real numbers.")
    if array.size == 0:
        raise InputError(f"{name} cannot have shape {array.shape}: give an array with at least one entry.")
    if isinstance(values, np.ma.MaskedArray):
        return np.where(np.ma.getmaskarray(values), np.nan, array)
    return array


def _depth_of(values: Array, bits: int | None, given: int | None) -> int | None:
    if bits != 16:
        return bits
    if given:
        return int(given)
    brightest = np.fmax.reduce(values, axis=None)
    return next((depth for depth in _DEPTHS if brightest < 2**depth), bits)


def _axes_of(kind: str, shape: tuple[int, ...], wanted: str) -> str:
    if kind == "tensor":
        return "n" * len(shape)
    for axes in _AXES[kind]:
        if len(axes) == len(shape) and wanted in ("", axes) and (axes[-1] != "c" or shape[-1] == 3):
            return axes
    remedy = "Leave out the alpha" if kind != "volume" and shape[-1] == 4 else "Reorder them"
    raise InputError(f"{_SHAPES[kind]}, but the values are {shape}. {remedy}, or use kind='tensor'.")
