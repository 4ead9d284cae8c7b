"""HaLRTC (Liu, Musialski, Wonka and Ye, 2013): the fill whose unfoldings have the least nuclear norm."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tensorstudio.data.dataset import Array, Mask
from tensorstudio.data.result import Report
from tensorstudio.methods.solver import Cost, Solver, Steps
from tensorstudio.numerics.tiles import Block, Canvas, cut_into_blocks, side_within
from tensorstudio.numerics.work import Work
from tensorstudio.settings import Settings, setting

# A block's unfolding must be shrunk between two yields.
_LONGEST_SIDE, _MOST_VALUES = 512, 8_000_000
# The singular values' threshold, 1/ρ, as a share of the centred data's norm. It falls geometrically, from
# where few components survive to where nearly all do. The two ends are rules of thumb.
_FIRST_THRESHOLD, _LAST_THRESHOLD = 0.3, 2e-4
_SECONDS_A_VALUE = 3e-8  # In one iteration.


@dataclass(frozen=True, kw_only=True)
class HaLRTCSettings(Settings):
    """The settings of `halrtc`."""

    iterations: int = setting(
        int, 60, "Iterations", "More come closer to the least nuclear norm.", minimum=1, maximum=10_000
    )


class HaLRTC(Solver[HaLRTCSettings]):
    """Completes each block that has gaps, and blends the blocks."""

    settings_type = HaLRTCSettings

    def cost(self) -> Cost:
        sizes = [self.problem.observed[block.region].size for block in self._blocks()]
        working = 4 * max(sizes, default=0) * (self.problem.values.ndim + 6)
        seconds = sum(sizes) * self.settings.iterations * _SECONDS_A_VALUE
        return Cost(seconds, 3 * self.problem.values.nbytes + working)

    def estimate(self) -> Array:
        return np.where(self.problem.observed, self.problem.values, self._canvas.values)

    def steps(self) -> Steps:
        problem, blocks = self.problem, self._blocks()
        thresholds = np.geomspace(_FIRST_THRESHOLD, _LAST_THRESHOLD, self.settings.iterations)
        for number, block in enumerate(blocks):
            given, known = problem.values[block.region], problem.observed[block.region]
            centre = _mean(given, known) if known.any() else _mean(problem.values, problem.observed)
            scale = np.abs(given - centre).max(where=known, initial=0)
            unit = (known * (given - centre) / (scale or 1)).astype(np.float32)
            completion = _ADMM(unit, known, problem.axes)
            self._canvas.open(block)
            for iteration, threshold in enumerate(thresholds, 1):
                change = yield from completion.iterate(threshold)
                self._canvas.paint(centre + scale * completion.estimate)
                progress = (number + iteration / len(thresholds)) / len(blocks)
                yield Report(
                    iteration=iteration, progress=progress, block=number, blocks=len(blocks), change=change
                )
            self._canvas.close()

    @cached_property
    def _canvas(self) -> Canvas:
        return Canvas(self.problem.first_guess())

    def _blocks(self) -> list[Block]:
        shape = self.problem.values.shape
        blocks = cut_into_blocks(shape, max(3, side_within(shape, _MOST_VALUES, _LONGEST_SIDE, 7 / 8)))
        return [block for block in blocks if not self.problem.observed[block.region].all()]


class _ADMM:
    """The alternating directions method on one centred block. Multipliers are kept divided by ρ."""

    def __init__(self, values: Array, known: Mask, axes: str) -> None:
        self.estimate, self.missing = values, ~known
        self.norm = float(np.linalg.norm(values)) / math.sqrt(known.mean() or 1)
        # Three colours are not of low rank, and the paper gives their unfolding next to no weight.
        modes = [mode for mode, name in enumerate(axes) if name != "c" and values.shape[mode] > 1] or [0]
        self.multipliers = {mode: np.zeros_like(values) for mode in modes}
        self.threshold = _FIRST_THRESHOLD

    def iterate(self, threshold: float) -> Work[float]:
        """Make one step, and return the relative change of the estimate."""
        total = np.zeros_like(self.estimate)
        for mode, multiplier in self.multipliers.items():
            multiplier *= np.float32(threshold / self.threshold)
            low_rank = shrink_singular_values(self.estimate + multiplier, mode, threshold * self.norm)
            multiplier -= low_rank
            total -= multiplier
            yield None
        step = (total / len(self.multipliers) - self.estimate) * self.missing
        self.estimate += step
        for multiplier in self.multipliers.values():
            multiplier += self.estimate
        self.threshold = threshold
        return float(np.linalg.norm(step) / (np.linalg.norm(self.estimate) or 1))


def shrink_singular_values(tensor: Array, mode: int, threshold: float) -> Array:
    """Lower the singular values of one unfolding by `threshold`, through its small Gram matrix."""
    moved = np.moveaxis(tensor, mode, 0)
    unfolding = moved.reshape(len(moved), -1)
    energies, vectors = np.linalg.eigh((unfolding @ unfolding.T).astype(np.float64))
    kept = energies > threshold**2
    shrink = (vectors[:, kept] * (1 - threshold / np.sqrt(energies[kept]))) @ vectors[:, kept].T
    return np.moveaxis((shrink.astype(tensor.dtype) @ unfolding).reshape(moved.shape), 0, mode)


def _mean(values: Array, known: Mask) -> Array:
    return (values.sum(dtype=np.float64) / np.count_nonzero(known)).astype(values.dtype)
