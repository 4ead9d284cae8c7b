"""Finding the slices in a DICOM folder, and sorting them into series."""

import os
import warnings
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pydicom

from tensorstudio.data.dataset import Array
from tensorstudio.errors import InputError
from tensorstudio.files.formats import format_of

MAX_FILES = 200_000
_TIME_TAGS = (
    "EchoNumbers",
    "TemporalPositionIdentifier",
    "AcquisitionNumber",
    "TriggerTime",
    "InstanceNumber",
)
_PHASE = {"P", "PHASE"}


@dataclass(frozen=True, eq=False)
class Slice:
    """One frame of a file, or one tile of a mosaic. Positions and directions are LPS millimetres."""

    path: Path
    frame: int
    size: tuple[int, int]  # Columns, rows.
    colour: bool
    position: Array | None
    directions: Array | None  # Along a row, then down a column.
    spacing: tuple[float, float, float]  # Between columns, rows and slices.
    slope: float
    intercept: float
    time: tuple[float, ...]  # Orders the slices that share a position.
    repetition_ms: float
    frame_ms: float
    tile: tuple[int, int] = (0, 0)  # Row and column.


@dataclass(frozen=True)
class Series:
    number: int
    description: str
    slices: list[Slice]


def find_series(path: Path) -> list[Series]:
    """Return every series under a folder, or the one that a file belongs to."""
    folder = path if path.is_dir() else path.parent
    deep = path.is_dir() or path.name == "DICOMDIR"
    found: dict[Any, list[Series]] = {}
    seen = set()
    wanted = None if deep else _header(path)
    if not deep and wanted is None:
        raise InputError("it is DICOM, but holds no image. Open the folder of the scan.")
    alone = wanted is not None and ("ImagePositionPatient" not in wanted or _count(wanted) > 1)
    for file in [path] if alone else _files(folder, deep):
        header = _header(file, wanted)
        if header is None:
            continue
        identity = [header.get(tag) for tag in ("SOPInstanceUID", "InstanceNumber", "ImagePositionPatient")]
        if identity[0] and str(identity) in seen:  # A copy of a file.
            continue
        seen.add(str(identity))
        for each, phase in _slices(file, header):
            group = found.setdefault((header.get("SeriesInstanceUID"), each.size, each.colour, phase), [])
            _parallel(group, each, header).slices.append(each)
    series = sorted((each for group in found.values() for each in group), key=lambda each: each.number)
    series = [each for each in series if deep or any(one.path == path for one in each.slices)] or series
    if not series:
        raise InputError("it holds no DICOM images. Open a file, or the folder of a scan.")
    return series


def _files(folder: Path, deep: bool) -> list[Path]:
    files: list[Path] = []
    for parent, folders, names in os.walk(folder):
        folders[:] = sorted(name for name in folders if deep and not name.startswith("."))
        files += (Path(parent, name) for name in sorted(names) if not name.startswith("."))
        if len(files) > MAX_FILES:
            raise InputError(f"it holds over {MAX_FILES:,} files. Open the folder of one scan.")
    return [file for file in files if file.is_file()]


def _header(path: Path, like: Any = None) -> Any:
    """Return an image's header, or None for a stray file or one of another series than `like`."""
    with path.open("rb") as file:
        start, format = file.read(132), format_of(path)
        bare = start[:2] in (b"\x02\0", b"\x08\0") and start[2] < 0x20  # From before files had a preamble.
        if not (start[128:] == b"DICM" or bare or (format and format.reader == "dicom" and len(start) < 132)):
            return None
        file.seek(0)
        header = pydicom.dcmread(file, stop_before_pixels=True, force=True)
        inflated = header.file_meta.get("TransferSyntaxUID") == pydicom.uid.DeflatedExplicitVRLittleEndian
        ended = not inflated and not file.read(1)  # Reading stops early only at the pixels.
    kind, series = _kind(header), header.get("SeriesInstanceUID")
    # A file that is cut before its series' name may still be known by its kind.
    if like and (series != like.get("SeriesInstanceUID") if series else kind and kind != _kind(like)):
        return None
    if ended and ("Image Storage" in kind.name if kind else not bare):
        raise InputError(f"{path.name} is cut short before its pixels. Copy or export the scan again.")
    return header if "Rows" in header and not ended else None


