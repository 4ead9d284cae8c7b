"""What the baselines that only fill gaps have in common."""

from functools import cached_property

from tensorstudio.data.dataset import Array
from tensorstudio.errors import InputError
from tensorstudio.methods.problem import Problem
from tensorstudio.methods.solver import S, Solver, Watch


class GapsOnly(Solver[S]):
    """Asked to denoise data with gaps, it just fills them, so that it can be compared on such data."""

    def __init__(self, problem: Problem, settings: S, watch: Watch) -> None:
        super().__init__(problem, settings, watch)
        if problem.denoise and not problem.has_gaps:
            raise InputError(
                f"{type(self).__name__} only fills gaps, and nothing is missing. "
                "Mark some values as missing, or remove noise with nonlocal."
            )

    @cached_property
    def values(self) -> Array:
        """The estimate, into whose gaps `steps` writes."""
        return self.problem.first_guess()

    def estimate(self) -> Array:
        return self.values
