"""What the baselines that only fill gaps have in common."""

from abc import abstractmethod

from tensorstudio.data.dataset import Array
from tensorstudio.errors import InputError
from tensorstudio.methods.problem import Problem
from tensorstudio.methods.solver import S, Solver, Steps, Watch


class GapsOnly(Solver[S]):
    """Asked to denoise data with gaps, it just fills them, so that it can be compared on such data."""

    def __init__(self, problem: Problem, settings: S, watch: Watch) -> None:
        super().__init__(problem, settings, watch)
        if problem.denoise and not problem.has_gaps:
            raise InputError(
                f"{type(self).__name__} only fills gaps, and nothing is missing. "
                "Mark some values as missing, or remove noise with nonlocal."
            )
        self.values = problem.values

    def estimate(self) -> Array:
        return self.values

    def steps(self) -> Steps:
        self.values = self.problem.values.copy()
        yield from self.fill()

    @abstractmethod
    def fill(self) -> Steps:
        """Write estimates into the gaps of `values`."""
