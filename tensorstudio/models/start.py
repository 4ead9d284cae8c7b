"""Where a block's fit starts: its scale, a first fill, the first means and the first noise."""

import math
from dataclasses import replace
from functools import cached_property

import numpy as np

from tensorstudio.data.dataset import Array, Mask
from tensorstudio.methods.problem import Problem
from tensorstudio.models import tuned
from tensorstudio.models.block_fit import BlockFit, Units, standardise
from tensorstudio.models.regression import Observations
from tensorstudio.models.settings import ModelSettings
from tensorstudio.models.sizing import Sizing
from tensorstudio.models.tissue_noise import first_noise_variance, tissue_noise
from tensorstudio.numerics.pyramid import Level
from tensorstudio.numerics.rough_fill import overview, remote, rough_fill
from tensorstudio.numerics.threads import in_background
from tensorstudio.numerics.tiles import Block
from tensorstudio.numerics.work import Work

# A given variance, over the block's own. Beyond these, float32 products lose every digit or overflow.
_GIVEN_NOISE_LIMITS = 1e-8, 1e8


class Start:
    """Starts the fits of one problem's blocks, with what they need to know of the whole."""

    def __init__(self, problem: Problem, settings: ModelSettings, sizing: Sizing) -> None:
        self.problem, self.settings, self.sizing = problem, settings, sizing
        self.ordered = [axis for axis, name in enumerate(problem.axes) if name not in "cn"]
        self._smooth = [settings.smooth and name not in "cn" for name in sizing.axes]
        self._overview: Level | None = None
        self._noise_of_whole = 0.0  # A variance, if this is a box of a scan.

    @cached_property
    def known(self) -> Mask:
        """The values that are fitted. A masked background has no noise, so it is left out of denoising."""
        problem = self.problem
        masked = problem.background if problem.denoise else None
        return problem.measured if masked is None else problem.measured & ~masked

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

    def begin(self, block: Block, number: int) -> Work[tuple[BlockFit, Observations]]:
        """Return a block's model before any update, and the data that it is to fit."""
        problem, sizing = self.problem, self.sizing
        data, units = yield from standardise(problem.values[block.region], self.known[block.region], sizing)
        rng = np.random.default_rng([problem.seed, 3, number])
        if sizing.is_tensor and sizing.starts_tensors_at_random:
            filled, means = data.values, sizing.model.random_start(sizing.shape, sizing.ranks, rng)
        else:
            filled, data = yield from self._fill_roughly(block, data, units)
            means = yield from sizing.model.start(filled, sizing.ranks, self._smooth, rng)
        yield
        first = first_noise_variance(filled, self.ordered, data.variance)
        yield
        given = self.settings.noise_sigma
        measured = self._measure_noise(block, filled, units) if given is None else 0
        if given is not None:
            share = np.clip((given / units.scale) ** 2 / data.variance, *_GIVEN_NOISE_LIMITS)
            data = replace(data, given_variance=float(share * data.variance))
        data = replace(data, least_variance=tuned.NOISE_FLOOR * measured)
        yield
        model = sizing.model(means, self._smooth, data, max(first, data.least_variance), self.settings.ard)
        return BlockFit(number, block, units, model, model.ranks, units.scale * math.sqrt(measured)), data

    def _fill_roughly(
        self, block: Block, data: Observations, units: Units
    ) -> Work[tuple[Array, Observations]]:
        """Return the block with a first guess in its gaps, and the data anchored to it deep within them.

        The guess also stands in for what lies around the data, so that the model meets no edge there.
        """
        deep = remote(data.weights, self.ordered)
        values, trend = data.values, np.zeros((), data.values.dtype)
        if self.ordered and not self.sizing.is_whole and deep.any():
            guess = yield from self.guess(block)
            # The limit matters only where a block's own values are flat, and so set no scale.
            trend = data.cast(((guess - units.offset) / units.scale).clip(-1e3, 1e3))
            values = values - trend * data.weights
        filled = trend + (yield from rough_fill(values, data.weights, self.ordered))
        blank = self._blank(block).reshape(filled.shape)
        if blank.any():
            data = data.with_stand_ins(blank, filled)
        return filled, data.anchored(deep & ~blank, filled) if any(self._smooth) else data

    def _measure_noise(self, block: Block, filled: Array, units: Units) -> float:
        """Return a block's noise variance where its signal is, or 0 if no part of it can be quieter.

        Left to itself, τ follows the quiet air or the blank around the subject, and the fit keeps the noise.
        """
        problem = self.problem
        if self._noise_of_whole:
            return self._noise_of_whole / units.scale**2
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
