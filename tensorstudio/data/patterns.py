"""The shapes of random gaps. Saved projects name them by a seed, so what a seed draws must never change."""

import math
from collections.abc import Callable, Iterator
from functools import cache

import numpy as np

from tensorstudio.data.dataset import Dataset, Mask
from tensorstudio.data.lettering import lettered
from tensorstudio.data.stream import Stream

WORDS = (
    "tensor",
    "Bayes",
    "rank",
    "prior",
    "noise",
    "core",
    "factor",
    "bound",
    "ring",
    "Tucker",
    "2.718",
    "mode",
)


def _blocks(data: Dataset, share: float, stream: Stream) -> Mask:
    missing = np.zeros(data.grid, bool)
    longest = [min(max(length // 10, 1), 64) for length in data.grid]
    left = share * missing.size
    while left > 0:
        sizes = [stream.integer((most + 1) // 2, most + 1) for most in longest]
        starts = [stream.integer(1 - size, length) for size, length in zip(sizes, data.grid, strict=True)]
        block = missing[tuple(slice(max(at, 0), at + size) for at, size in zip(starts, sizes, strict=True))]
        left -= block.size - np.count_nonzero(block)
        block[...] = True
    return missing


def _whole(grid: tuple[int, ...], axes: tuple[int, ...], share: float, stream: Stream) -> Mask:
    """Drop everything at some positions along `axes`: at least one, and never all."""
    shape = [length if axis in axes else 1 for axis, length in enumerate(grid)]
    count = math.prod(shape)
    dropped = min(max(round(share * count), share > 0), count - 1)
    return (stream.permutation(count) < dropped).reshape(shape)


def _rows(data: Dataset, share: float, stream: Stream) -> Mask:
    along = _plane_axes(data)[-1]
    others = tuple(axis for axis in range(len(data.grid)) if axis != along)
    return _whole(data.grid, others or (0,), share, stream)


def _lines(data: Dataset, share: float, stream: Stream) -> Mask:
    sheet = np.zeros(plane_shape(data), bool)
    side = min(sheet.shape)
    for x, y in places(sheet.shape, share, stream, lambda: int(np.count_nonzero(sheet))):
        angle, reach = stream.uniform(0, math.pi), stream.uniform(0.1, 0.4) * side
        dx, dy = reach * math.cos(angle), reach * math.sin(angle)
        width = stream.integer(1, 2 + min(side // 64, 8))
        if abs(dx) > abs(dy):
            _scratch(sheet, x, y, abs(dx), dy / dx, width)
        else:
            _scratch(sheet.T, y, x, abs(dy), dx / dy, width)
    return on_every_plane(sheet, data, stream)


def _scratch(sheet: Mask, x: float, y: float, reach: float, slope: float, width: int) -> None:
    """Draw a line through (x, y), no steeper than a diagonal, as a run of pixels in each column."""
    run = round(width * math.sqrt(1 + slope * slope))
    columns = np.arange(max(math.floor(x - reach), 0), min(math.floor(x + reach) + 1, sheet.shape[1]))
    rows = np.floor(y + slope * (columns - x) - (run - 1) / 2).astype(int) + np.arange(run)[:, None]
    inside = (rows >= 0) & (rows < len(sheet))
    sheet[rows[inside], np.broadcast_to(columns, rows.shape)[inside]] = True


def _text(data: Dataset, share: float, stream: Stream) -> Mask:
    sheet = np.zeros(plane_shape(data), bool)
    picture_of = cache(lambda word: lettered(word, max(9, min(sheet.shape) // 11)))
    for x, y in places(sheet.shape, share, stream, lambda: int(np.count_nonzero(sheet))):
        word = picture_of(WORDS[stream.integer(0, len(WORDS))])
        top, left = math.floor(y) - word.shape[0] // 2, math.floor(x) - word.shape[1] // 2
        under = sheet[max(top, 0) : top + word.shape[0], max(left, 0) : left + word.shape[1]]
        under |= word[max(-top, 0) :, max(-left, 0) :][: under.shape[0], : under.shape[1]]
    return on_every_plane(sheet, data, stream)


def _plane_axes(data: Dataset) -> tuple[int, ...]:
    """The axes that run down and across the plane in which the data is usually seen."""
    return {"video": (1, 2), "volume": (1, 0)}.get(data.kind, (0, 1)[: len(data.grid)])


def plane_shape(data: Dataset) -> tuple[int, ...]:
    """Return the height and width of that plane."""
    return (1, *(data.grid[axis] for axis in _plane_axes(data)))[-2:]


def places(
    shape: tuple[int, ...], share: float, stream: Stream, count_covered: Callable[[], int]
) -> Iterator[tuple[float, float]]:
    """Yield a random (x, y) for one more mark, until the marks cover `share` of a plane."""
    height, width = shape
    made = covered = 0
    while covered < share * width * height:
        # Counting is the slow part, so go half of the way at the rate seen so far.
        batch = int(made * (share * width * height - covered) / covered / 2) if covered else 0
        for _ in range(max(1, min(batch, made))):
            yield stream.uniform(-1, width), stream.uniform(-1, height)
            made += 1
        covered = count_covered()


def on_every_plane(drawing: Mask, data: Dataset, stream: Stream) -> Mask:
    """Return the gaps of the whole data. Each slice or frame after the first gets the drawing shifted."""
    axes = _plane_axes(data)
    planes = np.moveaxis(np.zeros(data.grid, bool), axes, range(-len(axes), 0))
    drawing = drawing.reshape(planes.shape[-len(axes) :])
    for number, index in enumerate(np.ndindex(planes.shape[: -len(axes)])):
        shift = [stream.integer(0, length) if number else 0 for length in drawing.shape]
        planes[index] = np.roll(drawing, shift, range(len(axes)))
    return np.moveaxis(planes, range(-len(axes), 0), axes)


DRAW: dict[str, Callable[[Dataset, float, Stream], Mask]] = {
    "entries": lambda data, share, stream: stream.random(data.shape) < share,
    "pixels": lambda data, share, stream: stream.random(data.grid) < share,
    "blocks": _blocks,
    "lines": _lines,
    "rows": _rows,
    "text": _text,
    "slices": lambda data, *rest: _whole(data.grid, (2, 3) if data.kind == "volume" else (0,), *rest),
}
