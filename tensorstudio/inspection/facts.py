"""What a dataset is: in one line, and as all that its file said."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from numbers import Real
from typing import Any

import numpy as np

from tensorstudio.data.dataset import Dataset
from tensorstudio.errors import InputError
from tensorstudio.files.loading import unkept_header
from tensorstudio.inspection.space import Space, space_of

Fields = list[tuple[str, str]]
_OBLIQUE = 0.5  # Degrees, from which the angle would not be written as 0.
_LONGEST = 2000  # Characters of one value.


def size_and_kind(data: Dataset) -> str:
    """Say in a few words what size and kind the data is."""
    colour = "RGB" if data.has_colour else "grey"
    depth = f", {data.bits}-bit" if data.bits else ""
    if data.depth != data.bits:
        depth = f", {data.depth} of {data.bits} bits"
    if data.kind == "image":
        return f"{_size(data.grid[::-1])} {colour}{depth}"
    if data.kind == "video":
        return f"{_size(data.grid[:0:-1])} {colour}, {data.shape[0]} frames{depth if data.bits != 8 else ''}"
    if data.axes == "ijkt":
        return f"{_size(data.shape[:3])} scan, {data.shape[3]} volumes"
    return f"{_size(data.grid)} {'scan' if data.kind == 'volume' else 'tensor'}"


def summary(data: Dataset) -> list[str]:
    """Return the main facts, each in a word or two: size, voxel size, TR, orientation, rate and camera."""
    space, facts = space_of(data), [size_and_kind(data)]
    if space.affine is not None:
        sizes = np.linalg.norm(space.steps, axis=0)[:: 1 if data.kind == "volume" else -1]
        facts.append("×".join(f"{size:.3g}" for size in sizes) + " mm")
    if data.kind == "volume":
        from tensorstudio.files.formats.scans.nifti import repetition_seconds

        seconds = repetition_seconds(data)
        facts += [f"TR {seconds:.4g} s" if seconds >= 1 else f"TR {1000 * seconds:.4g} ms"] if seconds else []
        facts.append(orientation(space) if space.oriented else "orientation unknown")
    if data.kind == "video" and data.fps:
        facts += [f"{data.fps:.4g} frames/s", f"{len(data.values) / data.fps:.1f} s"]
    if isinstance(part := data.metadata.get("part"), Mapping):
        facts.insert(1, f"a part: {part.get('words')}")
    return facts + _camera(_exif(data))


def b_value(data: Dataset, place: tuple[int, ...]) -> str:
    """Say how the volume at an index was diffusion-weighted, if that is known."""
    values = data.metadata.get("bval", ())
    known = data.axes == "ijkt" and np.shape(values) == data.shape[3:]
    return f"b = {values[place[3]]:.5g} s/mm²" if known else ""


def orientation(space: Space) -> str:
    """Return the direction in which each axis runs, such as "LAS", and the tilt of an oblique scan."""
    from nibabel.affines import obliquity
    from nibabel.orientations import aff2axcodes

    tilt = np.degrees(obliquity(space.affine)).max()
    return "".join(aff2axcodes(space.affine)) + (f", oblique {tilt:.0f}°" if tilt > _OBLIQUE else "")


def header(data: Dataset, path: str | None = None, variable: str | None = None) -> dict[str, Fields]:
    """Return all that is known of the data, as named values under headings.

    What a dataset does not keep, such as DICOM's tags, is read from the `path` that it was loaded from.
    """
    space, notes = space_of(data), dict(data.metadata)
    own: dict[str, Any] = {"name": data.name, "kind": data.kind, "shape": data.shape, "axes": data.axes}
    own |= {"bits": data.bits, "frames/s": data.fps, "range": data.limits}
    if space.affine is not None:
        own["voxel size, mm"] = np.linalg.norm(space.steps, axis=0)
    if space.oriented and space.affine is not None:
        own |= {"orientation": orientation(space)} | {
            f"affine, {x}": space.affine[n] for n, x in enumerate("xyz")
        }
    sections: dict[str, Mapping[str, Any]] = {"Data": own, "EXIF": _exif(data)}
    with suppress(InputError):  # The file may have been moved since.
        sections |= unkept_header(path, variable) if path else {}
    if "nifti" in notes:
        from tensorstudio.files.formats.scans.nifti import header_fields

        sections |= header_fields(data)
    if "bval" in notes:
        columns = np.vstack([notes[name] for name in ("bval", "bvec") if name in notes]).T
        sections["b-value and direction"] = {f"volume {n}": each.round(4) for n, each in enumerate(columns)}
    told = ("exif", "nifti", "nifti_extensions", "mgh", "bval", *(["bvec"] if "bval" in notes else []))
    sections["Also in the file"] = {name: value for name, value in notes.items() if name not in told}
    return {title: fields for title, each in sections.items() if (fields := list(as_fields(each)))}


def as_fields(values: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, str]]:
    """Yield each name with its value as text. The names within a nested mapping follow its own."""
    for name, value in values.items():
        if isinstance(value, Mapping):
            yield from as_fields(value, f"{prefix}{name} ▸ ")
        elif value is not None:
            text = _text(value)
            yield f"{prefix}{name}", text if len(text) <= _LONGEST else text[:_LONGEST] + "…"


def _size(lengths: tuple[int, ...]) -> str:
    return "×".join(map(str, lengths))


def _text(value: Any) -> str:
    if isinstance(value, np.ndarray):
        return _text(value.tolist()) if value.size <= _LONGEST else f"{_size(value.shape)} values"
    if isinstance(value, bytes):
        text = value.rstrip(b"\0").decode(errors="replace")
        legible = "\ufffd" not in text and "".join(text.replace("\ufeff", "").split()).isprintable()
        return text if legible else f"{len(value):,} bytes"
    if isinstance(value, tuple | list):
        return ", ".join(map(_text, value))
    return f"{value:z.7g}" if isinstance(value, float) else str(value)


def _exif(data: Dataset) -> dict[str, Any]:
    if not (block := data.metadata.get("exif")):
        return {}
    from PIL import ExifTags, Image

    exif, nested = Image.Exif(), {ExifTags.IFD.Exif: ExifTags.TAGS, ExifTags.IFD.GPSInfo: ExifTags.GPSTAGS}
    exif.load(block)
    tags = {ExifTags.TAGS.get(tag, str(tag)): value for tag, value in exif.items() if tag not in nested}
    for directory, names in nested.items():
        tags |= {names.get(tag, str(tag)): value for tag, value in exif.get_ifd(directory).items()}
    return tags


def _camera(exif: Mapping[str, Any]) -> list[str]:
    def number(name: str) -> float:
        value = exif.get(name)
        return float(value) if isinstance(value, Real) and float(value) > 0 else 0

    iso, seconds, stop = map(number, ("ISOSpeedRatings", "ExposureTime", "FNumber"))
    exposure = f"1/{1 / seconds:.0f} s" if 0 < seconds < 0.3 else f"{seconds:.2g} s"
    facts = str(exif.get("Model", "")).strip("\0 "), iso and f"ISO {iso:.0f}", seconds and exposure
    return [each for each in (*facts, stop and f"f/{stop:.2g}") if isinstance(each, str) and each]
