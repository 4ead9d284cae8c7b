"""What noise is measured on: small cells, and the energy that each fails to share with its twin."""

import math
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from tensorstudio.patches import Array, Triple
from tensorstudio.patches.denoise.transforms import cosines

CELL, FRAME = 8, 2  # The side of a cell, and the width of the surroundings by which its twin is found.
SIDE = CELL + 2 * FRAME
RINGS = np.arange(1, CELL + 1)  # Frequencies, in half waves a cell. The last ring takes in the corners.

_DOWN, _ACROSS = np.indices((CELL, CELL)).reshape(2, -1)
_RING = np.minimum(np.rint(np.hypot(_DOWN, _ACROSS)), CELL)
# The cosines of each ring, in an even and an odd half. In noise the two are independent.
_POOL = np.array([[(ring == _RING) & (half == (_DOWN + _ACROSS) % 2) for ring in RINGS] for half in (0, 1)])
HALF_COSINES = _POOL.sum(2)  # (half, ring)
COSINES = HALF_COSINES.sum(0)

_STEP = 4  # Between cells, unless that would make more than:
_MOST_CELLS = 24_000
_KNOWN = 0.85  # The least share of a cell that was not filled in.
_FAINT = 0.005  # Of the data's range: about the most noise that 8 bits or JPEG can flatten to a plateau.


@dataclass(frozen=True)
class Cells:
    """Cells on a grid. Every array but `grid` begins with the grid's axes (depth, row, column)."""

    grid: tuple[Array, ...]  # The cells' centres along depth, y and x.
    unshared: Array  # (..., channel, half, ring): the energy that the twin lacks, summed over the cosines.
    own: Array  # (..., channel, ring): the cell's whole energy.
    lasting: Array  # (..., ring): what of the first channel's unshared energy lasts into the next plane.
    values: Array  # (..., channel, y, x): of up to three of the stack's own channels.
    means: Array  # (..., channel): of those, and then of the twin's.
    intact: Array  # False where too much was filled in, or there is no room for a twin.
    live: Array  # False also where a mask or saturation has wiped the noise out.
    variance: Array | None = None  # Of the noise, where a series' many volumes tell it directly.

    @classmethod
    def of(cls, stack: Array, planes: Array, known: Array | None, lag: int) -> Self:
        """Measure `planes`, the stack's channels with a range of about 1. Twins lie `lag` planes away."""
        from tensorstudio.patches.noise.twins import find_twins

        starts = _grid(stack.shape[:3])
        own = np.stack(np.meshgrid(*starts, indexing="ij"), -1).reshape(-1, 3)
        twins = find_twins(np.ascontiguousarray(planes[..., 0]), own, lag)
        waves = _waves(planes, own)
        unshared = (waves - _waves(planes, twins)) * math.sqrt(0.5)  # The other half is the twin's noise.
        onward = (np.maximum(own[:, :1], twins[:, :1]) < len(stack) - 1) * np.array([1, 0, 0])
        lasting = np.zeros_like(unshared[:, :1])
        if onward.any():
            later = _waves(planes[..., :1], own + onward) - _waves(planes[..., :1], twins + onward)
            lasting = unshared[:, :1] * later * np.float32(math.sqrt(0.5) / onward[:, 0].mean())
            lasting *= onward[:, :1, None]

        share = np.ones(len(own), np.float32)
        if known is not None:
            share = np.minimum(*(_cut(known, each).mean((1, 2, 3), np.float32) for each in (own, twins)))
        intact = (share >= _KNOWN) & (own != twins).any(1)
        limits = stack.min(), stack.max()
        stack = stack[..., :: -(-stack.shape[3] // 3)]
        values = _cut(stack, own)
        (flat, wiped), (_, twin_wiped) = (_plateaus(_cut(stack, each, 0), limits) for each in (own, twins))

        def pooled(energy: Array) -> Array:
            scale = 1 / share.clip(_KNOWN)  # What was filled in has no noise.
            scale[flat] *= _FAINT**2 / energy[flat, :, 1:].mean((1, 2)).clip(_FAINT**2)
            sums = energy.reshape(-1, CELL**2) @ _POOL.reshape(-1, CELL**2).T.astype(np.float32)
            return sums.reshape(len(own), -1, *_POOL.shape[:2]) * scale[:, None, None, None]

        fields = (
            pooled(np.square(unshared)),
            pooled(np.square(waves)).sum(2),
            pooled(lasting).sum((1, 2)),
            values,
            np.concatenate([each.mean((2, 3), np.float64) for each in (values, _cut(stack, twins))], 1),
            intact,
            intact & ~wiped & ~twin_wiped,
        )
        centres = tuple(each + (side - 1) / 2 for each, side in zip(starts, (1, SIDE, SIDE), strict=True))
        return cls(centres, *(each.reshape(*map(len, starts), *each.shape[1:]) for each in fields))

    def merged(self) -> Self:
        """Return the cells with one channel, the mean of theirs."""
        return replace(
            self, unshared=self.unshared.mean(3, keepdims=True), own=self.own.mean(3, keepdims=True)
        )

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
            lasting=self.lasting / variance,
            variance=None if self.variance is None else self.variance / variance[..., 0],
        )


def band(energy: Array, first: int, last: int) -> Array:
    """Return the mean of energies (..., ring) a cosine, over the rings from `first` to `last`."""
    weights = COSINES[first - 1 : last]
    return energy[..., first - 1 : last] @ (weights / weights.sum())


def _grid(extent: Triple) -> list[Array]:
    """Return where the cells' frames start along each axis, evenly from edge to edge."""
    room, steps = np.subtract(extent, (1, SIDE, SIDE)), np.array([1, _STEP, _STEP], float)
    while math.prod(counts := (room / steps).astype(int) + 1) > _MOST_CELLS:
        steps *= 1.05
    return [np.linspace(0, last, count).round().astype(int) for last, count in zip(room, counts, strict=True)]


def _cut(stack: Array, corners: Array, inset: int = FRAME) -> Array:
    """Return (cell, channel, y, x) for the frames at `corners`, less a border."""
    windows = sliding_window_view(stack[:, inset:, inset:], (SIDE - 2 * inset,) * 2, (1, 2))
    return windows[tuple(corners.T)]


def _waves(planes: Array, corners: Array) -> Array:
    """Return the cosine coefficients (cell, channel, frequency)."""
    rows = _cut(planes, corners).reshape(-1, CELL**2)
    return (rows @ np.kron(cosines(CELL), cosines(CELL)).T).reshape(len(corners), -1, CELL**2)


def _plateaus(frames: Array, limits: tuple[float, float]) -> tuple[Array, Array]:
    """Say which frames hold 3 by 3 equal pixels, as noise never does, and which at a limit or at 0."""
    frames = np.ascontiguousarray(np.moveaxis(frames, 0, -1))
    middle = frames[:, :, 1:-1]
    rows = ((middle == frames[:, :, :-2]) & (middle == frames[:, :, 2:])).all(0)
    centre = middle[:, 1:-1]
    flat = rows[:-2] & rows[1:-1] & rows[2:] & ((centre == middle[:, :-2]) & (centre == middle[:, 2:])).all(0)
    wiped = (centre == limits[0]) | (centre == limits[1]) | (centre == 0)
    return flat.any((0, 1)), (flat & wiped.all(0)).any((0, 1))
