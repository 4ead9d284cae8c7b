"""The filters of one group, as parts of a kernel. Each multiplies it by matrices along its modes.

A group Y has K members as rows of n values, which are padded with zeros to whole vectors. G is a Gram matrix
along one mode, and c the noise's share of it. Each filter leaves its result in the group's place, and a
weight for each member: about the inverse of the noise that it keeps.
"""

from typing import Any

import numpy as np

from tensorstudio.data.dataset import Array
from tensorstudio.numerics.algebra import invert_one, multiply
from tensorstudio.numerics.simd import (
    LANES,
    broadcast,
    broadcast_at,
    inlined,
    load,
    padded,
    routine,
    store,
    summed,
    transpose,
)

ROUNDING = 1e-5  # No ridge is less than this share of its matrix's trace, which float32 can still invert.


@routine
def posterior_mean(
    matrices: Array, vectors: Array, bits: Array, count: int, size: int, by_members: bool,
    noise: float, neglected: float,
) -> None:  # fmt: skip
    """Apply T = G (G + cI)⁻¹, where G is the pilot's: the Gaussian posterior mean.

    G is never formed. Cholesky's method with pivots gives G ≈ LᵀL a row at a time, and stops when the rest is
    far below the noise. So a flat region or a colour costs a few rows, and only texture costs all of them.
    Then T = VᵀV, where V = R⁻ᵀL and RᵀR = LLᵀ + cI.
    """
    group, pilot, factor, small = matrices[0], matrices[1], matrices[3], matrices[4]
    core, upright, mean, left, weights = matrices[5], matrices[6], vectors[0], vectors[1], vectors[2]
    width, one, put, add = padded(size), np.intp(1), np.bool_(False), np.bool_(True)
    side, samples = width, count
    if by_members:
        _transpose(pilot, count, width, matrices[2])
        pilot, side, samples = matrices[2], padded(count), size
    ridge = max(noise, np.float32(ROUNDING) * _squares(pilot, samples, side, left))
    rank = _factor(pilot, samples, side, neglected * ridge, left, bits, factor)
    _normalise(factor, rank, side, ridge, upright, small)
    _weigh(left, _squares(factor, rank, side, left), count, by_members, weights)

    if by_members:
        multiply(factor, side, one, group, count, core, rank, width, put)
    else:
        _transpose(factor, rank, side, upright)
        multiply(group, width, one, upright, size, core, count, padded(rank), put)
    # Where rounding raised the ridge, only a share of what the filter would remove is noise.
    share = noise / ridge
    for at in range(0, rank * side, LANES):
        store(factor, at, LANES, broadcast(share) * load(factor, at, LANES))
    _start_from(mean, np.float32(1) - share, group, count, width, group)
    if by_members:
        multiply(factor, one, side, core, rank, group, count, width, add)
    else:
        multiply(core, padded(rank), one, factor, rank, group, count, width, add)


@routine
def low_rank(matrices: Array, vectors: Array, count: int, size: int, edge: float, sharpenings: int) -> None:
    """Keep the principal components that stand above the noise. It needs no pilot.

    Noise alone gives the group's own G eigenvalues up to the `edge` c = (√K + √n)². T = I - c (G + cI)⁻¹ maps
    those below one half and the others above, and T ← 3T² - 2T³ drives them on to 0 and 1. That is a
    truncated SVD with a soft edge, for the price of a few products.
    """
    group, given, keep, square, spare = matrices[0], matrices[1], matrices[3], matrices[4], matrices[5]
    width, one, put, by_members = padded(size), np.intp(1), np.bool_(False), count < size
    side, length, samples, drawn, left = width, size, count, group, vectors[1]
    if by_members:
        _transpose(group, count, width, matrices[2])
        side, length, samples, drawn = padded(count), count, size, matrices[2]
    ridge = max(edge, np.float32(ROUNDING) * _squares(drawn, samples, side, left))
    multiply(drawn, one, side, drawn, samples, keep, side, side, put)
    _affine(keep, side, np.float32(1), ridge)
    invert_one(keep, side, left, square, spare)
    _affine(keep, side, -edge, np.float32(1))
    for _ in range(sharpenings):
        multiply(keep, side, one, keep, length, square, length, side, put)
        _affine(keep, side, np.float32(-2), np.float32(3))
        multiply(square, side, one, keep, length, spare, length, side, put)
        keep, spare = spare, keep
    _weigh(left, _squares(keep, length, side, left), count, by_members, vectors[2])

    for at in range(0, count * width, LANES):
        store(given, at, LANES, load(group, at, LANES))
    _start_from(vectors[0], np.float32(0), given, count, width, group)
    if by_members:
        multiply(keep, side, one, given, count, group, count, width, np.bool_(True))
    else:
        multiply(given, width, one, keep, size, group, count, width, np.bool_(True))


