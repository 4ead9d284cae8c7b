"""Tell the specks and hairlines on a print from the picture's own detail.

Whatever is narrow, and lighter or darker than its surroundings, is a candidate. Its odds of being a flaw rise
with its contrast, with its sharpness (dust was never blurred by the lens), and with the
quiet around it, since eyes, lettering and foliage come in crowds.

The exponents began as a logistic regression on dust planted over scikit-image's photographs and a few others,
and the other numbers were chosen by trial on those; benchmarks/dust.py measures any pictures. Projects replay
this, so none may change, and it uses whole numbers throughout so that every machine marks the same pixels.
"""

from collections.abc import Iterator
from functools import reduce
from typing import NamedTuple

import numpy as np
from scipy import ndimage

from tensorstudio.data.dataset import Array, Mask, Region

NEVER = 255
_LONGEST_SPECK = 10  # Pixels. What is longer must be a hairline.
_SHIFTS = (1, 2, 4, 1)  # Together they span 9 pixels, and what is narrower than that is detail.
_THICKEST = 5  # A hairline's area over its length. A net of lines, such as mortar, has more.
_CELL, _CELLS = 8, 5  # The grain is the median, over so many cells each way, of their mean detail.
_FAINTEST = 6  # Grey levels of 255 by which a candidate exceeds 2.5 times the grain.
_SURROUND = 12  # Pixels around a candidate that should be quiet.
_FLOOR = 3  # Grey levels added to each measure, so that a flat ground does not make the odds infinite.
_SPECK_DIVISOR, _HAIR_FACTOR = 10, 3  # These set what passes at a sensitivity of 50.
_SMALLEST = 700  # A large scan is halved, for its larger dust, while its longer side stays above this.


class _Candidate(NamedTuple):
    """Part of a picture around something narrow, turned so that it is lighter than its ground."""

    levels: Array
    height: Array  # How far each pixel is above the ground.
    detail: Array  # How far it is from the ground, either way.
    pixels: Mask


