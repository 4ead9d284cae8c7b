"""What BCPF, BTC and BTRD share as methods: their settings, and the walk over the blocks."""

import math
import statistics
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass, replace
from functools import cached_property
from typing import ClassVar, NamedTuple

import numpy as np

from tensorstudio.data.dataset import Array, Mask
from tensorstudio.data.result import Factorization, Report
from tensorstudio.methods.noise_level import NoiseLevelSettings
from tensorstudio.methods.problem import Problem
from tensorstudio.methods.solver import Cost, Solver, Steps, Watch
from tensorstudio.models.block_fit import BlockFit, Units, standardise
from tensorstudio.models.inference import Inference, Plan
from tensorstudio.models.rebuild import rebuild
from tensorstudio.models.regression import Observations
from tensorstudio.models.sizing import Sizing
from tensorstudio.models.tissue_noise import tissue_noise, weighted_quantile
from tensorstudio.numerics.multilinear import Work
from tensorstudio.numerics.pyramid import Level
from tensorstudio.numerics.rough_fill import first_noise, overview, remote, rough_fill
from tensorstudio.numerics.threads import checkpoint, in_background, in_order, thread_count, with_single_blas
from tensorstudio.numerics.tiles import Block, Canvas, cut_into_blocks
from tensorstudio.settings import setting

# A given variance, over the block's own. Beyond these, float32 products lose every digit or overflow.
_GIVEN_NOISE_LIMITS = 1e-8, 1e8


@dataclass(frozen=True, kw_only=True)
class ModelSettings(NoiseLevelSettings):
    max_rank: int | tuple[int, ...] | None = setting(
        tuple,
        None,
        "Starting rank",
        "Ranks only fall from here. One number, or one for each mode or bond.",
        minimum=1,
        maximum=2000,
    )
    smooth: bool = setting(bool, True, "Smoothness prior", "Expect neighbours in space and time to be alike.")
    ard: bool = setting(
        bool, True, "Prune (ARD)", "Infer each component's relevance, and drop the idle ones."
    )
    max_iterations: int | None = setting(
        int, None, "Iterations", "The most for each block; a fit that has converged stops sooner.", minimum=1
    )
    block_size: int | None = setting(
        int,
        None,
        "Block size",
        "Fit overlapping blocks with sides up to this, and blend them.",
        minimum=8,
        maximum=1024,
    )


class _Turn(NamedTuple):
    block: Block
    number: int
    total: int  # Of the blocks that are fitted.


class _Stage(NamedTuple):
    fit: BlockFit
    report: Report | None  # None at the start.


