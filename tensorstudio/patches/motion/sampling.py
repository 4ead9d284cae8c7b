"""Values between the pixels of a frame, and between the nodes of a grid."""

import math

import numpy as np

from tensorstudio.data.dataset import Array, Mask
from tensorstudio.numerics.simd import kernel

_PHASES, _LOBES = 128, 3


def _lanczos() -> Array:
    """Return the taps for each fraction of a pixel. A cubic would blur a sharp frame visibly."""
    distances = np.arange(1 - _LOBES, _LOBES + 1) - np.linspace(0, 1, _PHASES + 1)[:, None]
    taps = np.sinc(distances) * np.sinc(distances / _LOBES)
    return taps / taps.sum(1, keepdims=True)


_TAPS = _lanczos()


@kernel
def resampled(frame: Array, hidden: Mask, points: Array, low: float, unit: float) -> Array:
    """Return (frame - low) / unit at each point (y, x); NaN if its nearest pixel is `hidden` or outside."""
    values = np.empty((len(points), frame.shape[2]), np.float32)
    for index in range(len(points)):
        resample(frame, hidden, points[index, 0], points[index, 1], low, unit, values, index)
    return values


@kernel
def resample(
    frame: Array, hidden: Mask, y: float, x: float, low: float, unit: float, out: Array, row: int
) -> None:
    """Write one point of `resampled` into a row of `out`. The nearest pixel stands in for hidden taps."""
    height, width, channels = frame.shape
    near_y, near_x = math.floor(y + 0.5), math.floor(x + 0.5)
    if not (0 <= near_y < height and 0 <= near_x < width) or hidden[near_y, near_x]:
        for channel in range(channels):
            out[row, channel] = np.nan
        return
    top, left = math.floor(y), math.floor(x)
    down, across = int((y - top) * _PHASES + 0.5), int((x - left) * _PHASES + 0.5)
    # A clip has one channel or three, and three sums in registers are twice as quick as a loop.
    middle, last = channels // 2, channels - 1
    red, green, blue = frame[near_y, near_x, 0], frame[near_y, near_x, middle], frame[near_y, near_x, last]
    to_red = to_green = to_blue = 0.0
    if down % _PHASES or across % _PHASES:
        top, left = top + 1 - _LOBES, left + 1 - _LOBES
        for i in range(max(top, 0), min(top + 2 * _LOBES, height)):
            for j in range(max(left, 0), min(left + 2 * _LOBES, width)):
                at_y, at_x = np.uint64(i), np.uint64(j)
                if not hidden[at_y, at_x]:
                    tap = _TAPS[down, np.uint64(i - top)] * _TAPS[across, np.uint64(j - left)]
                    to_red += tap * (frame[at_y, at_x, 0] - red)
                    to_green += tap * (frame[at_y, at_x, middle] - green)
                    to_blue += tap * (frame[at_y, at_x, last] - blue)
    out[row, 0] = (red - low + to_red) / unit
    out[row, middle] = (green - low + to_green) / unit
    out[row, last] = (blue - low + to_blue) / unit


@kernel
def between_nodes(grid: Array, places: Array) -> Array:
    """Interpolate a grid (row, column, value) linearly at fractional indices. Beyond it, its edge holds."""
    rows, columns, count = grid.shape
    values = np.empty((len(places), count))
    for index in range(len(places)):
        y, x = min(max(places[index, 0], 0.0), rows - 1.0), min(max(places[index, 1], 0.0), columns - 1.0)
        top, left = int(y), int(x)
        bottom, right, y, x = min(top + 1, rows - 1), min(left + 1, columns - 1), y - top, x - left
        for each in range(count):
            upper = grid[top, left, each] * (1 - x) + grid[top, right, each] * x
            lower = grid[bottom, left, each] * (1 - x) + grid[bottom, right, each] * x
            values[index, each] = upper * (1 - y) + lower * y
    return values
