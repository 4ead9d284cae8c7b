"""The law of the noise: what clipping, a magnitude or counting does to a value's mean and variance."""

import math
from dataclasses import dataclass
from functools import cache
from statistics import NormalDist

import numpy as np
import scipy

from tensorstudio.data.dataset import Array
from tensorstudio.patches.noise import tuned

_DRAWS = np.array([NormalDist().inv_cdf((index + 0.5) / 200) for index in range(200)])
_DRAWS /= _DRAWS.std()
_MOST_COILS = 64


@dataclass(frozen=True)
class GaussianLaw:
    """Gaussian noise, cut off at any limits."""

    low: float = -math.inf
    high: float = math.inf

    @property
    def name(self) -> str:
        """What the user is told."""
        return "Gaussian" if self == GaussianLaw() else "clipped"

    def std(self, means: Array, sigma: Array) -> Array:
        """Return the standard deviation, in sigmas, of values with these means."""
        _, mean, std = _clipped_table()
        return np.interp(np.minimum(means - self.low, self.high - means) / sigma, mean, std)

    def unbiased(self, means: Array, sigma: Array) -> Array:
        """Return the clean values whose noisy versions have these means."""
        clean, mean, _ = _clipped_table()
        means, reach = means.copy(), _DRAWS[-1] * np.max(sigma)
        for limit, inward, beyond in ((self.low, 1, np.less), (self.high, -1, np.greater)):
            near = beyond(means, limit + inward * float(reach))  # The rest have no bias.
            sigmas = inward * np.broadcast_to(sigma, means.shape)[near]
            means[near] -= sigmas * np.interp((means[near] - limit) / sigmas, mean, mean - clean)
        return means.clip(self.low, self.high, out=means)


@dataclass(frozen=True)
class RicianLaw:
    """The magnitude of a complex signal, as in MRI, or the root of a sum of squares over several coils."""

    coils: int = 1

    @property
    def name(self) -> str:
        """What the user is told."""
        return "Rician" if self.coils == 1 else f"Rician, {self.coils} coils"

    def std(self, means: Array, sigma: Array) -> Array:
        """Return the standard deviation, in sigmas, of magnitudes with these means."""
        _, mean, std = _magnitude_table(self.coils)
        # A cell's mean is itself noisy, and one just above the background's is most likely background.
        return np.interp(means / sigma - 0.15, mean, std)

    def unbiased(self, means: Array, sigma: Array) -> Array:
        """Return the clean signals whose magnitudes have these means."""
        clean, mean, _ = _magnitude_table(self.coils)
        # Unlike the values, their squares differ by a smooth amount: for one coil, from π/2 to 1.
        ratio = (means / sigma).clip(0)
        return sigma * np.sqrt((ratio**2 - np.interp(ratio, mean, mean**2 - clean**2)).clip(0))


@dataclass(frozen=True)
class PoissonLaw:
    """Counts, whose variance is their mean. Anscombe's transform makes it 1 everywhere."""

    photon: float  # The value of one.
    name = "photon counts"

    def stabilised(self, values: Array) -> Array:
        """Return Anscombe's transform of the values."""
        return 2 * np.sqrt(values.clip(0) / self.photon + 3 / 8)

    def expected(self, stabilised: Array) -> Array:
        """Return the mean values whose stabilised counts have these means: Mäkitalo and Foi's closed form."""
        d, root = np.maximum(stabilised, math.sqrt(1.5)), math.sqrt(1.5)
        return self.photon * (d**2 / 4 - 1 / 8 + root / 4 / d - 11 / 8 / d**2 + 5 / 8 * root / d**3).clip(0)


Law = GaussianLaw | RicianLaw | PoissonLaw


def infer_law(
    cells: Array, sigma: Array, limits: tuple[float, float], scan: bool, rician: bool | None = None
) -> GaussianLaw | RicianLaw:
    """Return the law of cells (cell, channel, y, x), each with about this `sigma`, in data between `limits`.

    Clipping piles values up at a limit. A magnitude comes near zero, but hardly ever reaches it.
    """
    if rician is False:
        return GaussianLaw()
    # Where the noise is fainter, rounding alone reaches the limit.
    loud = sigma >= np.quantile(sigma, 0.9) / 3
    low, high = (_is_clipped(cells[loud], limit, sigma[loud]) for limit in limits)
    if rician or (scan and limits[0] >= 0 and not low):
        return RicianLaw(count_coils(cells[loud] / np.quantile(sigma, 0.75)))
    return GaussianLaw(limits[0] if low else -math.inf, limits[1] if high else math.inf)


