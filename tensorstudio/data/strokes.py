"""Damage made by hand: strokes, boxes, selections and changes to the whole mask."""

import math
import zlib
from abc import abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import reduce
from itertools import pairwise
from typing import ClassVar, Self

import numpy as np

from tensorstudio.data.damage import Damaged, Step
from tensorstudio.data.dataset import Array, Dataset, Mask, Region, read_only
from tensorstudio.data.randomize import RandomGaps, add_noise
from tensorstudio.data.stream import Stream
from tensorstudio.errors import InputError

Span = tuple[tuple[int, int], ...]
Point = tuple[float, ...]

_PIECE = 64  # A long segment is drawn in pieces, so that the work follows its length and not its box.


def as_span(name: str, numbers: int | tuple[int, ...], data: Dataset) -> Span:
    """Pair a user's numbers as a start and a stop for each leading axis. `name` is for the error."""
    flat = np.atleast_1d(numbers).tolist()
    span = tuple(zip(flat[::2], flat[1::2], strict=False))
    inside = all(start < stop <= size for (start, stop), size in zip(span, data.grid, strict=False))
    if len(flat) % 2 or len(span) > len(data.grid) or not inside:
        raise InputError(
            f"{name} cannot be {flat}: give a start and a stop for each axis, within {data.grid}."
        )
    return span


@dataclass(frozen=True, kw_only=True)
class Edit(Step):
    """A change to the mask within `span`: a start and a stop for the leading axes, the rest being whole."""

    span: Span = ()

    @property
    def region(self) -> Region:
        """The span as slices."""
        return tuple(slice(*ends) for ends in self.span)

    @abstractmethod
    def mark(self, missing: Mask, before: Damaged) -> None:
        """Change, in place, the part of the mask that lies within the span."""

    def apply(self, before: Damaged) -> Damaged:
        missing = before.missing.copy()
        self.mark(missing[self.region], before)
        return before.with_missing(missing)


@dataclass(frozen=True, kw_only=True)
class Stroke(Edit):
    """A round brush drawn through `points`, in the plane of `axes`, on every such plane of the span.

    Points and radii have a number for each of `axes`, along which the span is whole. A pixel's centre is
    at its index. With three axes the brush is a ball.
    """

    axes: tuple[int, ...]
    points: tuple[Point, ...]
    radii: Point
    erase: bool = False

    @property
    def label(self) -> str:
        return "Erase" if self.erase else "Draw a line" if len(self.points) == 2 else "Paint"

    def mark(self, missing: Mask, before: Damaged) -> None:
        self.draw(missing)

    def draw(self, mask: Mask) -> None:
        """Set the entries of `mask` under the brush, in place, or clear them if erasing."""
        for start, end in self._pieces():
            region = [slice(None)] * mask.ndim
            offsets = []
            for axis, a, b, radius in zip(self.axes, start, end, self.radii, strict=True):
                low = max(0, math.ceil(min(a, b) - radius))
                high = max(low, min(mask.shape[axis], math.floor(max(a, b) + radius) + 1))
                region[axis] = slice(low, high)
                along = (np.arange(low, high) - a) / radius
                offsets.append(along.reshape(-1, *[1] * (mask.ndim - axis - 1)))
            under = _near(offsets, (end - start) / self.radii)
            np.copyto(mask[tuple(region)], not self.erase, where=under)

    def touches(self, shape: tuple[int, ...]) -> bool:
        """Return True if the stroke comes within its radius of data of this shape."""
        last = np.array([shape[axis] - 1 for axis in self.axes])
        return any(
            ((np.maximum(*ends) + self.radii >= 0) & (np.minimum(*ends) - self.radii <= last)).all()
            for ends in self._pieces()
        )

    def _pieces(self) -> Iterator[tuple[Array, Array]]:
        points = np.array(self.points if len(self.points) > 1 else self.points * 2, float)
        for start, end in pairwise(points):
            count = 1 + int(np.abs(end - start).max() / max(_PIECE, 2 * max(self.radii)))
            yield from pairwise(np.linspace(start, end, count + 1))


