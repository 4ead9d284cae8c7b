"""One `load` for every format."""

import warnings
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from tensorstudio.data.dataset import Dataset, Kind
from tensorstudio.errors import FileNotice, InputError
from tensorstudio.files.axes import arranged
from tensorstudio.files.formats import FORMATS, format_of, module
from tensorstudio.files.gradients import with_gradients
from tensorstudio.files.paths import PathLike, as_path
from tensorstudio.files.reading import Choice, Entry, opening

_TIFF_MARKS = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")
_FRAME_READERS = ("picture_reader", "tiff_reader", "video_reader")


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
        choice = Choice(variable, kind, axes, frames, scale)
        reader = _reader_of(path)
        if reader not in _FRAME_READERS:
            choice.refuse_frames()
        data = module(reader).read(path, choice)
        data = data if reader == "dicom" else with_gradients(data, path)
        data = replace(arranged(data, kind, axes), name=data.name or path.absolute().name)
    if "notice" in data.metadata:
        warnings.warn(f"{path}: {data.metadata['notice']}", FileNotice, stacklevel=2)
    return data


def describe(path: PathLike) -> list[Entry]:
    """Return what `load` could read from a file, going by its headers."""
    path = as_path(path)
    with opening(path):
        return module(_reader_of(path)).describe(path)


def _reader_of(path: Path) -> str:
    if path.is_dir():
        return "dicom"
    if not path.stat().st_size:
        raise InputError("it is empty. Copy or download it again.")
    with path.open("rb") as file:
        start = file.read(132)
    if start[128:] == b"DICM" or path.name == "DICOMDIR":
        return "dicom"
    known = format_of(path)
    if known is None:
        names = ", ".join(each.suffixes[0] for each in FORMATS)
        raise InputError(f"its format is not one that can be read. Convert it to one of {names}.")
    if known.reader in ("picture_reader", "tiff_reader"):  # Pictures often have another format's ending.
        return "tiff_reader" if start.startswith(_TIFF_MARKS) else "picture_reader"
    return known.reader
