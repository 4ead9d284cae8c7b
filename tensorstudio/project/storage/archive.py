"""The project file: a versioned zip of JSON and arrays. docs/projects.md describes the format."""

import hashlib
import json
import os
from pathlib import Path
from zipfile import ZIP_DEFLATED, BadZipFile, ZipFile, ZipInfo

from tensorstudio.data.dataset import wrong
from tensorstudio.errors import InputError
from tensorstudio.files import PathLike, as_path, replacing
from tensorstudio.project.storage.arrays import ArrayWriter
from tensorstudio.project.storage.contents import CONTENTS, contents_of, project_of, reading
from tensorstudio.project.storage.encoding import records
from tensorstudio.project.work import Project

SUFFIX = ".tsproj"
# Arrays are stored as they are, so only a forged file unpacks to much more than its own size.
_MOST_GROWTH = 1 << 30  # Bytes.


class ChangedOnDisk(InputError):
    """The file that was to be replaced is no longer the one that was opened."""


def is_project(path: PathLike) -> bool:
    """Return whether the name is that of a project file."""
    return Path(path).suffix.lower() == SUFFIX


def save_project(path: PathLike, project: Project, overwrite: bool = False) -> None:
    """Write a project to one file. If that fails, or is killed, an earlier file of that name stays whole.

    Parameters
    ----------
    path : str or path-like
        A name that ends in ".tsproj".
    project : Project
        The work to save. The file holds the undamaged data and its metadata; see `save_handout`.
    overwrite : bool, default False
        Whether to replace a file that exists.

    Raises
    ------
    InputError
        If the file exists or cannot be written, or the project holds a value that would not open again.

    Examples
    --------
    >>> scene = ts.Scene(data=ts.sample("cat"), damage=ts.RandomGaps(share=0.5), clean=True)
    >>> ts.save_project("work.tsproj", ts.Project(scene=scene), overwrite=True)
    """
    save_revision(path, project, overwrite)


def load_project(path: PathLike) -> Project:
    """Read a project of this or any earlier release. It needs no other file, and no code in it is run.

    Parameters
    ----------
    path : str or path-like
        A ".tsproj" file.

    Returns
    -------
    Project

    Raises
    ------
    InputError
        If the file cannot be read, is damaged, or has a later format.

    Examples
    --------
    >>> scene = ts.Scene(data=ts.sample("cat"), damage=ts.RandomGaps(share=0.5))
    >>> ts.save_project("work.tsproj", ts.Project(scene=scene), overwrite=True)
    >>> ts.load_project("work.tsproj").scene.damage
    (RandomGaps(pattern='entries', share=0.5, seed=0),)
    """
    return load_revision(path)[0]


def save_revision(path: PathLike, project: Project, overwrite: bool, expected: str | None = None) -> str:
    """Do as `save_project`, and return the file's revision: a digest of what it holds.

    If a revision is `expected` and the file now holds anything else, leave it and raise ChangedOnDisk.
    """
    path = as_path(path)
    with replacing(path, overwrite) as draft:
        revision = write_draft(draft, path, project)
        if expected and _revision_at(path) not in (expected, None):
            raise ChangedOnDisk(
                f"{path.name} was not saved: another window or program has changed it in the meantime."
            )
    return revision


def load_revision(path: PathLike) -> tuple[Project, str]:
    """Do as `load_project`, and also return the revision that was read."""
    path = as_path(path)
    with reading(path), ZipFile(path) as archive:
        if sum(member.file_size for member in archive.filelist) > path.stat().st_size + _MOST_GROWTH:
            raise ValueError("it unpacks to far more than any project of its size")
        contents = json.loads(archive.read(CONTENTS))
        return project_of(contents, archive.open, path.absolute().parent), _revision_of(archive)


def write_draft(draft: Path, path: Path, project: Project) -> str:
    """Write the file that is to become `path`, and return its revision."""
    check_project(project)
    if not is_project(path):
        raise InputError(f"{path} cannot hold a project: give a name that ends in {SUFFIX}.")
    with draft.open("wb") as file:
        with ZipFile(file, "w") as archive:
            arrays = ArrayWriter(lambda name: archive.open(ZipInfo(name), "w", force_zip64=True))
            try:
                contents = contents_of(project, arrays)
            except ValueError as error:
                raise InputError(
                    f"Cannot save {path}: {error}. Give each field the type that it declares."
                ) from error
            for scene in records(contents["shared"], "Scene"):
                scene["path"] = scene["path"] and _within(path.parent, scene["path"])
            archive.writestr(CONTENTS, json.dumps(contents, allow_nan=False), ZIP_DEFLATED, compresslevel=1)
        # The wait for the disk belongs here, and not between the look at the old file and its replacement.
        file.flush()
        os.fsync(file.fileno())
    return _revision_of(archive)


def check_project(project: object) -> None:
    """Raise InputError unless a caller's argument is a Project."""
    if not isinstance(project, Project):
        raise wrong("project", project, "one such as Project(scene=Scene(data=load(path)))")


def _within(folder: Path, source: str) -> str | None:
    """Return the source's path from `folder`, or None if that would name any folder outside it."""
    folder, file = folder.resolve(), Path(source).resolve()
    return file.relative_to(folder).as_posix() if file.is_relative_to(folder) else None


def _revision_of(archive: ZipFile) -> str:
    """Digest the zip's own checksums, which are quick to read and, unlike a file's time, survive syncing."""
    members = [(member.filename, member.file_size, member.CRC) for member in archive.filelist]
    return hashlib.sha256(json.dumps(members).encode()).hexdigest()


def _revision_at(path: Path) -> str | None:
    try:
        with ZipFile(path) as archive:
            return _revision_of(archive)
    except FileNotFoundError:
        return None
    except BadZipFile:
        return "no project"
