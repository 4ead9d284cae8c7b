"""Fill a stack: its wide holes on smaller copies first, then block by block where the gaps are."""

from collections.abc import Callable, Generator
from contextlib import closing
from functools import partial
from typing import NamedTuple

import numpy as np

from tensorstudio.numerics import Array, Box
from tensorstudio.numerics.pyramid import Level, planar, pyramid, smooth_fill
from tensorstudio.numerics.threads import in_background
from tensorstudio.numerics.tiles import Tile, around, focus_first
from tensorstudio.patches.fill.completion import Completion, PassFindings
from tensorstudio.patches.fill.gaps import Statistics, any_channel, gap_tiles
from tensorstudio.patches.fill.plan import FillPlan

# A family's largest block, and the margin in which its patches find their matches.
_BLOCKS = {
    "picture": ((1, 384, 384), (0, 24, 24)),
    "video": ((32, 128, 192), (8, 12, 12)),
    "volume": ((64, 80, 96), (6, 6, 9)),
}
_BLUR_REACH = (3, 3, 3)
_SMALLEST = 24  # A level shorter than this has no similar patches to offer.


class Filled(NamedTuple):
    """A tile's core, planar, after its smooth fill or after a pass."""

    tile: Tile
    values: Array
    progress: float = 0
    findings: PassFindings | None = None
    doubt: Array | None = None  # After the last pass.


def fill_stack(
    stack: Level, plan: FillPlan, statistics: Statistics, focus: Callable[[], Box]
) -> Generator[Filled | None, None, None]:
    """Yield ever better fills of the tiles that hold gaps, and None while at work. `stack` is only read."""
    levels = yield from in_background(partial(pyramid, stack, plan.family == "video"))
    for depth in reversed(range(len(levels) - 1)):
        with closing(_fill_level(levels[depth:], plan, statistics, None if depth else focus)) as steps:
            for filled in steps:
                if depth and filled:
                    levels[depth].values[filled.tile.core] = np.moveaxis(filled.values, 0, -1)
                yield None if depth else filled


def _fill_level(
    levels: list[Level], plan: FillPlan, statistics: Statistics, focus: Callable[[], Box] | None
) -> Generator[Filled | None, None, None]:
    """Fill the first of `levels`, the rest being done. Only the finest has a `focus`."""
    level, coarser = levels[:2]
    colour = plan.family != "volume"  # A scan's channels are volumes, whose contrasts may differ at will.
    tiles = yield from in_background(partial(gap_tiles, level.known, *_BLOCKS[plan.family]))
    for tile in tiles:
        near = around(tile.core, _BLUR_REACH, level.extent)
        yield Filled(tile, smooth_fill(level, coarser, near.box, colour)[:, *near.inner])
    if not focus and (len(levels) < 4 or max(level.extent) < _SMALLEST):
        return
    total, done = sum(level.known[tile.core].size for tile in tiles), 0
    for tile in focus_first(tiles, focus) if focus else tiles:
        # On a smaller copy, patches are worth their cost only in holes that survive two more halvings.
        gaps = ~level.known[tile.box] if focus else levels[2].covers(tile.box, [coarser])
        wanted = _near_core(tile, any_channel(gaps), _BLOCKS[plan.family][1])
        size = level.known[tile.core].size
        if wanted.any():
            known = planar(level.known[tile.box])
            start = smooth_fill(level, coarser, tile.box, colour)
            yield None
            block = Completion(start, known, plan.passes(known), statistics)
            yield from _refine(block, tile, wanted, done / total, (done + size) / total)
        done += size


def _refine(
    block: Completion, tile: Tile, wanted: Array, before: float, after: float
) -> Generator[Filled | None, None, None]:
    """`before` and `after` are the level's progress at this block's two ends."""
    left = np.linspace(before, after, len(block.passes) + 1).tolist()[1:]
    with closing(block.run(wanted)) as steps:
        for findings in steps:
            if findings:
                progress = left.pop(0)
                doubt = None if left else block.doubt(tile.inner)
                yield Filled(tile, block.estimate(tile.inner), progress, findings, doubt)
            else:
                yield None


def _near_core(tile: Tile, gaps: Array, margin: tuple[int, ...]) -> Array:
    """Keep the gaps in the core and the inner third of its margin. The rest is only searched."""
    near = around(tile.inner, tuple(side // 3 for side in margin), gaps.shape).box
    wanted = np.zeros_like(gaps)
    wanted[near] = gaps[near]
    return wanted
