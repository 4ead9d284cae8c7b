"""Optical flow between two pictures with holes, which it completes.

Patches are matched coarse to fine as in Kroeger et al., Fast optical flow using dense inverse search (2016).
Here they leave out NaN, and the flow is then smoothed on their grid, which also carries it into the holes.
"""

import math
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from tensorstudio.data.dataset import Array
from tensorstudio.numerics.pyramid import binned
from tensorstudio.numerics.simd import kernel
from tensorstudio.numerics.threads import checkpoint
from tensorstudio.patches.motion import tuned
from tensorstudio.patches.motion.sampling import between_nodes

STEP, PATCH = 4, 8  # Between nodes, and the side of the patch around each.
_FEWEST = 20  # Known pixels with which a patch can be matched.
_SMALLEST, _SEARCHED = 12, 16_000  # The shortest side of a copy, and the most pixels of one that is searched.
_BAND = 4000  # Nodes between two chances to stop.
_SWEEPS = 12


@dataclass(frozen=True, eq=False)
class Flow:
    """Where the nodes of a square grid over one picture have moved to in another."""

    shifts: Array  # (row, column, 2), in pixels along y and x.
    precisions: Array  # (row, column, 3): yy, yx and xx of each node's own match; 0 where it has none.
    step: int
    corner: tuple[int, int] = (0, 0)  # Of the picture, in its frame.

    @property
    def origin(self) -> Array:
        """The place of the first node."""
        return np.add(self.corner, (self.step - 1) / 2)

    @property
    def nodes(self) -> Array:
        """The place of each node."""
        return self.origin + self.step * np.moveaxis(np.indices(self.shifts.shape[:2]), 0, -1)

    def at(self, points: Array) -> Array:
        """Return the shifts of any points (y, x)."""
        return between_nodes(self.shifts, (points - self.origin) / self.step)

    def of_camera(self) -> Self:
        """Return the affine motion that most nodes share, by iteratively reweighted least squares."""
        nodes = self.nodes.reshape(-1, 2)
        design = np.column_stack([np.ones(len(nodes)), (nodes - nodes.mean(0)) / (np.ptp(nodes) + 1)])
        sure = np.sqrt(self.precisions[..., 0] + self.precisions[..., 2]).ravel()
        used, shifts = design[sure > 0], self.shifts.reshape(-1, 2)[sure > 0]
        fit, sure = np.zeros((3, 2)), sure[sure > 0]
        if len(used):
            fit[0] = np.quantile(shifts, 0.5, axis=0, weights=sure, method="inverted_cdf")
            for scale in (1, 0.5, 0.25, 0.12, 0.06):
                errors = shifts - used @ fit
                weighted = used.T * (sure / (1 + np.square(errors / scale).sum(1)) ** 2)
                fit += np.linalg.solve(weighted @ used + np.eye(3), weighted @ errors)
        shifts = (design @ fit).reshape(self.shifts.shape)
        return replace(self, shifts=shifts * (np.abs(shifts).max() > tuned.STILL))


