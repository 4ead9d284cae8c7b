"""A lost frame, from the frames on both sides: at each place, the motion on which they agree."""

import math
from collections.abc import Sequence

import numpy as np

from tensorstudio.data.dataset import Array
from tensorstudio.numerics.simd import kernel
from tensorstudio.numerics.threads import checkpoint
from tensorstudio.numerics.tiles import whole
from tensorstudio.patches.motion import tuned
from tensorstudio.patches.motion.clip import Clip
from tensorstudio.patches.motion.flow import PATCH, STEP, optical_flow
from tensorstudio.patches.motion.sampling import resample

_CANDIDATES = 12  # The most motions that are tried at a node.
_ALIKE = 0.4  # Pixels between the two frames, within which two motions count as one.
_BAND = 1500  # Nodes between two chances to stop.


class Bridge:
    """The motion across a run of lost frames.

    `frames` are the two that lie before it and the two after, in order. The outer ones tell what is being
    covered or uncovered; one that the shot lacks repeats the inner one.
    """

    def __init__(self, clip: Clip, frames: Sequence[int]) -> None:
        self.clip, self.frames = clip, np.array(frames)
        self.greys = np.array([clip.brightness(frame, whole(clip.extent)) for frame in frames])
        _, before, after, _ = self.greys
        self.greys -= np.median((self.greys - before)[:, ::4, ::4], (1, 2), keepdims=True)  # Flicker.
        search = tuned.SEARCH["lost frame"]
        onwards = optical_flow(before, after, search)
        self.flows, self.camera = (
            (onwards.shifts, -optical_flow(after, before, search).shifts),
            onwards.of_camera(),
        )

    def frame(self, frame: int) -> tuple[Array, Array]:
        """Return a frame in between, and its variance."""
        clip, times = self.clip, (self.frames - frame) / (self.frames[2] - self.frames[1])
        rows, columns, _ = self.flows[0].shape
        motions, counts = np.empty((rows, columns, _CANDIDATES, 2)), np.ones((rows, columns), np.int64)
        motions[:, :, 0] = self.camera.shifts
        for spread in (0, 1):
            for flow, time in zip(self.flows, times[1:3], strict=True):
                for when in (time, 0.0):  # What moves here by then, and what was here at either end.
                    checkpoint()
                    _propose(flow, when, spread, motions, counts)
        sums = np.zeros((*clip.extent, clip.values.shape[-1] + 2))
        nothing, (low, _, unit, _) = np.zeros(clip.extent, bool), clip.statistics
        pair = clip.values[self.frames[1]], clip.values[self.frames[2]]
        for band in np.array_split(np.arange(rows), -(-counts.size // _BAND)):
            checkpoint()
            _paint(
                *pair,
                nothing,
                low,
                unit,
                self.greys,
                times,
                motions,
                counts,
                band,
                *tuned.ONE_SIDED,
                tuned.PATCH_SHARE,
                tuned.QUIET**2,
                sums,
            )
        means = sums[..., :-1] / sums[..., -1:]
        return means[..., :-1], tuned.LOST_VARIANCE * means[..., -1]


@kernel
def _propose(flow: Array, time: float, spread: int, motions: Array, counts: Array) -> None:
    """Add each motion of a frame at `time` to the candidates of the nodes that it passes at time 0."""
    rows, columns, _ = flow.shape
    for row in range(rows):
        for column in range(columns):
            y, x = flow[row, column, 0], flow[row, column, 1]
            to_row, to_column = round(row - time * y / STEP), round(column - time * x / STEP)
            for i in range(max(to_row - spread, 0), min(to_row + spread + 1, rows)):
                for j in range(max(to_column - spread, 0), min(to_column + spread + 1, columns)):
                    new = counts[i, j] < _CANDIDATES
                    for each in range(1, counts[i, j]):  # The camera's does not stand in for it.
                        new &= abs(motions[i, j, each, 0] - y) + abs(motions[i, j, each, 1] - x) > _ALIKE
                    if new:
                        motions[i, j, counts[i, j], 0], motions[i, j, counts[i, j], 1] = y, x
                        counts[i, j] += 1


@kernel
def _cut_out(grey: Array, top: float, left: float, patch: Array) -> None:
    """Interpolate a patch linearly. Beyond the picture, its edge holds."""
    height, width = grey.shape
    rows, columns = math.floor(top), math.floor(left)
    down, across = top - rows, left - columns
    for i in range(len(patch)):
        y, below = min(max(rows + i, 0), height - 1), min(max(rows + i + 1, 0), height - 1)
        for j in range(len(patch)):
            x, right = min(max(columns + j, 0), width - 1), min(max(columns + j + 1, 0), width - 1)
            upper = grey[y, x] + across * (grey[y, right] - grey[y, x])
            patch[i, j] = upper + down * (
                grey[below, x] + across * (grey[below, right] - grey[below, x]) - upper
            )


@kernel
def _paint(
    before: Array,
    after: Array,
    nothing: Array,
    low: float,
    unit: float,
    greys: Array,
    times: Array,
    motions: Array,
    counts: Array,
    rows: Array,
    factor: float,
    addend: float,
    patch_share: float,
    quiet: float,
    sums: Array,
) -> None:
    """Paint each node's patch along the motion on which both sides agree best, and along one side's best.

    The first candidate is the camera's. It serves one side only, or it would erase what passes quickly.
    """
    patches, seen = np.empty((4, PATCH, PATCH)), np.empty((2, before.shape[2]), np.float32)
    costs, chosen = np.empty(3), np.zeros(3, np.int64)  # For each pair of neighbours among the four frames.
    for row in rows:
        for column in range(counts.shape[1]):
            top, left = row * STEP - (PATCH - STEP) // 2, column * STEP - (PATCH - STEP) // 2
            costs.fill(np.inf)
            for pair in (1, 0, 2):
                if times[pair] == times[pair + 1] or costs[1] < addend / 2:
                    continue
                for each in range(int(pair == 1), counts[row, column]):
                    y, x = motions[row, column, each, 0], motions[row, column, each, 1]
                    for frame in (pair, pair + 1):
                        _cut_out(
                            greys[frame], top + times[frame] * y, left + times[frame] * x, patches[frame]
                        )
                    cost = 0.0
                    for i in range(PATCH):
                        for j in range(PATCH):
                            cost += (patches[pair, i, j] - patches[pair + 1, i, j]) ** 2 / PATCH**2
                    cost = cost if pair == 1 else factor * cost + addend
                    if cost < costs[pair]:
                        costs[pair], chosen[pair] = cost, each
            for pair in range(3):
                if costs[pair] < np.inf:
                    motion, later = motions[row, column, chosen[pair]], (0.0, -times[1], 1.0)[pair]
                    error = quiet + costs[pair] * (patch_share if pair == 1 else 1)
                    _add_patch(
                        before, after, nothing, low, unit, times, top, left, motion, later, error, seen, sums
                    )


@kernel
def _add_patch(
    before: Array,
    after: Array,
    nothing: Array,
    low: float,
    unit: float,
    times: Array,
    top: int,
    left: int,
    motion: Array,
    later: float,
    least: float,
    seen: Array,
    sums: Array,
) -> None:
    """Add weighted values, squared errors and weights to `sums`. `later` is the share of the frame after."""
    height, width, channels = before.shape
    for i in range(max(top, 0), min(top + PATCH, height)):
        for j in range(max(left, 0), min(left + PATCH, width)):
            share, error = later, least
            for side in range(2):
                y, x = i + times[1 + side] * motion[0], j + times[1 + side] * motion[1]
                if not (-0.5 <= y <= height - 0.5 and -0.5 <= x <= width - 0.5):
                    share = 1.0 - side  # It is entering or leaving the picture.
                y, x = min(max(y, 0.0), height - 1.0), min(max(x, 0.0), width - 1.0)
                resample(after if side else before, nothing, y, x, low, unit, seen, side)
            for channel in range(channels if 0 < share < 1 else 0):
                error += (seen[1, channel] - seen[0, channel]) ** 2 / channels / 4
            tent = min(i - top + 0.5, top + PATCH - 0.5 - i) * min(j - left + 0.5, left + PATCH - 0.5 - j)
            weight = tent / error
            for channel in range(channels):
                sums[i, j, channel] += weight * (
                    seen[0, channel] + share * (seen[1, channel] - seen[0, channel])
                )
            sums[i, j, channels] += weight * error
            sums[i, j, channels + 1] += weight
