"""Keeping many runs without keeping their memory."""

import tempfile
import weakref
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

import numpy as np

from tensorstudio.data.damage import apply_damage
from tensorstudio.data.dataset import Array
from tensorstudio.data.result import Result
from tensorstudio.methods.run import Run
from tensorstudio.methods.table import Ability, find_method
from tensorstudio.project.work import Scene, Trial

_WORTH_A_FILE = 4 << 20  # Bytes.


def light_result(run: Run, scene: Scene) -> Result:
    """Return a run's result with large values in a temporary file, and with no hold on the solver."""
    result, alive = run.result(), weakref.ref(run)
    data = result.data
    if data.values.nbytes >= _WORTH_A_FILE:
        with suppress(OSError), tempfile.TemporaryFile() as file:  # With a full disk they stay in memory.
            data.values.tofile(file)
            data = data.with_values(np.memmap(file, data.values.dtype, "r", shape=data.shape))
    trial = Trial(scene=scene, result=replace(result, data=data, compute_std=lambda: None))

    def compute_std() -> Array | None:
        return source.result().std if (source := alive()) else std_by_running_again(trial)

    return replace(trial.result, compute_std=compute_std)


def std_by_running_again(trial: Trial) -> Array | None:
    if not find_method(trial.result.method, trial.scene.data.kind).can(Ability.STD):
        return None
    return run_again(trial).result().std


def run_again(trial: Trial, cancelled: Callable[[], bool] = lambda: False) -> Run:
    """Repeat a trial as far as it went, to have its solver back."""
    run = trial.recipe.start(apply_damage(trial.scene.data, trial.scene.damage))
    for _ in run.steps:
        if cancelled() or (not trial.result.finished and len(run.reports) >= len(trial.result.reports)):
            break
    run.stop()
    return run
