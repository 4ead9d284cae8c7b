"""Find salt-and-pepper pixels, so that they can be filled like any other gap."""

from dataclasses import dataclass

import numpy as np

from tensorstudio.data.damage import Damaged, Step
from tensorstudio.data.dataset import Array, Mask
from tensorstudio.data.extent import count_pixels, counted
from tensorstudio.data.stream import Stream

# Both are shares of the value range, set by eye.
_NEAR = 0.02  # How near to black or white an outlier is.
_CONTRAST = 0.04  # How far it is from the mean of its neighbours.


@dataclass(frozen=True, kw_only=True)
class MarkOutliers(Step):
    """A step of damage that marks specks of black or white as missing, so that they are filled.

    A speck is a cluster of values near an end of the value range, no larger than chance would make it, that
    stands out from its surroundings. Larger black or white areas are left alone. It has no parameters.

    Examples
    --------
    >>> pixels = np.full((16, 16), 128, np.uint8)
    >>> pixels[5, 9] = 255
    >>> damaged = ts.apply_damage(ts.Dataset(pixels, "image"), ts.MarkOutliers())
    >>> np.argwhere(damaged.missing).tolist()
    [[5, 9]]
    """

    label = "Mark outliers as missing"

    def apply(self, before: Damaged) -> Damaged:
        source = before.source
        low, _ = source.limits
        missing = before.missing.copy()
        values, marks = np.atleast_2d(before.values, missing)
        if source.kind == "video":
            values, marks = np.moveaxis(values, 0, -1), np.moveaxis(marks, 0, -1)
        for index in np.ndindex(values.shape[2:]):
            plane = (..., *index)
            unit = np.where(marks[plane], np.nan, (values[plane] - low) / source.peak)
            marks[plane] |= _outliers(unit.astype(np.float32, copy=False))
        return before.with_missing(missing)

    def account(self, before: Damaged, after: Damaged) -> str:
        found = count_pixels(after.missing > before.missing, before.source)
        return f"found {counted(found, 'outlier')}" if found else "found no black or white outliers"


def _outliers(plane: Array) -> Mask:
    from scipy.ndimage import uniform_filter

    specks = _specks(plane <= _NEAR) | _specks(plane >= 1 - _NEAR)
    if not specks.any():
        return specks
    trusted = ~specks & np.isfinite(plane)
    total = uniform_filter(np.where(trusted, plane, 0), 3)[specks]
    share = uniform_filter(trusted.astype(np.float32), 3)[specks]
    # Under a tenth means that none of the nine pixels is trusted.
    specks[specks] = (share < 0.1) | (np.abs(plane[specks] * share - total) > _CONTRAST * share)
    return specks


def _specks(extreme: Mask) -> Mask:
    """Keep the clusters that are no larger than those which chance makes at this density."""
    from scipy.ndimage import label

    # Pixels with no extreme neighbour are a fair sample of the noise, and hold none of a black or white area.
    padded = np.pad(extreme, 1)
    alone = ~(padded[2:, 1:-1] | padded[:-2, 1:-1] | padded[1:-1, 2:] | padded[1:-1, :-2])
    density = np.count_nonzero(extreme & alone) / (np.count_nonzero(alone) or 1)
    if not density:
        return np.zeros_like(extreme)
    by_chance, _ = label(Stream(0).doubles(256 * 256).reshape(256, 256) < density)
    largest = np.bincount(by_chance.ravel(), minlength=2)[1:].max()
    clusters, _ = label(extreme)
    members = clusters[extreme]
    specks = np.zeros_like(extreme)
    specks[extreme] = np.bincount(members)[members] <= 1.5 * max(largest, 1)  # A margin set by eye.
    return specks
