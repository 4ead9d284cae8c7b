"""What clipping, or taking a magnitude, does to Gaussian noise: it shifts the mean and narrows the spread."""

import math
from dataclasses import dataclass
from functools import cache
from statistics import NormalDist

import numpy as np

from tensorstudio.patches import Array

_REACH = 5  # Sigmas from a limit, beyond which clipping does nothing.
_DRAWS = np.array([NormalDist().inv_cdf((index + 0.5) / 200) for index in range(200)])
_DRAWS /= _DRAWS.std()


@dataclass(frozen=True)
class Clipped:
    """Gaussian noise, cut off at the limits. With none it is plain Gaussian noise."""

    low: float = -math.inf
    high: float = math.inf
    narrowest = 1.0  # The spread that the flattest parts are first assumed to have.

    def spread(self, means: Array, sigma: float) -> Array:
        """Return the standard deviation, in sigmas, of values with these means."""
        if not (table := self._table(sigma)):
            return np.ones_like(means)
        return np.interp(means, table[1], table[2])

    def unbiased(self, means: Array, sigma: float) -> Array:
        """Return the clean values whose noisy versions have these means."""
        if not (table := self._table(sigma)):
            return means
        return (means + np.interp(means, table[1], table[0] - table[1])).clip(self.low, self.high)

    def _table(self, sigma: float) -> tuple[Array, Array, Array] | None:
        inward = np.linspace(0, min(_REACH * sigma, (self.high - self.low) / 2), 40)[:-1]
        clean = np.concatenate([self.low + inward, self.high - inward[::-1]])
        if not (clean := clean[np.isfinite(clean)]).size:
            return None
        noisy = (clean[:, None] + sigma * _DRAWS).clip(self.low, self.high)
        return clean, noisy.mean(1), noisy.std(1) / sigma


@dataclass(frozen=True)
class Rician:
    """The magnitude of a complex signal with Gaussian noise, as in MRI. Its mean is 1.25σ in the dark."""

    narrowest = math.sqrt(2 - math.pi / 2)

    def spread(self, means: Array, sigma: float) -> Array:
        _, mean, spread = _rician_table()
        # A patch's mean is itself noisy, and one just above the background's is most likely background.
        return np.interp(means / sigma - 0.15, mean, spread)

    def unbiased(self, means: Array, sigma: float) -> Array:
        clean, mean, _ = _rician_table()
        # Unlike the values, their squares differ by a smooth amount: π/2 in the dark, and 1 far from it.
        ratio = (means / sigma).clip(0)
        return sigma * np.sqrt((ratio**2 - np.interp(ratio, mean, mean**2 - clean**2)).clip(0))


Law = Clipped | Rician


@cache
def _rician_table() -> tuple[Array, Array, Array]:
    clean, values = np.linspace(0, 8, 33), np.linspace(0, 14, 701)
    density = values * np.exp(-(values**2) / 2) * np.i0(np.outer(clean, values))
    mean = density @ values / density.sum(1)
    return clean, mean, np.sqrt(clean**2 + 2 - mean**2)
