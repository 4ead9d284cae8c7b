"""How the known values scatter about the model: with offsets and noise by slice, and with gross errors.

A value has the precision τ times a weight for each of its slices, times a weight of its own. Each kind of
weight is used only while it raises the bound. To the nodes they are all one weighted regression.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np

from tensorstudio.data.dataset import Array, Mask
from tensorstudio.models import tuned
from tensorstudio.models.regression import Observations

_SHAPES = np.geomspace(0.25, 256, 11)[:, None]  # The choices of a in the slices' prior, Gamma(a, a).
_EM_STEPS = 3


@dataclass(frozen=True, eq=False)
class Weights:
    """q of one kind of weight."""

    mean: Array  # It broadcasts to the data's shape.
    fit: float  # ½ ∑ E[ln w] over the known values.
    divergence: float  # KL(q ‖ prior), and the cost of the prior's own parameters.


@dataclass(frozen=True, eq=False)
class Contamination(Weights):
    """A weight for each value: 1, or with probability `share` a much lower `ratio`."""

    share: float
    ratio: float


def slice_weights(squares: Array, counts: Array) -> Weights | None:
    """Return the best q of a weight for each slice, or None if the bound is higher with no weights.

    `squares` is τ times each slice's expected squared error, and `counts` its number of known values.
    """
    from scipy.special import digamma, gammaln

    shapes, rates = _SHAPES + counts.ravel() / 2, _SHAPES + squares.ravel() / 2
    each = _SHAPES * np.log(_SHAPES) - gammaln(_SHAPES) + gammaln(shapes) - shapes * np.log(rates)
    best = each.sum(1).argmax()
    evidence = each[best].sum() - math.log(len(_SHAPES))
    if evidence <= -squares.sum() / 2:
        return None
    mean = (shapes[best] / rates[best]).reshape(squares.shape)
    fit = counts.ravel() @ (digamma(shapes[best]) - np.log(rates[best])) / 2
    return Weights(mean, fit, fit - np.sum(mean * squares) / 2 - evidence)


def contamination(squares: Array, known: Mask, before: Contamination | None) -> Contamination | None:
    """Return the best q of which values are gross errors, or None if the bound is higher with none.

    `squares` is each value's expected squared error times its precision. The share of the gross errors and
    their precision are fitted by EM, and each costs the bound ½ ln M.
    """
    from scipy.special import expit, logit

    errors, most = squares[known].astype(np.float64), tuned.GROSS_ERROR**-2
    share, ratio = (before.share, before.ratio) if before else (0.01, most)
    for step in range(_EM_STEPS + 1):
        odds = logit(share) + math.log(ratio) / 2 + (1 - ratio) / 2 * errors
        gross = expit(odds)
        if step < _EM_STEPS:
            share = min(max(gross.mean(), 1e-12), tuned.MOST_GROSS_ERRORS)
            ratio = min(gross.sum() / (gross @ errors), most)
    gain = len(errors) * math.log1p(-share) + np.logaddexp(0, odds).sum() - math.log(len(errors))
    if gain <= 0:
        return None
    mean, fit = np.ones_like(squares), gross.sum() * math.log(ratio) / 2
    mean[known] = weights = expit(-odds) + gross * ratio
    return Contamination(mean, fit, fit + (1 - weights) @ errors / 2 - gain, share, ratio)


@dataclass(frozen=True, eq=False)
class Likelihood:
    """The known values, with the offsets and the weights that have been inferred for them.

    Attributes
    ----------
    given : Observations
        The values with neither.
    by_slice, robust : bool
        Whether weights by slice, and by value, may be used.
    offsets : ndarray, optional
        One for each slice along one mode, if they are inferred. The model fits what they leave.
    slices : mapping
        The weights of the slices, for each mode that has them.
    outliers : Contamination, optional
        The weights of single values.
    """

    given: Observations
    by_slice: bool = False
    robust: bool = False
    offsets: Array | None = None
    slices: Mapping[int, Weights] = field(default_factory=dict)
    outliers: Contamination | None = None

    @property
    def weights(self) -> list[Weights]:
        """Each kind of weight in use."""
        return [*self.slices.values(), *filter(None, [self.outliers])]

    @cached_property
    def data(self) -> Observations:
        """What the nodes are fitted to."""
        given = self.given
        weights = math.prod((given.cast(each.mean) for each in self.weights), start=given.weights)
        values = (
            given.values if self.offsets is None else given.values - given.cast(self.offsets) * self._known
        )
        return replace(given, values=values, weights=weights)

    @property
    def gross_errors(self) -> Mask | None:
        """The values that are more likely to be gross errors than not; None if there are none."""
        return None if self.outliers is None else self.outliers.mean < (1 + self.outliers.ratio) / 2

    @property
    def slice_precision(self) -> Array:
        """The product of the slices' weights, which broadcasts to the data's shape."""
        return np.asarray(math.prod(each.mean for each in self.slices.values()))

    def updated(self, mean: Array, variance: Array, tau: float, weigh: bool) -> tuple[Self, float]:
        """Update the offsets and, if `weigh`, each kind of weight in turn. Also return the new error.

        `mean` and `variance` are those of x under q.
        """
        given, known, new = self.given, self._known, self
        misfit = given.values - mean
        if self.offsets is not None:
            weights, others = (
                self.data.weights,
                tuple(axis for axis, size in enumerate(self.offsets.shape) if size == 1),
            )
            sums, counts = (each.sum(others, float, keepdims=True) for each in (weights * misfit, weights))
            new = replace(new, offsets=np.divide(sums, counts, out=np.zeros_like(sums), where=counts > 0))
            misfit -= new.offsets
        squares = given.cast(tau * given.weights * (misfit**2 + variance))
        if weigh and self.robust:
            scaled = squares * given.cast(self.slice_precision)
            new = replace(new, outliers=contamination(scaled, known, self.outliers))
        squares *= math.prod(given.cast(each.mean) for each in new.weights)
        slices = dict(self.slices)
        for mode in range(squares.ndim) if weigh and self.by_slice else ():
            others = tuple(axis for axis in range(squares.ndim) if axis != mode)
            old = slices.pop(mode).mean if mode in slices else 1
            sums = squares.sum(others, float, keepdims=True) / old
            if found := slice_weights(sums, known.sum(others, keepdims=True)):
                slices[mode] = found
            squares *= (found.mean if found else 1) / old
        return replace(new, slices=slices), float(squares.sum(dtype=float)) / tau

    @cached_property
    def _known(self) -> Mask:
        return self.given.weights == 1
