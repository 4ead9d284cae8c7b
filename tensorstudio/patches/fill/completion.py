"""Fill one block: again and again, match patches on the estimate and condition them on the known values."""

import math
from collections.abc import Sequence
from functools import partial, reduce

import numpy as np
import scipy

from tensorstudio.data.dataset import Array
from tensorstudio.numerics import Box, Triple
from tensorstudio.numerics.threads import in_order
from tensorstudio.numerics.work import Work, mapped
from tensorstudio.patches.fill import tuned
from tensorstudio.patches.fill.conditioning import Conditioned, GroupModel
from tensorstudio.patches.fill.gaps import Statistics
from tensorstudio.patches.fill.plan import PassFindings
from tensorstudio.patches.fill.tuned import FillPass
from tensorstudio.patches.matching import Matcher
from tensorstudio.patches.search import Search

_BATCH = 4e8  # Multiplications in one job of a thread.
# In standard deviations of the data: what counts as no change, and the most whose fourth power is a float32.
_FLAT, _LARGEST = 1e-4, 1e6
_WANTED, _KNOWN, _UNEVEN = np.uint8(1), np.uint8(2), np.uint8(4)


class Completion:
    """One planar block (channel, depth, y, x), whose gaps in `start` hold a first guess."""

    def __init__(
        self, start: Array, known: Array, passes: Sequence[FillPass], statistics: Statistics
    ) -> None:
        self.known, self.passes, self.statistics, self.extent = known, passes, statistics, start.shape[1:]
        self.centre = np.median(start[..., ::4, ::4], (1, 2, 3), keepdims=True)
        self.start = ((start - self.centre) / statistics.std).clip(-_LARGEST, _LARGEST).astype(np.float32)
        self.guess = self.answer = self._moved = self._fitted = self.start
        self.nearness = _nearness(known.max(0), max(passes[0].search.patch)) * ~known
        self.sums = np.zeros((3, *start.shape), np.float32)

    def estimate(self, box: Box) -> Array:
        """Return a box of the fill so far, in the data's units and within its range."""
        return self._in_units(self.answer[:, *box]).clip(self.statistics.low, self.statistics.high)

    def _in_units(self, values: Array) -> Array:
        return values.astype(self.centre.dtype) * self.statistics.std + self.centre

    def variance(self, box: Box) -> Array:
        """Return the variance in the gaps, as a share of the data's own.

        Near known values it is the harmonic mean of the last pass's predictions. Far from them it is the
        variance of the surroundings, and where those are all but empty too, 1.
        """
        precision, _, count = self.sums[:, :, *box]
        near, nearness = count / np.maximum(precision, 1e-20), self.nearness[:, *box]
        if ((nearness == 1) | self.known[:, *box]).all():
            return near
        size = (1, *(tuned.SURROUNDINGS * side for side in self.passes[0].search.patch))
        mean = partial(scipy.ndimage.uniform_filter, size=size)
        far = mean(self.answer**2) - mean(self.answer) ** 2
        empty = mean((~self.known).astype(np.float32)) ** 32
        return nearness * near + (1 - nearness) * np.maximum(far, empty)[:, *box]

    def marks(self, wanted: Array) -> Array:
        """Return the flags from which each pass picks its references, so as to fill the `wanted` places."""
        return wanted * _WANTED | self.known.any(0) * _KNOWN | _uneven(self.start) * _UNEVEN

    def run_pass(self, number: int, marks: Array) -> Work[PassFindings]:
        """Make one of the passes, which must be made in order."""
        each = self.passes[number]
        findings = yield from self._condition(each, _references(marks, each.search, number))
        precision, total, count = self.sums
        mean = self.start + self.nearness * (total / np.maximum(precision, 1e-20) - self.start)
        fitted = np.where(count > 0, mean, self._fitted)
        # Passes use shifted grids, so the mean of two is better than either.
        self.answer = (self._fitted + fitted) / 2 if number > 2 else fitted
        moved = self.guess + tuned.OVERSHOOT * (fitted - self.guess)
        self.guess = moved + tuned.MOMENTUM * (moved - self._moved) if number else fitted
        self._moved, self._fitted = moved, fitted
        return findings

    def fit_group(self, place: Triple) -> tuple[Array, Array, float]:
        """Return the group around a place: its corners, fits (member, *patch, channel) and rank."""
        search, match, model = self._prepare(self.passes[-1])
        corner = search.centred_on(place, self.extent)
        members, _ = match(np.array([np.ravel_multi_index(corner, self.extent)]))
        fits = model.condition(self.guess, self.start, self.known, members, search.members, every=True)
        fitted = self._in_units(fits.means.reshape(search.members, -1, *search.patch))
        corners = np.stack(np.unravel_index(members[0], self.extent), -1)
        return corners, np.moveaxis(fitted, 1, -1), float(fits.ranks[0])

    def _prepare(self, each: FillPass) -> tuple[Search, Matcher, GroupModel]:
        search, pooled = each.search.within(self.extent), each.pooled and (self.known == self.known[0]).all()
        noise_variance = (self.statistics.sigma / self.statistics.std) ** 2
        model = GroupModel(self.start.shape, each._replace(search=search, pooled=pooled), noise_variance)
        return search, Matcher(self.guess.sum(0)[..., None], search), model

    def _condition(self, each: FillPass, references: Array) -> Work[PassFindings]:
        search, match, model = self._prepare(each)
        size, samples = len(model.offsets), search.members
        cost = len(references) * size**2 * (samples + each.conditioned * size / 4)
        batches = np.array_split(references, max(min(2 * math.ceil(cost / _BATCH / 2), len(references)), 1))

        def work(batch: Array) -> Conditioned:
            members, _ = match(batch)
            return model.condition(self.guess, self.start, self.known, members, each.conditioned)

        self.sums.fill(0)
        ranks: list[Array] = []
        evidence = np.zeros(2)

        def take(ended: tuple[Array, Conditioned]) -> None:
            model.add(fits := ended[1], self.sums)
            ranks.append(fits.ranks)
            evidence[:] += fits.evidence.sum(0)

        yield from mapped(take, in_order(work, batches))
        density, count = evidence.tolist()
        per_value = density / count - math.log(self.statistics.std) if count else None
        return PassFindings(references, search.patch, np.concatenate(ranks), per_value)


