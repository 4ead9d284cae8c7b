"""One `save` for every format."""

import os
import warnings
from pathlib import Path

from tensorstudio.data.dataset import Dataset
from tensorstudio.data.result import Result, as_dataset
from tensorstudio.errors import FileNotice, InputError
from tensorstudio.files.atomic import check_writable, replacing_together
from tensorstudio.files.format import Format, endings
from tensorstudio.files.formats import FORMATS, format_of, suffix_of
from tensorstudio.files.gradients import gradient_files
from tensorstudio.files.paths import PathLike, as_path


def save(path: PathLike, data: Dataset | Result, overwrite: bool = False) -> None:
    """Write in the format that the name ends in, keeping what the source had. A failure changes nothing."""
    path, dataset = as_path(path), as_dataset(data, "data")
    format = _checked_format(path, dataset, overwrite)
    own, beside = format.files(path), gradient_files(path, dataset)
    assert format.write
    with replacing_together([*own, *beside], overwrite) as drafts:
        for draft, content in zip(drafts[len(own) :], beside.values(), strict=True):
            draft.write_bytes(content)
        try:
            format.write(*drafts[: len(own)], dataset)
        except InputError as error:
            raise InputError(f"Cannot save {path}: {error}") from error
        except (OSError, MemoryError):
            raise
        except Exception as error:  # The libraries share no error type.
            raise InputError(
                f"Cannot save {path}: its encoder failed ({error}). Try another format."
            ) from error
    if notice := format.notice(dataset):
        warnings.warn(f"{path}: {notice}", FileNotice, stacklevel=2)


def check_destination(path: PathLike, data: Dataset | Result, overwrite: bool = False) -> None:
    """Raise now the InputError that saving a restoration of `data` would raise after the run."""
    path, dataset = as_path(path), as_dataset(data, "data")
    for each in (*_checked_format(path, dataset, overwrite).files(path), *gradient_files(path, dataset)):
        check_writable(each, overwrite)


def default_suffix(data: Dataset | Result) -> str:
    """Return the ending to offer: the source's, unless that would lose values or cannot be written."""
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


def _checked_format(path: Path, data: Dataset, overwrite: bool) -> Format:
    format = format_of(path)
    cause = format.objection(data) if format else "its ending names no format"
    if format is None or cause:
        raise InputError(f"Cannot save {path}: {cause}. End the name in one of {endings(formats_for(data))}.")
    if overwrite and os.path.isfile(path):  # noqa: PTH113 (never raises)
        format.check_replacing(path, data)
    return format
