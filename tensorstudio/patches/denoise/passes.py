"""One pass over a block: match, gather, filter, average. Only the filter and the sizes differ by method."""

import math
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from tensorstudio.data.dataset import Array
from tensorstudio.numerics import Triple
from tensorstudio.numerics.threads import checkpoint
from tensorstudio.numerics.tiles import cut
from tensorstudio.patches.denoise.interface import Fit, Groups, Pass
from tensorstudio.patches.search import Search

_COMPARED_AT_ONCE = 1 << 27  # Pixels compared in one call of the matcher, which cannot be stopped.


class Findings(NamedTuple):
    """What a pass found at each reference of its grid, (depth, y, x). Empty if it measures nothing."""

    centres: list[Array]
    rank: Array = np.empty(0)
    sigma: Array = np.empty(0)
    evidence: Array = np.empty(0)


def restore_block(block: Array, passes: Sequence[Pass], level: Array) -> tuple[Array, Findings]:
    """Run the passes over a block (depth, y, x, channel) whose noise has the sigma `level` (depth, y, x)."""
    estimate, extent = block, block.shape[:3]
    for number, each in enumerate(passes):
        search = each.search.within(extent)
        estimate, found = _run(each, block, estimate, level, search.references(extent, 2 * number))
    grid = search.grid(extent, 2 * number)
    centres = [corners + (side - 1) / 2 for corners, side in zip(grid, search.patch, strict=True)]
    shape = tuple(map(len, grid))
    return estimate, Findings(centres, *(np.concatenate(found, 1).reshape(-1, *shape) if found else ()))


def fit_group(
    block: Array, pilot: Array, each: Pass, level: Array, corner: Triple
) -> tuple[Array, Array, Array]:
    """Return one group's corners, its fit (member, *patch, channel), and its rank, sigma and evidence."""
    from tensorstudio.patches.matching import Matcher

    extent = block.shape[:3]
    search = each.search.within(extent)
    members, distances = Matcher(pilot[..., :1], search)(np.ravel_multi_index(np.c_[[corner]].T, extent))
    parts, scale = _parts(each, search, block, pilot), level[corner][None]
    fits = [part.fit(members, distances, scale) for part in parts]
    values = np.concatenate([fit.values.reshape(fit.values.shape[1], *search.patch, -1) for fit in fits], -1)
    counted = np.flatnonzero(np.broadcast_to(fits[0].weights[0], len(values)))
    corners = np.stack(np.unravel_index(members[0, counted], extent), -1)
    return corners, values[counted] * scale, _pooled(fits, scale)[:, 0]


class _Part:
    """Some of a block's channels, during one pass."""

    def __init__(self, each: Pass, patch: Triple, block: Array, pilot: Array, channels: slice) -> None:
        from tensorstudio.patches.denoise import filters
        from tensorstudio.patches.groups import Patches

        if isinstance(chosen := each.filter, str):
            chosen = partial(getattr(filters, chosen), noise_scale=each.noise_scale)
        self.filter = chosen
        self.given = self.pilot = np.ascontiguousarray(block[..., channels])
        if pilot is not block:
            self.pilot = np.ascontiguousarray(pilot[..., channels])
        if each.feedback != 1:
            self.given = self.pilot + np.float32(each.feedback) * (self.given - self.pilot)
        self.feedback = np.float32(each.feedback)
        self.patches = Patches(self.given.shape, patch)

    def fit(self, members: Array, distances: Array, level: Array) -> Fit:
        """Gather the groups, divide each by its noise `level`, and filter them."""
        gains = 1 / (level * self.feedback)
        given = self.patches.gather(self.given, members, gains)
        pilot = given if self.pilot is self.given else self.patches.gather(self.pilot, members, gains)
        shape = (*self.patches.patch, self.given.shape[3])
        return self.filter(Groups(given, pilot, distances * gains[:, None] ** 2, shape))


def _parts(each: Pass, search: Search, block: Array, pilot: Array) -> list[_Part]:
    shares = cut(block.shape[3:], [each.channels])
    return [_Part(each, search.patch, block, pilot, *share.core) for share in shares]


def _pooled(fits: Sequence[Fit], level: Array) -> Array:
    rank, sigma, evidence = np.array([fit[2:] for fit in fits], np.float32).swapaxes(0, 1)
    sigma, evidence = np.sqrt(np.square(sigma).mean(0)) * level, evidence.mean(0) - np.log(level)
    return np.stack([rank.max(0), sigma, evidence])


def _run(
    each: Pass, block: Array, pilot: Array, level: Array, references: Array
) -> tuple[Array, list[Array]]:
    from tensorstudio.patches.matching import Matcher

    search = each.search.within(block.shape[:3])
    match, parts = Matcher(pilot[..., : each.guides], search), _parts(each, search, block, pilot)
    batch = max(1, each.batch // (search.members * math.prod(search.patch) * parts[-1].given.shape[3]))
    found = []
    run = max(1, _COMPARED_AT_ONCE // (len(match.candidates) * len(match.offsets)))
    to_centre = np.ravel_multi_index(tuple(side // 2 for side in search.patch), level.shape)
    for start in range(0, len(references), run):
        members, distances = match(references[start : start + run])
        levels = level.ravel()[members[:, 0] + to_centre]
        for first in range(0, len(members), batch):
            some, fits = slice(first, first + batch), []
            for part in parts:
                checkpoint()
                fits.append(fit := part.fit(members[some], distances[some], levels[some]))
                if each.applied:
                    part.patches.add(members[some], fit.values, fit.weights, levels[some] * part.feedback)
            if fit.rank is not None:
                found.append(_pooled(fits, levels[some]))
    return np.concatenate([part.patches.mean(part.pilot) for part in parts], -1), found
