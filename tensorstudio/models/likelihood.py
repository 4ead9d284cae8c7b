"""How the known values scatter about the model: with offsets and noise by slice, and with gross errors.

A value has the precision τ times a weight for each of its slices, times a weight of its own. Each kind of
weight is taken up if it raises the bound by much, and kept while it raises it at all.
 To the nodes they are all one weighted regression.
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
_ROUNDING = 1e-20  # Added to squared errors, which may all be zero.
_EM_STEPS, _FIRST_EM_STEPS = 2, 10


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


def slice_weights(squares: Array, counts: Array, by_far: bool) -> Weights | None:
    """Return the best q of a weight for each slice, or None unless the bound prefers it (`by_far`).

    `squares` is τ times each slice's expected squared error, and `counts` its number of known values.
    """
    from scipy.special import digamma, gammaln

    shapes, rates = _SHAPES + counts.ravel() / 2, _SHAPES + squares.ravel() / 2
    each = _SHAPES * np.log(_SHAPES) - gammaln(_SHAPES) + gammaln(shapes) - shapes * np.log(rates)
    best = each.sum(1).argmax()
    evidence = each[best].sum() - math.log(len(_SHAPES))
    if evidence + squares.sum() / 2 <= (tuned.WEIGHTS_GAIN * counts.sum() if by_far else 0):
        return None
    mean = (shapes[best] / rates[best]).reshape(squares.shape)
    fit = counts.ravel() @ (digamma(shapes[best]) - np.log(rates[best])) / 2
    return Weights(mean, fit, fit - np.sum(mean * squares) / 2 - evidence)


def least_gain(count: int, gross: float) -> float:
    """Return the nats that calling so many of `count` values gross errors must gain, to win by far."""
    return min(tuned.WEIGHTS_GAIN * count, tuned.GROSS_ERROR_GAIN * gross)


def contamination(
    squares: Array, known: Mask, before: Contamination | None, by_far: bool, level_is_free: bool
) -> Contamination | None:
    """Return the best q of which values are gross errors, or None unless the bound prefers it (`by_far`).

    `squares` is each value's expected squared error times its precision. The share of the gross errors and
    their precision are fitted by EM, and each costs the bound ½ ln M. Gross errors that go unseen inflate
    the noise, so if its level is free it is fitted with them, and τ must be updated next.
    """
    from scipy.special import expit, logit

    errors, most = squares[known].astype(np.float64) + _ROUNDING, tuned.GROSS_ERROR**-2
    count, without, level = len(errors), -errors.sum() / 2, 1.0
    share, ratio, steps = (before.share, before.ratio, _EM_STEPS) if before else (0.01, most, _FIRST_EM_STEPS)
    for step in range(steps + 1):
        odds = logit(share) + math.log(ratio) / 2 + (1 - ratio) * level / 2 * errors
        gross = expit(odds)
        weights = expit(-odds) + gross * ratio
        if step < steps:
            level = count / (weights @ errors) if level_is_free else 1.0
            share = min(max(gross.mean(), 1e-12), tuned.MOST_GROSS_ERRORS)
            ratio = min(gross.sum() / (level * gross @ errors), most)
    evidence = count * math.log1p(-share) + level * without + np.logaddexp(0, odds).sum() - math.log(count)
    if evidence + count * math.log(level) / 2 - without <= (least_gain(count, gross.sum()) if by_far else 0):
        return None
    mean, fit = np.ones_like(squares), gross.sum() * math.log(ratio) / 2
    mean[known] = weights
    return Contamination(mean, fit, fit - level * (weights @ errors) / 2 - evidence, share, ratio)


@dataclass(frozen=True, eq=False)
class Likelihood:
    """The known values, with the offsets and the weights that have been inferred for them.

    Attributes
    ----------
    given : Observations
        The values with neither.
    by_slice : bool
        Whether weights by slice may be used.
    robust : bool or None
        Whether single values are weighted: whenever the bound prefers it, never or, with None, if by far.
    offsets : ndarray, optional
        One for each slice along one mode, if they are inferred. The model fits what they leave.
    slices : mapping
        The weights of the slices, for each mode that has them.
    outliers : Contamination, optional
        The weights of single values.
    """

    given: Observations
    by_slice: bool = False
    robust: bool | None = False
    offsets: Array | None = None
    slices: Mapping[int, Weights] = field(default_factory=dict)
    outliers: Contamination | None = None

    @property
    def weights(self) -> list[Weights]:
        """Each kind of weight in use."""
        return [*self.slices.values(), *filter(None, [self.outliers])]

    @property
    def may_weigh(self) -> bool:
        """True if any kind of weight may be used."""
        return self.by_slice or self.robust is not False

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
        if weigh and self.robust is not False:
            by_far = not (self.robust or self.outliers)
            scaled = squares * given.cast(self.slice_precision)
            new = replace(
                new,
                outliers=contamination(scaled, known, self.outliers, by_far, not given.given_variance),
            )
        squares *= math.prod(given.cast(each.mean) for each in new.weights)
        # The slices are compared with one another, at the level that τ is about to take.
        level = given.count / squares.sum(dtype=float)
        slices = dict(self.slices)
        for mode in range(squares.ndim) if weigh and self.by_slice else ():
            others = tuple(axis for axis in range(squares.ndim) if axis != mode)
            by_far = mode not in slices
            old = slices.pop(mode).mean if mode in slices else 1
            sums = squares.sum(others, float, keepdims=True) / old
            if found := slice_weights(level * sums, known.sum(others, keepdims=True), by_far):
                slices[mode] = found
            squares *= given.cast(np.asarray((found.mean if found else 1) / old))
        return replace(new, slices=slices), float(squares.sum(dtype=float)) / tau

    @cached_property
    def _known(self) -> Mask:
        return self.given.weights == 1
