"""The one Gaussian update: with the rest held, any factor or core enters its model linearly."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Protocol, Self

import numpy as np

from tensorstudio.data.dataset import Array
from tensorstudio.models import tuned
from tensorstudio.models.distributions import Gaussian
from tensorstudio.numerics.multilinear import total
from tensorstudio.numerics.work import Work


@dataclass(frozen=True, eq=False)
class Observations:
    """The data at unit scale. Their type, float32 or float64, is that of the large products."""

    values: Array  # Zero where the weight is.
    weights: Array  # One where a value is known, and zero in a gap unless it is anchored.
    count: int  # Of known values.
    variance: float  # Of the known values. It is far below 1 if they sit on a large offset.
    least_variance: float = 0  # Of the noise: the inferred one may not fall below it.
    given_variance: float | None = None  # Of the noise, if it is known and so is not inferred.

    @classmethod
    def of(cls, values: Array, known: Array) -> Self:
        """Count and measure the `known` values."""
        count = int(np.count_nonzero(known))
        mean = float(values.sum(dtype=np.float64)) / count
        return cls(values, known, count, max(total(values, values) / count - mean**2, 1e-6))

    @cached_property
    def is_complete(self) -> bool:
        """True if every weight is 1. Sums over the values then split into a Gram matrix for each mode."""
        return bool((self.weights == 1).all())

    @cached_property
    def weighted(self) -> tuple[Array, float]:
        """weight · y, and ∑ weight · y². They are in float64, since an error is their small difference."""
        weighted = np.multiply(self.weights, self.values, dtype=np.float64)
        return weighted, total(weighted, self.values)

    def anchored(self, places: Array, guess: Array) -> Self:
        """Draw the estimate weakly towards `guess` in `places`.

        Deep in a wide hole the few components that q keeps would add up to ripples, which the true posterior
        averages away. The pull is a penalty, so the bound stays a lower bound on the evidence.
        """
        if not places.any():
            return self
        values, weights = self.values.copy("K"), self.weights.copy("K")
        values[places], weights[places] = guess[places], tuned.ANCHOR_WEIGHT
        return replace(self, values=values, weights=weights)

    def with_stand_ins(self, places: Array, guess: Array) -> Self:
        """Take `guess` as known in `places`, which hold no data."""
        values, weights = self.values.copy("K"), self.weights.copy("K")
        values[places], weights[places] = guess[places], 1
        return replace(self, values=values, weights=weights, count=self.count + int(np.count_nonzero(places)))

    def cast(self, array: Array) -> Array:
        """Return an array in the type of the large products."""
        return array.astype(self.values.dtype, copy=False)


class Weigh(Protocol):
    """What `Regression.gradient` applies to each term between the map and its transpose."""

    def __call__(self, output: Array, weight: Array, target: Array | None = None, /) -> Array:
        """Return weight · (output − target). It may overwrite `output`."""


@dataclass(frozen=True)
class Regression:
    """The expected squared error as a function of one node's entries w:

        ∑ₖ weightₖ · (Fₖ w − targetₖ)² + diagonal · Var(w)

    One term compares the mean prediction with the data. The others have no target, and carry the
    uncertainty of the other nodes. `gradient(w, weigh)` returns ∑ₖ Fₖᵀ weigh(Fₖ w, weightₖ, targetₖ), and
    `diagonal` is that of A = ∑ₖ Fₖᵀ weightₖ Fₖ, which is never formed.
    """

    gradient: Callable[[Array, Weigh], Work[Array]]
    diagonal: Array

    def error_and_gradient(self, entries: Array) -> Work[tuple[float, Array]]:
        """Return the error at `entries`, and half its gradient.

        The residuals themselves are summed, since expanding the square would cancel away float32's digits.
        """
        errors = []

        def weigh(output: Array, weight: Array, target: Array | None = None) -> Array:
            if target is not None:
                output -= target
            weighted = output * weight
            errors.append(total(output, weighted))
            return weighted

        gradient = yield from self.gradient(entries.astype(self.diagonal.dtype), weigh)
        return sum(errors), gradient

    def product(self, entries: Array) -> Work[Array]:
        """Return A times `entries`."""

        def weigh(output: Array, weight: Array, target: Array | None = None) -> Array:
            return np.multiply(output, weight, out=output)

        return self.gradient(entries.astype(self.diagonal.dtype), weigh)


@dataclass(frozen=True)
class Quadratic:
    """The same error given as energy − 2 hᵀw + wᵀA w, where h is `projection` and `product` applies A."""

    product: Callable[[Array], Work[Array]]
    diagonal: Array
    projection: Array
    energy: float

    @classmethod
    def by_rows(cls, matrix: Array, projection: Array, energy: float) -> Self:
        """Return the error of a factor whose rows all have one `matrix` for their A."""

        def product(entries: Array) -> Work[Array]:
            yield
            return entries @ matrix

        return cls(product, np.tile(matrix.diagonal(), (len(projection), 1)), projection, energy)

    def error_and_gradient(self, entries: Array) -> Work[tuple[float, Array]]:
        """Return the error at `entries`, and half its gradient."""
        gradient = (yield from self.product(entries)) - self.projection
        return self.energy + total(entries, gradient - self.projection), gradient


def update_gaussian(
    old: Gaussian, regression: Regression | Quadratic, prior: Array, tau: float, steps: int
) -> Work[tuple[Gaussian, float]]:
    """Return the new q and the expected squared error under it.

        variance = 1 / (prior + τ diag A)        (prior + τ A) mean = τ E[φ]ᵀy

    The mean takes `steps` of conjugate gradients from where it was, each of which raises the bound.
    """
    diagonal = old.to_basis(regression.diagonal, power=2)
    variance = 1 / (prior + tau * diagonal)
    mean = old.mean
    error, gradient = yield from regression.error_and_gradient(old.entries)
    gradient = old.to_basis(gradient)
    direction, progress = np.zeros_like(mean), 1.0
    for _ in range(steps):
        residual = -tau * gradient - prior * mean
        scaled = variance * residual
        progress, before = total(residual, scaled), progress
        if progress < 1e-12:  # About the gain in the bound that is left.
            break
        direction = scaled + progress / before * direction
        product = old.to_basis(
            (yield from regression.product(old.from_basis(direction.astype(diagonal.dtype))))
        )
        curvature = total(direction, product)
        length = total(residual, direction) / (tau * curvature + total(direction, prior * direction))
        error += length * (2 * total(direction, gradient) + length * curvature)
        mean, gradient = mean + length * direction, gradient + length * product
    return Gaussian(mean, variance, old.spectrum), max(error, 0) + total(diagonal, variance)
