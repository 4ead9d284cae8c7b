"""Opening the window from Python. It has a process of its own, so that a notebook goes on working."""

import os
import subprocess
import sys
import tempfile
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from tensorstudio.data.damage import Damaged
from tensorstudio.data.dataset import Dataset, wrong
from tensorstudio.data.metrics import score
from tensorstudio.data.result import Result
from tensorstudio.data.strokes import ImportedMask
from tensorstudio.errors import InputError
from tensorstudio.methods.table import find_method
from tensorstudio.methods.uncertainty import Calibration
from tensorstudio.project.storage.archive import SUFFIX, save_project
from tensorstudio.project.work import Project, Recipe, Scene, Trial, needs_denoising
from tensorstudio.screen import has_display

_OPEN = "import sys; from tensorstudio.gui.app import show_handed_over as show; sys.exit(show(sys.argv[1]))"


def show(data: Any, *results: Result) -> subprocess.Popen[bytes]:
    """Open the window on a copy of some data, and return at once.

    Parameters
    ----------
    data : Dataset, array, Result or Project, or what `apply_damage` returns
        What to look at. A result alone opens beside its input if it has kept that, as those with a `std` do.
    *results : Result
        Runs on `data`, for the window's table of runs.

    Returns
    -------
    subprocess.Popen
        The window's process. Its `wait` returns when the window is closed.

    Raises
    ------
    InputError
        If there is no display, or a result does not fit the data.

    Examples
    --------
    >>> ts.show(ts.sample("head"))  # doctest: +SKIP
    """
    project = project_of(data, *results)
    if not has_display():
        raise InputError("There is no display for the window. Save a project, and open that on a desktop.")
    path = Path(tempfile.mkdtemp(prefix="tensorstudio-")) / f"shown{SUFFIX}"
    save_project(path, project)
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))}
    environment.pop("MPLBACKEND", None)  # A notebook's own.
    # In a session of its own, so that interrupting the notebook does not close it.
    return subprocess.Popen(
        [sys.executable, "-P", "-c", _OPEN, path], env=environment, start_new_session=True
    )


def project_of(data: Any, *results: Result) -> Project:
    """Return the work that `show` opens."""
    if isinstance(data, Result):
        data, results = _input_of(data), (data, *results)
    project = data if isinstance(data, Project) else _new_project(data)
    scene, trials = project.scene, list(project.trials)
    for result in results:
        if not isinstance(result, Result):
            raise wrong("A result", result, "what restore returns")
        if result.data.shape != scene.data.shape:
            raise InputError(f"A result has shape {result.data.shape}, but the data {scene.data.shape}.")
        trials.append(
            Trial(scene=scene, result=result, scores=score(scene.data, result) if scene.clean else None)
        )
    return replace(project, trials=tuple(trials), recipe=trials[-1].recipe if results else project.recipe)


def _new_project(data: Any) -> Project:
    if not isinstance(data, Damaged):
        data = Damaged.untouched(data if isinstance(data, Dataset) else Dataset(data))
    gaps = (ImportedMask.of(data.missing),) if data.missing_share else ()
    # Only gaps can be laid over the clean data again; noise is in the values.
    scene = Scene(data=data.data, damage=gaps, clean=bool(gaps) and not data.is_noisy)
    denoise = data.is_noisy or needs_denoising(scene, data)
    return Project(
        scene=scene, recipe=Recipe(method=find_method("auto", scene.data.kind).name, denoise=denoise)
    )


def _input_of(result: Result) -> Dataset:
    if not isinstance(result.uncertainty, Calibration):
        return replace(result.data, name=f"{result.data.name or 'data'}, restored")
    problem = result.uncertainty.problem
    given = np.where(problem.measured, problem.values, result.values)
    return result.data.with_values(np.where(problem.gaps, np.nan, given))
