"""Which gaps are wide holes."""

import math

import numpy as np
import scipy

from tensorstudio.data.dataset import Mask
from tensorstudio.numerics.depth import depth_by_chance, depth_in
from tensorstudio.numerics.pyramid import binned
from tensorstudio.numerics.threads import checkpoint
from tensorstudio.numerics.tiles import around
from tensorstudio.patches.texture import tuned

_CELL = 4  # A wide hole covers a whole cell of this side, wherever the cells begin.


def wide_holes(gaps: Mask) -> Mask:
    """Mark the gaps that the smooth fill would blur, without the scratches and specks that touch them."""
    holes, cells, ndimage = np.zeros_like(gaps), _solid_cells(gaps), scipy.ndimage
    if gaps.all() or not cells.any():
        return holes
    wide = max(tuned.WIDE, depth_by_chance(gaps))
    narrow = wide - tuned.WIDE + tuned.NARROW
    square = 2 * math.floor(wide / math.sqrt(gaps.ndim)) + 1  # A wide hole has room for this.
    # Distances are slow to find, so they are found only around the cells.
    for found in ndimage.find_objects(ndimage.label(ndimage.maximum_filter(cells, 3))[0]):
        checkpoint()
        core = tuple(slice(_CELL * span.start, _CELL * span.stop) for span in found)
        box = around(core, [math.ceil(wide)] * gaps.ndim, gaps.shape).box
        if not ndimage.minimum_filter(gaps[box], square, mode="nearest").any():  # Such as a long scratch.
            continue
        depth = depth_in(gaps[box])
        if depth.max() > wide:
            cores = ndimage.binary_propagation(depth > wide, mask=depth > narrow)
            holes[box] |= gaps[box] & ndimage.maximum_filter(cores, 2 * math.ceil(narrow) + 1)
    return holes


def solid_share(gaps: Mask) -> float:
    """Return, quickly, about the share of the places that lie in solid gaps. If 0, no hole is wide."""
    return float(_solid_cells(gaps).mean())


def _solid_cells(gaps: Mask) -> Mask:
    return ~binned(~gaps, range(gaps.ndim), _CELL)  # A sum of booleans says whether any is True.
