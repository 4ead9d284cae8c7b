"""Small pictures of a run, for a comparison's figure."""

import numpy as np
from PIL import Image

from tensorstudio.data.damage import Damaged
from tensorstudio.data.dataset import Array, Dataset

_LONGEST = 384  # Pixels: about a cell of the sheet, which is 1.9 inches wide at 200 dpi.


def previews(damaged: Damaged, estimate: Array) -> Array:
    """Return the original, damaged and restored middle plane as (3, y, x, 3) bytes. Gaps are black."""
    data = damaged.source
    low, _ = data.limits
    original, noisy, restored, missing = (
        _middle_plane(data, values) for values in (data.values, damaged.values, estimate, damaged.missing)
    )
    size = np.array(original.shape[1::-1]) * _pixel_size(data)
    size = size * min(1, _LONGEST / size.max())
    pictures = []
    for plane in (original, np.where(missing, low, noisy), restored):
        levels = (np.nan_to_num((plane - low) / data.peak).clip(0, 1) * 255).round().astype(np.uint8)
        pictures.append(Image.fromarray(levels).convert("RGB").resize([max(1, round(side)) for side in size]))
    return np.array(pictures)


def _middle_plane(data: Dataset, values: Array) -> Array:
    shown = (1, 2) if data.kind == "video" else (0, 1)
    plane = values[tuple(slice(None) if axis in shown else n // 2 for axis, n in enumerate(data.grid))]
    return np.rot90(plane) if data.kind == "volume" else np.atleast_2d(plane)


def _pixel_size(data: Dataset) -> Array:
    """A pixel's width and height, the lesser being 1."""
    size = np.ones(2) if data.affine is None else np.linalg.norm(data.affine[:3, :2], axis=0)
    return size / size.min() if size.min() > 0 else np.ones(2)
