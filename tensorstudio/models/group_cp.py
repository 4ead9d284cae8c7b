"""BCPF for many small, fully observed tensors at once, each with its own rank and noise.

With nothing missing, the rows of a factor share one covariance (Gui 2.12), so a sweep is a few small
products and inverses. The first axis of every array counts the tensors, and the second their members.
"""

import math
from functools import reduce
from typing import Protocol

import numpy as np

from tensorstudio.data.dataset import Array
from tensorstudio.models.distributions import PRIOR_RATE, PRIOR_SHAPE

_FIRST_NOISE_PRECISION = 30  # High, so that no component dies before it has found something to explain.
_ROUNDING = 1e-4  # The least ridge, as a share of the diagonal, that keeps float32 inverses sound.
_ALIVE = 1e-2  # The energy below which a component is not counted, in units of the noise's variance.


class Algebra(Protocol):
    """Operations on stacks of small float32 matrices, for which numpy's own are too slow."""

    def product(self, left: Array, right: Array, transpose_left: bool = False) -> Array: ...

    def invert(self, matrices: Array) -> Array:
        """Invert in place, and return the logs of the determinants."""


class GroupCP:
    """The posterior of tensors (tensor, member, *patch), scaled so that their noise is roughly 1.

    Tensor g has its first `members[g]` members; the rest must be zero.
    """

    def __init__(self, tensors: Array, members: Array, rank: int, seed: int, algebra: Algebra) -> None:
        self.algebra, self.shape = algebra, tensors.shape
        count, _, *patch = tensors.shape
        self.data = tensors.reshape(*tensors.shape[:2], -1)
        self.energy = np.einsum("gki,gki->g", self.data, self.data)
        self.sizes = [members.astype(np.float32), *(np.full(count, side, np.float32) for side in patch)]
        self.values = self.sizes[0] * math.prod(patch)
        rng = np.random.default_rng(seed)
        draws = [rng.standard_normal((1, side, rank), np.float32) for side in tensors.shape[1:]]
        self.means = [np.repeat(draw, count, 0) for draw in draws]
        self.moments = [algebra.product(mean, mean, True) for mean in self.means]  # E[UᵀU]
        self.log_dets = [np.zeros(count, np.float32) for _ in draws]  # Of the rows' precision matrices.
        self.precisions = np.ones((count, rank), np.float32)  # E[λ]
        self.noise_precision = np.full(count, _FIRST_NOISE_PRECISION, np.float32)
        self.error = self.energy

    def sweep(self) -> None:
        """Update every factor, then their scales, λ and τ."""
        self._update_factor(0, self.algebra.product(self.data, self._atoms()))
        rest = self.algebra.product(self.data, self.means[0], True)
        for mode in range(1, len(self.means)):
            # `rest` is the data contracted with the factors updated so far.
            rest = rest.reshape(len(rest), self.shape[mode + 1], -1, rest.shape[-1])
            later = mode + 1 < len(self.means)
            projection = np.einsum("gijr,gjr->gir", rest, self._atoms(mode + 1)) if later else rest[:, :, 0]
            others = self._update_factor(mode, projection)
            rest = np.einsum("gijr,gir->gjr", rest, self.means[mode])
        explained = 2 * rest.sum((1, 2)) - np.einsum("grs,grs->g", others, self.moments[-1])
        self.error = np.maximum(self.energy - explained, 1e-5 * self.energy)
        self.noise_precision = (PRIOR_SHAPE + self.values / 2) / (PRIOR_RATE + self.error / 2)
        self._balance()

    def mean(self) -> Array:
        atoms = self._atoms().transpose(0, 2, 1)
        return self.algebra.product(self.means[0], atoms).reshape(self.shape)

    def ranks(self) -> Array:
        energies = math.prod(np.einsum("gir,gir->gr", mean, mean) for mean in self.means)
        return np.count_nonzero(energies * self.noise_precision[:, None] > _ALIVE, axis=1)

    def lower_bound(self) -> Array:
        """Return each tensor's bound, which has this short form once q(λ) and q(τ) are up to date."""
        rank, rows = self.precisions.shape[1], np.sum(self.sizes, 0)
        noise = _gamma_evidence(self.values, self.error) - self.values / 2 * math.log(2 * math.pi)
        columns = _gamma_evidence(rows[:, None], _diagonal(np.sum(self.moments, 0))).sum(1)
        entropy = sum(
            size * (rank - log_det) for size, log_det in zip(self.sizes, self.log_dets, strict=True)
        )
        return noise + columns + entropy / 2

    def _atoms(self, first: int = 1) -> Array:
        """Return the columns' outer products over the modes from `first` on, as (tensor, value, rank)."""

        def outer(left: Array, right: Array) -> Array:
            return np.einsum("gir,gjr->gijr", left, right).reshape(len(left), -1, left.shape[2])

        return reduce(outer, self.means[first:])

    def _update_factor(self, mode: int, projection: Array) -> Array:
        """Set Σ = (E[Λ] + E[τ] ⊛ E[UᵀU])⁻¹ and the means, and return that product over the other modes."""
        others = reduce(np.multiply, self.moments[:mode] + self.moments[mode + 1 :])
        tau = self.noise_precision[:, None, None]
        covariance = tau * others
        _diagonal(covariance)[:] += np.maximum(self.precisions, _ROUNDING * _diagonal(covariance))
        self.log_dets[mode] = self.algebra.invert(covariance)
        mean = self.means[mode] = self.algebra.product(tau * projection, covariance)
        self.moments[mode] = (
            self.algebra.product(mean, mean, True) + self.sizes[mode][:, None, None] * covariance
        )
        return others

    def _balance(self) -> None:
        """Share each component's scale between the factors as the bound likes best, and update q(λ)."""
        squares = [
            _diagonal(moment) / size[:, None] for moment, size in zip(self.moments, self.sizes, strict=True)
        ]
        common = np.exp(sum(map(np.log, squares)) / len(squares))
        for mode, square in enumerate(squares):
            scale = np.sqrt(common / square)
            self.means[mode] *= scale[:, None]
            self.moments[mode] *= np.einsum("gr,gs->grs", scale, scale)
            self.log_dets[mode] -= 2 * np.log(scale).sum(1)
        rows = np.sum(self.sizes, 0)[:, None]
        self.precisions = (PRIOR_SHAPE + rows / 2) / (PRIOR_RATE + rows * common / 2)


def _diagonal(matrices: Array) -> Array:
    return np.einsum("grr->gr", matrices)


def _gamma_evidence(count: Array, squares: Array) -> Array:
    """Return ln ∫ Ga(x) x^(count/2) exp(-x squares/2) dx: all of a precision's terms, at their best."""
    shape = PRIOR_SHAPE + count.astype(np.float64) / 2
    constant = PRIOR_SHAPE * math.log(PRIOR_RATE) - math.lgamma(PRIOR_SHAPE)
    return np.vectorize(math.lgamma)(shape) - shape * np.log(PRIOR_RATE + squares / 2) + constant
