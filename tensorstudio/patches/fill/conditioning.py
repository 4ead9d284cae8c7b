"""Fit a Gaussian to each group of patches, and condition its first members on their known values.

A block here is planar: (channel, depth, y, x). Its channels are modelled jointly, as one long patch, or
are *pooled*: taken as further samples of one channel's patch. That needs channels with the same gaps,
and lets one small factorisation serve them all.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from tensorstudio.data.dataset import Array
from tensorstudio.numerics import Triple
from tensorstudio.numerics.simd import LANES, broadcast, broadcast_at, kernel, load, store
from tensorstudio.patches.fill import tuned
from tensorstudio.patches.fill.tuned import FillPass
from tensorstudio.patches.noise.between_gaps import smooth_kernel
from tensorstudio.patches.search import places

_PANEL = 8  # Rows summed side by side.
_LEAST_VARIANCE = 1e-12  # Keeps a group of equal patches invertible.


class Conditioned(NamedTuple):
    """The conditional distributions of a batch of groups' members."""

    members: Array  # (group, member): corners.
    means: Array  # (group, member, pooled channel, value)
    variances: Array  # (group, member, value); -1 first for a member that was left out.
    ranks: Array  # (group,): (Σλ)²/Σλ² of the group's covariance.
    evidence: Array  # (group, 2): the log density of the reference's known values, and their number.


