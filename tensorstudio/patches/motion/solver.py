"""The filling stage of `nonlocal` for a clip."""

from contextlib import closing
from dataclasses import replace
from functools import partial
from importlib import import_module
from typing import Any

import numpy as np
import scipy

from tensorstudio.data.dataset import Array, Mask
from tensorstudio.data.extent import any_channel
from tensorstudio.data.result import Report
from tensorstudio.methods.problem import Problem
from tensorstudio.methods.solver import Cost, Solver, Steps, Watch
from tensorstudio.numerics import Box
from tensorstudio.numerics.pyramid import binned
from tensorstudio.numerics.threads import checkpoint, in_background
from tensorstudio.numerics.tiles import Tile, around, whole
from tensorstudio.numerics.work import Stream, Work, mapped
from tensorstudio.patches.fill.bundles import Bundle
from tensorstudio.patches.fill.gaps import gap_tiles, touched_share
from tensorstudio.patches.fill.record import FillPosterior, Place
from tensorstudio.patches.fill.solver import Filling
from tensorstudio.patches.fill.tuned import BLOCKS
from tensorstudio.patches.motion import tuned
from tensorstudio.patches.motion.holes import hole_shares, holes_in, in_pixels
from tensorstudio.patches.settings import NonLocalSettings

# For the forecast, on two cores: a frame with holes, a pixel of a hole, and one of a lost frame.
_SECONDS = 0.02, 2.5e-6, 1e-6
_BYTES_A_PIXEL = 800  # Of the holes of one frame, while two threads gather them.
_FOLLOWING = 0.85  # The share of the holes' progress that is made before the seams are mended.
_CELL, _CELLS_NEAR = 8, (9, 3, 3)  # What the patches of a thin gap may touch.


class ClipFilling(Filling):
    """Fills scattered and thin gaps with patches, and then holes and lost frames by following the motion.

    `pictures` is the method that makes up what no frame shows.
    """

    def __init__(
        self,
        problem: Problem,
        settings: NonLocalSettings,
        watch: Watch,
        pictures: type[Solver[NonLocalSettings]],
    ) -> None:
        super().__init__(problem, settings, watch)
        self._pictures, self._made_texture = pictures, False
        self._variances: list[tuple[Place, Array]] = []

    def cost(self) -> Cost:
        patches, motion = super().cost(), self._motion_cost()
        return Cost(patches.seconds + motion.seconds, patches.bytes + motion.bytes)

    def _touched_share(self) -> float:
        """Count frame by frame, as in one tall picture, so that lost frames add nothing."""
        return touched_share(self.known.reshape(1, -1, *self.known.shape[2:]))

    def _motion_cost(self) -> Cost:
        shares, (frames, height, width) = hole_shares(self.known), self.layout.extent
        lost, (a_frame, a_pixel, a_lost_pixel) = shares == 1, _SECONDS
        each = np.where(lost, a_lost_pixel, a_pixel) * shares * height * width + a_frame * (shares > 0)
        return Cost(frames * each.mean(), (_BYTES_A_PIXEL * shares.max() + 5 * frames) * height * width)

    def steps(self) -> Steps:
        holes, thin = yield from in_background(self._sort_gaps)
        if not holes.any():
            yield from super().steps()
            return
        _, statistics = yield from in_background(
            partial(self._measure, Bundle(tuple(range(self.layout.channels))))
        )
        before = 1 - self._motion_cost().seconds / self.cost().seconds if thin.any() else 0.0
        if thin.any():
            yield from mapped(
                lambda r: replace(r, progress=before * r.progress), self._fill_thin(holes, thin)
            )
        yield from in_background(partial(import_module, "tensorstudio.patches.motion.following"))
        from tensorstudio.patches.motion.clip import Clip
        from tensorstudio.patches.motion.following import Following

        clip = Clip(self.layout.stack(self._estimate), holes, statistics, holes.copy())
        following = Following(clip, self._fill_picture)
        self._variances, share = following.variances, (1 - before) * _FOLLOWING
        yield from mapped(lambda done: self._report(before + share * done), following.steps())
        self.textured = following.invented * self.layout.channels * self._made_texture
        yield from mapped(
            lambda done: self._report(1 - (1 - before - share) * (1 - done)), self._mend(following.seams)
        )
        yield self._report(1)

    def posterior(self) -> FillPosterior:
        return replace(super().posterior(), followed=tuple(self._variances))

    def _report(self, progress: float) -> Report:
        return Report(iteration=0, progress=progress)

    def _sort_gaps(self) -> tuple[Mask, Mask]:
        """Return the holes, and the cells that hold other gaps."""
        holes, thin = np.zeros(self.layout.extent, bool), []
        for frame, known in enumerate(self.known):
            checkpoint()
            holes[frame] = holes_in(known)
            thin.append(binned(any_channel(~known) > holes[frame], (0, 1), _CELL))
        return holes, np.array(thin)

    def _fill_thin(self, holes: Mask, thin: Mask) -> Steps:
        """Let the patches fill the other gaps. A hole that is out of their reach passes for known."""
        given, known, (height, width) = self.given, self.known, holes.shape[1:]
        near, passing = scipy.ndimage.maximum_filter(thin, _CELLS_NEAR), known.copy()
        for frame, cells in enumerate(near):
            passing[frame][holes[frame] > in_pixels(cells, _CELL)[:height, :width]] = True
            yield None
        self.given, self.known = self.layout.stack(self._estimate), passing
        try:
            yield from super().steps()
        finally:
            self.given, self.known = given, known

    def _mend(self, seams: Mask) -> Stream[float]:
        """Let the patches join what was followed to the rim, where the two do not fit. Yield the progress."""
        tiles = yield from in_background(lambda: gap_tiles(~seams[..., None], *BLOCKS["video"]))
        for number, tile in enumerate(tiles):
            solver = yield from self._solved(Filling, tile.box, seams[tile.box], effort="fast")
            self.layout.stack(self._estimate)[tile.core] = self.layout.stack(solver.estimate())[tile.inner]
            yield number / len(tiles)

    def _fill_picture(self, frame: int, box: Box, gaps: Mask) -> Work[Array]:
        reach = max(tuned.CONTEXT, *(span.stop - span.start for span in box))
        tile, source = around(box, (reach, reach), gaps.shape), self.problem.texture_source
        if source is not None:  # It may have been painted in any frame, and lie anywhere.
            tile, source = Tile(box, whole(gaps.shape)), np.asarray(source.any(0))[None]
        region = (slice(frame, frame + 1), *tile.box)
        solver = yield from self._solved(self._pictures, region, gaps[tile.box][None], source)
        self._made_texture |= solver.textured > 0
        return self.layout.stack(solver.estimate())[0][tile.inner]

    def _solved(
        self,
        method: type[Solver[NonLocalSettings]],
        region: Box,
        gaps: Mask,
        source: Mask | None = None,
        **settings: Any,
    ) -> Work[Solver[NonLocalSettings]]:
        """Run a method on a region of the estimate so far, with these gaps."""
        values = self.layout.stack(self._estimate)[region]
        known = np.broadcast_to(~gaps[..., None], values.shape).copy()
        values, known = (self.layout.unstack(each) for each in (values * known, known))
        problem = Problem(
            values, known, "video", self.problem.axes, False, self.problem.seed, texture_source=source
        )
        solver = method(problem, replace(self.settings, noise_sigma=self.noise_sigma, **settings), Watch())
        with closing(solver.steps()) as steps:
            yield from (None for _ in steps)
        return solver
