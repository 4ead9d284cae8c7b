"""Straight lines: their length, and the values along them."""

import math
from dataclasses import dataclass

import numpy as np

from tensorstudio.data.dataset import Array
from tensorstudio.inspection.space import Space


@dataclass(frozen=True, kw_only=True)
class Ruler:
    """A line between two points of the data's space, in voxels. A voxel's centre is at its index."""

    start: tuple[float, ...]
    end: tuple[float, ...]

    def length(self, space: Space) -> float:
        """Return its length, in the space's unit."""
        return float(np.linalg.norm(space.steps @ np.subtract(self.end, self.start)))

    def points(self) -> Array:
        """Return evenly spaced points from end to end, at most a voxel apart, as rows."""
        return np.linspace(self.start, self.end, math.ceil(math.dist(self.start, self.end)) + 1)
