"""An exercise to give to a class, and its key."""

from dataclasses import replace

import numpy as np

from tensorstudio.data.damage import apply_damage
from tensorstudio.data.dataset import Dataset, read_only
from tensorstudio.data.strokes import ImportedMask
from tensorstudio.errors import InputError
from tensorstudio.files import PathLike, as_path
from tensorstudio.files.atomic import replacing_together
from tensorstudio.methods.problem import around_scan
from tensorstudio.methods.table import find_method
from tensorstudio.project.storage.archive import check_project, write_draft
from tensorstudio.project.work import Project, Recipe, Scene


def save_handout(path: PathLike, project: Project, *, key: PathLike, overwrite: bool = False) -> None:
    """Write the damaged values as a project to hand out, and all of `project` as its key.

    Both files are written, or neither.

    Parameters
    ----------
    path : str or path-like
        The hand-out, a `.tsproj` file. It has no clean or covered value, rank, noise level, seed, method,
        run, path or metadata, and its data is named after this file.
    project : Project
        The work to set as an exercise.
    key : str or path-like
        The key, another `.tsproj` file. It opens with the truth on show.
    overwrite : bool, default False
        Whether to replace files that exist.

    Raises
    ------
    InputError
        If the two names are the same, or either file exists or cannot be written.

    Examples
    --------
    >>> scene = ts.Scene(data=ts.sample("cat"), damage=ts.RandomGaps(share=0.5), clean=True)
    >>> ts.save_handout("exercise.tsproj", ts.Project(scene=scene), key="key.tsproj", overwrite=True)
    >>> given = ts.load_project("exercise.tsproj").scene.data
    >>> print(given.name, f"{np.isnan(given.values).mean():.0%}")
    exercise 50%
    """
    path, key = as_path(path), as_path(key)
    check_project(project)
    if str(path.resolve()).casefold() == str(key.resolve()).casefold():  # Many disks ignore case.
        raise InputError(f"The hand-out and its key cannot both be {path}. Give the key another name.")
    with replacing_together([key, path], overwrite) as (key_draft, draft):
        write_draft(key_draft, key, replace(project, truth_hidden=False))
        write_draft(draft, path, _exercise(project, path.stem))


def _exercise(project: Project, name: str) -> Project:
    """Copy only the fields that are named here, so that one which a record gains later cannot leak."""
    source = project.scene.data
    damaged = apply_damage(source, project.scene.damage)
    missing = damaged.missing
    if (alpha := source.alpha) is not None:  # Without the alpha, what it hid would show.
        missing = missing | source.over_channels(alpha == 0)
    blank = np.nan
    if (around := around_scan(source)) is not None and (around & ~missing).any():
        missing, blank = missing & ~around, np.inf  # A gap too, but one that is not taken for the surround.
    affine = None
    if source.affine is not None:  # The size and direction of a voxel, without the place in the scanner.
        affine = np.eye(4)
        affine[:3, :3] = source.affine[:3, :3]
    values = read_only(np.where(missing, blank, damaged.values))
    kept = {each: getattr(source, each) for each in ("kind", "fps", "axes", "bits", "depth")}
    data = Dataset(values, affine=affine, name=name, **kept)
    return Project(
        scene=Scene(data=data, damage=(ImportedMask.of(missing),) if missing.any() else ()),
        recipe=Recipe(method=find_method("auto", data.kind).name, denoise=project.recipe.denoise),
    )
