"""The two kinds of factor in q. Each owns its moments and its share of the bound."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from tensorstudio.data.dataset import Array
from tensorstudio.models.smoothness import CHOICES, best_spectra, cosine_basis
from tensorstudio.numerics.multilinear import along, mode_inner, mode_product

PRIOR_SHAPE = PRIOR_RATE = 1e-6  # Of every precision: broad, as in the papers.


class GammaPrior(NamedTuple):
    """The prior of a precision."""

    shape: float = PRIOR_SHAPE
    rate: float = PRIOR_RATE


BROAD = GammaPrior()


@dataclass(frozen=True, eq=False)
class Gamma:
    """Independent precisions that share a shape."""

    shape: float
    rate: Array
    prior: GammaPrior = BROAD

    @classmethod
    def given(
        cls, count: float, squares: Array | float, prior: GammaPrior = BROAD, cap: float = math.inf
    ) -> Self:
        """Return the optimal q for the precision of `count` Gaussians, its mean at most `cap`."""
        shape = prior.shape + count / 2
        return cls(shape, np.maximum(prior.rate + np.atleast_1d(squares) / 2, shape / cap), prior)

    @cached_property
    def mean(self) -> Array:
        """E[x]."""
        return self.shape / self.rate

    @cached_property
    def mean_log(self) -> Array:
        """E[ln x]."""
        from scipy.special import digamma

        return digamma(self.shape) - np.log(self.rate)

    @cached_property
    def divergence(self) -> float:
        """KL(q ‖ prior), summed."""
        from scipy.special import digamma

        shape, rate, prior = self.shape, self.rate, self.prior
        constant = (shape - prior.shape) * digamma(shape) - math.lgamma(shape) + math.lgamma(prior.shape)
        by_rate = prior.shape * np.log(rate / prior.rate) + shape * (prior.rate / rate - 1)
        return float(np.sum(constant + by_rate))

    def keeping(self, kept: Array) -> Self:
        """Return the precisions that are `kept`."""
        return replace(self, rate=self.rate[kept])


@dataclass(frozen=True, eq=False)
class Fixed:
    """Precisions that are given, not inferred."""

    mean: Array
    divergence = 0.0

    @property
    def mean_log(self) -> Array:
        """ln x."""
        return np.log(self.mean)

    def keeping(self, kept: Array) -> Self:
        """Return the precisions that are `kept`."""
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

    @classmethod
    def nearly_certain(cls, entries: Array, smooth: bool) -> "Gaussian":
        """Return a q that starts at these entries."""
        entries = entries.astype(np.float64)
        variance = np.full_like(entries, 1e-6 * np.mean(entries**2) or 1e-6)
        if not smooth:
            return Gaussian(entries, variance)
        mean = Gaussian(entries, variance, np.ones_like(entries)).to_basis(entries)
        return Gaussian(mean, variance, best_spectra(mean**2 + variance))

    @cached_property
    def entries(self) -> Array:
        """The mean of each entry, as opposed to each coefficient."""
        return self.from_basis(self.mean)

    @cached_property
    def entry_variance(self) -> Array:
        """The variance of each entry."""
        if self.spectrum is None:
            return self.variance
        return mode_product(self.variance, cosine_basis(len(self.mean), power=2), 0)

    @cached_property
    def second_moments(self) -> Array:
        """E[w²] for each coefficient, weighted by its smoothness spectrum. The update of λ sums these."""
        moments = self.mean**2 + self.variance
        return moments if self.spectrum is None else moments * self.spectrum

    @cached_property
    def entropy(self) -> float:
        """The entropy, less ½ ln 2π for each coefficient, which cancels against the prior's in the bound."""
        return float(np.log(self.variance).sum() + self.variance.size) / 2

    @cached_property
    def column_gram(self) -> Array:
        """E[UᵀU] of a factor U."""
        return self.gram(1, np.ones(1))

    @property
    def choice_cost(self) -> float:
        """What the bound pays for the spectra: each column chose one, of many that were equally likely."""
        return 0 if self.spectrum is None else self.mean[0].size * math.log(CHOICES)

    def gram(self, axis: int, weights: Array) -> Array:
        """Return E[W Wᵀ] for the unfolding W along one axis, with its columns weighted."""
        variances = np.einsum(self.variance * weights, range(self.mean.ndim), [axis])
        return mode_inner(self.mean * weights, self.mean, axis) + np.diag(variances)

    def row_moments(self, rows: int) -> Array:
        """Return E[w wᵀ] for each of `rows` rows of entries, flattened. A Tucker core is one row."""
        means = self.entries.reshape(rows, -1)
        moments = means[:, :, None] * means[:, None]
        np.einsum("ikk->ik", moments)[...] += self.entry_variance.reshape(rows, -1)
        return moments

    def draw(self, rng: np.random.Generator) -> Array:
        """Return a sample of the entries."""
        return self.from_basis(rng.normal(self.mean, np.sqrt(self.variance)))

    def compact(self, dtype: np.dtype) -> "Gaussian":
        """Return a copy that takes little memory, and serves only to predict."""
        spectrum = None if self.spectrum is None else np.broadcast_to(np.nan, self.mean.shape)
        return Gaussian(self.mean.astype(dtype), self.variance.astype(np.float32), spectrum)

    def joined(self, axis: int, entries: Array) -> "Gaussian":
        """Return a q with more slices along one axis, which start at `entries`. Correlations are dropped."""
        new = Gaussian.nearly_certain(entries, self.spectrum is not None)
        parts = zip(
            (self.mean, self.variance, self.spectrum), (new.mean, new.variance, new.spectrum), strict=True
        )
        return Gaussian(
            *(
                np.concatenate([old, more], axis)
                for old, more in parts
                if old is not None and more is not None
            )
        )

    def from_basis(self, coefficients: Array) -> Array:
        """Turn coefficients into entries."""
        if self.spectrum is None:
            return coefficients
        return mode_product(coefficients, cosine_basis(len(self.mean), coefficients.dtype), 0)

    def to_basis(self, entries: Array, power: int = 1) -> Array:
        """Turn entries into coefficients or, with `power` 2, do so for the diagonal of a diagonal matrix."""
        if self.spectrum is None:
            return entries
        return mode_product(entries, cosine_basis(len(self.mean), entries.dtype, power).T, 0)

    def scaled(self, axis: int, scales: Array) -> Self:
        """Multiply each slice along one axis by its scale."""
        scales = along(scales, axis, self.mean.ndim)
        return replace(self, mean=self.mean * scales, variance=self.variance * scales**2)

    def mixed(self, axis: int, matrix: Array) -> Self:
        """Multiply one axis by a matrix, forgetting the correlations that this makes."""
        variance = mode_product(self.variance, matrix**2, axis)
        return replace(self, mean=mode_product(self.mean, matrix, axis), variance=variance)

    def keeping(self, axis: int, kept: Array) -> Self:
        """Return the slices along one axis that are `kept`."""
        spectrum = None if self.spectrum is None else self.spectrum.compress(kept, axis)
        return replace(
            self,
            mean=self.mean.compress(kept, axis),
            variance=self.variance.compress(kept, axis),
            spectrum=spectrum,
        )
