"""EXIF and XMP as they apply to an upright, repaired picture: with no orientation, and no preview of it."""

import re
import struct
from typing import Any

from PIL import ExifTags, Image

from tensorstudio.files.pixels import SIDEWAYS

JPEG_SEGMENT = 65500  # The most bytes of EXIF or XMP that a JPEG holds.

_PREFIX = b"Exif\0\0"
_WIDTH, _HEIGHT = ExifTags.Base.ExifImageWidth, ExifTags.Base.ExifImageHeight
_MAKER_NOTE = ExifTags.IFD.MakerNote
_PLACEHOLDER = b"\xfe\xedMN"
# These tags describe how the source stored its pixels, and would be false of ours.
_LAYOUT_TAGS = {*range(254, 267), 273, 274, *range(277, 282), 284, 317, 320, *range(322, 326), 330, 338, 339}
_LAYOUT_TAGS |= {292, 293, 297, 332, 340, 341, 347, *range(512, 533), 700, 33723, 34377, 34675, 37724}
_LAYOUT_TAGS |= {50838, 50839}
# From a JPEG's tables to its end, since some makers disguise its first bytes.
_JPEG = re.compile(rb"\xff\xdb\x00[\x43\x84\xc5].*?\xff\xda.*?(\xff\xd9|\Z)", re.DOTALL)
_NOT_FOR_XMP = re.compile(
    rb"""tiff:Orientation=["']\d["']|<tiff:Orientation>\d</tiff:Orientation>"""
    rb"|<(\w+:Thumbnails)>.*?</\1>"
    rb"""|(?<=["'>])\s*(/9j/|iVBORw0KGgo)[^"'<]*""",  # A JPEG or a PNG in base 64.
    re.DOTALL,
)


def portable_exif(exif: Image.Exif, source: bytes = b"") -> bytes:
    """Return the tags that stay true of the repaired picture, as an EXIF block.

    `source` is the block that `exif` was read from, if it had one to itself.
    """
    kept = Image.Exif()
    kept.endian = exif.endian  # A maker's note is in the file's byte order.
    for tag in set(exif) - _LAYOUT_TAGS:
        nested = tag in (ExifTags.IFD.Exif, ExifTags.IFD.GPSInfo)
        value = _directory(exif, tag) if nested else _without_previews(exif[tag])
        if _can_write(tag, value):
            kept[tag] = value
    if not len(kept):
        return b""
    plain, note = kept.tobytes(), exif.get_ifd(ExifTags.IFD.Exif).get(_MAKER_NOTE)
    place = source.removeprefix(_PREFIX).find(note) if isinstance(note, bytes) and len(note) > 8 else -1
    if ExifTags.IFD.Exif not in kept or not 8 <= place < JPEG_SEGMENT - len(plain):
        return plain
    return _with_note_at(place, kept)


def portable_xmp(xmp: bytes) -> bytes:
    """Return XMP without its orientation and its embedded pictures."""
    return _NOT_FOR_XMP.sub(b"", xmp)


def _directory(exif: Image.Exif, tag: int) -> dict[int, Any]:
    tags = {key: _without_previews(value) for key, value in exif.get_ifd(tag).items()}
    if ExifTags.IFD.Interop in tags:
        tags[ExifTags.IFD.Interop] = exif.get_ifd(ExifTags.IFD.Interop)
    if exif.get(ExifTags.Base.Orientation) in SIDEWAYS and _WIDTH in tags and _HEIGHT in tags:
        tags[_WIDTH], tags[_HEIGHT] = tags[_HEIGHT], tags[_WIDTH]
    return tags


def _without_previews(value: Any) -> Any:
    """Blank them where they lie, so that what follows keeps its place."""
    return _JPEG.sub(lambda found: bytes(len(found[0])), value) if isinstance(value, bytes) else value


def _with_note_at(place: int, exif: Image.Exif) -> bytes:
    """Most makers' notes point at their own parts from the block's start, and turn to nonsense if moved."""
    tags, order = exif[ExifTags.IFD.Exif], exif.endian or ">"
    note, tags[_MAKER_NOTE] = tags[_MAKER_NOTE], _PLACEHOLDER
    start = place + len(note) + (place + len(note)) % 2
    written = exif.tobytes(start).removeprefix(_PREFIX)
    head, directories = written[:4] + struct.pack(f"{order}I", start), written[8:]
    before, _, after = directories.partition(struct.pack(f"{order}I", len(_PLACEHOLDER)) + _PLACEHOLDER)
    entry = struct.pack(f"{order}II", len(note), place)
    return _PREFIX + (head.ljust(place, b"\0") + note).ljust(start, b"\0") + before + entry + after


def _can_write(tag: int, value: Any) -> bool:
    """Cameras write tags of the wrong type, which must not keep a picture from opening."""
    trial = Image.Exif()
    trial[tag] = value
    try:
        return bool(trial.tobytes())
    except Exception:
        return False