def least_sensitivity(levels: Array) -> Array:
    """Return, for each pixel, the lowest sensitivity from 0 to 100 at which it is marked, or NEVER.

    `levels` is a picture as (channel, y, x) bytes.
    """
    least = np.full(levels.shape[1:], NEVER, np.uint8)
    for box, pixels, sensitivity in _flaws(levels):
        np.minimum(least[box], sensitivity, out=least[box], where=pixels)
    if max(least.shape) >= 2 * _SMALLEST:
        even = np.pad(levels, ((0, 0), (0, levels.shape[1] % 2), (0, levels.shape[2] % 2)), "edge")
        total = reduce(np.add, (even[:, y::2, x::2].astype(np.uint16) for y, x in np.ndindex(2, 2)))
        coarse = least_sensitivity(((total + 2) // 4).astype(np.uint8))
        np.minimum(least, _enlarged(coarse, 2, least.shape), out=least)
    return least


def _flaws(levels: Array) -> Iterator[tuple[Region, Mask, int]]:
    """Yield the box of each flaw, the pixels to mark within it, and the sensitivity that it needs."""
    residual = np.stack([channel - _ground(channel) for channel in levels])
    heights = {1: residual.max(0), -1: -residual.min(0)}
    detail = np.maximum(*heights.values())
    limit = _grain_limit(detail)
    for sign, height in heights.items():
        raised = (height > limit) & (height == detail)
        raised[[0, -1]] = raised[:, [0, -1]] = False  # A scan often has a line along its border.
        labels, _ = ndimage.label(raised, np.ones((3, 3)))
        boxes = ndimage.find_objects(labels)
        # Most are grain that barely passes the limit, and to weigh them would take most of the time.
        excess = np.bincount(labels[raised], 16 * height[raised] // limit[raised] - 16)
        for number in np.flatnonzero(excess >= 16):
            box = tuple(slice(max(s.start - _SURROUND, 0), s.stop + _SURROUND) for s in boxes[number - 1])
            pixels = labels[box] == number
            channel = np.argmax(sign * residual[:, *box][:, pixels].sum(1))
            turned = sign * levels[channel][box].astype(np.int16)
            if found := _judge(_Candidate(turned, height[box], detail[box], pixels)):
                yield box, *found


def _judge(candidate: _Candidate) -> tuple[Mask, int] | None:
    """Return the pixels to mark, with their fringe, and the sensitivity needed; None if none will do."""
    levels, height, detail, pixels = candidate
    core = pixels & (2 * height >= _share(height[pixels], 90))
    area, length = int(core.sum()), max(int(np.ptp(at)) + 1 for at in np.nonzero(core))
    if length > _LONGEST_SPECK and area > _THICKEST * length:
        return None
    distance = ndimage.distance_transform_cdt(~core)
    surround = (distance > 2) & (distance <= _SURROUND)
    if not (around := detail[surround]).size:
        return None
    contrast = int(height[core].sum()) // area + _FLOOR
    rim = detail[distance == 1]
    blur = int(rim.sum()) // rim.size + _FLOOR
    sides = levels[distance == 2]
    # The squares of what speaks for a flaw and against it: their ratio is the square of the odds.
    if length <= _LONGEST_SPECK:
        clear = max(_share(levels[core], 75) - _share(sides, 95), 0) + _FLOOR  # A corner is not, on one side.
        crowd = _share(around, 98) + _FLOOR
        busy = _share(levels[surround], 90) - _share(levels[surround], 10) + _FLOOR  # Glints lie near edges.
        pro = (contrast * clear**2 * area**2) ** 2
        con = (_SPECK_DIVISOR * busy * crowd * blur) ** 2 * length**6
    else:
        step = _share(sides, 75) - _share(sides, 25) + _FLOOR  # A rim or a halo has unlike sides.
        crowd = _share(around, 90) + _FLOOR
        pro = (_HAIR_FACTOR * contrast**3 * length**2) ** 2
        con = (crowd * step * blur**3) ** 2 * area**3
    sensitivity = 50 + (con**4).bit_length() - (pro**4).bit_length()  # Eight points halve the odds needed.
    if sensitivity > 100:
        return None
    return ndimage.binary_dilation(pixels & (distance <= 2), np.ones((3, 3))), max(sensitivity, 0)


def _share(values: Array, percent: int) -> int:
    """Return the value that so many percent of the values lie below."""
    return int(np.sort(values)[len(values) * percent // 100])


def _ground(levels: Array) -> Array:
    """Return a channel with its edges but no narrow detail: the mean of open-close and close-open."""
    low, high = np.minimum, np.maximum
    one, other = (reduce(_extreme, (a, b, b, a), levels) for a, b in ((low, high), (high, low)))
    return (one.astype(np.int16) + other) // 2


def _extreme(levels: Array, pick: np.ufunc) -> Array:
    """Erode or dilate by a square. Doubling the reach is many times quicker than SciPy's filters."""
    levels = np.pad(levels, sum(_SHIFTS) // 2, "edge")
    for shift in _SHIFTS:
        levels = pick(levels[shift:], levels[:-shift])
        levels = pick(levels[:, shift:], levels[:, :-shift])
    return levels


def _grain_limit(detail: Array) -> Array:
    """Return the height, at each pixel, above which detail is more than the grain or texture there."""
    padded = np.pad(detail, [(0, -length % _CELL) for length in detail.shape], "symmetric")
    cells = padded.reshape(len(padded) // _CELL, _CELL, -1, _CELL).sum(1, np.int32).sum(2)
    limit = 5 * ndimage.median_filter(cells, _CELLS) // (2 * _CELL**2) + _FAINTEST
    return _enlarged(limit.astype(np.int16), _CELL, detail.shape)


def _enlarged(cells: Array, factor: int, shape: tuple[int, ...]) -> Array:
    return cells.repeat(factor, 1).repeat(factor, 0)[: shape[0], : shape[1]]
