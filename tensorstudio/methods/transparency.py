"""A picture's alpha: what it hides is no data, and where pixels are missing it is missing too."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from tensorstudio.data.dataset import Array, Dataset, Mask, Region, read_only

_MIRRORED = 8  # Pixels: the side of a patch.


def with_alpha(data: Dataset, alpha: Array) -> Dataset:
    """Return the data with another alpha."""
    return replace(data, metadata={**data.metadata, "alpha": read_only(alpha)})


def cropped(data: Dataset, box: Region) -> Dataset:
    """Return a box of the data, with the same box of its alpha."""
    part, alpha = data.with_values(data.values[box]), data.alpha
    return part if alpha is None else with_alpha(part, alpha[box[: alpha.ndim]])


def cover_hidden(values: Array, known: Mask, hidden: Mask, axes: str, black: bool) -> None:
    """Write over what is hidden: the visible picture's mirror image at its outline, and its mean beyond.

    A patch across the outline then has the colours and the noise of the picture, and no false edge.
    `black` puts zeros for the mean, since noise is not measured on those.
    """
    from scipy import ndimage

    for plane, seen, unseen in zip(*(_planes(each, axes) for each in (values, known, hidden)), strict=True):
        if not (seen.any() and unseen.any()):
            continue
        plane[unseen] = 0 if black else plane.mean(where=seen, dtype=np.float64)
        near = np.nonzero(unseen & ndimage.maximum_filter(seen, 2 * _MIRRORED + 1))
        nearest = ndimage.distance_transform_edt(~seen, return_distances=False, return_indices=True)[:, *near]
        mirrored = (2 * nearest - near).clip(0, np.c_[list(plane.shape)] - 1)
        plane[near] = plane[*np.where(seen[*mirrored], mirrored, nearest)]


def _planes(array: Array, axes: str) -> Iterator[Array]:
    """Yield a view of each channel of each frame."""
    for channel in np.moveaxis(array, -1, 0) if axes.endswith("c") else [array]:
        yield from channel if channel.ndim == 3 else [channel]
