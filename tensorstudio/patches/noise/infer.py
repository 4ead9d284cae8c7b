"""Infer a stack's noise: its level, its spectrum and its law."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from tensorstudio.patches import Array
from tensorstudio.patches.denoise.transforms import channel_basis
from tensorstudio.patches.noise import camera, scanner
from tensorstudio.patches.noise.between_gaps import patched, white_sigma
from tensorstudio.patches.noise.cells import COSINES, SIDE, Cells, band
from tensorstudio.patches.noise.floor import TINY, Floor, bounded
from tensorstudio.patches.noise.law import Gaussian, Photons, Rician, infer_law, photon_value
from tensorstudio.patches.noise.level import Level
from tensorstudio.patches.noise.model import REDUCTION, Noise, mixed
from tensorstudio.patches.noise.series import faint_components, is_repeated, local_variance, widespread_first

_SAMPLED = 20_000  # Places, for the range and for a series' components.
_EXTREME = 4  # A value this many ranges beyond the rest would swamp the sums of its group.
_FEWEST_CELLS = 24
_MANY_VOLUMES = 12  # Enough for some of a neighbourhood's components to hold nothing but noise.
_PRECISION = 1e-6  # Noise under this share of the range is rounding.
# How far off a twin lies: beyond the frames that a codec copies noise across, or the slices that share it.
_FRAMES, _SLICES = 4, 2


def infer_noise(
    stack: Array,
    colour: bool,
    scan: bool,
    known: Array | None = None,
    roi: Array | None = None,
    rician: bool | None = None,
) -> Noise:
    """Return the noise of a stack (depth, y, x, channel).

    It is measured on the values that are `known`, at the places (depth, y, x) of `roi`. Whether the noise
    of a `scan` is `rician` is inferred unless it is given.
    """
    given, stack = stack, stack if known is None else patched(stack, known)
    places = tuple(np.random.default_rng(0).integers(stack.shape[:3], size=(_SAMPLED, 3)).T)
    low, high = np.quantile(stack[places], (0.002, 0.998)).tolist()
    if high == low:
        low, high = float(stack.min()), float(stack.max())
    unit, basis = high - low, channel_basis(stack, colour)
    none = replace(Noise.white(basis, 0), span=(low - _EXTREME * unit, high + _EXTREME * unit))
    if not unit:
        return none

    series = len(basis) > 1 and not colour
    planes = _planes(stack, faint_components(basis) if series else basis, none.span, unit)
    cells = None
    if min(stack.shape[1:3]) >= SIDE:
        cells = Cells.of(stack, planes, known, _SLICES if scan else _FRAMES)
        cells = cells.merged() if series else cells
        if scan and len(basis) >= _MANY_VOLUMES:
            cells = replace(cells, variance=local_variance(stack, basis, cells.grid) / unit**2)
        cells = cells if roi is None else cells.only(roi)
    if cells is None or np.count_nonzero(cells.intact) < _FEWEST_CELLS:
        noise = _without_cells(
            given, known, roi, none, scan and stack.min() >= 0 if rician is None else rician
        )
    elif not rician and (photon := photon_value(cells.values[cells.intact])):
        noise = _counts(none, photon, float(cells.means[cells.intact].mean()))
    elif np.count_nonzero(cells.live) < max(_FEWEST_CELLS, np.count_nonzero(cells.intact) / 50):
        return none  # A drawing, or a page of text.
    else:
        noise = _from_cells(cells, planes, none, unit, (float(stack.min()), float(stack.max())), scan, rician)
    if noise.unit < _PRECISION * unit:
        return none
    return _with_components(noise, stack, places, low) if series else noise


def _planes(stack: Array, rows: Array, span: tuple[float, float], unit: float) -> Array:
    """Return the stack's components along `rows`, with a range of about 1."""
    planes, middle = np.empty((*stack.shape[:3], len(rows)), np.float32), sum(span) / 2
    for plane, each in zip(planes, stack, strict=True):
        plane[:] = mixed(((each.clip(*span) - middle) / unit).astype(np.float32, copy=False), rows.T)
    return planes


def _without_cells(stack: Array, known: Array | None, roi: Array | None, none: Noise, rician: bool) -> Noise:
    """Take the noise to be white and even, where gaps or a small size leave no whole cells."""
    seen = np.ones(stack[..., :3].shape, bool) if known is None else known[..., :3]
    sigma = white_sigma(stack[..., :3], seen if roi is None else seen & roi[..., None], 600, rician)
    return replace(none, spectra=none.spectra + sigma, law=Rician() if rician else Gaussian())


def _counts(none: Noise, photon: float, mean: float) -> Noise:
    counts = np.geomspace(0.01, none.span[1] / photon, 64)
    level = Level(tuple((photon * counts).tolist()), tuple(np.sqrt(counts).tolist()))
    typical = (mean / photon) ** 0.5
    return replace(
        none, spectra=none.spectra + photon, level=level, law=Photons(photon), typical_level=typical
    )


