"""Where a block's fit starts: its scale, a first fill, the first means and the first noise."""

import math
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from tensorstudio.data.dataset import Array, Mask
from tensorstudio.errors import InputError
from tensorstudio.methods.problem import Problem
from tensorstudio.models import tuned
from tensorstudio.models.block_fit import BlockFit
from tensorstudio.models.likelihood import Likelihood
from tensorstudio.models.regression import Observations
from tensorstudio.models.settings import ModelSettings
from tensorstudio.models.sizing import Sizing
from tensorstudio.models.tissue_noise import first_noise_variance, tissue_noise
from tensorstudio.models.units import Units, mode_with_own_units, standardise, without_gross_errors
from tensorstudio.numerics.pyramid import Level
from tensorstudio.numerics.rough_fill import overview, remote, rough_fill
from tensorstudio.numerics.threads import in_background
from tensorstudio.numerics.tiles import Block
from tensorstudio.numerics.work import Work

# A given variance, over the block's own. Beyond these, float32 products lose every digit or overflow.
_GIVEN_NOISE_LIMITS = 1e-8, 1e8


class Approach(NamedTuple):
    """How a plain tensor is seen before the first update."""

    own_units: int | None = None  # The mode whose slices each get an offset and a scale.
    robust: bool = False  # Values that are far off begin as gross errors, before they can bend the model.


