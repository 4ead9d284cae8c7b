"""Keeping many runs without keeping their memory."""

import tempfile
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from tensorstudio.data.damage import apply_damage
from tensorstudio.data.dataset import Array
from tensorstudio.data.result import Result, Uncertainty
from tensorstudio.methods.run import Run
from tensorstudio.methods.table import Ability, find_method
from tensorstudio.project.work import Scene, Trial

_WORTH_A_FILE = 4 << 20  # Bytes.


@dataclass(frozen=True, eq=False)
class Rerun:
    """The uncertainty of a trial that has kept no posterior: it is found by running the trial again."""

    trial: Trial

    def std(self) -> Array | None:
        """Return the standard deviation."""
        return self._found.std() if self._found else None

    def variance(self) -> Array | None:
        """Return a tensor model's Var(x)."""
        return self._found.variance() if self._found else None

    def draw(self, seed: int) -> Array | None:
        """Return a sample from a tensor model's posterior."""
        return self._found.draw(seed) if self._found else None

    @cached_property
    def _found(self) -> Uncertainty | None:
        method = find_method(self.trial.result.method, self.trial.scene.data.kind)
        return run_again(self.trial).result().uncertainty if method.can(Ability.STD) else None


def with_rerun(trial: Trial) -> Trial:
    """Return a trial that finds its standard deviation by running again."""
    return replace(trial, result=replace(trial.result, uncertainty=Rerun(trial)))


def light_result(run: Run, scene: Scene) -> Result:
    """Return a run's result with large values in a temporary file, and without its posterior."""
    result = run.result()
    data = result.data
    if data.values.nbytes >= _WORTH_A_FILE:
        with suppress(OSError), tempfile.TemporaryFile() as file:  # With a full disk they stay in memory.
            data.values.tofile(file)
            data = data.with_values(np.memmap(file, data.values.dtype, "r", shape=data.shape))
    return with_rerun(Trial(scene=scene, result=replace(result, data=data, uncertainty=None))).result


def run_again(trial: Trial, cancelled: Callable[[], bool] = lambda: False) -> Run:
    """Repeat a trial as far as it went, to have its solver back."""
    run = trial.recipe.start(apply_damage(trial.scene.data, trial.scene.damage))
    for _ in run.steps:
        if cancelled() or (not trial.result.finished and len(run.reports) >= len(trial.result.reports)):
            break
    run.stop()
    return run