def _references(marks: Array, search: Search, number: int) -> Array:
    """Return the patches of a pass's grid that hold a wanted place and a known one, and are not flat."""
    grid, extent = [], marks.shape
    search = search.within(extent)
    for axis, (length, side, step) in enumerate(zip(extent, search.patch, search.step, strict=True)):
        shift = int(step * (number * tuned.SHIFTS[axis] % 1))
        grid.append(np.unique(np.arange(-shift, length, step).clip(0, length - side)))
        marks = reduce(np.bitwise_or, (marks.take(grid[-1] + offset, axis) for offset in range(side)))
    return np.ravel_multi_index(np.ix_(*grid), extent)[marks == _WANTED | _KNOWN | _UNEVEN]


def _uneven(block: Array) -> Array:
    return (np.abs(block - np.roll(block, (1, 1, 1), (1, 2, 3))) > _FLAT).any(0)


def _nearness(known: Array, reach: int) -> Array:
    """Return 1 within half a patch of a known place, falling to 0 where a patch no longer touches one.

    Further in, a group has nothing to condition on, and the coarser level's fill is the better.
    """
    distance, near = np.zeros(known.shape, np.float32), known
    for step in range(reach):
        if near.all():
            break
        distance += ~near
        before, near = near, near.copy()
        for axis in range(3):  # Squares and diamonds in turn grow nearly as a circle does.
            grown, source = (each.swapaxes(0, axis) for each in (near, before if step % 2 else near.copy()))
            grown[1:] |= source[:-1]
            grown[:-1] |= source[1:]
    return (2 - 2 * distance / reach).clip(0, 1)