class Start:
    """Starts the fits of one problem's blocks, with what they need to know of the whole."""

    def __init__(self, problem: Problem, settings: ModelSettings, sizing: Sizing) -> None:
        self.problem, self.settings, self.sizing = problem, settings, sizing
        self.ordered = [axis for axis, name in enumerate(problem.axes) if name not in "cn"]
        smooth = _smooth_axes(problem, settings, self.ordered)
        self._smooth = [axis in smooth for axis in range(len(sizing.shape))]
        # The papers put the mean in the gaps.
        self._filled_along = [] if settings.published else sorted({*self.ordered, *smooth})
        self._by_slice = (
            sizing.is_tensor
            and len(problem.axes) > 1
            and not settings.published
            and settings.noise_sigma is None
        )
        by_default = sizing.starts_tensors_at_random and (sizing.is_tensor or settings.published)
        self._at_random = settings.start == "random" if settings.start else by_default
        self.approach = Approach()
        self._overview: Level | None = None
        self._noise_of_whole = 0.0  # A variance, if this is a box of a scan.

    @cached_property
    def known(self) -> Mask:
        """The values that are fitted. A masked background has no noise, so it is left out of denoising."""
        problem = self.problem
        masked = problem.background if problem.denoise else None
        return problem.measured if masked is None else problem.measured & ~masked

    @cached_property
    def _robust(self) -> bool | None:
        """`Likelihood.robust`. Beside many equal values, as in counts, all others would look far off."""
        if self.settings.robust is not None or self.settings.published or not self.sizing.is_tensor:
            return bool(self.settings.robust)
        values = self.problem.values[self.known]
        counts = np.unique(values[:: 1 + len(values) // tuned.TRIAL_VALUES], return_counts=True)[1]
        return None if counts.max() < tuned.MOST_TIES * counts.sum() else False

    def measure_whole(self) -> Work[None]:
        """Measure the noise of the scan that the problem is a box of, since a box may hold only air."""
        whole = self.problem.entire

        def measure() -> float:
            counted = whole.observed if whole.counted is None else whole.observed & whole.counted
            return tissue_noise(whole.values, np.abs(whole.values) * counted, self.ordered)

        if whole is not self.problem and whole.kind == "volume":
            self._noise_of_whole = yield from in_background(measure)

    def guess(self, block: Block) -> Work[Array]:
        """Return what the data as a whole suggests for a block."""
        if self._overview is None:
            self._overview = yield from overview(self.problem.values * self.known, self.known, self.ordered)
        yield
        return self._overview.enlarged(block.region)

    def suspected_units(self) -> int | None:
        """Return a mode whose slices look like variables in their own units, if they may be given such."""
        return mode_with_own_units(self.problem.values, self.known) if self._by_slice else None

    def approaches(self, mode: int | None) -> Work[list[Approach]]:
        """List the ways of seeing the data that are worth a trial, the plainest first."""
        found = []
        for each in dict.fromkeys([None, mode]):
            found.append(Approach(each))
            if self._robust is not False:
                given = yield from standardise(self.problem.values, self.known, self.sizing, each)
                found += [Approach(each, robust=True)] if without_gross_errors(*given)[2] else []
        return found

    def begin(self, block: Block, number: int, restart: int = 0) -> Work[BlockFit]:
        """Return a block's fit before any update. Each `restart` after the first begins at random."""
        problem, settings, sizing, mode = self.problem, self.settings, self.sizing, self.approach.own_units
        data, units = yield from standardise(
            problem.values[block.region], self.known[block.region], sizing, mode
        )
        data, units, outliers = (
            without_gross_errors(data, units) if self.approach.robust else (data, units, None)
        )
        rng = np.random.default_rng([problem.seed, 3, number, restart])
        filled, at_random = data.values, self._at_random or restart > 0
        if not (at_random and sizing.is_tensor):
            filled, data = yield from self._fill_roughly(block, data, units)
        # A picture's model is rich enough to fit gross errors, so it must start from a copy without them.
        from_medians = bool(settings.robust) and not sizing.is_tensor
        seen = (yield from in_background(lambda: _medians(filled, sizing.axes))) if from_medians else filled
        seen = seen * data.cast(outliers.mean) if outliers else seen
        if at_random:
            means = sizing.model.random_start(sizing.shape, sizing.ranks, rng)
        elif settings.published:
            means = yield from sizing.model.published_start(seen, sizing.ranks, rng)
        else:
            means = yield from sizing.model.start(seen, sizing.ranks, self._smooth, rng)
        yield
        first = first_noise_variance(filled, self._filled_along, data.variance)
        first = data.variance / tuned.PUBLISHED_SNR if settings.published else first
        yield
        given, scale = settings.noise_sigma, units.typical_scale
        measured = self._measure_noise(block, filled, units) if given is None else 0
        if given is not None:
            share = np.clip((given / scale) ** 2 / data.variance, *_GIVEN_NOISE_LIMITS)
            data = replace(data, given_variance=float(share * data.variance))
        data = replace(data, least_variance=tuned.NOISE_FLOOR * measured)
        offsets = None if mode is None else np.zeros_like(units.offset)
        likelihood = Likelihood(data, self._by_slice, self._robust, offsets, outliers=outliers)
        yield
        model = sizing.model(
            means, self._smooth, likelihood, max(first, data.least_variance), settings.options
        )
        if from_medians:
            model.update_likelihood(weigh=True)
            model.update_noise(1 / max(data.least_variance, data.variance / tuned.LAST_NOISE_CAP))
        return BlockFit(
            number, block, units, model, model.ranks, scale * math.sqrt(measured), settings.published
        )

    def _fill_roughly(
        self, block: Block, data: Observations, units: Units
    ) -> Work[tuple[Array, Observations]]:
        """Return the block with a first guess in its gaps, and the data anchored to it deep within them.

        The guess also stands in for what lies around the data, so that the model meets no edge there.
        """
        deep = remote(data.weights, self._filled_along)
        values, trend = data.values, np.zeros((), data.values.dtype)
        if self.ordered and self._filled_along and not self.sizing.is_whole and deep.any():
            guess = yield from self.guess(block)
            # The limit matters only where a block's own values are flat, and so set no scale.
            trend = data.cast(((guess - units.offset) / units.scale).clip(-1e3, 1e3))
            values = values - trend * data.weights
        filled = trend + (yield from rough_fill(values, data.weights, self._filled_along))
        blank = self._blank(block).reshape(filled.shape)
        if blank.any():
            data = data.with_stand_ins(blank, filled)
        return filled, data.anchored(deep & ~blank, filled) if self.ordered and any(self._smooth) else data

    def _measure_noise(self, block: Block, filled: Array, units: Units) -> float:
        """Return a block's noise variance where its signal is, or 0 if no part of it can be quieter.

        Left to itself, τ follows the quiet air or the blank around the subject, and the fit keeps the noise.
        """
        problem = self.problem
        if self._noise_of_whole:
            return self._noise_of_whole / units.typical_scale**2
        uneven = problem.kind == "volume" or problem.counted is not None
        if not (problem.denoise and uneven):
            return 0
        signal = np.abs(filled + units.offset / units.scale) if problem.kind == "volume" else 1.0
        counted = ~self._blank(block)
        if problem.roi is not None:
            counted &= problem.roi[block.region]
        return tissue_noise(filled, signal * counted.reshape(filled.shape), self.ordered)

    def _blank(self, block: Block) -> Mask:
        """Mark what is neither fitted nor to be filled."""
        return ~self.known[block.region] & ~self.problem.within(block.region).gaps


def _smooth_axes(problem: Problem, settings: ModelSettings, ordered: list[int]) -> list[int]:
    if settings.smooth_axes is None:
        return ordered if settings.smooth and not settings.published else []
    axes = np.ravel(settings.smooth_axes).tolist()
    if settings.published or not settings.smooth:
        reason = "the published models have no smoothness prior" if settings.published else "smooth is off"
        raise InputError(f"smooth_axes is given, but {reason}. Leave one of them out.")
    if max(axes) >= len(problem.axes):
        raise InputError(f"smooth_axes cannot hold {max(axes)}: the axes are 0 to {len(problem.axes) - 1}.")
    return axes


def _medians(values: Array, axes: str) -> Array:
    """Return a clip's median over time, or else the median of each value's nearest neighbours."""
    from scipy import ndimage

    if axes.startswith("t"):
        return np.broadcast_to(np.median(values, 0), values.shape).copy()
    return ndimage.median_filter(values, [1 if name in "cnt" else 3 for name in axes])
