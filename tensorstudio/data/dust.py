"""The step that marks dust and scratches, so that they can be filled like any other gap."""

from dataclasses import dataclass
from weakref import WeakKeyDictionary

import numpy as np

from tensorstudio.data.damage import Damaged, Step
from tensorstudio.data.dataset import Array, Dataset
from tensorstudio.data.extent import counted, marked_places
from tensorstudio.errors import InputError
from tensorstudio.settings import Settings, setting

KINDS = ("image", "video")  # In a scan, what is small and stands out is a vessel or a lesion.
_LONG = 3  # A mark is told of as a scratch if it is this many times as long as it is wide.
_searched: WeakKeyDictionary[Dataset, Array] = WeakKeyDictionary()  # So that another sensitivity is quick.


@dataclass(frozen=True, kw_only=True)
class MarkDust(Step, Settings):
    """A step of damage that marks the specks and hairlines of an old print or film as missing.

    They may be of any shade. What it takes for a flaw is narrow, sharp, and stands out from the grain and
    the detail around it. A video is searched frame by frame.

    Parameters
    ----------
    sensitivity : int, default 50
        From 0 to 100. A higher one marks all that a lower one does, then fainter flaws, and more real detail.

    Raises
    ------
    InputError
        If `sensitivity` is out of range or, once applied, the data is no picture or video.

    Examples
    --------
    >>> pixels = np.full((40, 40), 128, np.uint8)
    >>> pixels[10:13, 20:23] = 180
    >>> damaged = ts.apply_damage(ts.Dataset(pixels, "image"), ts.MarkDust())
    >>> bool(damaged.missing[10:13, 20:23].all()), int(damaged.missing.sum())
    (True, 25)
    """

    label = "Find dust and scratches"
    sensitivity: int = setting(
        int, 50, "Sensitivity", "Higher marks fainter flaws, and more real detail.", maximum=100
    )

    def apply(self, before: Damaged) -> Damaged:
        source = before.source
        if source.kind not in KINDS:
            raise InputError(f"Dust and scratches are found in pictures and video, not in a {source.kind}.")
        if not before.is_noisy and source not in _searched:
            _searched[source] = _search(before)
        least = _search(before) if before.is_noisy else _searched[source]
        return before.with_missing(before.missing | source.over_channels(least <= self.sensitivity))

    def account(self, before: Damaged, after: Damaged) -> str:
        from scipy.ndimage import find_objects, label

        new = marked_places(after.missing > before.missing, before.source)
        long = []
        for frame in new.reshape(-1, *new.shape[-2:]):
            labels, _ = label(frame, np.ones((3, 3)))
            for number, box in enumerate(find_objects(labels), 1):
                long.append(max(labels[box].shape) ** 2 > _LONG * np.count_nonzero(labels[box] == number))
        kinds = (long.count(False), "speck"), (long.count(True), "hairline")
        return "found " + (
            " and ".join(counted(*kind) for kind in kinds if kind[0]) or "no dust or scratches"
        )


def _search(damaged: Damaged) -> Array:
    """Return the lowest sensitivity at which each pixel is marked."""
    from tensorstudio.data.flaws import least_sensitivity

    source = damaged.source
    frames = damaged.values if source.kind == "video" else damaged.values[None]
    found = []
    for frame in frames:
        levels = np.empty((3 if source.has_colour else 1, *frame.shape[:2]), np.uint8)
        for level, channel in zip(levels, np.moveaxis(np.atleast_3d(frame), -1, 0), strict=True):
            scaled = (channel - source.limits[0]) * (255 / source.peak)
            level[...] = np.rint(np.fmin(np.fmax(scaled, 0), 255))  # NaN becomes black.
        found.append(least_sensitivity(levels))
    return np.stack(found).reshape(source.grid)
