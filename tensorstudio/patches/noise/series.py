"""The principal components of a series' volumes: which are shared by the whole scan, and which hold noise."""

import math

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from tensorstudio.data.dataset import Array
from tensorstudio.numerics.threads import all_in_threads
from tensorstudio.patches.noise import tuned
from tensorstudio.patches.noise.cells import CELL

_CLIPPED, _CLIPPED_MEAN = 4, 0.9205  # A square is counted up to this, and that is its mean in unit noise.


def faint_components(basis: Array, voxels: Array) -> Array:
    """Return the last rows of `basis`: those that hold least of the signal of (voxel, volume)."""
    variances = (voxels @ basis.T).var(0)
    rows = basis[variances >= tuned.DERIVED_COMPONENT * np.quantile(variances, 0.25)]
    return rows[-tuned.FAINT_COMPONENTS :] if len(rows) >= tuned.MANY_VOLUMES else rows[len(rows) // 2 :]


def local_variance(planes: Array, grid: tuple[Array, ...]) -> Array:
    """Return the noise's variance around each place of a grid, from what the volumes there fail to share.

    In a small neighbourhood the signal has few components, and the noise's eigenvalues follow Marchenko and
    Pastur's law: their span is 4σ²√(m/n) for m of them from n voxels. The noise is the most eigenvalues whose
    mean is such a σ² (Veraart and others, 2016).
    """
    depth, components = min(tuned.SERIES_WINDOW, len(planes)), planes.shape[3]
    window = (depth, *[min(math.isqrt(tuned.SERIES_WINDOW**3 // depth), CELL + 1)] * 2)
    windows = sliding_window_view(planes, window, (0, 1, 2))
    zs, ys, xs = (
        (centres.astype(int) - side // 2).clip(0, room - 1)
        for centres, side, room in zip(grid, window, windows.shape, strict=False)
    )
    counts, voxels = np.arange(1, components + 1), math.prod(window) - 1
    freedom = voxels - counts[::-1] + 1  # Each component of the signal uses up one voxel.

    def in_plane(z: int) -> Array:
        groups = windows[z][np.ix_(ys, xs)].reshape(len(ys), len(xs), components, -1).astype(np.float64)
        groups -= groups.mean(-1, keepdims=True)
        eigenvalues = np.linalg.eigvalsh(groups @ groups.swapaxes(-1, -2))
        by_mean = eigenvalues.cumsum(-1) / (counts * freedom)
        by_span = (eigenvalues - eigenvalues[..., :1]) / (4 * np.sqrt(counts * freedom))
        noise = ((by_span <= by_mean) * counts).argmax(-1)
        return np.take_along_axis(by_mean, noise[..., None], -1)[..., 0]

    return np.array(all_in_threads(in_plane, zs)).clip(0)


def is_repeated(basis: Array) -> bool:
    """Say whether the strongest component is the plain mean of the volumes."""
    return bool(len(basis) >= tuned.FEWEST_REPEATS and abs(basis[0].sum()) > 0.995 * math.sqrt(len(basis)))


def widespread_first(voxels: Array, sigmas: Array) -> tuple[Array, int]:
    """Return the components of (voxel, volume), and how many at their head rise above the noise all over.

    Each voxel's square is clipped, so a component that only a few voxels hold never counts, however strong.
    """
    centred = (voxels - voxels.mean(0)) / sigmas[:, None]
    basis = np.linalg.eigh(centred.T @ centred)[1][:, ::-1].T
    parts = voxels @ basis.T
    squares = np.square((parts - np.median(parts, 0)) / sigmas[:, None])
    variance = np.minimum(squares, _CLIPPED).mean(0) / _CLIPPED_MEAN
    # By Marchenko and Pastur's law, noise alone spreads the components' variances this far either way.
    chance = 2 * math.sqrt(voxels.shape[1] / len(voxels))
    noise_variance = max(1, variance.min() / max(1 - chance, 0.1))
    widespread = variance > noise_variance * (1.05 + chance)
    widespread[0] = True
    return basis[np.argsort(~widespread, kind="stable")].astype(np.float32), int(widespread.sum())
