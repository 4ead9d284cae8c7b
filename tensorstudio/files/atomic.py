"""Writing that either completes or leaves the old file whole."""

import errno
import os
import secrets
import shutil
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

import numpy as np

from tensorstudio.data.dataset import wrong
from tensorstudio.errors import InputError
from tensorstudio.files.paths import PathLike, as_path

_CAUSES = {
    errno.ENOSPC: "the disk is full. Free some space, or save elsewhere",
    errno.EDQUOT: "your disk quota is used up. Free some space, or save elsewhere",
    errno.EROFS: "the disk is read-only. Save elsewhere",
    errno.EACCES: "the folder is read-only, or the file is in use. Save elsewhere",
    errno.ENAMETOOLONG: "its name is too long. Choose a shorter one",
    errno.ENOENT: "its folder does not exist. Create the folder, or save elsewhere",
}


@contextmanager
def replacing(path: PathLike, overwrite: bool) -> Iterator[Path]:
    """Write a file by way of a draft, so that a failure leaves the old file whole.

    Parameters
    ----------
    path : str or Path
        The file to write.
    overwrite : bool
        Whether an existing file may be replaced.

    Yields
    ------
    Path
        A draft of the same name, in a hidden folder. It takes the place of `path` if the block ends well.

    Raises
    ------
    InputError
        If the file exists and may not be replaced, or cannot be written.

    Examples
    --------
    >>> with replacing("notes.txt", overwrite=False) as draft:
    ...     _ = draft.write_text("whole")
    >>> as_path("notes.txt").read_text()
    'whole'
    """
    with replacing_together([path], overwrite) as (draft,):
        yield draft


@contextmanager
def replacing_together(paths: Sequence[PathLike], overwrite: bool) -> Iterator[list[Path]]:
    """Do as `replacing` for files that make sense only together: all are replaced, or none."""
    given = [as_path(path) for path in paths]
    with _explained(given[0]), ExitStack() as cleanup:
        targets = [_target(path, overwrite) for path in given]
        folders = [cleanup.enter_context(_folder_beside(target)) for target in targets]
        drafts = [folder / path.name for folder, path in zip(folders, given, strict=True)]
        yield drafts
        for draft, path in zip(drafts, given, strict=True):
            with draft.open("rb+") as file:
                os.fsync(file.fileno())
            if _target(path, overwrite).exists():  # It may have appeared during a long write.
                shutil.copymode(path, draft)
        _swap(drafts, targets)


def check_writable(path: PathLike, overwrite: bool) -> None:
    """Check that a file could be written, and leave nothing behind.

    Parameters
    ----------
    path : str or Path
        The file to write.
    overwrite : bool
        Whether an existing file may be replaced.

    Raises
    ------
    InputError
        The one that `replacing` would raise before any writing.

    Examples
    --------
    >>> check_writable("nowhere/scores.csv", overwrite=False)  # doctest: +ELLIPSIS
    Traceback (most recent call last):
    tensorstudio.errors.InputError: Cannot save ...scores.csv: its folder does not exist...
    """
    path = as_path(path)
    with _explained(path), _folder_beside(_target(path, overwrite)):
        pass


def _target(path: Path, overwrite: bool) -> Path:
    """Return the file to replace, which for a link is the one that it points to."""
    if not isinstance(overwrite, int | np.bool_):  # "no" would count as true.
        raise wrong("overwrite", overwrite, "True or False")
    if path.exists():
        if not path.is_file():
            raise InputError(f"Cannot save {path}: it is a folder or a device. Give a file's name.")
        if not overwrite:
            raise InputError(f"{path} already exists. Choose another name, or ask to overwrite it.")
        if not os.access(path, os.W_OK):
            raise InputError(f"Cannot save {path}: the file is read-only. Choose another name.")
    return Path(os.path.realpath(path))


@contextmanager
def _folder_beside(target: Path) -> Iterator[Path]:
    # Not mkdtemp: on Windows it retries almost for ever in a read-only folder, and its owner-only
    # permissions pass to the files made in it.
    folder = target.with_name(f".saving-{secrets.token_hex(6)}")
    folder.mkdir()
    try:
        yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def _swap(drafts: list[Path], targets: list[Path]) -> None:
    with ExitStack() as undo:
        for draft, target in zip(drafts[:-1], targets[:-1], strict=True):
            if target.exists():
                undo.callback(target.replace(draft.with_name("earlier")).replace, target)
            else:
                undo.callback(target.unlink, missing_ok=True)
            draft.replace(target)
        drafts[-1].replace(targets[-1])
        undo.pop_all()


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        other = f"{error.strerror or error}. Check that the disk has room, or save elsewhere"
        raise InputError(f"Cannot save {path}: {_CAUSES.get(error.errno or 0, other)}.") from error
