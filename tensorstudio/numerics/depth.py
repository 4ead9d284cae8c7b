"""How deep a place lies in a gap, and whether scattered gaps would explain that."""

import math

import numpy as np
import scipy

from tensorstudio.data.dataset import Array, Mask

_CHANCE = 1e-3  # That scattered gaps leave a deeper hole anywhere in the data. A rule of thumb.


def depth_in(gaps: Mask) -> Array:
    """Return each place's distance from the nearest one that is no gap."""
    return scipy.ndimage.distance_transform_edt(gaps)


def depth_by_chance(gaps: Mask) -> float:
    """Return the depth that the widest hole would stay under, if the gaps were all scattered.

    The share of gaps beside known places is that of the scattered ones, and next to nothing for solid holes.
    """
    share = np.count_nonzero(gaps[..., 1:] & ~gaps[..., :-1]) / (np.count_nonzero(~gaps) + 1)
    area = math.log(_CHANCE / gaps.size) / math.log(share) if share else 0
    return (area / (math.pi / 4)) ** (1 / gaps.ndim)  # In a corner, a quarter of a disc is enough.
