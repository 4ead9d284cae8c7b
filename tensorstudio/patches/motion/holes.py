"""Which gaps of a clip are wide enough to be followed, and how they join up from frame to frame."""

import math
from dataclasses import dataclass
from itertools import product

import numpy as np
import scipy

from tensorstudio.data.dataset import Array, Mask
from tensorstudio.data.extent import any_channel
from tensorstudio.numerics import Box
from tensorstudio.numerics.pyramid import binned
from tensorstudio.numerics.threads import checkpoint
from tensorstudio.numerics.tiles import around
from tensorstudio.patches.motion import tuned

_CELL = 16  # Holes are joined on a grid this coarse.
_CHANCE = 1e-3  # That scattered gaps leave a hole anywhere in a frame.


@dataclass(frozen=True, eq=False)
class Area:
    """Adjoining cells of a frame that hold a hole, or holes close together."""

    box: Box
    cells: Mask  # Over the box, which may take in cells of other areas.

    def of(self, holes: Mask) -> Mask:
        """Return the area's own holes among a frame's, over its box."""
        height, width = holes[self.box].shape
        return holes[self.box] & in_pixels(self.cells, _CELL)[:height, :width]


@dataclass(frozen=True, eq=False)
class Track:
    """Holes that lie close in space and time, and so share one estimate of the motion."""

    frames: list[int]  # Consecutive but for lost ones, from some before the first hole to some after.
    windows: list[Box]  # For each frame, where its motion is needed.
    areas: list[list[Area]]  # Those of each frame.


def holes_in(known: Mask) -> Mask:
    """Mark the holes of one frame (y, x, channel): all of it if it is lost, and no scattered or thin gap."""
    gaps = ~any_channel(known)
    if gaps.all() or not gaps.any():
        return gaps
    box = bounds(gaps)
    side = max(tuned.WIDE, _side_by_chance(gaps)) | 1
    cores = scipy.ndimage.minimum_filter(gaps[box], side, mode="constant")
    gaps[box] &= cores.any() and scipy.ndimage.maximum_filter(cores, side + 2 * tuned.FRINGE, mode="constant")
    return gaps


def _side_by_chance(gaps: Mask) -> int:
    """Return the side of a square that is rarely empty if gaps fall as they do beside known pixels."""
    beside = min(
        np.count_nonzero(lined[1:] > lined[:-1]) / (np.count_nonzero(~lined[:-1]) + 1)
        for lined in (gaps, gaps.T)
    )
    return math.ceil(math.sqrt(math.log(_CHANCE / gaps.size) / math.log(beside))) if beside else 0


def bounds(marks: Mask) -> Box:
    """Return the box around the marks of a plane, which has some."""
    hits = (np.flatnonzero(marks.any(axis)) for axis in (1, 0))
    return tuple(slice(int(at[0]), int(at[-1]) + 1) for at in hits)


def tracks(holes: Mask, frames: list[int]) -> list[Track]:
    """Join the holes in these frames of a clip into tracks."""
    extent, cells = holes.shape[1:], []
    for frame in frames:
        checkpoint()
        cells.append(binned(holes[frame], (0, 1), _CELL))
    reach = 2**tuned.SAMPLES // 2  # A pixel's last sample is so many frames after its first.
    labels, _ = scipy.ndimage.label(scipy.ndimage.maximum_filter(np.array(cells), (2 * reach + 1, 3, 3)))
    found = []
    for label, (span, *_) in enumerate(scipy.ndimage.find_objects(labels), 1):
        windows, areas = [], []
        for index in range(span.start, span.stop):
            checkpoint()
            own = labels[index] == label
            windows.append(around(_enlarged(bounds(own)), [tuned.MARGIN - _CELL] * 2, extent).box)
            parts, _ = scipy.ndimage.label(own & cells[index], np.ones((3, 3)))
            boxes = enumerate(scipy.ndimage.find_objects(parts), 1)
            areas.append([Area(_enlarged(box), parts[box] == part) for part, box in boxes])
        found.append(Track(frames[span], windows, areas))
    return found


def in_pixels(cells: Mask, side: int) -> Mask:
    """Return the marks of square cells for each of their pixels."""
    return cells.repeat(side, 0).repeat(side, 1)


def _enlarged(box: Box) -> Box:
    return tuple(slice(span.start * _CELL, span.stop * _CELL) for span in box)


def hole_shares(known: Mask) -> Array:
    """Return roughly the share that holes take of each of some frames, spread evenly over a clip."""
    frames, height, width, _ = known.shape
    rows, columns = np.random.default_rng(0).integers((height, width), size=(400, 2)).T
    chosen, reach = np.arange(0, frames, frames // 64 + 1)[:, None], tuned.WIDE // 2
    shown = np.zeros((len(chosen), len(rows)), bool)
    for down, across in product(range(-reach, reach + 1, 2), repeat=2):
        shown |= known[chosen, (rows + down).clip(0, height - 1), (columns + across).clip(0, width - 1), 0]
    return 1 - shown.mean(1)
