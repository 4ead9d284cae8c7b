"""What the methods share, once each: threads, pausable work, tiles, the pyramid, transforms and products."""

from typing import Any

from numpy.typing import NDArray

Array = NDArray[Any]
Triple = tuple[int, ...]  # Along depth, y and x.
Box = tuple[slice, ...]  # Likewise, each slice with its start and stop given.
