"""What is shown of a run before its end."""

from dataclasses import dataclass

import numpy as np

from tensorstudio.data.damage import Damaged
from tensorstudio.data.dataset import Array, Dataset, Region
from tensorstudio.data.metrics import quick_score
from tensorstudio.methods.run import Run

_SCORE_LIMIT = 10_000_000  # Values; scoring more would hold the previews back.
_SKETCH_DEPTH, _SKETCH_SHARE = 3, 0.25  # Slices, and the most of the data that it takes; rules of thumb.


@dataclass(frozen=True, eq=False)
class Preview:
    """An estimate so far, with its score if that is known."""

    values: Array
    score: str | None  # As a caption gives it.
    held: bool = False  # All or part of it is an earlier run's picture.


class Previewer:
    """Makes a run's previews, in the run's thread. `box` is the part tried; `scored`: the source is clean."""

    def __init__(self, run: Run, damaged: Damaged, box: Region | None, scored: bool, backdrop: Array | None):
        self._run, self._damaged, self._box, self._scored = run, damaged, box, scored
        self._canvas: Array | None = None
        self._held: tuple[Array, Array] | None = None  # What the run starts from, and what is shown for it.
        if backdrop is not None:
            self._hold(backdrop[box or ()])

    def of_sketch(self, sketch: Run, box: Region) -> "Previewer":
        """Return the previewer of a quick run on a box, whose previews become this one's backdrop."""
        _, backdrop = self._held or self._hold(self._run.estimate())
        previewer = Previewer(sketch, self._damaged, box, False, backdrop)
        previewer._canvas = backdrop
        return previewer

    def so_far(self) -> Preview | None:
        """Return the estimate, with the backdrop wherever the run has not been yet. None if that is all."""
        estimate = self._run.estimate()
        if not self._held:
            return self.of(estimate)
        start, backdrop = self._held
        reached = (estimate != start) & np.isfinite(estimate)
        if not reached.any():
            return None
        return Preview(self._placed(np.where(reached, estimate, backdrop)), None, held=True)

    def of(self, estimate: Array) -> Preview:
        """Return this estimate as it is."""
        scored = self._scored and not self._box and estimate.size <= _SCORE_LIMIT
        score = quick_score(self._damaged.source, estimate) if scored else None
        return Preview(self._placed(estimate), score)

    def _hold(self, backdrop: Array) -> tuple[Array, Array]:
        start, problem = self._run.estimate().copy(), self._run.problem
        due = np.isfinite(backdrop) & (problem.denoise or problem.gaps)
        self._held = start, np.where(due, backdrop, start)
        return self._held

    def _placed(self, estimate: Array) -> Array:
        """Put a box in the input, whose other gaps are then drawn as gaps."""
        if not self._box:
            return estimate
        if self._canvas is None:
            self._canvas = np.where(self._damaged.missing, np.nan, self._damaged.values)
        self._canvas[self._box] = estimate
        return self._canvas


def sketch_box(focus: Region, data: Dataset) -> Region | None:
    """Return the part on screen, a few slices deep, if that is little enough to be worth a run of its own."""
    box = []
    for part, length in zip(focus, data.shape, strict=True):
        start, stop, _ = part.indices(length)
        side = min(max(stop - start, _SKETCH_DEPTH), length)
        first = min(max((start + stop - side) // 2, 0), length - side)
        box.append(slice(first, first + side))
    return tuple(box) if data.values[tuple(box)].size <= _SKETCH_SHARE * data.values.size else None
