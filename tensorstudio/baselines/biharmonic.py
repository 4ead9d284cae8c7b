"""The baseline that fills gaps with the smoothest surface, one plane at a time."""

from functools import cached_property, partial
from importlib import import_module

import numpy as np

from tensorstudio.data.dataset import Array, Mask
from tensorstudio.data.result import Report
from tensorstudio.methods.solver import Cost, Solver, Steps
from tensorstudio.numerics.pyramid import Level, coarse_to_fine
from tensorstudio.numerics.threads import in_background
from tensorstudio.numerics.tiles import Tile, cut
from tensorstudio.numerics.work import Stream
from tensorstudio.patches.fill.gaps import bridge
from tensorstudio.settings import Settings

# One sparse solve cannot be interrupted, so it has to be small.
_TILE, _MARGIN = (96, 96), (16, 16)
_RIM = 2  # How far the biharmonic stencil reaches.
_SECONDS_A_GAP = 3e-6


class Biharmonic(Solver[Settings]):
    """scikit-image's biharmonic inpainting of each picture, frame or slice, in overlapping windows."""

    def cost(self) -> Cost:
        gaps = np.count_nonzero(~self.problem.observed)
        return Cost(gaps * _SECONDS_A_GAP, 2 * self.problem.values.nbytes)

    def estimate(self) -> Array:
        return self._values

    @cached_property
    def _values(self) -> Array:
        return self.problem.first_guess()

    def steps(self) -> Steps:
        yield from in_background(partial(import_module, "skimage.restoration.inpaint"))
        observed = self.problem.observed
        together = self.problem.axes[-1] == "c" and bool((observed == observed[..., :1]).all())
        values, known = self._planes(self._values, together), self._planes(observed, together)
        measured = self._planes(self.problem.measured, together)
        filled = np.array(measured.any((-3, -2, -1)) | known.all((-3, -2, -1)))
        iteration = 0
        for number, index in enumerate(np.ndindex(filled.shape)):
            if filled[index]:
                for share in coarse_to_fine(Level(values[index], known[index]), _axes_to_halve, _fill_plane):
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


def _windows(plane: Level) -> list[Tile]:
    return [tile for tile in cut(plane.known.shape[:2], _TILE, _MARGIN) if not plane.known[tile.core].all()]


def _axes_to_halve(plane: Level) -> tuple[int, ...]:
    """A plane that needs several windows is solved smaller first, since a hole may be wider than one."""
    return (0, 1) if any(tile.box != tile.core for tile in _windows(plane)) else ()


def _fill_plane(plane: Level, *coarser: Level) -> Stream[float]:
    """Fill a plane (y, x, channel) in place, and yield the share that is done."""
    from skimage.restoration import inpaint_biharmonic

    tiles = _windows(plane)
    for tile in tiles if coarser else ():
        np.copyto(plane.values[tile.core], coarser[0].enlarged(tile.core), where=~plane.known[tile.core])
        yield None
    # A window is held at its rim by the fill so far, so it joins its neighbours without a step.
    for done, tile in enumerate(tiles, 1):
        values, held = plane.values[tile.box], plane.known[tile.box][..., 0] | _rim(tile, plane.known.shape)
        values[:] = inpaint_biharmonic(values.astype(np.float64), ~held, channel_axis=-1)
        yield done / len(tiles)


def _rim(tile: Tile, shape: tuple[int, ...]) -> Mask:
    """Mark the sides along which a window was cut from the plane."""
    rim = np.ones([span.stop - span.start for span in tile.box], bool)
    sides = zip(tile.box, shape, strict=False)
    rim[tuple(slice(_RIM if s.start else 0, -_RIM if s.stop < end else None) for s, end in sides)] = False
    return rim
