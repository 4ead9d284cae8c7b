"""How much of the data is marked as missing, in its own units."""

import math

import numpy as np

from tensorstudio.data.damage import Damaged
from tensorstudio.data.extent import count_pixels, counted
from tensorstudio.inspection.space import space_of


def marked_size(damaged: Damaged) -> str:
    """Say how much is marked. In a series of scans, a voxel counts once, in however many volumes it is."""
    data, missing, space = damaged.source, damaged.missing, space_of(damaged.source)
    if data.kind != "volume":
        return counted(count_pixels(missing, data), "value" if data.kind == "tensor" else "pixel")
    voxels = int(np.count_nonzero(missing.any(3) if missing.ndim > 3 else missing))
    if space.affine is None or not (size := voxels * space.voxel_size):
        return counted(voxels, "voxel")
    return f"{size:,.{max(0, 2 - math.floor(math.log10(size)))}f} mm³"
