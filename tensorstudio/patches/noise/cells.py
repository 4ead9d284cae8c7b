"""Noise is measured on small cells, as the energy of the difference between each cell and a similar one.

That one is the cell's *twin*. Frequencies are pooled in *rings*, by their distance from zero.
"""

import math
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Self

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from tensorstudio.data.dataset import Array
from tensorstudio.numerics import Triple
from tensorstudio.numerics.threads import all_in_threads
from tensorstudio.numerics.transforms import cosines
from tensorstudio.patches.noise import tuned

CELL, FRAME = 8, 2  # The side of a cell, and the width of the surroundings by which its twin is found.
SIDE = CELL + 2 * FRAME
RINGS = np.arange(1, CELL + 1)  # Frequencies, in half waves a cell. The last ring takes in the corners.

_DOWN, _ACROSS = np.indices((CELL, CELL)).reshape(2, -1)
_RING = np.minimum(np.rint(np.hypot(_DOWN, _ACROSS)), CELL)
# The cosines of each ring, in an even and an odd half. In noise the two are independent.
_POOL = np.array([[(ring == _RING) & (half == (_DOWN + _ACROSS) % 2) for ring in RINGS] for half in (0, 1)])
COSINES = _POOL.sum((0, 2))  # In each ring.
FEWEST_CELLS = 24  # To find a floor in.
_BATCH = 500  # Cells that are measured together: so few stay in the processor's cache.
Limits = tuple[float, float]


