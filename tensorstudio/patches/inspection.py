"""One group of patches as the user is shown it, whether it was denoised or filled."""

import numpy as np

from tensorstudio.data.dataset import Array
from tensorstudio.data.result import Group
from tensorstudio.numerics import Triple
from tensorstudio.patches.layout import Layout


def cut_out(block: Array, corners: Array, patch: Triple) -> Array:
    """Return the patches (member, depth, y, x, channel) of a block at `corners` (member, 3)."""
    windows = np.lib.stride_tricks.sliding_window_view(block, patch, (0, 1, 2))
    return np.moveaxis(windows[tuple(corners.T)], 1, -1)


def describe_group(
    layout: Layout, corners: Array, given: Array, fitted: Array, rank: float, sigma: float, *volume: int
) -> Group:
    """Return a group with the data's axes.

    `corners` (member, 3) are places in the stack. `given` and `fitted` are shaped as by `cut_out`, and
    `given` is NaN in the gaps. If they are of one volume of a series, `volume` is its index.
    """
    rows = np.where(np.isnan(given), fitted, given).reshape(len(given), -1).astype(np.float64)
    return Group(
        corners=tuple(layout.from_stack(tuple(corner)) + volume for corner in corners),
        size=layout.from_stack(given.shape[1:4]) + (1,) * len(volume),
        given=np.stack([layout.unstack(patch) for patch in given]),
        fitted=np.stack([layout.unstack(patch) for patch in fitted]),
        spectrum=np.linalg.svdvals(rows - rows.mean(0)),
        rank=float(rank),
        noise_sigma=float(sigma),
    )
