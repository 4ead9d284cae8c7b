"""The predictive standard deviation, calibrated by fitting again with some known values held out."""

import math
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np

from tensorstudio.data.dataset import Array, Region
from tensorstudio.methods.error_cues import ErrorSize, cues
from tensorstudio.methods.holdout import hold_out
from tensorstudio.methods.noise_level import NoiseLevelSettings
from tensorstudio.methods.problem import Problem
from tensorstudio.methods.solver import CheckedPosterior, ModelPosterior, Posterior, Solver, Watch
from tensorstudio.methods.surroundings import deepen
from tensorstudio.numerics.tiles import cut_into_blocks, side_within
from tensorstudio.numerics.work import Work
from tensorstudio.settings import Settings

_COVERAGE, _HALF_WIDTH = 0.95, 1.959964
_HOLDOUT_VALUES, _CROPS = 250_000, 3  # Larger data is fitted again on crops, each of half this size.
_TILE_VALUES = 500_000
_FEWEST_HELD = 30  # With fewer, a 95% quantile is the largest error, or nearly.


class _HeldOut(NamedTuple):
    """What a method did at the held-out values."""

    errors: Array
    std: Array
    cues: Array


@dataclass(frozen=True, eq=False)
class Calibration:
    """All that `Result.std` follows from: the job, the method, and what it found."""

    problem: Problem
    solver_type: type[Solver[Any]]
    settings: Settings  # For the holdout fits.
    estimate: Array  # The method's own, before the known values are put back.
    mean: Array  # The same, without any texture that was made up.
    posterior: Posterior

    @classmethod
    def of(cls, solver: Solver[Any]) -> Self | None:
        """Take what is needed from a solver; None if it has no variance."""
        settings, posterior = solver.settings, solver.posterior()
        if isinstance(settings, NoiseLevelSettings):
            settings = settings.for_holdout(solver.noise_sigma)
        if posterior is None:
            return None
        estimate = solver.estimate()
        mean = solver.mean() if solver.textured else estimate
        return cls(solver.problem, type(solver), settings, estimate, mean, posterior)

    def std(self, cancelled: Callable[[], bool] = lambda: False) -> Array | None:
        """Return the map, noise included; None once `cancelled` returns True."""
        with closing(self._expected_error()) as work:
            try:
                while not cancelled():
                    next(work)
            except StopIteration as done:
                return self._within_data(done.value)
        return None

    def variance(self) -> Array | None:
        """Return a tensor model's own Var(x); None for another method."""
        if not isinstance(self.posterior, ModelPosterior):
            return None
        return self._within_data(self.posterior.variance(self.problem, noise=False))

    def draw(self, seed: int) -> Array | None:
        """Return a noise-free sample from a tensor model's posterior; None for another method."""
        if not isinstance(self.posterior, ModelPosterior):
            return None
        return self._within_data(self.posterior.draw(self.estimate, np.random.default_rng([seed, 7])))

    def _within_data(self, values: Array) -> Array:
        if self.problem.outside is not None:
            values[self.problem.outside] = np.nan
        return values

    def _expected_error(self) -> Work[Array]:
        """Made-up texture is independent of the truth, so its square adds to the mean's squared error."""
        std = yield from self._calibrated()
        if self.problem.kind == "image" and self.problem.has_gaps:
            yield from deepen(std, self.mean, self.problem)
        return std if self.mean is self.estimate else np.hypot(std, self.estimate - self.mean, out=std)

    def _calibrated(self) -> Work[Array]:
        problem = self.problem
        std = np.sqrt(
            self.posterior.variance(problem), out=np.empty_like(problem.values), casting="same_kind"
        )
        yield
        if not problem.has_gaps or not (unit := float(np.std(problem.values, where=problem.measured))):
            return std
        checked = self.posterior.checked() if isinstance(self.posterior, CheckedPosterior) else None
        if checked is not None and (checked | problem.observed).all():
            return std
        fits = []
        for region in _crops(problem):
            if fit := (yield from self._holdout_fit(region, unit)):
                fits.append(fit)
        if sum(len(each.errors) for each in fits) < _FEWEST_HELD:
            return std
        held = _HeldOut(*map(np.concatenate, zip(*fits, strict=True)))
        if problem.kind == "tensor":
            return std * _correction(held.errors / held.std)
        size = ErrorSize.fit(held.cues, held.errors / unit)
        scale = _covering_scale(held.errors / size(held.cues))
        mapped = yield from self._mapped(std, lambda found: scale * size(found), unit)
        return mapped if checked is None else np.where(checked, std, mapped)

    def _holdout_fit(self, region: Region, unit: float) -> Work[_HeldOut | None]:
        problem = self.problem.within(region)
        values, seed = problem.values, problem.seed + sum(span.start for span in region)
        held = hold_out(problem.measured, problem.axes, seed, problem.gaps)
        left = problem.observed & ~held
        posed = replace(problem, values=np.where(left, values, 0), observed=left, roi=None)
        if not held.any() or (problem.axes.endswith("c") and not posed.measured.reshape(-1, 3).any(0).all()):
            return None
        solver = self.solver_type(posed, self.settings, Watch())
        with closing(solver.steps()) as steps:
            yield from (None for _ in steps)
        estimate, posterior = solver.mean(), solver.posterior()
        assert posterior
        std = np.sqrt(posterior.variance(posed)) + 1e-12 * unit
        found = (
            std if problem.kind == "tensor" else cues(posed.values, left, estimate, std, problem.axes, unit)
        )
        return _HeldOut((estimate - values)[held], std[held], found[held])

    def _mapped(self, std: Array, predict: Callable[[Array], Array], unit: float) -> Work[Array]:
        """Replace the standard deviation in the gaps, tile by tile. A known value's can only fall."""
        problem, estimate, calibrated = self.problem, self.mean, std.copy()
        for tile in cut_into_blocks(std.shape, side_within(std.shape, _TILE_VALUES)):
            region = tile.region
            observed, raw = problem.observed[region], std[region]
            if not observed.all():
                guess = predict(
                    cues(problem.values[region], observed, estimate[region], raw, problem.axes, unit)
                )
                calibrated[region] += tile.weights() * (
                    np.where(observed, np.minimum(raw, guess), guess) - raw
                )
            yield
        return calibrated.clip(1e-7 * unit, out=calibrated)


