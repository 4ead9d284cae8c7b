"""How the level of the noise varies with brightness and from place to place."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import scipy

from tensorstudio.data.dataset import Array
from tensorstudio.numerics import Box, Triple
from tensorstudio.numerics.pyramid import interpolated
from tensorstudio.patches.noise import tuned
from tensorstudio.patches.noise.cells import Cells

_BRIGHTNESS_WINDOW = (1, 7, 7)  # About a patch.


@dataclass(frozen=True, eq=False)
class NoiseLevel:
    """A factor on the noise: a curve over brightness or a field over places, whichever is higher."""

    brightnesses: tuple[float, ...] = (0.0,)
    curve: tuple[float, ...] = (1.0,)
    grid: tuple[Array, ...] = ()  # The field's places along depth, y and x.
    field: Array | None = None

    @property
    def is_uneven(self) -> bool:
        """True if the level varies by more than its errors would make it."""
        levels = self.curve if self.field is None else np.maximum(self.field, np.median(self.curve))
        low, high = np.quantile(levels, (0.1, 0.9))
        return bool(high > tuned.UNEVEN * low)

    def at(self, block: Array, box: Box) -> Array:
        """Return the level (depth, y, x) in a `box` of the stack, which holds `block`."""
        level = np.full(block.shape[:3], self.curve[0], np.float32)
        if len(set(self.curve)) > 1:
            brightness = block @ np.full(block.shape[3], 1 / block.shape[3], block.dtype)
            brightness = scipy.ndimage.uniform_filter(brightness, _BRIGHTNESS_WINDOW)
            level[:] = np.interp(brightness, self.brightnesses, self.curve)
        if (field := self.field) is None:
            return level
        for axis, (centres, span) in enumerate(zip(self.grid, box, strict=True)):
            places = np.interp(np.arange(span.start, span.stop, span.step), centres, np.arange(len(centres)))
            field = interpolated(field, axis, places)
        return np.maximum(level, field)

    def on(self, cells: Cells) -> Array:
        """Return the level at each of the cells that it was inferred from."""
        level = np.interp(cells.brightness, self.brightnesses, self.curve)
        return level if self.field is None else np.maximum(level, self.field)

    def seen_from(self, corner: Triple) -> Self:
        """Return the same level for a part of the stack that begins at `corner`."""
        return replace(self, grid=tuple(each - start for each, start in zip(self.grid, corner, strict=False)))
