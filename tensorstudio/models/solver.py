"""A tensor model as a method: the walk over the blocks."""

import statistics
from contextlib import closing
from dataclasses import dataclass
from functools import cached_property, partial
from typing import ClassVar

import numpy as np

from tensorstudio.data.dataset import Array, Mask
from tensorstudio.data.result import Factorization
from tensorstudio.methods.problem import Problem
from tensorstudio.methods.solver import Cost, Solver, Steps, Watch
from tensorstudio.models.block_fit import BlockFit
from tensorstudio.models.inference import Inference, Plan
from tensorstudio.models.model import Model
from tensorstudio.models.replay import FitState, States, side_by_side
from tensorstudio.models.settings import ModelSettings
from tensorstudio.models.sizing import Sizing
from tensorstudio.models.start import Start
from tensorstudio.models.tissue_noise import weighted_quantile
from tensorstudio.numerics.threads import thread_count, with_single_blas
from tensorstudio.numerics.tiles import Block, Canvas, cut_into_blocks


@dataclass(frozen=True, eq=False)
class BlockPosterior:
    """The fits of the blocks, from which the predictive variance follows."""

    fits: tuple[BlockFit, ...]
    known: Mask
    noise_sigma: float | None
    dtype: np.dtype

    def variance(self, problem: Problem) -> Array:
        """Blend the blocks' variances. Where there is no fit, a gap has the variance of the data."""
        of_data = float(np.var(problem.values, where=self.known))
        of_noise = self.noise_sigma**2 if self.noise_sigma else of_data
        variance = np.where(problem.observed, of_noise, of_data)
        for fit in self.fits:
            region = fit.block.region
            unfitted = np.where(problem.observed[region], of_noise, of_data)
            variance[region] += fit.block.weights() * (fit.variance(self.dtype) - unfitted)
        return variance.clip(0, out=variance)


class BayesianSolver(Solver[ModelSettings]):
    """Fits `model_type` to each block of the data, at the sizes that `sizing_type` gives."""

    settings_type = ModelSettings
    model_type: ClassVar[type[Model]]
    sizing_type: ClassVar[type[Sizing]]

    def __init__(self, problem: Problem, settings: ModelSettings, watch: Watch) -> None:
        super().__init__(problem, settings, watch)
        self.sizing = self.sizing_type(self.model_type, problem, settings.max_rank, settings.block_size)
        self.ranks = self.sizing.ranks
        self._start = Start(problem, settings, self.sizing)
        self._plan = Plan(settings.max_iterations or self.sizing.iterations, thorough=self.sizing.is_tensor)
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

    def estimate(self) -> Array:
        if len(self._fits) > len(self._finished):
            self._canvas.paint(self._fits[-1].mean(self.sizing.kept_dtype))
        return self._canvas.values

    def posterior(self) -> BlockPosterior:
        return BlockPosterior(tuple(self._fits), self._start.known, self.noise_sigma, self.sizing.dtype)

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
    def _canvas(self) -> Canvas:
        return Canvas(self.problem.first_guess())

    def _walk(self) -> Steps:
        blocks, fitted = self._blocks, []
        yield None
        self.estimate()
        yield None
        yield from self._start.measure_whole()
        for block in blocks:
            if self._start.known[block.region].any():
                fitted.append(block)
            elif self._start.ordered and not self.problem.observed[block.region].all():
                guess = yield from self._start.guess(block)
                self._canvas.open(block)
                self._canvas.paint(guess)
                self._canvas.close()
        fit_block = partial(self._fit_block, fitted)
        if self.sizing.is_threaded or len(fitted) == 1:
            for number, block in enumerate(fitted):
                yield from self._take(block, fit_block(number, self.watch))
            return
        with closing(side_by_side(fit_block, len(fitted), self.watch, self.sizing.kept_dtype)) as ended:
            for news in ended:
                yield from self._take(fitted[news[0]], news[1]) if news else [None]

    def _fit_block(self, blocks: list[Block], number: int, watch: Watch) -> States:
        fit, data = yield from self._start.begin(blocks[number], number)
        yield FitState(fit, None)
        inference, iteration = Inference(fit.model, data, self._plan), 1
        for update in inference:
            fit.model = inference.model
            if update is None or (update.name and not watch.updates):
                yield None
                continue
            done = 1 if inference.finished else (iteration - bool(update.name)) / self._plan.iterations
            yield FitState(fit, fit.report(iteration, (number + done) / len(blocks), len(blocks), *update))
            if update.name is None:
                iteration += 1

    def _take(self, block: Block, states: States) -> Steps:
        """Make each state of a block's fit the current one, and blend in the last."""
        self._canvas.open(block)
        for state in states:
            if state:
                self._fits[state.fit.number :] = [state.fit]
            yield state and state.report
        self.estimate()
        self._canvas.close()
        self._fits[-1] = self._fits[-1].for_prediction(self.sizing.kept_dtype)
        self._finished.append(self._fits[-1].factorization(self.sizing.kept_dtype))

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
