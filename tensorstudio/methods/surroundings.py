"""The error of a fill in a hole of a picture, judged by the known pixels around it.

A picture has room for only a few held-out holes, and they may all land on sky when the real one lies on
rock. But what a hole hides is much like its surroundings, and the deeper in, the wider those are.
"""

import numpy as np
import scipy

from tensorstudio.data.dataset import Array, Mask
from tensorstudio.methods.problem import Problem
from tensorstudio.numerics.depth import depth_by_chance, depth_in
from tensorstudio.numerics.pyramid import binned, doubled
from tensorstudio.numerics.work import Work

# These kept 95% coverage at a good interval score, among the few tried on 60 holes of 12 to 44 pixels
# in the main set of docs/benchmarks.md, for `nonlocal` and the three models alike.
_FALL = 2**4  # A pixel at twice the distance counts so many times less.
_SCALE = 0.85  # A fill does a little better than a neighbour picked at random.
_RAMP = 4  # Once a hole is so many pixels deeper than chance, this has taken over from the calibrated map.


def deepen(std: Array, estimate: Array, problem: Problem) -> Work[None]:
    """In the holes, replace `std` by how far the estimate is from the known pixels around it."""
    values, measured, gaps, std, estimate = map(
        np.atleast_3d, (problem.values, problem.measured, problem.gaps, std, estimate)
    )
    holes = np.asarray(gaps.all(-1))
    depth = scipy.ndimage.maximum_filter(depth_in(holes), 3 * _RAMP + 1)  # A hole's rim goes with the hole.
    share = holes * ((depth - depth_by_chance(holes)) / _RAMP).clip(0, 1)
    deep = share > 0
    for channel in range(values.shape[-1]) if deep.any() else ():
        yield
        mean, variance = moments_around(values[..., channel], measured[..., channel], deep)
        error = _SCALE * np.sqrt(variance + (estimate[..., channel][deep] - mean) ** 2)
        std[..., channel][deep] += share[deep] * (error - std[..., channel][deep])


def moments_around(values: Array, known: Mask, wanted: Mask) -> tuple[Array, Array]:
    """Return the mean and variance of the known values, weighted by distance⁻⁴ from each wanted place."""
    centre = values.mean(where=known, dtype=np.float64)
    centred, sums = (values - centre) * known, []
    for power in (known.astype(np.float64), centred, centred**2):
        levels = [binned(power, (0, 1), 2)]
        while max(levels[-1].shape) > 1:
            levels.append(binned(levels[-1], (0, 1), 2) / _FALL)
        total = np.zeros((1, 1))
        for level in reversed(levels):
            total = doubled(total, level.shape) + scipy.ndimage.gaussian_filter(level, 0.8, mode="constant")
        sums.append(
            scipy.ndimage.map_coordinates(total, np.argwhere(wanted).T / 2 - 0.25, order=1, mode="nearest")
        )
    mean = sums[1] / sums[0]
    return centre + mean, (sums[2] / sums[0] - mean**2).clip(0)
