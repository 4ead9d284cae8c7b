"""What a run went through, in bounded memory, so that it can be rewound."""

import copy
import math
from bisect import bisect_right
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from tensorstudio.data.damage import Damaged
from tensorstudio.data.dataset import Array, Region
from tensorstudio.data.result import Factorization, Report, Result
from tensorstudio.methods.problem import Problem
from tensorstudio.models.factorization import rebuild

# Limits on what one run keeps, all rules of thumb.
BUDGET = 96 << 20  # Bytes.
_MOST_FRAMES = 2000  # More than the timeline has pixels.
_MOST_PICTURE_VALUES = 1_000_000  # A larger estimate is kept at a lower resolution.


@dataclass(frozen=True, eq=False)
class Frame:
    """A moment to go back to. A model keeps its factors; another method, a copy of its estimate."""

    count: int  # Of the reports made so far.
    report: Report
    fit: Factorization | None = None
    picture: Array | None = None

    @property
    def nbytes(self) -> int:
        """The memory that its arrays take."""
        arrays = (*self.fit.nodes, *self.fit.variances) if self.fit else (self.picture,)
        return sum(array.nbytes for array in arrays if array is not None)


class History:
    """Keeps every report, and as many frames as fit the budget, evenly spread. `box` is the part fitted."""

    def __init__(self, damaged: Damaged, denoise: bool, box: Region | None = None, budget: int = BUDGET):
        self.damaged, self.denoise, self.box = damaged, denoise, box or ()
        self.reports: list[Report] = []
        self.frames: list[Frame] = []
        self.nbytes = 0
        self._budget = budget
        self._regions: dict[int, Region] = {}

    @classmethod
    def of(cls, result: Result, damaged: Damaged) -> Self:
        """Return what a result remembers of its run: the reports, and each block's last fit."""
        history = cls(damaged, result.denoise)
        fits = {fit.block: fit for fit in result.factorizations}
        last = {report.block: report for report in result.reports}
        for report in result.reports:
            history.record(report, fits.get(report.block) if report is last[report.block] else None)
        if not fits:
            history.record_picture(result.values)
        return history

    def copy(self) -> Self:
        """Return a history that can grow by itself."""
        twin = copy.copy(self)
        twin.reports, twin.frames, twin._regions = self.reports[:], self.frames[:], dict(self._regions)
        return twin

    def leads_to(self, report: Report) -> bool:
        """Say whether a report follows on from the last, or is of a run that has begun again."""
        if not self.reports:
            return True
        last = self.reports[-1]
        return (report.block, report.iteration) >= (last.block, last.iteration + (last.update is None))

    def record(self, report: Report, fit: Factorization | None) -> None:
        """Keep a report and, for a model, the fit at that moment."""
        self.reports.append(report)
        if fit:
            self._regions[fit.block] = region_of(fit)
            self._keep(Frame(len(self.reports), report, fit))

    def record_picture(self, values: Array) -> None:
        """Keep the estimate of a method that has no factors, at a lower resolution if it is large."""
        if not self.reports or self._regions:
            return
        if self.frames and self.frames[-1].count == len(self.reports):
            self.nbytes -= self.frames.pop().nbytes
        picture = values[(slice(None, None, self.stride),) * len(self.damaged.source.grid)].copy()
        self._keep(Frame(len(self.reports), self.reports[-1], picture=picture))

    @property
    def stride(self) -> int:
        """The step along each axis at which an estimate is sampled to be kept."""
        data, stride = self.damaged.source, 1
        channels = 3 if data.has_colour else 1
        while channels * math.prod(-(-size // stride) for size in data.grid) > _MOST_PICTURE_VALUES:
            stride += 1
        return stride

    def place_of(self, count: int) -> int:
        """Return the number of the last frame kept from the first `count` reports, or of the first frame."""
        return max(bisect_right(self.frames, count, key=lambda frame: frame.count) - 1, 0)

    def block_reports(self, frame: Frame) -> list[Report]:
        """Return the reports of a frame's block, up to that frame."""
        return [report for report in self.reports[: frame.count] if report.block == frame.report.block]

    def block_frames(self, frame: Frame) -> list[Frame]:
        """Return the frames of a frame's block, up to that frame."""
        return [f for f in self.frames if f.count <= frame.count and f.report.block == frame.report.block]

    def estimate(self, frame: Frame, latest: Array | None) -> Array:
        """Return the picture at a frame. Finished blocks come from `latest`; gaps not yet reached are NaN."""
        damaged = self.damaged
        if frame.fit is None:
            assert frame.picture is not None
            values = frame.picture
            for axis, size in enumerate(damaged.source.grid):
                values = values.take(np.arange(size) // self.stride, axis)
        else:
            values = np.where(damaged.missing, np.nan, damaged.values)
            if latest is not None:
                for block in self._regions.keys() & range(frame.fit.block):
                    values[self.box][self._regions[block]] = latest[self.box][self._regions[block]]
            values[self.box][region_of(frame.fit)] = rebuild(frame.fit)
        return self._problem.constrained(values, damaged.values)

    @cached_property
    def _problem(self) -> Problem:
        return Problem.pose(self.damaged.data, ~self.damaged.missing, self.denoise, 0)

    def _keep(self, frame: Frame) -> None:
        frames = self.frames
        frames.append(frame)
        self.nbytes += frame.nbytes
        while len(frames) > 2 and (self.nbytes > self._budget or len(frames) > _MOST_FRAMES):
            counts = np.array([each.count for each in frames])
            self.nbytes -= frames.pop(1 + int(np.argmin(counts[2:] - counts[:-2]))).nbytes


def region_of(fit: Factorization) -> Region:
    """Return the slices of the data that a fit covers."""
    return tuple(slice(start, start + size) for start, size in zip(fit.start, fit.shape, strict=True))
