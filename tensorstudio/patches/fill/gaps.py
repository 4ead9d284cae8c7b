"""What filling must know beforehand: the data's scale, and where its gaps are."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple, Self

import numpy as np

from tensorstudio.data.dataset import Array
from tensorstudio.data.extent import any_channel
from tensorstudio.numerics import Triple
from tensorstudio.numerics.threads import checkpoint
from tensorstudio.numerics.tiles import Tile, around, chunks, cut

SAMPLES = 20_000
_CHUNK_VALUES = 2_000_000  # Read between two chances to stop.


class Statistics(NamedTuple):
    """The range and the scale of a stack's known values."""

    low: float
    high: float
    std: float  # Their standard deviation; never 0.
    sigma: float  # That of their noise.

    @classmethod
    def of(cls, values: Array, known: Array, sigma: float) -> Self:
        """Measure a stack whose noise has this `sigma`. The standard deviation is that of a sample."""
        low, high = np.inf, -np.inf
        for chunk in chunks(known.shape, _CHUNK_VALUES):
            checkpoint()
            part, seen = values[chunk], known[chunk]
            part = part if seen.all() else np.where(seen, part, np.nan)
            low, high = np.fmin.reduce(part, None, initial=low), np.fmax.reduce(part, None, initial=high)
        places = some_places(known)
        sample = values[places][known[places]].astype(np.float64)
        std = sample.std() if sample.size and np.ptp(sample) else float(high) - float(low)
        return cls(float(low), float(high), float(std) or 1.0, sigma)


def gap_tiles(known: Array, largest: Triple, margin: Triple) -> list[Tile]:
    """Return the tiles of a stack that hold gaps, each shrunk to the box around them."""
    extent, found = known.shape[:3], []
    for tile in cut(extent, largest, margin):
        checkpoint()
        if not known[tile.core].all():
            missing = any_channel(~known[tile.core])
            hits = [np.flatnonzero(missing.any(others)) for others in ((1, 2), (0, 2), (0, 1))]
            starts = (span.start for span in tile.core)
            core = [slice(s + int(at[0]), s + int(at[-1]) + 1) for s, at in zip(starts, hits, strict=True)]
            found.append(around(tuple(core), margin, extent))
    return found


def touched_share(known: Array) -> float:
    """Return roughly the share of a stack's values that lie in a patch with both a gap and a known value."""
    window = (*map(min, (3, 7, 7), known.shape[:3]), min(3, known.shape[3]))
    windows = np.lib.stride_tricks.sliding_window_view(known, window)
    places = np.random.default_rng(0).integers(windows.shape[:4], size=(2000, 4))
    counts = np.count_nonzero(windows[tuple(places.T)].reshape(len(places), -1), axis=1)
    return float(np.mean((counts > 0) & (counts < np.prod(window))))


def some_places(stack: Array) -> tuple[Array, ...]:
    """Return the indices along depth, y and x of a fixed random sample of places."""
    return tuple(np.random.default_rng(0).integers(stack.shape[:3], size=(SAMPLES, 3)).T)


def bridge(planes: Array, filled: Array, axes: Iterable[int]) -> Iterator[None]:
    """Fill wholly empty planes linearly from the nearest `filled` ones, along each of `axes` in turn.

    `filled` has the leading axes of `planes`, and is kept up to date.
    """
    for axis in axes:
        lines, has = np.moveaxis(planes, axis, filled.ndim - 1), np.moveaxis(filled, axis, -1)
        for index in np.ndindex(has.shape[:-1]):
            sources, line = np.flatnonzero(has[index]), lines[index]
            for empty in np.flatnonzero(~has[index]) if sources.size else ():
                place = np.interp(empty, sources, np.arange(sources.size))
                below, above = line[sources[int(place)]], line[sources[int(np.ceil(place))]]
                line[empty] = below + (above - below) * (place % 1)
                has[(*index, empty)] = True
                yield None
