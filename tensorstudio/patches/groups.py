"""Cut groups of patches out of a block, and average them back into one."""

from functools import cached_property

import numpy as np

from tensorstudio.data.dataset import Array
from tensorstudio.numerics import Triple
from tensorstudio.numerics.simd import (
    LANES,
    broadcast,
    broadcast_at,
    kernel,
    load,
    routine,
    scratch,
    store,
    with_room,
)
from tensorstudio.patches.search import places

_ONES = np.ones(LANES, np.float32)


class Patches:
    """Gathers patches of one size from blocks of one shape (depth, y, x, channel), and averages them.

    A patch is named by its corner's flat index into (depth, y, x), and its values are in the block's order.
    """

    def __init__(self, shape: tuple[int, ...], patch: Triple) -> None:
        self.shape, self.patch = shape, patch
        self.run = patch[2] * shape[3]  # The values of one row of a patch lie together.
        self.rows = places((*patch[:2], 1, 1), shape)

    @cached_property
    def total(self) -> Array:
        """The weighted sum of the patches."""
        return scratch(*self.shape)

    @cached_property
    def corner_weights(self) -> Array:
        """The sum of their weights, at their corners."""
        return scratch(*self.shape[:3])

    def gather(self, block: Array, members: Array, gains: Array) -> Array:
        """Return (group, member, value) from a block that is `with_room`, each group times its gain."""
        groups = scratch(*members.shape, len(self.rows) * self.run)
        _gather(block, members, self.rows, self.run, gains, groups)
        return groups

    def add(self, members: Array, groups: Array, weights: Array, gains: Array) -> None:
        """Add (group, member, value), each group times its gain. It may hold only the first few members."""
        weights = np.full(groups.shape[:2], weights, np.float32)
        _scatter(
            self.total, self.corner_weights.reshape(-1), members, self.rows, self.run,
            with_room(groups), weights, gains,
        )  # fmt: skip

    def mean(self, otherwise: Array) -> Array:
        """Return the weighted mean of the patches added so far, and `otherwise` where no patch fell.

        The sums are used up.
        """
        _average(self.total, self.corner_weights, *self.patch, with_room(otherwise))
        return self.total


def fed_back(block: Array, pilot: Array, share: float) -> Array:
    """Return the pilot with a share of what it lacks of the block, as `gather_group` can read it."""
    if share == 1:
        return with_room(block)
    mixed = np.subtract(block, pilot, out=scratch(*block.shape, zeroed=False))
    mixed *= np.float32(share)
    mixed += pilot
    return mixed


@routine
def gather_group(
    block: Array, corners: Array, channels: int, rows: Array, run: int, group: Array, width: int
) -> None:
    """Write the patches as rows of `width`, less than a vector of which is padding, and zero.

    Only whole vectors move, since masks are slow on most processors. So both arrays must be `scratch`.
    """
    for member in range(len(corners)):
        start, to = corners[member] * channels, member * width
        if run <= LANES:
            for row in range(len(rows)):
                store(group, to + row * run, LANES, load(block, start + rows[row], LANES))
        else:
            for row in range(len(rows)):
                for x in range(0, run, LANES):
                    store(group, to + row * run + x, LANES, load(block, start + rows[row] + x, LANES))
        store(group, to + len(rows) * run, LANES, broadcast(0))


@routine
def add_group(
    total: Array, corner_weights: Array, corners: Array, channels: int, rows: Array, run: int,
    group: Array, width: int, weights: Array, gain: float,
) -> None:  # fmt: skip
    """Add the rows of a group, each times its weight and the gain. Both arrays must be `scratch`."""
    for member in range(min(len(weights), len(corners))):
        corner_weights[corners[member]] += weights[member]
    for x in range(0, run, LANES):
        inside = load(_ONES, 0, run - x) * broadcast(gain)
        for member in range(min(len(weights), len(corners))):
            start, at = corners[member] * channels + x, member * width + x
            weight = inside * broadcast_at(weights, member)
            for row in range(len(rows)):
                to, values = start + rows[row], load(group, at + row * run, LANES)
                store(total, to, LANES, load(total, to, LANES) + weight * values)


@kernel
def _gather(block: Array, members: Array, rows: Array, run: int, gains: Array, groups: Array) -> None:
    for index in range(len(members)):
        group = groups[index].reshape(-1)
        gather_group(block, members[index], block.shape[3], rows, run, group, groups.shape[2])
        for at in range(len(group)):
            group[at] *= gains[index]


@kernel
def _scatter(
    total: Array, corner_weights: Array, members: Array, rows: Array, run: int,
    groups: Array, weights: Array, gains: Array,
) -> None:  # fmt: skip
    for index in range(len(weights)):
        add_group(
            total, corner_weights, members[index], total.shape[3], rows, run,
            groups[index].reshape(-1), groups.shape[2], weights[index], np.float32(gains[index]),
        )  # fmt: skip


@kernel
def _average(
    total: Array, corner_weights: Array, depth: int, height: int, width: int, otherwise: Array
) -> None:
    length, channels = total.shape[2:]
    corners, weights = np.empty(width + length + LANES, np.float32), np.empty(length + LANES, np.float32)
    corners[:width] = 0
    for z in range(len(total)):
        for y in range(total.shape[1]):
            # A place has the weights of the corners that lie up to a patch before it.
            for x in range(0, length, LANES):
                column = broadcast(0)
                for plane in range(max(z - depth + 1, 0), z + 1):
                    for row in range(max(y - height + 1, 0), y + 1):
                        at = (plane * total.shape[1] + row) * length + x
                        column = column + load(corner_weights, at, LANES)
                store(corners, width + x, LANES, column)
            for x in range(0, length, LANES):
                weight = broadcast(0)
                for shift in range(1, width + 1):
                    weight = weight + load(corners, x + shift, LANES)
                store(weights, x, LANES, weight)
            for x in range(length):
                if weights[x] > 0:
                    for channel in range(channels):
                        total[z, y, x, channel] /= weights[x]
                else:
                    for channel in range(channels):
                        total[z, y, x, channel] = otherwise[z, y, x, channel]
