"""Measure a stack's noise in its flattest cells.

Noise sets a floor under the energy of every cell, while texture comes in all strengths. So the
flattest few cells and the flatter third agree where there is noise, and differ where there is only texture.
"""

from dataclasses import replace

import numpy as np

from tensorstudio.patches import Array
from tensorstudio.patches.noise.cells import CELL, HIGH, MIDDLE, Sample, energies, rings
from tensorstudio.patches.noise.jpeg import before_jpeg, is_quantised
from tensorstudio.patches.noise.law import Clipped, Law, Rician
from tensorstudio.patches.noise.level import Bands, Variation
from tensorstudio.patches.noise.model import Noise

_FLATTEST, _FLATTER = 0.05, 0.3  # Shares of the cells.
_TEXTURE_LEFT = 0.4  # In the flattest cells, as a share of what the flatter ones have more.
_STEADY = 1.4  # Over a floor of noise, the flatter cells have at most this times the energy of the flattest.
_STEADY_SCAN = 1.12  # Tissue is a steadier texture than most.
_SLOPING = 1.35  # In correlated noise, the middle band's energy is at least this times the high one's.
_UNEQUAL = 1.7  # The least ratio of energies at which channels are given their own levels.
_PATTERN = 4  # Times the median energy of a ring.
_PRECISION = 1e-6  # Noise under this share of the values' range is rounding.
_WHITE_TEXTURE = 0.04  # Fine grey texture, such as grass, passes for noise up to this share of the range.


def measure_noise(stack: Array, colour: bool, scan: bool) -> Noise:
    """Return the noise of a stack (depth, y, x, channel). That of a `scan` may be Rician."""
    limits = float(stack.min()), float(stack.max())
    sample, none = Sample.of(stack, colour, limits), Noise.white(stack, colour, 0)
    cells = sample.values[sample.live]
    if len(cells) < sample.live.size / 100 or stack[..., 0].size < CELL**2 or cells[0, 0].size < CELL:
        return none
    unit = float(cells.max()) - float(cells.min())
    scaled = ((sample.values - sample.values[..., :1, :1]) / unit).astype(np.float32, copy=False).clip(-1, 1)
    if colour:
        scaled = (none.basis @ scaled.reshape(*scaled.shape[:3], -1)).reshape(scaled.shape)
    power, quantised = energies(scaled), not scan and is_quantised(stack, colour, unit)

    def noise_in(some: Array, law: Law) -> Noise:
        floors, ring = _floors(some, cells.shape[2:]), rings(*cells.shape[2:])
        spectra = _spectra(floors, ring, scan)
        if quantised:
            spectra = before_jpeg(spectra, floors, ring)
        return Noise(none.basis, unit * spectra, law, Variation())

    noise = noise_in(live := power[sample.live], Clipped())
    if noise.sigma < _PRECISION * unit:
        return none
    if (law := _law(cells, limits, noise.sigma, scan)) != Clipped():
        means, sigma = cells.mean((2, 3)), noise.sigma / law.narrowest
        for _ in range(3):  # The law narrows the noise by an amount that depends on the noise.
            noise = noise_in(_widened(live, law.spread(means, sigma)), law)
            sigma = noise.sigma
    whole = sample.live.all(1)
    if sample.live.shape[1] < 9 or not whole.any():
        return noise
    return _varying(noise, power[whole], sample.values[whole].mean((1, 2, 3, 4)), unit, colour or scan)


def _law(cells: Array, limits: tuple[float, float], sigma: float, scan: bool) -> Law:
    """Clipping piles values up at a limit. A magnitude comes near zero, but hardly ever reaches it."""
    low, high = (limit if _is_clipped(cells, limit, sigma) else None for limit in limits)
    if scan and limits[0] >= 0 and low is None:
        return Rician()
    return Clipped(-np.inf if low is None else low, np.inf if high is None else high)


def _is_clipped(cells: Array, limit: float, sigma: float) -> bool:
    at = cells == limit
    count = np.count_nonzero(at)
    if count < cells.size / 5000 or 5 * count < np.count_nonzero(abs(cells - limit) <= sigma):
        return False
    # The edge of a mask is at the limit too, but has no single pixels there.
    crowded = at[..., :-2, 1:-1] | at[..., 2:, 1:-1] | at[..., 1:-1, :-2] | at[..., 1:-1, 2:]
    return bool(np.count_nonzero(at[..., 1:-1, 1:-1] & ~crowded) > count / 50)


