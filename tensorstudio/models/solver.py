"""A tensor model as a method: the walk over the blocks."""

import statistics
from collections.abc import Callable
from contextlib import closing
from dataclasses import replace
from functools import cached_property, partial
from typing import ClassVar

import numpy as np

from tensorstudio.data.dataset import Array, Mask
from tensorstudio.data.noise_found import NoiseFound
from tensorstudio.data.result import Factorization
from tensorstudio.methods.problem import Problem
from tensorstudio.methods.solver import Cost, Solver, Steps, Watch
from tensorstudio.models import tuned
from tensorstudio.models.block_fit import BlockFit
from tensorstudio.models.inference import Inference, Plan
from tensorstudio.models.likelihood import least_gain
from tensorstudio.models.model import Model
from tensorstudio.models.posterior import BlockPosterior
from tensorstudio.models.replay import FitState, States, in_turn
from tensorstudio.models.settings import ModelSettings
from tensorstudio.models.sizing import Sizing
from tensorstudio.models.start import Start
from tensorstudio.models.tissue_noise import weighted_quantile
from tensorstudio.models.units import sample_of
from tensorstudio.numerics.threads import thread_count, with_single_blas
from tensorstudio.numerics.tiles import Block, Canvas, cut_into_blocks
from tensorstudio.numerics.work import Work


