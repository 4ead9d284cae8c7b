"""Products and inverses of many small float32 matrices. The first axis counts them."""

import numpy as np

from tensorstudio.data.dataset import Array
from tensorstudio.numerics.simd import LANES, broadcast, broadcast_at, kernel, load, routine, store

_PANEL = 8  # Rows summed side by side: enough to keep the multipliers busy, and at most `LANES`.


def product(left: Array, right: Array, transpose_left: bool = False) -> Array:
    """Return left @ right, or leftᵀ @ right. Either may be a single matrix (1, m, n), for all."""
    left, right = np.ascontiguousarray(left, np.float32), np.ascontiguousarray(right, np.float32)
    rows = left.shape[2 if transpose_left else 1]
    out = np.empty((max(len(left), len(right)), rows, right.shape[2]), np.float32)
    _products(left, *((1, rows) if transpose_left else (left.shape[2], 1)), right, out)
    return out


def gram(rows: Array) -> Array:
    """Return rowsᵀ @ rows."""
    return product(rows, rows, transpose_left=True)


def transposed(matrices: Array) -> Array:
    """Return a contiguous copy with each matrix transposed."""
    return np.ascontiguousarray(matrices.transpose(0, 2, 1))


def diagonal(matrices: Array) -> Array:
    """Return the diagonals, as a view that can be written to."""
    return matrices.reshape(len(matrices), -1)[:, :: matrices.shape[2] + 1]


def invert(matrices: Array) -> Array:
    """Invert positive definite matrices in place, and return the logs of their determinants."""
    count, size, _ = matrices.shape
    pivots = np.empty((count, size), np.float32)
    _invert(matrices, pivots, *np.empty((2, size * _PANEL), np.float32))
    return np.log(pivots).sum(1)


@kernel
def _products(left: Array, down: int, across: int, right: Array, out: Array) -> None:
    count, height, width = out.shape
    for index in range(count):
        a, b = left[min(index, len(left) - 1)].reshape(-1), right[min(index, len(right) - 1)].reshape(-1)
        multiply(a, down, across, b, right.shape[1], out[index].reshape(-1), height, width, np.bool_(False))


@routine
def multiply(
    left: Array,
    down: int,
    across: int,
    right: Array,
    inner: int,
    out: Array,
    height: int,
    width: int,
    add: bool,
) -> None:
    """Set, or add to, out[i] the sum over k of left[i down + k across] right[k]. Rows are `width` long."""
    last = height - 1  # A panel that overhangs repeats the last row.
    for a in range(0, height, _PANEL):
        b, c, d = min(a + 1, last), min(a + 2, last), min(a + 3, last)
        e, f, g, h = min(a + 4, last), min(a + 5, last), min(a + 6, last), min(a + 7, last)
        for x in range(0, width, LANES):
            count = width - x
            sa = sb = sc = sd = se = sf = sg = sh = broadcast(0)
            if add:
                sa, sb = load(out, a * width + x, count), load(out, b * width + x, count)
                sc, sd = load(out, c * width + x, count), load(out, d * width + x, count)
                se, sf = load(out, e * width + x, count), load(out, f * width + x, count)
                sg, sh = load(out, g * width + x, count), load(out, h * width + x, count)
            for k in range(inner):
                row, at = load(right, k * width + x, count), k * across
                sa = sa + broadcast_at(left, at + a * down) * row
                sb = sb + broadcast_at(left, at + b * down) * row
                sc = sc + broadcast_at(left, at + c * down) * row
                sd = sd + broadcast_at(left, at + d * down) * row
                se = se + broadcast_at(left, at + e * down) * row
                sf = sf + broadcast_at(left, at + f * down) * row
                sg = sg + broadcast_at(left, at + g * down) * row
                sh = sh + broadcast_at(left, at + h * down) * row
            for to, total in ((a, sa), (b, sb), (c, sc), (d, sd), (e, se), (f, sf), (g, sg), (h, sh)):
                store(out, to * width + x, count, total)


@kernel
def _invert(matrices: Array, pivots: Array, columns: Array, panel: Array) -> None:
    for index in range(len(matrices)):
        invert_one(matrices[index].reshape(-1), matrices.shape[1], pivots[index], columns, panel)


@routine
def invert_one(matrix: Array, size: int, pivots: Array, columns: Array, panel: Array) -> None:
    """Gauss-Jordan elimination, a panel of pivots at a time, so that most of the work is one product.

    The arrays are flat. `columns` and `panel` are room for 8 rows each.
    """
    for first in range(0, size, _PANEL):
        height = min(_PANEL, size - first)
        for x in range(0, height * size, LANES):
            store(panel, x, height * size - x, load(matrix, first * size + x, height * size - x))
        _eliminate(panel, size, first, height, pivots)
        for row in range(size):
            store(columns, row * _PANEL, height, broadcast(0) - load(matrix, row * size + first, height))
            store(matrix, row * size + first, height, broadcast(0))
        multiply(columns, np.intp(_PANEL), np.intp(1), panel, height, matrix, size, size, np.bool_(True))
        for x in range(0, height * size, LANES):
            store(matrix, first * size + x, height * size - x, load(panel, x, height * size - x))


@routine
def _eliminate(panel: Array, size: int, first: int, height: int, pivots: Array) -> None:
    for own in range(height):
        column = first + own
        pivots[column] = panel[own * size + column]
        scale = np.float32(1) / pivots[column]
        panel[own * size + column] = 1
        for x in range(0, size, LANES):
            store(panel, own * size + x, size - x, broadcast(scale) * load(panel, own * size + x, size - x))
        for row in range(height):
            if row != own:
                factor = panel[row * size + column]
                for x in range(0, size, LANES):
                    taken = broadcast(factor) * load(panel, own * size + x, size - x)
                    store(panel, row * size + x, size - x, load(panel, row * size + x, size - x) - taken)
                panel[row * size + column] = -factor * scale
