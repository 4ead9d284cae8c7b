"""Scores for data that has no clean version."""

from tensorstudio.data.damage import Damaged
from tensorstudio.data.metrics import Scores, score_held_out
from tensorstudio.errors import InputError
from tensorstudio.methods.holdout import hold_out
from tensorstudio.methods.problem import Problem
from tensorstudio.methods.table import Method
from tensorstudio.project.work import Recipe, flat_region


class HeldOut:
    """A second run, from which some known values are hidden. Take `run` to its end, then ask for `scores`.

    The same values are hidden from every method and seed, so that their scores can be compared.
    """

    def __init__(self, recipe: Recipe, damaged: Damaged, method: Method | None = None) -> None:
        self._data = damaged.data
        problem = Problem.pose(self._data, ~damaged.missing, False, 0)
        self._held = hold_out(problem.measured, problem.axes, 0, problem.gaps)
        if recipe.denoise and (patch := flat_region(recipe.settings, self._data)):
            self._held[patch] = False  # The noise is taken from there, and it may have no gap.
        if (source := damaged.texture_source) is not None and (self._held & ~source).any():
            self._held &= ~source  # Or there might be no texture left to take.
        if not self._held.any():
            raise InputError("Too few values are known to hold some out. Compare on clean data instead.")
        self.run = recipe.start(damaged.with_missing(damaged.missing | self._held), method=method)

    def scores(self) -> Scores:
        """Return the scores of the run on the hidden values."""
        return score_held_out(self._data, self.run.estimate(), self._held)
