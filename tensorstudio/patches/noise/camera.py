"""The noise of a picture or clip. Its level follows brightness, and the camera has blurred and thinned it."""

import numpy as np

from tensorstudio.data.dataset import Array
from tensorstudio.patches.noise.cells import RINGS, Cells, band
from tensorstudio.patches.noise.floor import Floor, bounded, flattened, telling
from tensorstudio.patches.noise.level import Level

_BINS, _FEWEST = 8, 100  # Of brightness, and the cells in each.
_USUAL_BIN = 0.35  # A quantile of the bins: below the median, as some hold nothing but texture.
_CHANCE = 1.15  # Floors within this factor may differ by chance alone.
_GENTLE = (0.4, 3)  # The most that a tone curve changes the level by.

# A camera's noise at a high ISO, in each colour, as a share of the range. It has halved by the fifth ring.
_USUAL = 0.035**2 / (1 + (RINGS / 5) ** 4)
_BRIGHTNESS_OVER_COLOUR = 12  # In energy. Cameras suppress the colours' noise, and leave this much more.
_LEVEL_RISE = 4  # The most that real noise's energy rises from the third ring to the first.
_RISE_FOLLOWED = 0.7  # A power of the rise: a blurred noise's flattens towards zero frequency.
_GENTLE_SLOPE = 3  # Energy falls by up to this over four rings in the grain of a clean picture.
_SHARED_GRAIN, _THINNED = 0.45, 1.6  # Powers of a slope beyond that, by which the noise exceeds its floor.
_MOST_THINNED = 12
_CODEC = 0.6  # A share of the way from the flattest cells to the typical ones.
_UNEQUAL = 1.7  # The least ratio of energies at which white channels are given their own levels.


def by_brightness(cells: Cells) -> tuple[Level, Array]:
    """Return the level by brightness, and the spectrum (channel, ring) of energy where that level is 1."""
    unshared, brightness = cells.unshared[cells.live], cells.brightness[cells.live]
    whole = Floor.of(unshared).flattest
    bins = np.array_split(np.argsort(brightness), np.clip(len(brightness) // _FEWEST, 1, _BINS))
    floors = [Floor.of(unshared[each], whole) for each in bins]
    energies = np.array([(floor.flattest, floor.typical) for floor in floors])
    flattest, typical = (energies * telling(whole, unshared)).sum((2, 3)).T
    usual = np.quantile(flattest, _USUAL_BIN)
    least = np.minimum(flattest / _CHANCE, 2 * flattest - typical)
    curve = np.sqrt(np.clip(usual, least, flattest * _CHANCE) / usual).clip(*_GENTLE)
    # A brightness at which nothing is flat stands above its level, and says little about the spectrum.
    rough = (energies[:, 0] / bounded(whole, 0.09)).mean((1, 2)) / curve**2
    agreement = np.exp(-4 * abs(np.log(rough / np.quantile(rough, _USUAL_BIN))))
    logs = np.log(energies / curve[:, None, None, None] ** 2 + 1e-4 * whole.max())
    level = Level(tuple(float(brightness[each].mean()) for each in bins), tuple(curve.tolist()))
    if len(cells.live) > 1:
        # Texture is shared between frames, so most of a clip's unsteadiness is the codec's doing.
        logs[:, 0] += _CODEC * (logs[:, 1] - logs[:, 0])
    return level, _spectrum(Floor(*np.exp(np.average(logs, 0, agreement))))


def _spectrum(floor: Floor) -> Array:
    """Take the noise to be what is sure and, of the doubtful rest, as much as is plausible."""
    base = floor.base(7, 8)
    sure = floor.sure(base, steepening=True)
    spectrum = np.maximum(sure, _plausible(floor, sure, base.min()))
    for ring in (1, 0):  # Texture swamps the lowest frequencies, so they only follow the rise above them.
        rise = (spectrum[:, ring + 1] / spectrum[:, ring + 2]).clip(1) ** _RISE_FOLLOWED
        spectrum[:, ring] = np.minimum(spectrum[:, ring], spectrum[:, ring + 1] * rise)
    # Twins share some of a wide grain, so the steeper a spectrum is, the more of it was missed.
    spectrum *= (spectrum[:, :1] / spectrum[:, 3:4] / _GENTLE_SLOPE).clip(1) ** _SHARED_GRAIN
    spectrum = flattened(spectrum, base)
    if (spectrum == base).all(1).any() and base.max() < _UNEQUAL * base.min():
        spectrum[:] = np.median(base)
    return spectrum


def _plausible(floor: Floor, sure: Array, quietest: float) -> Array:
    """Return the most energy that may be noise without being sure, given the `quietest` channel's base."""
    # Noise levels off towards the lowest frequencies, where a picture's own energy goes on rising.
    levelling = min(1, _LEVEL_RISE * floor.flattest[0, 2] / floor.flattest[0, 0])
    usual = np.tile(len(sure) * levelling * _USUAL, (len(sure), 1))
    vouched = np.zeros_like(sure)  # By the colours, for the brightness.
    if len(sure) > 1:
        vouched[0] = np.minimum(_BRIGHTNESS_OVER_COLOUR * sure[1:].min(0), floor.flattest[0])
    # If the colours' noise is white, a slope in the brightness is texture.
    slope = (band(floor.typical, 3, 4) / band(floor.typical, 7, 8))[-2:].min()
    sloping = np.clip(2 - _GENTLE_SLOPE / slope, 0, 1) ** 2
    possible = np.maximum(vouched, np.minimum(usual, floor.flattest * _thinning(floor)))
    correlated = np.minimum(sloping * np.maximum(usual, vouched), possible)
    return np.maximum(correlated, np.minimum(quietest, floor.flattest))


def _thinning(floor: Floor) -> Array:
    """Return by what factor (channel, 1) the noise may exceed the floor.

    JPEG and a camera's own denoiser wipe flat cells cleaner than the rest, and the fine rings most. That
    leaves a floor that is both steep and unsteady.
    """
    slopes = (band(floor.flattest, 3, 4) / band(floor.flattest, 7, 8) / _GENTLE_SLOPE).clip(1)
    unsteady = np.interp(floor.excess(2, 4), (0, 0.3), (0, 1))
    return np.c_[np.maximum(slopes, slopes[0]) ** (_THINNED * unsteady)].clip(max=_MOST_THINNED)
