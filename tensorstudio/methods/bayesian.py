"""What BCPF, BTC and BTRD share as methods: their settings, and the walk over the blocks."""

import math
from abc import abstractmethod
from collections.abc import Generator
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from tensorstudio.bayes.inference import Inference, Plan
from tensorstudio.bayes.model import Model
from tensorstudio.bayes.rough_fill import rough_fill
from tensorstudio.data.dataset import Array, Region
from tensorstudio.data.result import Factorization
from tensorstudio.errors import InputError
from tensorstudio.methods.block_fit import BlockFit, standardise
from tensorstudio.methods.blocks import Block, block_layout, cut_into_blocks
from tensorstudio.methods.problem import Problem
from tensorstudio.methods.rebuild import rebuild
from tensorstudio.methods.solver import Cost, Solver, Steps, Watch
from tensorstudio.settings import Settings, setting

_MOST_AXES = 8
_LONGEST_SMOOTH_SIDE = 1024
Shape = tuple[int, ...]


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
        int, None, "Block size", "Fit overlapping blocks with sides up to this, and blend them.", minimum=8
    )


class BayesianSolver(Solver[ModelSettings]):
    settings_type = ModelSettings
    model_type: ClassVar[type[Model]]
    rank_names: ClassVar[str]  # What a tuple of ranks has one of.

    def __init__(self, problem: Problem, settings: ModelSettings, watch: Watch) -> None:
        super().__init__(problem, settings, watch)
        if len(problem.axes) > _MOST_AXES:
            raise InputError(
                f"The tensor has {len(problem.axes)} axes, and the models take up to {_MOST_AXES}. Merge some."
            )
        self.is_tensor = problem.kind == "tensor"
        self.axes = problem.axes.ljust(2, "n")
        self.smooth = [settings.smooth and name not in "cn" for name in self.axes]
        self._limits = self._block_limits()
        self.shape = (
            *(block_layout(*each)[1] for each in zip(problem.values.shape, self._limits, strict=True)),
            1,
        )[: len(self.axes)]
        self.starting_ranks = self.ranks = self._starting_ranks()
        self._dtype = (
            np.float64 if math.prod(self.shape) <= (2**20 if self.is_tensor else 2**14) else np.float32
        )
        self._fits: list[BlockFit] = []
        self._finished: list[Factorization] = []
        self._canvas: Array | None = None
        self._beneath: tuple[Array, Array] | None = (
            None  # The canvas without the current block, and its weights.
        )

    @abstractmethod
    def block_side(self) -> int:
        """Return the longest side that a block may have when the user has not said."""

    @abstractmethod
    def default_ranks(self) -> Shape: ...

    @abstractmethod
    def highest_ranks(self, wanted: Shape) -> Shape:
        """Lower the ranks that a block's shape cannot support."""

    @abstractmethod
    def pass_cost(self) -> tuple[float, float]:
        """Return the multiplications in one pass over a block, and the numbers held in memory."""

    def plan(self) -> Plan:
        if self.is_tensor:
            return Plan(self.settings.max_iterations or 500, 1e-6, steps=4, thorough=True)
        return Plan(self.settings.max_iterations or 25, 1e-4, steps=3, thorough=False)

    def starting_noise(self) -> float:
        return 100.0 if self.is_tensor else 1000.0

    def cost(self) -> Cost:
        products, numbers = self.pass_cost()
        return Cost(
            len(self._blocks()) * 25 * 15 * products / 3e10, 8 * numbers + 3 * self.problem.values.nbytes
        )

    def steps(self) -> Steps:
        blocks = self._blocks()
        self.estimate()
        yield None
        seen = [block for block in blocks if self.problem.observed[block.region].any()]
        for block in blocks:
            if block not in seen:
                yield from self._bridge(block)
        for block in seen:
            yield from self._fit(block, len(seen))

    def estimate(self) -> Array:
        if self._canvas is None:
            values, observed = self.problem.values, self.problem.observed
            self._level = values.dtype.type(values.sum(dtype=np.float64) / np.count_nonzero(observed))
            self._canvas = np.where(observed, values, self._level)
        if self._beneath:
            beneath, weights = self._beneath
            fit = self._fits[-1]
            self._canvas[fit.region] = beneath + weights * rebuild(fit.factorization())
        return self._canvas

    def variance(self) -> Array:
        variance = np.zeros(self.problem.values.shape)
        blocks = {str(block.region): block for block in self._blocks()}
        for fit in self._fits:
            variance[fit.region] += blocks[str(fit.region)].weights() * fit.variance(self._dtype)
        return variance

    def factorizations(self) -> tuple[Factorization, ...]:
        return (*self._finished, *(fit.factorization() for fit in self._fits[len(self._finished) :]))

    def _block_limits(self) -> list[int]:
        side = self.settings.block_size or self.block_side()
        return [
            min(side, _LONGEST_SMOOTH_SIDE) if smooth else side
            for smooth in self.smooth[: len(self.problem.axes)]
        ]

    def _starting_ranks(self) -> Shape:
        default, wanted = self.default_ranks(), self.settings.max_rank
        ranks = default if wanted is None else wanted if isinstance(wanted, tuple) else (wanted,)
        if len(ranks) not in (1, len(default)):
            several = f", or {len(default)}: one for each {self.rank_names}" if len(default) > 1 else ""
            raise InputError(f"max_rank has {len(ranks)} numbers, which does not fit. Give one{several}.")
        return self.highest_ranks(ranks * (len(default) // len(ranks)))

    def _blocks(self) -> list[Block]:
        blocks = cut_into_blocks(self.problem.values.shape, self._limits)
        if self.problem.denoise or len(blocks) == 1:
            return blocks
        return [block for block in blocks if not self.problem.observed[block.region].all()]

    def _lifted(self, block: Block) -> tuple[Array, Array]:
        """Return the canvas under a block with the block's share taken out, and that share."""
        region, weights = block.region, block.weights()
        given = np.where(self.problem.observed[region], self.problem.values[region], self._level)
        return self.estimate()[region] - weights * given, weights

    def _bridge(self, block: Block) -> Steps:
        """Fill a block in which nothing is known from the nearest values that are."""
        around, observed = block.region, self.problem.observed
        while not observed[around].any():
            around = _widened(around)
        axes = [axis for axis, name in enumerate(self.problem.axes) if name != "c"]
        filled = yield from rough_fill(self.problem.values[around], observed[around].astype(np.float32), axes)
        inside = tuple(
            slice(a.start - b.start, a.stop - b.start) for a, b in zip(block.region, around, strict=True)
        )
        beneath, weights = self._lifted(block)
        self.estimate()[block.region] = beneath + weights * filled[inside]

    def _begin(self, region: Region) -> Generator[None, None, tuple[BlockFit, Inference]]:
        problem, number = self.problem, len(self._fits)
        # Centring would change a plain tensor's rank, but a vector has none to speak of.
        centre = not self.is_tensor or sum(size > 1 for size in self.shape) < 2
        data, units = yield from standardise(
            problem.values[region], problem.observed[region], centre, self._dtype, self.model_type
        )
        filled = data.values
        if data.count < filled.size:
            filled = (
                yield from rough_fill(
                    data.values, data.known, np.flatnonzero(self.smooth).tolist() or range(filled.ndim)
                )
                if not self.is_tensor
                else _mean_fill(data)
            )
        rng = np.random.default_rng([problem.seed, 3, number])
        means = yield from self.model_type.start(filled, self.starting_ranks, rng)
        model = self.model_type(means, self.smooth, self.starting_noise(), data.count, self.settings.ard)
        return BlockFit(number, region, units, model, model.ranks), Inference(model, data, self.plan())

    def _fit(self, block: Block, count: int) -> Steps:
        fit, inference = yield from self._begin(block.region)
        self._beneath = self._lifted(block)
        self._fits.append(fit)
        iteration = 1
        for update in inference:
            fit.model = inference.model
            self.ranks = tuple(map(max, zip(*(each.model.ranks for each in self._fits), strict=True)))
            self.noise_sigma = math.sqrt(np.median([each.noise_variance for each in self._fits]))
            if update is None or (update.name and not self.watch.updates):
                yield None
                continue
            progress = (fit.number + (iteration - bool(update.name)) / inference.plan.iterations) / count
            yield fit.report(iteration, progress, count, *update)
            iteration += update.name is None
        self.estimate()
        self._beneath = None
        self._finished.append(fit.factorization())


def _mean_fill(data):
    yield
    return np.where(data.known > 0, data.values, data.values.sum() / data.count)


def _widened(region: Region) -> Region:
    return tuple(
        slice(max(0, span.start - (reach := (span.stop - span.start) // 2 + 1)), span.stop + reach)
        for span in region
    )
