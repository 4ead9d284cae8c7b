"""Noise that has been through JPEG, which shows in the pixels whatever file they now come in.

JPEG zeroes most fine cosines and leaves a few strong ones, so flat cells seem far cleaner than they are.
"""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from tensorstudio.patches import Array
from tensorstudio.patches.noise.cells import CELL, HIGH, MIDDLE, energies, rings

_LUMA = np.array([0.299, 0.587, 0.114], np.float32)
_WINDOWS = 120
_EMPTIER = 0.3  # On the blocks' grid, over elsewhere.
_ROUNDING = (1e-4, 3e-3)  # What 8 bits leave of a zeroed cosine, as a share of the range. A drawing has less.
_SLOW = [MIDDLE - 1, MIDDLE]  # The rings that JPEG keeps best.
_UNEVEN, _FALLING = 0.27, 1.0  # From two ratios of energies there to the share that is texture.
_CHANNEL_SHARES = np.c_[[1, 0.6, 0.6]]  # Too little of the colours' noise is left to measure.
_FOUND = 0.8


def is_quantised(stack: Array, colour: bool, unit: float) -> bool:
    """Say whether most fine cosines are zero on one grid of blocks. A crop or a turn may have shifted it."""
    if min(stack.shape[1:3]) < 4 * CELL:
        return False
    windows = sliding_window_view(stack, (2 * CELL - 1,) * 2, (1, 2))
    z, y, x = np.random.default_rng(0).integers(windows.shape[:3], size=(_WINDOWS, 3)).T
    picked = windows[z, y - y % CELL, x - x % CELL]
    picked = ((picked - picked[..., :1, :1]) / unit).clip(-1, 1).astype(np.float32)
    planes = np.tensordot(_LUMA, picked, (0, 1)) if colour else picked[:, 0]
    if not len(planes := planes[planes.any((1, 2))]):
        return False
    fine = energies(sliding_window_view(planes, (CELL, CELL), (1, 2)))[..., rings() >= HIGH]
    by_grid = np.sqrt(np.median(fine, (0, 3)))
    return bool(_ROUNDING[0] < by_grid.min() < min(_ROUNDING[1], _EMPTIER * np.median(by_grid)))


def before_jpeg(spectra: Array, floors: Array, ring: Array) -> Array:
    """Give each channel that seems to have less the white noise that slow cosines of brightness show."""
    energy = np.array([floors[:, 0, ring == each].mean(-1) for each in _SLOW])  # (ring, flattest or flatter)
    flattest, flatter = energy.mean(0)
    # Unlike noise, texture differs from cell to cell, and falls with frequency.
    texture = max(_UNEVEN * (flatter / flattest - 1.1), _FALLING * (energy[0, 0] / energy[1, 0] - 1.3))
    variance = flattest * np.clip(1 - texture, 0, 1)
    least = np.sqrt(variance) * _CHANNEL_SHARES[: floors.shape[1]]
    found = spectra.take(_SLOW, 1, mode="clip").mean(1, keepdims=True)
    return np.where(found < _FOUND * least, least, spectra)
