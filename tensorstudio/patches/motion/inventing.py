"""What no frame shows: made up once, in a key frame, and carried along with the camera."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
import scipy

from tensorstudio.data.dataset import Array, Mask
from tensorstudio.numerics import Box
from tensorstudio.numerics.rough_fill import rough_fill
from tensorstudio.numerics.threads import checkpoint, in_background
from tensorstudio.numerics.tiles import around
from tensorstudio.numerics.work import Stream, Work
from tensorstudio.patches.motion import tuned
from tensorstudio.patches.motion.clip import Clip
from tensorstudio.patches.motion.hole import Hole
from tensorstudio.patches.motion.holes import Area
from tensorstudio.patches.motion.paths import Paths

PictureFill = Callable[[int, Box, Mask], Work[Array]]
"""Given a frame, a box in it and the frame's gaps, returns the box filled as a picture."""


@dataclass(eq=False)
class Unseen:
    """The part of a hole that no frame shows, and what the keys have brought it so far."""

    index: int  # Of its frame in the track.
    area: Area  # The hole's.
    chosen: Array  # Which of the hole's pixels it is,
    pixels: Array  # and their places.

    def __post_init__(self) -> None:
        self.weights = np.zeros(len(self.pixels), np.float32)
        self.served = np.zeros(len(self.pixels), bool)
        self.need = self._need()

    def serve(self, which: Array) -> None:
        """Note that these pixels need no other key."""
        self.served[which] = True
        self.need = self._need()

    def _need(self) -> int:
        """Return the number of pixels that lack a key, if they are more than a sliver."""
        left = self.pixels[~self.served]
        if not len(left):
            return 0
        marks, _ = _marked(left)
        return len(left) * bool(scipy.ndimage.minimum_filter(marks, tuned.SLIVER + 1, mode="constant").any())


class Inventor:
    """Fills what is unseen in one track."""

    def __init__(self, clip: Clip, camera: Paths, parts: list[Unseen], fill: PictureFill) -> None:
        self.clip, self.camera, self.fill = clip, camera, fill
        self.parts: dict[int, list[Unseen]] = {}
        for part in sorted(parts, key=lambda each: each.index):
            self.parts.setdefault(part.index, []).append(part)

    def steps(self) -> Stream[float]:
        """Make a key of the frame that lacks most, until none lacks much. Yield the share that is done."""
        total = sum(map(self._need, self.parts))
        while total and self._need(key := max(self.parts, key=lambda index: self._urgency(index))):
            yield from self._make_key(key)
            for way in (-1, 1):
                yield from in_background(partial(self._carry, key, way))
            yield 1 - sum(map(self._need, self.parts)) / total
        for index in self.parts:
            yield from self._close_slivers(index)

    def _need(self, index: int) -> int:
        return sum(part.need for part in self.parts.get(index, ()))

    def _urgency(self, index: int) -> tuple[bool, int]:
        """Prefer the middle of a run of frames in need, from where a key serves both ways."""
        near = range(index - tuned.KEY_SPAN, index + tuned.KEY_SPAN + 1)
        return self._need(index) > 0, sum(map(self._need, near)) + self._need(index)

    def _make_key(self, index: int) -> Work[None]:
        frame, parts = self.camera.frames[index], self.parts[index]
        pixels = np.concatenate([part.pixels[~part.served] for part in parts])
        marks, core = _marked(pixels)
        gaps = self._blank(index)
        gaps[core] |= marks
        self.clip.values[frame][core][marks] = (yield from self.fill(frame, core, gaps))[marks]
        for part in parts:
            self.clip.blank[frame][tuple(part.pixels.T)] = False
            part.weights[~part.served] = 1
            part.serve(np.arange(len(part.pixels)))

    def _blank(self, index: int) -> Mask:
        return self.clip.blank[self.camera.frames[index]].copy()

    def _carry(self, key: int, way: int) -> None:
        """Blend the key into the frames on one side, for as long as it fits them."""
        hidden, misses = self._blank(key), 0
        for index in sorted((each for each in self.parts if way * (each - key) > 0), key=lambda i: way * i):
            fits = [self._bring(key, hidden, part) for part in self.parts[index]]
            misses = 0 if any(fits) else misses + 1
            if misses > tuned.KEY_SPAN:
                return

    def _bring(self, key: int, hidden: Mask, part: Unseen) -> bool:
        """Blend the key into one part. Return True if it fits there."""
        checkpoint()
        frame, spans = self.camera.frames[part.index], abs(part.index - key) / tuned.KEY_SPAN
        hole = Hole(self.clip, frame, part.area)
        points = hole.nodes.copy()
        self.camera.move(points, part.index, key)
        fit = hole.fit(self.camera.frames[key], points, hidden)
        shown, values, _ = hole.take(fit, part.chosen)
        shown = np.searchsorted(part.chosen, shown)
        fits = bool(len(shown)) and (spans <= 1 or fit.mismatch < tuned.MISMATCH)
        # The weight falls smoothly with distance and with mismatch, so that one key fades into the next.
        weight = 1 / (1 + spans**2) / (1 + (spans * fit.mismatch / tuned.MISMATCH) ** 4)
        place = tuple(part.pixels[shown].T)
        part.weights[shown] += weight
        before = self.clip.scaled(self.clip.values[frame][place])
        self.clip.write(frame, place, before + (values - before) * (weight / part.weights[shown, None]))
        if fits:
            part.serve(shown)
        return fits

    def _close_slivers(self, index: int) -> Work[None]:
        frame = self.camera.frames[index]
        for part in self.parts[index]:
            self.clip.blank[frame][tuple(part.pixels.T)] = False
            if part.weights.all():
                continue
            marks, core = _marked(part.pixels[part.weights == 0])
            tile = around(core, [tuned.RIM] * 2, self.clip.extent)
            values = self.clip.scaled(self.clip.values[frame][tile.box])
            known = np.ones_like(values)
            known[tile.inner][marks] = 0
            if known.any():
                filled = yield from rough_fill(values * known, known, (0, 1))
                self.clip.write(frame, tuple(part.pixels[part.weights == 0].T), filled[tile.inner][marks])


def _marked(pixels: Array) -> tuple[Mask, Box]:
    """Return the marks of some pixels within the box around them, and that box."""
    first, last = pixels.min(0), pixels.max(0)
    marks = np.zeros(last - first + 1, bool)
    marks[tuple((pixels - first).T)] = True
    return marks, tuple(map(slice, first.tolist(), (last + 1).tolist()))
