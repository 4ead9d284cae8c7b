"""The model of a stack's noise, and how to make that noise white."""

import math
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np
import scipy

from tensorstudio.data.dataset import Array
from tensorstudio.numerics import Box
from tensorstudio.numerics.transforms import frequencies
from tensorstudio.patches.noise import tuned
from tensorstudio.patches.noise.cells import CELL, RINGS
from tensorstudio.patches.noise.law import GaussianLaw, Law
from tensorstudio.patches.noise.level import NoiseLevel

REDUCTION = 4  # Of the coarser scale.
FREQUENCIES = np.r_[RINGS[: REDUCTION - 1] / REDUCTION, RINGS]  # Of a spectrum's columns, in rings.
_LARGEST = 1e7  # In sigmas. The filters' squares of more would overflow.


@dataclass(frozen=True, eq=False)
class Noise:
    """A spectrum over scales and channels, times a level that varies with place and brightness, and a law."""

    basis: Array  # (channel, the data's channel), orthonormal. The noise of these channels is independent.
    spectra: Array  # (channel, frequency): amplitudes where the level is 1. One row may serve for all.
    level: NoiseLevel = field(default_factory=NoiseLevel)
    law: Law = field(default_factory=GaussianLaw)
    typical_level: float = 1  # Where the signal is.
    plane_correlation: float = 0  # From one frame or slice to the next.
    widespread: int | None = None  # Of a series: how many of the channels hold signal all over the scan.
    repeated: bool = False  # Of a series: its volumes are one scan over and over, as in fMRI.
    span: tuple[float, float] = (-math.inf, math.inf)  # Values beyond it are too extreme to share a group.
    frequencies: Array = field(default_factory=FREQUENCIES.copy)

    @classmethod
    def white(cls, basis: Array, sigma: float) -> Self:
        """Return white, even, Gaussian noise."""
        return cls(basis, np.full((1, len(FREQUENCIES)), sigma, np.float64))

    @cached_property
    def channel_sigmas(self) -> Array:
        """The standard deviation of one value of each channel, where the level is 1."""
        ring = rings(4 * CELL, 4 * CELL)
        return np.sqrt([np.interp(ring, self.frequencies, each**2).mean() for each in self.spectra])

    @cached_property
    def unit(self) -> float:
        """The standard deviation of one value, where the level is 1."""
        return float(np.sqrt(np.square(self.channel_sigmas).mean()))

    @property
    def sigma(self) -> float:
        """The standard deviation of one value, as is typical where the signal is."""
        return self.unit * self.typical_level

    @property
    def is_white(self) -> bool:
        """True if every channel's spectrum is flat."""
        return not np.ptp(self.spectra, axis=1).any()

    @cached_property
    def log_scale(self) -> float:
        """What whitening adds to a log density, per value."""
        return float(np.log(self._gains(CELL, CELL)).mean() + np.log(self.unit))

    def sigmas(self, block: Array, box: Box) -> Array:
        """Return the standard deviation (depth, y, x) in a `box` of the stack, which holds `block`."""
        return self.unit * self.level.at(block, box)

    def coarser(self) -> Self:
        """Return the noise of the stack reduced to the coarser scale."""
        return replace(self, spectra=self.spectra / REDUCTION, frequencies=self.frequencies * REDUCTION)

    def whiten(self, block: Array) -> Array:
        """Centre a block, and filter it so that its noise is white, with variance 1 where the level is 1."""
        block = block.clip(*self.span)
        centre = np.median(block[:, ::CELL, ::CELL], (0, 1, 2))
        block -= np.tile(centre, (block.shape[2], 1))  # Whole rows are quicker.
        return self.whitened(block)

    def whitened(self, change: Array) -> Array:
        """Apply the whitening filter, without centring, to a difference between blocks."""
        scaled = change / self.unit
        scaled = scaled.clip(-_LARGEST, _LARGEST, out=scaled).astype(np.float32, copy=False)
        if self.is_white:
            return mixed(scaled, np.ascontiguousarray(self.basis.T / self._white_gains))
        return self._filtered(mixed(scaled, self.basis.T), -1)

    def coloured(self, change: Array, dtype: np.dtype) -> Array:
        """Apply the inverse of `whitened`, for data of this type."""
        if self.is_white:
            change = mixed(change, self.basis * np.c_[self._white_gains])
        else:
            change = mixed(self._filtered(change, 1), self.basis)
        change = change.astype(dtype, copy=False)
        change *= self.unit
        return change

    @cached_property
    def _white_gains(self) -> Array:
        return self._gains(1, 1)[:, 0, 0]

    @cached_property
    def _gains_by_plane(self) -> dict[tuple[int, ...], Array]:
        """Those found so far. Tiles come in a few sizes."""
        return {}

    def _gains(self, height: int, width: int) -> Array:
        """Return the amplitude (channel, y, x) of each cosine that the filters assume, over `unit`."""
        at = self.frequencies
        # No patch sees below the first ring, and correlated noise is stronger in a patch that spans planes.
        spectra = np.array([np.interp(np.maximum(at, 1), at, each) for each in self.spectra])
        spectra = np.maximum(spectra, tuned.LEAST_SHARE * np.c_[[np.interp(3, at, each) for each in spectra]])
        spectra = np.maximum(spectra, tuned.LEAST_SHARE * spectra[0]).clip(0.02 * spectra.max())
        logs = np.log(spectra / self.unit * math.sqrt(1 + 2 * self.plane_correlation))
        return np.exp(np.array([np.interp(rings(height, width), at, each) for each in logs], np.float32))

    def _filtered(self, block: Array, power: int) -> Array:
        if (plane := block.shape[1:3]) not in self._gains_by_plane:
            self._gains_by_plane[plane] = self._gains(*plane)
        waves = scipy.fft.dctn(np.moveaxis(block, 3, 1).copy(), axes=(2, 3), overwrite_x=True)
        waves *= self._gains_by_plane[plane] ** power
        return np.moveaxis(scipy.fft.idctn(waves, axes=(2, 3), overwrite_x=True), 1, 3).copy()


def rings(height: int, width: int) -> Array:
    """Return the frequency of each of a plane's cosines, in rings."""
    return np.hypot(frequencies(height)[:, None], frequencies(width)) * CELL / np.pi


def mixed(block: Array, matrix: Array) -> Array:
    """Return a block with its channels multiplied by a matrix."""
    return (block.reshape(-1, len(matrix)) @ matrix).reshape(*block.shape[:-1], -1)
