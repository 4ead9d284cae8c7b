"""Small cells of a stack, and their energy by frequency: what noise is measured on."""

from dataclasses import dataclass
from functools import cache
from typing import Self

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from tensorstudio.patches import Array
from tensorstudio.patches.denoise.transforms import cosines, frequencies

CELL = 8
RING = np.pi / CELL  # Frequencies are pooled in rings of this width.
MIDDLE, HIGH = 3, 5  # The first rings of two bands. Pictures have least to say in the high one.
_SAMPLED = 9000


@cache
def rings(height: int = CELL, width: int = CELL) -> Array:
    """Return the ring of each of a cell's cosines."""
    return np.rint(np.hypot(frequencies(height)[:, None], frequencies(width)) / RING).astype(int).ravel()


def energies(cells: Array) -> Array:
    """Return the squared cosine coefficients (..., frequency) of cells (..., y, x)."""
    basis = np.kron(*map(cosines, cells.shape[-2:]))
    return np.square(cells.reshape(-1, len(basis)) @ basis.T).reshape(*cells.shape[:-2], -1)


def tiled(block: Array) -> Array:
    """Return cells (depth, row, column, channel, y, x) that cover a block."""
    ys, xs = (np.linspace(0, length - CELL, -(-length // CELL)).astype(int) for length in block.shape[1:3])
    return sliding_window_view(block, (CELL, CELL), (1, 2))[:, ys[:, None], xs]


@dataclass(frozen=True)
class Sample:
    """Cells from random places, in windows of up to 3 by 3."""

    values: Array  # (window, cell, channel, y, x)
    live: Array  # (window, cell): False where a mask or saturation has wiped the noise out.

    @classmethod
    def of(cls, stack: Array, colour: bool, limits: tuple[float, float]) -> Self:
        """The volumes of a series share their noise, so each window takes one of them."""
        height, width = (min(CELL, length) for length in stack.shape[1:3])
        down, across = (3 if length >= 6 * CELL else 1 for length in stack.shape[1:3])
        windows = sliding_window_view(stack, (down * height, across * width), (1, 2))
        count = _SAMPLED // (down * across)
        places = np.random.default_rng(0).integers(windows.shape[:4], size=(count, 4)).T
        values = windows[tuple(places[:3] if colour else places)].reshape(
            count, -1, down, height, across, width
        )
        values = values.transpose(0, 2, 4, 1, 3, 5).reshape(count, down * across, -1, height, width)
        constant = (values == values[..., :1, :1]).all((2, 3, 4))
        return cls(values, ~constant & ~_has_plateau(values, (*limits, 0)))


def _has_plateau(values: Array, heights: tuple[float, ...]) -> Array:
    """Say which cells hold 3 by 3 pixels at these heights in every channel."""
    level = np.logical_or.reduce([values == height for height in heights]).all(2)
    found = np.count_nonzero(level, axis=(2, 3)) > 0
    level = level[found]
    for _ in range(min(2, level.shape[1] - 1)):
        level = level[:, 1:] & level[:, :-1]
    for _ in range(min(2, level.shape[2] - 1)):
        level = level[..., 1:] & level[..., :-1]
    found[found] = level.any((1, 2))
    return found
