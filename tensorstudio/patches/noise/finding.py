"""The noise of a job: inferred from the whole of it, overruled by its settings, and told to the user."""

import math
from dataclasses import replace

import numpy as np
import scipy

from tensorstudio.data.dataset import Array
from tensorstudio.data.noise_found import NoiseFound
from tensorstudio.errors import InputError
from tensorstudio.methods.problem import Problem
from tensorstudio.numerics import Box, tiles
from tensorstudio.patches.layout import Layout
from tensorstudio.patches.noise.infer import infer_noise
from tensorstudio.patches.noise.model import Noise
from tensorstudio.patches.noise.overrule import from_patch, with_sigma
from tensorstudio.patches.noise.tuned import MOST_CELLS
from tensorstudio.patches.settings import NoiseSettings

_SMALLEST_PATCH = 6  # Along two axes.
_MAP_PLACES = 1_000_000  # The level is smooth, so a result keeps no more of its map.


def find_noise(problem: Problem, settings: NoiseSettings, cells: int = MOST_CELLS) -> Noise:
    """Return the noise in the problem's stack. For a box it is measured on the whole, as a full run would."""
    whole = problem.entire
    layout = Layout(whole.axes, whole.values.shape)
    stack, scan = layout.stack(whole.values), whole.kind == "volume"
    known = layout.stack(whole.observed) if whole.has_gaps else None
    roi = None if whole.counted is None else layout.stack(whole.counted).max(3)
    # Only the box around a region is measured, so that a small one has cells enough.
    part = layout.box(None) if roi is None else scipy.ndimage.find_objects(roi.view(np.uint8))[0]
    known, roi = (None if each is None else each[part] for each in (known, roi))
    rician = settings.rician if scan else None
    noise = infer_noise(stack[part], layout.has_colour, scan, known, roi, rician, cells)
    noise = replace(noise, level=noise.level.seen_from(tuple(-span.start for span in part)))
    if box := flat_patch(whole, settings):
        noise = from_patch(noise, stack, box)
    if settings.noise_sigma is not None:
        noise = with_sigma(noise, settings.noise_sigma)
    corner = tuple(span.start for span in layout.box(problem.part_of and problem.part_of[1]))
    return replace(noise, level=noise.level.seen_from(corner))


def flat_patch(problem: Problem, settings: NoiseSettings) -> Box | None:
    """Return the setting `noise_patch` as a box of the stack, or raise InputError."""
    if (given := settings.noise_patch) is None:
        return None
    layout = Layout(problem.axes, problem.values.shape)
    shape, ends = layout.shape[: len(layout.places)], np.ravel(given).tolist()
    region = tuple(map(slice, ends[::2], ends[1::2]))
    if len(ends) != 2 * len(shape) or not all(
        s.start < s.stop <= n for s, n in zip(region, shape, strict=True)
    ):
        raise InputError(
            f"noise_patch cannot be {given}: give a start and a stop along each axis of {shape}."
        )
    if sorted(span.stop - span.start for span in region)[-2] < _SMALLEST_PATCH:
        raise InputError(
            f"The flat patch is too small. Give one of at least {_SMALLEST_PATCH} by {_SMALLEST_PATCH}."
        )
    if not problem.measured[region].all():
        raise InputError("Some of the flat patch is missing. Give one that lies clear of the gaps.")
    return layout.box(region)


def describe_noise(noise: Noise, layout: Layout, stack: Array) -> NoiseFound:
    """Return the noise in a user's terms."""
    extent = stack.shape[:3]
    step = math.ceil((math.prod(extent) / _MAP_PLACES) ** (1 / max(1, sum(length > 1 for length in extent))))
    box = tuple(slice(min(step, length) // 2, length, step) for length in extent)
    # Whole planes, since the brightness that sets the level is a mean over neighbours.
    sigmas = noise.sigmas(stack[box[0]], (box[0], *tiles.whole(extent[1:])))[:, *box[1:]]
    traits = [noise.law.name]
    if not noise.is_white:
        traits.append("correlated")
    if noise.level.is_uneven:
        traits.append("uneven")
    kept = layout.unstack((sigmas if np.ptp(sigmas) else sigmas[:1, :1, :1])[..., None])
    return NoiseFound(tuple(traits), kept.reshape(kept.shape[: len(layout.places)]).copy())
