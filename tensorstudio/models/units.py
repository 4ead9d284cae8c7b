"""The units in which a model sees a block: one scale for all of it, or one for each slice along a mode."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from tensorstudio.data.dataset import Array, Mask
from tensorstudio.models import tuned
from tensorstudio.models.likelihood import Contamination, contamination
from tensorstudio.models.regression import Observations
from tensorstudio.models.sizing import Sizing
from tensorstudio.numerics.multilinear import total
from tensorstudio.numerics.work import Work

_FEWEST = 10  # Known values in a typical slice, for its mean and SD to say anything.


@dataclass(frozen=True, eq=False)
class Units:
    """A value is `offset` plus `scale` times what the model sees. They vary along `mode`, or not at all."""

    offset: Array | float
    scale: Array | float
    cost: float  # The nats by which the bound is lower in the data's own units.
    mode: int | None = None

    @property
    def typical_scale(self) -> float:
        """The median of the scales."""
        return float(np.median(self.scale))


def standardise(
    values: Array, observed: Mask, sizing: Sizing, mode: int | None
) -> Work[tuple[Observations, Units]]:
    """Bring a block, or each of its slices along `mode`, to a mean square of 1 over its known values."""
    if mode is None:
        centred, units = yield from _as_a_whole(values, observed, sizing)
    else:
        means, stds, counts = _slice_moments(values, observed, mode)
        # A slice's offset and its scale are fitted, and each costs ½ ln n.
        units = Units(means, stds, float(np.sum(counts * np.log(stds) + np.log(counts.clip(1)))), mode)
        centred = (values - means) / stds * observed
    yield
    arrays = (
        sizing.model.arrange(each.astype(sizing.dtype).reshape(sizing.shape)) for each in (centred, observed)
    )
    return Observations.of(*arrays), units


def without_gross_errors(
    data: Observations, units: Units
) -> tuple[Observations, Units, Contamination | None]:
    """Find the values that are far off before any model is fitted, and scale the data by the others."""
    if not (found := contamination(data.values**2, data.weights == 1, None, by_far=True, level_is_free=True)):
        return data, units, None
    scale = math.sqrt(np.average(data.values**2, weights=data.weights * found.mean)) or 1
    units = replace(units, scale=units.scale * scale, cost=units.cost + data.count * math.log(scale))
    return replace(data, values=data.values / scale, variance=1), units, found


def mode_with_own_units(values: Array, observed: Mask) -> int | None:
    """Return the mode whose slices differ most in their means and SDs, if they differ by far."""
    if not (overall := float(np.std(values, where=observed, dtype=float))):
        return None
    gains = {}
    for mode in range(values.ndim):
        _, stds, counts = _slice_moments(values, observed, mode)
        if np.median(counts) >= _FEWEST:
            gains[mode] = math.log(overall) - np.average(np.log(stds), weights=counts)
    best = max(gains, key=lambda mode: gains[mode], default=None)
    return best if best is not None and gains[best] > tuned.UNITS_GAIN else None


def sample_of(observed: Mask, mode: int | None, seed: int) -> Any:
    """Return the index of a random sub-tensor, on which the units of any `mode` can be tried quickly."""
    rng, sizes = np.random.default_rng([seed, 8]), np.array(observed.shape)
    # That mode is thinned last, since it is its slices that are compared.
    favour = np.where(np.arange(observed.ndim) == mode, 4, 1)
    share = observed.mean()
    while sizes.prod() * share > tuned.TRIAL_VALUES and sizes.max() > 4:
        longest = np.argmax(np.where(sizes > 4, sizes / favour, 0))
        sizes[longest] = 3 * sizes[longest] // 4
    return np.ix_(
        *(np.sort(rng.permutation(whole)[:size]) for whole, size in zip(observed.shape, sizes, strict=True))
    )


def _slice_moments(values: Array, observed: Mask, mode: int) -> tuple[Array, Array, Array]:
    """Return each slice's mean, SD and count. A constant one is given the least of the others' SDs."""
    others = tuple(axis for axis in range(values.ndim) if axis != mode)
    counts = np.asarray(observed.sum(others, keepdims=True))
    means = values.sum(others, float, keepdims=True, where=observed) / counts.clip(1)
    means[counts == 0] = np.median(means[counts > 0])
    stds = np.sqrt(np.square(values - means).sum(others, keepdims=True, where=observed) / counts.clip(1))
    varied = stds > 1e-12 * np.abs(means)
    return (
        means,
        np.where(varied, stds, stds[varied].min() if varied.any() else 1e-6 * means.std() or 1),
        counts,
    )


def _as_a_whole(values: Array, observed: Mask, sizing: Sizing) -> Work[tuple[Array, Units]]:
    """Scale the values alike, centred unless that would spoil their rank."""
    count = int(np.count_nonzero(observed))
    offset = float(values.sum(dtype=np.float64)) / count
    centred = np.subtract(values, offset, dtype=np.float64)
    centred *= observed
    yield
    scale = math.sqrt(total(centred, centred) / count)
    if sizing.is_tensor and not _wants_centring(sizing.shape, count, offset, scale):
        centred, offset, scale = values.astype(np.float64), 0.0, math.hypot(offset, scale)
    if scale > 1e-13 * abs(offset):
        centred /= scale
    else:  # Flat data has no scale of its own; this one leaves its noise level far below its size.
        centred[...], scale = 0, 1e-6 * abs(offset) or 1e-12
    return centred, Units(offset, scale, count * math.log(scale))


def _wants_centring(shape: Sequence[int], count: int, mean: float, std: float) -> bool:
    """A plain tensor is centred only if it has no rank to find, or its mean would drown all else."""
    is_vector = sum(size > 1 for size in shape) < 2
    too_sparse = count < min(5 * sum(shape), math.prod(shape) / 4)
    return is_vector or too_sparse or abs(mean) > 20 * std
