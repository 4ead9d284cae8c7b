"""The papers' family of Gaussian: a full covariance for each row of a factor, or slice of a core."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from tensorstudio.data.dataset import Array
from tensorstudio.models.distributions import Gaussian
from tensorstudio.numerics.multilinear import along, mode_inner, mode_product


@dataclass(frozen=True, eq=False, kw_only=True)
class FullGaussian(Gaussian):
    """Independent rows, whose entries are correlated. A Tucker core is one row.

    `covariance` has the axes of `mean`, and then those of a row again. `variance` is its diagonal.
    """

    covariance: Array
    log_determinant: float  # Of all the rows. It is carried along, since a large core's is slow to find.

    @property
    def row_axes(self) -> int:
        """How many axes a row has."""
        return self.covariance.ndim - self.mean.ndim

    @property
    def matrices(self) -> Array:
        """The covariance matrix of each row."""
        size = math.prod(self.mean.shape[-self.row_axes :])
        return self.covariance.reshape(-1, size, size)

    @cached_property
    def entropy(self) -> float:
        return (self.log_determinant + self.mean.size) / 2

    def gram(self, axis: int, weights: Array) -> Array:
        axes = list(range(self.mean.ndim))
        again = [len(axes) if each == axis else each for each in axes[-self.row_axes :]]
        weights = np.broadcast_to(weights, self.mean.shape)
        covariances = np.einsum(self.covariance, axes + again, weights, axes, [axis, len(axes)])
        return mode_inner(self.mean * weights, self.mean, axis) + covariances

    def row_moments(self, rows: int) -> Array:
        means = self.mean.reshape(rows, -1)
        return means[:, :, None] * means[:, None] + self.matrices

    def draw(self, rng: np.random.Generator) -> Array:
        roots = np.linalg.cholesky(self.matrices)
        return self.mean + (roots @ rng.standard_normal((*roots.shape[:2], 1))).reshape(self.mean.shape)

    def compact(self, dtype: np.dtype) -> Self:
        return self

    def scaled(self, axis: int, scales: Array) -> Self:
        first, second = (along(scales, each, self.covariance.ndim) for each in (axis, axis + self.row_axes))
        log_determinant = self.log_determinant + 2 * self.mean.size * float(np.log(np.abs(scales)).mean())
        covariance = self.covariance * (first * second)
        return replace(super().scaled(axis, scales), covariance=covariance, log_determinant=log_determinant)

    def mixed(self, axis: int, matrix: Array) -> Self:
        covariance = mode_product(mode_product(self.covariance, matrix, axis), matrix, axis + self.row_axes)
        mixed = replace(self, mean=mode_product(self.mean, matrix, axis), covariance=covariance)
        variance = np.einsum("ikk->ik", mixed.matrices).reshape(self.mean.shape)
        change = 2 * self.mean.size / len(matrix) * np.linalg.slogdet(matrix)[1]
        return replace(mixed, variance=variance, log_determinant=self.log_determinant + change)

    def keeping(self, axis: int, kept: Array) -> Self:
        covariance = self.covariance.compress(kept, axis).compress(kept, axis + self.row_axes)
        fewer = replace(super().keeping(axis, kept), covariance=covariance)
        return replace(fewer, log_determinant=_log_determinant(fewer.matrices))


def update_rows(
    curvatures: Array, projection: Array, energy: float, prior: Array, tau: float, row_axes: int
) -> tuple[FullGaussian, float]:
    """Return the best q of a node, and the expected squared error under it.

    Row i has the covariance S = (P + τ Aᵢ)⁻¹ and the mean τ S hᵢ: Gui's (2.12), (3.7), (3.8), (3.10), (3.11).

    Parameters
    ----------
    curvatures : ndarray
        A: for each row, ∑ E[φφᵀ] over its known values, where x = φᵀw.
    projection : ndarray
        h: ∑ y E[φ], in the node's shape.
    energy : float
        ∑ y².
    prior : ndarray
        The diagonal of P, which broadcasts to the node's shape.
    tau : float
        The noise precision.
    row_axes : int
        How many of the node's axes lie within a row.
    """
    shape, rows = projection.shape, len(curvatures)
    precisions = tau * curvatures
    np.einsum("ikk->ik", precisions)[...] += np.broadcast_to(prior, shape).reshape(rows, -1)
    covariances = np.linalg.inv(precisions)
    covariances = (covariances + covariances.mT) / 2
    targets = projection.reshape(rows, -1, 1)
    means = tau * covariances @ targets
    misfit = energy + np.sum(means * (curvatures @ means - 2 * targets))
    error = max(float(misfit), 0) + float(np.vdot(curvatures, covariances))
    variance = np.einsum("ikk->ik", covariances).reshape(shape)
    covariance = covariances.reshape(shape + shape[-row_axes:])
    return FullGaussian(
        means.reshape(shape), variance, covariance=covariance, log_determinant=-_log_determinant(precisions)
    ), error


def _log_determinant(matrices: Array) -> float:
    return float(np.linalg.slogdet(matrices)[1].sum())


def paired(matrices: Array, sides: tuple[int, ...]) -> Array:
    """Rearrange matrices over rows of shape (R₁, R₂, …) to (matrix, R₁², R₂², …).

    Second moments so paired multiply out to E[x²] just as the nodes themselves multiply out to x.
    """
    order = np.arange(1, 2 * len(sides) + 1).reshape(2, -1).T.ravel()
    return matrices.reshape(-1, *sides, *sides).transpose(0, *order).reshape(-1, *np.square(sides))


def unpaired(tensor: Array, sides: tuple[int, ...]) -> Array:
    """Undo `paired`."""
    order, size = np.arange(1, 2 * len(sides) + 1).reshape(-1, 2).T.ravel(), math.prod(sides)
    return tensor.reshape(-1, *np.repeat(sides, 2)).transpose(0, *order).reshape(-1, size, size)
