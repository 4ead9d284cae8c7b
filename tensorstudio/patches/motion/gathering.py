"""Take a hole's pixels from the frames that show them."""

import math
from collections.abc import Iterator, Sequence
from itertools import product

import numpy as np

from tensorstudio.data.dataset import Array
from tensorstudio.numerics.simd import kernel
from tensorstudio.numerics.threads import checkpoint
from tensorstudio.patches.motion import tuned
from tensorstudio.patches.motion.hole import Alignment, Hole
from tensorstudio.patches.motion.paths import Paths

_BAND = 50_000  # Pixels between two chances to stop.
_ROUNDS = 4


def gather(hole: Hole, motions: Sequence[Paths], index: int) -> tuple[Array, Array]:
    """Return the values and the variances of a hole in a track's frame `index`; NaN where no frame shows it.

    Each pixel is followed both ways along each motion, the camera's first, and takes a robust mean of what
    it finds.
    """
    count, channels = len(hole.pixels), hole.clip.values.shape[-1]
    samples = np.empty((count, 2 * len(motions) * tuned.SAMPLES, channels), np.float32)
    errors = np.full(samples.shape[:2], np.inf, np.float32)
    for number, (paths, way) in enumerate(product(motions, (-1, 1))):
        # The waits between a pixel's samples double, so that a shadow beside the hole is in only some.
        due, taken = np.zeros(count), np.zeros(count, int)
        limit = np.inf if paths is motions[0] else tuned.SCENE_ERROR
        for distance, fit in _sources(hole, paths, index, way, due):
            for band in _bands(np.flatnonzero(due <= distance)):
                shown, values, squares = hole.take(fit, band)
                squares = (squares + tuned.QUIET**2) * (1 + tuned.AGEING * distance)
                place = shown, number * tuned.SAMPLES + (before := taken[shown])
                samples[place], errors[place] = values, np.where(squares < limit, squares, np.inf)
                due[shown] = np.where(before + 1 < tuned.SAMPLES, distance + (1 << before), np.inf)
                taken[shown] += 1
    values, variances = np.empty((count, channels), np.float32), np.empty(count, np.float32)
    for band in _bands(np.arange(count)):
        _robust_means(samples, errors, band, values, variances)
    return values, variances


def _sources(hole: Hole, paths: Paths, index: int, way: int, due: Array) -> Iterator[tuple[int, Alignment]]:
    """Yield the distance and the fit of each frame, on one side, that has something to add.

    `due` is the distance from which each pixel wants another sample. The caller keeps it up to date.
    """
    nodes, frame, pause = hole.nodes.copy(), index, 0
    while True:
        checkpoint()
        waits = np.maximum(due[hole.probes], abs(frame - index) + pause)
        probes = hole.probes_among(nodes)
        reached = paths.next_showing(probes, waits, hole.clip.holes, index, frame, way)
        if reached < 0:
            return
        paths.move(nodes, frame, reached)
        frame, aligned = reached, nodes.copy()
        fit = hole.fit(paths.frames[frame], aligned)
        if fit.mismatch > tuned.MISMATCH:  # Something may be passing, so look again, ever more rarely.
            pause = 2 * pause + 1
        else:
            nodes, pause = aligned, 0
            yield abs(frame - index), fit


def _bands(indices: Array) -> Iterator[Array]:
    for start in range(0, len(indices), _BAND):
        checkpoint()
        yield indices[start : start + _BAND]


@kernel
def _robust_means(samples: Array, errors: Array, pixels: Array, means: Array, variances: Array) -> None:
    """Weigh each pixel's samples by their expected squared `errors`, and then down by how far they stray."""
    _, slots, channels = samples.shape
    priors, weights = np.empty(slots), np.empty(slots)
    for pixel in pixels:
        least = np.inf
        for slot in range(slots):
            least = min(least, errors[pixel, slot])
        for slot in range(slots):
            weights[slot] = priors[slot] = least / errors[pixel, slot]
        for _ in range(_ROUNDS):
            total = spread = prior = 0.0
            for slot in range(slots):
                total, prior = total + weights[slot], prior + priors[slot]
            for channel in range(channels):
                mean = 0.0
                for slot in range(slots):
                    if priors[slot]:
                        mean += weights[slot] * samples[pixel, slot, channel]
                means[pixel, channel] = mean / total
            for slot in range(slots):
                if priors[slot]:
                    square = 0.0
                    for channel in range(channels):
                        square += (samples[pixel, slot, channel] - means[pixel, channel]) ** 2 / channels
                    weights[slot] = priors[slot] / math.sqrt(least + square)
                    spread += priors[slot] * square
            variances[pixel] = least + spread / prior
