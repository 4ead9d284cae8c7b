"""Fill one block: again and again, match patches on the estimate and condition them on the known values."""

import math
from collections.abc import Generator, Sequence
from contextlib import closing
from functools import reduce
from typing import NamedTuple

import numpy as np

from tensorstudio.patches import Array, Box, Triple
from tensorstudio.patches.conditioning import Conditioned, GroupModel
from tensorstudio.patches.fill_plan import FillPass
from tensorstudio.patches.matching import Matcher
from tensorstudio.patches.search import Search
from tensorstudio.patches.tiles import in_threads

_BATCH = 1 << 21  # Values gathered for one job of a thread.
# Each pass learns from the last one's fill and so moves only part of the way. These carry it further.
_OVERSHOOT, _MOMENTUM = 1.2, 0.6
_SHIFTS = (0.5, 0.618, 0.57)  # Of the grid from pass to pass, in steps.


class PassFindings(NamedTuple):
    references: Array  # Flat indices into the block.
    patch: Triple
    ranks: Array  # Of each reference's group.
    evidence: float | None  # Per known value, in the data's units.


class Completion:
    """One planar block (channel, depth, y, x). Only the patches that touch `wanted` are worked on.

    With `denoise`, the known values are estimated too.
    """

    def __init__(self, start: Array, known: Array, wanted: Array, sigma: float, denoise: bool) -> None:
        self.centre = start.mean((1, 2, 3), np.float64, keepdims=True).astype(start.dtype)
        self.scale = float(np.abs(start - self.centre).max()) or 1.0
        self.given = ((start - self.centre) / self.scale).astype(np.float32)
        self.known, self.denoise, self.noise = known, denoise, (sigma / self.scale) ** 2
        self.extent = start.shape[1:]
        self.shared_gaps = bool((known == known[0]).all())
        self.guess = self.answer = self.given
        self.sums = np.zeros((3, *start.shape), np.float32)
        self._marks = wanted * np.uint8(1) | known.any(0) * np.uint8(2)

    def estimate(self, box: Box) -> Array:
        return self.answer[:, *box] * self.centre.dtype.type(self.scale) + self.centre

    def variance(self, box: Box) -> Array:
        """Return the harmonic mean of the last pass's predictive variances; 0 where no patch fell."""
        precision, _, count = self.sums[:, :, *box]
        return count / np.maximum(precision, 1e-20) * self.centre.dtype.type(self.scale) ** 2

    def run(self, passes: Sequence[FillPass]) -> Generator[PassFindings | None, None, None]:
        """Yield None while a pass is under way, and its findings when it is done."""
        moved = fitted = self.guess
        reach = max(max(each.search.patch) for each in passes)
        trust = _nearness(self.known.any(0), reach) * (self.denoise | ~self.known)
        for number, each in enumerate(passes):
            findings = yield from self._run_pass(each, number)
            precision, total, count = self.sums
            mean = self.given + trust * (total / np.maximum(precision, 1e-20) - self.given)
            before, fitted = fitted, np.where(count > 0, mean, fitted)
            # Passes use shifted grids, so the mean of two is better than either.
            self.answer = (before + fitted) / 2 if number > 1 else fitted
            earlier, moved = moved, self.guess + _OVERSHOOT * (fitted - self.guess)
            self.guess = moved + _MOMENTUM * (moved - earlier) if number and not self.denoise else fitted
            yield findings

    def fit_group(self, each: FillPass, corner: Triple) -> tuple[Conditioned, Triple]:
        """Condition every member of one group, and return it with its patches' size."""
        search, match, model = self._prepare(each)
        corner = tuple(np.clip(corner, 0, np.subtract(self.extent, search.patch)))
        members, _ = match(np.array([np.ravel_multi_index(corner, self.extent)]))
        return model.condition(
            self.guess, self.given, self.known, members, search.members, False
        ), search.patch

    def _prepare(self, each: FillPass) -> tuple[Search, Matcher, GroupModel]:
        search, pooled = each.search.within(self.extent), each.pooled and self.shared_gaps
        model = GroupModel(self.given.shape, search.patch, pooled, each.smoothness, each.nugget, self.noise)
        return search, Matcher(self.guess.sum(0)[..., None], search), model

    def _run_pass(self, each: FillPass, number: int) -> Generator[None, None, PassFindings]:
        search, match, model = self._prepare(each)
        references = self._references(search, number)
        values = len(references) * search.members * math.prod(search.patch) * len(self.given)
        batches = np.array_split(references, max(2 * math.ceil(values / _BATCH / 2), 1))

        def work(index: int) -> Conditioned:
            members, _ = match(batches[index])
            return model.condition(
                self.guess, self.given, self.known, members, each.conditioned, not self.denoise
            )

        self.sums.fill(0)
        ranks: list[Array] = []
        evidence, waiting = np.zeros(2), {}
        with closing(in_threads(work, range(len(batches)))) as ended:
            for news in ended:
                waiting.update([news] if news else [])
                # Sums are taken in the batches' order, so that the threads cannot change their rounding.
                while fits := waiting.pop(len(ranks), None):
                    model.add(fits, self.sums)
                    ranks.append(fits.ranks)
                    evidence += fits.evidence.sum(0)
                yield None
        per_value = float(evidence[0] / evidence[1] - math.log(self.scale)) if evidence[1] else None
        return PassFindings(references, search.patch, np.concatenate(ranks), per_value)

    def _references(self, search: Search, number: int) -> Array:
        """Return the patches of this pass's grid that hold both a wanted place and a known value."""
        grid, marks = [], self._marks
        for axis, (length, side, step) in enumerate(zip(self.extent, search.patch, search.step, strict=True)):
            shift = int(step * (number * _SHIFTS[axis] % 1))
            grid.append(np.unique(np.arange(-shift, length, step).clip(0, length - side)))
            marks = reduce(np.bitwise_or, (marks.take(grid[-1] + offset, axis) for offset in range(side)))
        return np.ravel_multi_index(np.ix_(*grid), self.extent)[marks == 3]


FADE = [0.5, 1]


def _nearness(known: Array, reach: int) -> Array:
    """Return 1 near the known places, falling to 0 where a patch of side `reach` hardly touches any."""
    distance, near = np.zeros(known.shape, np.float32), known
    for step in range(reach):
        if near.all():
            break
        distance += ~near
        grown = near.copy()
        for axis in range(3):
            # Squares and diamonds in turn grow nearly as a circle does.
            lined, source = grown.swapaxes(0, axis), (near if step % 2 else grown.copy()).swapaxes(0, axis)
            lined[1:] |= source[:-1]
            lined[:-1] |= source[1:]
        near = grown
    return ((FADE[1] - distance / np.float32(reach)) / (FADE[1] - FADE[0])).clip(0, 1)