def _kind(header: Any) -> Any:
    return header.get("SOPClassUID") or header.file_meta.get("MediaStorageSOPClassUID")


def _parallel(group: list[Series], new: Slice, header: Any) -> Series:
    """Return the series of slices parallel to `new`, since a scout image can share a series' number."""
    for series in group:
        old = series.slices[0].directions
        if old is None or new.directions is None:
            if old is new.directions:
                return series
        elif np.abs(old - new.directions).max() < 1e-3:
            return series
    group.append(Series(int(header.get("SeriesNumber") or 1), str(header.get("SeriesDescription") or ""), []))
    return group[-1]


def _count(header: Any) -> int:
    return int(header.get("NumberOfFrames") or 1)


def _slices(path: Path, header: Any) -> Iterator[tuple[Slice, bool]]:
    """Yield each slice, and whether it shows phase."""
    shared = _flattened(header.get("SharedFunctionalGroupsSequence", [[]])[0])
    own = header.get("PerFrameFunctionalGroupsSequence")
    for frame in range(_count(header)):
        tags = shared | (_flattened(own[frame]) if own else {})
        made = _slice(path, frame, header, tags)
        if not own and frame and made.position is not None and made.directions is not None:
            offsets = header.get("GridFrameOffsetVector")
            offset = (
                offsets[frame] - offsets[0] if offsets else 0 if made.frame_ms else frame * made.spacing[2]
            )
            made = replace(made, position=made.position + offset * np.cross(*made.directions))
        kinds = {*header.get("ImageType", ()), tags.get("ComplexImageComponent")}
        for each in _tiles(made, header) if "MOSAIC" in kinds else [made]:
            yield each, bool(kinds & _PHASE)


def _flattened(groups: Any) -> dict[str, Any]:
    """An enhanced file nests the usual tags in one short sequence for each topic."""
    items = (group.value[0] for group in groups if group.VR == "SQ" and group.value and not group.is_private)
    return {tag.keyword: tag.value for item in items for tag in item}


def _slice(path: Path, frame: int, header: Any, tags: dict[str, Any]) -> Slice:
    def value(name: str, default: Any = None) -> Any:
        return tags.get(name) or header.get(name) or default

    position, directions = value("ImagePositionPatient"), value("ImageOrientationPatient")
    between_rows, between_columns = value("PixelSpacing", (1, 1))
    step = value("SpacingBetweenSlices") or value("SliceThickness", 1)
    time = [value("TemporalPositionIndex", 0), *(value(name, 0) for name in _TIME_TAGS), frame]
    return Slice(
        path,
        frame,
        (header.Columns, header.Rows),
        value("SamplesPerPixel") == 3 or value("PhotometricInterpretation") == "PALETTE COLOR",
        np.array(position, float) if position and directions else None,
        np.array(directions, float).reshape(2, 3) if position and directions else None,
        (float(between_columns), float(between_rows), float(step)),
        float(value("RescaleSlope", 1)),
        float(value("RescaleIntercept", 0)),
        tuple(float(np.ravel(each)[0]) for each in time),
        float(value("RepetitionTime", 0)),
        float(value("FrameTime", 0)),
    )


def _tiles(whole: Slice, header: Any) -> list[Slice]:
    """Siemens stores each volume of a series as one picture of slices side by side."""
    with warnings.catch_warnings(action="ignore"):  # nibabel calls its DICOM readers experimental.
        from nibabel.nicom.dicomwrappers import wrapper_from_data

    mosaic = wrapper_from_data(header)
    if not mosaic.is_mosaic:
        raise InputError(f"{whole.path.name} is a mosaic whose private header was removed. Try dcm2niix.")
    across, step = mosaic.mosaic_size, mosaic.slice_normal * whole.spacing[2]
    size = (whole.size[0] // across, whole.size[1] // across)
    assert whole.position is not None and whole.directions is not None
    corner = whole.position + (np.subtract(whole.size, size) / 2 * whole.spacing[:2]) @ whole.directions
    return [
        replace(whole, size=size, position=corner + n * step, tile=divmod(n, across))
        for n in range(mosaic.n_mosaic)
    ]
