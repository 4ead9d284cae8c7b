"""The noise in a stack with gaps, which may have no whole patch to measure it on.

Then the known values nearest to a place are taken as a smooth Gaussian process plus noise. Its strength
differs from place to place and the noise does not, so the likeliest noise level is well defined.
"""

import math

import numpy as np
import scipy

from tensorstudio.data.dataset import Array
from tensorstudio.numerics import Triple
from tensorstudio.numerics.threads import all_in_threads
from tensorstudio.numerics.tiles import Tile, cut
from tensorstudio.patches.noise import tuned
from tensorstudio.patches.noise.law import RicianLaw

_STRENGTHS = np.geomspace(1e-5, 1e3, 17)
_TILE = 4, 256, 256  # Only those with gaps are worked on.


def with_local_means(values: Array, known: Array) -> Array:
    """Return a stack with the mean of the known neighbours in each gap, so that cells can span a few.

    The `values` are zero in the gaps.
    """
    result = values.copy()
    usual = values.sum(dtype=float) / np.count_nonzero(known)  # For a gap with no known neighbour.

    def fill(tile: Tile) -> None:
        seen = known[tile.box]
        if not seen.all():
            sums = scipy.ndimage.uniform_filter(np.array([values[tile.box] * seen, seen]), 3, axes=(2, 3))
            total, weight = sums[:, *tile.inner]
            means = np.where(weight > 0.05, total / weight.clip(0.05), usual)
            np.copyto(result[tile.core], means, where=~seen[tile.inner])

    all_in_threads(fill, cut(values.shape[:3], _TILE, (0, 1, 1)))
    return result


def white_sigma(values: Array, known: Array, places: int, magnitudes: bool = False) -> float:
    """Return the sigma in a stack, measured around so many places. That of `magnitudes` is Rician."""
    offsets, samples = _neighbourhoods(values, known, places)
    if len(samples) < 8:
        return 0.0
    same = offsets[3, :, None] == offsets[3, ..., None]
    kernel = smooth_kernel(offsets, tuned.GAP_LENGTH, tuned.GAP_CHANNEL_CORRELATION)
    # Each channel's mean is unknown, so it is projected out, and marked by the eigenvalue -1.
    means = same / same.sum(-1, keepdims=True)
    centring = np.eye(tuned.GAP_VALUES) - means
    smoothness, bases = np.linalg.eigh(centring @ kernel @ centring - means)
    free = smoothness > -0.5
    energies = np.square((samples[:, None] - samples[:, None] @ means) @ bases)[:, 0] * free
    if not (unit := np.median(energies.sum(1) / free.sum(1))) > 0:
        return 0.0
    sigma = _likeliest(energies / unit, smoothness, free) * unit**0.5
    # In the dark a magnitude varies less, by an amount that sigma sets.
    for _ in range(3 if magnitudes else 0):
        std = RicianLaw().std(samples.mean(1, keepdims=True), sigma)
        sigma = _likeliest(energies / std**2 / unit, smoothness, free) * unit**0.5
    return float(sigma)


def smooth_kernel(points: Array, length: float, correlation: float) -> Array:
    """Return the correlations (..., point, point) of a smooth signal at `points` (4, ..., point) of a stack.

    It is Matérn-3/2 with this `length` in space, times the `correlation` between different channels.
    """
    apart = points[..., None] - points[..., None, :]
    distance = math.sqrt(3) * (np.sqrt(np.square(apart[:3]).sum(0)) / length)
    return (1 + distance) * np.exp(-distance) * np.where(apart[3], correlation, 1)


def _neighbourhoods(values: Array, known: Array, places: int) -> tuple[Array, Array]:
    """Return the offsets (4, place, value) and the values of the known entries nearest to random places."""
    rng, count = np.random.default_rng(0), tuned.GAP_VALUES
    share = known[tuple(rng.integers(known.shape, size=(1000, 4)).T)].mean()
    window = _window(known.shape, 2 * count / max(share, 0.03))
    offsets = np.indices(window).reshape(4, -1)
    off_centre = np.square(offsets[:3] - offsets[:3].mean(1, keepdims=True) + 0.1).sum(0)
    offsets = offsets[:, np.argsort(off_centre, kind="stable")]
    corners = rng.integers(np.subtract(known.shape, window) + 1, size=(3 * places, 4)).T
    seen = known[tuple(corners[..., None] + offsets[:, None])]
    enough = seen.sum(1) >= count
    nearest = np.nonzero(seen[enough] & (seen[enough].cumsum(1) <= count))[1].reshape(-1, count)
    samples = values[tuple(corners[:, enough, None] + offsets[:, nearest])].astype(np.float64)
    # A masked background, or a part clipped to black or white, has lost its noise.
    clipped = (samples == samples.min(initial=np.inf)) | (samples == samples.max(initial=-np.inf))
    alive = (clipped.mean(1) < 0.1) & (np.ptp(samples, axis=1) > 0)
    if np.count_nonzero(alive) < len(alive) / 20:
        alive[:] = False
    return offsets[:, nearest[alive][:places]], samples[alive][:places]


def _window(shape: tuple[int, ...], size: float) -> Triple:
    """Return the smallest cube, cut to the stack, that holds `size` values."""
    side = 2
    while np.prod(window := (*np.minimum(side, shape[:3]), shape[3])) < size and side < max(shape):
        side += 1
    return window


def _likeliest(energies: Array, smoothness: Array, free: Array) -> float:
    """Return the sigma under which the energies (place, component) are likeliest, whatever the strengths."""
    signal = (_STRENGTHS[:, None, None] * smoothness.clip(0)).astype(np.float32)
    energies = energies.clip(max=1e12).astype(np.float32)

    def misfit(sigma: float) -> float:
        variances = signal + np.float32(sigma**2)
        each = (np.log(variances) * free + energies / variances).sum(-1) / 2
        best = each.min(0)
        likelihood = np.exp(best - each)
        shares = np.full(len(signal), 1 / len(signal), np.float32)
        for _ in range(10):  # EM for how common each strength is.
            shares *= likelihood @ (1 / (shares @ likelihood)) / len(best)
        return float((best - np.log(shares @ likelihood)).sum())

    sigma, step = 0.04, 6.0
    misfits = {sigma: misfit(sigma)}
    for _ in range(8):
        misfits |= {trial: misfit(trial) for trial in (sigma / step, sigma * step)}
        sigma, step = min(misfits, key=misfits.__getitem__), step**0.5
    return sigma