@routine
def shrink_core(matrices: Array, vectors: Array, bases: Array, count: int, size: int, noise: float) -> None:
    """Shrink the group's Tucker core in fixed bases, by b²/(b² + c) where b is the pilot's entry.

    `bases` are the one across members, and that within a patch as its columns and as its rows.
    """
    group, half, gains, core = matrices[0], matrices[2], matrices[3], matrices[4]
    width, one, put = padded(size), np.intp(1), np.bool_(False)
    for given, out in ((matrices[1], gains), (group, core)):
        multiply(bases[0], count, one, given, count, half, count, width, put)
        multiply(half, width, one, bases[1], size, out, count, width, put)
    kept = broadcast(0)
    for at in range(0, count * width, LANES):
        energy = load(gains, at, LANES) * load(gains, at, LANES)
        gain = energy / (energy + broadcast(noise))
        kept = kept + gain * gain
        store(core, at, LANES, gain * load(core, at, LANES))
    multiply(core, width, one, bases[2], size, half, count, width, put)
    _start_from(vectors[0], np.float32(0), group, count, width, group)
    multiply(bases[0], one, count, half, count, group, count, width, np.bool_(True))
    _weigh(vectors[1], summed(kept), count, put, vectors[2])


@routine
def _weigh(kept: Array, freedom: float, count: int, by_members: bool, weights: Array) -> None:
    for member in range(count):
        weights[member] = 1 / (kept[member] + 1 / count if by_members else 1 + freedom)


@routine
def _start_from(mean: Array, share: float, rows: Array, count: int, width: int, out: Array) -> None:
    for x in range(0, width, LANES):
        usual = load(mean, x, LANES)
        for row in range(count):
            store(out, row * width + x, LANES, usual + broadcast(share) * load(rows, row * width + x, LANES))


@routine
def _affine(matrix: Array, side: int, factor: float, diagonal: float) -> None:
    for at in range(0, side * side, LANES):
        store(matrix, at, LANES, broadcast(factor) * load(matrix, at, LANES))
    for row in range(side):
        matrix[row * (side + 1)] += diagonal


@routine
def centre(rows: Array, count: int, width: int, centred: bool, mean: Array) -> None:
    """Write the rows' mean and take it from them. Unless they are to be `centred`, it is zero."""
    for x in range(0, width, LANES):
        total = broadcast(0)
        for row in range(count * centred):
            total = total + load(rows, row * width + x, LANES)
        total = total * broadcast(1 / count)
        store(mean, x, LANES, total)
        for row in range(count * centred):
            store(rows, row * width + x, LANES, load(rows, row * width + x, LANES) - total)


@routine
def level_out(
    group: Array, pilot: Array, count: int, size: int, channels: int, mean: Array
) -> None:  # fmt: skip
    """As `centre`, by the one mean of each channel, so that the result does not depend on where zero is."""
    width = padded(size)
    for rows in (pilot, group):
        for x in range(0, width, LANES):
            total = broadcast(0)
            for row in range(count):
                total = total + load(rows, row * width + x, LANES)
            store(mean, x, LANES, total)
        for channel in range(channels):
            whole = np.float32(0)
            for x in range(channel, size, channels):
                whole += mean[x]
            for x in range(channel, size, channels):
                mean[x] = whole * np.float32(channels / (count * size))
        for x in range(0, width, LANES):
            for at in range(x, count * width, width):
                store(rows, at, LANES, load(rows, at, LANES) - load(mean, x, LANES))


