"""Fill a stack: its wide holes on smaller copies first, then block by block where the gaps are."""

from collections.abc import Callable
from contextlib import closing
from functools import partial
from typing import NamedTuple

import numpy as np

from tensorstudio.data.dataset import Array
from tensorstudio.numerics import Box
from tensorstudio.numerics.pyramid import Level, coarse_to_fine
from tensorstudio.numerics.threads import in_background
from tensorstudio.numerics.tiles import Tile, around, focus_first
from tensorstudio.numerics.work import Stream
from tensorstudio.patches.fill import tuned
from tensorstudio.patches.fill.completion import Completion, PassFindings
from tensorstudio.patches.fill.gaps import Statistics, any_channel, gap_tiles
from tensorstudio.patches.fill.plan import FillPlan
from tensorstudio.patches.fill.smooth import planar, smooth_fill

_BLUR_REACH = (3, 3, 3)


class Filled(NamedTuple):
    """A tile's core, planar, after its smooth fill or after a pass."""

    tile: Tile
    values: Array
    progress: float = 0
    findings: PassFindings | None = None
    variance: Array | None = None  # After the last pass.


def fill_stack(
    stack: Level, plan: FillPlan, statistics: Statistics, focus: Callable[[], Box]
) -> Stream[Filled]:
    """Yield ever better fills of the tiles that hold gaps. `stack` is only read."""

    def fill(level: Level, *coarser: Level) -> Stream[Filled]:
        if not coarser:
            return
        steps = _fill_level(level, coarser, plan, statistics, focus if level is stack else None)
        with closing(steps):
            for filled in steps:
                if filled and level is not stack:
                    level.values[filled.tile.core] = np.moveaxis(filled.values, 0, -1)
                yield filled

    return coarse_to_fine(stack, partial(axes_to_halve, in_time=plan.treated_as == "video"), fill)


def axes_to_halve(level: Level, in_time: bool) -> list[int]:
    """Return the axes along which to halve a stack: none once it has no gaps.

    A clip with missing frames is shortened first, since its other frames say more than a blur would.
    """
    if level.known.all():
        return []
    if in_time and not level.known.any((1, 2, 3)).all():
        return [0]
    return [axis for axis in range(3) if level.known.shape[axis] > 1]


def _fill_level(
    level: Level,
    coarser: tuple[Level, ...],
    plan: FillPlan,
    statistics: Statistics,
    focus: Callable[[], Box] | None,
) -> Stream[Filled]:
    """Fill one level, the `coarser` ones being done. Only the finest has a `focus`."""
    extent = level.known.shape[:3]
    colour = plan.treated_as != "volume"  # A scan's channels are volumes, whose contrasts may differ at will.
    largest, margin = tuned.BLOCKS[plan.treated_as]
    tiles = yield from in_background(partial(gap_tiles, level.known, largest, margin))
    for tile in tiles:
        near = around(tile.core, _BLUR_REACH, extent)
        yield Filled(tile, smooth_fill(level, coarser[0], near.box, colour)[:, *near.inner])
    if not focus and (len(coarser) < 3 or max(extent) < tuned.SMALLEST_LEVEL):
        return
    total, done = sum(level.known[tile.core].size for tile in tiles), 0
    for tile in focus_first(tiles, focus) if focus else tiles:
        # On a smaller copy, patches are worth their cost only in holes that survive two more halvings.
        gaps = ~level.known[tile.box] if focus else coarser[1].gaps_over(level, tile.box)
        wanted = _near_core(tile, any_channel(gaps), margin)
        size = level.known[tile.core].size
        if wanted.any():
            known = planar(level.known[tile.box])
            start = smooth_fill(level, coarser[0], tile.box, colour)
            yield None
            block = Completion(start, known, plan.passes(known), statistics)
            yield from _refine(block, tile, wanted, done / total, (done + size) / total)
        done += size


def _refine(block: Completion, tile: Tile, wanted: Array, before: float, after: float) -> Stream[Filled]:
    """Run a block's passes. The level's progress goes from `before` to `after` meanwhile."""
    left = np.linspace(before, after, len(block.passes) + 1).tolist()[1:]
    with closing(block.run(wanted)) as steps:
        for findings in steps:
            if findings:
                progress = left.pop(0)
                variance = None if left else block.variance(tile.inner)
                yield Filled(tile, block.estimate(tile.inner), progress, findings, variance)
            else:
                yield None


def _near_core(tile: Tile, gaps: Array, margin: tuple[int, ...]) -> Array:
    """Keep the gaps in the core and the inner third of its margin. The rest is only searched."""
    near = around(tile.inner, tuple(side // 3 for side in margin), gaps.shape).box
    wanted = np.zeros_like(gaps)
    wanted[near] = gaps[near]
    return wanted
