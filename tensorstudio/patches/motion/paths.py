"""The paths of points through the frames of a track, by chaining the flows from each frame to the next."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Self

import numpy as np

from tensorstudio.data.dataset import Array, Mask
from tensorstudio.numerics.simd import kernel
from tensorstudio.numerics.threads import in_order
from tensorstudio.numerics.work import Work, mapped
from tensorstudio.patches.motion import tuned
from tensorstudio.patches.motion.clip import Clip
from tensorstudio.patches.motion.flow import Flow, optical_flow
from tensorstudio.patches.motion.holes import Track
from tensorstudio.patches.motion.sampling import between_nodes


def motions_through(clip: Clip, track: Track) -> Work[list["Paths"]]:
    """Measure the camera's motion and the scene's, in that order."""
    flows: list[tuple[Flow, Flow]] = []
    measured = in_order(partial(_flows_after, clip, track), range(len(track.frames) - 1))
    yield from mapped(lambda ended: flows.append(ended[1]), measured)
    return [Paths.of(track, [pair[kind] for pair in flows]) for kind in range(2)]


def _flows_after(clip: Clip, track: Track, index: int) -> tuple[Flow, Flow]:
    """Return the camera's flow and the scene's, from one of a track's frames to the next."""
    window = track.windows[index]
    first, second = (clip.grey(frame, window) for frame in track.frames[index : index + 2])
    flow = optical_flow(first, second, tuned.SEARCH["hole"], tuned.FLOW_PIXELS)
    flow = replace(flow, corner=(window[0].start, window[1].start))
    return flow.of_camera(), flow


@dataclass(frozen=True, eq=False)
class Paths:
    """One kind of motion through a track. Its methods count frames from the track's first."""

    frames: Array  # Their numbers in the clip.
    shifts: Array  # The flows' grids, end to end, so that a kernel can take them.
    grids: Array  # For each flow: its start in `shifts`, rows, columns, first node's y and x, and step.

    @classmethod
    def of(cls, track: Track, flows: list[Flow]) -> Self:
        """Chain the flows from each of a track's frames to the next."""
        starts = np.cumsum([0, *(flow.shifts.size for flow in flows)])
        grids = [
            (at, *flow.shifts.shape[:2], *flow.origin, flow.step)
            for at, flow in zip(starts, flows, strict=False)
        ]
        shifts = np.concatenate([np.empty(0), *(flow.shifts.ravel() for flow in flows)])
        return cls(np.array(track.frames), shifts, np.array(grids, float).reshape(-1, 6))

    def move(self, points: Array, start: int, stop: int) -> None:
        """Move points (y, x) from one frame to another."""
        _move(points, self.shifts, self.grids, start, stop)

    def next_showing(self, points: Array, due: Array, holes: Mask, home: int, start: int, way: int) -> int:
        """Return the next frame after `start`, or before it if `way` is -1, that shows enough of the points.

        A point counts once it is as far from the frame `home` as is `due`. With no such frame, return -1.
        """
        flows, wishes = (self.frames, self.shifts, self.grids), (tuned.OFFER, tuned.PATIENCE)
        wanted = due < np.inf
        return _next_showing(points[wanted], due[wanted], holes, *flows, home, start, way, *wishes)


@kernel
def _move(points: Array, shifts: Array, grids: Array, start: int, stop: int) -> None:
    way = 1 if stop > start else -1
    places = np.empty_like(points)
    for frame in range(start, stop, way):
        about = grids[min(frame, frame + way)]
        first, rows, columns = int(about[0]), int(about[1]), int(about[2])
        grid = shifts[first : first + 2 * rows * columns].reshape(rows, columns, 2)
        moved = np.zeros_like(points)
        for _ in range(1 if way > 0 else 2):  # Backwards, the flow is inverted as a fixed point.
            for index in range(len(points)):
                for axis in range(2):
                    places[index, axis] = (
                        points[index, axis] - moved[index, axis] - about[3 + axis]
                    ) / about[5]
            moved = between_nodes(grid, places)
        for index in range(len(points)):
            for axis in range(2):
                points[index, axis] += way * moved[index, axis]


@kernel
def _next_showing(
    points: Array,
    due: Array,
    holes: Mask,
    frames: Array,
    shifts: Array,
    grids: Array,
    home: int,
    start: int,
    way: int,
    share: float,
    patience: float,
) -> int:
    _, height, width = holes.shape
    frame, offered, most, best, since = start, 0, 0, -1, 0
    while len(points) and 0 <= frame + way < len(frames):
        _move(points, shifts, grids, frame, frame + way)
        frame, count = frame + way, 0
        for index in range(len(points)):
            y, x = round(points[index, 0]), round(points[index, 1])
            if due[index] <= abs(frame - home) and 0 <= y < height and 0 <= x < width:
                count += not holes[frames[frame], y, x]
        if count > most:
            most, best = count, frame
        offered, since = offered + count, since + (most > 0)
        if offered >= share * len(points) or since > 2 + patience * abs(frame - home):
            break
    return best
