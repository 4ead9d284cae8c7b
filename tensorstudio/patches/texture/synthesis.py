"""Fill the holes of one picture with its own texture, from a small copy up to the full size.

The scheme is that of Wexler, Shechtman and Irani (2007), with the texture features of Newson and others
(2014), and blending by gradients as in Darabi and others (2012). Each level is first laid from the rim
inwards, so that a pattern too fine for the coarser level still carries across in step.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np
import scipy

from tensorstudio.data.dataset import Array, Mask
from tensorstudio.numerics import Box
from tensorstudio.numerics.depth import depth_in
from tensorstudio.numerics.pyramid import binned, doubled
from tensorstudio.numerics.threads import checkpoint
from tensorstudio.numerics.tiles import around
from tensorstudio.patches.fill.smooth import planar
from tensorstudio.patches.texture import tuned
from tensorstudio.patches.texture.blending import integrate
from tensorstudio.patches.texture.canvas import Quilt, grain_scale, whole_patches
from tensorstudio.patches.texture.quilting import GRAINS


@dataclass(frozen=True, eq=False)
class WideHole:
    """A hole, in a box that also holds the texture for it."""

    box: Box
    inside: Mask
    real: Mask  # Neither in any hole, nor outside the data.
    source: Mask
    depth: float

    def sample(self, picture: Array, seed: int) -> Array:
        """Return texture for the pixels `inside`. The picture is (y, x, channel), and has the smooth fill."""
        part = planar(picture[self.box])
        low, high = (limit(part, (1, 2)) for limit in (np.min, np.max))
        unit = float(np.max(high - low)) or 1.0
        colours = ((part - low[:, None, None]) / unit).astype(np.float32, copy=False)
        rng = np.random.default_rng([seed, *(span.start for span in self.box)])
        filled = _synthesised(self._pyramid(colours), rng)[: len(colours), self.inside].T
        return (filled.astype(part.dtype) * unit + low).clip(low, high)

    def _pyramid(self, colours: Array) -> list["_Copy"]:
        """Halve the box until the hole is a few patches wide, or its source holds no more patches."""
        measured = scipy.ndimage.minimum_filter(self.real, 3)
        planes = np.concatenate([colours, _grain(colours, measured)])
        copies = [_Copy(planes, self.inside, self.source, measured)]
        for _ in range(math.ceil(math.log2(self.depth / tuned.COARSEST_DEPTH))):
            half = copies[-1].halved()
            if np.count_nonzero(whole_patches(half.source)) < tuned.PATCH**2 or not half.hole.any():
                break
            copies.append(half)
        return copies


def each_hole(holes: Mask, source: Mask | None = None, outside: Mask | None = None) -> Iterator[WideHole]:
    """Yield the holes that have texture to take. Those with a given `source` share it, and are one job."""
    real = ~holes if outside is None else ~holes & ~outside
    labels = scipy.ndimage.label(holes)[0] if source is None else holes.view(np.uint8)
    for label, core in enumerate(scipy.ndimage.find_objects(labels), 1):
        depth = float(depth_in(labels[around(core, (1, 1), holes.shape).box] == label).max())
        if source is None:
            margin = max(int(tuned.MARGIN * depth), tuned.LEAST_MARGIN)
        else:
            (core,), margin = scipy.ndimage.find_objects((holes | source).view(np.uint8)), int(2 * depth)
        box = around(core, (margin, margin), holes.shape).box
        allowed = real[box] if source is None else real[box] & source[box]
        if whole_patches(allowed).any():
            yield WideHole(box, labels[box] == label, real[box], allowed, depth)


@dataclass(frozen=True, eq=False)
class _Copy:
    """A hole's box at one size."""

    planes: Array  # The colours, and then the two of `_grain`.
    hole: Mask
    source: Mask
    measured: Mask  # Where the grain is known.

    def halved(self) -> Self:
        checkpoint()
        count = binned(np.ones(self.hole.shape, np.float32), (0, 1), 2)
        masks = (self.hole, self.source, self.measured)
        hole, source, measured = (binned(each.view(np.uint8), (0, 1), 2) / count for each in masks)
        return type(self)(binned(self.planes, (1, 2), 2) / count, hole > 0.5, source == 1, measured == 1)


def _grain(colours: Array, measured: Mask) -> Array:
    """Return the mean size of the steps down and across near each pixel.

    A small copy has lost its grain, and without these would take smooth sky for rough water.
    """
    grey, weights = colours.mean(0), measured.astype(np.float32)
    steps = [np.abs(np.diff(grey, axis=axis, append=grey.take([-1], axis))) * weights for axis in (0, 1)]
    *sums, count = (
        scipy.ndimage.gaussian_filter(each, tuned.GRAIN_BLUR, truncate=2) for each in (*steps, weights)
    )
    return grain_scale(len(colours)) * np.stack(sums) / np.maximum(count, 1e-6)


def _synthesised(copies: list[_Copy], rng: np.random.Generator) -> Array:
    """Return the finest copy's planes with the hole filled."""
    smallest = copies[-1]
    if smallest.measured.any():
        for plane in smallest.planes[-GRAINS:]:  # Carry the grain into the hole, as a membrane would.
            plane[~smallest.measured] = plane[smallest.measured].mean()
            integrate(
                plane, ~smallest.measured, np.zeros((*plane.shape, 2), np.float32), plane, 0.0, tuned.SWEEPS
            )
    filled, coarser = smallest.halved().planes, None
    for copy in reversed(copies):
        guide = np.stack([doubled(plane, copy.hole.shape) for plane in filled])
        np.copyto(copy.planes[-GRAINS:], guide[-GRAINS:], where=~copy.measured)
        canvas = Quilt(copy.planes, guide, copy.hole, whole_patches(copy.source), rng)
        if coarser:
            canvas.inherit(coarser)
        finest = copy is copies[0]
        rounds = tuned.FEW_ROUNDS if finest or copy.hole.sum() > tuned.SMALL_HOLE else tuned.ROUNDS
        for number in range(1, rounds + 1):
            canvas.match(number, tuned.FINEST_COHERENCE if finest else tuned.COHERENCE)
            canvas.blend(tuned.SHARP if finest and number == rounds else tuned.SOFT)
        filled, coarser = canvas.picture, canvas
    canvas.shade(copies[0].planes[:-GRAINS])
    return filled
