"""What is known of a stack's noise, and how to make it white."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Self

import numpy as np

from tensorstudio.patches import Array
from tensorstudio.patches.denoise.transforms import channel_basis, cosines, frequencies
from tensorstudio.patches.noise.cells import CELL, RING, energies, rings, tiled
from tensorstudio.patches.noise.law import Clipped, Law
from tensorstudio.patches.noise.level import Variation

_QUIETEST = 1 / 24  # No frequency is taken to have less than this share of the loudest one's amplitude.
_LEAK = 0.2  # Of the noise in brightness, clipping and rounding leak this share into the colours.
_NARROWEST = 0.5  # What is narrower has been wiped out, and says nothing of its level.
_LARGEST = 1e7  # In sigmas. The filters' squares of more would overflow.


@dataclass(frozen=True, eq=False)
class Noise:
    """Noise that is independent between the channels of `basis`, each with its own spectrum."""

    basis: Array  # (channel, the data's channel), orthonormal.
    spectra: Array  # (channel, ring): the amplitude, in the data's units. One row or column serves for all.
    law: Law = field(default_factory=Clipped)
    variation: Variation | None = None  # None if the level is known to be the same everywhere.

    @classmethod
    def white(cls, stack: Array, colour: bool, sigma: float) -> Self:
        return cls(channel_basis(stack, colour), np.full((1, 1), sigma, np.float64))

    @cached_property
    def channel_sigmas(self) -> Array:
        return np.sqrt(np.square(self.spectra.take(rings(), 1, mode="clip")).mean(1))

    @cached_property
    def sigma(self) -> float:
        """The standard deviation of one value."""
        return float(np.sqrt(np.square(self.channel_sigmas).mean()))

    @cached_property
    def cell_energies(self) -> Array:
        """The mean energy (channel, frequency) of a cell of this noise, in sigmas."""
        amplitudes = (self.spectra / self.sigma).take(rings(), 1, mode="clip")
        return np.square(amplitudes.clip(_QUIETEST), dtype=np.float32)

    @property
    def log_scale(self) -> float:
        """What whitening adds to a log density, per value."""
        return float(np.log(self._amplitudes.take(rings(), 1, mode="clip")).mean() + np.log(self.sigma))

    @cached_property
    def _amplitudes(self) -> Array:
        """The spectra in sigmas, with a floor, since a frequency that is thought clean is left as it is."""
        spectra = np.maximum(self.spectra, _LEAK * self.spectra[0]).clip(_QUIETEST * self.spectra.max())
        return (spectra / self.sigma).astype(np.float32)

    def whiten(self, block: Array) -> tuple[Array, Array]:
        """Return the block about zero with its noise made white, and that noise's level (depth, y, x)."""
        scaled = self._scaled(block - np.median(block[:, ::CELL, ::CELL], (0, 1, 2)))
        return self._filtered(scaled, -1), self._level(block, scaled)

    def whitened(self, change: Array) -> Array:
        """Return what a change to a block does to its whitened form."""
        return self._filtered(self._scaled(change), -1)

    def restore(self, block: Array, change: Array) -> Array:
        """Return a block of the data after a change to its whitened form, with the law's bias removed."""
        change = _mixed(self._filtered(change, 1), self.basis)
        return self.law.unbiased(block + change * np.float64(self.sigma), self.sigma)

    def narrowing(self, block: Array, places: list[Array]) -> Array:
        """Return the share of its spread that the law leaves the noise, on a grid of places in a block."""
        zs, ys, xs = (each.astype(int) for each in places)
        reach = np.arange(-2, 3)
        rows, columns = (ys + np.c_[reach]).clip(0, block.shape[1] - 1), xs + np.c_[reach]
        means = block[zs][:, rows].mean(1).take(columns, 2, mode="clip").mean(2)
        return self.law.spread(means, self.sigma).mean(-1).clip(_NARROWEST)

    def _scaled(self, block: Array) -> Array:
        return _mixed(
            (block / np.float64(self.sigma)).clip(-_LARGEST, _LARGEST).astype(np.float32), self.basis.T
        )

    def _level(self, block: Array, scaled: Array) -> Array:
        extent = block.shape[:3]
        if self.variation is None or min(extent[1:]) < 2 * CELL:
            return np.ones(extent, np.float32)
        if (channels := block.shape[3]) > 3:  # Of a series' principal components, the later half is noise.
            scaled = scaled[..., [channels // 2, 3 * channels // 4, channels - 1]]
        power = energies(tiled(scaled)) / self.cell_energies
        level = self.variation.level(power, tiled(block).mean((3, 4, 5))).astype(np.float32)
        rows, columns = (np.arange(extent[axis]) * level.shape[axis] // extent[axis] for axis in (1, 2))
        return level[:, rows[:, None], columns]

    def _filtered(self, block: Array, power: int) -> Array:
        if self._amplitudes.shape[1] == 1:
            return block * self._amplitudes[:, 0] ** power
        height, width = block.shape[1:3]
        ring = np.hypot(frequencies(height)[:, None], frequencies(width)) / RING
        logs = np.array(
            [np.interp(ring, range(len(each)), np.log(each)) for each in self._amplitudes], np.float32
        )
        down, across = cosines(height), cosines(width)
        waves = down @ np.moveaxis(block, 3, 1).copy() @ across.T * np.exp(power * logs)
        return np.moveaxis(down.T @ waves @ across, 1, 3).copy()


def _mixed(block: Array, matrix: Array) -> Array:
    return (block.reshape(-1, len(matrix)) @ matrix).reshape(block.shape)
