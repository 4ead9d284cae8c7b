"""Quick measures of white noise from the finest Haar detail, to start a fit and to bound its τ."""

import math
from collections.abc import Sequence

import numpy as np

from tensorstudio.data.dataset import Array
from tensorstudio.models import tuned
from tensorstudio.numerics.multilinear import total

_MEDIAN_OF_NORMAL = 0.6745  # Of its absolute value.


def first_noise_variance(filled: Array, axes: Sequence[int], variance: float) -> float:
    """Return a noise variance to start from, given the data's. It errs low, to spare faint detail."""
    axes = [axis for axis in axes if filled.shape[axis] > 1]
    if not axes:
        return variance / tuned.FIRST_SNR
    detail = filled
    for axis in axes:
        detail = np.subtract(*_pairs(detail, axis)) / math.sqrt(2)
    white = float(np.median(np.abs(detail)) / _MEDIAN_OF_NORMAL) ** 2
    steps = np.diff(filled, axis=axes[0])
    least = min(variance / tuned.FIRST_SNR, total(steps, steps) / steps.size / 64)
    return max(white / 2, least, variance * 1e-7)


def tissue_noise(values: Array, signal: Array, axes: Sequence[int]) -> float:
    """Return the noise variance where the signal is, from the finest Haar detail of the flattest cells.

    A cell is two values long on each of `axes`, and counts by its `signal`. Its contrast is the energy of its
    other details over its squared signal. White noise leaves that independent of the finest one, so choosing
    by it brings no bias. Cells with a place that has no signal are left out.
    """
    mean = detail = values
    squares, whole, size = np.square(values, dtype=np.float64), signal > 0, 1
    for axis in (axis for axis in axes if values.shape[axis] > 1):
        mean, squares, signal = (np.add(*_pairs(each, axis)) / 2 for each in (mean, squares, signal))
        detail, whole = np.subtract(*_pairs(detail, axis)) / 2, np.logical_and(*_pairs(whole, axis))
        size *= 2
    if size == 1 or not whole.any():
        return 0
    mean, detail, squares, signal = (each[whole].astype(float) for each in (mean, detail, squares, signal))
    contrast = (squares - mean**2 - detail**2) / signal**2
    flat = contrast <= weighted_quantile(contrast, tuned.FLATTEST, signal)
    return size * (weighted_quantile(np.abs(detail[flat]), 0.5, signal[flat]) / _MEDIAN_OF_NORMAL) ** 2


def weighted_quantile(values: Array, share: float, weights: Array) -> float:
    """Return the value below which `share` of the weight lies."""
    return float(np.quantile(values, share, weights=weights, method="inverted_cdf"))


def _pairs(tensor: Array, axis: int) -> tuple[Array, Array]:
    lined = np.moveaxis(tensor, axis, 0)
    return np.moveaxis(lined[:-1:2], 0, axis), np.moveaxis(lined[1::2], 0, axis)
