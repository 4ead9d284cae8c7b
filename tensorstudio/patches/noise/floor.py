"""The floor that noise puts under the energy of every cell, and how much of that floor is surely noise.

Noise is as strong in one cell as in the next, while texture comes in all strengths. So the flattest cells and
the typical ones agree where the floor is noise, and differ where it is the faint end of a texture.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
import scipy

from tensorstudio.data.dataset import Array
from tensorstudio.patches.noise import tuned
from tensorstudio.patches.noise.cells import COSINES, RINGS, band

TINY = 1e-20  # Keeps the ratios of empty rings finite.


@dataclass(frozen=True)
class Floor:
    """The mean energy per cosine, (channel, ring), of the flattest cells and of the typical ones."""

    flattest: Array
    typical: Array

    @classmethod
    def of(cls, unshared: Array, like: Array | None = None) -> Self:
        """Measure cells (cell, channel, half, ring), ranked by their energy over a spectrum `like` theirs.

        Cells are ranked by one half of their cosines to measure the other, so the choice does not favour
        those where the noise happened to be weak.
        """
        weights = 1 / bounded(np.median(unshared.sum(2), 0) / COSINES if like is None else like)
        sums, count = np.zeros((2, *weights.shape)), len(unshared)
        for half in (0, 1):
            order = np.argsort(unshared[:, :, 1 - half].reshape(count, -1) @ weights.ravel(), kind="stable")
            for total, (first, last) in zip(sums, (tuned.FLATTEST, tuned.TYPICAL), strict=True):
                total += unshared[order[int(first * count) : int(last * count) + 1], :, half].mean(0)
        return cls(*(sums / COSINES + TINY))

    def excess(self, first: int, last: int) -> Array:
        """Return by what share each channel's typical cells exceed its flattest, in a band of rings."""
        return band(self.typical, first, last) / band(self.flattest, first, last) - 1

    def base(self, first: int, last: int) -> Array:
        """Return the noise (channel, 1) in the highest band that the data has, where texture is least."""
        excess = self.excess(first, last)
        # Where the typical cells are no higher, there is no texture, and their larger sample is welcome.
        factor = np.minimum(1 - tuned.TEXTURE_LEFT * excess, 1 + 2 / 3 * excess).clip(0.5)
        return np.c_[band(self.flattest, first, last) * factor]

    def sure(self, base: Array, steepening: bool) -> Array:
        """Return the part of the floor that is surely noise: the `base`, and what is steady above it.

        Noise is never weaker at a lower frequency, where texture may hide it. If `steepening`, it goes on
        rising there as it does just above.
        """
        above = (self.flattest - base).clip(0)
        rings = [self.typical - self.flattest, above]
        excess, height = scipy.ndimage.convolve1d(rings, [1, 1, 1], mode="nearest")
        sure = np.minimum(self.flattest, base) + above * steadiness(excess / (height + TINY))
        for ring in range(len(RINGS) - 4, -1, -1):
            rise = np.sqrt(sure[:, ring + 1] / sure[:, ring + 3]).clip(1) if steepening else 1
            continued = np.minimum(self.flattest[:, ring], sure[:, ring + 1] * rise)
            sure[:, ring] = np.maximum(sure[:, ring], continued)
        return sure


def steadiness(excess: Array) -> Array:
    """Return the share of a floor that is surely noise."""
    return np.interp(excess, (tuned.STEADY, tuned.UNSTEADY), (1, 0))


def flattened(spectrum: Array, base: Array) -> Array:
    """Make white each channel whose spectrum hardly rises above its base."""
    return np.where(np.c_[band(spectrum, 3, 4)] < tuned.WHITE_RISE * base, base, spectrum)


def bounded(spectrum: Array, share: float = 0.01) -> Array:
    """Return energies that are safe to divide by. Under a `share` of the loudest, all is rounding."""
    return np.maximum(spectrum, share * spectrum.max() + TINY)


def level_weights(floor: Array, unshared: Array) -> Array:
    """Return weights (channel, ring) that sum a cell's energies per cosine to one number, 1 at the `floor`.

    The rings in which noise is the greatest share of all the energy count most.
    """
    share = (floor / (unshared.sum(2).mean(0) / COSINES + TINY)).clip(max=1)
    weights = COSINES * share**2 / bounded(floor, tuned.QUIETEST_RING)
    return weights / (weights * floor).sum()
