"""Overrule the inferred noise with a given sigma, or with a flat patch that holds nothing but noise."""

from dataclasses import replace

import numpy as np

from tensorstudio.data.dataset import Array
from tensorstudio.numerics import Box
from tensorstudio.numerics.transforms import cosines
from tensorstudio.patches.noise import tuned
from tensorstudio.patches.noise.cells import RINGS
from tensorstudio.patches.noise.law import GaussianLaw, Law, PoissonLaw, RicianLaw
from tensorstudio.patches.noise.level import NoiseLevel
from tensorstudio.patches.noise.model import FREQUENCIES, Noise, mixed, rings


def with_sigma(noise: Noise, sigma: float) -> Noise:
    """Return noise of the same spectrum whose standard deviation is `sigma` everywhere."""
    spectra = noise.spectra / noise.unit if noise.unit else np.ones_like(noise.spectra)
    law = _with_level(noise.law)
    return replace(noise, spectra=sigma * spectra, level=NoiseLevel(), law=law, typical_level=1)


def from_patch(noise: Noise, stack: Array, box: Box) -> Noise:
    """Return the noise that a flat `box` of the stack holds. Its level varies from there as was inferred."""
    law, patch = _with_level(noise.law), stack[box].astype(np.float64)
    level = float(np.sqrt(np.square(noise.level.at(patch, box)).mean()))
    # The patch may have been drawn in any plane.
    planes = mixed(patch, noise.basis.T).transpose(*np.argsort(patch.shape[:3], kind="stable"), 3)
    planes = np.moveaxis(planes, 3, 0)[noise.widespread if noise.widespread != patch.shape[3] else 0 :]
    energy = np.square(cosines(planes.shape[2]) @ _untilted(planes) @ cosines(planes.shape[3]).T).mean(1)
    energy = energy.mean(0, keepdims=True) if noise.widespread else energy
    ring = rings(*planes.shape[2:]).clip(max=RINGS[-1])
    weights = (1.5 - abs(ring - RINGS[:, None, None])).clip(0, 1)
    weights[:, :2, :2] = 0  # The mean and the tilt.
    counts = weights.sum((1, 2))
    present, weights, counts = RINGS[counts > 0], weights[counts > 0], counts[counts > 0]
    spectra = np.einsum("cyx,ryx->cr", energy, weights) / counts
    white = np.c_[np.average(spectra, 1, counts)]
    flat = abs(spectra - white) <= tuned.WHITE_ERRORS * white * np.sqrt(2 / counts / planes.shape[1])
    spectra = np.where(flat.all(1, keepdims=True), white, spectra)
    spectra = np.sqrt([np.interp(FREQUENCIES, present, each) for each in spectra])
    narrowed = sigma = replace(noise, spectra=spectra).unit
    for _ in range(4 if narrowed else 0):  # Undo the law's narrowing, which depends on the answer.
        sigma = narrowed / max(float(law.std(patch.mean((0, 1, 2)), np.array(sigma)).mean()), 0.5)
    return replace(noise, spectra=spectra * (sigma / narrowed if narrowed else 0) / level, law=law)


def _untilted(planes: Array) -> Array:
    """Take the best flat ramp from each plane (..., y, x)."""
    y, x = np.indices(planes.shape[-2:]).reshape(2, -1)
    ramps, rows = np.linalg.qr(np.c_[np.ones(len(y)), y, x])[0], planes.reshape(*planes.shape[:-2], -1)
    return (rows - rows @ ramps @ ramps.T).reshape(planes.shape)


def _with_level(law: Law) -> GaussianLaw | RicianLaw:
    """Return the law to use with a given level. That of counts fixes the level itself, so it gives way."""
    return GaussianLaw() if isinstance(law, PoissonLaw) else law