def _near(offsets: list[Array], segment: Array) -> Mask:
    """Return where the offsets from a segment's start lie within 1 of that segment."""
    pairs = list(zip(offsets, segment, strict=True))
    length = segment @ segment or 1.0
    along = np.clip(sum(offset * (part / length) for offset, part in pairs), 0, 1)
    return np.less(sum((offset - along * part) ** 2 for offset, part in pairs), 1 + 1e-9)


@dataclass(frozen=True, kw_only=True)
class NoiseStroke(Stroke):
    """Adds noise, once, to every value under the stroke. `sigma` is in the data's units."""

    label = "Paint noise"
    kind: str = "gaussian"
    sigma: float
    seed: int = 0

    def apply(self, before: Damaged) -> Damaged:
        values = before.values.copy()
        part = values[self.region]
        under = np.zeros(part.shape, bool)
        self.draw(under)
        part[under] = add_noise(part[under], self.kind, self.sigma, Stream(self.seed, 3))
        return replace(before, values=read_only(values), noise_sigma=None)


@dataclass(frozen=True, kw_only=True)
class SourceStroke(Stroke):
    """Paints, or erases, where texture for wide holes is taken from. It marks nothing as missing."""

    label = "Paint where to take texture from"

    def apply(self, before: Damaged) -> Damaged:
        was = before.texture_source
        source = np.zeros(before.missing.shape, bool) if was is None else was.copy()
        self.draw(source[self.region])
        return replace(before, texture_source=read_only(source) if source.any() else None)


@dataclass(frozen=True, kw_only=True)
class Lasso(Edit):
    """Marks the pixels whose centres the closed path through `points` winds around.

    `axes` and `points` are as for a `Stroke`, in two dimensions. A loop drawn twice stays marked.
    """

    axes: tuple[int, ...]
    points: tuple[Point, ...]
    erase: bool = False

    @property
    def label(self) -> str:
        return "Erase with the lasso" if self.erase else "Lasso"

    def mark(self, missing: Mask, before: Damaged) -> None:
        planes, points = np.moveaxis(missing, self.axes, (0, 1)), np.array(self.points, float)
        low, high = np.ceil([points.min(0), points.max(0)]).clip(0, planes.shape[:2]).astype(int)
        crossings = np.zeros(high - low + (0, 1), np.int16)
        for (a, b), (c, d) in pairwise([*points, points[0]]):
            rows = np.arange(max(math.ceil(min(a, c)), low[0]), min(math.ceil(max(a, c)), high[0]))
            columns = np.ceil(b + (rows - a) * (d - b) / (c - a)).clip(low[1], high[1]).astype(int)
            crossings[rows - low[0], columns - low[1]] += 1 if c > a else -1
        inside = crossings.cumsum(1, dtype=np.int16)[:, :-1] != 0
        planes[low[0] : high[0], low[1] : high[1]][inside] = not self.erase


@dataclass(frozen=True, kw_only=True)
class Box(Edit):
    """Marks, or erases, the whole span."""

    erase: bool = False

    @property
    def label(self) -> str:
        return "Erase a box" if self.erase else "Mark a box"

    def mark(self, missing: Mask, before: Damaged) -> None:
        missing[...] = not self.erase


@dataclass(frozen=True, kw_only=True)
class WholeSlice(Box):
    """Marks one slice or frame, which the span names."""

    label = "Mark a slice"


@dataclass(frozen=True, kw_only=True)
class Clear(Box):
    """Erases every gap within the span."""

    label = "Clear the mask"
    erase: bool = True


@dataclass(frozen=True, kw_only=True)
class Invert(Edit):
    """Swaps the gaps and the known values within the span."""

    label = "Invert the mask"

    def mark(self, missing: Mask, before: Damaged) -> None:
        np.logical_not(missing, out=missing)


