"""Fill the holes and the lost frames of a clip, shot by shot."""

from collections.abc import Generator
from contextlib import closing
from functools import lru_cache, partial

import numpy as np

from tensorstudio.data.dataset import Array, Mask
from tensorstudio.numerics.threads import in_background, in_order, in_threads
from tensorstudio.numerics.tiles import whole
from tensorstudio.numerics.work import Stream, mapped
from tensorstudio.patches.fill.gaps import Statistics
from tensorstudio.patches.fill.record import Place
from tensorstudio.patches.motion import tuned
from tensorstudio.patches.motion.clip import Clip
from tensorstudio.patches.motion.gathering import gather
from tensorstudio.patches.motion.hole import Hole
from tensorstudio.patches.motion.holes import Area, Track, tracks
from tensorstudio.patches.motion.inventing import Inventor, PictureFill, Unseen
from tensorstudio.patches.motion.lost_frames import Bridge
from tensorstudio.patches.motion.paths import Paths, motions_through

_GATHERING = 0.7  # The share of a hole's progress that is made before anything is invented.


class Following:
    """Writes into a clip's holes what its other frames show of them, and has `fill` make up the rest."""

    def __init__(self, clip: Clip, fill: PictureFill) -> None:
        self.clip, self.fill = clip, fill
        self.variances: list[tuple[Place, Array]] = []  # In the data's units.
        self.seams = np.zeros(clip.holes.shape, bool)  # Beside the rim, where no frame fitted well.
        self.invented = 0  # Pixels.

    def steps(self) -> Stream[float]:
        """Yield the share of the holes' pixels that is done, whenever it has grown."""
        counts = yield from in_background(lambda: list(map(np.count_nonzero, self.clip.holes)))
        frames = [frame for frame, count in enumerate(counts) if count < self.clip.holes[0].size]
        done, total = 0.0, sum(counts)
        with closing(self._fill(frames)) as steps:
            for pixels in steps:
                done += pixels or 0
                yield min(done / total, 1) if pixels else None

    def _note(self, place: Place, shares: Array) -> None:
        self.variances.append((place, shares * np.float64(self.clip.statistics.std) ** 2))

    def _fill(self, frames: list[int]) -> Stream[float]:
        shots = yield from self.clip.shots(frames)
        followed = []
        for shot in shots:
            for track in (yield from in_background(partial(tracks, self.clip.holes, shot))):
                followed.append((yield from self._follow(track)))
        for camera, parts in followed:
            yield from self._invent(camera, parts)
        yield from self._bridge(shots)

    def _follow(self, track: Track) -> Generator[float | None, None, tuple[Paths, list[Unseen]]]:
        motions = yield from motions_through(self.clip, track)
        unseen: list[Unseen] = []

        def work(job: tuple[int, Area]) -> tuple[int, list[Unseen]]:
            index, area = job
            hole = Hole(self.clip, frame := track.frames[index], area)
            values, variances = gather(hole, motions, index)
            seen = np.isfinite(variances)
            self.clip.write(frame, tuple(hole.pixels[seen].T), values[seen])
            self._note((frame, *hole.pixels.T), np.where(seen, variances, tuned.INVENTED))
            self._mark_seams(hole, variances)
            left = np.flatnonzero(~seen)
            return len(seen), [Unseen(index, area, left, hole.pixels[left])] if len(left) else []

        def take(ended: tuple[tuple[int, Area], tuple[int, list[Unseen]]]) -> float:
            pixels, parts = ended[1]
            unseen.extend(parts)
            return pixels - (1 - _GATHERING) * sum(len(part.pixels) for part in parts)

        jobs = [(index, area) for index, areas in enumerate(track.areas) for area in areas]
        yield from mapped(take, in_order(work, jobs))
        return motions[0], unseen

    def _mark_seams(self, hole: Hole, variances: Array) -> None:
        if (variances > tuned.SEAM_ERROR).any():
            depths = hole.depths()
            unsure = (depths <= tuned.SEAM) & (variances > tuned.SEAM_ERROR * depths)
            self.seams[hole.frame][tuple(hole.pixels[unsure].T)] = True

    def _invent(self, camera: Paths, parts: list[Unseen]) -> Stream[float]:
        self.invented += (count := sum(len(part.pixels) for part in parts))
        before, pixels = 0.0, (1 - _GATHERING) * count
        with closing(Inventor(self.clip, camera, parts, self.fill).steps()) as steps:
            for share in steps:
                yield share and pixels * (share - before)
                before = share or before

    def _bridge(self, shots: list[list[int]]) -> Stream[float]:
        """Interpolate the lost frames within a shot. The others repeat the nearest frame."""
        clip, kept = self.clip, np.concatenate(shots)
        padded = ([shot[0], *shot, shot[-1]] for shot in shots)
        fours = (tuple(shot[at : at + 4]) for shot in padded for at in range(len(shot) - 3))
        between = {frame: four for four in fours for frame in range(four[1] + 1, four[2])}
        bridge = lru_cache(2)(partial(Bridge, clip))

        def work(frame: int) -> None:
            if frame in between:
                values, variances = bridge(between[frame]).frame(frame)
                clip.write(frame, whole(clip.extent), values)
            else:
                clip.values[frame] = clip.values[kept[np.abs(kept - frame).argmin()]]
                variances = np.array(tuned.INVENTED)
            self._note((frame,), variances)

        lost = np.setdiff1d(range(len(clip.holes)), kept).tolist()
        yield from mapped(lambda _: clip.holes[0].size, in_threads(work, lost))


def revealed(values: Array, gaps: Mask, frame: int) -> Stream[tuple[Array, Array]]:
    """Yield the pixels (y, x) in a frame's `gaps` that the other frames surely show, and their values."""
    frames = np.flatnonzero(~gaps.all((1, 2))).tolist()
    if frame not in frames:
        return
    clip = Clip(values, gaps, Statistics.of(values, np.broadcast_to(~gaps[..., None], values.shape), 0), gaps)
    shot = next(each for each in (yield from clip.shots(frames)) if frame in each)
    for track in tracks(gaps, shot):
        if frame in track.frames and (areas := track.areas[index := track.frames.index(frame)]):
            motions = yield from motions_through(clip, track)
            for hole in (Hole(clip, frame, area) for area in areas):
                means, variances = gather(hole, motions, index)
                sure = variances < tuned.SCENE_ERROR
                yield hole.pixels[sure], clip.in_units(means[sure])
