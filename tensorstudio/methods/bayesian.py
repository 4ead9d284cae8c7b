"""What BCPF, BTC and BTRD share as methods: their settings, and the walk over the blocks."""

import statistics
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

import numpy as np

from tensorstudio.bayes.inference import Inference, Plan
from tensorstudio.bayes.multilinear import Work
from tensorstudio.bayes.rough_fill import noise_floor, remote, rough_fill
from tensorstudio.data.dataset import Array
from tensorstudio.data.result import Factorization
from tensorstudio.methods.block_fit import BlockFit, standardise
from tensorstudio.methods.blocks import Block, Canvas, cut_into_blocks, surroundings
from tensorstudio.methods.problem import Problem
from tensorstudio.methods.rebuild import rebuild
from tensorstudio.methods.sizing import Sizing
from tensorstudio.methods.solver import Cost, Solver, Steps, Watch
from tensorstudio.settings import Settings, setting


@dataclass(frozen=True, kw_only=True)
class ModelSettings(Settings):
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
        self._fits: list[BlockFit] = []
        self._finished: list[Factorization] = []

    def cost(self) -> Cost:
        block = self.sizing.cost(self._plan.iterations)
        return Cost(len(self._blocks) * block.seconds, block.bytes + 3 * self.problem.values.nbytes)

    def steps(self) -> Steps:
        blocks = self._blocks
        yield None
        self.estimate()
        yield None
        seen = []
        for block in blocks:
            if self.problem.observed[block.region].any():
                seen.append(block)
            else:
                yield from self._bridge(block)
        for block in seen:
            yield from self._fit(block, len(seen))

    def estimate(self) -> Array:
        if len(self._fits) > len(self._finished):
            self._canvas.paint(rebuild(self._fits[-1].factorization()))
        return self._canvas.values

    def variance(self) -> Array:
        # Where no model has been fitted, all that is known is how much the data varies.
        shape = self.problem.values.shape
        variance, cover = np.zeros(shape), np.zeros(shape, np.float32)
        for fit in self._fits:
            weights = fit.block.weights()
            variance[fit.block.region] += weights * fit.variance(self.sizing.dtype)
            cover[fit.block.region] += weights
        if cover.min() < 0.999:
            spread = np.var(self.problem.values, where=self.problem.observed)
            noise = self.noise_sigma**2 if self.noise_sigma else spread
            variance += (1 - cover).clip(0) * np.where(self.problem.observed, noise, spread)
        return variance

    def factorizations(self) -> tuple[Factorization, ...]:
        return (*self._finished, *(fit.factorization() for fit in self._fits[len(self._finished) :]))

    @cached_property
    def _blocks(self) -> list[Block]:
        blocks = cut_into_blocks(self.problem.values.shape, self.sizing.side)
        if self.problem.denoise or len(blocks) == 1:
            return blocks
        return [block for block in blocks if not self.problem.observed[block.region].all()]

    @cached_property
    def _canvas(self) -> Canvas:
        return Canvas(self.problem.values, self.problem.observed)

    def _bridge(self, block: Block) -> Steps:
        """Fill a block in which nothing is known from the nearest values that are."""
        around, inside = surroundings(block.region, self.problem.observed)
        axes = [axis for axis, name in enumerate(self.problem.axes) if name != "c"]
        known = self.problem.observed[around].astype(np.float32)
        filled = yield from rough_fill(self.problem.values[around], known, axes)
        self._canvas.open(block)
        self._canvas.paint(filled[inside])
        self._canvas.close()

    def _begin(self, block: Block) -> Work[tuple[BlockFit, Inference]]:
        problem, sizing, number = self.problem, self.sizing, len(self._fits)
        # Centring would change a plain tensor's rank, but a vector has none to speak of.
        centre = not self._is_tensor or sum(size > 1 for size in sizing.shape) < 2
        values, observed = problem.values[block.region], problem.observed[block.region]
        data, units = yield from standardise(values, observed, centre, sizing)
        rng = np.random.default_rng([problem.seed, 3, number])
        noise = 0.0
        if self._is_tensor and sizing.starts_tensors_at_random:
            means = sizing.model.random_start(sizing.shape, sizing.ranks, rng)
        else:
            ordered = [axis for axis, name in enumerate(sizing.axes) if name not in "cn"]
            filled = yield from rough_fill(data.values, data.weights, ordered)
            noise = noise_floor(filled, ordered)
            if any(self._smooth):
                data = data.anchored(remote(data.weights, ordered), filled)
            means = yield from sizing.model.start(filled, sizing.ranks, self._smooth, rng)
        yield
        model = sizing.model(means, self._smooth, data, noise, self.settings.ard)
        return BlockFit(number, block, units, model, model.ranks), Inference(model, data, self._plan)

    def _fit(self, block: Block, count: int) -> Steps:
        fit, inference = yield from self._begin(block)
        yield None
        self._canvas.open(block)
        self._fits.append(fit)
        iteration = 1
        for update in inference:
            if update:
                fit.model = inference.model
            if update is None or (update.name and not self.watch.updates):
                yield None
                continue
            self._summarise()
            done = 1 if inference.finished else (iteration - bool(update.name)) / self._plan.iterations
            yield fit.report(iteration, (fit.number + done) / count, count, *update)
            iteration += update.name is None
        self.estimate()
        self._canvas.close()
        self._finished.append(fit.factorization())

    def _summarise(self) -> None:
        self.ranks = tuple(map(max, zip(*(fit.model.ranks for fit in self._fits), strict=True)))
        self.noise_sigma = statistics.median(fit.noise_sigma for fit in self._fits)
