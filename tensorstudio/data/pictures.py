"""Plain pictures of data, for figures."""

import numpy as np

from tensorstudio.data.damage import Damaged
from tensorstudio.data.dataset import Array, Dataset

_LONGEST = 1024  # Pixels: a fifth of that fills a figure's inset at 200 dpi.


def previews(damaged: Damaged, estimate: Array) -> Array:
    """Return the original, damaged and restored middle plane as (3, y, x, 3) bytes. Gaps are black."""
    from PIL import Image

    data = damaged.source
    shown = (1, 2) if data.kind == "video" else (0, 1)
    low, _ = data.limits
    original, noisy, restored, missing = (
        middle_plane(data, values, shown)
        for values in (data.values, damaged.values, estimate, damaged.missing)
    )
    size = np.array(original.shape[1::-1]) * pixel_size(data, shown)
    size = size * min(1, _LONGEST / size.max())
    pictures = []
    for plane in (original, np.where(missing, low, noisy), restored):
        levels = (np.nan_to_num((plane - low) / data.peak).clip(0, 1) * 255).round().astype(np.uint8)
        pictures.append(Image.fromarray(levels).convert("RGB").resize([max(1, round(side)) for side in size]))
    return np.array(pictures)


def middle_plane(data: Dataset, values: Array, shown: tuple[int, int]) -> Array:
    """Return the plane along two axes through the middle of the others. A scan's second axis points up."""
    plane = values[tuple(slice(None) if axis in shown else n // 2 for axis, n in enumerate(data.grid))]
    return np.rot90(plane) if data.kind == "volume" else np.atleast_2d(plane)


def pixel_size(data: Dataset, shown: tuple[int, int]) -> Array:
    """Return the width and height of a pixel of that plane, the lesser being 1."""
    size = np.ones(2) if data.affine is None else np.linalg.norm(data.affine[:3, list(shown)], axis=0)
    return size / size.min() if size.min() > 0 else np.ones(2)
