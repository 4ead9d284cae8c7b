"""The predictive standard deviation, calibrated on known values that a rehearsal of the run does not see."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from tensorstudio.data.dataset import Array, Region
from tensorstudio.methods.error_cues import ErrorSize, cues
from tensorstudio.methods.holdout import hold_out
from tensorstudio.methods.problem import Problem
from tensorstudio.methods.solver import Solver, Watch
from tensorstudio.numerics.multilinear import Work
from tensorstudio.numerics.tiles import cut_into_blocks, side_within

_COVERAGE, _HALF_WIDTH = 0.95, 1.959964
_REHEARSED_VALUES, _CROPS = 250_000, 3  # Larger data is rehearsed on crops, each of half this size.
_TILE_VALUES = 500_000
_FEWEST_HELD = 30


@dataclass(frozen=True)
class _Rehearsal:
    """What a method did at the held-out values."""

    errors: Array
    std: Array
    cues: Array


def predictive_std(solver: Solver[Any], cancelled: Callable[[], bool] = lambda: False) -> Array | None:
    """Return the map, noise included; None for a method that has none, or once `cancelled` returns True."""
    work = _calibrated(solver)
    try:
        while not cancelled():
            next(work)
    except StopIteration as done:
        if done.value is not None and solver.problem.outside is not None:
            done.value[solver.problem.outside] = np.nan
        return done.value
    work.close()
    return None


def _calibrated(solver: Solver[Any]) -> Work[Array | None]:
    problem, variance = solver.problem, solver.variance()
    if variance is None:
        return None
    std = np.sqrt(variance, out=np.empty_like(problem.values), casting="same_kind")
    del variance
    yield
    if not problem.has_gaps or not (unit := float(np.std(problem.values, where=problem.measured))):
        return std
    rehearsals = []
    for region in _crops(problem):
        if rehearsal := (yield from _rehearse(solver, region, unit)):
            rehearsals.append(rehearsal)
    if sum(len(each.errors) for each in rehearsals) < _FEWEST_HELD:
        return std
    errors = np.concatenate([each.errors for each in rehearsals])
    if problem.kind == "tensor":
        return std * _correction(errors / np.concatenate([each.std for each in rehearsals]))
    held_cues = np.concatenate([each.cues for each in rehearsals])
    size = ErrorSize.fit(held_cues, errors / unit)
    scale = _stretch(errors / size(held_cues))
    return (yield from _mapped(solver, std, lambda found: scale * size(found), unit))


def _crops(problem: Problem) -> list[Region]:
    """Return the parts to rehearse on: everything, or a few boxes that each straddle the edge of a gap."""
    shape = problem.values.shape
    if problem.values.size <= _REHEARSED_VALUES * (8 if problem.kind == "tensor" else 1):
        return [tuple(slice(0, length) for length in shape)]
    side = side_within(shape, _REHEARSED_VALUES // 2)
    flat, rng = problem.gaps.reshape(-1), np.random.default_rng([problem.seed, 6])
    edges = np.flatnonzero(flat[1:] != flat[:-1])
    # Spread evenly over the edges, in the order in which they are stored.
    chosen = edges[((np.arange(_CROPS) + rng.uniform(0.25, 0.75, _CROPS)) / _CROPS * len(edges)).astype(int)]
    starts = (np.array(np.unravel_index(chosen, shape)).T - side // 2).clip(
        0, np.maximum(np.array(shape) - side, 0)
    )
    return [tuple(slice(first, first + side) for first in start) for start in starts.tolist()]


def _rehearse(solver: Solver[Any], region: Region, unit: float) -> Work[_Rehearsal | None]:
    problem = solver.problem.within(region)
    values, seed = problem.values, problem.seed + sum(span.start for span in region)
    held = hold_out(problem.measured, problem.axes, seed, problem.gaps)
    left = problem.observed & ~held
    posed = replace(problem, values=np.where(left, values, 0), observed=left, roi=None)
    if not held.any() or (problem.axes.endswith("c") and not posed.measured.reshape(-1, 3).any(0).all()):
        return None
    settings = solver.settings
    if getattr(settings, "noise_patch", None):  # It may lie outside the crop, or have lost values.
        settings = replace(settings, noise_patch=None, noise_sigma=solver.noise_sigma)
    understudy = type(solver)(posed, settings, Watch())
    steps = understudy.steps()
    try:
        for _ in steps:
            yield
    finally:
        steps.close()
    estimate, variance = understudy.estimate(), understudy.variance()
    assert variance is not None
    std = np.sqrt(variance) + 1e-12 * unit
    found = std if problem.kind == "tensor" else cues(posed.values, left, estimate, std, problem.axes, unit)
    return _Rehearsal((estimate - values)[held], std[held], found[held])


def _stretch(ratios: Array) -> float:
    """Return the factor on the standard deviation under which 95% of the errors fall in its interval."""
    return max(float(np.quantile(np.abs(ratios), _COVERAGE)) / _HALF_WIDTH, np.finfo(np.float32).tiny.item())


def _correction(ratios: Array) -> float:
    """Leave a variance alone unless it misses by more than chance would: the check is noisy too."""
    covered = np.mean(np.abs(ratios) < _HALF_WIDTH)
    chance = math.sqrt(_COVERAGE * (1 - _COVERAGE) / len(ratios))
    return 1.0 if abs(covered - _COVERAGE) < 3 * chance else _stretch(ratios)


def _mapped(solver: Solver[Any], std: Array, predict: Callable[[Array], Array], unit: float) -> Work[Array]:
    """Replace the standard deviation in the gaps, tile by tile. A known value's can only fall."""
    problem, estimate, calibrated = solver.problem, solver.estimate(), std.copy()
    for tile in cut_into_blocks(std.shape, side_within(std.shape, _TILE_VALUES)):
        region = tile.region
        observed, raw = problem.observed[region], std[region]
        if not observed.all():
            guess = predict(cues(problem.values[region], observed, estimate[region], raw, problem.axes, unit))
            calibrated[region] += tile.weights() * (np.where(observed, np.minimum(raw, guess), guess) - raw)
        yield
    return calibrated.clip(1e-7 * unit, out=calibrated)