@dataclass(frozen=True)
class Cells:
    """Cells on a grid. Every array but `grid` begins with the grid's axes (depth, row, column)."""

    grid: tuple[Array, ...]  # The cells' centres along depth, y and x.
    lag_covariance: Array  # (..., ring): of the first channel's unshared part with that in the next plane.
    unshared: Array  # (..., channel, half, ring): the energy that the twin lacks, summed over the cosines.
    own: Array  # (..., channel, ring): the cell's whole energy.
    values: Array  # (..., channel, y, x): of up to three of the stack's own channels.
    means: Array  # (..., channel): of those, and then of the twin's.
    intact: Array  # False where too much was filled in, or there is no room for a twin.
    live: Array  # False also where a mask or saturation has wiped the noise out.
    variance: Array | None = None  # Of the noise, where a series' many volumes tell it directly.

    @classmethod
    def of(
        cls,
        stack: Array,
        planes: Array,
        known: Array | None,
        scan: bool,
        most: int,
        limits: Limits,
    ) -> Self:
        """Measure at `most` so many cells of a stack.

        `planes` are the stack's decorrelated channels, scaled to a range of about 1. `known` is False where
        a value was filled in. `scan` says that depth runs over slices, and not frames. `limits` are the
        stack's least and greatest values.
        """
        starts = _grid(stack.shape[:3], most)
        corners = np.stack(np.meshgrid(*starts, indexing="ij"), -1).reshape(-1, 3)
        guide = np.ascontiguousarray(planes[..., 0])
        measure = partial(_measure, stack, planes, guide, known, limits, scan)
        batches = all_in_threads(measure, np.array_split(corners, -(-len(corners) // _BATCH)))
        lasting, lagged, *rest = (np.concatenate(each) for each in zip(*batches, strict=True))
        fields = (lagged / np.float32(lasting.mean() or 1), *rest)
        centres = tuple(each + (side - 1) / 2 for each, side in zip(starts, (1, SIDE, SIDE), strict=True))
        return cls(centres, *(each.reshape(*map(len, starts), *each.shape[1:]) for each in fields))

    @cached_property
    def brightness(self) -> Array:
        """The mean value of each cell and its twin."""
        return self.means.mean(3)

    def merged(self) -> Self:
        """Return the cells with one channel, the mean of theirs."""
        unshared, own = (each.mean(3, keepdims=True) for each in (self.unshared, self.own))
        return replace(self, unshared=unshared, own=own)

    def only(self, places: Array) -> Self:
        """Return the cells without those that reach outside the `places` (depth, y, x)."""
        zs, ys, xs = (each.astype(int) for each in self.grid)
        corners = [places[np.ix_(zs, ys + down, xs + across)] for down in (-3, 4) for across in (-3, 4)]
        inside = np.logical_and.reduce(corners)
        return replace(self, intact=self.intact & inside, live=self.live & inside)

    def scaled(self, level: Array) -> Self:
        """Return the cells as they would be with their noise divided by `level`."""
        variance = np.square(level, dtype=np.float32)[..., None]
        return replace(
            self,
            unshared=self.unshared / variance[..., None, None],
            own=self.own / variance[..., None],
            lag_covariance=self.lag_covariance / variance,
            variance=None if self.variance is None else self.variance / variance[..., 0],
        )


def band(energy: Array, first: int, last: int) -> Array:
    """Average energies per cosine (..., ring) over the rings from `first` to `last`."""
    weights = COSINES[first - 1 : last]
    return energy[..., first - 1 : last] @ (weights / weights.sum())


def _grid(extent: Triple, most: int) -> list[Array]:
    """Return where the cells' frames start along each axis, evenly from edge to edge."""
    room, steps = np.subtract(extent, (1, SIDE, SIDE)), np.array([1, tuned.CELL_STEP, tuned.CELL_STEP], float)
    while math.prod(counts := (room / steps).astype(int) + 1) > most:
        steps *= 1.05
    return [np.linspace(0, last, count).round().astype(int) for last, count in zip(room, counts, strict=True)]


def _measure(
    stack: Array, planes: Array, guide: Array, known: Array | None, limits: Limits, scan: bool, own: Array
) -> tuple[Array, ...]:
    """Return whether the cell at each corner in `own` has a next plane, and then the arrays of `Cells`."""
    from tensorstudio.patches.noise.twins import find_twins

    twins = find_twins(guide, own, tuned.TWIN_SLICES if scan else tuned.TWIN_FRAMES, CELL, FRAME)
    waves = _waves(planes, own)
    unshared = (waves - _waves(planes, twins)) * math.sqrt(0.5)  # The other half is the twin's noise.
    lasting = np.maximum(own[:, 0], twins[:, 0]) < len(stack) - 1
    lag_covariance = np.zeros_like(unshared[:, :1])
    if lasting.any():
        first, second = (_waves(guide[1:, ..., None], each[lasting]) for each in (own, twins))
        lag_covariance[lasting] = unshared[lasting, :1] * (first - second) * math.sqrt(0.5)

    share = np.ones(len(own), np.float32)
    if known is not None:
        share = np.minimum(*(_cut(known, each).mean((1, 2, 3), np.float32) for each in (own, twins)))
    intact = (share >= tuned.KNOWN_SHARE) & (own != twins).any(1)
    frames = [_cut(stack[..., :: -(-stack.shape[3] // 3)], each, 0) for each in (own, twins)]
    values = [each[..., FRAME:-FRAME, FRAME:-FRAME] for each in frames]
    (flat, wiped), (_, twin_wiped) = (_plateaus(each, limits) for each in frames)

    def pooled(energy: Array) -> Array:
        faint = tuned.PLATEAU_NOISE**2
        scale = 1 / share.clip(tuned.KNOWN_SHARE)  # What was filled in has no noise.
        scale[flat] *= faint / energy[flat, :, 1:].mean((1, 2)).clip(faint)
        sums = energy.reshape(-1, CELL**2) @ _POOL.reshape(-1, CELL**2).T.astype(np.float32)
        return sums.reshape(len(own), -1, *_POOL.shape[:2]) * scale[:, None, None, None]

    return (
        lasting,
        pooled(lag_covariance).sum((1, 2)),
        pooled(np.square(unshared)),
        pooled(np.square(waves)).sum(2),
        values[0],
        np.concatenate([each.mean((2, 3), np.float64) for each in values], 1),
        intact,
        intact & ~wiped & ~twin_wiped,
    )


def _cut(stack: Array, corners: Array, inset: int = FRAME) -> Array:
    """Return (cell, channel, y, x) for the frames at `corners`, less a border."""
    squares = sliding_window_view(stack[:, inset:, inset:], (SIDE - 2 * inset,) * 2, (1, 2))
    return squares[tuple(corners.T)]


def _waves(planes: Array, corners: Array) -> Array:
    """Return the cosine coefficients (cell, channel, frequency)."""
    rows = _cut(planes, corners).reshape(-1, CELL**2)
    return (rows @ np.kron(cosines(CELL), cosines(CELL)).T).reshape(len(corners), -1, CELL**2)


def _plateaus(frames: Array, limits: Limits) -> tuple[Array, Array]:
    """Say which frames hold 3 by 3 equal pixels, as noise never does, and which at a limit or at 0."""
    alike = np.ones((SIDE - 2, SIDE - 2, len(frames)), bool)
    wiped = alike.copy()
    for channel in range(frames.shape[1]):
        # With the cells last, each comparison runs along all of them at once.
        pixels = np.ascontiguousarray(frames[:, channel].reshape(len(frames), -1).T).reshape(SIDE, SIDE, -1)
        middle = pixels[:, 1:-1]
        rows, centre = (middle == pixels[:, :-2]) & (middle == pixels[:, 2:]), middle[1:-1]
        alike &= rows[:-2] & rows[1:-1] & rows[2:] & (centre == middle[:-2]) & (centre == middle[2:])
        wiped &= alike & ((centre == limits[0]) | (centre == limits[1]) | (centre == 0))
        if not alike.any():
            break
    return alike.max((0, 1)), wiped.max((0, 1))
