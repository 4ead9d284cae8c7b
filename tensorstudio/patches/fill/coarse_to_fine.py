"""Fill a stack: its wide holes on smaller copies first, then block by block where the gaps are."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from tensorstudio.data.dataset import Array
from tensorstudio.data.extent import any_channel
from tensorstudio.numerics import Box
from tensorstudio.numerics.pyramid import Level, coarse_to_fine
from tensorstudio.numerics.threads import in_background, in_threads, side_by_side
from tensorstudio.numerics.tiles import Tile, around, focus_first
from tensorstudio.numerics.work import Stream, mapped
from tensorstudio.patches.fill import tuned
from tensorstudio.patches.fill.completion import Completion
from tensorstudio.patches.fill.gaps import gap_tiles
from tensorstudio.patches.fill.plan import FillPlan, PassFindings
from tensorstudio.patches.fill.record import FillRecord
from tensorstudio.patches.fill.smooth import planar, smooth_fill

_BLUR_REACH = (3, 3, 3)
_BLOCKS_AT_ONCE = 2  # Each shares its groups out among all cores, and the other uses them between its passes.


class _Passed(NamedTuple):
    """A block after one more pass."""

    share: float  # Of its passes.
    estimate: Array
    findings: PassFindings
    variance: Array | None  # After the last pass over the stack itself.


@dataclass(frozen=True)
class StackFill:
    """Fills the gaps of one stack, which it only reads."""

    stack: Level
    plan: FillPlan
    record: FillRecord  # Takes the finished blocks.
    focus: Callable[[], Box]  # Returns the part to do first.
    write: Callable[[Box, Array], None]  # Takes ever better planar fills of boxes of the stack.

    def steps(self) -> Stream[tuple[float, PassFindings]]:
        """Yield the progress and the findings after each pass over a block of the stack itself."""
        in_time = self.plan.treated_as == "video"
        return coarse_to_fine(self.stack, partial(axes_to_halve, in_time=in_time), self._fill_level)

    def _fill_level(self, level: Level, *coarser: Level) -> Stream[tuple[float, PassFindings]]:
        finest, extent = level is self.stack, level.known.shape[:3]
        colour = self.plan.treated_as != "volume"  # The contrasts of a scan's volumes may differ at will.
        largest, margin = tuned.BLOCKS[self.plan.treated_as]
        tiles = yield from in_background(partial(gap_tiles, level.known, largest, margin))

        def smooth(tile: Tile) -> Array:
            near = around(tile.core, _BLUR_REACH, extent)
            return smooth_fill(level, coarser[0], near.box, colour)[:, *near.inner]

        yield from mapped(lambda ended: self._write(level, *ended), in_threads(smooth, tiles))
        if not finest and (len(coarser) < 3 or max(extent) < tuned.SMALLEST_LEVEL):
            return
        total, done = sum(level.known[tile.core].size for tile in tiles), 0

        def passes(tile: Tile) -> Stream[_Passed]:
            # On a smaller copy, patches are worth their cost only in holes that survive two more halvings.
            gaps = ~level.known[tile.box] if finest else coarser[1].gaps_over(level, tile.box)
            if not (wanted := _near_core(tile, any_channel(gaps), margin)).any():
                return
            known, start = planar(level.known[tile.box]), smooth_fill(level, coarser[0], tile.box, colour)
            yield None
            block = Completion(start, known, self.plan.passes(known), self.record.statistics)
            marks, count = block.marks(wanted), len(block.passes)
            for number in range(count):
                findings = yield from block.run_pass(number, marks)
                variance = block.variance(tile.inner) if finest and number == count - 1 else None
                yield _Passed((number + 1) / count, block.estimate(tile.inner), findings, variance)

        def take(news: tuple[Tile, _Passed | None]) -> tuple[float, PassFindings] | None:
            nonlocal done
            (tile, passed), size = news, level.known[news[0].core].size
            if not passed:
                done += size
                return None
            self._write(level, tile, passed.estimate)
            if passed.variance is not None:
                self.record.blocks.append((tile, passed.findings, passed.variance))
            return (done + size * passed.share) / total, passed.findings

        order = focus_first(tiles, self.focus) if finest else tiles
        yield from mapped(take, side_by_side(passes, order, _BLOCKS_AT_ONCE))

    def _write(self, level: Level, tile: Tile, values: Array) -> None:
        if level is self.stack:
            self.write(tile.core, values)
        else:  # Other blocks are reading the known values.
            np.copyto(level.values[tile.core], np.moveaxis(values, 0, -1), where=~level.known[tile.core])


def axes_to_halve(level: Level, in_time: bool) -> list[int]:
    """Return the axes along which to halve a stack: none once it has no gaps.

    A clip with missing frames is shortened first, since its other frames say more than a blur would.
    """
    if level.known.all():
        return []
    if in_time and not level.known.any((1, 2, 3)).all():
        return [0]
    return [axis for axis in range(3) if level.known.shape[axis] > 1]


def _near_core(tile: Tile, gaps: Array, margin: tuple[int, ...]) -> Array:
    """Keep the gaps in the core and the inner third of its margin. The rest is only searched."""
    near = around(tile.inner, tuple(side // 3 for side in margin), gaps.shape).box
    wanted = np.zeros_like(gaps)
    wanted[near] = gaps[near]
    return wanted
