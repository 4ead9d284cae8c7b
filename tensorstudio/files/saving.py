"""One `save` for every format."""

import warnings
from pathlib import Path

from tensorstudio.data.dataset import Dataset
from tensorstudio.data.result import Result, as_dataset
from tensorstudio.errors import FileNotice, InputError
from tensorstudio.files.atomic import check_writable, replacing_together
from tensorstudio.files.formats import FORMATS, Format, format_of, module, suffix_of
from tensorstudio.files.gradients import gradient_files
from tensorstudio.files.paths import PathLike, as_path
from tensorstudio.files.pixels import float_notice

_LONGEST_SIDE = {"JPEG": 65500, "WebP": 16383, "GIF": 65535, "MP4": 16384, "QuickTime": 16384, "WebM": 16384}


def save(path: PathLike, data: Dataset | Result, overwrite: bool = False) -> None:
    """Write in the format that the name ends in, keeping what the source had. A failure changes nothing."""
    path, dataset = as_path(path), as_dataset(data, "data")
    format = _format_for(path, dataset)
    writer = module(format.writer)
    _refuse_to_lose_arrays(path, dataset, overwrite)
    own, beside = _files_of(path), gradient_files(path, dataset)
    with replacing_together([*own, *beside], overwrite) as drafts:
        for draft, content in zip(drafts[len(own) :], beside.values(), strict=True):
            draft.write_bytes(content)
        try:
            writer.write(*drafts[: len(own)], data=dataset)
        except InputError as error:
            raise InputError(f"Cannot save {path}: {error}") from error
        except (OSError, MemoryError):
            raise
        except Exception as error:  # The libraries share no error type.
            raise InputError(
                f"Cannot save {path}: its encoder failed ({error}). Try another format."
            ) from error
    if "n" not in format.axes and (notice := float_notice(dataset)):  # What holds a tensor holds floats.
        warnings.warn(f"{path}: {notice}", FileNotice, stacklevel=2)


def check_destination(path: PathLike, data: Dataset | Result, overwrite: bool = False) -> None:
    """Raise now the InputError that saving a restoration of `data` would raise after the run."""
    path, dataset = as_path(path), as_dataset(data, "data")
    _format_for(path, dataset)
    _refuse_to_lose_arrays(path, dataset, overwrite)
    for each in (*_files_of(path), *gradient_files(path, dataset)):
        check_writable(each, overwrite)


def default_suffix(data: Dataset | Result) -> str:
    """Return the ending to offer: the source's, unless that would lose values or cannot be written."""
    dataset = as_dataset(data, "data")
    source = format_of(dataset.name)
    floats = dataset.kind in ("image", "video") and not dataset.bits
    # What holds a tensor holds floats. Few players take our lossless AVI.
    keeps = source and source.exact and source.name != "AVI" and (not floats or "n" in source.axes)
    if source and keeps and not _objection(source, dataset):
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
    return [each for each in FORMATS if not _objection(each, data)]


def _objection(format: Format, data: Dataset) -> str:
    """Return why a format cannot hold `data`, or nothing if it can."""
    if data.kind == "tensor":
        fits = {"NIfTI": "nifti" in data.metadata, "TIFF": len(data.shape) > 1}.get(
            format.name, "n" in format.axes
        )
    else:
        fits = data.axes in format.axes
    if not fits:
        return f"this {data.kind} cannot be written as {format.name}"
    if max(data.grid[-2:]) > _LONGEST_SIDE.get(format.name, 2**31):
        return f"{format.name} holds at most {_LONGEST_SIDE[format.name]} pixels a side"
    if format.name == "PNG" and data.kind == "video" and data.bits != 8:
        return "an animated PNG would be cut to 8 bits"
    return ""


def _format_for(path: Path, data: Dataset) -> Format:
    wanted = format_of(path)
    cause = _objection(wanted, data) if wanted else "its ending names no format"
    if wanted is None or cause:
        endings = ", ".join(each.suffixes[0] for each in formats_for(data))
        raise InputError(f"Cannot save {path}: {cause}. End the name in one of {endings}.")
    return wanted


def _refuse_to_lose_arrays(path: Path, data: Dataset, overwrite: bool) -> None:
    """Saving one array back into its archive looks like an update, but would replace all the others."""
    name = data.metadata.get("variable")
    if name and path.name == data.name and path.is_file() and overwrite:
        held = module("arrays").names_in(path)
        if name in held and (others := [each for each in held if each != name]):
            raise InputError(
                f"Cannot save {path}: it also holds {', '.join(others[:5])}, which would be lost. "
                "Choose another name."
            )


def _files_of(path: Path) -> list[Path]:
    if suffix_of(path) not in (".hdr", ".img"):
        return [path]
    return [path.with_suffix(each.upper() if path.suffix.isupper() else each) for each in (".img", ".hdr")]