@routine
def _transpose(rows: Array, count: int, width: int, out: Array) -> None:
    """Pad the rows with zeros to whole vectors, and write their transpose."""
    height = padded(count)
    for at in range(count * width, height * width, LANES):
        store(rows, at, LANES, broadcast(0))
    for y in range(0, height, LANES):
        for x in range(0, width, LANES):
            transpose(rows, y * width + x, width, out, x * height + y, height)


@routine
def _squares(rows: Array, count: int, width: int, sums: Array) -> np.float32:
    """Write each column's sum of squares, and return their total."""
    whole = broadcast(0)
    for x in range(0, width, LANES):
        total = broadcast(0)
        for row in range(count):
            values = load(rows, row * width + x, LANES)
            total = total + values * values
        store(sums, x, LANES, total)
        whole = whole + total
    return summed(whole)


@inlined
def _combined(factors: Array, first: int, stride: int, rows: Array, x: int, width: int, count: int) -> Any:
    """Return a vector of the sum over k of factors[first + k stride] rows[k]."""
    a = b = c = d = broadcast(0)
    for _ in range(count >> 2):
        a = a + broadcast_at(factors, first) * load(rows, x, LANES)
        b = b + broadcast_at(factors, first + stride) * load(rows, x + width, LANES)
        c = c + broadcast_at(factors, first + 2 * stride) * load(rows, x + 2 * width, LANES)
        d = d + broadcast_at(factors, first + 3 * stride) * load(rows, x + 3 * width, LANES)
        first, x = first + 4 * stride, x + 4 * width
    for k in range(count & 3):
        a = a + broadcast_at(factors, first + k * stride) * load(rows, x + k * width, LANES)
    return (a + b) + (c + d)


@routine
def _factor(
    rows: Array, count: int, width: int, least: float, left: Array, bits: Array, factor: Array
) -> int:
    """Write L and return its height. `left` is the diagonal of what L lacks of G, and `bits` are its bits."""
    for rank in range(min(count, width)):
        largest = np.int32(0)
        for x in range(width):  # Positive floats order as their bits do, and the lowest can hold the place.
            largest = max(largest, np.int32(bits[x] & ~0xFFFF | x))
        pivot = largest & 0xFFFF
        if not left[pivot] > least:
            return rank
        scale = broadcast(1 / np.sqrt(left[pivot]))
        for x in range(0, width, LANES):
            column = _combined(rows, pivot, width, rows, x, width, count)
            column = (column - _combined(factor, pivot, width, factor, x, width, rank)) * scale
            store(factor, rank * width + x, LANES, column)
            store(left, x, LANES, load(left, x, LANES) - column * column)
    return min(count, width)


@routine
def _normalise(factor: Array, rank: int, width: int, ridge: float, upright: Array, small: Array) -> None:
    """Turn L into V."""
    side = padded(rank)
    _transpose(factor, rank, width, upright)
    multiply(factor, width, np.intp(1), upright, width, small, rank, side, np.bool_(False))
    for row in range(rank):
        first = row // LANES * LANES
        for x in range(first, side, LANES):
            at = row * side + x
            store(small, at, LANES, load(small, at, LANES) - _combined(small, row, side, small, x, side, row))
        scale = broadcast(1 / np.sqrt(max(small[row * side + row], np.float32(0)) + ridge))
        for at in range(row * side + first, (row + 1) * side, LANES):
            store(small, at, LANES, load(small, at, LANES) * scale)
        for x in range(0, width, LANES):
            rest = load(factor, row * width + x, LANES) - _combined(small, row, side, factor, x, width, row)
            store(factor, row * width + x, LANES, rest * scale)
