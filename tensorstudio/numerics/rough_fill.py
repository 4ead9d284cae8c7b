"""A quick, smooth first guess at the gaps, however wide."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import scipy

from tensorstudio.data.dataset import Array
from tensorstudio.numerics.multilinear import total
from tensorstudio.numerics.pyramid import Level, coarse_to_fine
from tensorstudio.numerics.tiles import whole
from tensorstudio.numerics.work import Work

# These are rules of thumb. The guess is only where a fit starts from.
_RELAXED_VALUES = 500_000  # Values times passes at one level: small levels are cheap, and get more passes.
_SMOOTHING_STEPS = 10  # Of conjugate gradients.
_GUESS_WEIGHT = 0.1  # The guess so far counts as this fraction of one known value.
_REACH = 2  # A gap within this many steps of a known value is not remote.
_OVERVIEW_VALUES = 250_000  # Few enough to fill at once.


def rough_fill(values: Array, known: Array, axes: Sequence[int]) -> Work[Array]:
    """Fill each gap from the nearest known values along `axes`, coarse to fine; with no axes, with the mean.

    `values` are zero in the gaps, and `known` is one or zero.
    """
    if known.all():
        return values
    conductances = _conductances(values, known, [axis for axis in axes if values.shape[axis] > 1])

    def rates(level: Level) -> dict[int, float]:
        """Halving an axis makes its steps longer, and so it conducts less. The best axis has the rate 1."""
        scale, shape = np.broadcast_to(level.scale, values.ndim).tolist(), level.values.shape
        own = {axis: each / scale[axis] ** 2 for axis, each in conductances.items() if shape[axis] > 1}
        return {axis: each / max(own.values()) for axis, each in own.items()}

    def relax(level: Level, *coarser: Level) -> Work[None]:
        sums, weights = level.values * level.known, level.known
        if not coarser:
            if not (conductances and weights.all()):
                level.values[...] = sums.sum() / weights.sum()
            return
        guess = coarser[0].enlarged(whole(sums.shape))
        anchored, freedom = sums / (weights + _GUESS_WEIGHT), _GUESS_WEIGHT / (weights + _GUESS_WEIGHT)
        for _ in range(min(30, max(3, _RELAXED_VALUES // sums.size))):
            yield
            guess = anchored + freedom * guess
            for axis, rate in rates(level).items():
                _diffuse(guess, axis, rate / 5, guess)
        level.values[...] = guess

    filled = Level(values.copy("K"), known)
    yield from coarse_to_fine(filled, lambda at: [axis for axis, r in rates(at).items() if r > 1 / 4], relax)
    np.copyto(filled.values, values, where=known != 0)
    return (yield from _biharmonic_smooth(filled.values, 1 - known, conductances))


def overview(values: Array, known: Array, axes: Sequence[int]) -> Work[Level]:
    """Return a reduced copy of large data, roughly filled, so that blocks agree about a hole wider than they.

    `known` is boolean. The result's `enlarged` gives the guess for any box of the data.
    """
    step = 2
    while values.size > _OVERVIEW_VALUES * math.prod(min(step, values.shape[axis]) for axis in axes):
        step += 1
    small = yield from Level(values, known).reduced(axes, step)
    filled = yield from rough_fill(small.values.astype(np.float64), small.known.astype(np.float32), axes)
    return replace(small, values=filled)


def remote(known: Array, axes: Sequence[int]) -> Array:
    """Mark the places that are more than two steps along `axes` from any known value."""
    return ~scipy.ndimage.maximum_filter(known > 0, 2 * _REACH + 1, axes=axes)


def _conductances(values: Array, known: Array, axes: Sequence[int]) -> dict[int, float]:
    """Return a weight for each axis: 1 where neighbours differ least, such as time in a still scene."""
    changes = {}
    for axis in axes:
        lined, weights = np.moveaxis(values, axis, 0), np.moveaxis(known, axis, 0)
        pairs = weights[1:] * weights[:-1]
        if (count := np.count_nonzero(pairs)) >= 30:
            steps = (lined[1:] - lined[:-1]) * pairs
            changes[axis] = total(steps, steps) / count
    least = min(changes.values(), default=0)
    return {axis: max(least / changes[axis], 1e-4) if changes.get(axis) else 1.0 for axis in axes}


def _biharmonic_smooth(filled: Array, free: Array, conductances: dict[int, float]) -> Work[Array]:
    """Lower the squared Laplacian by conjugate gradients, which carries edges some way into the gaps."""

    def laplacian(tensor: Array) -> Array:
        change = np.zeros_like(tensor)
        for axis, rate in conductances.items():
            _diffuse(tensor, axis, rate, change)
        return change

    bend, direction, progress = laplacian(filled), np.zeros_like(filled), 1.0
    for _ in range(_SMOOTHING_STEPS):
        descent = -free * laplacian(bend)
        progress, before = total(descent, descent), progress
        direction = descent + progress / before * direction
        change = laplacian(direction)
        if not (progress and (curvature := total(change, change))):
            break
        # The exact line search: once a few gaps have converged, the textbook step would blow rounding up.
        length = -total(bend, change) / curvature
        filled += length * direction
        bend += length * change
        yield
    return filled


def _diffuse(tensor: Array, axis: int, rate: float, into: Array) -> None:
    """Add to `into` what flows between the tensor's neighbours along one axis."""
    flow = np.diff(np.moveaxis(tensor, axis, 0), axis=0)
    flow *= rate
    lined = np.moveaxis(into, axis, 0)
    lined[:-1] += flow
    lined[1:] -= flow