def _floors(power: Array, shape: tuple[int, ...]) -> Array:
    """Return the mean energy (flattest or flatter, channel, frequency) of cells (cell, channel, frequency).

    Cells are ranked by their even cosines to measure the odd ones, and the other way round. The two
    are independent in noise, so the choice does not favour cells where it happened to be weak.
    """
    odd = np.indices(shape).sum(0).ravel() % 2 == 1
    floors = np.empty((2, *power.shape[1:]))
    for channel, each in enumerate(power.swapaxes(0, 1)):
        for half in (odd, ~odd):
            roughness = each @ (~half & (rings(*shape) > 0)).astype(np.float32)
            chosen = (roughness <= np.quantile(roughness, [_FLATTEST, _FLATTER])[:, None]).astype(np.float32)
            floors[:, channel, half] = (chosen @ each / chosen.sum(1, keepdims=True))[:, half]
    return _without_stripes(floors, rings(*shape)) + 1e-30


def _without_stripes(floors: Array, ring: Array) -> Array:
    """Noise is much alike in all directions, so a cosine that stands far above its ring holds a pattern."""
    usual = np.empty_like(floors)
    for each in np.unique(ring):
        usual[..., ring == each] = np.median(floors[..., ring == each], -1, keepdims=True)
    return np.where(floors > _PATTERN * usual, usual, floors)


def _widened(power: Array, spreads: Array) -> Array:
    """Undo the narrowing of cells' noise by `spreads` (cell, channel), leaving out those that kept little."""
    shares = np.square(spreads).mean(1, dtype=np.float32)
    clear = shares >= min(0.4, np.median(shares))
    return power[clear] / shares[clear, None, None]


def _without_texture(flattest: Array, flatter: Array) -> Array:
    """Extrapolate to cells with no texture. Where the two nearly agree, the larger sample is welcome."""
    excess = flatter / flattest - 1.1
    return np.where(excess < 0, (flattest + flatter) / 2, flattest * (1 - _TEXTURE_LEFT * excess).clip(0.2))


def _spectra(floors: Array, ring: Array, scan: bool) -> Array:
    """Return each channel's amplitude by ring: flat, and the same for all, unless the evidence is clear."""
    middle, high = floors[..., (ring >= MIDDLE) & (ring < HIGH)].mean(-1), floors[..., ring > HIGH].mean(-1)
    white, coloured = _without_texture(*high), _coloured(middle, high, _STEADY_SCAN if scan else _STEADY)
    if not coloured[-1] and white.max() < _UNEQUAL * white.min():
        return np.sqrt(np.median(white, keepdims=True))[None]
    if not coloured.any() or (not coloured[-1] and white[-1] > white[0] / _UNEQUAL**2):
        return np.sqrt(white)[:, None]
    present = np.unique(ring[ring >= 2])
    profiles = np.stack([floors[0][:, ring == each].mean(-1) for each in present], -1)
    profiles *= (_without_texture(*middle) / middle[0])[:, None] ** (present < HIGH)
    profiles = np.array([np.interp(range(CELL + MIDDLE), present, profile) for profile in profiles])
    # Texture swamps the lowest frequencies, so they may rise no faster than the next ones do.
    steepest = profiles[:, MIDDLE] ** 2 / profiles[:, MIDDLE + 1]
    profiles[:, :MIDDLE] = np.minimum(
        profiles[:, :MIDDLE], np.maximum(steepest, profiles[:, MIDDLE])[:, None]
    )
    return np.sqrt(np.where(coloured[:, None], profiles, white[:, None]))


def _coloured(middle: Array, high: Array, most_rise: float) -> Array:
    """Say which channels' floors are both steady and sloping. Each band's are (2, channel)."""
    flattest, flatter = middle + 2 * high
    rise = flatter / flattest
    # The colours can vouch for a picture that has texture all over.
    steady = rise[0] < most_rise or np.log(rise).mean() < np.log(most_rise)
    return steady & (middle[0] > _SLOPING * high[0] * np.minimum(middle[1] / middle[0], 1.6) ** 2)


def _varying(noise: Noise, power: Array, brightness: Array, unit: float, telling: bool) -> Noise:
    """Add how the level varies, from windows' energies (window, cell, channel, frequency) in `unit`.

    A white spectrum is `telling` in colours and in scans. In a grey picture it may be fine texture.
    """

    def pooled(energy: Array) -> Bands:
        return Bands.of(energy, lambda cells: cells.mean(1))

    plain = pooled(power)
    floor = noise.sigma / unit
    least = 1.5 * floor if power.shape[2] > 1 else max(2.5 * floor, _WHITE_TEXTURE)
    levels = plain.white_level()
    loud, loudest = unit * levels[plain.surely_noise() & (levels > least)], 0.0
    if len(loud) > 1:  # White noise lies over a part, above whatever the rest has.
        sigma = np.median(loud) if len(loud) > len(levels) / 3 else noise.sigma
        noise, loudest = replace(noise, spectra=np.full((1, 1), sigma)), loud.max() / sigma
    shaped = pooled(power / (noise.cell_energies * floor**2))
    variation = Variation() if loudest else Variation.by_brightness(shaped, brightness)
    ceiling = max(loudest, variation.highest_in(shaped, brightness) if telling else 0)
    return replace(noise, variation=replace(variation, ceiling=ceiling))
