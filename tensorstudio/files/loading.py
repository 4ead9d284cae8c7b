"""One `load` for every format."""

import warnings
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from tensorstudio.data.dataset import Dataset, Kind
from tensorstudio.errors import FileNotice, InputError
from tensorstudio.files.axes import arranged
from tensorstudio.files.format import Format, endings
from tensorstudio.files.formats import FORMATS, format_of, stem_of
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

    Parameters
    ----------
    path : str or Path
        The file, or a DICOM folder.
    variable : str, optional
        Which of several to read: an array's name, a DICOM series' number or description, or a TIFF's series
        from "1". `tensorstudio.files.describe` lists them.
    kind : {"image", "video", "volume", "tensor"}, optional
        What to take the values as, in place of what the file says.
    axes : str, optional
        A letter for each stored axis, for values in another order: y, x, c and t for pictures and video, and
        i, j, k and t for scans. A MATLAB video is "yxct".
    frames : (int, int), optional
        The start and stop of the frames to read, counted from 0, with the stop left out.
    scale : float, optional
        Shrink each frame by this factor, above 0 and up to 1, to an even size.

    Returns
    -------
    Dataset
        The values as floats in the file's own units, with all that `save` needs to write the file again.

    Raises
    ------
    InputError
        If the file is absent, damaged or too large, or if the options do not fit it.

    Warns
    -----
    FileNotice
        Of what the user should know, such as that a scan was resampled. It is kept as ``metadata["notice"]``.

    Examples
    --------
    >>> np.save("clip.npy", np.zeros((48, 64, 3, 10)))
    >>> clip = ts.load("clip.npy", axes="yxct")
    >>> clip.kind, clip.shape
    ('video', (10, 48, 64, 3))
    """
    path = as_path(path)
    with opening(path):
        selection = Selection(variable, kind, axes, frames, scale)
        format = _detected(path)
        if not format.frames:
            selection.refuse_frames()
        data = format.read(path, selection)
        data = with_gradients(data, path.parent, stem_of(path)) if format.gradients_beside else data
        data = replace(arranged(data, kind, axes), name=data.name or path.absolute().name)
    if "notice" in data.metadata:
        warnings.warn(f"{path}: {data.metadata['notice']}", FileNotice, stacklevel=2)
    return data


def describe(path: PathLike) -> list[Entry]:
    """List what `load` could read from a file, going by its headers.

    Parameters
    ----------
    path : str or Path
        The file, or a DICOM folder.

    Returns
    -------
    list of Entry
        One for each array, series or picture.

    Raises
    ------
    InputError
        If the file is absent or damaged.

    Examples
    --------
    >>> np.savez("work.npz", clean=np.ones((4, 5)), noisy=np.ones((4, 5)))
    >>> [(entry.name, entry.shape) for entry in describe("work.npz")]
    [('clean', (4, 5)), ('noisy', (4, 5))]
    """
    path = as_path(path)
    with opening(path):
        format = _detected(path)
        if format.describe:
            return format.describe(path)
        data = format.read(path, Selection())
        return [Entry("", data.shape, data.axes, fps=data.fps)]


def unkept_header(path: PathLike, variable: str | None = None) -> dict[str, dict[str, Any]]:
    """Return, under titles, what a file says of one of its entries that `load` does not keep."""
    path = as_path(path)
    with opening(path):
        return _detected(path).unkept_header(path, variable)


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
