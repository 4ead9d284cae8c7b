"""The table of file formats."""

from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from types import ModuleType

_PICTURES = ("yx", "yxc")
_CLIPS = ("tyx", "tyxc")
_SCANS = ("ijk", "ijkt", "ijkc")
_ANYTHING = (*_PICTURES, *_CLIPS, *_SCANS, "n")


@dataclass(frozen=True)
class Format:
    """`reader` and `writer` name modules of this package, so that their libraries load on first use."""

    name: str
    suffixes: tuple[str, ...]
    reader: str
    writer: str = ""
    axes: tuple[str, ...] = ()  # Of the datasets that it can be written from; "n" is any tensor.
    exact: bool = True  # Whether whole-number values come back as they were.


FORMATS = (
    Format("PNG", (".png", ".apng"), "picture_reader", "picture_writer", _PICTURES + _CLIPS),
    Format("JPEG", (".jpg", ".jpeg", ".jpe", ".jfif"), "picture_reader", "picture_writer", _PICTURES, False),
    Format("MP4", (".mp4", ".m4v"), "video_reader", "video_writer", _CLIPS, False),
    Format("Matroska", (".mkv",), "video_reader", "video_writer", _CLIPS),
    Format("QuickTime", (".mov",), "video_reader", "video_writer", _CLIPS, False),
    Format("WebM", (".webm",), "video_reader", "video_writer", _CLIPS, False),
    Format("AVI", (".avi",), "video_reader", "video_writer", _CLIPS),
    Format("NIfTI", (".nii.gz", ".nii"), "scan", "scan", _SCANS),
    Format("NIfTI or Analyze pair", (".hdr", ".img"), "scan", "scan", _SCANS),
    Format("FreeSurfer", (".mgz", ".mgh"), "scan", "scan", ("ijk", "ijkt")),
    Format("NRRD", (".nrrd",), "nrrd", "nrrd", _SCANS),
    Format("TIFF", (".tif", ".tiff", ".btf"), "tiff_reader", "tiff_writer", _ANYTHING),
    Format("WebP", (".webp",), "picture_reader", "picture_writer", _PICTURES + _CLIPS),
    Format("BMP", (".bmp",), "picture_reader", "picture_writer", _PICTURES),
    Format("GIF", (".gif",), "picture_reader", "picture_writer", _PICTURES + _CLIPS, False),
    Format("NumPy array", (".npy",), "arrays", "arrays", _ANYTHING),
    Format("NumPy archive", (".npz",), "arrays", "arrays", _ANYTHING),
    Format("MATLAB", (".mat",), "arrays", "arrays", _ANYTHING),
    Format("DICOM", (".dcm", ".dicom", ".ima"), "dicom"),
    Format("NRRD with a detached header", (".nhdr",), "nrrd"),
    Format("HEIC", (".heic", ".heif", ".hif"), "picture_reader"),
    Format("Other pictures", (".avif", ".pgm", ".ppm", ".pbm"), "picture_reader"),
    Format(
        "Other video",
        (".mpg", ".mpeg", ".mts", ".m2ts", ".ts", ".m2t", ".vob", ".wmv", ".3gp"),
        "video_reader",
    ),
)
_BY_SUFFIX = {suffix: each for each in FORMATS for suffix in each.suffixes}


def suffix_of(path: Path | str) -> str:
    """Return the ending that names the format, in lower case: ".nii.gz" for "T1 v1.2.NII.GZ"."""
    name = Path(path).name.lower()
    return ".nii.gz" if name.endswith(".nii.gz") else Path(name).suffix


def stem_of(path: Path | str) -> str:
    """Return the name without the ending of a known format, so that a folder "1.2.840" stays whole."""
    name = Path(path).name
    return name[: -len(suffix_of(path))] if format_of(path) else name


def format_of(path: Path | str) -> Format | None:
    return _BY_SUFFIX.get(suffix_of(path))


def module(name: str) -> ModuleType:
    return import_module(f"tensorstudio.files.{name}")
