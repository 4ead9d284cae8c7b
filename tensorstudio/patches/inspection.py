"""What the user is shown of the groups, whether they were denoised or filled: reports, and single groups."""

import numpy as np

from tensorstudio.data.dataset import Array
from tensorstudio.data.result import Group, Report
from tensorstudio.numerics import Triple
from tensorstudio.patches.layout import Layout


def group_report(
    iteration: int, progress: float, sigma: float | None, ranks: Array, evidence: float | None
) -> Report:
    """Return the report on some groups, of which there may be none. It gives three percentiles of `ranks`."""
    return Report(
        iteration=iteration,
        progress=progress,
        noise_precision=sigma**-2 if sigma else None,
        evidence=evidence,
        group_ranks=tuple(np.percentile(ranks, (10, 50, 90)).tolist()) if ranks.size else None,
    )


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
