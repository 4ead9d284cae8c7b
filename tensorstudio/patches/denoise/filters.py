"""The denoising filters. A group Y has K members as rows of n values, and noise of variance 1.

`noise_scale` scales the noise variance that a filter assumes.
"""

import math
from functools import cache, reduce

import numpy as np

from tensorstudio.data.dataset import Array
from tensorstudio.numerics.algebra import diagonal, gram, invert, product, transposed
from tensorstudio.numerics.transforms import cosines, haar
from tensorstudio.patches.denoise import tuned
from tensorstudio.patches.denoise.interface import Fit, Groups

_ROUNDING = 1e-5  # No ridge is less than this share of its matrix's trace, which float32 can still invert.


def low_rank(groups: Groups, noise_scale: float) -> Fit:
    """Keep the principal components that stand above the noise. It needs no pilot.

    Noise alone gives YYᵀ eigenvalues up to c = (√K + √n)². T = I - c (YYᵀ + cI)⁻¹ maps those
    below one half and the others above, and T ← 3T² - 2T³ drives them on to 0 and 1. That is
    a truncated SVD with a soft edge, for the price of a few products.
    """
    centred, mean = _centred(groups.given)
    _, members, size = centred.shape
    edge = noise_scale * (math.sqrt(members) + math.sqrt(size)) ** 2
    keep, _ = _shrinker(gram(transposed(centred) if members < size else centred), edge)
    for _ in range(tuned.SHARPENINGS):
        square = product(keep, keep)
        keep *= -2
        diagonal(keep)[:] += 3
        keep = product(square, keep)
    if members < size:
        values, weights = product(keep, centred), _row_weights(keep)
    else:
        values, weights = product(centred, keep), _group_weights(keep)
    values += mean
    return Fit(values, weights)


def shrink_core(groups: Groups, noise_scale: float) -> Fit:
    """Shrink the group's Tucker core in fixed bases, by b²/(b² + 1) where b is the pilot's entry."""
    across = haar(groups.given.shape[1])[None]
    within, back = _patch_basis(groups.shape)
    gains = product(product(across, groups.pilot), within)
    gains *= gains
    gains /= gains + np.float32(noise_scale)
    gains[:, 0, : groups.shape[3]] = 1  # The mean, so that the result does not depend on where zero is.
    core = product(product(across, groups.given), within)
    core *= gains
    weights = 1 / np.einsum("gkn,gkn->g", gains, gains)
    return Fit(product(across, product(core, back), transpose_left=True), weights[:, None])


def mix_members(groups: Groups, noise_scale: float) -> Fit:
    """Rebuild each member from the others: the Gaussian posterior mean along the group's first mode.

    X = TY, with T = I - n (BBᵀ + nI)⁻¹ for the centred pilot B.
    """
    mixer, _ = _member_shrinker(groups, noise_scale)
    weights = _row_weights(mixer)
    centred, mean = _centred(groups.given)
    values = product(mixer, centred)
    values += mean
    return Fit(values, weights)


def mix_pixels(groups: Groups, noise_scale: float) -> Fit:
    """Rebuild each value from the rest of its patch: the same posterior mean along the other mode."""
    centred, mean = _centred(groups.given)
    mixer, _ = _shrinker(gram(_centred(groups.pilot)[0]), noise_scale * centred.shape[1])
    values = product(centred, mixer)
    values += mean
    return Fit(values, _group_weights(mixer))


def shrink_to_zero(groups: Groups, noise_scale: float) -> Fit:
    """The Gaussian posterior mean for members whose mean is zero too: X = Y - Y (BᵀB/K + I)⁻¹.

    Nothing is borrowed from the group's mean, so what some of its members share cannot leak into the others.
    """
    _, members, size = groups.given.shape
    if members < size:  # The same map, by the smaller matrix.
        values = product(_shrinker(gram(transposed(groups.pilot)), noise_scale * members)[0], groups.given)
    else:
        values = product(groups.given, _shrinker(gram(groups.pilot), noise_scale * members)[0])
    return Fit(values, np.ones((len(values), 1), np.float32))


def survey(groups: Groups, noise_scale: float) -> Fit:
    """Fit as `mix_members` does, and say how well the group is explained.

    The centred columns are taken as draws from N(0, C), C = BBᵀ/n + I. The rank is the effective
    number of components, trace T; the noise variance is the residual over the freedom left; and
    the evidence is the log density of Y under that model, per value.
    """
    centred, mean = _centred(groups.given)
    _, members, size = centred.shape
    mixer, log_determinant = _member_shrinker(groups, noise_scale)
    values = product(mixer, centred)
    residual = centred - values  # C⁻¹Y
    rank, freedom = diagonal(mixer).sum(1).clip(0), max(members - 1, 1)
    variance = np.einsum("gkn,gkn->g", residual, residual) / (size * (freedom - rank).clip(0.5))
    misfit = np.einsum("gkn,gkn->g", residual, centred) / size
    evidence = -0.5 * (math.log(2 * math.pi) + (log_determinant + misfit) / freedom)
    return Fit(values + mean, _row_weights(mixer), rank, np.sqrt(variance), evidence)


def _centred(groups: Array) -> tuple[Array, Array]:
    members = groups.shape[1]
    mean = product(np.full((1, 1, members), 1 / members, np.float32), groups)
    return groups - mean, mean


def _shrinker(grams: Array, ridge: float) -> tuple[Array, Array]:
    """Turn each G into T = I - (G/ridge + I)⁻¹, and return it with log det(G/ridge + I)."""
    entries = diagonal(grams)
    ridges = np.maximum(_ROUNDING * entries.sum(1, keepdims=True), ridge)
    entries += ridges
    log_determinant = invert(grams) - grams.shape[1] * np.log(ridges[:, 0])
    grams *= np.float32(-ridge)
    entries += 1
    return grams, log_determinant


def _member_shrinker(groups: Groups, noise_scale: float) -> tuple[Array, Array]:
    return _shrinker(gram(transposed(_centred(groups.pilot)[0])), noise_scale * groups.pilot.shape[2])


def _row_weights(mixer: Array) -> Array:
    """Return the inverse of the noise variance that each member keeps."""
    return 1 / (np.einsum("gij,gij->gi", mixer, mixer) + np.float32(1 / mixer.shape[1]))


def _group_weights(mixer: Array) -> Array:
    return 1 / (1 + diagonal(mixer).sum(1, keepdims=True).clip(0))


@cache
def _patch_basis(shape: tuple[int, ...]) -> tuple[Array, Array]:
    """Return the matrices that take a patch's values to their cosines, channel by channel, and back."""
    basis = reduce(np.kron, [*map(cosines, shape[:3]), np.eye(shape[3], dtype=np.float32)])
    return basis.T.copy()[None], basis[None]
