"""Infer a stack's noise: its level, its spectrum and its law."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import scipy

from tensorstudio.data.dataset import Array
from tensorstudio.numerics import Box
from tensorstudio.numerics.threads import all_in_threads, checkpoint
from tensorstudio.numerics.tiles import chunks, whole
from tensorstudio.numerics.transforms import channel_basis
from tensorstudio.patches.noise import camera, scanner, series, tuned
from tensorstudio.patches.noise.between_gaps import white_sigma, with_local_means
from tensorstudio.patches.noise.blotches import with_blotches
from tensorstudio.patches.noise.cells import COSINES, FEWEST_CELLS, SIDE, Cells, band
from tensorstudio.patches.noise.floor import TINY, bounded
from tensorstudio.patches.noise.law import GaussianLaw, PoissonLaw, RicianLaw, infer_law, photon_value
from tensorstudio.patches.noise.level import NoiseLevel
from tensorstudio.patches.noise.model import REDUCTION, Noise, mixed
from tensorstudio.patches.noise.white_patches import with_white_patches

_SAMPLED = 20_000  # Places, for the range and for a series' components.
_CONVERTED = 400_000  # Values at a time: so few stay in the processor's cache.
_EXTREME = 4  # A value this many ranges beyond the rest would swamp the sums of its group.
_PRECISION = 1e-6  # Noise under this share of the range is rounding.


def infer_noise(
    stack: Array,
    colour: bool,
    scan: bool,
    known: Array | None = None,
    roi: Array | None = None,
    rician: bool | None = None,
    most_cells: int = tuned.MOST_CELLS,
) -> Noise:
    """Return the noise of a stack (depth, y, x, channel).

    It is measured on the values that are `known`, at the places (depth, y, x) of `roi`. Whether the noise
    of a `scan` is `rician` is inferred unless it is given.
    """
    filled = stack if known is None else with_local_means(stack, known)
    return _Inference(filled, colour, scan, known, roi, rician, most_cells).noise()


@dataclass
class _Inference:
    """Spectra here are shares of the data's range, until `noise` gives them its units."""

    stack: Array
    colour: bool
    scan: bool
    known: Array | None
    roi: Array | None
    rician: bool | None
    most_cells: int

    def __post_init__(self) -> None:
        extent = self.stack.shape[:3]
        drawn = np.random.default_rng(0).integers(np.prod(extent), size=_SAMPLED)
        self.places = np.unravel_index(np.unique(drawn), extent)
        self.sample = self.stack[self.places].astype(np.float64)
        self.limits = float(self.stack.min()), float(self.stack.max())
        low, high = np.quantile(self.sample, (0.002, 0.998)).tolist()
        low, high = (low, high) if low < high else self.limits
        self.low: float = low
        self.range: float = high - low
        span = self.low - _EXTREME * self.range, high + _EXTREME * self.range
        self.none = replace(Noise.white(channel_basis(self.stack, self.colour), 0), span=span)
        self.is_series = self.stack.shape[3] > 1 and not self.colour

    def noise(self) -> Noise:
        """Return the noise, in the data's units."""
        noise = self._measured() if self.range else self.none
        if noise.unit < _PRECISION:
            return self.none
        noise = replace(noise, spectra=noise.spectra * self.range)
        return self._with_components(noise) if self.is_series else noise

    def _measured(self) -> Noise:
        if min(self.stack.shape[1:3]) < SIDE or np.count_nonzero(self.cells.intact) < FEWEST_CELLS:
            return self._between_gaps()
        cells = self.cells
        if not self.rician and (photon := photon_value(cells.values[cells.intact])):
            return self._counts(photon)
        if cells.live.sum() < max(FEWEST_CELLS, tuned.LIVE_SHARE * cells.intact.sum()):
            return self.none
        noise, widened = self._with_law()
        if self.scan:
            noise = replace(noise, level=scanner.without_masks(noise.level, cells, self.range * noise.unit))
        else:
            noise = with_white_patches(noise, widened)
        levels = noise.level.on(cells)
        even = widened.scaled(levels)
        typical = float(np.sqrt(np.average(np.square(levels), weights=self.signal * cells.live)))
        noise = replace(noise, typical_level=typical, plane_correlation=_plane_correlation(even, noise))
        return noise if self.scan else with_blotches(noise, self.planes, even, self.most_cells)

    @cached_property
    def planes(self) -> Array:
        """The channels that the noise is measured in, with a range of about 1."""
        rows = series.faint_components(self.none.basis, self.sample) if self.is_series else self.none.basis
        planes = np.empty((*self.stack.shape[:3], len(rows)), np.float32)

        def convert(box: Box) -> None:
            scaled = self.stack[box].clip(*self.none.span)
            scaled -= self.low
            scaled /= self.range
            planes[box] = mixed(scaled.astype(np.float32, copy=False), rows.T)

        all_in_threads(convert, chunks(planes.shape[:3], _CONVERTED / self.stack.shape[3]))
        return planes

    @cached_property
    def cells(self) -> Cells:
        """The cells that the noise is measured on."""
        cells = Cells.of(
            self.stack, self.planes[..., -3:], self.known, self.scan, self.most_cells, self.limits
        )
        if self.is_series or self.scan:  # A scanner's noise is alike in all channels.
            many = self.planes.shape[3] >= tuned.MANY_VOLUMES
            variance = series.local_variance(self.planes, cells.grid) if many else None
            cells = replace(cells.merged(), variance=variance)
        return cells if self.roi is None else cells.only(self.roi)

    @cached_property
    def signal(self) -> Array:
        """Each cell's weight: in a scan, near 0 in the air."""
        brightness = self.cells.brightness
        return scanner.tissue(brightness, self.low) if self.scan else np.ones(brightness.shape)

    def _fitted(self, cells: Cells) -> Noise:
        """Return the level and the spectrum of cells whose noise is Gaussian."""
        checkpoint()
        if not self.scan:
            level, spectrum = camera.by_brightness(cells)
        elif cells.variance is None:
            level, spectrum = scanner.by_place(cells, self.signal)
        else:
            level, spectrum = scanner.by_volumes(cells, self.signal)
        spectra = np.sqrt(np.pad(spectrum, ((0, 0), (REDUCTION - 1, 0)), "edge"))
        return replace(self.none, level=level, spectra=spectra)

    def _with_law(self) -> tuple[Noise, Cells]:
        """Return the noise, and the cells as they were before its law narrowed it."""
        cells = widened = self.cells
        noise, live = self._fitted(cells), cells.live
        sigmas = self.range * noise.unit * noise.level.on(cells)[live]
        law = infer_law(cells.values[live], sigmas, self.limits, self.scan, self.rician)
        for _ in range(3):  # By how much depends on the noise itself, and a low level may be that narrowing.
            sigmas = self.range * noise.unit * np.maximum(noise.level.on(cells), 1)
            std = np.sqrt(np.square(law.std(cells.means, sigmas[..., None] + TINY)).mean(3))
            if std[live].mean() > 0.995:
                break
            noise = self._fitted(widened := cells.scaled(std))
        return replace(noise, law=law), widened

    def _between_gaps(self) -> Noise:
        """Take the noise to be white and even, where gaps or a small size leave no whole cells."""
        rician = self.scan and self.limits[0] >= 0 if self.rician is None else self.rician
        values = self.stack[..., :3]
        seen = np.ones(values.shape, bool) if self.known is None else self.known[..., :3]
        if self.roi is not None:
            seen = seen & self.roi[..., None]
        if self.scan and self.known is not None:
            brightness = scipy.ndimage.uniform_filter(values.mean(3), 5)
            seen = seen & scanner.in_tissue(brightness, self.low)[..., None]
        sigma = white_sigma(values, seen, tuned.GAP_PLACES, rician)
        law = RicianLaw() if rician else GaussianLaw()
        return replace(self.none, spectra=self.none.spectra + sigma / self.range, law=law)

    def _counts(self, photon: float) -> Noise:
        counts = np.geomspace(0.01, self.none.span[1] / photon, 64)
        return replace(
            self.none,
            spectra=self.none.spectra + photon / self.range,
            level=NoiseLevel(tuple((photon * counts).tolist()), tuple(np.sqrt(counts).tolist())),
            law=PoissonLaw(photon),
            typical_level=float(np.sqrt(self.cells.brightness[self.cells.intact].mean() / photon)),
        )

    def _with_components(self, noise: Noise) -> Noise:
        """Give a series the components of its tissue, with its noise made even."""
        sigmas = noise.sigmas(self.stack, whole(self.stack.shape[:3]))[self.places]
        inside = scanner.in_tissue(self.sample.mean(1), self.low)
        basis, widespread = series.widespread_first(self.sample[inside].clip(*noise.span), sigmas[inside])
        repeated = series.is_repeated(basis)  # Then every change in time is local, so that none can leak.
        return replace(noise, basis=basis, widespread=1 if repeated else widespread, repeated=repeated)


def _plane_correlation(cells: Cells, noise: Noise) -> float:
    """Return the noise's correlation from one plane to the next, in the cells that hold nothing else."""
    spectrum = np.square(noise.spectra[0, REDUCTION - 1 :])
    weights = 1 / bounded(spectrum, tuned.QUIETEST_RING)
    energy = cells.unshared[..., 0, :, :].sum(-2) / COSINES * weights
    calm = cells.live & (band(energy, 1, 2) < 2 * band(spectrum * weights, 1, 2))
    shared = band(cells.lag_covariance[calm] / COSINES * weights, 3, 8).sum()
    total = band(energy[calm], 3, 8).sum()
    # Some of the signal always lasts, and a few cells prove little.
    return float(np.clip(shared / (total + 0.02 * cells.live.sum()) - tuned.SIGNAL_CORRELATION, 0, 0.9))
