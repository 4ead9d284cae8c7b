"""A long video restored in overlapping chunks of frames, so that memory does not grow with its length."""

import math
from collections.abc import Generator
from contextlib import ExitStack, closing
from dataclasses import replace
from pathlib import Path
from statistics import fmean
from time import perf_counter

import numpy as np

from tensorstudio.cli.destinations import FileJob
from tensorstudio.cli.look_ahead import Glimpse, glimpses
from tensorstudio.cli.restoration import Restoration, advice
from tensorstudio.cli.terminal import drive
from tensorstudio.data.damage import Damaged
from tensorstudio.data.dataset import Array, Dataset, read_only
from tensorstudio.data.result import NOTHING_FILLED, Result, gaps_account
from tensorstudio.errors import InputError
from tensorstudio.files import describe, load_mask
from tensorstudio.files.formats import format_of
from tensorstudio.files.saving import writing_video
from tensorstudio.methods.table import Ability, find_method
from tensorstudio.patches.motion.holes import holes_in
from tensorstudio.project.exports.reproduce import default_chunk

_OVERLAP = 4  # Frames that neighbouring chunks share and cross-fade. Set by eye.
_SEED_STRIDE = 1 << 32  # Each chunk draws its own damage, unlike that of any other seed.


def can_stream(task: Restoration, job: FileJob) -> bool:
    """Return True from a video file to a video file, unless a mask or an option needs all of it at once."""
    videos = all(each and each.streams for each in map(format_of, (job.source, job.result)))
    whole = (
        job.factors or job.outliers or any(each and not each.frames for each in map(format_of, task.masks))
    )
    return videos and not whole and task.load_options.keys() <= {"frames", "scale"}


