"""Measurements as rows for a CSV file. Names that users gave are only ever cells, never headings."""

import math
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

import numpy as np

from tensorstudio.data.dataset import Dataset
from tensorstudio.inspection.measuring import Measurand, bin_edges, statistics
from tensorstudio.inspection.regions import NamedRegion
from tensorstudio.inspection.rulers import Ruler
from tensorstudio.inspection.space import space_of

Rows = list[dict[str, Any]]


def time_name(data: Dataset) -> str:
    """Return what a step in time is called."""
    return "frame" if data.kind == "video" else "volume"


def statistics_rows(regions: Sequence[NamedRegion], sides: Sequence[Measurand], place: Sequence[int]) -> Rows:
    """Return a row for each region on each side, in the frame or volume of `place`."""
    data = sides[0].data
    space, rows = space_of(data), []
    for region in regions:
        size: dict[str, float] = {space.cells: region.count}
        if space.affine is not None:
            size[f"mm{len(space.axes)}"] = region.count * space.voxel_size
        for side in sides:
            found = asdict(statistics(side.within(region, place)))
            rows.append({"region": region.name, "values": side.name, **_moment(data, place), **size, **found})
    return rows


def histogram_rows(regions: Sequence[NamedRegion], sides: Sequence[Measurand], place: Sequence[int]) -> Rows:
    """Return a row for each bin of each region's histogram on each side."""
    rows = []
    for region in regions:
        samples = [side.within(region, place) for side in sides]
        edges = bin_edges(samples).tolist()
        for side, values in zip(sides, samples, strict=True):
            head = {"region": region.name, "values": side.name, **_moment(side.data, place)}
            bins = zip(edges, edges[1:], np.histogram(values, edges)[0].tolist(), strict=False)
            rows += [head | {"from": low, "to": high, "count": count} for low, high, count in bins]
    return rows


def course_rows(regions: Sequence[NamedRegion], sides: Sequence[Measurand]) -> Rows:
    """Return a row for each frame or volume of each region's time course on each side."""
    return [
        {"region": region.name, "values": side.name, time_name(side.data): step, "mean": _known(mean)}
        for region in regions
        for side in sides
        for step, mean in enumerate(side.time_course(region).tolist())
    ]


def profile_rows(rulers: Sequence[Ruler], sides: Sequence[Measurand], place: Sequence[int]) -> Rows:
    """Return a row for each point along each ruler on each side. Rulers are numbered from 1."""
    data = sides[0].data
    distance = f"distance_{space_of(data).unit}"
    return [
        {"ruler": number, "values": side.name, **_moment(data, place), distance: at, "value": _known(value)}
        for number, ruler in enumerate(rulers, 1)
        for side in sides
        for at, value in np.transpose(side.profile(ruler, place)).tolist()
    ]


def _moment(data: Dataset, place: Sequence[int]) -> dict[str, int]:
    """Return the cells that say which frame or volume was measured."""
    others = (axis for axis in range(len(place)) if axis not in space_of(data).axes)
    return {time_name(data) if data.axes[axis] == "t" else f"axis_{axis}": place[axis] for axis in others}


def _known(value: float) -> float | None:
    return None if math.isnan(value) else value