def optical_flow(first: Array, second: Array, search: int, most_pixels: float = math.inf) -> Flow:
    """Return the flow from one grey picture to another. NaN marks what they do not show.

    On the small copies every shift up to `search` is tried. No copy of over `most_pixels` is matched.
    """
    levels = [np.stack([first, second])]
    while min(levels[-1].shape[1:]) >= 2 * _SMALLEST:
        _, height, width = levels[-1].shape
        levels.append(binned(levels[-1][:, : height // 2 * 2, : width // 2 * 2], (1, 2), 2) / np.float32(4))
    flow = Flow(np.zeros((1, 1, 2)), np.zeros((1, 1, 3)), STEP << len(levels))
    for depth, pair in reversed(list(enumerate(levels))):
        coarsest = pair is levels[-1]
        if pair[0].size > most_pixels and not coarsest:
            break
        grid = tuple(-(-side // STEP) for side in pair.shape[1:])
        finer = Flow(np.empty((*grid, 2)), np.zeros((*grid, 3)), STEP << depth)
        guess = flow.at(finer.nodes.reshape(-1, 2)).reshape(*grid, 2) / 2**depth
        reach = search if coarsest or (depth > 1 and pair[0].size <= _SEARCHED) else 0
        flow = replace(finer, shifts=_refined(pair, guess, finer.precisions, reach) * 2**depth)
    return flow


def _refined(pair: Array, guess: Array, precisions: Array, search: int) -> Array:
    matches, rows = guess.copy(), np.arange(len(guess))
    bands = np.array_split(rows, -(-guess[..., 0].size // _BAND))
    for band in bands:
        checkpoint()
        _match(pair[0], pair[1], matches, precisions, band, 1, search, tuned.QUIET**2, tuned.SURE)
    for band in reversed(bands):
        checkpoint()
        _match(pair[0], pair[1], matches, precisions, band[::-1].copy(), -1, 0, tuned.QUIET**2, tuned.SURE)
    smooth = np.where(precisions.any(-1, keepdims=True), matches, guess)
    for _ in range(_SWEEPS):
        checkpoint()
        _smooth(smooth, matches, precisions, tuned.STIFFNESS, tuned.FLOW_EDGE)
    return smooth


@kernel
def _match(
    first: Array,
    second: Array,
    shifts: Array,
    precisions: Array,
    rows: Array,
    way: int,
    search: int,
    quiet: float,
    sure: float,
) -> None:
    """Give each node the best of its own shift, its neighbours' and those searched; then refine that."""
    height, width, _ = shifts.shape
    for row in rows:
        for count in range(width):
            column = count if way > 0 else width - 1 - count
            top, left = row * STEP - (PATCH - STEP) // 2, column * STEP - (PATCH - STEP) // 2
            y, x = shifts[row, column, 0], shifts[row, column, 1]
            best = _mismatch(first, second, top, left, y, x)
            if best == np.inf:  # Any shift that found something to match would seem better.
                continue
            from_y, from_x, side = y, x, 2 * search + 1
            for trial in range(-2, side**2 if search else 0):
                if trial < 0:
                    i, j = (row - way, column) if trial == -1 else (row, column - way)
                    if not (0 <= i < height and 0 <= j < width):
                        continue
                    to_y, to_x, handicap = shifts[i, j, 0], shifts[i, j, 1], 1.0
                    if abs(to_y - y) + abs(to_x - x) < 0.3:
                        continue
                else:
                    i, j = trial // side - search, trial % side - search
                    to_y, to_x, handicap = (
                        np.rint(from_y) + i,
                        np.rint(from_x) + j,
                        1.2 + 0.05 * math.hypot(i, j),
                    )
                cost = (_mismatch(first, second, top, left, to_y, to_x) + quiet) * handicap
                if cost < best:
                    best, y, x = cost, to_y, to_x
            yy, yx, xx, along_y, along_x = _slopes(first, second, top, left, y, x)
            ridge = 10 * (best + quiet)
            determinant = (yy + ridge) * (xx + ridge) - yx**2
            to_y = y - ((xx + ridge) * along_y - yx * along_x) / determinant
            to_x = x - ((yy + ridge) * along_x - yx * along_y) / determinant
            cost = _mismatch(first, second, top, left, to_y, to_x)
            if cost < best:
                best, y, x = cost, to_y, to_x
            variance = PATCH * (best + quiet) + (yy + xx) / sure
            shifts[row, column, 0], shifts[row, column, 1] = y, x
            precisions[row, column, 0], precisions[row, column, 1] = yy / variance, yx / variance
            precisions[row, column, 2] = xx / variance


@kernel
def _linear(picture: Array, i: int, j: int, down: float, across: float) -> float:
    y, x, one = np.uint64(i), np.uint64(j), np.uint64(1)
    upper = picture[y, x] + across * (picture[y, x + one] - picture[y, x])
    lower = picture[y + one, x] + across * (picture[y + one, x + one] - picture[y + one, x])
    return upper + down * (lower - upper)


@kernel
def _mismatch(first: Array, second: Array, top: int, left: int, y: float, x: float) -> float:
    """Return the mean squared difference of a patch from its shifted self, with little weight on the mean."""
    height, width = first.shape
    rows, columns = math.floor(y), math.floor(x)
    count, total, squares = 0, 0.0, 0.0
    for i in range(max(top, 0, -rows), min(top + PATCH, height, height - 1 - rows)):
        for j in range(max(left, 0, -columns), min(left + PATCH, width, width - 1 - columns)):
            error = (
                _linear(second, i + rows, j + columns, y - rows, x - columns)
                - first[np.uint64(i), np.uint64(j)]
            )
            if not math.isnan(error):
                count, total, squares = count + 1, total + error, squares + error**2
    return squares / count - 0.95 * (total / count) ** 2 if count >= _FEWEST else np.inf


@kernel
def _slopes(first: Array, second: Array, top: int, left: int, y: float, x: float) -> tuple[float, ...]:
    """Return Lucas and Kanade's normal equations for a patch, less its mean: yy, yx, xx, and the two sums."""
    height, width = first.shape
    rows, columns = math.floor(y), math.floor(x)
    count = yy = yx = xx = along_y = along_x = sum_y = sum_x = total = 0.0
    for i in range(max(top, 1, -rows), min(top + PATCH, height - 1, height - 1 - rows)):
        for j in range(max(left, 1, -columns), min(left + PATCH, width - 1, width - 1 - columns)):
            error = _linear(second, i + rows, j + columns, y - rows, x - columns) - first[i, j]
            down, across = (first[i + 1, j] - first[i - 1, j]) / 2, (first[i, j + 1] - first[i, j - 1]) / 2
            if not math.isnan(error + down + across):
                yy, yx, xx = yy + down**2, yx + down * across, xx + across**2
                along_y, along_x = along_y + down * error, along_x + across * error
                count, sum_y, sum_x, total = count + 1, sum_y + down, sum_x + across, total + error
    y, x = sum_y / max(count, 1.0), sum_x / max(count, 1.0)
    return (
        max(yy - y * sum_y, 0.0),
        yx - y * sum_x,
        max(xx - x * sum_x, 0.0),
        along_y - y * total,
        along_x - x * total,
    )


@kernel
def _smooth(shifts: Array, matches: Array, precisions: Array, stiffness: float, edge: float) -> None:
    """Make one Gauss-Seidel sweep towards the least total variation that agrees with the matches."""
    height, width, _ = shifts.shape
    for row in range(height):
        for column in range(width):
            y, x = shifts[row, column, 0], shifts[row, column, 1]
            yy, yx, xx = precisions[row, column, 0], precisions[row, column, 1], precisions[row, column, 2]
            off_y, off_x = matches[row, column, 0] - y, matches[row, column, 1] - x
            pull_y, pull_x, total = yy * off_y + yx * off_x, yx * off_y + xx * off_x, 1e-6
            for i, j in ((row - 1, column), (row + 1, column), (row, column - 1), (row, column + 1)):
                if 0 <= i < height and 0 <= j < width:
                    off_y, off_x = shifts[i, j, 0] - y, shifts[i, j, 1] - x
                    weight = stiffness / math.sqrt(off_y**2 + off_x**2 + edge**2)
                    pull_y, pull_x, total = pull_y + weight * off_y, pull_x + weight * off_x, total + weight
            determinant = (yy + total) * (xx + total) - yx**2
            shifts[row, column, 0] += ((xx + total) * pull_y - yx * pull_x) / determinant
            shifts[row, column, 1] += ((yy + total) * pull_x - yx * pull_y) / determinant
