"""White noise that lies over part of a picture, as when it is painted on.

Little else in a picture is white, so such noise is believed wherever it lies, and however strong.
"""

from dataclasses import replace

import numpy as np
import scipy

from tensorstudio.data.dataset import Array
from tensorstudio.patches.noise import tuned
from tensorstudio.patches.noise.cells import COSINES, Cells, band
from tensorstudio.patches.noise.floor import TINY
from tensorstudio.patches.noise.model import Noise


def with_white_patches(noise: Noise, cells: Cells) -> Noise:
    """Raise the level where the noise is white and stronger. If that is most of the noise, all is white."""
    expected, (white, seen) = noise.unit * noise.level.on(cells), _windows(cells)
    seen *= seen > tuned.WHITE_ABOVE * expected
    sigmas = white * seen
    if np.square(sigmas).sum() > np.square(expected[cells.live]).sum():
        noise = replace(noise, spectra=np.full_like(noise.spectra, max(noise.unit, sigmas.max() / 100)))
    count, share = tuned.WHITE_BY_CHANCE
    if not noise.is_white or np.count_nonzero(sigmas) <= max(count, share * sigmas.size):
        return noise
    if cells.own.shape[3] > 1:  # The finest colours hold next to no texture, so they tell the level all over.
        sigmas = np.minimum(seen, sigmas.max())
    # Too low a level leaves the noise as it was, while too high a one costs little.
    field = (scipy.ndimage.maximum_filter(sigmas, (1, 3, 3)) / noise.unit).astype(np.float32)
    return replace(noise, level=replace(noise.level, grid=cells.grid, field=field))


def _windows(cells: Cells) -> tuple[Array, Array]:
    """Say which cells' neighbourhoods hold white noise, and return the sigma of their finest frequencies."""
    own, unshared = (
        np.stack([band(energy / COSINES, first, first + 1) for first in (3, 5, 7)], -1)
        * cells.live[..., None, None]
        for energy in (cells.own, cells.unshared.sum(4))
    )
    grey = own.shape[3] == 1

    def pooled(each: Array) -> Array:
        return scipy.ndimage.uniform_filter(each, (3, 5, 5), axes=(0, 1, 2)).clip(TINY)

    ranked = np.sort(pooled(own.reshape(*own.shape[:3], -1)))
    # Texture is faintest in the fine frequencies of some channel, while white noise is in them all.
    energy = own[..., 0, :].mean(-1) if grey else own[..., 1:].mean(-1).min(-1)
    mean, square = pooled(energy), pooled(energy**2)
    # Colour is the test, so brightness may keep some texture. In grey, the cells must agree within chance.
    white = ranked[..., -1 if grey else -4] < tuned.WHITE_BANDS * ranked[..., 0]
    # Its twin may be clean, and then they fail to share only half. Less than that is a pattern.
    white &= cells.live & (3 * pooled(unshared[..., -1, :].mean(-1)) > mean)
    if grey:
        white &= square < 1.1 * mean**2
    # Cells count by their energy, so that a narrow strip of noise is given its full level.
    return white, cells.live * np.sqrt(square / mean)
