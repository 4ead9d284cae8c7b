"""What the later chunks of a long video show of the holes in an earlier one.

A video is read forwards, and this must be handed backwards. So the surroundings of the holes wait in
temporary files, and each chunk then tells the one before it what that one's last frame hides.
"""

import tempfile
from collections.abc import Iterable, Iterator
from contextlib import closing
from typing import NamedTuple

import numpy as np

from tensorstudio.cli import interruption
from tensorstudio.data.damage import Damaged
from tensorstudio.data.dataset import Array
from tensorstudio.numerics.tiles import around
from tensorstudio.patches.motion import tuned
from tensorstudio.patches.motion.holes import bounds, holes_in

# What may wait at once; each chunk keeps two files open. A chunk sees at least half of either ahead.
_MOST_BYTES, _MOST_CHUNKS = 2 << 30, 64


class Glimpse(NamedTuple):
    """Some pixels (y, x) in the holes of a frame, and their values (pixel, channel)."""

    pixels: Array
    values: Array


class _Waiting(NamedTuple):
    """The box around a chunk's gaps, on disk."""

    corner: Array
    values: Array
    gaps: Array

    def shows(self, frame: int, later: list[Glimpse]) -> list[Glimpse]:
        """Return what this chunk shows of one of its frames, given what `later` ones show of its last."""
        from tensorstudio.patches.motion.following import revealed

        values, gaps, found = np.array(self.values, np.float32), np.array(self.gaps), []
        for glimpse in later:
            pixels = tuple((glimpse.pixels - self.corner).T)
            values[-1][pixels], gaps[-1][pixels] = glimpse.values, False
        with closing(revealed(values, gaps, frame)) as steps:
            for shown in steps:
                interruption.check()
                if shown:
                    found.append(Glimpse(shown[0] + self.corner, shown[1]))
        return found


def glimpses(chunks: Iterable[Damaged], overlap: int) -> Iterator[list[Glimpse]]:
    """Yield, for each chunk but the last, what the later ones show of the holes in its last frame."""
    waiting: list[_Waiting] = []
    for number, chunk in enumerate(chunks):
        interruption.check()
        if not number:
            continue
        if not holes_in(~np.atleast_3d(chunk.missing[overlap - 1])).any():  # Nothing is handed past it.
            yield from [*_handed_back(waiting, overlap), []]
            waiting = []
            continue
        waiting.append(_put_aside(chunk))
        if len(waiting) >= _MOST_CHUNKS or sum(each.values.nbytes for each in waiting) > _MOST_BYTES:
            half = -(-len(waiting) // 2)
            yield from _handed_back(waiting, overlap)[:half]
            del waiting[:half]
    yield from _handed_back(waiting, overlap)


def _handed_back(waiting: list[_Waiting], overlap: int) -> list[list[Glimpse]]:
    found: list[list[Glimpse]] = [[]]
    for chunk in reversed(waiting):
        found.append(chunk.shows(overlap - 1, found[-1]))
    return found[:0:-1]


def _put_aside(chunk: Damaged) -> _Waiting:
    stack = (*chunk.values.shape[:3], -1)
    gaps = chunk.missing.reshape(stack)[..., 0]
    box = around(bounds(np.asarray(gaps.any(0))), [2 * tuned.MARGIN] * 2, gaps.shape[1:]).box
    values = chunk.values.reshape(stack)[:, *box].astype(f"uint{chunk.source.bits}")
    return _Waiting(np.array([span.start for span in box]), _on_disk(values), _on_disk(gaps[:, *box]))


def _on_disk(array: Array) -> Array:
    with tempfile.TemporaryFile() as file:
        np.ascontiguousarray(array).tofile(file)
        return np.memmap(file, array.dtype, "r", shape=array.shape)
