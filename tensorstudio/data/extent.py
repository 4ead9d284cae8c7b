"""Where a mask lies and how large it is, in numbers and in words."""

from collections.abc import Sequence
from functools import reduce

import numpy as np

from tensorstudio.data.dataset import Dataset, Mask


def any_channel(marks: Mask) -> Mask:
    """Return `marks.any(-1)`, which numpy takes many times longer over when that axis is short."""
    return reduce(np.logical_or, np.moveaxis(marks, -1, 0))


def marked_places(mask: Mask, data: Dataset) -> Mask:
    """Return a mask without its colour axis: True where any channel is."""
    return any_channel(mask) if data.has_colour else mask


def marked_slices(mask: Mask, axis: int) -> list[int]:
    """Return the places along `axis` at which the mask has anything."""
    lines = np.asarray(mask.any(tuple(range(axis)))) if axis else mask
    return np.flatnonzero(lines.reshape(len(lines), -1).any(1)).tolist()


def runs(places: Sequence[int]) -> list[tuple[int, int]]:
    """Return the first and last of each run of consecutive numbers."""
    members = set(places)
    firsts, lasts = ([at for at in places if at + way not in members] for way in (-1, 1))
    return list(zip(firsts, lasts, strict=True))


def count_pixels(mask: Mask, data: Dataset) -> int:
    """Count the pixels of which any channel is marked."""
    return int(np.count_nonzero(marked_places(mask[marked_slices(mask, 0)], data)))


def counted(count: int, noun: str) -> str:
    """Return such words as "1 speck" and "1,200 specks"."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
