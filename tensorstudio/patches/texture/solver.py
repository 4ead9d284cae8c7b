"""The last stage of `nonlocal`, which puts texture into wide holes."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Self

import numpy as np

from tensorstudio.data.dataset import Array, Mask
from tensorstudio.data.extent import any_channel
from tensorstudio.data.result import Group, Report
from tensorstudio.methods.solver import Cost, Solver, Steps
from tensorstudio.numerics.threads import in_background, in_order
from tensorstudio.numerics.work import mapped
from tensorstudio.patches.layout import Layout
from tensorstudio.patches.settings import NonLocalSettings
from tensorstudio.patches.texture.holes import solid_share, wide_holes

if TYPE_CHECKING:
    from tensorstudio.patches.texture.synthesis import WideHole

_SECONDS, _BYTES = 8e-6, 2000  # For the forecast: for each pixel of a hole, with the area around it.


class Texturing(Solver[NonLocalSettings]):
    """Replaces the mean in the wide holes of a picture, or of each slice of a scan, by a plausible sample.

    It follows the removal of noise, so that no noise is copied. Its reports are numbered by `NonLocal`.
    """

    def __init__(self, before: Solver[NonLocalSettings]) -> None:
        super().__init__(before.problem, before.settings, before.watch)
        self._before, self._layout = before, Layout(self.problem.axes, self.problem.values.shape)
        self._gaps = self._throughout(self.problem.gaps)
        self._pixels = solid_share(self._gaps) * self._gaps.size
        self._estimate: Array | None = None

    @classmethod
    def after(cls, before: Solver[NonLocalSettings]) -> Self | None:
        """Return the stage to follow the last one, unless there is plainly nothing for it to do."""
        problem = before.problem
        is_clip = Layout(problem.axes, problem.values.shape).treated_as == "video"
        if is_clip or not (problem.has_gaps and before.settings.textured(problem.kind)):
            return None
        return stage if (stage := cls(before))._pixels else None

    def cost(self) -> Cost:
        values = self.problem.values
        return Cost(
            0.05 + _SECONDS * self._pixels, values.nbytes + min(_BYTES * self._pixels, 40 * values.size)
        )

    def estimate(self) -> Array:
        return self.mean() if self._estimate is None else self._estimate

    def mean(self) -> Array:
        return self._before.estimate()

    def group_at(self, index: tuple[int, ...]) -> Group | None:
        return self._before.group_at(index)

    def local_maps(self) -> dict[str, Array]:
        return self._before.local_maps()

    def steps(self) -> Steps:
        holes, self._estimate = yield from in_background(self._prepare)
        stack, total = self._layout.stack(self._estimate), np.count_nonzero(holes) * self._layout.channels
        mean = self.mean()  # Outside a roi the noise stays, and so the texture there must have it.
        smooth = self._layout.stack(
            mean if self.problem.roi is None else self.problem.constrained(mean, mean)
        )

        def sample(job: "tuple[int, WideHole]") -> Array:
            return job[1].sample(smooth[job[0]], self.problem.seed)

        def take(ended: "tuple[tuple[int, WideHole], Array]") -> Report | None:
            (number, hole), values = ended
            stack[number][hole.box][hole.inside] = values
            self.textured += values.size
            return Report(iteration=0, progress=self.textured / total) if self.textured < total else None

        jobs = yield from in_background(lambda: list(self._each_hole(holes)))
        yield from mapped(take, in_order(sample, jobs))
        yield Report(iteration=0, progress=1)

    def _prepare(self) -> tuple[Mask, Array]:
        gaps = self._gaps
        return wide_holes(gaps if len(gaps) > 1 else gaps[0]).reshape(gaps.shape), self.mean().copy()

    def _each_hole(self, holes: Mask) -> "Iterator[tuple[int, WideHole]]":
        from tensorstudio.patches.texture.synthesis import each_hole

        problem = self.problem
        masks = [
            None if m is None else self._throughout(m) for m in (problem.texture_source, problem.outside)
        ]
        for number in np.flatnonzero(holes.any((1, 2))).tolist():
            for hole in each_hole(holes[number], *(None if each is None else each[number] for each in masks)):
                yield number, hole

    def _throughout(self, marks: Mask) -> Mask:
        """Return the places (depth, y, x) that are marked in every channel."""
        return ~any_channel(~self._layout.stack(marks))
