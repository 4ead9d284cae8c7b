"""Choose a known patch for each patch of a hole, with the matcher's own kernel."""

import numpy as np

from tensorstudio.data.dataset import Array
from tensorstudio.numerics.simd import kernel
from tensorstudio.patches.matching import measure_window

ROWS, COLUMNS = 4, 16  # Of a window: what the matcher measures in one sweep over a patch.
GRAINS = 2  # The last channels hold the strength of the grain, down and across.
_FLOOR = 1e-4  # Added to each sum of squares, so that the factors on it still choose among perfect matches.


@kernel
def match(
    planes: Array, laid: Array, prices: Array, side: int, corners: Array, neighbours: Array,
    shifts: Array, todo: Array, tries: Array, coherence: float, farness: float,
) -> None:  # fmt: skip
    """Improve the `shifts` from the references `todo` to their sources, in order, and lay each patch.

    `planes` is (2, channel, y, x): the picture, and the guide that stands in for it where no pixel is `laid`.
    Windows are searched around the shifts of a reference's `neighbours`, and around its `tries`.
    `prices` holds a factor on the cost of each source, which is infinite where there is none.
    """
    _, channels, height, width = planes.shape
    rows, columns = min(ROWS, prices.shape[0]), min(COLUMNS, prices.shape[1])
    window = np.array([y * width + x for y in range(rows) for x in range(columns)])
    flat, sums = planes.reshape(-1), np.empty(len(window), np.float32)
    offsets, near = np.empty(channels * side * side, np.intp), neighbours.shape[1]
    for number, own in enumerate(todo):
        top, left = corners[own]
        at = 0
        for channel in range(channels):
            step = 1 if channel < channels - GRAINS else 2  # The grain's strength changes slowly.
            for y in range(0, side, step):
                for x in range(0, side, step):
                    plane = channel if laid[top + y, left + x] else channels + channel
                    offsets[at] = (plane * height + y) * width + x
                    at += 1
        best, best_y, best_x = np.inf, 0, 0
        for candidate in range(near + tries.shape[1]):
            agreeing, repeated = 0, False
            if candidate < near:
                down, across = shifts[neighbours[own, candidate]]
                for other in range(near):
                    if (
                        shifts[neighbours[own, other], 0] == down
                        and shifts[neighbours[own, other], 1] == across
                    ):
                        agreeing, repeated = agreeing + 1, repeated or other < candidate
                aim_y, aim_x = top + down, left + across
            else:
                aim_y, aim_x = divmod(tries[number, candidate - near], prices.shape[1])
            if repeated:
                continue
            first_y = min(max(aim_y - (rows - 1) // 2, 0), prices.shape[0] - rows)
            first_x = min(max(aim_x - columns // 2, 0), prices.shape[1] - columns)
            measure_window(
                flat, offsets[:at], window, columns, first_y * width + first_x, top * width + left, sums
            )
            factor = 1 + farness * np.hypot(aim_y - top, aim_x - left)
            for y in range(first_y, first_y + rows):
                for x in range(first_x, first_x + columns):
                    cost = (sums[(y - first_y) * columns + x - first_x] + _FLOOR) * prices[y, x] * factor
                    if y == aim_y and x == aim_x:
                        cost *= 1 - coherence * agreeing / near
                    if cost < best:
                        best, best_y, best_x = cost, y, x
        shifts[own, 0], shifts[own, 1] = best_y - top, best_x - left
        for y in range(side):
            for x in range(side):
                if not laid[top + y, left + x]:
                    laid[top + y, left + x] = True
                    for channel in range(channels):
                        planes[0, channel, top + y, left + x] = planes[0, channel, best_y + y, best_x + x]
