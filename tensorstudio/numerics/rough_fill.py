"""A quick, smooth first guess at the gaps, however wide."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from tensorstudio.numerics.multilinear import Array, Work, along, total

_RELAXED_VALUES = 500_000  # Small levels are cheap, and get more passes.
_UNBENDINGS = 10
_STIFFNESS = 0.1  # The guess so far counts as this fraction of one known value.
_REACH = 2
_FIRST_SNR = 400

_OVERVIEW_VALUES = 250_000


def rough_fill(values: Array, known: Array, axes: Sequence[int]) -> Work[Array]:
    """Fill each gap from the nearest known values along `axes`, coarse to fine; with no axes, with the mean.

    `values` are zero in the gaps, and `known` is one or zero.
    """
    if known.all():
        return values
    axes = [axis for axis in axes if values.shape[axis] > 1]
    conductances = _conductances(values, known, axes)
    guess = yield from _local_mean(values, known, axes, conductances)
    filled = values.copy("K")
    np.copyto(filled, guess, where=known == 0)
    return (yield from _unbend(filled, 1 - known, conductances))


def first_noise(filled: Array, axes: Sequence[int], spread: float) -> float:
    """Return a noise variance to start from. It errs low: a high one prunes faint detail for good."""
    axes = [axis for axis in axes if filled.shape[axis] > 1]
    if not axes:
        return spread / _FIRST_SNR
    detail = filled
    for axis in axes:
        lined = np.moveaxis(detail, axis, 0)
        detail = np.moveaxis(lined[1::2] - lined[:-1:2], 0, axis) / math.sqrt(2)
    white = float(np.median(np.abs(detail)) / 0.6745) ** 2
    steps = np.diff(filled, axis=axes[0])
    return max(white / 2, min(spread / _FIRST_SNR, total(steps, steps) / steps.size / 64), spread * 1e-7)


@dataclass(frozen=True, eq=False)
class Overview:
    """A rough fill of a reduced copy of large data, so that blocks agree about a hole wider than they are."""

    filled: Array
    axes: Sequence[int]
    step: int

    @classmethod
    def of(cls, values: Array, known: Array, axes: Sequence[int]) -> Work[Self]:
        step = 2
        while values.size > _OVERVIEW_VALUES * math.prod(min(step, values.shape[axis]) for axis in axes):
            step += 1
        for axis in axes:
            values = _bin(values, axis, step)
            yield
            known = _bin(known, axis, step)
            yield
        means = np.divide(values, known.clip(1), dtype=np.float64)
        return cls((yield from rough_fill(means, known.clip(0, 1), axes)), axes, step)

    def within(self, region: Sequence[slice]) -> Array:
        part = self.filled
        for axis, span in enumerate(region):
            part = _enlarge(
                part, axis, np.arange(span.start, span.stop), self.step if axis in self.axes else 1
            )
        return part


def remote(known: Array, axes: Sequence[int]) -> Array:
    """Mark the places that are more than two steps along `axes` from any known value."""
    near = known > 0
    for axis in axes:
        lined = np.moveaxis(near, axis, 0)
        for _ in range(_REACH):
            lined[1:] |= lined[:-1]
            lined[:-1] |= lined[1:]
    return ~near


def _conductances(values: Array, known: Array, axes: Sequence[int]) -> dict[int, float]:
    """Trust neighbours most along the axis on which they differ least, such as time in a still scene."""
    changes = {}
    for axis in axes:
        lined, weights = np.moveaxis(values, axis, 0), np.moveaxis(known, axis, 0)
        pairs = weights[1:] * weights[:-1]
        if (count := np.count_nonzero(pairs)) >= 30:
            steps = (lined[1:] - lined[:-1]) * pairs
            changes[axis] = total(steps, steps) / count
    least = min(changes.values(), default=0)
    return {axis: max(least / changes[axis], 1e-4) if changes.get(axis) else 1.0 for axis in axes}


def _local_mean(
    sums: Array, weights: Array, axes: Sequence[int], conductances: dict[int, float]
) -> Work[Array]:
    yield
    axes = [axis for axis in axes if sums.shape[axis] > 1]
    if not axes:
        if conductances and weights.all():
            return sums / weights
        return np.full_like(sums, sums.sum() / weights.sum())
    # Halving an axis makes its steps longer, and so it conducts less.
    best = max(conductances[axis] for axis in axes)
    halved = [axis for axis in axes if conductances[axis] > best / 4]
    coarse_sums, coarse_weights = sums, weights
    for axis in halved:
        coarse_sums, coarse_weights = _bin(coarse_sums, axis, 2), _bin(coarse_weights, axis, 2)
    coarser = {axis: each / 4 if axis in halved else each for axis, each in conductances.items()}
    guess = yield from _local_mean(coarse_sums, coarse_weights, axes, coarser)
    for axis in halved:
        guess = _enlarge(guess, axis, np.arange(sums.shape[axis]), 2)
        yield
    anchored, freedom = sums / (weights + _STIFFNESS), _STIFFNESS / (weights + _STIFFNESS)
    for _ in range(min(30, max(3, _RELAXED_VALUES // sums.size))):
        guess = anchored + freedom * guess
        for axis in axes:
            _diffuse(guess, axis, conductances[axis] / best / 5, guess)
        yield
    return guess


def _unbend(filled: Array, free: Array, conductances: dict[int, float]) -> Work[Array]:
    """Lower the squared Laplacian by conjugate gradients, which carries edges some way into the gaps."""

    def laplacian(tensor: Array) -> Array:
        change = np.zeros_like(tensor)
        for axis, rate in conductances.items():
            _diffuse(tensor, axis, rate, change)
        return change

    bend, direction, progress = laplacian(filled), np.zeros_like(filled), 1.0
    for _ in range(_UNBENDINGS):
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


def _bin(tensor: Array, axis: int, step: int) -> Array:
    """Sum each run of `step` entries along an axis."""
    lined = np.moveaxis(tensor, axis, 0)
    sums = lined[::step].astype(np.promote_types(tensor.dtype, np.float32))
    for start in range(1, step):
        sums[: len(lined[start::step])] += lined[start::step]
    return np.moveaxis(sums, 0, axis)


def _enlarge(tensor: Array, axis: int, places: Array, step: int) -> Array:
    """Interpolate linearly at `places` of an axis that is `step` times as long."""
    last = tensor.shape[axis] - 1
    lower, share = np.divmod(((places + 0.5) / step - 0.5).clip(0, last), 1)
    below, above = (tensor.take(each.astype(int), axis) for each in (lower, np.minimum(lower + 1, last)))
    return below + along(share.astype(tensor.dtype), axis, tensor.ndim) * (above - below)
