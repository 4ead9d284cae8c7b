"""A clip as the motion is followed through it, and its shots."""

from dataclasses import dataclass
from functools import reduce
from itertools import pairwise

import numpy as np

from tensorstudio.data.dataset import Array, Mask
from tensorstudio.numerics import Box
from tensorstudio.numerics.pyramid import binned
from tensorstudio.numerics.threads import in_order
from tensorstudio.numerics.work import Work, mapped
from tensorstudio.patches.fill.gaps import Statistics
from tensorstudio.patches.motion import tuned
from tensorstudio.patches.motion.flow import optical_flow
from tensorstudio.patches.motion.sampling import resampled


@dataclass(frozen=True, eq=False)
class Clip:
    """A stack (frame, y, x, channel) and its holes. It is read and written in its own standard deviations."""

    values: Array  # Its holes take the fill.
    holes: Mask  # Without the channel axis.
    statistics: Statistics
    blank: Mask  # What is left of the holes.

    @property
    def extent(self) -> tuple[int, ...]:
        """A frame's height and width."""
        return self.holes.shape[1:]

    def scaled(self, values: Array) -> Array:
        """Return values in the data's units as standard deviations above the lowest."""
        return ((values - self.statistics.low) / self.statistics.std).astype(np.float32, copy=False)

    def in_units(self, scaled: Array) -> Array:
        """Return scaled values in the data's units, and within the range of the known ones."""
        low, high, std, _ = self.statistics
        return (scaled.astype(self.values.dtype) * std + low).clip(low, high)

    def write(self, frame: int, place: tuple[Array | slice, ...], scaled: Array) -> None:
        """Put a fill into a frame."""
        self.values[frame][place] = self.in_units(scaled)
        self.blank[frame][place] = False

    def brightness(self, frame: int, box: Box) -> Array:
        """Return the mean of the channels in a box of a frame."""
        part = self.values[frame][box]
        return self.scaled(reduce(np.add, np.moveaxis(part, -1, 0)) / part.shape[-1])

    def grey(self, frame: int, box: Box) -> Array:
        """Return the brightness, with NaN in the holes."""
        return np.where(self.holes[frame][box], np.float32("nan"), self.brightness(frame, box))

    def at(self, frame: int, points: Array, hidden: Mask | None = None) -> Array:
        """Return a frame's values at points (y, x); NaN outside it, and in what is `hidden`: its holes."""
        hidden = self.holes[frame] if hidden is None else hidden
        return resampled(self.values[frame], hidden, points, self.statistics.low, self.statistics.std)

    def shots(self, frames: list[int]) -> Work[list[list[int]]]:
        """Split these frames at the cuts."""
        shots = [frames[:1]]

        def take(ended: tuple[tuple[int, int], float]) -> None:
            (_, frame), unexplained = ended
            if unexplained > tuned.CUT:
                shots.append([])
            shots[-1].append(frame)

        yield from mapped(take, in_order(self._unexplained, pairwise(frames)))
        return shots

    def _unexplained(self, pair: tuple[int, int]) -> float:
        """Return the share of two frames' contrast that neither motion nor exposure accounts for."""
        thumbnails = np.array([self._thumbnail(frame) for frame in pair])
        rows, columns = (~(np.ptp(thumbnails, axis=(0, axis)) < 5 * tuned.QUIET) for axis in (2, 1))
        first, second = thumbnails[:, rows][:, :, columns].copy()  # Without black bars, which no cut changes.
        both = np.isfinite(first + second)
        if not both.any():
            return 0.0
        contrasts = [each[both].std() + 5 * tuned.QUIET for each in (first, second)]
        first, second = (
            (each - each[both].mean()) / by for each, by in zip((first, second), contrasts, strict=True)
        )
        if np.abs(first - second)[both].mean() < tuned.CUT / 2:
            return 0.0
        flow = optical_flow(first, second, tuned.SEARCH["hole"])
        points = np.argwhere(np.isfinite(first))
        moved = resampled(second[..., None], np.isnan(second), points + flow.at(points), 0.0, 1.0)
        errors = np.abs(moved[:, 0] - first[tuple(points.T)])
        return float(np.nanmean(errors)) if np.isfinite(errors).any() else 0.0

    def _thumbnail(self, frame: int) -> Array:
        step = max(max(self.extent) // tuned.THUMBNAIL, 1)
        cell = min(step, 2)
        sparse = self.grey(frame, (slice(None, None, step // cell),) * 2)
        return binned(sparse, (0, 1), cell) / binned(np.ones_like(sparse), (0, 1), cell)
