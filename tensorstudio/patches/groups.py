"""Cut groups of patches out of a block, and average them back into one."""

import numpy as np

from tensorstudio.data.dataset import Array
from tensorstudio.numerics import Triple
from tensorstudio.numerics.simd import LANES, broadcast, kernel, load, store
from tensorstudio.patches.search import places


class Patches:
    """Gathers patches of one size from blocks of one shape (depth, y, x, channel), and averages them.

    A patch is named by its corner's flat index into (depth, y, x), and its values are in the block's order.
    """

    def __init__(self, shape: tuple[int, ...], patch: Triple) -> None:
        self.shape, self.patch = shape, patch
        self.run = patch[2] * shape[3]  # The values of one row of a patch lie together.
        self.rows = places((*patch[:2], 1, 1), shape)
        self.total, self.corner_weights = np.zeros(shape, np.float32), np.zeros(shape[:3], np.float32)

    def gather(self, block: Array, members: Array, gains: Array) -> Array:
        """Return (group, member, value) from a contiguous float32 block, each group times its gain."""
        groups = np.empty((*members.shape, len(self.rows) * self.run), np.float32)
        _gather(block.reshape(-1), members * self.shape[3], self.rows, self.run, gains, groups)
        return groups

    def add(self, members: Array, groups: Array, weights: Array, gains: Array) -> None:
        """Add (group, member, value), each group times its gain. It may hold only the first few members."""
        weights = np.full(groups.shape[:2], weights, np.float32)
        _scatter(
            self.total.reshape(-1), self.corner_weights.reshape(-1), members, self.rows, self.run,
            np.ascontiguousarray(groups, np.float32), weights, gains,
        )  # fmt: skip

    def mean(self, otherwise: Array) -> Array:
        """Return the weighted mean of the patches added so far, and `otherwise` where no patch fell."""
        weights = self.corner_weights
        for axis, side in enumerate(self.patch):
            corners = np.moveaxis(weights, axis, 0)
            weights = weights.copy()
            for shift in range(1, side):
                np.moveaxis(weights, axis, 0)[shift:] += corners[:-shift]
        weights = weights[..., None]
        return np.divide(self.total, weights, out=otherwise.astype(np.float32), where=weights > 0)


@kernel
def _gather(block: Array, starts: Array, rows: Array, run: int, gains: Array, groups: Array) -> None:
    at = 0
    for group in range(len(starts)):
        gain = broadcast(gains[group])
        for member in range(starts.shape[1]):
            for x in range(0, run, LANES):
                start = starts[group, member] + x
                for row in range(len(rows)):
                    store(groups, at + row * run + x, run - x, gain * load(block, start + rows[row], run - x))
            at += len(rows) * run


@kernel
def _scatter(
    total: Array, corner_weights: Array, members: Array, rows: Array, run: int,
    groups: Array, weights: Array, gains: Array,
) -> None:  # fmt: skip
    at, channels = 0, len(total) // len(corner_weights)
    for group in range(len(weights)):
        for member in range(weights.shape[1]):
            corner, weight = members[group, member], weights[group, member]
            corner_weights[corner] += weight
            gain = broadcast(weight * gains[group])
            for x in range(0, run, LANES):
                for row in range(len(rows)):
                    to, values = corner * channels + rows[row] + x, load(groups, at + row * run + x, run - x)
                    store(total, to, run - x, load(total, to, run - x) + gain * values)
            at += len(rows) * run
