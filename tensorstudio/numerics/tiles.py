"""Cut large data into parts that are worked on one by one, and put the results together.

A `Tile` writes only its core, and reads a margin around it. A `Block` overlaps its neighbours, and is blended
with them. That suits a low-rank fit, which would otherwise show a seam.
"""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import reduce
from itertools import pairwise, product

import numpy as np

from tensorstudio.data.dataset import Array
from tensorstudio.numerics import Box

_OVERLAP = 1 / 8  # Of a block's side. A rule of thumb: enough to hide the seams, at little extra work.
_FEWEST_TILES, _SMALL_TILE = 4, 96**2  # To keep the cores busy, unless tiles would be mostly margin.


@dataclass(frozen=True)
class Tile:
    """A part of an array, with a margin around it."""

    core: Box  # What the tile writes.
    box: Box  # What it reads: the core with its margin.

    @property
    def inner(self) -> Box:
        """The core, counted from the box's corner."""
        pairs = zip(self.core, self.box, strict=True)
        return tuple(slice(core.start - box.start, core.stop - box.start) for core, box in pairs)

    @property
    def size(self) -> int:
        """The number of places in the box."""
        return math.prod(span.stop - span.start for span in self.box)


@dataclass(frozen=True, eq=False)
class Block:
    """A part of an array that overlaps its neighbours, with the weights that blend it with them."""

    region: Box
    ramps: tuple[Array, ...]  # The weights along each axis.

    def weights(self) -> Array:
        """Return this block's share of each of its values. Over all blocks the shares add up to 1."""
        return reduce(np.multiply, np.ix_(*self.ramps))


class Canvas:
    """The blend of the blocks' estimates. It starts as a first guess, and each block replaces its share."""

    def __init__(self, first: Array) -> None:
        self._first, self.values = first, first.copy()
        self._open: tuple[Box, Array, Array] | None = None

    def open(self, block: Block) -> None:
        """Make `block` the one that `paint` writes to."""
        region, weights = block.region, block.weights().astype(self.values.dtype)
        self._open = region, weights, self.values[region] - weights * self._first[region]

    def paint(self, estimate: Array) -> None:
        """Blend in the open block's latest estimate, in place of any before it."""
        assert self._open
        region, weights, others = self._open
        self.values[region] = others + weights * estimate

    def close(self) -> None:
        """Free the open block's working arrays."""
        self._open = None


def whole(shape: Sequence[int]) -> Box:
    """Return the box that covers an array of this shape."""
    return tuple(slice(0, length) for length in shape)


def around(core: Box, margin: Sequence[int], shape: Sequence[int]) -> Tile:
    """Return the tile with this core, and as much of the margin as lies within `shape`."""
    spans = zip(core, margin, shape, strict=True)
    return Tile(core, tuple(slice(max(s.start - by, 0), min(s.stop + by, end)) for s, by, end in spans))


def cut(shape: Sequence[int], largest: Sequence[int], margin: Sequence[int] = ()) -> list[Tile]:
    """Cover `shape` with tiles whose cores are of nearly equal size, and none beyond `largest`."""
    counts = [-(-length // side) for length, side in zip(shape, largest, strict=True)]
    edges = [[n * i // count for i in range(count + 1)] for n, count in zip(shape, counts, strict=True)]
    cores = product(*([slice(*pair) for pair in pairwise(along)] for along in edges))
    return [around(core, margin or [0] * len(shape), shape) for core in cores]


def chunks(shape: Sequence[int], values: float) -> list[Box]:
    """Cover `shape` with boxes of at most so many values, so that a long job can pause between them."""
    return [tile.core for tile in cut(shape, [side_within(shape, values)] * len(shape))]


def cut_into_blocks(shape: Sequence[int], side: int) -> list[Block]:
    """Cover `shape` with as few equal blocks as can be, none of whose sides is longer than `side`."""
    return [
        Block(*zip(*parts, strict=True)) for parts in product(*(_cut_axis(length, side) for length in shape))
    ]


def side_within(shape: Sequence[int], values: float, longest: int = 0, step: float = 0.97) -> int:
    """Return about the longest side for which a part of `shape` holds at most so many values.

    The sides that are tried fall by the factor `step`, from the `longest` or else from the shape's own.
    """
    side = longest or max(shape)
    while math.prod(min(length, side) for length in shape) > values:
        side = int(step * side)
    return side


def tile_size(shape: Sequence[int], largest: Sequence[int], places: float) -> list[int]:
    """Halve the `largest` tile until it has at most so many `places`, and `shape` takes several of it."""
    size = list(map(min, largest, shape))
    while max(size) > 16 and (
        math.prod(size) > places
        or (math.prod(size) > _SMALL_TILE and np.ceil(np.divide(shape, size)).prod() < _FEWEST_TILES)
    ):
        size[int(np.argmax(size))] = (max(size) + 1) // 2
    return size


def block_layout(length: int, limit: int) -> tuple[int, int]:
    """Return how many blocks there are along one axis, and their size."""
    if length <= limit:
        return 1, length
    overlap = math.ceil(limit * _OVERLAP)
    count = math.ceil((length - overlap) / (limit - overlap))
    return count, math.ceil((length - overlap) / count) + overlap


def _cut_axis(length: int, limit: int) -> list[tuple[slice, Array]]:
    count, size = block_layout(length, limit)
    starts = np.linspace(0, length - size, count).round().astype(int).tolist()
    spans = [slice(start, start + size) for start in starts]
    tent, cover = np.minimum(np.arange(size), np.arange(size)[::-1]) + 0.5, np.zeros(length)
    for span in spans:
        cover[span] += tent
    return [(span, tent / cover[span]) for span in spans]


def overlaps(tiles: Iterable[Tile], box: Box) -> list[Box]:
    """Return the parts of the tiles' cores that lie in a box."""
    parts = (
        tuple(slice(max(a.start, b.start), min(a.stop, b.stop)) for a, b in zip(tile.core, box, strict=True))
        for tile in tiles
    )
    return [part for part in parts if all(span.start < span.stop for span in part)]


def focus_first(tiles: Sequence[Tile], focus: Callable[[], Box]) -> Iterator[Tile]:
    """Yield the tiles that touch the focus, from its middle outwards, and then the nearest of the rest.

    The focus is asked for before each tile, so the order follows it as it moves.
    """
    spans = np.array([[(span.start, span.stop) for span in tile.core] for tile in tiles]).reshape(-1, 3, 2)
    left = np.ones(len(tiles), bool)
    order: list[int] = []
    last = None
    for _ in tiles:
        if (box := focus()) != last:
            last, seen = box, np.array([(span.start, span.stop) for span in box])
            apart = np.maximum(spans[..., 0] - seen[:, 1], seen[:, 0] - spans[..., 1]) + 1
            off_centre = np.square(spans.sum(-1) - seen.sum(-1)).sum(-1)
            ranking = np.lexsort((off_centre, apart.max(-1).clip(0)))[::-1]
            order = ranking[left[ranking]].tolist()
        left[index := order.pop()] = False
        yield tiles[index]
