"""Seeded random gaps and noise."""

from dataclasses import dataclass, replace

import numpy as np

from tensorstudio.data.damage import Damaged, Step
from tensorstudio.data.dataset import Array, read_only
from tensorstudio.data.patterns import DRAW
from tensorstudio.data.stream import Stream
from tensorstudio.settings import Settings, setting

PATTERNS = tuple(DRAW)
NOISES = ("gaussian", "rician", "salt-and-pepper")


@dataclass(frozen=True, kw_only=True)
class RandomGaps(Step, Settings):
    """A step of damage that drops values at random.

    Parameters
    ----------
    pattern : {"entries", "pixels", "blocks", "lines", "rows", "text", "slices"}, default "entries"
        The shape of the gaps. Only "entries" drops the channels of a pixel one by one.
    share : float, default 0.5
        About what share of the values to drop, from 0 to 1.
    seed : int, default 0
        The same seed gives the same gaps, in every release.

    Raises
    ------
    InputError
        If an argument is out of range.

    Examples
    --------
    >>> gaps = ts.RandomGaps(pattern="rows", share=0.25, seed=3)
    >>> int(ts.apply_damage(ts.Dataset(np.ones((8, 10)), "image"), gaps).missing.all(axis=1).sum())
    2
    """

    pattern: str = setting(str, "entries", "Pattern", "The shape of the gaps.", choices=PATTERNS)
    share: float = setting(float, 0.5, "Missing", "The share of the values to drop at random.", maximum=1)
    seed: int = setting(int, 0, "Seed", "The same seed gives the same gaps.")

    @property
    def label(self) -> str:
        return f"Drop {self.share:.0%} as {self.pattern}"

    def stream(self) -> Stream:
        """Return the random numbers that the gaps are drawn from."""
        # Gaps, noise and the methods each draw from their own stream, so that one seed serves all three.
        return Stream(self.seed, 1)

    def apply(self, before: Damaged) -> Damaged:
        gaps = DRAW[self.pattern](before.source, self.share, self.stream())
        return before.with_missing(before.missing | before.source.over_channels(gaps))


@dataclass(frozen=True, kw_only=True)
class RandomNoise(Step, Settings):
    """A step of damage that adds noise. The noisy values are neither rounded nor clipped.

    Parameters
    ----------
    kind : {"gaussian", "rician", "salt-and-pepper"}, default "gaussian"
        The distribution of the noise. Rician noise is that of a magnitude MRI scan.
    level : float, default 0.1
        The standard deviation as a share of the value range. For salt and pepper, the share of pixels hit.
    seed : int, default 0
        The same seed gives the same noise, in every release.

    Raises
    ------
    InputError
        If an argument is out of range.

    Examples
    --------
    >>> cat = ts.sample("cat")
    >>> noisy = ts.apply_damage(cat, ts.RandomNoise(level=20 / 255))
    >>> round(float(np.std(noisy.values - cat.values)))
    20
    """

    kind: str = setting(str, "gaussian", "Kind", "The distribution of the added noise.", choices=NOISES)
    level: float = setting(
        float, 0.1, "Noise", "Added σ as a share of the value range; for salt and pepper, the share hit."
    )
    seed: int = setting(int, 0, "Seed", "The same seed gives the same noise.")

    @property
    def label(self) -> str:
        return f"Add {self.kind} noise"

    def apply(self, before: Damaged) -> Damaged:
        if not self.level:
            return before
        source, stream = before.source, Stream(self.seed, 2)
        if self.kind == "salt-and-pepper":
            draws = source.over_channels(stream.random(source.grid))
            low, high = np.array(source.limits, before.values.dtype)
            values = np.where(draws < self.level, np.where(draws < self.level / 2, low, high), before.values)
            return replace(before, values=read_only(values), noise_sigma=None)
        sigma = self.level * source.peak
        values = add_noise(before.values, self.kind, sigma, stream)
        return replace(before, values=read_only(values), noise_sigma=None if before.is_noisy else sigma)


RandomStep = RandomGaps | RandomNoise


def add_noise(values: Array, kind: str, sigma: float, stream: Stream) -> Array:
    """Return `values` with Gaussian noise or, if Rician, as the magnitude of a complex signal with it."""

    def noise() -> Array:
        return np.multiply(stream.standard_normal(values.shape), sigma, dtype=values.dtype)

    noisy = values + noise()
    return np.hypot(noisy, noise()) if kind == "rician" else noisy
