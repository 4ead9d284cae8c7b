"""One `load` for every format."""

import warnings
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from tensorstudio.data.dataset import Dataset, Kind
from tensorstudio.errors import FileNotice, InputError
from tensorstudio.files.axes import arranged
from tensorstudio.files.format import Format, endings
from tensorstudio.files.formats import FORMATS, format_of
from tensorstudio.files.gradients import with_gradients
from tensorstudio.files.paths import PathLike, as_path
from tensorstudio.files.reading import Entry, Selection, opening

_SNIFFED = 512  # How many of its first bytes a format may know a file by.


def load(
    path: PathLike,
    *,
    variable: str | None = None,
    kind: Kind | None = None,
    axes: str | None = None,
    frames: Sequence[int] | None = None,
    scale: float | None = None,
) -> Dataset:
    """Read a picture, a video, a scan, a DICOM folder or an array.

    `variable` picks one of several arrays or series. `kind` says what the values are, and `axes` does so
    for values stored in another order, such as "yxct". `frames` is (start, stop), counted from 0 with
    `stop` left out, and `scale` shrinks each frame.

    What the user should know, such as that a scan was resampled, comes as a `FileNotice` warning, and is
    kept as `metadata["notice"]`.
    """
    path = as_path(path)
    with opening(path):
        selection = Selection(variable, kind, axes, frames, scale)
        format = _detected(path)
        if not format.frames:
            selection.refuse_frames()
        data = format.read(path, selection)
        data = with_gradients(data, path) if format.gradients_beside else data
        data = replace(arranged(data, kind, axes), name=data.name or path.absolute().name)
    if "notice" in data.metadata:
        warnings.warn(f"{path}: {data.metadata['notice']}", FileNotice, stacklevel=2)
    return data


def describe(path: PathLike) -> list[Entry]:
    """Return what `load` could read from a file, going by its headers."""
    path = as_path(path)
    with opening(path):
        format = _detected(path)
        if format.describe:
            return format.describe(path)
        data = format.read(path, Selection())
        return [Entry("", data.shape, data.axes, fps=data.fps)]


def _detected(path: Path) -> Format:
    """Return the format that recognises a file's first bytes, or else the one that its ending names."""
    start, named = b"", format_of(path)
    if not path.is_dir():
        if not path.stat().st_size:
            raise InputError("it is empty. Copy or download it again.")
        with path.open("rb") as file:
            start = file.read(_SNIFFED)
    if format := next((each for each in reversed(FORMATS) if each.recognises(path, start, named)), named):
        return format
    raise InputError(f"its format is not one that can be read. Convert it to one of {endings(FORMATS)}.")
