"""`nonlocal`: our best method. It denoises, fills gaps, or does both at once."""

from typing import Any

from tensorstudio.data.dataset import Dataset
from tensorstudio.methods.denoising import Denoising
from tensorstudio.methods.non_local_settings import NonLocalSettings
from tensorstudio.methods.problem import Problem
from tensorstudio.methods.solver import Solver, Watch


class NonLocal(Solver[NonLocalSettings]):
    """Making one gives the solver for the job in hand."""

    settings_type = NonLocalSettings

    def __new__(cls, problem: Problem, settings: NonLocalSettings, watch: Watch) -> Any:
        if problem.has_gaps:
            from tensorstudio.methods.filling import Filling

            return Filling(problem, settings, watch)
        return Denoising(problem, settings, watch)


def warm_up() -> None:
    pass
