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


def cut_into_blocks(shape: Sequence[int], limits: Sequence[int]) -> list[Block]:
    """Cover `shape` with as few equal blocks as fit within `limits`."""
    return [
        Block(tuple(span for span, _ in parts), tuple(ramp for _, ramp in parts))
        for parts in itertools.product(*map(_cut_axis, shape, limits))
    ]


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
