"""One `save` for every format."""

import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from tensorstudio.data.dataset import Array, Dataset
from tensorstudio.data.result import Result, as_dataset
from tensorstudio.errors import FileNotice, InputError
from tensorstudio.files.atomic import check_writable, replacing, replacing_together
from tensorstudio.files.format import Format, endings
from tensorstudio.files.formats import FORMATS, format_of, stem_of, suffix_of
from tensorstudio.files.gradients import gradient_files
from tensorstudio.files.paths import PathLike, as_path


def save(path: PathLike, data: Dataset | Result, overwrite: bool = False) -> None:
    """Write data in the format that the name ends in, keeping what its source file had.

    The file is moved into place once it is whole, so a failure changes nothing.

    Parameters
    ----------
    path : str or Path
        The file to write. Its ending names the format.
    data : Dataset or Result
        What to write.
    overwrite : bool, default False
        Whether an existing file may be replaced.

    Raises
    ------
    InputError
        If the format cannot hold the data, the file exists, or it cannot be written.

    Warns
    -----
    FileNotice
        If floats were clipped or stretched to fit a format of whole numbers.

    Examples
    --------
    >>> ts.save("ramp.png", ts.Dataset(np.arange(6, dtype=np.uint8).reshape(2, 3), "image"))
    >>> ts.load("ramp.png").values.tolist()
    [[0.0, 1.0, 2.0], [3.0, 4.0, 5.0]]
    """
    path, dataset = as_path(path), as_dataset(data, "data")
    format = _format_for(path, dataset)
    own, beside = format.files(path), gradient_files(dataset, path.parent, stem_of(path))
    assert format.write
    with replacing_together([*own, *beside], overwrite) as drafts:
        format.check_replacing(path, dataset)
        for draft, content in zip(drafts[len(own) :], beside.values(), strict=True):
            draft.write_bytes(content)
        try:
            format.write(*drafts[: len(own)], dataset)
        except InputError as error:
            raise InputError(f"Cannot save {path}: {error}") from error
        except (OSError, MemoryError):
            raise
        except Exception as error:  # The libraries share no error type.
            cause = f"its encoder failed ({error})"
            raise InputError(f"Cannot save {path}: {cause}. Try another format.") from error
    if notice := format.notice(dataset):
        warnings.warn(f"{path}: {notice}", FileNotice, stacklevel=2)


def check_destination(path: PathLike, data: Dataset | Result, overwrite: bool = False) -> None:
    """Check, before a long run, that `save` would accept its result. Nothing is written.

    Parameters
    ----------
    path : str or Path
        The file to write. Its ending names the format.
    data : Dataset or Result
        The data to be restored.
    overwrite : bool, default False
        Whether an existing file may be replaced.

    Raises
    ------
    InputError
        If the format cannot hold the data, the file exists, or it cannot be written.

    Examples
    --------
    >>> scan = ts.Dataset(np.zeros((4, 4, 4)), "volume")
    >>> check_destination("restored.nii.gz", scan)
    >>> check_destination("restored.jpg", scan)  # doctest: +ELLIPSIS
    Traceback (most recent call last):
    tensorstudio.errors.InputError: Cannot save restored.jpg: this volume cannot be written as JPEG...
    """
    path, dataset = as_path(path), as_dataset(data, "data")
    format = _format_for(path, dataset)
    for each in (*format.files(path), *gradient_files(dataset, path.parent, stem_of(path))):
        check_writable(each, overwrite)
    format.check_replacing(path, dataset)


@contextmanager
def writing_video(
    path: PathLike, like: Dataset, overwrite: bool = False
) -> Iterator[Callable[[Array], None]]:
    """Yield a function that appends (t, y, x[, 3]) values to a video with the rate and sound of `like`.

    The format must be one that `streams`. The file appears when the block ends well.
    """
    from tensorstudio.files.formats.video.writer import appending

    check_destination(path, like, overwrite)
    with replacing(path, overwrite) as draft, appending(draft, like) as append:
        yield append


def default_suffix(data: Dataset | Result) -> str:
    """Return the ending to offer on saving: the source's, unless that loses values or cannot be written.

    Parameters
    ----------
    data : Dataset or Result
        What is to be saved.

    Returns
    -------
    str
        The ending, with its dot.

    Examples
    --------
    >>> default_suffix(ts.Dataset(np.zeros((4, 4), np.uint8), "image", name="photo.jpg"))
    '.png'
    """
    dataset = as_dataset(data, "data")
    source = format_of(dataset.name)
    floats = dataset.kind in ("image", "video") and not dataset.bits
    keeps = source and source.exact and source.preferred and (not floats or source.keeps_floats(dataset))
    if source and keeps and not source.objection(dataset):
        return suffix_of(dataset.name)
    if floats:
        return ".tif"
    if dataset.kind == "video" and "loop" in dataset.metadata:  # A GIF.
        return ".png"
    if dataset.kind == "video" and "video" in dataset.metadata and not dataset.metadata["lossy"]:
        return ".mkv"
    return {"image": ".png", "video": ".mp4", "volume": ".nii.gz", "tensor": ".npy"}[dataset.kind]


def formats_for(data: Dataset) -> list[Format]:
    """Return the formats that can hold `data`."""
    return [each for each in FORMATS if not each.objection(data)]


def _format_for(path: Path, data: Dataset) -> Format:
    format = format_of(path)
    cause = format.objection(data) if format else "its ending names no format"
    if format is None or cause:
        raise InputError(f"Cannot save {path}: {cause}. End the name in one of {endings(formats_for(data))}.")
    return format
