"""The two kinds of factor in q. Each owns its moments and its share of the bound."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from tensorstudio.models.smoothness import cosine_basis
from tensorstudio.numerics.multilinear import Array, along, mode_product

PRIOR_SHAPE = PRIOR_RATE = 1e-6


def digamma(x: float) -> float:
    """Shift upwards, then sum the asymptotic series; SciPy takes longer to import than a small fit to run."""
    shift = sum(1 / (x + step) for step in range(12))
    x += 12
    return (
        math.log(x)
        - 1 / (2 * x)
        - (1 / 12 - (1 / 120 - (1 / 252 - x**-2 / 240) / x**2) / x**2) / x**2
        - shift
    )


@dataclass(frozen=True, eq=False)
class Gamma:
    """Independent precisions that share a shape."""

    shape: float
    rate: Array

    @classmethod
    def given(cls, count: float, squares: Array | float, cap: float = math.inf) -> Self:
        """Return the optimal q for the precision of `count` Gaussians, its mean at most `cap`."""
        shape = PRIOR_SHAPE + count / 2
        return cls(shape, np.maximum(PRIOR_RATE + np.atleast_1d(squares) / 2, shape / cap))

    @cached_property
    def mean(self) -> Array:
        return self.shape / self.rate

    @cached_property
    def mean_log(self) -> Array:
        return digamma(self.shape) - np.log(self.rate)

    @cached_property
    def divergence(self) -> float:
        """KL(q ‖ prior), summed."""
        shape, rate = self.shape, self.rate
        constant = (shape - PRIOR_SHAPE) * digamma(shape) - math.lgamma(shape) + math.lgamma(PRIOR_SHAPE)
        return float(
            np.sum(constant + PRIOR_SHAPE * np.log(rate / PRIOR_RATE) + shape * (PRIOR_RATE / rate - 1))
        )

    def keeping(self, kept: Array) -> Self:
        return replace(self, rate=self.rate[kept])


@dataclass(frozen=True, eq=False)
class Fixed:
    """Precisions that are given, not inferred."""

    mean: Array
    divergence = 0.0

    @property
    def mean_log(self) -> Array:
        return np.log(self.mean)

    def keeping(self, kept: Array) -> Self:
        return replace(self, mean=self.mean[kept])


@dataclass(frozen=True, eq=False)
class Gaussian:
    """Independent coefficients of a factor or core, in the basis that makes its prior diagonal.

    A factor's first axis runs along the data. If it has a `spectrum` it is smooth: that axis then holds
    cosine coefficients, whose prior precisions the spectrum multiplies.
    """

    mean: Array
    variance: Array
    spectrum: Array | None = None

    @cached_property
    def entries(self) -> Array:
        return self.from_basis(self.mean)

    @cached_property
    def entry_variance(self) -> Array:
        if self.spectrum is None:
            return self.variance
        return mode_product(self.variance, cosine_basis(len(self.mean), power=2), 0)

    @cached_property
    def squares(self) -> Array:
        """What each coefficient costs under a prior of precision 1, doubled."""
        moments = self.mean**2 + self.variance
        return moments if self.spectrum is None else moments * self.spectrum

    @cached_property
    def entropy(self) -> float:
        """Without the ln 2π of each coefficient, which the prior cancels."""
        return float(np.log(self.variance).sum() + self.variance.size) / 2

    def from_basis(self, coefficients: Array) -> Array:
        if self.spectrum is None:
            return coefficients
        return mode_product(coefficients, cosine_basis(len(self.mean), coefficients.dtype), 0)

    def to_basis(self, entries: Array, power: int = 1) -> Array:
        """Transform a vector or, with `power` 2, the diagonal of a matrix that does not couple rows."""
        if self.spectrum is None:
            return entries
        return mode_product(entries, cosine_basis(len(self.mean), entries.dtype, power).T, 0)

    def scaled(self, axis: int, scales: Array) -> Self:
        scales = along(scales, axis, self.mean.ndim)
        return replace(self, mean=self.mean * scales, variance=self.variance * scales**2)

    def mixed(self, axis: int, matrix: Array) -> Self:
        """Multiply one axis by a matrix, forgetting the correlations that this makes."""
        variance = mode_product(self.variance, matrix**2, axis)
        return replace(self, mean=mode_product(self.mean, matrix, axis), variance=variance)

    def keeping(self, axis: int, kept: Array) -> Self:
        spectrum = None if self.spectrum is None else self.spectrum.compress(kept, axis)
        return type(self)(self.mean.compress(kept, axis), self.variance.compress(kept, axis), spectrum)
