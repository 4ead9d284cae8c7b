"""What a run did to one plane of the data: the noise that it removed, and the fill that it made."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from tensorstudio.data.damage import Damaged
from tensorstudio.data.dataset import Array, Mask, Region
from tensorstudio.inspection.measuring import even_edges
from tensorstudio.numerics.transforms import cosines

# How much is measured, so that it takes a few milliseconds on any data. All are rules of thumb.
_TILE, _MOST_TILES = 32, 12  # The side of a tile, and how many there are along each axis.
_MOST_SIDE = 400  # Pixels along each axis.
_BINS, _LEAST_IN_BIN = 16, 20
_AROUND = 8  # Pixels around the gaps with which their fill is compared.


class Curves(NamedTuple):
    """Named curves over one x axis. NaN is where there was too little to measure."""

    x: Array
    lines: dict[str, Array]


@dataclass(frozen=True, eq=False)
class RestoredPlane:
    """One plane before and after a run. Each array is (down, across, channel), and none is a copy."""

    given: Array
    restored: Array
    missing: Mask
    sigmas: Array | None = None  # The level of noise that the run found.

    @classmethod
    def of(cls, damaged: Damaged, restored: Array, focus: Region, sigmas: Array | None = None) -> Self:
        """Take the two longest sides of the region `focus`, through its middle.

        A slice or frame that was wholly lost has no surroundings of its own, so it is cut across.
        """
        grid = damaged.source.grid
        spans = [range(*part.indices(length)) for part, length in zip(focus, grid, strict=False)]
        sides = sorted(range(len(grid)), key=lambda axis: len(spans[axis]))[-2:]
        at = tuple(focus[n] if n in sides else span[len(span) // 2] for n, span in enumerate(spans))
        across = next((axis for axis, length in enumerate(grid) if axis not in sides and length > 1), None)
        if across is not None and damaged.missing[at].all():
            shorter = spans[sides[0]]
            turned: dict[int, slice | int] = {across: slice(None), sides[0]: shorter[len(shorter) // 2]}
            at = tuple(turned.get(axis, index) for axis, index in enumerate(at))

        def cut(values: Array) -> Array:
            return np.atleast_3d(values[at])

        found = None if sigmas is None else cut(sigmas)
        return cls(cut(damaged.values), cut(restored), cut(damaged.missing), found)

    def noise_spectrum(self) -> Curves | None:
        """Return the amplitude of what was removed, by cycles per pixel, and that of the input.

        White noise of standard deviation σ lies flat at σ. With colour, "removed" and "input" are of the
        brightness, and "colour" is what was removed from the other two opponent channels.
        """
        side = min(_TILE, *self.given.shape[:2])
        starts = (
            np.linspace(0, n - side, min(n // side, _MOST_TILES), dtype=int) for n in self.given.shape[:2]
        )
        down, across = (each[:, None] + np.arange(side) for each in starts)
        restored, removed = self._removed((down[:, None, :, None], across[None, :, None, :]))
        share = np.mean(removed != 0, (2, 3, 4))
        if side < 4 or not (kept := (share > 0) & (share >= share.max() / 2)).any():
            return None
        dct, ring = (
            cosines(side, np.float64),
            np.rint(np.hypot(*np.indices((side, side)))).astype(int).ravel(),
        )

        def power(tiles: Array) -> Array:
            waves = dct @ np.moveaxis(tiles[kept], -1, 1) @ dct.T
            return (np.bincount(ring, np.square(waves).sum(1).mean(0).ravel()) / np.bincount(ring))[1:side]

        channels, reached = removed.shape[-1], share[kept].mean()
        grey = removed.mean(-1, keepdims=True)
        lines = {"removed": channels * power(grey) / reached}
        if channels > 1:
            lines["colour"] = power(removed - grey) / (channels - 1) / reached
        lines["input"] = channels * power((restored + removed).mean(-1, keepdims=True))
        return Curves(np.arange(1, side) / (2 * side), {name: np.sqrt(each) for name, each in lines.items()})

    def noise_by_brightness(self) -> Curves | None:
        """Return the root mean square of what was removed, and of the level found, by the restored value."""
        at = tuple(slice(None, None, -(-length // _MOST_SIDE)) for length in self.given.shape[:2])
        restored, removed = self._removed(at)
        if (changed := removed != 0).sum() < _LEAST_IN_BIN:
            return None
        values, amounts = restored[changed], {"removed": removed}
        if self.sigmas is not None:
            amounts["found"] = np.broadcast_to(self.sigmas[at], removed.shape)
        low, high = np.percentile(values, (0.5, 99.5))
        edges = even_edges(low, high, _BINS)
        lines = {name: np.sqrt(_means(values, each[changed] ** 2, edges)) for name, each in amounts.items()}
        return Curves((edges[1:] + edges[:-1]) / 2, lines)

    def fill_detail(self) -> Curves | None:
        """Return the mean step between neighbours by pixels into the gap, and its mean "around" the gaps.

        At 1 the steps are those across the edge, where a seam shows. Below 0 they are of known values.
        """
        if not (near := self._near_gaps()):
            return None
        values, depth = near
        steps = np.concatenate([np.abs(np.diff(values, axis=axis)).ravel() for axis in (0, 1)])
        pairs = (depth[1:], depth[:-1]), (depth[:, 1:], depth[:, :-1])
        depths = np.concatenate([np.maximum(*pair).ravel() for pair in pairs])
        counted = np.isfinite(steps) & (depths >= -_AROUND)
        steps, depths = steps[counted], depths[counted]
        if not ((depths < 0).any() and (depths > 0).any()):
            return None
        outside = np.arange(depths.min(), 0)
        edges = np.r_[outside, np.unique(np.linspace(1, depths.max() + 1, _BINS + 1).astype(int))] - 0.5
        x = np.ceil(edges[:-1]).astype(int)
        around, fill = (np.full(len(x), steps[side].mean()) for side in (depths < 0, depths > 0))
        return Curves(x, {"detail": _means(depths, steps, edges, 1), "around": around, "fill": fill})

    def fill_tones(self) -> Curves | None:
        """Return the share of the values at each level, in the "fill" and "around" it."""
        if not (near := self._near_gaps()):
            return None
        values, depth = near
        counted = np.isfinite(values) & (depth >= -_AROUND)
        parts = {"fill": values[counted & (depth > 0)], "around": values[counted & (depth < 0)]}
        if not all(each.size for each in parts.values()):
            return None
        edges = even_edges(values[counted].min(), values[counted].max(), _BINS)
        lines = {name: np.histogram(each, edges)[0] / each.size for name, each in parts.items()}
        return Curves((edges[1:] + edges[:-1]) / 2, lines)

    def _removed(self, at: tuple[slice | Array, ...]) -> tuple[Array, Array]:
        """Return the result and what was removed, with zeros where they are not known."""
        given, restored = (each[at].astype(np.float64) for each in (self.given, self.restored))
        restored = np.nan_to_num(restored, posinf=0, neginf=0)
        known = ~self.missing[at] & np.isfinite(given) & np.isfinite(self.restored[at])
        return restored, np.where(known, given, restored) - restored

    def _near_gaps(self) -> tuple[Array, Array] | None:
        """Return the result about a middle gap, and each value's depth in its gap, negative outside."""
        from scipy.ndimage import distance_transform_cdt

        if not (rows := np.flatnonzero(self.missing.any((1, 2)))).size:
            return None
        row = rows[len(rows) // 2]
        columns = np.flatnonzero(self.missing[row].any(1))
        middle = row, columns[len(columns) // 2]
        firsts = (
            max(min(at - _MOST_SIDE // 2, n - _MOST_SIDE), 0)
            for at, n in zip(middle, self.given.shape[:2], strict=True)
        )
        box = tuple(slice(first, first + _MOST_SIDE) for first in firsts)
        channels = np.moveaxis(self.missing[box], -1, 0)
        if channels.all((1, 2)).any():  # A plane that is all gap has no surroundings.
            return None
        far = 2 * _AROUND
        depths = [
            distance_transform_cdt(c) - (distance_transform_cdt(~c) if c.any() else far) for c in channels
        ]
        return self.restored[box].astype(np.float64), np.stack(depths, -1)


def _means(by: Array, values: Array, edges: Array, least: int = _LEAST_IN_BIN) -> Array:
    counts = np.histogram(by, edges)[0]
    return np.where(
        counts >= least, np.histogram(by, edges, weights=values)[0] / np.maximum(counts, 1), np.nan
    )
