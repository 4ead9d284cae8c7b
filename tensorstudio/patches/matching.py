"""Find each reference patch's nearest patches."""

import numpy as np

from tensorstudio.data.dataset import Array
from tensorstudio.numerics.simd import (
    LANES,
    broadcast,
    broadcast_at,
    count_at_most,
    keep_at_most,
    kernel,
    load,
    padded,
    routine,
    store,
)
from tensorstudio.patches.search import Search, places

_ROWS = 4  # Of the window, summed side by side.
_BEYOND = 0x7FFFFFFF  # A key above all others, which pads them to whole vectors.


class Matcher:
    """Block matching on one guide image (depth, y, x, channel). The `search` must be `within` its extent."""

    def __init__(self, guide: Array, search: Search) -> None:
        self.search, self.extent = search, guide.shape[:3]
        self.planes = np.array(np.moveaxis(guide, -1, 0), np.float32, order="C")
        self.offsets = places((guide.shape[3], *search.patch), self.planes.shape)
        self.candidates = places(search.window(self.extent), self.extent)

    def __call__(self, references: Array) -> tuple[Array, Array]:
        """Return the members of each reference's group, and their mean squared differences from it.

        Both are (group, member), nearest first, with the reference itself at 0. References and
        members are patches' corners, as flat indices into (depth, y, x).
        """
        search, extent = self.search, self.extent
        window = search.window(extent)
        corners = np.stack(np.unravel_index(references, extent), -1)
        starts = (corners - search.radius).clip(0, np.subtract(extent, search.patch) + 1 - window)
        firsts = np.ravel_multi_index(tuple(starts.T), extent)
        own = np.ravel_multi_index(tuple((corners - starts).T), window)
        nearest = np.empty((len(references), search.members), np.intp)
        distances = np.empty(nearest.shape, np.float32)
        scratch = np.full((3, padded(len(self.candidates)) + LANES), _BEYOND, np.int32)
        _match(
            self.planes.ravel(), self.offsets, self.candidates, window[2], firsts, own,
            scratch[0].view(np.float32), scratch, nearest, distances,
        )  # fmt: skip
        return nearest, distances / len(self.offsets)


@kernel
def _match(
    guide: Array, offsets: Array, window: Array, width: int, firsts: Array, own: Array,
    sums: Array, scratch: Array, nearest: Array, distances: Array,
) -> None:  # fmt: skip
    for group in range(len(firsts)):
        measure_window(guide, offsets, window, width, firsts[group], firsts[group] + window[own[group]], sums)
        _select(scratch[0], len(window), own[group], scratch[1], scratch[2], nearest[group])
        for member in range(nearest.shape[1]):
            distances[group, member] = sums[nearest[group, member]]
            nearest[group, member] = firsts[group] + window[nearest[group, member]]


@kernel
def measure_window(
    guide: Array, offsets: Array, window: Array, width: int, first: int, reference: int, sums: Array
) -> None:
    """Sum the squared differences between the reference and the patch at every place of the window."""
    last, farthest = len(window) - width, 0
    for offset in offsets:
        farthest = max(farthest, offset)
    for a in range(0, len(window), _ROWS * width):
        b, c, d = min(a + width, last), min(a + 2 * width, last), min(a + 3 * width, last)
        for x in range(0, width, LANES):
            count, start = width - x, first + x
            at_a, at_b = start + window[a], start + window[b]
            at_c, at_d = start + window[c], start + window[d]
            # Masks are slow on most processors, so lanes beyond the window are read too, where they exist.
            read = LANES if at_d + farthest + LANES <= guide.size else count
            sum_a = sum_b = sum_c = sum_d = broadcast(0)
            for offset in offsets:
                value = broadcast_at(guide, reference + offset)
                gap_a = load(guide, at_a + offset, read) - value
                gap_b = load(guide, at_b + offset, read) - value
                gap_c = load(guide, at_c + offset, read) - value
                gap_d = load(guide, at_d + offset, read) - value
                sum_a, sum_b = sum_a + gap_a * gap_a, sum_b + gap_b * gap_b
                sum_c, sum_d = sum_c + gap_c * gap_c, sum_d + gap_d * gap_d
            store(sums, a + x, count, sum_a)
            store(sums, b + x, count, sum_b)
            store(sums, c + x, count, sum_c)
            store(sums, d + x, count, sum_d)


@routine
def _select(bits: Array, places: int, own: int, keys: Array, short: Array, nearest: Array) -> None:
    """Put the places of the smallest sums in order, by counting, which unlike sorting has no branches.

    Positive floats order as their bits do. A key is those bits with the place in the lowest, so none tie.
    """
    mask = 1
    while mask < places:
        mask = 2 * mask + 1
    for place in range(places):
        keys[place] = bits[place] & (_BEYOND - mask) | place
    keys[own] = own - mask - 1

    wanted, low, high, found = len(nearest), -1, _BEYOND - 1, places
    while found > wanted + LANES // 2:
        middle = (low + high) // 2
        count = _count_up_to(keys, places, middle)
        low, high, found = (middle, high, found) if count < wanted else (low, middle, count)

    found = 0
    for at in range(0, places, LANES):
        found += keep_at_most(keys, at, high, short, found)
    for at in range(found, found + LANES):
        short[at] = _BEYOND
    for index in range(found):
        rank = _count_up_to(short, found, np.intp(short[index])) - 1
        if rank < wanted:
            nearest[rank] = short[index] & mask


@routine
def _count_up_to(keys: Array, length: int, limit: int) -> int:
    count = 0
    for at in range(0, length, LANES):
        count += count_at_most(keys, at, limit)
    return count
