"""How a picture, clip or scan becomes a stack with the axes (depth, y, x, channel), and back."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from tensorstudio.data.dataset import Array
from tensorstudio.errors import InputError
from tensorstudio.numerics import Box, Triple


@dataclass(frozen=True)
class Layout:
    """Maps data with a Dataset's `axes` to a stack. Colours, or the volumes of a series, are the channels."""

    axes: str
    shape: tuple[int, ...]
    whole: tuple[int, ...] | None = None  # For a crop, the whole's shape, which picks the depth axis.

    def __post_init__(self) -> None:
        if "n" in self.axes:
            raise InputError(
                "Patch methods need axes of space or time, which a plain tensor lacks. "
                "Say that it is an image, video or volume, or use btc."
            )

    @cached_property
    def places(self) -> tuple[int, ...]:
        """The data's axes that become (depth,) y and x. A scan's thinnest is its depth."""
        if self.axes[0] == "i":
            return tuple(sorted(range(3), key=(self.whole or self.shape).__getitem__))
        return (0, 1, 2) if self.axes[0] == "t" else (0, 1)

    @cached_property
    def extent(self) -> Triple:
        """The stack's size along depth, y and x."""
        return (1, *(self.shape[axis] for axis in self.places))[-3:]

    @property
    def channels(self) -> int:
        """The number of colours or volumes."""
        return self.shape[-1] if len(self.shape) > len(self.places) else 1

    @property
    def has_colour(self) -> bool:
        """True if the channels are red, green and blue."""
        return self.axes.endswith("c")

    @property
    def treated_as(self) -> Literal["picture", "video", "volume"]:
        """Which sizes of patches and tiles suit the data. One frame or one slice counts as a picture."""
        return "picture" if self.extent[0] == 1 else "video" if self.axes[0] == "t" else "volume"

    def stack(self, array: Array) -> Array:
        """Return a view with the axes (depth, y, x, channel). The array may lack its channel axis."""
        array = array if array.ndim > len(self.places) else array[..., None]
        array = array.transpose(*self.places, -1)
        return array if array.ndim == 4 else array[None]

    def unstack(self, stack: Array) -> Array:
        """Return a view of a stack, or of any part of one, with the data's axes."""
        array = (stack if len(self.places) == 3 else stack[0]).transpose(*np.argsort(self.places), -1)
        return array if len(self.shape) > len(self.places) else array[..., 0]

    def to_stack(self, index: tuple[int, ...]) -> Triple:
        """Return the place in the stack of an index into the data."""
        return (0, *(int(index[axis]) for axis in self.places))[-3:]

    def from_stack(self, index: Triple) -> tuple[int, ...]:
        """Return a place, or a patch's extent, along the data's axes of space and time."""
        return tuple(int(index[-len(self.places) :][axis]) for axis in np.argsort(self.places))

    def box(self, region: tuple[slice, ...] | None) -> Box:
        """Return a region of the data, or all of it, as a box of the stack."""
        region = (*(region or ()), *[slice(None)] * 3)
        spans = (slice(*region[axis].indices(self.shape[axis])[:2]) for axis in self.places)
        return (slice(0, 1), *spans)[-3:]
