"""The project file: a versioned zip of JSON and arrays. docs/projects.md describes the format."""

import json
from pathlib import Path
from typing import Any
from zipfile import ZIP_DEFLATED, ZipFile

from tensorstudio.data.damage import apply_damage
from tensorstudio.data.dataset import wrong
from tensorstudio.errors import InputError
from tensorstudio.files import PathLike, as_path, replacing
from tensorstudio.methods.table import find_method
from tensorstudio.project.storage.arrays import ArrayReader, ArrayWriter
from tensorstudio.project.storage.encoding import Decoder, Encoder
from tensorstudio.project.work import Project

SUFFIX = ".tsproj"
_FORMAT = "tensorstudio-project"
_VERSION = 1
_CONTENTS = "project.json"
# Arrays are stored as they are, so only a forged file unpacks to much more than its own size.
_MOST_GROWTH = 1 << 30


def is_project(path: PathLike) -> bool:
    return Path(path).suffix.lower() == SUFFIX


def save_project(path: PathLike, project: Project, overwrite: bool = False) -> None:
    """Write `project` to one file. If that fails, or is killed, an earlier file of that name stays whole."""
    path = as_path(path)
    if not isinstance(project, Project):
        raise wrong("project", project, "one such as Project(scene=Scene(data=load(path)))")
    if not is_project(path):
        raise InputError(f"{path} cannot hold a project: give a name that ends in {SUFFIX}.")
    with replacing(path, overwrite) as draft, ZipFile(draft, "w") as archive:
        try:
            contents = _encoded(project, ArrayWriter(archive))
        except ValueError as error:
            raise InputError(
                f"Cannot save {path}: {error}. Give each field the type that it declares."
            ) from error
        archive.writestr(_CONTENTS, json.dumps(contents, allow_nan=False), ZIP_DEFLATED, compresslevel=1)


def load_project(path: PathLike) -> Project:
    """Read a project. It needs nothing but its own file, and runs no code from it."""
    path = as_path(path)
    try:
        with ZipFile(path) as archive:
            return _project_in(archive, _contents_of(archive, path))
    except _Later as later:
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


class _Later(Exception):
    """The file's format is newer than this program."""


def _encoded(project: Project, arrays: ArrayWriter) -> dict[str, Any]:
    encoder = Encoder(arrays)
    root = encoder.encode(project)
    Decoder(arrays.arrays, encoder.shared).decode(root)  # What would not open again must not be saved.
    return {
        "format": _FORMAT,
        "version": _VERSION,
        "project": root,
        "shared": encoder.shared,
        "arrays": arrays.table,
    }


def _contents_of(archive: ZipFile, path: Path) -> dict[str, Any]:
    if sum(member.file_size for member in archive.filelist) > path.stat().st_size + _MOST_GROWTH:
        raise ValueError("it unpacks to far more than any project of its size")
    contents = json.loads(archive.read(_CONTENTS))
    if contents["format"] != _FORMAT:
        raise ValueError("it names another format")
    if contents["version"] > _VERSION:
        raise _Later(contents["version"])
    return contents


def _project_in(archive: ZipFile, contents: dict[str, Any]) -> Project:
    arrays = ArrayReader(archive, contents["arrays"]).arrays
    project = Decoder(arrays, contents["shared"]).decode(contents["project"])
    if not isinstance(project, Project):
        raise ValueError("it holds no project")
    # A wrong step or setting is to fail here, and not later in the window.
    apply_damage(project.scene.data, project.scene.damage)
    for recipe in (project.recipe, *(trial.recipe for trial in project.trials)):
        method = find_method(recipe.method, project.scene.data.kind)
        method.solver.settings_type.build(method.name, recipe.settings)
    return project