class GroupModel:
    """The model of one pass. With C the group's sample covariance and c its mean diagonal, a patch has

        covariance S = C + c `smoothness` P,    and is observed with variance c `nugget` + `noise_variance`,

    P being a Matérn-3/2 kernel. Both extra terms follow the group's contrast, so no unit enters.
    `shape` is the block's, and the search of the pass must be `within` it.
    """

    def __init__(self, shape: tuple[int, ...], each: FillPass, noise_variance: float) -> None:
        patch = each.search.patch
        joint = 1 if each.pooled else shape[0]
        self.rows = places((joint, *patch[:2], 1), shape)
        self.offsets = (self.rows[:, None] + np.arange(patch[2])).ravel()
        self.planes = np.arange(shape[0] // joint) * np.prod(shape[1:])
        size = len(self.offsets)
        self.prior = _padded(size, size + len(self.planes))
        matern_prior = _smooth_prior(patch, joint, tuned.PRIOR_LENGTH, tuned.CHANNEL_CORRELATION)
        self.prior[:size, :size] = each.smoothness * matern_prior
        self.nugget = np.float32(each.nugget)
        self.noise_variance = np.float32(noise_variance + _LEAST_VARIANCE)

    def condition(
        self, estimate: Array, given: Array, known: Array, members: Array, count: int, every: bool = False
    ) -> Conditioned:
        """Learn from `estimate`, and condition the first `count` members of each group on `given`.

        Members with no gaps, or nothing else, are left out unless `every` one is asked for.
        """
        groups, size, pooled = len(members), len(self.offsets), len(self.planes)
        count, samples = min(count, members.shape[1]), 2 * members.shape[1]
        out = Conditioned(
            members,
            np.empty((groups, count, pooled, size), np.float32),
            np.empty((groups, count, size), np.float32),
            np.empty(groups, np.float32),
            np.zeros((groups, 2), np.float32),
        )
        width = self.prior.shape[1]
        _condition_groups(
            estimate.ravel(), given.ravel(), known.ravel(), self.rows, self.offsets, self.planes,
            self.prior, self.nugget, self.noise_variance, every, *out,
            _padded(pooled, width), _padded(size, width), _padded(max(samples, size + pooled), width),
            np.empty(max(samples, size), np.float32), np.zeros(size + pooled + _PANEL, np.intp),
        )  # fmt: skip
        return out

    def add(self, fits: Conditioned, sums: Array) -> None:
        """Add to `sums` (3, *block's shape) the members' precisions, weighted means and count."""
        _add(fits.members, fits.means, fits.variances, self.rows, self.planes, sums.reshape(3, -1))


@lru_cache(8)
def _smooth_prior(patch: Triple, channels: int, length: float, correlation: float) -> Array:
    points = np.indices((channels, *patch), np.float32).reshape(4, -1)
    return smooth_kernel(np.roll(points, -1, 0), length, correlation)


def _padded(rows: int, columns: int) -> Array:
    """Return zeros with a spare panel of rows, each a whole number of vectors that no cache line splits."""
    shape = (rows + _PANEL, -(-columns // LANES) * LANES)
    buffer = np.zeros(shape[0] * shape[1] + LANES, np.float32)
    start = -buffer.ctypes.data // buffer.itemsize % LANES
    return buffer[start : start + shape[0] * shape[1]].reshape(shape)


@kernel
def _condition_groups(
    estimate: Array, given: Array, known: Array, rows: Array, offsets: Array, planes: Array,
    prior: Array, nugget: float, noise_variance: float, every: bool,
    members: Array, means: Array, variances: Array, ranks: Array, evidence: Array,
    centre: Array, covariance: Array, work: Array, gains: Array, picks: Array,
) -> None:  # fmt: skip
    size, width = len(offsets), work.shape[1]
    for group in range(len(members)):
        _gather_centred(estimate, members[group], rows, size // len(rows), planes, work, centre)
        contrast, ranks[group] = _learn(work, members.shape[1], prior, gains, picks, covariance)
        for member in range(means.shape[1]):
            corner, seen = members[group, member], np.intp(0)  # A plain 0 would compile the callees twice.
            for index in range(size):
                picks[seen] = index
                seen += known[corner + offsets[index]]
            if not every and seen in (0, size):
                variances[group, member, 0] = -1
                continue
            # Each known value's row of S, and after it how far the value is from the mean.
            for row in range(seen):
                for x in range(0, width, LANES):
                    store(work, row * width + x, LANES, load(covariance, picks[row] * width + x, LANES))
                for plane in range(len(planes)):
                    value = given[corner + planes[plane] + offsets[picks[row]]]
                    work[row, size + plane] = value - centre[plane, picks[row]]
            ridge = noise_variance + nugget * contrast
            _eliminate(work, seen, picks, ridge, gains)
            _predict(
                work, seen, gains, centre, covariance, ridge, means[group, member], variances[group, member]
            )
            for row in range(seen if member == 0 else 0):
                for plane in range(len(planes)):
                    misfit = gains[row] * work[row, size + plane] * work[row, size + plane]
                    evidence[group, 0] += (np.log(-gains[row] / (2 * np.pi)) + misfit) / 2
                    evidence[group, 1] += 1


@kernel
def _gather_centred(
    block: Array, corners: Array, rows: Array, run: int, planes: Array, out: Array, centre: Array
) -> None:
    """Set each plane's mean, and one centred row a member. Pooled planes take turns, being much alike."""
    count, width, size = len(corners), out.shape[1], len(rows) * run
    spare = count * width
    for plane in range(len(planes)):
        for member in range(count):
            for x in range(0, run, LANES):
                start, to = corners[member] + planes[plane] + x, spare + member * width + x
                for row in range(len(rows)):
                    store(out, to + row * run, run - x, load(block, start + rows[row], run - x))
        for x in range(0, width, LANES):
            total = broadcast(0)
            for at in range(x, spare, width):
                total = total + load(out, spare + at, size - x)
            mean = total * broadcast(1 / count)
            store(centre, plane * width + x, LANES, mean)
            for at in range(plane * width + x, spare, len(planes) * width):
                store(out, at, LANES, load(out, spare + at, size - x) - mean)


@kernel
def _learn(
    centred: Array, samples: int, prior: Array, gains: Array, picks: Array, covariance: Array
) -> tuple[np.float32, np.float32]:
    """Set the covariance S, and return the sample covariance's mean diagonal and effective rank."""
    size, width = len(prior) - _PANEL, prior.shape[1]
    for row in range(samples):
        gains[row] = 1 / samples
    for row in range(size):
        picks[row] = row
        for x in range(0, width, LANES):
            store(covariance, row * width + x, LANES, broadcast(0))
    for first in range(0, size, _PANEL):
        _add_to_panel(covariance, first, centred, samples, gains, picks)
    trace = squares = np.float32(0)
    for row in range(size):
        trace += covariance[row, row]
    total, contrast = broadcast(0), broadcast(trace / size)
    for at in range(0, size * width, LANES):
        values = load(covariance, at, LANES)
        total = total + values * values
        store(covariance, at, LANES, values + contrast * load(prior, at, LANES))
    store(centred, 0, LANES, total)
    for lane in range(LANES):
        squares += centred[0, lane]
    return trace / np.float32(size), trace * trace / squares if squares > 0 else np.float32(0)


@kernel
def _eliminate(work: Array, seen: int, picks: Array, ridge: float, gains: Array) -> None:
    """Condition each row on those before it: an LDLᵀ factorisation, which leaves -1/D in `gains`."""
    width = work.shape[1]
    for first in range(0, seen, _PANEL):
        _add_to_panel(work, first, work, first, gains, picks)
        for row in range(first, min(first + _PANEL, seen)):
            pick = picks[row]
            for x in range(0, width, LANES):
                total = load(work, row * width + x, LANES)
                for k in range(first, row):
                    factor = broadcast_at(work, k * width + pick) * broadcast_at(gains, k)
                    total = total + factor * load(work, k * width + x, LANES)
                store(work, row * width + x, LANES, total)
            gains[row] = np.float32(-1) / (max(work[row, pick], np.float32(0)) + ridge)


@kernel
def _predict(
    work: Array, seen: int, gains: Array, centre: Array, covariance: Array, ridge: float,
    means: Array, variances: Array,
) -> None:  # fmt: skip
    size, width = len(variances), work.shape[1]
    for x in range(0, size, LANES):
        for plane in range(len(means)):
            mean, explained = load(centre, plane * width + x, LANES), broadcast(0)
            for k in range(seen):
                row = load(work, k * width + x, LANES)
                scaled = row * broadcast_at(gains, k)
                mean = mean - scaled * broadcast_at(work, k * width + size + plane)
                explained = explained + scaled * row
            store(means, plane * size + x, size - x, mean)
            store(variances, x, size - x, explained)
    for index in range(size):
        variances[index] = max(variances[index] + covariance[index, index], np.float32(0)) + ridge


@kernel
def _add_to_panel(out: Array, first: int, rows: Array, count: int, gains: Array, picks: Array) -> None:
    """Add Σₖ gains[k] rows[k, picks[r]] rows[k], over the first `count` rows, to each row r of a panel."""
    width = out.shape[1]
    a, b, c, d = picks[first], picks[first + 1], picks[first + 2], picks[first + 3]
    e, f, g, h = picks[first + 4], picks[first + 5], picks[first + 6], picks[first + 7]
    for x in range(0, width, LANES):
        sa = sb = sc = sd = se = sf = sg = sh = broadcast(0)
        for k in range(count):
            at = k * width
            row = load(rows, at + x, LANES) * broadcast_at(gains, k)
            sa, sb = sa + broadcast_at(rows, at + a) * row, sb + broadcast_at(rows, at + b) * row
            sc, sd = sc + broadcast_at(rows, at + c) * row, sd + broadcast_at(rows, at + d) * row
            se, sf = se + broadcast_at(rows, at + e) * row, sf + broadcast_at(rows, at + f) * row
            sg, sh = sg + broadcast_at(rows, at + g) * row, sh + broadcast_at(rows, at + h) * row
        to = first * width + x
        for total in (sa, sb, sc, sd, se, sf, sg, sh):
            store(out, to, LANES, load(out, to, LANES) + total)
            to += width


@kernel
def _add(members: Array, means: Array, variances: Array, rows: Array, planes: Array, sums: Array) -> None:
    groups, count, pooled, size = means.shape
    run, stride = size // len(rows), sums.shape[1]
    precisions = np.empty(size, np.float32)
    for group in range(groups):
        for member in range(count):
            if variances[group, member, 0] < 0:
                continue
            for index in range(size):
                precisions[index] = np.float32(1) / variances[group, member, index]
            for plane in range(pooled):
                start = ((group * count + member) * pooled + plane) * size
                for x in range(0, run, LANES):
                    for row in range(len(rows)):
                        at, to = row * run + x, members[group, member] + planes[plane] + rows[row] + x
                        weight = load(precisions, at, run - x)
                        for term in (weight, weight * load(means, start + at, run - x), broadcast(1)):
                            store(sums, to, run - x, load(sums, to, run - x) + term)
                            to += stride
