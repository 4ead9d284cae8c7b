"""A caller's name for a file."""

import glob
import os
import reprlib
from collections.abc import Iterable
from pathlib import Path

from tensorstudio.errors import InputError

PathLike = str | os.PathLike[str]


def as_path(path: PathLike) -> Path:
    """Return a caller's name for a file as a path, with a leading "~" expanded.

    Parameters
    ----------
    path : str, bytes or os.PathLike
        The name.

    Returns
    -------
    Path
        The path, which need not exist.

    Raises
    ------
    InputError
        If `path` is of another type, or has a null character.

    Examples
    --------
    >>> as_path("scans/T1.nii").name
    'T1.nii'
    """
    if not isinstance(path, str | bytes | os.PathLike) or "\0" in (name := os.fsdecode(path)):
        raise InputError(f"A file's name cannot be {reprlib.repr(path)}: give a string or a Path.")
    return Path(os.path.expanduser(name))  # noqa: PTH111 (Path's own raises on a name such as "~draft.png")


def expand_wildcards(names: Iterable[str]) -> list[str]:
    """Replace each name that has `*` or `?` by its matches, since Windows' shells do not.

    An existing file's name is never a pattern, and brackets are plain text.

    Parameters
    ----------
    names : iterable of str
        Names and patterns.

    Returns
    -------
    list of str
        The names in their order, with each pattern's matches sorted. A pattern with no match stays.

    Examples
    --------
    >>> for name in ("take2.npy", "take1.npy"):
    ...     np.save(name, np.ones(3))
    >>> expand_wildcards(["take?.npy", "none*.npy"])
    ['take1.npy', 'take2.npy', 'none*.npy']
    """
    expanded = []
    for name in names:
        pattern = str(as_path(name)).replace("[", "[[]")
        is_pattern = ("*" in name or "?" in name) and not os.path.lexists(as_path(name))
        matches = sorted(glob.glob(pattern)) if is_pattern else []  # noqa: PTH207 (Path's takes hidden files)
        expanded += matches or [name]
    return expanded
