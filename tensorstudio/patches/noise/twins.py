"""Find each cell's twin: the cell elsewhere whose surroundings are most like its own.

The match never sees the inside of either cell, so it cannot favour a twin whose noise happens to agree.
"""

import numpy as np

from tensorstudio.data.dataset import Array
from tensorstudio.numerics.simd import LANES, count_at_most, kernel
from tensorstudio.patches.matching import measure_window
from tensorstudio.patches.noise import tuned
from tensorstudio.patches.search import places


def find_twins(guide: Array, corners: Array, lag: int, cell: int, rim: int) -> Array:
    """Return the twins' corners for frames whose `corners` (cell, 3) are given in a guide (depth, y, x).

    A frame is the `rim` pixels around a square of `cell` pixels.
    Twins lie `lag` planes before or after a cell, or as far as there is room. With under 4 planes, they
    lie in the cell's own. Where there is no room for a twin, the cell's own corner comes back.
    """
    frame = np.pad(np.zeros((cell, cell), bool), rim, constant_values=True)[None]
    offsets = places(frame.shape, guide.shape)[frame.ravel()]
    lag = min(lag, len(guide) // 2)
    steps, side = ((-lag, lag), tuned.TWIN_WINDOW_ACROSS) if lag > 1 else ((0,), tuned.TWIN_WINDOW_WITHIN)
    room = np.subtract(guide.shape, frame.shape) + 1
    window = np.minimum((1, side, side), room)
    candidates = places(tuple(window), guide.shape)
    own = np.ravel_multi_index(tuple(corners.T), guide.shape)
    twins, distances = own.copy(), np.full(len(own), np.finfo(np.float32).max)
    for step in steps:
        starts = corners + np.array([step, 0, 0]) - window // 2
        exists = (starts[:, 0] >= 0) & (starts[:, 0] < len(guide))
        starts = starts.clip(0, room - window)
        _improve(
            guide.ravel(), offsets, candidates, window[2], np.flatnonzero(exists), own,
            np.ravel_multi_index(tuple(starts.T), guide.shape), corners - starts, cell + rim,
            np.empty(len(candidates), np.float32), twins, distances,
        )  # fmt: skip
    return np.stack(np.unravel_index(twins, guide.shape), -1)


@kernel
def _improve(
    guide: Array, offsets: Array, window: Array, width: int, cells: Array, own: Array, firsts: Array,
    within: Array, apart: int, sums: Array, twins: Array, distances: Array,
) -> None:  # fmt: skip
    """Take the best place in each cell's window, if it beats its twin so far.

    In one plane they must be so far `apart`, or else they would share noise.
    """
    bits = sums.view(np.int32)
    for cell in cells:
        measure_window(guide, offsets, window, width, firsts[cell], own[cell], sums)
        z, y, x = within[cell]
        if z == 0:
            for row in range(max(y - apart + 1, 0), min(y + apart, len(window) // width)):
                for column in range(max(x - apart + 1, 0), min(x + apart, width)):
                    sums[row * width + column] = np.inf
        least = bits[0]
        for place in range(
            len(bits)
        ):  # Positive floats order as their bits do, which are quicker to compare.
            least = min(least, bits[place])
        place = 0
        while place + LANES <= len(bits) and not count_at_most(bits, place, least):
            place += LANES
        while bits[place] != least:
            place += 1
        if sums[place] < distances[cell]:
            distances[cell], twins[cell] = sums[place], firsts[cell] + window[place]
