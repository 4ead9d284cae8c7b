"""Overlapping blocks, with weights that blend them without seams."""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce

import numpy as np

from tensorstudio.data.dataset import Array, Region

_OVERLAP = 1 / 8


@dataclass(frozen=True, eq=False)
class Block:
    region: Region
    ramps: tuple[Array, ...]  # Along each axis.

    def weights(self) -> Array:
        """Return this block's share of each of its values. Over all blocks the shares add up to 1."""
        return reduce(np.multiply, np.ix_(*self.ramps))


class Canvas:
    """The blended estimate. It starts as a first guess, and each block replaces its share."""

    def __init__(self, first: Array) -> None:
        self._first, self.values = first, first.copy()
        self._open: tuple[Region, Array, Array] | None = None

    def open(self, block: Block) -> None:
        region, weights = block.region, block.weights().astype(self.values.dtype)
        self._open = region, weights, self.values[region] - weights * self._first[region]

    def paint(self, estimate: Array) -> None:
        """Show the open block's latest estimate, in place of any before it."""
        assert self._open
        region, weights, others = self._open
        self.values[region] = others + weights * estimate

    def close(self) -> None:
        self._open = None


def cut_into_blocks(shape: Sequence[int], side: int) -> list[Block]:
    """Cover `shape` with as few equal blocks as can be, none of whose sides is longer than `side`."""
    return [
        Block(tuple(span for span, _ in parts), tuple(ramp for _, ramp in parts))
        for parts in itertools.product(*(_cut_axis(length, side) for length in shape))
    ]


def side_within(shape: Sequence[int], values: float) -> int:
    """Return about the longest side for which a block holds at most so many values."""
    side = max(shape)
    while math.prod(min(length, side) for length in shape) > values:
        side = int(0.97 * side)
    return side


def block_layout(length: int, limit: int) -> tuple[int, int]:
    """Return how many blocks there are along one axis, and their size."""
    if length <= limit:
        return 1, length
    overlap = math.ceil(limit * _OVERLAP)
    count = math.ceil((length - overlap) / (limit - overlap))
    return count, math.ceil((length - overlap) / count) + overlap


def _cut_axis(length: int, limit: int) -> list[tuple[slice, Array]]:
    count, size = block_layout(length, limit)
    spans = [
        slice(start, start + size)
        for start in np.linspace(0, length - size, count).round().astype(int).tolist()
    ]
    tent = np.minimum(np.arange(size), np.arange(size)[::-1]) + 0.5
    cover = np.zeros(length)
    for span in spans:
        cover[span] += tent
    return [(span, tent / cover[span]) for span in spans]
