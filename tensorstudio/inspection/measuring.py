"""Statistics, histograms and time courses of regions, and profiles along rulers."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from tensorstudio.data.dataset import Array, Dataset, Mask
from tensorstudio.inspection.regions import NamedRegion
from tensorstudio.inspection.rulers import Ruler
from tensorstudio.inspection.space import corners_of, space_of
from tensorstudio.inspection.tuned import MOST_BINS


@dataclass(frozen=True)
class RegionStatistics:
    """Of the known values in a region. What too few values cannot tell is None.

    `sd` is the sample's standard deviation, with n − 1, and `snr` is the mean over it.
    """

    known: int
    mean: float | None = None
    sd: float | None = None
    snr: float | None = None
    min: float | None = None
    median: float | None = None
    max: float | None = None


def statistics(values: Array) -> RegionStatistics:
    """Return the statistics of some finite values."""
    if not values.size:
        return RegionStatistics(0)
    low, median, high = np.percentile(values, (0, 50, 100)).tolist()
    sd = None if values.size == 1 else 0.0 if low == high else float(values.std(ddof=1))
    mean = float(values.mean())
    return RegionStatistics(values.size, mean, sd, mean / sd if sd else None, low, median, high)


def even_edges(low: float, high: float, bins: int) -> Array:
    """Return the edges of equal bins. Values that differ by no more than rounding count as one."""
    size = max(abs(low), abs(high))
    margin = max(size, 1) / 2 if high - low < 4 * bins * math.ulp(size) else 0
    return np.linspace(low - margin, high + margin, bins + 1)


def bin_edges(samples: Sequence[Array]) -> Array:
    """Return a histogram's edges for several samples, of which the first decides if values are whole."""
    if not (samples := [each for each in samples if each.size]):
        return np.array([0.0, 1.0])
    low, high = min(each.min() for each in samples), max(each.max() for each in samples)
    bins = min(MOST_BINS, math.ceil(2 * samples[0].size ** (1 / 3)))  # The Rice rule.
    if high - low < 2 or (samples[0] % 1).any():
        return even_edges(low, high, bins)
    width = np.ceil((high - low) / bins)  # Bins that each hold as many whole numbers do not comb.
    return math.floor(low) - 0.5 + width * np.arange(math.ceil((high - math.floor(low) + 0.5) / width) + 1)


@dataclass(frozen=True, eq=False)
class Measurand:
    """Values to measure, such as the input or a result. A colour counts as the mean of its channels.

    Attributes
    ----------
    name : str
        What tables and plots call it.
    data : Dataset
        The data whose shape and space it has.
    values : ndarray
        The values. NaN and infinity are left out.
    hidden : ndarray of bool, optional
        Others to leave out, such as the gaps of an experiment.
    """

    name: str
    data: Dataset
    values: Array
    hidden: Mask | None = None

    def within(self, region: NamedRegion, place: Sequence[int]) -> Array:
        """Return the known values in a region, in the frame or volume of the index `place`."""
        if not region.count:
            return np.zeros(0)
        values = self._read(space_of(self.data).index(region.box, place), region.mask)
        return values[~np.isnan(values)]

    def time_course(self, region: NamedRegion) -> Array:
        """Return a region's mean in each frame or volume: NaN where nothing in it is known."""
        space, time = space_of(self.data), self.data.axes.index("t")
        sums, counts = np.zeros((2, self.data.shape[time]))
        # A layer at a time, so that a large region of a long series takes little memory.
        for offset, layer in enumerate(region.mask):
            voxels = [start + at for start, at in zip(region.corner[1:], np.nonzero(layer), strict=True)]
            index = space.index((region.corner[0] + offset, *voxels), [slice(None)] * len(self.data.grid))
            values = np.moveaxis(self._read(index), min(time, 1), 1)
            sums += np.nansum(values, 0)
            counts += (~np.isnan(values)).sum(0)
        return np.divide(sums, counts, out=np.full_like(sums, np.nan), where=counts > 0)

    def profile(self, ruler: Ruler, place: Sequence[int]) -> tuple[Array, Array]:
        """Return distances along a ruler, and the values there, interpolated linearly."""
        space, points = space_of(self.data), ruler.points()
        last = np.array(space.shape) - 1
        points = points.clip(0, last)
        first, values = np.floor(points).astype(int), np.zeros(len(points))
        for corner in corners_of([2] * len(last)):
            weights = np.where(corner, points - first, 1 - (points - first)).prod(1)
            near = self._read(space.index(tuple(np.minimum(first + corner, last).T), place))
            values += np.where(weights > 1e-9, weights * near, 0)  # A gap that has no weight is no gap.
        return np.linspace(0, ruler.length(space), len(points)), values

    def _read(self, index: tuple[Any, ...], chosen: Any = ...) -> Array:
        """Return some values in double precision, with NaN for those that are not known."""
        values = self.values[index][chosen].astype(float)
        values[np.isinf(values)] = np.nan
        if self.hidden is not None:
            values[self.hidden[index][chosen]] = np.nan
        return values.mean(-1) if self.data.has_colour else values
