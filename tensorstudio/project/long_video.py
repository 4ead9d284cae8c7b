"""A long video restored in overlapping runs of frames, so that memory does not grow with its length."""

import math
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

import numpy as np

from tensorstudio.data.damage import Damaged
from tensorstudio.data.dataset import Array, Dataset
from tensorstudio.errors import InputError
from tensorstudio.files import describe, load_mask
from tensorstudio.files.formats import format_of
from tensorstudio.project.restoration import Driver, Restoration

_VALUES_AT_ONCE = 48_000_000
_FEWEST_FRAMES = 16
_OVERLAP = 4
_SEED_STRIDE = 1 << 32  # Each run of frames draws its own damage, unlike that of any other seed.


def default_chunk(shape: Sequence[int]) -> int:
    """Return how many frames of a video of this shape the command takes at once."""
    return max(_FEWEST_FRAMES, _VALUES_AT_ONCE // math.prod(shape[1:]))


def can_stream(job: Restoration, source: Path, destination: Path) -> bool:
    """True from a video file to a video file, unless a mask or an option needs all of it at once."""
    read, written, mask = format_of(source), format_of(destination), job.mask and format_of(job.mask)
    videos = read and read.reader == "video_reader" and written and written.writer == "video_writer"
    whole_mask = mask and mask.reader in ("arrays", "scan")
    return bool(videos and not whole_mask and job.load_options.keys() <= {"frames", "scale"})


class LongVideo:
    def __init__(self, job: Restoration, source: Path, chunk: int | None) -> None:
        from tensorstudio.files.video_reader import VideoReader

        self._job = job
        self._reader = VideoReader(source, **job.load_options)
        self.frames = self._reader.shape[0]
        self.chunk = chunk or default_chunk(self._reader.shape)
        self._overlap = min(_OVERLAP, self.chunk // 2)

    def restore(self, destination: Path, drive: Driver) -> None:
        from tensorstudio.files.video_writer import writing_video

        moving_mask = self._mask_moves()
        with ExitStack() as files:
            seen: Damaged | None = None
            tail = np.empty(0)
            for start, data in self._reader.runs(self.chunk, self._overlap):
                if not start:
                    append = files.enter_context(writing_video(destination, data, self._job.overwrite))
                damaged = self._damaged(data, start, moving_mask, seen)
                values = _faded_in(tail, self._restored(damaged, start, drive))
                kept = len(values) - self._overlap
                append(values[:kept])
                tail, seen = values[kept:].copy(), damaged
            append(tail)

    def _mask_moves(self) -> bool:
        if not self._job.mask:
            return False
        entry = describe(self._job.mask)[0]
        moves = len(entry.shape) - entry.axes.endswith("c") > 2
        if moves and entry.shape[0] != self.frames:
            raise InputError(
                f"The mask {self._job.mask} has {entry.shape[0]} frames, but the video has {self.frames}. "
                "Give one picture, or one for every frame."
            )
        return moves

    def _damaged(self, data: Dataset, start: int, moving_mask: bool, seen: Damaged | None) -> Damaged:
        job, damaged = self._job, Damaged.untouched(data)
        if job.mask:
            frames = (start, start + len(data.values)) if moving_mask else None
            damaged = damaged.with_missing(load_mask(job.mask, data, frames))
        gaps, noise = (seed + start * _SEED_STRIDE for seed in job.seeds(job.recipe()))
        damaged = job.damage.apply(damaged, gaps, noise)
        if seen is None or not job.damage.is_random:
            return damaged
        # Frames that two runs share must have the same damage in both.
        shared, fresh = slice(self.chunk - self._overlap, None), slice(self._overlap, None)
        values = np.concatenate([seen.values[shared], damaged.values[fresh]])
        missing = np.concatenate([seen.missing[shared], damaged.missing[fresh]])
        return replace(damaged, values=values if damaged.is_noisy else damaged.values, missing=missing)

    def _restored(self, damaged: Damaged, start: int, drive: Driver) -> Array:
        job = self._job
        # A stretch that happens to have no gap must be treated as the rest is.
        fills = job.mask or job.damage.missing or job.damage.mark_outliers
        marked = damaged.with_missing(np.ones(1, bool)) if fills else damaged
        denoise = job.damage.denoises(marked, job.denoise)
        if not (denoise or damaged.missing_share):
            return damaged.values
        run = replace(job.recipe(), denoise=denoise).start(damaged)
        return drive(run, (start / self.frames, (start + len(damaged.values)) / self.frames)).values


def _faded_in(tail: Array, values: Array) -> Array:
    """Blend the first frames with the end of the run before. Where both agree, no bit changes."""
    if not len(tail):
        return values
    weights = np.linspace(0, 1, len(tail) + 2, dtype=values.dtype)[1:-1].reshape(-1, *[1] * (values.ndim - 1))
    return np.concatenate([tail + weights * (values[: len(tail)] - tail), values[len(tail) :]])
