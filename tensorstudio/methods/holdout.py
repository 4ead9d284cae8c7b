"""Known values set aside, to see how well a method predicts what it has not seen."""

import numpy as np

from tensorstudio.data.dataset import Mask

_SHARE = 0.1
_TRIES = 6


def hold_out(observed: Mask, axes: str, seed: int, gaps: Mask | None = None) -> Mask:
    """Choose up to a tenth of the known values, in a pattern like the real gaps. True marks the hidden ones.

    The gaps themselves are shifted onto known values, so that a scratch is judged on scratches and missing
    pixels on whole pixels. With no gaps, single pixels are drawn. Every channel keeps some of its values.
    `gaps` says which of the other values are gaps, if not all are.
    """
    gaps = ~observed if gaps is None else gaps
    rng = np.random.default_rng([seed, 5])
    grid = observed.shape[:-1] if axes.endswith("c") else observed.shape
    wanted = max(1.0, _SHARE * np.count_nonzero(observed))
    moved = np.zeros_like(observed)
    for _ in range(_TRIES if gaps.any() else 0):
        moved |= np.roll(gaps, tuple(rng.integers(grid)), tuple(range(len(grid)))) & observed
        if np.count_nonzero(moved) >= wanted / 2:
            break
    held = _thinned(moved if moved.any() else observed, grid, wanted, _grain(gaps, len(grid)), rng)
    left = (observed & ~held).reshape(-1, *observed.shape[len(grid) :]).any(0)
    return held & left


def _grain(missing: Mask, order: int) -> list[int]:
    """Return, for each axis, a length over which gaps hold together: 1 if they are scattered."""
    count, grain = np.count_nonzero(missing), []
    for axis in range(order):
        lined = np.moveaxis(missing, axis, 0)
        ends = np.count_nonzero(lined[:-1] & ~lined[1:])
        by_chance = np.count_nonzero(lined[:-1]) * (1 - count / missing.size)
        grain.append(1 if ends >= 0.7 * by_chance else min(len(lined), int(4 * count / max(int(ends), 1))))
    return grain


def _thinned(
    candidates: Mask, grid: tuple[int, ...], wanted: float, grain: list[int], rng: np.random.Generator
) -> Mask:
    """Keep about `wanted` of the candidates, cell by cell, so that what is kept has the same shapes."""
    count = np.count_nonzero(candidates)
    while count > wanted:
        cells = [-(-size // side) for size, side in zip(grid, grain, strict=True)]
        kept = rng.random(cells, np.float32) < wanted / count
        for axis, side in enumerate(grain):
            if side > 1:
                kept = kept.take(np.arange(grid[axis]) // side, axis)
        held = candidates & kept.reshape(grid + (1,) * (candidates.ndim - len(grid)))
        if wanted / 4 <= np.count_nonzero(held) <= max(3, 2 * wanted):
            return held
        grain = [max(1, 3 * side // 4) for side in grain]
    return candidates
