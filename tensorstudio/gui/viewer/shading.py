"""From values to pixels: filter a sheet down to the screen's resolution, then colour it."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache, reduce
from typing import Self

import numpy as np
import pyqtgraph as pg
from PyQt6.QtGui import QImage

from tensorstudio.data.dataset import Array, Mask

COLOUR_MAPS = ("grey", "inverted", "viridis", "inferno", "cividis", "turbo")
DIVERGING = "CET-D1"
# The two sides of a statistical map, as neuroimaging has them: the colours at each end.
WARM, COOL = "red-yellow", "blue-lightblue"
_RAMPS = {WARM: ((255, 0, 0), (255, 255, 0)), COOL: ((0, 60, 255), (0, 255, 255))}
# These colours, and the shares of gaps at which they change below, were set by eye.
GAP_COLOUR = (255, 40, 150)
_DENSE_GAP_COLOUR = (62, 14, 58)
_BLANK = (232, 232, 232)
_TRANSLUCENT = 0.55


@dataclass(frozen=True, eq=False)
class Layer:
    """What a pane shows: `values`, less `minus`, with gaps where `missing` or not finite."""

    name: str
    values: Array
    minus: Array | None = None
    missing: Mask | None = None
    translucent: bool = False  # The values under the gaps may be seen.
    outside: Mask | None = None  # NaN here is no gap, and is left dark.

    def viewed(self, view: Callable[[Array], Array]) -> Self:
        """Return the layer with `view`, such as a slicing, applied to each of its arrays."""
        arrays = self.minus, self.missing, self.outside
        minus, missing, outside = (None if array is None else view(array) for array in arrays)
        return replace(self, values=view(self.values), minus=minus, missing=missing, outside=outside)


@dataclass(frozen=True)
class Look:
    """How values become colours. Channels keep their own colours only under the grey map."""

    low: float = 0.0
    high: float = 1.0
    colour_map: str = "grey"
    gap_share: float = 0.0

    @property
    def gap_colour(self) -> Array:
        """The colour of gaps: bright if few, dark if so many that they would drown the picture.

        Under a colour map, whose hues it could be taken for, it is a neutral grey.
        """
        if self.colour_map not in ("grey", "inverted"):
            return np.array(_BLANK)
        crowding = np.interp(self.gap_share, (0.25, 0.45), (0, 1))
        return np.add(GAP_COLOUR, crowding * np.subtract(_DENSE_GAP_COLOUR, GAP_COLOUR))


@dataclass(frozen=True)
class Picture:
    """A layer as a pane shows it. With no layer, the pane shows a placeholder."""

    caption: str
    layer: Layer | None
    look: Look
    scale: bool = False  # Show what the colours stand for.


@dataclass(frozen=True, eq=False)
class Reduced:
    """A sheet averaged over cells of about one pixel of the screen."""

    values: Array  # (channel, down, across): each cell's mean over what may be shown; NaN if nothing may.
    gaps: Array | None  # (down, across): the share of each cell's pixels that are wholly missing.
    translucent: bool


def reduced(sheet: Layer, cell: tuple[int, int]) -> Reduced:
    """Average a (down, across, channel) sheet over cells whose sides, (across, down), are powers of two."""
    with np.errstate(all="ignore"):
        values = sheet.values if sheet.minus is None else sheet.values - sheet.minus
        missing = sheet.missing if sheet.missing is not None and sheet.missing.any() else None
        if missing is None and np.isfinite(means := _means(values, cell)).all():
            return Reduced(means, None, False)
        invalid = ~np.isfinite(values)
        missing = invalid if missing is None else missing | invalid
        whole = _in_every_channel(missing)
        gaps = unseen = _means(whole, cell)[0]
        if sheet.outside is not None:
            gaps = _means(whole & ~_in_every_channel(invalid & sheet.outside), cell)[0]
        if sheet.translucent:
            missing = invalid | (missing ^ whole.repeat(missing.shape[-1], -1))
            unseen = _means(_in_every_channel(invalid), cell)[0]
        return Reduced(_means(_zeroed(values, missing), cell) / (1 - unseen), gaps, sheet.translucent)


def _zeroed(values: Array, where: Mask) -> Array:
    # Multiplying the bits is many times faster than choosing, on scattered gaps, and clears NaN too.
    if values.dtype.kind != "f":
        return values * ~where
    return (values.view(f"u{values.itemsize}") * ~where).view(values.dtype)


def _in_every_channel(mask: Mask) -> Mask:
    return reduce(np.logical_and, np.moveaxis(mask, -1, 0))[..., None]


def _means(sheet: Array, cell: tuple[int, int]) -> Array:
    dtype = np.result_type(sheet, np.float32)
    # Rows go first, while they are contiguous.
    for _ in range(cell[1].bit_length() - 1):
        sheet = _halved(sheet, dtype)
    sheet = np.moveaxis(sheet, -1, 0).astype(dtype, order="C")
    for _ in range(cell[0].bit_length() - 1):
        sheet = _halved(sheet.T, dtype).T
    sheet /= cell[0] * cell[1]
    return sheet


def _halved(lines: Array, dtype: np.dtype) -> Array:
    if len(lines) % 2:
        lines = np.concatenate([lines, lines[-1:]])
    return np.add(lines[::2], lines[1::2], dtype=dtype)


@cache
def colour_table(name: str) -> Array:
    """Return a colour map's 256 colours, as (3, 256) bytes."""
    if name in ("grey", "inverted"):
        return np.tile(np.arange(256, dtype=np.uint8)[:: 1 if name == "grey" else -1], (3, 1))
    if name in _RAMPS:
        return np.linspace(*_RAMPS[name], 256, axis=1).astype(np.uint8)
    return np.ascontiguousarray(pg.colormap.get(name).getLookupTable(nPts=256, alpha=False).T)


