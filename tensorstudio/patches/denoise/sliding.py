"""Shrink the cosines of a window that slides over a block. It matches nothing, and so costs next to nothing.

Each lane of a vector works on its own strip of a plane. Windows in one row share their columns' transforms.
"""

import math
from typing import Any

import numpy as np

from tensorstudio.data.dataset import Array
from tensorstudio.numerics.simd import (
    LANES,
    broadcast,
    inlined,
    kernel,
    load,
    padded,
    routine,
    scratch,
    store,
    transpose,
)
from tensorstudio.numerics.threads import checkpoint
from tensorstudio.numerics.transforms import cosines
from tensorstudio.patches.denoise.interface import Pass
from tensorstudio.patches.groups import fed_back

SIDE = 8
_COLUMN = SIDE * LANES
_C1, _C2, _C3, _C4, _C5, _C6, _C7 = (math.cos(k * math.pi / 16) / 2 for k in range(1, SIDE))
TAPER = (0.4, 0.75, 0.95, 1.0, 1.0, 0.95, 0.75, 0.4)  # A window rings most at its rim.


def slide(each: Pass, block: Array, pilot: Array, level: Array, shift: int = 0) -> Array:
    """Return the block with each cosine scaled by u/(u + 1), where u is the pilot's energy over the noise's.

    If the pilot is the block itself, u is raised to the fourth power, which makes that a threshold.
    """
    search, depth = each.search.within(block.shape[:3]), len(block)
    step, alone = each.search.step[2], pilot is block
    rim = SIDE // 2 + shift // 2 % step  # Each pass has its windows in other places.
    run = -(-(block.shape[2] + rim) // (step * LANES)) * step  # From one lane's strip to the next.
    length, height = run - step + SIDE, -(-block.shape[1] // step) * step + SIDE
    rows = _mirrored(block.shape[1], rim, height)
    columns = _mirrored(block.shape[2], rim, run * LANES + padded(length))
    work = (
        scratch(5, height, length, LANES, zeroed=False), scratch(3, length, SIDE, LANES),
        scratch(SIDE + length, SIDE, LANES), scratch(2, max(len(columns), padded(length) * LANES)),
    )  # fmt: skip
    given = fed_back(block, pilot, each.feedback)
    precision = np.float32(1 / (each.noise_scale * each.feedback**2)) / np.square(level, dtype=np.float32)

    def shrink(given: Array, pilot: Array, precision: Array, has_mean: bool, out: Array) -> None:
        checkpoint()
        _plane(
            *map(np.ascontiguousarray, (given, pilot, precision[..., None])), alone, has_mean,
            rows, columns, rim, step, *work, out,
        )  # fmt: skip

    if (side := search.patch[0]) == 1:
        total = scratch(*block.shape, zeroed=False)
        for z in range(depth):
            shrink(given[z], pilot[z], precision[z], True, total[z])
        return total
    total, counts, basis = scratch(*block.shape), np.zeros(depth, np.float32), cosines(side)
    for first in search.grid(block.shape[:3], shift)[0]:
        span = slice(first, first + side)
        waves = np.tensordot(basis, given[span], 1)
        guides = waves if alone else np.tensordot(basis, pilot[span], 1)
        for k in range(side):
            shrink(waves[k], guides[k], precision[first + side // 2], k == 0, waves[k])
        total[span] += np.tensordot(basis.T, waves, 1)
        counts[span] += 1
    total /= counts[:, None, None, None]
    return total


def _mirrored(length: int, rim: int, count: int) -> Array:
    """Return so many places along an axis that is mirrored at its ends, from `rim` before its start."""
    places = np.arange(-rim, count - rim) % (2 * length)
    return np.minimum(places, 2 * length - 1 - places).astype(np.uint32)


@kernel
def _plane(
    given: Array, pilot: Array, precision: Array, alone: bool, has_mean: bool, rows: Array, columns: Array,
    rim: int, step: int, strips: Array, waves: Array, work: Array, lines: Array, out: Array,
) -> None:  # fmt: skip
    run = strips.shape[2] + step - SIDE
    _lay_out(precision, np.intp(0), rows, columns, run, lines, strips[2])
    for channel in range(out.shape[2]):
        _lay_out(given, channel, rows, columns, run, lines, strips[0])
        if not alone:
            _lay_out(pilot, channel, rows, columns, run, lines, strips[1])
        for at in range(3 * strips[0].size, strips.size, LANES):
            store(strips, at, LANES, broadcast(0))
        for top in range(0, len(rows) - SIDE + 1, step):
            _row(strips, top, step, alone, has_mean, waves, work)
        _average(strips[3], strips[4], rim, run, lines, out, channel)


@routine
def _lay_out(
    plane: Array, channel: int, rows: Array, columns: Array, run: int, lines: Array, strips: Array
) -> None:
    """Write one channel as `strips` (y, x, lane)."""
    line, turned, length = lines[0], lines[1], strips.shape[1]
    for y in range(len(rows)):
        row = plane[rows[y], :, channel]
        for x in range(len(columns)):
            line[x] = row[columns[x]]
        for x in range(0, length, LANES):
            transpose(line, x, run, turned, x * LANES, LANES)
        for at in range(0, length * LANES, LANES):
            store(strips, y * length * LANES + at, LANES, load(turned, at, LANES))


@routine
def _average(
    total: Array, weights: Array, rim: int, run: int, lines: Array, out: Array, channel: int
) -> None:
    """Divide strips of sums by those of their weights, and write them as one channel."""
    line, turned, length = lines[0], lines[1], total.shape[1]
    for y in range(len(out)):
        first = (y + rim) * length * LANES
        for sums in (total, weights):  # A strip's end lies over the start of the next.
            for at in range(first + (length - 1) * LANES, first + (run - 1) * LANES, -LANES):
                to = at - run * LANES + 1
                store(sums, to, LANES - 1, load(sums, to, LANES) + load(sums, at, LANES))
        for at in range(0, run * LANES, LANES):
            store(turned, at, LANES, load(total, first + at, LANES) / load(weights, first + at, LANES))
        for x in range(padded(run) - LANES, -1, -LANES):  # Backwards, to write over what overhangs.
            transpose(turned, x * LANES, LANES, line, x, run)
        inside = line[rim:]
        for x in range(out.shape[1]):
            out[y, x, channel] = inside[x]


@routine
def _row(strips: Array, top: int, step: int, alone: bool, has_mean: bool, waves: Array, work: Array) -> None:
    """Filter one row of windows. `strips` are the given, the pilot, the precision, the total, the weights."""
    length, one, zero = strips.shape[2], broadcast(1), broadcast(0)
    line, size, part = length * LANES, strips[0].size, waves[0].size
    ones = one, one, one, one, one, one, one, one
    first, spread = top * line, SIDE * _COLUMN  # In `work`, one window comes before the columns' weights.
    for x in range(length):
        for which in range(1 if alone else 2):
            column = _forward(_read(strips, which * size + first + x * LANES, line))
            for k in range(SIDE):
                store(waves, which * part + x * _COLUMN + k * LANES, LANES, column[k])
        for k in range(SIDE):
            store(waves, 2 * part + x * _COLUMN + k * LANES, LANES, zero)
        store(work, spread + x * LANES, LANES, zero)

    for x in range(0, length - SIDE + 1, step):
        precision = load(strips, 2 * size + first + SIDE // 2 * (line + LANES) + x * LANES, LANES)
        kept = one
        for k in range(SIDE):
            at = x * _COLUMN + k * LANES
            row = guide = _forward(_read(waves, at, _COLUMN))
            if not alone:
                guide = _forward(_read(waves, part + at, _COLUMN))
            energy = zero
            for j in range(SIDE):
                ratio = guide[j] * guide[j] * precision
                if alone:
                    ratio = ratio * ratio * (ratio * ratio)
                gain = one if has_mean and j + k == 0 else one - one / (one + ratio)
                energy = energy + gain * gain
                store(work, k * _COLUMN + j * LANES, LANES, gain * row[j])
            kept = kept + energy
        weight = one / kept
        for k in range(SIDE):
            _add(
                waves,
                2 * part + x * _COLUMN + k * LANES,
                _COLUMN,
                weight,
                _inverse(_read(work, k * _COLUMN, LANES)),
            )
        _add(work, spread + x * LANES, LANES, weight, ones)

    for x in range(length):
        at = first + x * LANES
        _add(strips, 3 * size + at, line, one, _inverse(_read(waves, 2 * part + x * _COLUMN, LANES)))
        _add(strips, 4 * size + at, line, load(work, spread + x * LANES, LANES), ones)


@inlined
def _read(array: Array, at: int, stride: int) -> Any:
    return (
        load(array, at, LANES), load(array, at + stride, LANES),
        load(array, at + 2 * stride, LANES), load(array, at + 3 * stride, LANES),
        load(array, at + 4 * stride, LANES), load(array, at + 5 * stride, LANES),
        load(array, at + 6 * stride, LANES), load(array, at + 7 * stride, LANES),
    )  # fmt: skip


@inlined
def _add(array: Array, at: int, stride: int, weight: Any, vectors: Any) -> None:
    for k in range(SIDE):
        to = at + k * stride
        store(array, to, LANES, load(array, to, LANES) + weight * broadcast(TAPER[k]) * vectors[k])


@inlined
def _odd(a: Any, b: Any, c: Any, d: Any) -> Any:
    """Apply the part of the transform that gives the odd cosines. It is its own transpose."""
    c1, c3, c5, c7 = broadcast(_C1), broadcast(_C3), broadcast(_C5), broadcast(_C7)
    return (
        c1 * a + c3 * b + c5 * c + c7 * d,
        c3 * a - c7 * b - c1 * c - c5 * d,
        c5 * a - c1 * b + c7 * c + c3 * d,
        c7 * a - c5 * b + c3 * c - c1 * d,
    )


@inlined
def _forward(v: Any) -> Any:
    a, b, c, d = v[0] + v[7], v[1] + v[6], v[2] + v[5], v[3] + v[4]
    odd = _odd(v[0] - v[7], v[1] - v[6], v[2] - v[5], v[3] - v[4])
    c2, c4, c6 = broadcast(_C2), broadcast(_C4), broadcast(_C6)
    e, f, g, h = a + d, b + c, a - d, b - c
    return c4 * (e + f), odd[0], c2 * g + c6 * h, odd[1], c4 * (e - f), odd[2], c6 * g - c2 * h, odd[3]


@inlined
def _inverse(v: Any) -> Any:
    c2, c4, c6 = broadcast(_C2), broadcast(_C4), broadcast(_C6)
    e, f, g, h = c4 * (v[0] + v[4]), c4 * (v[0] - v[4]), c2 * v[2] + c6 * v[6], c6 * v[2] - c2 * v[6]
    a, b, c, d = e + g, f + h, f - h, e - g
    p, q, r, s = _odd(v[1], v[3], v[5], v[7])
    return a + p, b + q, c + r, d + s, d - s, c - r, b - q, a - p