def _from_cells(
    cells: Cells, planes: Array, none: Noise, unit: float, limits: tuple[float, float], scan: bool,
    rician: bool | None,
) -> Noise:  # fmt: skip
    brightness = cells.means.mean(3)
    signal = scanner.tissue(brightness, none.span[0] + _EXTREME * unit) if scan else np.ones(brightness.shape)
    fit: Callable[[Cells], tuple[Level, Array]]
    fit = camera.by_brightness
    if scan:
        fit = partial(scanner.by_place if cells.variance is None else scanner.by_volumes, signal=signal)

    def measured(cells: Cells) -> tuple[Noise, Array]:
        level, spectrum = fit(cells)
        spectra = unit * np.sqrt(np.pad(spectrum, ((0, 0), (REDUCTION - 1, 0)), "edge"))
        levels = (
            np.interp(brightness, level.brightnesses, level.curve) if level.field is None else level.field
        )
        return replace(none, spectra=spectra, level=level), levels

    noise, levels = measured(cells)
    law = infer_law(cells.values[cells.live], noise.unit * levels[cells.live], limits, scan, rician)
    widened = cells
    for _ in range(3):  # The law narrows the noise, by an amount that depends on the noise.
        sigmas = noise.unit * np.maximum(levels, 1)[..., None] + TINY  # A low level may be that narrowing.
        spread = np.sqrt(np.square(law.spread(cells.means, sigmas)).mean(3))
        if spread[cells.live].mean() > 0.995:
            break
        noise, levels = measured(widened := cells.scaled(spread))
    if not scan:
        noise, levels = _with_white_patches(noise, levels, unit * camera.white_patches(widened), cells)
        noise = _with_blotches(noise, planes, unit)
    typical = float(np.sqrt(np.average(np.square(levels), weights=signal * cells.live)))
    lasting = _lasting(widened.scaled(levels), np.square(noise.spectra[0, REDUCTION - 1 :] / unit))
    return replace(noise, law=law, typical_level=typical, lasting=lasting)


def _with_white_patches(noise: Noise, levels: Array, sigmas: Array, cells: Cells) -> tuple[Noise, Array]:
    """Raise the level where white noise lies over a part. If that is most of the noise, all is white."""
    from scipy.ndimage import maximum_filter

    sigmas = sigmas * (sigmas > 1.3 * noise.unit * levels)
    if np.square(sigmas).sum() > np.square(noise.unit * levels[cells.live]).sum():
        noise = replace(noise, spectra=np.full_like(noise.spectra, max(noise.unit, sigmas.max() / 100)))
    if not noise.is_white or np.count_nonzero(sigmas) <= max(4, sigmas.size / 200):
        return noise, levels
    # Too low a level leaves the noise as it was, while too high a one costs little.
    field = (maximum_filter(sigmas, (1, 3, 3)) / noise.unit).astype(np.float32)
    return replace(noise, level=replace(noise.level, grid=cells.grid, field=field)), np.maximum(levels, field)


def _with_blotches(noise: Noise, planes: Array, unit: float) -> Noise:
    """Measure the spectrum's lowest frequencies, on the planes reduced to the coarser scale."""
    height, width = (length // REDUCTION for length in planes.shape[1:3])
    if min(height, width) < 3 * SIDE:
        return noise
    cropped = planes[:, : height * REDUCTION, : width * REDUCTION]
    rows = cropped.reshape(len(planes), height, REDUCTION, -1).mean(2)
    small = rows.reshape(len(planes), height, width, REDUCTION, -1).mean(3)
    cells = Cells.of(small, small, None, _FRAMES)
    if np.count_nonzero(cells.live) < _FEWEST_CELLS:
        return noise
    fine = noise.spectra[:, REDUCTION - 1 :]
    coarse = camera.blotches(np.square(fine / unit), Floor.of(cells.unshared[cells.live]))
    return replace(
        noise,
        spectra=np.c_[
            np.where(coarse == np.square(fine[:, :1] / unit), fine[:, :1], unit * np.sqrt(coarse)), fine
        ],
    )


def _lasting(cells: Cells, spectrum: Array) -> float:
    """Return the noise's correlation from one plane to the next, in the cells that hold nothing else."""
    weights = 1 / bounded(spectrum, 0.09)
    energy = cells.unshared[..., 0, :, :].sum(-2) / COSINES * weights
    calm = cells.live & (band(energy, 1, 2) < 2 * band(spectrum * weights, 1, 2))
    shared, whole = band(cells.lasting[calm] / COSINES * weights, 3, 8).sum(), band(energy[calm], 3, 8).sum()
    # Some of the signal always lasts, and a few cells prove little.
    return float(np.clip(shared / (whole + 0.02 * np.count_nonzero(cells.live)) - 0.05, 0, 0.9))


def _with_components(noise: Noise, stack: Array, places: tuple[Array, ...], darkest: float) -> Noise:
    """Give a series the components of its tissue, with its noise made even."""
    voxels = stack[places].astype(np.float64)
    sigmas = noise.sigmas(stack, tuple(slice(0, length) for length in stack.shape[:3]))[places]
    weights = scanner.tissue(voxels.mean(1), darkest)
    _, distinct = np.unique(np.ravel_multi_index(places, stack.shape[:3]), return_index=True)
    inside = distinct[weights[distinct] >= weights.max() / 2]
    basis, widespread = widespread_first(voxels[inside].clip(*noise.span), sigmas[inside])
    repeated = is_repeated(basis)  # Then every change in time is local, so that none can spread.
    return replace(noise, basis=basis, widespread=1 if repeated else widespread, repeated=repeated)
