"""The part of a picture that is shown enlarged."""

from collections.abc import Sequence
from numbers import Real

import numpy as np

from tensorstudio.data.dataset import Array
from tensorstudio.errors import InputError

InsetLike = bool | Sequence[float] | None

_SIDE = 0.15  # Of the picture's shorter side, unless one is given.


def checked_inset(inset: InsetLike) -> InsetLike:
    """Return a user's inset as None, True or (x, y, side), or raise InputError."""
    if inset is None or isinstance(inset, bool):
        return inset or None
    numbers = tuple(inset) if isinstance(inset, tuple | list) else ()
    if len(numbers) in (2, 3) and all(isinstance(each, Real) and 0 <= float(each) <= 1 for each in numbers):
        return (*numbers, _SIDE)[:3]
    raise InputError(
        f"inset cannot be {inset!r}: give its middle as x, y and perhaps its side, as shares from 0 to 1."
    )


def inset_box(original: Array, inset: InsetLike) -> tuple[int, int, int]:
    """Return the top, left and side of the inset in a picture's pixels.

    Left to itself, it goes where the original has most detail. No result has a say, so it favours no method.
    """
    height, width = original.shape[:2]
    side = max(1, round(min(height, width) * (inset[2] if isinstance(inset, Sequence) else _SIDE)))
    if isinstance(inset, Sequence):
        x, y = inset[0] * width, inset[1] * height
    else:
        from scipy import ndimage

        edges = ndimage.gaussian_gradient_magnitude(original.mean(2), 1)
        detail = ndimage.uniform_filter(edges, side, mode="constant")
        y, x = map(float, np.unravel_index(detail.argmax(), detail.shape))
    top, left = (int(np.clip(at - side // 2, 0, most - side)) for at, most in ((y, height), (x, width)))
    return top, left, side
