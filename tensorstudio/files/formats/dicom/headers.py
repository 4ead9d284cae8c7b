"""Finding the DICOM files in a folder, and the series that each belongs to."""

import os
import warnings
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO

import pydicom
from pydicom import uid
from pydicom.filereader import data_element_generator

from tensorstudio.data.dataset import Dataset
from tensorstudio.errors import InputError
from tensorstudio.files.formats.dicom import DICOM
from tensorstudio.files.reading import Entry, damage_if, opening

MAX_FILES = 200_000
UNCOMPRESSED = (uid.ImplicitVRLittleEndian, uid.ExplicitVRLittleEndian, uid.ExplicitVRBigEndian)
# Modalities whose every file is a view of its own: radiographs, mammograms, angiograms, ultrasound, photos.
_VIEWS = {"CR", "DX", "MG", "IO", "PX", "RG", "XA", "RF", "RTIMAGE", "US", "ES", "XC", "OP", "GM"}
_FRAME_TIMES = ("FrameTime", "FrameTimeVector")
_FRAME_RATES = ("CineRate", "RecommendedDisplayFrameRate")
_TABLES = ("ModalityLUTSequence", "RedPaletteColorLookupTableDescriptor")
_TAGS = (
    *("SOPInstanceUID", "SeriesInstanceUID", "SeriesNumber", "SeriesDescription", "ProtocolName", "Modality"),
    *("InstanceNumber", "ImageType", "EchoNumbers", "ImagePositionPatient", "ImageOrientationPatient"),
    *("SliceThickness", "Rows", "Columns", "NumberOfFrames", "PhotometricInterpretation"),
    *_FRAME_TIMES,
    *_FRAME_RATES,
)


@dataclass(frozen=True, eq=False)
class Header:
    """The few tags of a file that we go by. Those that are empty are left out."""

    path: Path
    tags: dict[str, Any]
    is_plain: bool  # dcm2niix can read its pixels as they are.
    is_whole: bool
    is_placed: bool

    @property
    def frames(self) -> int:
        """How many frames or slices the file holds."""
        return self.tags.get("NumberOfFrames") or 1

    @property
    def is_cine(self) -> bool:
        """Whether its frames follow each other in time."""
        timed = any(self.tags.get(tag) for tag in _FRAME_TIMES)
        # A rate of playing alone is also given to stacks of slices.
        played = self.is_view or any(self.tags.get(tag) for tag in _FRAME_RATES)
        return self.frames > 1 and (timed or (played and not self.is_placed))

    @property
    def is_view(self) -> bool:
        """Whether its modality makes each file a picture of its own, as radiography does."""
        return self.tags.get("Modality") in _VIEWS

    @property
    def stands_alone(self) -> bool:
        """Whether it opens by itself, and not as part of its series."""
        radiograph = self.tags.get("Modality") in ("CR", "DX")
        return self.is_cine or radiograph or (self.is_view and not self.is_placed)


@dataclass(frozen=True)
class Series:
    """The files of a scan, or the one file of a picture or a cine. `opened` is the one that was asked for."""

    files: list[Header]
    opened: Header | None = None

    @property
    def number(self) -> int:
        """The series number, by which the user chooses it."""
        return self.files[0].tags.get("SeriesNumber", 1)

    @property
    def description(self) -> str:
        """The series' description, or else its protocol's name."""
        tags = self.files[0].tags
        return str(tags.get("SeriesDescription") or tags.get("ProtocolName") or "")

    @property
    def is_flat(self) -> bool:
        """Whether it is a picture or a cine, and not a scan."""
        first = self.files[0]
        return first.stands_alone or (len(self.files) == first.frames == 1 and not first.is_placed)

    def check_whole(self) -> None:
        """Raise InputError if one of the files is cut short."""
        for each in self.files:
            if not each.is_whole:
                raise InputError(f"{each.path.name} is cut short. Copy or export the series again.")


@dataclass(frozen=True)
class Part:
    """One thing to open: a series, or one of its echoes, maps or orientations."""

    entry: Entry
    read: Callable[[], Dataset]


def find_series(path: Path) -> tuple[list[Series], list[Path]]:
    """Return the series under a folder, or a file's own; and any files too broken to be assigned."""
    deep, opened = path.is_dir() or path.name == "DICOMDIR", None
    if not deep:
        if (opened := _header(path)) is None:
            raise InputError("it is DICOM, but holds no image. Open the folder of the scan.")
        if opened.stands_alone or not opened.is_placed:
            return [Series([opened])], []
    unreadable: dict[Path, Exception] = {}
    headers = list(_headers(path if path.is_dir() else path.parent, deep, unreadable))
    whole = {each.tags.get("SOPInstanceUID") for each in headers if each.is_whole}
    groups: dict[Any, dict[str, Header]] = defaultdict(dict)
    for header in headers:
        name = header.tags.get("SOPInstanceUID", header.path)
        wanted = not opened or _series_of(header) == _series_of(opened)
        if wanted and (header.is_whole or name not in whole):
            # Copies count once. The UID alone does not tell them, since some anonymisers give all files one.
            identity = str([name, *map(header.tags.get, ("InstanceNumber", "ImagePositionPatient"))])
            groups[identity if header.stands_alone else _series_of(header)].setdefault(identity, header)
    if not groups and unreadable:
        raise next(iter(unreadable.values()))
    if not groups:
        raise InputError("it holds no DICOM images. Open a file, or the folder of a scan.")
    found = [Series(list(group.values()), opened) for group in groups.values()]
    return sorted(found, key=lambda series: series.number), list(unreadable)