class BayesianSolver(Solver[ModelSettings]):
    settings_type = ModelSettings
    sizing_type: ClassVar[type[Sizing]]

    def __init__(self, problem: Problem, settings: ModelSettings, watch: Watch) -> None:
        super().__init__(problem, settings, watch)
        self.sizing = self.sizing_type(problem, settings.max_rank, settings.block_size)
        self.ranks = self.sizing.ranks
        self._is_tensor = problem.kind == "tensor"
        self._smooth = [settings.smooth and name not in "cn" for name in self.sizing.axes]
        self._plan = Plan(settings.max_iterations or self.sizing.iterations, thorough=self._is_tensor)
        self._ordered = [axis for axis, name in enumerate(problem.axes) if name not in "cn"]
        self._overview: Level | None = None
        self._noise_of_whole = 0.0  # A variance, if this is a box of a scan.
        self._fits: list[BlockFit] = []
        self._finished: list[Factorization] = []

    def cost(self) -> Cost:
        block, count = self.sizing.cost(self._plan.iterations), len(self._blocks)
        kept = 12 * self.sizing.parameters * count + 4 * self.problem.values.nbytes
        at_once = 1 if self.sizing.is_threaded else min(count, thread_count())
        return Cost(count * block.seconds * (0.6 if at_once > 1 else 1), at_once * block.bytes + kept)

    def steps(self) -> Steps:
        try:
            yield from self._walk() if self.sizing.is_threaded else with_single_blas(self._walk())
        finally:
            if self._fits:
                self.ranks = tuple(map(max, zip(*(fit.model.ranks for fit in self._fits), strict=True)))
                self.noise_sigma = self._typical_sigma()

    def _walk(self) -> Steps:
        blocks = self._blocks
        yield None
        self.estimate()
        yield None
        if self.problem.part_of and self.problem.kind == "volume":
            self._noise_of_whole = yield from in_background(self._measure_whole)
        seen = []
        for block in blocks:
            if self._known[block.region].any():
                seen.append(block)
            elif self._ordered and not self.problem.observed[block.region].all():
                guess = yield from self._guess(block)
                self._canvas.open(block)
                self._canvas.paint(guess)
                self._canvas.close()
        turns = [_Turn(block, number, len(seen)) for number, block in enumerate(seen)]
        if self.sizing.is_threaded or len(turns) == 1:
            for turn in turns:
                yield from self._show(turn, [])
            return
        # Small blocks are fitted side by side, and shown one after another.
        with closing(in_order(self._record, turns)) as ended:
            for news in ended:
                yield from self._show(*news) if news else [None]

    def estimate(self) -> Array:
        if len(self._fits) > len(self._finished):
            self._canvas.paint(rebuild(self.factorizations()[-1]))
        return self._canvas.values

    def variance(self) -> Array:
        # Where no model has been fitted, all that is known of a gap is how much the data varies.
        values, observed = self.problem.values, self.problem.observed
        spread = float(np.var(values, where=self._known))
        noise = self.noise_sigma**2 if self.noise_sigma else spread
        variance = np.where(observed, noise, spread)
        for fit in self._fits:
            region = fit.block.region
            unfitted = np.where(observed[region], noise, spread)
            variance[region] += fit.block.weights() * (fit.variance(self.sizing.dtype) - unfitted)
        return variance.clip(0, out=variance)

    def factorizations(self) -> tuple[Factorization, ...]:
        under_way = self._fits[len(self._finished) :]
        return (*self._finished, *(fit.factorization(self.sizing.kept_dtype) for fit in under_way))

    @cached_property
    def _blocks(self) -> list[Block]:
        blocks = cut_into_blocks(self.problem.values.shape, self.sizing.side)
        return blocks if len(blocks) == 1 else list(filter(self._may_change, blocks))

    def _may_change(self, block: Block) -> bool:
        part = self.problem.within(block.region)
        return (part.denoise and (part.roi is None or bool(part.roi.any()))) or part.has_gaps

    @cached_property
    def _known(self) -> Mask:
        """The values that are fitted. A masked background has no noise, so it is left out of denoising."""
        problem = self.problem
        masked = problem.background if problem.denoise else None
        return problem.measured if masked is None else problem.measured & ~masked

    @cached_property
    def _canvas(self) -> Canvas:
        return Canvas(self.problem.first_guess())

    def _guess(self, block: Block) -> Work[Array]:
        """Return what the data as a whole suggests for a block."""
        if self._overview is None:
            values = self.problem.values * self._known
            self._overview = yield from overview(values, self._known, self._ordered)
        yield
        return self._overview.enlarged(block.region)

    def _fill_roughly(
        self, block: Block, data: Observations, units: Units
    ) -> Work[tuple[Array, Observations]]:
        """Return the block with a first guess in its gaps, and the data anchored to it deep within them.

        The guess also stands in for what lies around the data, so that the model meets no edge there.
        """
        deep = remote(data.weights, self._ordered)
        values, trend = data.values, np.zeros((), data.values.dtype)
        if self._ordered and not self.sizing.is_whole and deep.any():
            guess = yield from self._guess(block)
            # The limit matters only where a block's own values are flat, and so set no scale.
            trend = data.cast(((guess - units.offset) / units.scale).clip(-1e3, 1e3))
            values = values - trend * data.weights
        filled = trend + (yield from rough_fill(values, data.weights, self._ordered))
        blank = self._blank(block).reshape(filled.shape)
        if blank.any():
            data = data.with_stand_ins(blank, filled)
        return filled, data.anchored(deep & ~blank, filled) if any(self._smooth) else data

    def _begin(self, block: Block, number: int) -> Work[tuple[BlockFit, Inference]]:
        problem, sizing = self.problem, self.sizing
        values, observed = problem.values[block.region], self._known[block.region]
        data, units = yield from standardise(values, observed, sizing)
        rng = np.random.default_rng([problem.seed, 3, number])
        if self._is_tensor and sizing.starts_tensors_at_random:
            filled, means = data.values, sizing.model.random_start(sizing.shape, sizing.ranks, rng)
        else:
            filled, data = yield from self._fill_roughly(block, data, units)
            means = yield from sizing.model.start(filled, sizing.ranks, self._smooth, rng)
        yield
        noise = first_noise(filled, self._ordered, data.spread)
        yield
        given = self.settings.noise_sigma
        measured = self._measure_noise(block, filled, units) if given is None else 0
        if given is not None:
            variance = np.clip((given / units.scale) ** 2 / data.spread, *_GIVEN_NOISE_LIMITS) * data.spread
            data = replace(data, given_noise=float(variance))
        # Half, as in `first_noise`. Held at the whole, a fit to a T1 head lost up to 1.4 dB of detail.
        data, noise = replace(data, least_noise=measured / 2), max(noise, measured / 2)
        yield
        model = sizing.model(means, self._smooth, data, noise, self.settings.ard)
        fit = BlockFit(number, block, units, model, model.ranks, units.scale * math.sqrt(measured))
        return fit, Inference(model, data, self._plan)

    def _measure_noise(self, block: Block, filled: Array, units: Units) -> float:
        """Return a block's noise variance where its signal is, or 0 if no part of it can be quieter.

        Left to itself, τ follows the quiet air or the blank around the subject, and the fit keeps the noise.
        """
        problem = self.problem
        if self._noise_of_whole:
            return self._noise_of_whole / units.scale**2
        uneven = problem.kind == "volume" or problem.outside is not None or problem.roi is not None
        if not (problem.denoise and uneven):
            return 0
        signal = np.abs(filled + units.offset / units.scale) if problem.kind == "volume" else 1.0
        counted = ~self._blank(block)
        if problem.roi is not None:
            counted &= problem.roi[block.region]
        return tissue_noise(filled, signal * counted.reshape(filled.shape), self._ordered)

    def _measure_whole(self) -> float:
        """Return the noise variance of the scan that this is a box of, which may itself hold only air."""
        whole = self.problem.entire
        counted = whole.measured if whole.roi is None else whole.measured & whole.roi
        return tissue_noise(whole.values, np.abs(whole.values) * counted, self._ordered)

    def _blank(self, block: Block) -> Mask:
        """Mark what is neither fitted nor to be filled."""
        return ~self._known[block.region] & ~self.problem.within(block.region).gaps

    def _typical_sigma(self) -> float:
        """Return the median over the blocks. In a scan each counts by its signal, so air has no say."""
        if self.settings.noise_sigma is not None:
            return self.settings.noise_sigma
        sigmas = [fit.noise_sigma for fit in self._fits]
        if self.problem.kind == "volume":
            signals = [np.abs(self.problem.values[fit.block.region]).sum(dtype=float) for fit in self._fits]
            if any(signals):
                return weighted_quantile(np.array(sigmas), 0.5, np.array(signals))
        return statistics.median(sigmas)

    def _infer(self, turn: _Turn, watch: Watch) -> Iterator[_Stage | None]:
        fit, inference = yield from self._begin(turn.block, turn.number)
        yield _Stage(fit, None)
        iteration = 1
        for update in inference:
            fit.model = inference.model
            if update is None or (update.name and not watch.updates):
                yield None
                continue
            done = 1 if inference.finished else (iteration - bool(update.name)) / self._plan.iterations
            yield _Stage(fit, fit.report(iteration, (turn.number + done) / turn.total, turn.total, *update))
            iteration += update.name is None

    def _record(self, turn: _Turn) -> list[_Stage]:
        """Fit a block in a worker thread, and return the end of each iteration."""
        stages = []
        for stage in self._infer(turn, Watch()):
            checkpoint()
            if stage and stage.report:
                stages.append(_Stage(stage.fit.shed(self.sizing.kept_dtype), stage.report))
        return stages

    def _stages(self, turn: _Turn, recorded: list[_Stage]) -> Iterator[_Stage | None]:
        """Replay what was recorded. That has no single updates, so for those the block is fitted again."""
        shown = 0
        while shown < len(recorded) and not self.watch.updates:
            yield recorded[shown]
            shown += 1
        if not recorded or shown < len(recorded):
            for stage in self._infer(turn, self.watch):
                is_new = stage and (stage.report.iteration > shown if stage.report else not shown)
                yield stage if is_new else None

    def _show(self, turn: _Turn, recorded: list[_Stage]) -> Steps:
        self._canvas.open(turn.block)
        for stage in self._stages(turn, recorded):
            if stage:
                self._fits[turn.number :] = [stage.fit]
            yield stage.report if stage else None
        self.estimate()
        self._canvas.close()
        self._fits[-1] = self._fits[-1].shed(self.sizing.kept_dtype)
        self._finished.append(self._fits[-1].factorization(self.sizing.kept_dtype))
