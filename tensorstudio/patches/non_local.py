"""`nonlocal`: our best method. It denoises, fills gaps, or does both at once."""

from typing import Any

import numpy as np

from tensorstudio.data.dataset import Dataset
from tensorstudio.methods.problem import Problem
from tensorstudio.methods.solver import Solver, Watch
from tensorstudio.patches.denoise.solver import Denoising
from tensorstudio.patches.fill import solver as filling
from tensorstudio.patches.settings import NonLocalSettings


class NonLocal(Solver[NonLocalSettings]):
    """Making one gives the solver for the job in hand."""

    settings_type = NonLocalSettings

    def __new__(cls, problem: Problem, settings: NonLocalSettings, watch: Watch) -> Any:
        return (filling.Filling if problem.has_gaps else Denoising)(problem, settings, watch)


def warm_up() -> None:
    """Compile the kernels, or load them from their cache, so that the first run need not. Any thread may."""
    noise = Dataset(np.random.default_rng(0).normal(size=(16, 16)), "image")
    list(Denoising(Problem.pose(noise, None, True, 0), NonLocalSettings(), Watch()).steps())
    filling.warm_up()
