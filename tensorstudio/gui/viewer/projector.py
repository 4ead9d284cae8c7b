"""Shows, in place of a slice, the greatest value along each line of sight."""

from collections.abc import Hashable, Iterator, Sequence
from functools import partial

import numpy as np

from tensorstudio.data.dataset import Array
from tensorstudio.gui.state.latest import Latest
from tensorstudio.gui.viewer.planes import Plane
from tensorstudio.gui.viewer.shading import Layer
from tensorstudio.inspection.projection import greatest, slab


class Projector:
    """Makes maximum-intensity projections through `thickness` slices, or with 0 through all."""

    def __init__(self, latest: Latest, thickness: int) -> None:
        self._latest, self.thickness = latest, thickness

    def places(self, plane: Plane, place: Sequence[int], grid: Sequence[int]) -> list[tuple[int, ...]]:
        """Return `place` moved to each slice that is projected onto it."""
        depth = plane.depth or 0
        slices = slab(place[depth], self.thickness, grid[depth])
        return [(*place[:depth], at, *place[depth + 1 :]) for at in slices]

    def sheet(self, layer: Layer, plane: Plane, place: Sequence[int], slot: Hashable) -> Layer | None:
        """Return a layer's projection as a sheet: the last for this `slot`, or None, until it is made."""
        places = self.places(plane, place, layer.values.shape)
        key = layer, plane.position(places[0]), len(places)
        return self._latest.get(
            (slot, layer.name, plane.axes), key, partial(_projected, layer, plane, places)
        )

    def source(self, layer: Layer, plane: Plane, index: tuple[int, ...]) -> tuple[int, ...]:
        """Return the index of the value that the projection shows at `index`."""
        places = self.places(plane, index, layer.values.shape)
        line = _seen(layer.viewed(lambda array: array[tuple(np.transpose(places))])).reshape(len(places), -1)
        sizes = line if layer.minus is None else np.abs(line)
        return places[np.argmax(np.nan_to_num(sizes.sum(1), nan=-np.inf))]


def _seen(layer: Layer) -> Array:
    """Return a layer's values, with NaN for those that are not shown."""
    with np.errstate(invalid="ignore"):
        values = layer.values if layer.minus is None else layer.values - layer.minus
    hidden = False if layer.missing is None or layer.translucent else layer.missing
    return np.where(np.isinf(values) | hidden, np.nan, values)


def _projected(layer: Layer, plane: Plane, places: Sequence[tuple[int, ...]]) -> Layer:
    def sheets() -> Iterator[Array]:
        for place in places:
            yield _seen(layer.viewed(partial(plane.cut, index=place)))

    values = greatest(sheets(), signed=layer.minus is not None)
    return Layer(layer.name, values, outside=None if layer.outside is None else np.isnan(values))
