"""The baseline that fills gaps with the smoothest surface, one plane at a time."""

from collections.abc import Iterator
from functools import partial
from importlib import import_module

import numpy as np

from tensorstudio.baselines.gaps_only import GapsOnly
from tensorstudio.data.dataset import Array, Mask
from tensorstudio.data.result import Report
from tensorstudio.methods.solver import Cost, Steps
from tensorstudio.numerics.pyramid import Level
from tensorstudio.numerics.threads import in_background
from tensorstudio.numerics.tiles import Tile, cut
from tensorstudio.patches.fill.gaps import bridge
from tensorstudio.settings import Settings

# One sparse solve cannot be interrupted, so it has to be small.
_TILE, _MARGIN = (1, 96, 96), (0, 16, 16)
_RIM = 2  # How far the biharmonic stencil reaches.
_SECONDS_A_GAP = 3e-6


class Biharmonic(GapsOnly[Settings]):
    """scikit-image's biharmonic inpainting of each picture, frame or slice, in overlapping windows."""

    def cost(self) -> Cost:
        gaps = np.count_nonzero(~self.problem.observed)
        return Cost(gaps * _SECONDS_A_GAP, 2 * self.problem.values.nbytes)

    def steps(self) -> Steps:
        yield from in_background(partial(import_module, "skimage.restoration.inpaint"))
        observed = self.problem.observed
        together = self.problem.axes[-1] == "c" and all(
            np.array_equal(observed[..., 0], observed[..., channel]) for channel in (1, 2)
        )
        values, known = self._planes(self.values, together), self._planes(observed, together)
        measured = self._planes(self.problem.measured, together)
        filled = np.array(measured.any((-3, -2, -1)) | known.all((-3, -2, -1)))
        iteration = 0
        for number, index in enumerate(np.ndindex(filled.shape)):
            if filled[index]:
                for share in _fill_plane(Level(values[index][None], known[index][None])):
                    iteration += share is not None
                    done = (number + (share or 0)) / filled.size
                    yield None if share is None else Report(iteration=iteration, progress=0.99 * done)
        # A series is bridged in time before space, and no colour is made from another.
        outer = range(filled.ndim - (self.problem.axes[-1] == "c" and not together))
        yield from bridge(values, filled, reversed(outer))
        yield Report(iteration=iteration + 1, progress=1)

    def _planes(self, array: Array, together: bool) -> Array:
        """Return a view (..., y, x, channel), in which the channels share their gaps."""
        first = int(self.problem.kind == "video")
        array = np.atleast_2d(array) if together else np.atleast_2d(array)[..., None]
        return np.moveaxis(array, (first, first + 1), (-3, -2))


def _fill_plane(plane: Level) -> Iterator[float | None]:
    """Fill in place, and yield the share that is done. A hole wider than a window is solved smaller first."""
    tiles = [tile for tile in cut(plane.extent, _TILE, _MARGIN) if not plane.known[tile.core].all()]
    if any(tile.box != tile.core for tile in tiles):
        coarse = yield from in_background(partial(plane.halved, (1, 2)))
        yield from (None for _ in _fill_plane(coarse))
        for core in (tile.core for tile in tiles):
            np.copyto(plane.values[core], np.moveaxis(coarse.enlarged(core), 0, -1), where=~plane.known[core])
            yield None
    # A window is held at its rim by the fill so far, so it joins its neighbours without a step.
    for done, tile in enumerate(tiles, 1):
        values, held = plane.values[tile.box], plane.known[tile.box][..., 0] | _rim(tile, plane.extent)
        values[0] = _inpaint(values[0], held[0])
        yield done / len(tiles)


def _rim(tile: Tile, extent: tuple[int, ...]) -> Mask:
    """Mark the sides along which a window was cut from the plane."""
    rim = np.ones([span.stop - span.start for span in tile.box], bool)
    sides = zip(tile.box, extent, strict=True)
    rim[tuple(slice(_RIM if s.start else 0, -_RIM if s.stop < end else None) for s, end in sides)] = False
    return rim


def _inpaint(values: Array, known: Mask) -> Array:
    from skimage.restoration import inpaint_biharmonic

    return inpaint_biharmonic(values.astype(np.float64), ~known, channel_axis=-1)
