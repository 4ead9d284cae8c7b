"""Measure how well groups are explained. A group Y has K members as rows of n values, and unit noise."""

import math

import numpy as np

from tensorstudio.numerics.algebra import diagonal, gram, invert, product, transposed
from tensorstudio.patches.denoise.interface import Fit, Groups
from tensorstudio.patches.denoise.mixers import ROUNDING


def survey(groups: Groups) -> Fit:
    """Fit each member from the others, X = TY, and give the group's rank, noise and evidence.

    The centred columns are taken as draws from N(0, C), C = BBᵀ/n + I for the centred pilot B, and
    T = I - C⁻¹. The rank is the effective number of components, trace T; the noise variance is the residual
    over the freedom left; and the evidence is the log density of Y under that model, per value.
    """
    centred, pilot = (each - each.mean(1, keepdims=True) for each in (groups.given, groups.pilot))
    _, members, size = centred.shape
    inverse = gram(transposed(pilot))
    ridges = np.maximum(ROUNDING * diagonal(inverse).sum(1, keepdims=True), size)
    diagonal(inverse)[:] += ridges
    log_determinant = invert(inverse) - members * np.log(ridges[:, 0])
    inverse *= np.float32(size)
    residual = product(inverse, centred)
    rank, freedom = (members - diagonal(inverse).sum(1)).clip(0), max(members - 1, 1)
    variance = np.einsum("gkn,gkn->g", residual, residual) / (size * (freedom - rank).clip(0.5))
    misfit = np.einsum("gkn,gkn->g", residual, centred) / size
    evidence = -0.5 * (math.log(2 * math.pi) + (log_determinant + misfit) / freedom)
    return Fit(
        groups.given - residual, np.ones((len(rank), 1), np.float32), rank, np.sqrt(variance), evidence
    )
