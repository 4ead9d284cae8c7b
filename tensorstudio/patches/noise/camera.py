"""The noise of a picture or clip. Its level follows brightness, and the camera has blurred and thinned it."""

import numpy as np

from tensorstudio.data.dataset import Array
from tensorstudio.patches.noise import tuned
from tensorstudio.patches.noise.cells import RINGS, Cells, band
from tensorstudio.patches.noise.floor import Floor, bounded, flattened, level_weights
from tensorstudio.patches.noise.level import NoiseLevel


def by_brightness(cells: Cells) -> tuple[NoiseLevel, Array]:
    """Return the level by brightness, and the spectrum (channel, ring) of energy where that level is 1."""
    unshared, brightness = cells.unshared[cells.live], cells.brightness[cells.live]
    whole = Floor.of(unshared).flattest
    count = np.clip(len(brightness) // tuned.CELLS_A_BIN, 1, tuned.BRIGHTNESS_BINS)
    bins = np.array_split(np.argsort(brightness), count)
    floors = [Floor.of(unshared[each], whole) for each in bins]
    energies = np.array([(floor.flattest, floor.typical) for floor in floors])
    flattest, typical = (energies * level_weights(whole, unshared)).sum((2, 3)).T
    usual = np.quantile(flattest, tuned.USUAL_BIN)
    least = np.minimum(flattest / tuned.CHANCE_RATIO, 2 * flattest - typical)
    curve = np.sqrt(np.clip(usual, least, flattest * tuned.CHANCE_RATIO) / usual).clip(*tuned.CURVE_LIMITS)
    # A brightness at which nothing is flat stands above its level, and says little about the spectrum.
    rough = (energies[:, 0] / bounded(whole, tuned.QUIETEST_RING)).mean((1, 2)) / curve**2
    agreement = np.exp(-4 * abs(np.log(rough / np.quantile(rough, tuned.USUAL_BIN))))
    logs = np.log(energies / curve[:, None, None, None] ** 2 + 1e-4 * whole.max())
    level = NoiseLevel(tuple(float(brightness[each].mean()) for each in bins), tuple(curve.tolist()))
    if len(cells.live) > 1:
        # Texture is shared between frames, so most of a clip's unsteadiness is the codec's doing.
        logs[:, 0] += tuned.CODEC_SHARE * (logs[:, 1] - logs[:, 0])
    return level, _spectrum(Floor(*np.exp(np.average(logs, 0, agreement))))


def _spectrum(floor: Floor) -> Array:
    """Return the noise's energy: what is surely noise, or more where a camera plausibly has more."""
    base = floor.base(7, 8)
    sure = floor.sure(base, steepening=True)
    spectrum = np.maximum(sure, _plausible(floor, sure, base.min()))
    for ring in (1, 0):  # Texture swamps the lowest frequencies, so they only follow the rise above them.
        rise = (spectrum[:, ring + 1] / spectrum[:, ring + 2]).clip(1) ** tuned.RISE_FOLLOWED
        spectrum[:, ring] = np.minimum(spectrum[:, ring], spectrum[:, ring + 1] * rise)
    # Twins share some of a wide grain, so the steeper a spectrum is, the more of it was missed.
    spectrum *= (spectrum[:, :1] / spectrum[:, 3:4] / tuned.GENTLE_SLOPE).clip(1) ** tuned.SHARED_GRAIN
    spectrum = flattened(spectrum, base)
    if (spectrum == base).all(1).any() and base.max() < tuned.UNEQUAL_CHANNELS * base.min():
        spectrum[:] = np.median(base)
    return spectrum


def _plausible(floor: Floor, sure: Array, quietest: float) -> Array:
    """Return the most energy that may be noise without being sure, given the `quietest` channel's base."""
    # Noise levels off towards the lowest frequencies, where a picture's own energy goes on rising.
    levelling = min(1, tuned.LOW_RISE * floor.flattest[0, 2] / floor.flattest[0, 0])
    camera = tuned.CAMERA_SIGMA**2 / (1 + (RINGS / tuned.CAMERA_RING) ** 4)
    usual = np.tile(len(sure) * levelling * camera, (len(sure), 1))
    from_colours = np.zeros_like(sure)  # What their noise implies of that in the brightness.
    if len(sure) > 1:
        from_colours[0] = np.minimum(tuned.BRIGHTNESS_OVER_COLOUR * sure[1:].min(0), floor.flattest[0])
    # If the colours' noise is white, a slope in the brightness is texture.
    slope = (band(floor.typical, 3, 4) / band(floor.typical, 7, 8))[-2:].min()
    sloping = np.clip(2 - tuned.GENTLE_SLOPE / slope, 0, 1) ** 2
    possible = np.maximum(from_colours, np.minimum(usual, floor.flattest * _thinning(floor)))
    correlated = np.minimum(sloping * np.maximum(usual, from_colours), possible)
    return np.maximum(correlated, np.minimum(quietest, floor.flattest))


def _thinning(floor: Floor) -> Array:
    """Return by what factor (channel, 1) the noise may exceed the floor.

    JPEG and a camera's own denoiser wipe flat cells cleaner than the rest, and the fine rings most. That
    leaves a floor that is both steep and unsteady.
    """
    slopes = (band(floor.flattest, 3, 4) / band(floor.flattest, 7, 8) / tuned.GENTLE_SLOPE).clip(1)
    unsteady = np.interp(floor.excess(2, 4), (0, 0.3), (0, 1))
    return np.c_[np.maximum(slopes, slopes[0]) ** (tuned.THINNED * unsteady)].clip(max=tuned.MOST_THINNED)