def predictive_std(solver: Solver[Any], cancelled: Callable[[], bool] = lambda: False) -> Array | None:
    """Return a solver's calibrated map; None if it has no variance, or once `cancelled` returns True."""
    calibration = Calibration.of(solver)
    return calibration.std(cancelled) if calibration else None


def _crops(problem: Problem) -> list[Region]:
    """Return the parts to fit again: everything, or a few boxes that each straddle the edge of a gap."""
    shape = problem.values.shape
    if problem.values.size <= _HOLDOUT_VALUES * (8 if problem.kind == "tensor" else 1):
        return [tuple(slice(0, length) for length in shape)]
    side = side_within(shape, _HOLDOUT_VALUES // 2)
    flat, rng = problem.gaps.reshape(-1), np.random.default_rng([problem.seed, 6])
    edges = np.flatnonzero(flat[1:] != flat[:-1])
    # Spread evenly over the edges, in the order in which they are stored.
    chosen = edges[((np.arange(_CROPS) + rng.uniform(0.25, 0.75, _CROPS)) / _CROPS * len(edges)).astype(int)]
    starts = (np.array(np.unravel_index(chosen, shape)).T - side // 2).clip(
        0, np.maximum(np.array(shape) - side, 0)
    )
    return [tuple(slice(first, first + side) for first in start) for start in starts.tolist()]


def _covering_scale(ratios: Array) -> float:
    """Return the factor on the standard deviation under which 95% of the errors fall in its interval."""
    return max(float(np.quantile(np.abs(ratios), _COVERAGE)) / _HALF_WIDTH, np.finfo(np.float32).tiny.item())


def _correction(ratios: Array) -> float:
    """Leave a variance alone unless it misses by more than chance would: the check is noisy too."""
    covered = np.mean(np.abs(ratios) < _HALF_WIDTH)
    chance = math.sqrt(_COVERAGE * (1 - _COVERAGE) / len(ratios))
    return 1.0 if abs(covered - _COVERAGE) < 3 * chance else _covering_scale(ratios)
