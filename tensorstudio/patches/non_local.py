"""`nonlocal`: our best method. It fills gaps, denoises, or does the one and then the other."""

from contextlib import closing
from dataclasses import replace
from itertools import count, pairwise

import numpy as np

from tensorstudio.data.dataset import Array, Dataset
from tensorstudio.data.result import Group
from tensorstudio.methods.problem import Problem
from tensorstudio.methods.solver import Cost, Posterior, Solver, Steps, Watch
from tensorstudio.patches.denoise.solver import Denoising
from tensorstudio.patches.fill.solver import Filling
from tensorstudio.patches.layout import Layout
from tensorstudio.patches.motion.solver import ClipFilling
from tensorstudio.patches.settings import NonLocalSettings
from tensorstudio.patches.texture.solver import Texturing


class NonLocal(Solver[NonLocalSettings]):
    """Runs the stages that the job needs, of `Filling`, `Denoising` and `Texturing`, in that order."""

    settings_type = NonLocalSettings

    def __init__(self, problem: Problem, settings: NonLocalSettings, watch: Watch) -> None:
        super().__init__(problem, settings, watch)
        first: Solver[NonLocalSettings]
        is_clip = Layout(problem.axes, problem.values.shape).treated_as == "video"
        if problem.has_gaps and is_clip and settings.motion:
            first = ClipFilling(problem, settings, watch, pictures=NonLocal)
        else:
            first = (Filling if problem.has_gaps else Denoising)(problem, settings, watch)
        self._stages: list[Solver[NonLocalSettings]] = [first]
        self._current, self.noise_sigma = self._stages[0], first.noise_sigma
        if problem.has_gaps and problem.denoise:
            self._stages.append(Denoising(problem, settings, watch))
        if texturing := Texturing.after(self._stages[-1]):
            self._stages.append(texturing)

    def cost(self) -> Cost:
        costs = [stage.cost() for stage in self._stages]
        return Cost(sum(each.seconds for each in costs), sum(each.bytes for each in costs))

    def steps(self) -> Steps:
        ends, iterations = np.cumsum([0, *(stage.cost().seconds for stage in self._stages)]), count(1)
        for stage, (before, after) in zip(self._stages, pairwise((ends / ends[-1]).tolist()), strict=True):
            if isinstance(stage, Denoising):
                stage.start_from(self._current.estimate())
            self._current = stage
            with closing(stage.steps()) as steps:
                for report in steps:
                    if stage.noise_sigma is not None:
                        self.noise_sigma, self.noise_found = stage.noise_sigma, stage.noise_found
                    self.textured = max(self.textured, stage.textured)
                    if report:
                        progress = after - (after - before) * (1 - report.progress)
                        report = replace(report, iteration=next(iterations), progress=progress)
                    yield report

    def estimate(self) -> Array:
        return self._current.estimate()

    def mean(self) -> Array:
        return self._current.mean()

    def posterior(self) -> Posterior | None:
        first = self._stages[0]
        if isinstance(first, Filling) and self.problem.denoise and first is not self._current:
            denoised = self._stages[1].posterior()
            return replace(first.posterior(), noise_sigma=self.noise_sigma, denoised=denoised)
        return first.posterior()

    def group_at(self, index: tuple[int, ...]) -> Group | None:
        return self._current.group_at(index)

    def local_maps(self) -> dict[str, Array]:
        return self._current.local_maps()


def warm_up() -> None:
    """Compile the kernels, or load them from their cache, so that the first run need not. Any thread may."""
    values = np.random.default_rng(0).normal(size=(32, 32))
    holed, whole = np.indices(values.shape).max(0) > 11, np.ones(values.shape, bool)
    picture, clip = Dataset(values, "image"), Dataset(np.stack([values] * 3, dtype=np.float32), "video")
    for data, observed in ((picture, None), (picture, holed), (clip, np.stack([holed, ~whole, whole]))):
        problem = Problem.pose(data, observed, None, 0)
        list(NonLocal(problem, NonLocalSettings(), Watch()).steps())
    list(NonLocal(Problem.pose(picture, None, None, 0), NonLocalSettings(effort="fast"), Watch()).steps())
