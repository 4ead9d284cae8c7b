"""How the level of the noise varies, with brightness and from place to place.

Energies here are in units of the whole's noise spectrum, so plain noise has a level of 1 at every frequency.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from tensorstudio.patches import Array
from tensorstudio.patches.noise.cells import HIGH, MIDDLE, rings

_FLAT = 1.4  # In white noise, the two bands' energies are within this factor.
_GAUSSIAN = 0.93  # A pattern, its energy in a few cosines, has less than this share of noise's magnitude.
_CLEAR = 1.2  # Levels within this factor are taken to be the same.
_NOTICEABLE = 1.08  # The filters leave grain behind once the level is this much more than they assume.
_GENTLE = 4  # A camera's or a coil's noise varies by no more than this factor.
_LOWEST = 0.1
_BRIGHTNESS_BINS = 8


class Bands(NamedTuple):
    """Means over the cells of a window, each (..., channel)."""

    middle: Array  # The energy of the middle band.
    high: Array
    square: Array  # Of the high band's energy, cell by cell.
    implied: Array  # The energy that the mean magnitude over both bands implies, if it is Gaussian.

    @classmethod
    def of(cls, power: Array, pool: Callable[[Array], Array]) -> Self:
        """Take energies (..., channel, frequency), and a function that averages cells into windows."""
        ring, rows = rings(), power.reshape(-1, power.shape[-1])
        bands = np.stack([(ring >= MIDDLE) & (ring < HIGH), ring >= HIGH, ring >= MIDDLE], -1)
        means = (bands / bands.sum(0)).astype(np.float32)
        middle, high = (rows @ means[:, :2]).T.astype(np.float64) + 1e-30
        implied = np.square(np.sqrt(rows) @ means[:, 2]) * np.pi / 2
        return cls(*(pool(each.reshape(power.shape[:-1])) for each in (middle, high, high**2, implied)))

    @property
    def white(self) -> Array:
        gaussian = self.implied > _GAUSSIAN * (self.middle + 2 * self.high) / 3
        return (self.middle < _FLAT * self.high) & (self.high < _FLAT * self.middle) & gaussian

    def white_level(self) -> Array:
        """Return the sigma of the quietest channel where it is white, and 0 elsewhere.

        Cells count by their energy, so that a narrow strip of noise is given its full level.
        """
        quietest = (self.middle + self.high).argmin(-1)[..., None]
        return np.take_along_axis(self.white * np.sqrt(self.square / self.high), quietest, -1)[..., 0]

    def surely_noise(self) -> Array:
        """Say which windows are white alike in every channel or, if there is but one, in every cell."""
        if self.high.shape[-1] == 1:
            return (self.white & (self.square < _CLEAR * self.high**2))[..., 0]
        return self.white[..., 1:].all(-1) & (self.high.max(-1) < _FLAT**2 * self.high.min(-1))


@dataclass(frozen=True)
class Variation:
    """The level at some brightnesses, and the most that it is raised to where a place looks noisier."""

    brightnesses: tuple[float, ...] = (0.0,)
    levels: tuple[float, ...] = (1.0,)
    ceiling: float = 0.0

    @classmethod
    def by_brightness(cls, windows: Bands, brightness: Array) -> Self:
        """Return the levels by brightness, if the windows give clear evidence that they differ from 1."""
        white = np.flatnonzero(windows.white.any(1))
        if len(white) < 8 * _BRIGHTNESS_BINS:
            return cls()
        bins = np.array_split(white[np.argsort(brightness[white])], _BRIGHTNESS_BINS)
        levels = np.sqrt(np.take_along_axis(windows.high, windows.white.argmax(1)[:, None], 1))
        low, high = np.array([np.quantile(levels[each], [0.25, 0.6]) for each in bins]).T
        # Texture can look white too, but then its windows do not agree on a level.
        curve = np.where(high < _NOTICEABLE**2 * low, (low + high) / 2, 1).clip(1, _GENTLE)
        if np.sort(curve)[-3] < _NOTICEABLE:
            return cls()
        return cls(tuple(float(np.median(brightness[each])) for each in bins), tuple(curve.tolist()))

    def highest_in(self, windows: Bands, brightness: Array) -> float:
        """Return the highest level of the windows, if enough are clearly noisier than expected, or else 0."""
        local = windows.white_level()
        above = windows.surely_noise() & (local > _CLEAR**2 * self.expected(brightness))
        return min(float(local[above].max()), _GENTLE) if above.mean() > 0.02 else 0.0

    def expected(self, brightness: Array) -> Array:
        return np.interp(brightness, self.brightnesses, self.levels)

    def level(self, power: Array, brightness: Array) -> Array:
        """Return the level of cells (depth, row, column), from their energies (..., channel, frequency).

        Noise cannot exceed all the energy that there is. It is raised only where the spectrum is
        flat, as that of texture is not, and then in the neighbours too: too low a level leaves
        the noise as it was, while too high a one costs little.
        """
        nearby, expected = Bands.of(power, lambda cells: _around(cells, np.mean)), self.expected(brightness)
        most = np.sqrt(nearby.high.max(-1))
        raised = np.minimum(_around(nearby.white_level(), np.max), 2 * most).clip(max=self.ceiling)
        level = np.where(most * _CLEAR < expected, most, expected)
        return np.where(raised > _NOTICEABLE * expected, raised, level).clip(_LOWEST)


def _around(cells: Array, combine: Callable[..., Array]) -> Array:
    """Combine each cell with its neighbours along depth, y and x."""
    for axis in range(3):
        if (length := cells.shape[axis]) > 1:
            places = (np.arange(length) + np.c_[[-1, 0, 1]]).clip(0, length - 1)
            cells = combine(cells.take(places, axis), axis)
    return cells