@dataclass(frozen=True, kw_only=True)
class Grow(Edit):
    """Moves the edge of every gap out by one pixel along `axes`, diagonals included."""

    label = "Grow the mask"
    _join: ClassVar[np.ufunc] = np.logical_or
    axes: tuple[int, ...]

    def mark(self, missing: Mask, before: Damaged) -> None:
        occupied = np.flatnonzero(missing.any(tuple(range(1, missing.ndim))))
        missing = missing[max(occupied.min(initial=len(missing)) - 1, 0) : occupied.max(initial=0) + 2]
        for axis in self.axes:
            lines = np.moveaxis(missing, axis, 0)
            was = lines.copy(order="K")
            self._join(lines[1:], was[:-1], out=lines[1:])
            self._join(lines[:-1], was[1:], out=lines[:-1])


@dataclass(frozen=True, kw_only=True)
class Shrink(Grow):
    """Moves the edge of every gap in by one pixel, except at the border of the data."""

    label = "Shrink the mask"
    _join = np.logical_and


@dataclass(frozen=True, kw_only=True)
class SelectColour(Edit):
    """Marks the pixels whose every channel is within `tolerance` (in the data's units) of the pixel `at`."""

    label = "Select by colour"
    at: tuple[int, ...]  # An index into the whole data, without the colour axis.
    tolerance: float
    touching: bool = False  # Only those joined to that pixel through others like it.
    erase: bool = False

    def mark(self, missing: Mask, before: Damaged) -> None:
        values = before.values
        if not before.source.has_colour:
            values, missing = values[..., None], missing[..., None]
        # A whole row of the colour lets numpy compare long runs, and not three values at a time.
        wanted = np.tile(values[self.at], (missing.shape[-2], 1))
        near = values[self.region] >= wanted - self.tolerance
        near &= values[self.region] <= wanted + self.tolerance
        alike = reduce(np.logical_and, np.moveaxis(near, -1, 0))
        if self.touching:
            alike &= self._joined(alike)
        for channel in np.moveaxis(missing, -1, 0):
            np.copyto(channel, not self.erase, where=alike)

    def _joined(self, alike: Mask) -> Mask:
        from skimage.segmentation import flood

        seed = list(self.at)
        for axis, (start, stop) in enumerate(self.span):
            seed[axis] = min(max(seed[axis], start), stop - 1) - start
        return flood(alike, tuple(seed), connectivity=min(2, alike.ndim))


@dataclass(frozen=True, kw_only=True)
class ImportedMask(Step):
    """Adds gaps that came from elsewhere. A mask without the colour axis applies to every channel."""

    label = "Import a mask"
    shape: tuple[int, ...]
    packed: bytes  # One bit a value, in C order, compressed by zlib.

    @classmethod
    def of(cls, missing: Mask) -> Self:
        """Return the step for a boolean array that is True in the gaps."""
        return cls(shape=missing.shape, packed=zlib.compress(np.packbits(missing).tobytes(), 1))

    @property
    def is_blank(self) -> bool:
        """True if it marks nothing."""
        return not zlib.decompress(self.packed).strip(b"\0")

    def apply(self, before: Damaged) -> Damaged:
        shape, source = tuple(self.shape), before.source
        if shape not in (source.shape, source.grid):
            raise InputError(f"The mask is {shape}, but the data is {source.grid}. Give one of that shape.")
        bits = np.unpackbits(np.frombuffer(zlib.decompress(self.packed), np.uint8), count=math.prod(shape))
        return before.with_missing(before.missing | source.over_channels(bits.view(bool).reshape(shape)))


@dataclass(frozen=True, kw_only=True)
class RegionOfInterest(Step):
    """Limits where noise is measured and removed. It marks nothing as missing."""

    label = "Limit denoising to a mask"
    mask: ImportedMask

    def apply(self, before: Damaged) -> Damaged:
        return replace(before, roi=self.mask.apply(Damaged.untouched(before.source)).missing)


@dataclass(frozen=True, kw_only=True)
class RecordedGaps(RandomGaps):
    """Random gaps that are kept as a mask, because their seed would now draw others."""

    mask: ImportedMask

    def apply(self, before: Damaged) -> Damaged:
        return self.mask.apply(before)
