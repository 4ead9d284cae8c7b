"""Priors for columns that vary smoothly along an ordered axis.

A prior gives the cosine of frequency ω the precision ((ω − ω₀)² + κ²)ᵖ. With ω₀ = 0 that is the matrix
(DᵀD + κ²I)ᵖ, D being first differences; other centres suit columns that ripple. All are scaled to
determinant 1, so that the best for a column is the one that penalises it least.
"""

import itertools
from functools import lru_cache

import numpy as np
from numpy.typing import DTypeLike

from tensorstudio.data.dataset import Array
from tensorstudio.numerics.multilinear import leading_vectors
from tensorstudio.numerics.transforms import cosines

# About 300 priors, evenly spread in the logs of their centres and widths.
_CENTRES = (0, *np.geomspace(0.03, 1.5, 12))
_WIDTHS = np.geomspace(0.01, 2, 8)
_POWERS = (1, 2, 4)
CHOICES = len(_CENTRES) * len(_WIDTHS) * len(_POWERS)
_RANGE = 1e6  # Of one prior's precisions; it keeps products of factors within float32.


@lru_cache(24)
def cosine_basis(size: int, dtype: DTypeLike = np.float64, power: int = 1) -> Array:
    """Return the eigenvectors of DᵀD as columns, slowest first, each entry raised to `power`."""
    return np.ascontiguousarray(cosines(size, np.float64).T ** power, dtype)


@lru_cache(8)
def spectra(size: int) -> Array:
    """Return the eigenvalues of each prior that a column may choose, one prior a column."""
    frequency = 2 * np.sin(np.pi / 2 * np.arange(size) / size)[:, None]
    centre, width, power = np.array(list(itertools.product(_CENTRES, _WIDTHS, _POWERS))).T
    variances = ((frequency - centre) ** 2 + width**2) ** -power
    logs = -np.log(variances / variances.max(0) + 1 / _RANGE)
    return np.exp(logs - logs.mean(0))


def best_spectra(second_moments: Array) -> Array:
    """Return the spectrum that maximises the bound for each column of cosine coefficients."""
    choices = spectra(len(second_moments))
    penalties = second_moments.reshape(len(choices), -1).T @ choices
    return choices.take(penalties.argmin(1), 1).reshape(second_moments.shape)


def starting_basis(unfolding: Array, count: int, smooth: bool) -> Array:
    """Return orthonormal columns that span most of an unfolding.

    Given room for enough of them, cosines are the better start: the prior all but predicts them, so the
    bound keeps many that it would not pay for as singular vectors.
    """
    size = len(unfolding)
    if smooth and size >= 16 and 3 * count >= size:
        return cosine_basis(size)[:, :count]
    return leading_vectors(unfolding, count)