class LongVideo:
    """One video of `frames` frames, to be restored `chunk` frames at a time."""

    def __init__(self, task: Restoration, job: FileJob) -> None:
        from tensorstudio.files.formats.video.reader import VideoReader

        self._task, self._job = task, job
        self._reader = VideoReader(job.source, **task.load_options)
        self.frames = self._reader.shape[0]
        self.chunk = task.options.chunk or default_chunk(self._reader.shape)
        self._filled, self._textured = 0, False
        self._denoised: list[Result] = []  # Each chunk's result, with only a sample of its values.
        self._overlap = min(_OVERLAP, self.chunk // 2)
        self._moving = set(filter(self._moves, task.masks))  # The masks that have a picture for each frame.
        self._follows = bool(self._overlap) and find_method(task.recipe().method, "video").can(Ability.MOTION)
        self._tail: Array = np.empty(0)
        self._shared: dict[str, Array] = {}

    def restore(self, title: str) -> str:
        """Read, restore and write each chunk in turn, and return the line to print."""
        if self._job.noise_files or self._task.settings.get("noise_patch"):
            raise InputError(
                "--save-noise, --save-residual and --noise-patch need all the frames at once, and this "
                f"video is taken {self.chunk} at a time. Add --chunk 0, or choose fewer with --frames."
            )
        begun, overwrite = perf_counter(), self._task.options.overwrite
        with ExitStack() as files:
            ahead = files.enter_context(closing(self._glimpses()))
            for start, data in self._reader.runs(self.chunk, self._overlap):
                if not start:
                    like = data.with_values(data.values[:1].copy())
                    append = files.enter_context(writing_video(self._job.result, like, overwrite))
                damaged = self._damaged(data, start)
                self._filled += int(np.count_nonzero(damaged.missing[self._overlap if start else 0 :]))
                later = next(ahead, []) if self._follows else []
                append(self._settled(self._restored(damaged, later, start, title)))
                del data, damaged  # Or it would be held while the next frames are read.
            append(self._tail)
        return self._account(perf_counter() - begun)

    def _account(self, seconds: float) -> str:
        """Speak of the chunks as of one run, with the median of their σ and all that they removed."""
        parts, hint = [gaps_account(self._filled, math.prod(self._reader.shape))] if self._filled else [], ""
        if self._textured:
            parts.append("some with made-up texture")
        if runs := sorted(self._denoised, key=lambda run: run.noise_sigma or 0):
            removed = math.sqrt(fmean((run.removed or 0) ** 2 for run in runs))
            whole = replace(runs[len(runs) // 2], removed=removed)
            parts, hint = [*parts, whole.noise_account], advice(whole)
        done = ", ".join(parts) or NOTHING_FILLED
        return f"{self.frames} frames, {self.chunk} at a time, {done}, {seconds:.1f} s{hint}"

    def _settled(self, values: Array) -> Array:
        """Return the frames that no later chunk shares, and keep the others to fade from."""
        values, settled = _faded_in(self._tail, values), len(values) - self._overlap
        self._tail = values[settled:].copy()
        return values[:settled]

    def _moves(self, mask: Path) -> bool:
        entry = describe(mask)[0]
        moves = len(entry.shape) - entry.axes.endswith("c") > 2
        if moves and entry.shape[0] != self.frames:
            raise InputError(
                f"The mask {mask} has {entry.shape[0]} frames, but the video has {self.frames}. "
                "Give one picture, or one for every frame."
            )
        return moves

    def _glimpses(self) -> Generator[list[Glimpse], None, None]:
        """Yield what the later frames show of each chunk's last. Simulated damage would not be in them."""
        if self._task.options.mask and not self._task.damage.is_random:
            runs = self._reader.runs(self.chunk, self._overlap)
            yield from glimpses((self._masked(data, start) for start, data in runs), self._overlap)

    def _joined(self, damaged: Damaged, later: list[Glimpse]) -> Damaged:
        """Take as known the holes' fill from the chunk before, and what the later frames show of the last."""
        if not damaged.missing_share:
            return damaged
        values, missing = damaged.values.copy(), damaged.missing.copy()
        for glimpse in later:
            pixels = tuple(glimpse.pixels.T)
            values[-1][pixels], missing[-1][pixels] = glimpse.values.reshape(-1, *values.shape[3:]), False
        if len(self._tail):
            holes = holes_in(~np.atleast_3d(missing[0]))
            values[0][holes], missing[0][holes] = self._tail[0][holes], False
            # The chunk before could only repeat a frame for those lost at its end.
            while len(self._tail) > 1 and damaged.missing[len(self._tail) - 1].all():
                self._tail = self._tail[:-1]
        return replace(damaged, values=read_only(values), missing=read_only(missing))

    def _masked(self, data: Dataset, start: int) -> Damaged:
        frames = {path: (start, start + len(data.values)) for path in self._moving}
        return self._task.masked(
            Damaged.untouched(data), lambda path: load_mask(path, data, frames.get(path))
        )

    def _damaged(self, data: Dataset, start: int) -> Damaged:
        task, damaged = self._task, self._masked(data, start)
        damaged = damaged.after(task.damage.steps(data, task.recipe().seed, offset=start * _SEED_STRIDE))
        # Frames that two chunks share must have the same random damage in both.
        for name, amount in (("values", task.damage.noise), ("missing", task.damage.missing)):
            if not amount:
                continue
            array = getattr(damaged, name)
            if start:
                array = np.concatenate([self._shared[name], array[self._overlap :]])
            self._shared[name] = array[len(array) - self._overlap :].copy()
            damaged = replace(damaged, **{name: array})
        return damaged

    def _restored(self, damaged: Damaged, later: list[Glimpse], start: int, title: str) -> Array:
        task, options = self._task, self._task.options
        denoise = task.damage.denoises(damaged, options.denoise, bool(options.mask))
        task.check_denoises(denoise)
        if self._follows:  # Only now, since values unlike the file's would pass for added noise.
            damaged = self._joined(damaged, later)
        if options.roi in self._moving and damaged.roi is not None and not damaged.roi.any():
            denoise, damaged = False, replace(damaged, roi=None)  # The mask lies in other frames.
        if damaged.texture_source is not None and not (damaged.texture_source & ~damaged.missing).any():
            damaged = replace(damaged, texture_source=None)
        if not (denoise or damaged.missing_share):
            return damaged.values
        run = replace(task.recipe(), denoise=denoise).start(damaged)
        span = start / self.frames, (start + len(damaged.values)) / self.frames
        result = drive(run, f"{title}  {run.method.title}", span)
        self._textured |= result.textured > 0
        if denoise:
            self._denoised.append(_thinned(result))
        return result.values


def _thinned(result: Result) -> Result:
    data = result.data.with_values(result.values[:1, ::16, ::16].copy())
    noise = result.noise and replace(result.noise, sigmas=np.empty(0))
    return replace(result, data=data, noise=noise, reports=(), factorizations=(), uncertainty=None)


def _faded_in(tail: Array, values: Array) -> Array:
    """Blend the first frames with the end of the chunk before. Where both agree, no bit changes."""
    if not len(tail):
        return values
    weights = np.linspace(0, 1, len(tail) + 2, dtype=values.dtype)[1:-1].reshape(-1, *[1] * (values.ndim - 1))
    return np.concatenate([tail + weights * (values[: len(tail)] - tail), values[len(tail) :]])
