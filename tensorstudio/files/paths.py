"""A caller's name for a file."""

import glob
import os
import reprlib
from collections.abc import Iterable
from pathlib import Path

from tensorstudio.errors import InputError

PathLike = str | os.PathLike[str]


def as_path(path: PathLike) -> Path:
    if not isinstance(path, str | bytes | os.PathLike) or "\0" in (name := os.fsdecode(path)):
        raise InputError(f"A file's name cannot be {reprlib.repr(path)}: give a string or a Path.")
    return Path(os.path.expanduser(name))  # noqa: PTH111 (Path's own raises on a name such as "~draft.png")


def expand_wildcards(names: Iterable[str]) -> list[str]:
    """Replace each name that has `*` or `?` by its matches, in order, since Windows' shells do not.

    A file's own name is never a pattern, brackets are plain text, and a pattern with no match stays.
    """
    expanded = []
    for name in names:
        pattern = str(as_path(name)).replace("[", "[[]")
        is_pattern = ("*" in name or "?" in name) and not os.path.lexists(as_path(name))
        matches = sorted(glob.glob(pattern)) if is_pattern else []  # noqa: PTH207 (Path's takes hidden files)
        expanded += matches or [name]
    return expanded