def shaded(cells: Reduced, look: Look) -> Array:
    """Return (down, across, 4) bytes: blue, green, red and padding, which Qt draws fastest."""
    values = cells.values
    if look.colour_map != "grey":
        values = values.mean(0, keepdims=True)
    with np.errstate(all="ignore"):
        levels = (values - look.low) * (255 / (look.high - look.low)) + 0.5
        colours = np.fmax(levels, 0, out=levels).clip(max=255, out=levels).astype(np.uint8)
    if look.colour_map != "grey":
        colours = colour_table(look.colour_map).take(colours[0], axis=1)
    if cells.gaps is not None:
        colours = _with_gaps(colours, cells, cells.gaps, look)
    pixels = np.full((*values.shape[1:], 4), 255, np.uint8)
    for channel in range(3):
        pixels[..., 2 - channel] = colours[channel % len(colours)]
    return pixels


def _with_gaps(colours: Array, cells: Reduced, gaps: Array, look: Look) -> Array:
    # The root keeps a thin scratch in sight when it fills little of a cell.
    root = np.sqrt(np.sqrt(gaps))
    cover = root + float(np.interp(look.gap_share, (0.01, 0.1), (0, 1))) * (gaps - root)
    if cells.translucent:
        cover = np.maximum(cover * _TRANSLUCENT, np.isnan(cells.values[0]) & (gaps > 0))
    tint = look.gap_colour.astype(np.float32)[:, None, None]
    return colours + cover * (tint - colours)


def as_image(pixels: Array) -> QImage:
    """Return a copy of `shaded`'s pixels as an image."""
    height, width = pixels.shape[:2]
    data = pixels.tobytes()  # Named, because QImage only borrows it.
    return QImage(data, width, height, 4 * width, QImage.Format.Format_RGB32).copy()


def ramp(colour_map: str) -> QImage:
    """Return a colour map from end to end, as an image of one row."""
    pixels = shaded(Reduced(np.linspace(0, 1, 256)[None, None], None, False), Look(0, 1, colour_map))
    return as_image(pixels)
