"""Where the work of filling lies: the tiles that hold gaps, and the channels to fill together."""

from collections.abc import Iterable, Iterator

import numpy as np

from tensorstudio.patches import Array, Triple
from tensorstudio.patches.tiles import Tile, around, checkpoint, cut

_BUNDLE = 3
_SAMPLES = 20_000


def gap_tiles(known: Array, largest: Triple, margin: Triple) -> list[Tile]:
    """Return the tiles of a stack that hold gaps, each shrunk to the box around them."""
    extent, found = known.shape[:3], []
    for tile in cut(extent, largest, margin):
        checkpoint()
        if not known[tile.core].all():
            missing = any_channel(~known[tile.core])
            hits = [np.flatnonzero(missing.any(others)) for others in ((1, 2), (0, 2), (0, 1))]
            core = [
                slice(s.start + int(at[0]), s.start + int(at[-1]) + 1)
                for s, at in zip(tile.core, hits, strict=True)
            ]
            found.append(around(tuple(core), margin, extent))
    return found


def any_channel(marks: Array) -> Array:
    """Return `marks.any(-1)`, which numpy takes many times longer over when that axis is short."""
    found = marks[..., 0].copy("K")
    for channel in range(1, marks.shape[-1]):
        found |= marks[..., channel]
    return found


def bundles(values: Array, known: Array, wanted: Array, usable: Array) -> list[tuple[list[int], int]]:
    """Split the `wanted` volumes of a series into bundles, each with the `usable` volumes most like it.

    Return each bundle's channels, and how many of them, from the first, it is to fill.
    """
    places = tuple(np.random.default_rng(0).integers(known.shape[:3], size=(_SAMPLES, 3)).T)
    likeness = _correlations(values[places].astype(np.float64), known[places].astype(np.float64))
    left, found = wanted.copy(), []
    while left.any():
        first = int(left.argmax())
        likeness[first, first] = np.inf
        nearest = [int(each) for each in np.argsort(-likeness[first], kind="stable") if usable[each]]
        likeness[first, first] = 1
        # A volume that is filled already, or has nothing missing, costs as much as one still to do.
        own = [each for each in nearest[: 4 * _BUNDLE] if left[each]][:_BUNDLE]
        found.append((own + [each for each in nearest if each not in own][: _BUNDLE - len(own)], len(own)))
        left[own] = False
    return found


def _correlations(values: Array, known: Array) -> Array:
    """Return the columns' correlations, each pair over the rows where both are known."""
    centred = (values - values.sum(0) / known.sum(0).clip(1)) * known
    energies = np.square(centred).T @ known
    norms = np.sqrt(energies * energies.T)
    return np.divide(centred.T @ centred, norms, out=np.zeros_like(norms), where=norms > 0)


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
