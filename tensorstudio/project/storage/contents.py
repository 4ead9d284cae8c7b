"""A whole project as versioned JSON that refers to arrays, wherever those are kept."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from tensorstudio.data.damage import apply_damage
from tensorstudio.errors import InputError
from tensorstudio.methods.table import find_method
from tensorstudio.project.storage import format_1, format_2, format_3
from tensorstudio.project.storage.arrays import ArrayTable, Opener, read_arrays
from tensorstudio.project.storage.encoding import Decoder, Encoder, records
from tensorstudio.project.work import Project

CONTENTS = "project.json"
_FORMAT = "tensorstudio-project"
_VERSION = 4


class _LaterFormat(Exception):
    """The file's format is newer than this program."""


def contents_of(project: Project, arrays: ArrayTable) -> dict[str, Any]:
    """Add a project's arrays to `arrays`, and return the rest. Raise ValueError if it could not be read."""
    encoder = Encoder(arrays)
    root = encoder.encode(project)
    Decoder(arrays.arrays, encoder.shared).decode(root)
    parts = {"project": root, "shared": encoder.shared, "arrays": arrays.table}
    return {"format": _FORMAT, "version": _VERSION, **parts}


def project_of(contents: dict[str, Any], open_file: Opener, folder: Path = Path()) -> Project:
    """Build a project of any version. `open_file` opens its arrays, and its paths start from `folder`."""
    if contents["format"] != _FORMAT:
        raise ValueError("it names another format")
    if contents["version"] > _VERSION:
        raise _LaterFormat(contents["version"])
    if contents["version"] == 1:
        format_1.upgrade_records(contents["shared"])
    if contents["version"] <= 2:
        format_2.upgrade_records(contents["project"], contents["shared"])
    for scene in records(contents["shared"], "Scene"):
        scene["path"] = scene.get("path") and str(folder / scene["path"])
    arrays = read_arrays(open_file, contents["arrays"])
    project = Decoder(arrays, contents["shared"]).decode(contents["project"])
    if not isinstance(project, Project):
        raise ValueError("it holds no project")
    if contents["version"] == 1:
        project = format_1.upgraded(project)
    if contents["version"] <= 3:
        project = format_3.upgraded(project)
    # A wrong step or setting is to fail here, and not later in the window.
    apply_damage(project.scene.data, project.scene.damage)
    project.annotations.check(project.scene.data)
    for recipe in (project.recipe, *(trial.recipe for trial in project.trials)):
        method = find_method(recipe.method, project.scene.data.kind)
        if not method.is_outside:  # Only its code knows its settings, and that is not run.
            method.solver.settings_type.build(method.name, recipe.settings)
    return project


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Turn whatever goes wrong in reading the project at `path` into an InputError."""
    try:
        yield
    except _LaterFormat as later:
        raise InputError(
            f"{path} was saved by a later Tensor Studio (format {later}; this one reads up to {_VERSION}). "
            "Update Tensor Studio to open it."
        ) from None
    except (FileNotFoundError, PermissionError, IsADirectoryError) as error:
        raise InputError(f"Cannot open {path}: {error.strerror}. Check its name and permissions.") from error
    except Exception as error:  # zipfile, zlib, json and numpy share no error type.
        raise InputError(
            f"{path} is damaged, or is not a Tensor Studio project ({str(error)[:200]}). Open another copy."
        ) from error
