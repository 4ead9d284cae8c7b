"""The principal components of a series' volumes: which are shared by the whole scan, and which hold noise."""

import math

import numpy as np

from tensorstudio.patches import Array

_FAINT = (
    0.6,
    0.75,
    0.9,
)  # Of the way along the components. The very last may be empty, if a volume is derived.
_FEWEST_REPEATS = 10  # Fewer are averaged, not tested for activation.
_CLIPPED, _CLIPPED_MEAN = 4, 0.9205  # A square is counted up to this, and that is its mean in unit noise.


def faint_components(basis: Array) -> Array:
    """Return a few rows of `basis` that hold little but what the volumes fail to share."""
    return basis[np.unique((len(basis) * np.array(_FAINT)).astype(int))]


def is_repeated(basis: Array) -> bool:
    """Say whether the strongest component is the plain mean of the volumes."""
    return bool(len(basis) >= _FEWEST_REPEATS and abs(basis[0].sum()) > 0.995 * math.sqrt(len(basis)))


def widespread_first(voxels: Array, sigmas: Array) -> tuple[Array, int]:
    """Return the components of (voxel, volume), and how many at their head rise above the noise all over.

    Each voxel counts only so far, so what a few alone do is never among those, however strong it is.
    """
    centred = (voxels - voxels.mean(0)) / sigmas[:, None]
    basis = np.linalg.eigh(centred.T @ centred)[1][:, ::-1].T
    parts = voxels @ basis.T
    spread = (
        np.minimum(np.square((parts - np.median(parts, 0)) / sigmas[:, None]), _CLIPPED).mean(0)
        / _CLIPPED_MEAN
    )
    # By Marchenko and Pastur's law, noise alone spreads the components' variances this far either way.
    chance = 2 * math.sqrt(voxels.shape[1] / len(voxels))
    noise = max(1, spread.min() / max(1 - chance, 0.1))
    widespread = spread > noise * (1.05 + chance)
    widespread[0] = True
    return basis[np.argsort(~widespread, kind="stable")].astype(np.float32), int(widespread.sum())