class BayesianSolver(Solver[ModelSettings]):
    """Fits `model_type` to each block of the data, at the sizes that `sizing_type` gives."""

    settings_type = ModelSettings
    model_type: ClassVar[type[Model]]
    sizing_type: ClassVar[type[Sizing]]

    def __init__(self, problem: Problem, settings: ModelSettings, watch: Watch) -> None:
        super().__init__(problem, settings, watch)
        self.sizing = self.sizing_type(self.model_type, problem, settings)
        self.ranks = self.sizing.ranks
        self._start = Start(problem, settings, self.sizing)
        self.iterations = settings.max_iterations or self.sizing.iterations
        self._plan = Plan(
            self.iterations,
            self.sizing.is_tensor,
            settings.tolerance,
            self.sizing.may_grow_to,
            self.sizing.affords_covariances,
            problem.seed,
        )
        self._inference: Inference | None = None  # Kept if it is the only one, so that it can go on.
        self._fits: list[BlockFit] = []
        self._finished: list[Factorization] = []

    def cost(self) -> Cost:
        block, count = self.sizing.cost(self._plan.iterations), len(self._blocks)
        kept = 12 * self.sizing.parameters * count + 4 * self.problem.values.nbytes
        at_once = 1 if self.sizing.is_threaded else min(count, thread_count())
        return Cost(
            count * self.settings.restarts * block.seconds * (0.6 if at_once > 1 else 1),
            at_once * block.bytes + kept,
        )

    def steps(self) -> Steps:
        steps = self._go_on(self._inference) if self._inference else self._walk()
        try:
            yield from steps if self.sizing.is_threaded else with_single_blas(steps)
        finally:
            if self._fits:
                self._sum_up()

    @property
    def ignores_focus(self) -> bool:
        return len(self._blocks) > 1

    def extend(self, settings: ModelSettings) -> bool:
        if not (self._inference and self._finished and settings.max_iterations):
            return False
        self.iterations = settings.max_iterations
        self.settings, self._inference.plan = (
            settings,
            replace(self._plan, iterations=settings.max_iterations),
        )
        self._canvas = Canvas(self.problem.first_guess())  # The last result may hold the old one.
        self._finished = []
        self._canvas.open(self._fits[0].block)
        return True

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
        if self.sizing.is_tensor:
            yield from self._choose_approach()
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
        with closing(in_turn(fit_block, len(fitted), self.watch, self.sizing.kept_dtype)) as fits:
            for block, states in zip(fitted, fits, strict=True):
                yield from self._take(block, states)

    def _choose_approach(self) -> Work[None]:
        """Fit a sample of a plain tensor in each way that its values suggest, and let the bound choose."""
        mode = self._start.suspected_units()
        sample = self.problem.within(sample_of(self.problem.observed, mode, self.problem.seed))
        if not sample.observed.any():
            return
        settings = replace(self.settings, max_iterations=tuned.TRIAL_ITERATIONS, restarts=1, block_size=None)
        trial, best = type(self)(sample, settings, Watch()), -np.inf
        approaches = yield from trial._start.approaches(mode)
        for approach in approaches if len(approaches) > 1 else ():
            trial._start.approach = approach
            for state in trial._fit_block(trial._blocks, 0, trial.watch):
                if state:
                    fit = state.fit
                yield
            count = 0 if fit.gross_errors is None or settings.robust else int(fit.gross_errors.sum())
            score = fit.lower_bound - least_gain(fit.model.count, count)
            if score > best + 1:  # Within a nat, the plainer one stays.
                self._start.approach, best = approach, score

    def _go_on(self, inference: Inference) -> Steps:
        fit = self._fits[0]
        yield from self._take(fit.block, self._infer(fit, inference, self.watch, lambda done: done, 1))

    def _fit_block(self, blocks: list[Block], number: int, watch: Watch) -> States:
        """Fit a block. The first start is reported as it goes; of a later one, only the better end."""
        fit, starts = (yield from self._start.begin(blocks[number], number)), self.settings.restarts
        yield FitState(fit, None)
        inference = Inference(fit.model, self._plan)
        if len(blocks) == starts == 1:
            self._inference = inference

        def progress(done: float) -> float:
            return (number + done / starts) / len(blocks)

        for state in self._infer(fit, inference, watch, progress, len(blocks)):
            fit = state.fit if state else fit
            yield state
        for done in range(2, starts + 1):
            rival = yield from self._start.begin(blocks[number], number, done - 1)
            again = Inference(rival.model, self._plan)
            yield from (None for _ in again)
            iteration = inference.iteration + done - 1
            if (rival := self._state_of(rival, again)).lower_bound > fit.lower_bound:
                fit = replace(rival, starting_ranks=tuple(map(max, fit.starting_ranks, rival.starting_ranks)))
                if watch.updates:
                    yield FitState(fit, fit.report(iteration, progress(done), len(blocks), "restart", None))
            yield FitState(fit, fit.report(iteration, progress(done), len(blocks), None, None))

    def _infer(
        self,
        fit: BlockFit,
        inference: Inference,
        watch: Watch,
        progress: Callable[[float], float],
        blocks: int,
    ) -> States:
        for update in inference:
            if update is None or (update.name and not watch.updates):
                yield None
                continue
            fit, iteration = self._state_of(fit, inference), inference.iteration + bool(update.name)
            done = 1 if inference.finished else inference.iteration / inference.plan.iterations
            yield FitState(fit, fit.report(iteration, progress(done), blocks, *update))

    def _state_of(self, fit: BlockFit, inference: Inference) -> BlockFit:
        model, converged = inference.model.copy(), inference.converged
        limited = self.sizing.limited(model.ranks, converged) if self.settings.ard else ()
        return replace(fit.at(model), converged=converged, limited=limited)

    def _take(self, block: Block, states: States) -> Steps:
        """Make each state of a block's fit the current one, and blend in the last."""
        self._canvas.open(block)
        for state in states:
            if state:
                self._fits[state.fit.number :] = [state.fit]
            yield state and state.report
        self._fits[-1] = self._fits[-1].for_prediction(self.sizing.kept_dtype)
        self.estimate()
        self._canvas.close()
        self._finished.append(self._fits[-1].factorization(self.sizing.kept_dtype, self.sizing.is_whole))

    def _sum_up(self) -> None:
        fits = self._fits
        self.ranks = tuple(map(max, zip(*(fit.model.ranks for fit in fits), strict=True)))
        self.limited = tuple(sorted({index for fit in fits for index in fit.limited}))
        self.converged, self.noise_sigma = all(fit.converged for fit in fits), self._typical_sigma()
        is_uneven = self.sizing.is_whole and fits[0].noise_sigmas.size > 1
        self.noise_found = NoiseFound(("by slice",), fits[0].noise_sigmas) if is_uneven else None
        self.outliers = self._gross_errors(self.noise_sigma)

    def _gross_errors(self, sigma: float) -> Mask | None:
        found = [(fit, fit.gross_errors) for fit in self._fits if fit.gross_errors is not None]
        if not found:
            return None
        outliers = np.zeros(self.problem.values.shape, bool)
        for fit, marks in found:
            outliers[fit.block.region] |= marks.reshape(fit.shape)
        if (
            not self.sizing.is_whole
        ):  # A still block has next to no noise, so that any change in it looks gross.
            outliers &= np.abs(self.problem.values - self.estimate()) > tuned.GROSS_ERROR * sigma
        return outliers & self._start.known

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