def result_suffix(source: Path) -> str:
    """Return the ending that suits a cine, a picture or a scan, going by the first header under `source`."""
    with suppress(InputError), opening(source):  # Loading will say what is wrong with it.
        header = next(_headers(source, True, {}), None) if source.is_dir() else _header(source)
        if header and header.is_cine:
            return ".mkv"
        if header and (header.stands_alone or (source.is_file() and Series([header]).is_flat)):
            return ".tif"
    return ".nii.gz"


def first_header(path: Path, variable: str | None) -> dict[str, dict[str, Any]]:
    """Return every tag of a series' first file, under its name. It is shown on request, and never kept."""
    found, wanted = find_series(path)[0], str(variable)
    numbered = [each for each in found if wanted.partition(".")[0] == str(each.number)]
    chosen = found if variable is None else numbered or [e for e in found if e.description == wanted]
    if len(chosen) != 1:  # Several share the number, and another's tags would mislead.
        return {}
    first = chosen[0].opened or min(chosen[0].files, key=lambda each: each.tags.get("InstanceNumber", 0))
    with warnings.catch_warnings(action="ignore"):
        header = pydicom.dcmread(first.path, stop_before_pixels=True, force=True)
        return {f"DICOM tags of {first.path.name}": _named(header.file_meta) | _named(header)}


def _named(header: Any) -> dict[str, Any]:
    def value(element: Any) -> Any:
        if element.VR == "SQ":
            return {str(number): _named(item) for number, item in enumerate(element.value, 1)}
        return list(element.value) if element.VM > 1 else element.value

    return {f"{element.name} {element.tag}": value(element) for element in header}


def _series_of(header: Header) -> tuple[Any, ...]:
    """dcm2niix tells the orientations of an MRI series apart, but would stack a CT's with its scout."""
    tags = header.tags
    directions = () if tags.get("Modality") == "MR" else tags.get("ImageOrientationPatient", ())
    return tags.get("SeriesInstanceUID"), tags.get("SeriesNumber"), *(round(n, 2) for n in directions)


def _headers(folder: Path, deep: bool, unreadable: dict[Path, Exception]) -> Iterator[Header]:
    for file in _files(folder, deep):
        try:
            if header := _header(file):
                yield header
        except Exception as error:  # pydicom fails in many ways on a broken header.
            unreadable[file] = error


def _files(folder: Path, deep: bool) -> list[Path]:
    files: list[Path] = []
    for parent, folders, names in os.walk(folder):
        folders[:] = sorted(name for name in folders if deep and not name.startswith("."))
        files += (Path(parent, name) for name in sorted(names) if not name.startswith("."))
        if len(files) > MAX_FILES:
            raise InputError(f"it holds over {MAX_FILES:,} files. Open the folder of one scan.")
    return [file for file in files if file.is_file()]


def _header(path: Path) -> Header | None:
    """Return an image's header, or None for any other file."""
    with path.open("rb") as file, warnings.catch_warnings(action="ignore"):
        start = file.read(132)
        bare = start[:2] in (b"\x02\0", b"\x08\0") and start[2:3] < b" "  # From before files had a preamble.
        if not (
            start[128:] == b"DICM" or bare or (path.suffix.lower() in DICOM.suffixes and len(start) < 132)
        ):
            return None
        file.seek(0)
        header = pydicom.dcmread(file, stop_before_pixels=True, force=True)
        syntax = header.file_meta.get("TransferSyntaxUID", "")
        inflated = syntax == uid.DeflatedExplicitVRLittleEndian
        has_pixels = "Rows" in header and (inflated or bool(file.peek(1)))
        kind = header.get("SOPClassUID") or header.file_meta.get("MediaStorageSOPClassUID")
        if not has_pixels and not ("Image Storage" in kind.name if kind else not bare):
            return None
        if not has_pixels and "SeriesNumber" not in header:
            raise EOFError("it ends within its header")
        return Header(
            path,
            _tags(header),
            is_plain=syntax in UNCOMPRESSED and _holds_plain_greys(header),
            is_whole=has_pixels and (inflated or _pixels_are_whole(file, header)),
            is_placed=_has_a_position(header),
        )


@damage_if(ValueError)
def _tags(header: Any) -> dict[str, Any]:
    """Numbers are converted here, so that a garbled one marks its own file as unreadable and no other."""
    tags = {tag: value for tag in _TAGS if (value := header.get(tag)) not in (None, "")}
    for tag, value in tags.items():
        if tag in ("SeriesNumber", "InstanceNumber", "NumberOfFrames", "Rows", "Columns"):
            tags[tag] = int(value)
        elif tag.endswith("Patient"):
            tags[tag] = [float(number) for number in value]
        elif tag.endswith(("UID", "Modality", "Interpretation")):
            tags[tag] = str(value)
    return tags


def _holds_plain_greys(header: Any) -> bool:
    """dcm2niix minds the sign and the spare bits only of these depths. Floats state none."""
    usual = header.get("BitsStored") in (12, 16, 32, None) and header.get("SamplesPerPixel") in (1, None)
    return usual and not any(tag in header for tag in _TABLES)


def _has_a_position(header: Any) -> bool:
    """Enhanced files and some makers' mosaics nest it in a sequence, for each frame or tile."""
    nested = (item for element in header if element.VR == "SQ" for item in element.value)
    return bool(header.get("ImagePositionPatient")) or any(map(_has_a_position, nested))


def _pixels_are_whole(file: BinaryIO, header: Any) -> bool:
    """`file` stands at the pixels, which are skipped and not read."""
    implicit, little_endian = header.original_encoding
    try:
        pixels: Any = next(data_element_generator(file, implicit, little_endian, defer_size=0))
    except (EOFError, StopIteration):
        return False
    encapsulated = pixels.length == 0xFFFFFFFF  # Then its end has just been found.
    return encapsulated or pixels.value_tell + pixels.length <= os.fstat(file.fileno()).st_size
