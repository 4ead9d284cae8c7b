"""Groups of similar patches: one engine for pictures, video and volumes.

Data is a stack with the axes (depth, y, x, channel). The modules that hold kernels import numba,
which is slow, so the methods import them only once a run has begun.
"""

from typing import Any

from numpy.typing import NDArray

Array = NDArray[Any]
Triple = tuple[int, ...]  # Along depth, y and x.
Box = tuple[slice, ...]  # Likewise, each slice with its start and stop given.
