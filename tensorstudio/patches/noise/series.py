"""The principal components of a series' volumes: which are shared by the whole scan, and which hold noise."""

import math

import numpy as np

from numpy.lib.stride_tricks import sliding_window_view

from tensorstudio.patches import Array
from tensorstudio.patches.noise.cells import CELL
from tensorstudio.patches.noise.model import mixed
from tensorstudio.patches.threads import checkpoint

_FAINT = (
    0.6,
    0.75,
    0.9,
)  # Of the way along the components. The very last may be empty, if a volume is derived.
_WINDOW, _MOST_COMPONENTS = 5, 16  # A neighbourhood's side, and how many of the faintest are looked at there.
_DERIVED = 0.1  # A component this much fainter than most has no noise: some volume was made from the others.
_FEWEST_REPEATS = 10  # Fewer are averaged, not tested for activation.
_CLIPPED, _CLIPPED_MEAN = 4, 0.9205  # A square is counted up to this, and that is its mean in unit noise.


def faint_components(basis: Array) -> Array:
    """Return a few rows of `basis` that hold little but what the volumes fail to share."""
    return basis[np.unique((len(basis) * np.array(_FAINT)).astype(int))]


def local_variance(stack: Array, basis: Array, grid: tuple[Array, ...]) -> Array:
    """Return the variance of the noise around each place of a grid, from what the volumes there fail to share.

    In a small neighbourhood the signal has few components, and the noise's eigenvalues follow Marchenko and
    Pastur's law: their span is 4σ²√(m/n) for m of them from n voxels. The noise is the most eigenvalues whose
    mean is such a σ² (Veraart and others, 2016).
    """
    energy = np.square(mixed(stack[::3, ::3, ::3] - stack[::3, ::3, ::3].mean((0, 1, 2)), basis.T)).mean(
        (0, 1, 2)
    )
    rows = basis[energy > _DERIVED * np.quantile(energy, 0.25)][-_MOST_COMPONENTS:]
    planes = np.stack([mixed(plane, rows.T) for plane in stack])
    depth = min(_WINDOW, len(stack))
    window = (depth, *[min(math.isqrt(_WINDOW**3 // depth), CELL + 1)] * 2)
    windows = sliding_window_view(planes, window, (0, 1, 2))
    zs, ys, xs = (
        (centres.astype(int) - side // 2).clip(0, room - 1)
        for centres, side, room in zip(grid, window, windows.shape, strict=False)
    )
    counts, voxels = np.arange(1, len(rows) + 1), math.prod(window) - 1
    freedom = voxels - counts[::-1] + 1  # Each component of the signal uses up one voxel.
    variances = []
    for z in zs:
        checkpoint()
        groups = windows[z][np.ix_(ys, xs)].reshape(len(ys), len(xs), len(rows), -1).astype(np.float64)
        groups -= groups.mean(-1, keepdims=True)
        eigenvalues = np.linalg.eigvalsh(groups @ groups.swapaxes(-1, -2))
        by_mean = eigenvalues.cumsum(-1) / (counts * freedom)
        by_span = (eigenvalues - eigenvalues[..., :1]) / (4 * np.sqrt(counts * freedom))
        noise = ((by_span <= by_mean) * counts).argmax(-1)
        variances.append(np.take_along_axis(by_mean, noise[..., None], -1)[..., 0])
    return np.array(variances).clip(0)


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
