"""A caller's name for a file."""

import os
import reprlib
from pathlib import Path

from tensorstudio.errors import InputError

PathLike = str | os.PathLike[str]


def as_path(path: PathLike) -> Path:
    if not isinstance(path, str | bytes | os.PathLike) or "\0" in (name := os.fsdecode(path)):
        raise InputError(f"A file's name cannot be {reprlib.repr(path)}: give a string or a Path.")
    return Path(os.path.expanduser(name))  # noqa: PTH111 (Path's own raises on a name such as "~draft.png")