def count_coils(cells: Array) -> int:
    """Return how many coils the air shows in cells of a magnitude, in sigmas; 1 if there is no air.

    In air the mean is a fixed number of standard deviations, which grows with the coils. Dark tissue can have
    the same ratio. But air varies by only 0.7 sigmas, and its values are skewed.
    """
    rows = cells.reshape(-1, cells[0, 0].size // 2, 2).swapaxes(1, 2).astype(np.float64)
    rows = rows[rows.min(2).min(1) >= 0]
    # One half of each cell picks the darkest, and the other measures them.
    air = rows[np.argsort(rows[:, 0].mean(1) + rows[:, 0].std(1))[: len(rows) // 25], 1]
    air = air[np.ptp(air, axis=1) > 0]
    if len(air) < 20 or not tuned.AIR_STD[0] < np.median(air.std(1)) < tuned.AIR_STD[1]:
        return 1
    relative = air / air.mean(1, keepdims=True) - 1
    relative = relative[relative.var(1) < 2.2 * np.median(relative.var(1))]  # The rest touch tissue.
    std, counts = np.sqrt(relative.var(1, ddof=1).mean()), np.arange(1, _MOST_COILS + 1)
    coils = int(counts[abs(np.sqrt(2 * counts / _chi_mean(counts) ** 2 - 1) - std).argmin()])
    skew = np.mean(relative**3) / relative.std() ** 3 / (tuned.AIR_SKEW / math.sqrt(coils))
    return coils if 0.5 < skew < 3 and coils < _MOST_COILS else 1


def photon_value(cells: Array) -> float | None:
    """Return the value of one photon, if cells (cell, channel, y, x) hold counts."""
    cells = cells[:: len(cells) // 4000 + 1].astype(np.float64)
    if cells.min() < 0 or not len(steps := np.diff(values := np.unique(cells))):
        return None
    photon, means = float(np.median(steps[:8])), cells.mean((1, 2, 3))
    if abs(values / photon - np.rint(values / photon)).max() > 0.05:
        return None
    finest = np.diff(np.diff(cells, axis=2), axis=3) / 2
    variances = np.square(finest).mean((1, 2, 3))
    # Counts are independent: a difference correlates by -1/2 with the next, and by 0 with another colour's.
    scaled = finest / np.sqrt((variances[:, None, None, None] + 1e-30) * (np.mean(variances > 0) + 1e-30))
    if abs(np.mean(scaled[..., 1:] * scaled[..., :-1]) + 0.5) > 0.1:
        return None
    if cells.shape[1] > 1 and abs(np.mean(scaled[:, 0] * scaled[:, 1])) > 0.25:
        return None
    parts = np.array_split(np.argsort(means), 4)
    ratios = [np.median(variances[each]) / (photon * np.median(means[each]) + 1e-30) for each in parts]
    return photon if min(ratios) > 0.75 and max(ratios) < 1.33 else None


def _is_clipped(cells: Array, limit: float, sigma: Array) -> bool:
    at = cells == limit
    count = np.count_nonzero(at)
    near = np.count_nonzero(abs(cells - limit) <= sigma[:, None, None, None])
    if count < cells.size / 5000 or 5 * count < near:
        return False
    # The edge of a mask is at the limit too, but has no single pixels there.
    crowded = at[..., :-2, 1:-1] | at[..., 2:, 1:-1] | at[..., 1:-1, :-2] | at[..., 1:-1, 2:]
    return bool(np.count_nonzero(at[..., 1:-1, 1:-1] & ~crowded) > count / 50)


@cache
def _clipped_table() -> tuple[Array, Array, Array]:
    """Return clean values in sigmas above a limit, and the mean and std of their noisy versions."""
    clean = np.linspace(0, 4, 41)
    noisy = (clean[:, None] + _DRAWS).clip(0)
    return clean, noisy.mean(1), noisy.std(1)


@cache
def _magnitude_table(coils: int) -> tuple[Array, Array, Array]:
    """As `_clipped_table`, for a noncentral chi variable with two degrees of freedom a coil."""
    clean = np.linspace(0, 8, 33) * math.sqrt(coils)
    # It is a Poisson mixture of central ones.
    rate, more = np.c_[clean**2 / 2], np.arange(40 * coils + 40)
    poisson = np.exp(scipy.special.xlogy(more, rate) - rate - scipy.special.gammaln(more + 1))
    mean = poisson @ _chi_mean(coils + more)
    return clean, mean, np.sqrt(clean**2 + 2 * coils - mean**2)


def _chi_mean(coils: Array) -> Array:
    return math.sqrt(2) * scipy.special.poch(coils, 0.5)
