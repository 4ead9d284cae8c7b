"""The noise of a scan. Coils make its level vary smoothly, and the air may have been made quiet."""

from dataclasses import replace
from functools import partial

import numpy as np
import scipy

from tensorstudio.data.dataset import Array
from tensorstudio.patches.noise import tuned
from tensorstudio.patches.noise.cells import COSINES, RINGS, Cells, band
from tensorstudio.patches.noise.floor import TINY, Floor, bounded, flattened
from tensorstudio.patches.noise.level import NoiseLevel

_WHOLE_BAND = (6, 8)


def tissue(brightness: Array, darkest: float) -> Array:
    """Return a weight that is near 1 in tissue and near 0 in air."""
    above = (brightness - min(darkest, brightness.min())) + TINY
    typical = np.average(above, weights=above)
    return 1 / (1 + (tuned.AIR_BRIGHTNESS * typical / above).clip(max=30) ** 4)


def in_tissue(brightness: Array, darkest: float) -> Array:
    """Mark what is more likely tissue than air."""
    weights = tissue(brightness, darkest)
    return weights >= weights.max() / 2


def by_place(cells: Cells, signal: Array) -> tuple[NoiseLevel, Array]:
    """Return the level from place to place, and the spectrum (1, ring) of energy where that level is 1.

    The level is a smooth field through the cells of the `signal`. A cell counts as far as its spectrum is
    that of the noise, since anatomy adds more at low frequencies.
    """
    signal = signal * cells.live
    inside = signal >= signal.max() / 2
    width = _in_cells(cells, max(tuned.FIELD_VOXELS, tuned.FIELD_SHARE * max(map(max, cells.grid))))

    def nearby(energy: Array, weights: Array) -> Array:
        total, weight = (scipy.ndimage.uniform_filter(each, 3) for each in (energy * weights, 1.0 * weights))
        return total.clip(TINY) / weight.clip(1e-9)

    floor = Floor.of(cells.unshared[inside])
    edge = _band_edge(floor)
    spectrum = _spectrum(floor, edge)
    usual = band(spectrum, *edge).item()
    energy = cells.unshared[..., 0, :, :].sum(-2) / COSINES / usual
    seen = nearby(band(energy, *edge), signal)
    prior = tuned.FIELD_PRIOR * scipy.ndimage.gaussian_filter(signal, width) + 1e-4
    for _ in range(2):
        slow = band(energy / bounded(spectrum[0] / band(spectrum, *edge)), 1, max(edge[0] - 2, 2))
        weights = signal * (seen / nearby(slow, signal)).clip(max=1) ** 3
        field = _smooth_level(seen, weights, width, prior)
        spectrum = _spectrum(Floor.of(cells.scaled(field).unshared[inside]), edge)
    if np.ptp(np.log(np.quantile(field[inside], (0.05, 0.95)))) < tuned.EVEN_FIELD:
        field[:] = np.quantile(field[inside], 0.25)
    # Noise cannot exceed all the energy that there is. A mask says nothing, since the rim needs a level too.
    most = np.sqrt(1.5 * nearby(band(energy, *edge), cells.live))
    field = np.where(scipy.ndimage.maximum_filter(cells.live, 3), np.minimum(field, most), field).clip(0.01)
    level = NoiseLevel(curve=(0.0,), grid=cells.grid, field=field.astype(np.float32))
    return level, spectrum * usual / band(spectrum, *edge)


def by_volumes(cells: Cells, signal: Array) -> tuple[NoiseLevel, Array]:
    """As `by_place`, for a series: the level comes from `cells.variance`, the floor gives only a shape."""
    assert cells.variance is not None
    inside = cells.live & (signal >= signal[cells.live].max() / 2)
    usual = np.median(cells.variance[inside]) + TINY
    width = _in_cells(cells, tuned.SERIES_FIELD_VOXELS)
    field = _smooth_level(cells.variance / usual + 1e-4, signal * cells.live, width, 1e-9)
    floor = Floor.of(cells.scaled(field).unshared[inside])
    # These components hold little anatomy, so only half of the typical cells' excess is texture.
    spectrum = _spectrum(Floor(floor.flattest, np.sqrt(floor.flattest * floor.typical)), _band_edge(floor))
    level = NoiseLevel(curve=(0.0,), grid=cells.grid, field=field.astype(np.float32))
    return level, spectrum * usual / band(spectrum, 1, len(RINGS))


def without_masks(level: NoiseLevel, cells: Cells, unit: float) -> NoiseLevel:
    """Lower a level to what the values vary by, as in masked air. `unit` is the sigma at the level 1."""
    assert level.field is not None
    most = 2 * scipy.ndimage.maximum_filter(cells.values.std((4, 5), np.float64).max(3), 3) / unit
    return replace(level, field=np.minimum(level.field, most.clip(0.01)).astype(np.float32))


def _smooth_level(variances: Array, weights: Array, width: list[float], prior: Array | float) -> Array:
    """Return the root of a local geometric mean of the variances. `prior` is the weight of a level of 1."""
    blur = partial(scipy.ndimage.gaussian_filter, sigma=width)
    return np.exp(blur(weights * np.log(variances)) / (blur(weights) + prior) / 2)


def _in_cells(cells: Cells, voxels: float) -> list[float]:
    return [voxels / np.diff(centres).mean() if len(centres) > 1 else 0 for centres in cells.grid]


def _band_edge(floor: Floor) -> tuple[int, int]:
    """Return the highest rings that the scanner measured. Anatomy's energy falls no faster than 1/f⁴."""
    steep = floor.flattest[0] * np.r_[RINGS[:-1], 9.3] ** 4  # The last ring reaches into the corners.
    drops = (steep / np.minimum.accumulate(steep[::-1])[::-1])[:6]
    if drops.max() < tuned.BAND_DROP:
        return _WHOLE_BAND
    edges = np.flatnonzero((drops >= tuned.BAND_DROP) & (steep[:6] >= 0.6 * steep[drops.argmax()]))
    ring = max(2, 1 + int(edges[-1]))
    return max(ring - 1, 2), ring


def _spectrum(floor: Floor, edge: tuple[int, int]) -> Array:
    """Return only what is surely noise, to spare anatomy. A scanner's noise is flat at low frequencies."""
    base = floor.base(*edge)
    sure = floor.sure(base, steepening=False)
    sure[:, :2] = np.minimum(sure[:, :2], sure[:, 2:3])
    return flattened(sure, base) if edge == _WHOLE_BAND else sure
