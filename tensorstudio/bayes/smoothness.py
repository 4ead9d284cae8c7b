"""Priors for columns that vary smoothly along an ordered axis.

Each has the precision matrix (κ² I + DᵀD)ᵖ, D being first differences. All are diagonal in the cosine
basis, and are scaled to determinant 1, so that the best for a column is the one that penalises it least.
"""

from functools import lru_cache

import numpy as np

from tensorstudio.bayes.multilinear import Array

_CUTOFFS = np.geomspace(0.01, 2, 14)
_POWERS = (1, 2)


@lru_cache(16)
def cosine_basis(size: int) -> Array:
    """Return the eigenvectors of DᵀD as columns, slowest first."""
    basis = np.cos(np.pi / size * np.outer(np.arange(size) + 0.5, np.arange(size)))
    return basis / np.linalg.norm(basis, axis=0)


@lru_cache(16)
def spectra(size: int) -> Array:
    """Return the eigenvalues of each prior that a column may choose, one prior a column."""
    roughness = (2 * np.sin(np.pi / 2 * np.arange(size) / size)) ** 2
    logs = np.hstack([power * np.log(roughness[:, None] + _CUTOFFS**2) for power in _POWERS])
    return np.exp(logs - logs.mean(0))


def best_spectra(second_moments: Array) -> Array:
    """Return the spectrum that maximises the bound for each column of cosine coefficients."""
    choices = spectra(len(second_moments))
    penalties = choices.T @ second_moments.reshape(len(choices), -1)
    return choices[:, penalties.argmin(0)].reshape(second_moments.shape)
