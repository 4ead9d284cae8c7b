"""Tiles with a margin, and the order in which to do them."""

import math
from collections.abc import Callable, Generator, Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise, product

import numpy as np

from tensorstudio.numerics import Box, Triple


@dataclass(frozen=True)
class Tile:
    core: Box  # What the tile answers for.
    box: Box  # The core with its margin.

    @property
    def inner(self) -> Box:
        """The core, counted from the box's corner."""
        pairs = zip(self.core, self.box, strict=True)
        return tuple(slice(core.start - box.start, core.stop - box.start) for core, box in pairs)

    @property
    def size(self) -> int:
        return math.prod(span.stop - span.start for span in self.box)


def around(core: Box, margin: Triple, extent: Triple) -> Tile:
    spans = zip(core, margin, extent, strict=True)
    return Tile(core, tuple(slice(max(s.start - by, 0), min(s.stop + by, end)) for s, by, end in spans))


def cut(extent: Triple, largest: Triple, margin: Triple) -> list[Tile]:
    """Cover a stack with cores of nearly equal size, none beyond `largest`."""
    counts = [-(-length // side) for length, side in zip(extent, largest, strict=True)]
    edges = [[n * i // count for i in range(count + 1)] for n, count in zip(extent, counts, strict=True)]
    cores = product(*([slice(*pair) for pair in pairwise(along)] for along in edges))
    return [around(core, margin, extent) for core in cores]


def overlaps(tiles: Iterable[Tile], box: Box) -> list[Box]:
    """Return the parts of the tiles' cores that lie in a box."""
    parts = (
        tuple(slice(max(a.start, b.start), min(a.stop, b.stop)) for a, b in zip(tile.core, box, strict=True))
        for tile in tiles
    )
    return [part for part in parts if all(span.start < span.stop for span in part)]


def focus_first(tiles: Sequence[Tile], focus: Callable[[], Box]) -> Generator[Tile, None, None]:
    """Give out the tiles that touch the focus, from its middle outwards, and then the nearest of the rest.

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
