"""One pass over a block: match, gather, filter, average. Only the filter and the sizes differ by method."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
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
    from tensorstudio.numerics.simd import with_room

    block = with_room(block)
    estimate, findings = block, Findings([])
    for number, each in enumerate(passes):
        estimate, findings = run_pass(each, block, estimate, level, 2 * number)
    return estimate, findings


def run_pass(each: Pass, block: Array, pilot: Array, level: Array, shift: int = 0) -> tuple[Array, Findings]:
    """Return the next estimate after the `pilot`, and what was found. `shift` moves the references' grid."""
    if each.treated is not None and each.treated < block.shape[3]:
        given = block[..., : each.treated]
        guide = given if pilot is block else pilot[..., : each.treated]
        estimate = pilot.copy()
        estimate[..., : each.treated], findings = run_pass(each, given, guide, level, shift)
        return estimate, findings
    if each.filter == "slide":
        from tensorstudio.patches.denoise.sliding import slide

        return slide(each, block, pilot, level, shift), Findings([])
    from tensorstudio.patches.denoise.mixing import FILTERS, Mixer

    search = each.search.within(block.shape[:3])
    if pilot is not block:  # Then references need not cover it: what no member reaches keeps the pilot.
        search = replace(search, step=each.search.step)
    grid = search.grid(block.shape[:3], shift)
    while each.most and math.prod(map(len, grid)) > each.most:
        longest = int(np.argmax([len(corners) for corners in grid]))
        grid[longest] = grid[longest][1::2]
    references = np.ravel_multi_index(np.ix_(*grid), level.shape).ravel()
    groups = _groups(search, pilot[..., : each.guides], level, references)
    if each.filter in FILTERS:
        mixer = Mixer(each, search.patch, block, pilot)
        for members, _, levels in groups:
            mixer.add(members, levels)
        return mixer.mean(), Findings([])
    estimate, found = _in_batches(each, search, block, pilot, groups)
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
    scale = level[corner][None]
    fits = _Fitter(each, search.patch, block, pilot).fits(members, distances, scale)
    values = np.concatenate([fit.values.reshape(fit.values.shape[1], *search.patch, -1) for fit in fits], -1)
    counted = np.flatnonzero(np.broadcast_to(fits[0].weights[0], len(values)))
    corners = np.stack(np.unravel_index(members[0, counted], extent), -1)
    return corners, values[counted] * scale, _pooled(fits, scale)[:, 0]


class _Fitter:
    """Gathers the groups of a block, and fits them a few channels at a time."""

    def __init__(self, each: Pass, patch: Triple, block: Array, pilot: Array) -> None:
        from tensorstudio.numerics.simd import with_room
        from tensorstudio.patches.denoise.survey import survey
        from tensorstudio.patches.groups import Patches

        self.filter = survey if isinstance(each.filter, str) else each.filter
        self.given = self.pilot = with_room(block)
        if pilot is not block:
            self.pilot = with_room(pilot)
        self.whole = Patches(block.shape, patch)
        self.shares = [share.core[0] for share in cut(block.shape[3:], [each.channels])]
        self.parts = [Patches(block[..., share].shape, patch) for share in self.shares]

    def fits(self, members: Array, distances: Array, level: Array) -> list[Fit]:
        """Divide each group by its noise `level`, and return the fit of each of the `parts`."""
        gains, fits = 1 / level, []
        given = self.whole.gather(self.given, members, gains)
        pilot = given if self.pilot is self.given else self.whole.gather(self.pilot, members, gains)

        def of(groups: Array, share: slice) -> Array:
            by_channel = groups.reshape(*members.shape, -1, self.given.shape[3])
            return np.ascontiguousarray(by_channel[..., share]).reshape(*members.shape, -1)

        for share, part in zip(self.shares, self.parts, strict=True):
            checkpoint()
            own, shape = of(given, share), (*part.patch, part.shape[3])
            guide = own if pilot is given else of(pilot, share)
            fits.append(self.filter(Groups(own, guide, distances * gains[:, None] ** 2, shape)))
        return fits


def _pooled(fits: Sequence[Fit], level: Array) -> Array:
    rank, sigma, evidence = np.array([fit[2:] for fit in fits], np.float32).swapaxes(0, 1)
    sigma, evidence = np.sqrt(np.square(sigma).mean(0)) * level, evidence.mean(0) - np.log(level)
    return np.stack([rank.max(0), sigma, evidence])


def _groups(
    search: Search, guide: Array, level: Array, references: Array
) -> Iterator[tuple[Array, Array, Array]]:
    """Yield the members, the distances and the noise levels of some groups at a time."""
    from tensorstudio.patches.matching import Matcher

    match = Matcher(guide, search)
    run = max(1, _COMPARED_AT_ONCE // (len(match.candidates) * len(match.offsets)))
    to_centre = np.ravel_multi_index(tuple(side // 2 for side in search.patch), level.shape)
    for start in range(0, len(references), run):
        checkpoint()
        members, distances = match(references[start : start + run])
        yield members, distances, level.ravel()[members[:, 0] + to_centre]


def _in_batches(
    each: Pass, search: Search, block: Array, pilot: Array, groups: Iterator[tuple[Array, Array, Array]]
) -> tuple[Array, list[Array]]:
    """Apply a filter that takes many gathered groups at once."""
    fitter, found = _Fitter(each, search.patch, block, pilot), []
    batch = max(1, each.batch // (search.members * math.prod(search.patch) * fitter.parts[-1].shape[3]))
    for members, distances, levels in groups:
        for first in range(0, len(members), batch):
            some = slice(first, first + batch)
            fits = fitter.fits(members[some], distances[some], levels[some])
            for part, fit in zip(fitter.parts, fits, strict=True) if each.applied else ():
                part.add(members[some], fit.values, fit.weights, levels[some])
            if fits[0].rank is not None:
                found.append(_pooled(fits, levels[some]))
    if not each.applied:
        return pilot, found
    means = [part.mean(pilot[..., share]) for part, share in zip(fitter.parts, fitter.shares, strict=True)]
    return np.concatenate(means, -1), found
