"""Reading TIFF: pictures, stacks, and the hyperstacks of ImageJ and OME."""

import json
import logging
import math
import struct
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import tifffile
from PIL import Image
from tifffile import COMPRESSION, EXTRASAMPLE, PHOTOMETRIC

from tensorstudio.data.dataset import Array, Dataset, read_only
from tensorstudio.errors import InputError
from tensorstudio.files.axes import LABEL, arranged, labelled
from tensorstudio.files.exif import portable_exif, portable_xmp
from tensorstudio.files.formats.pictures.reader import pixels_of
from tensorstudio.files.formats.tiff.calibration import calibration, frame_interval, voxel_sizes
from tensorstudio.files.pixels import from_frames, full_scale, profile_for, resized, upright
from tensorstudio.files.reading import CUT_SHORT, Entry, Selection, check_size

logging.getLogger("tifffile").addHandler(logging.NullHandler())  # We report damage ourselves.

_GREY = (PHOTOMETRIC.MINISBLACK, PHOTOMETRIC.MINISWHITE)
_ALPHAS = (EXTRASAMPLE.ASSOCALPHA, EXTRASAMPLE.UNASSALPHA)
_PADDING = 16  # The most bytes that writers leave between values.


@dataclass(frozen=True)
class _Stack:
    """Pages that form one array. `axes` are tifffile's letters."""

    pages: list[Any]
    shape: tuple[int, ...]
    axes: str
    series: Any = None

    @property
    def key(self) -> Any:
        return self.pages[0].keyframe

    @property
    def alpha(self) -> int | None:
        """The sample that is alpha. Only ExtraSamples makes one so; any other is a band of data."""
        extras = self.key.extrasamples
        return next((n - len(extras) for n, extra in enumerate(extras) if extra in _ALPHAS), None)

    @property
    def bands(self) -> int:
        """How many samples of a pixel are data, if they are more than a grey level or a colour; else 0."""
        usual = {PHOTOMETRIC.RGB: 3, **dict.fromkeys(_GREY, 1)}.get(self.key.photometric)
        count = self.key.samplesperpixel - (self.alpha is not None)
        return count if usual and count > usual else 0

    @property
    def in_colour(self) -> bool:
        """Whether the pixels are colours. An ImageJ palette is only a way to show grey values."""
        palette = self.key.photometric == PHOTOMETRIC.PALETTE and self.key.parent.is_imagej
        return self.key.photometric not in _GREY and not palette and not self.bands

    @property
    def letters(self) -> str:
        """Our letters for the axes, with "s" for the samples of one pixel. Bands are taken as frames."""
        one_pixel = self.in_colour or (self.alpha is not None and not self.bands)
        known = {"Y": "y", "X": "x"} | ({"S": "s"} if one_pixel else {})
        if "S" not in known and dict(zip(self.axes, self.shape, strict=True)).get("C") == 3:
            known["C"] = "c"
        others = [axis for axis in self.axes if axis not in known]
        if len(others) <= 1:
            return "".join(known.get(axis, "t") for axis in self.axes)
        if len(others) == len(known) == 2 and "Z" in others:
            return "".join({"X": "i", "Y": "j", "Z": "k"}.get(axis, "t") for axis in self.axes)
        return "n" * len(self.axes)

    def entry(self, number: int) -> Entry:
        sizes = dict(zip(self.letters, self.shape, strict=True))
        if "y" not in sizes:
            return Entry(str(number), self.shape, self.letters)
        axes = ("tyx" if "t" in sizes else "yx") + ("c" if self.in_colour or "c" in sizes else "")
        sizes |= {"c": 3} | ({"t": self.bands} if self.bands else {})
        return Entry(str(number), tuple(sizes[axis] for axis in axes), axes)

    def values(self) -> Array:
        check_size(self.shape)
        whole = self.series.asarray() if self.series else np.stack([page.asarray() for page in self.pages])
        return whole.reshape(self.shape)


def describe(path: Path) -> list[Entry]:
    """Return an entry for each series of pages, named from "1"."""
    with tifffile.TiffFile(path) as tiff:
        return [stack.entry(number) for number, stack in enumerate(_stacks(tiff), 1)]


def read(path: Path, selection: Selection) -> Dataset:
    """Read a series of pages as a picture, a video, a scan or a tensor, as its axes say."""
    with tifffile.TiffFile(path) as tiff:
        stacks = _stacks(tiff)
        entries = [stack.entry(number) for number, stack in enumerate(stacks, 1)]
        place = selection.among(entries, "pictures of different sizes")
        stack, entry = stacks[place], entries[place]
        metadata = _notes(tiff, stack, place, selection)
        text = (tiff.shaped_metadata or [{}])[0].get(LABEL)
        if "y" in entry.axes and (not text or "y" in json.loads(text)["axes"]):
            video, fps = "t" in entry.axes, json.loads(text)["fps"] if text else _fps(metadata["tiff"])
            span = selection.span(entry.shape[0] if video else 1)
            size = entry.shape[video : video + 2]
            check_size(
                (len(span), *selection.size(*size), *entry.shape[video + 2 :]), "Open a range of frames."
            )
            frames = (
                resized(frame, selection.size(*frame.shape[:2])) for frame in _frames(path, stack, span)
            )
            return from_frames(frames, metadata, video=video, fps=fps if video else None)
        selection.refuse_frames()
        data = Dataset(read_only(stack.values()), metadata=metadata)
    if selection.axes:
        return data
    return labelled(data, text) if text else arranged(data, None, stack.letters)


def _stacks(tiff: tifffile.TiffFile) -> list[_Stack]:
    _check_whole(tiff)
    stacks = [_Stack(list(each.pages), each.shape, each.axes, each) for each in tiff.series]
    if not stacks or any(page is None for stack in stacks for page in stack.pages):
        raise InputError("some of its pages are missing. If it is one of several files, keep them together.")
    stacks = [stack for stack in stacks if not stack.key.is_reduced and not stack.key.is_mask] or stacks
    first = stacks[0]
    if (tiff.imagej_metadata or {}).get("images", 1) > math.prod(first.shape) // math.prod(first.key.shape):
        raise InputError(CUT_SHORT)
    if "Y" not in first.axes or "X" not in first.axes:  # A row or column, whose axis tifffile left out.
        shape, axes = first.key.shape, first.key.axes
        if len(first.pages) > 1:
            shape, axes = (len(first.pages), *shape), "I" + axes
        stacks[0] = first = replace(first, shape=shape, axes=axes)
    forms = {(stack.key.shape, stack.key.dtype, stack.key.photometric) for stack in stacks}
    if len(stacks) > 1 and len(forms) == 1 and not tiff.is_ome:  # Written a page at a time.
        pages = sorted((page for stack in stacks for page in stack.pages), key=lambda page: page.index)
        return [_Stack(pages, (len(pages), *first.key.shape), "I" + first.key.axes)]
    return stacks


def _check_whole(tiff: Any) -> None:
    """tifffile returns what it can of a cut file, padded with zeros."""
    file, layout = tiff.filehandle, tiff.tiff
    ends = (map(sum, zip(page.dataoffsets, page.databytecounts, strict=True)) for page in tiff.pages)
    if not len(tiff.pages) or max(max(each) for each in ends) > file.size:
        raise InputError(CUT_SHORT)
    file.seek(tiff.pages.next_page_offset)
    if struct.unpack(layout.offsetformat, file.read(layout.offsetsize))[0] and not tiff.is_scanimage:
        raise InputError(CUT_SHORT)
    if _has_a_cut_tag(tiff, tiff.pages[0]) or _has_a_cut_tag(tiff, tiff.pages[-1]):
        raise InputError(CUT_SHORT)


def _has_a_cut_tag(tiff: Any, page: Any) -> bool:
    """OME's description and ICC profiles are often last in the file, and tifffile skips a tag that is cut."""
    file, layout = tiff.filehandle, tiff.tiff
    file.seek(page.offset)
    (count,) = struct.unpack(layout.tagnoformat, file.read(layout.tagnosize))
    entry = layout.tagformat1 + 2 * layout.offsetformat[1]
    for _, type, length, start in struct.iter_unpack(entry, file.read(count * layout.tagsize)):
        size = length * struct.calcsize("<" + tifffile.TIFF.DATA_FORMATS.get(type, "0B"))
        # A tag that points far beyond the file is its writer's slip, and no sign of a cut.
        if size > layout.offsetsize and start - _PADDING < file.size < start + size:
            return True
    return False


def _frames(path: Path, stack: _Stack, span: range) -> Iterator[Array]:
    """Yield upright (y, x, channel) frames."""
    key, letters = stack.key, stack.letters.replace("s", "c")
    decoded_as_rgb = key.photometric == PHOTOMETRIC.RGB or (
        key.photometric == PHOTOMETRIC.YCBCR and key.compression == COMPRESSION.JPEG
    )
    if stack.in_colour and not decoded_as_rgb:  # Palette, CMYK and Lab, which Pillow also turns upright.
        # From an open file, since Pillow garbles a turned page that it maps into memory.
        with path.open("rb") as file, Image.open(file, formats=["TIFF"]) as image:
            for index in span:
                image.seek(stack.pages[index].index)
                image.load()
                yield pixels_of(image)
        return
    within = letters.replace("t", "")
    shape = [size for size, letter in zip(stack.shape, letters, strict=True) if letter != "t"]
    if stack.bands:
        whole = np.moveaxis(stack.values(), letters.index("t"), 0)
        alphas = [] if stack.alpha is None else [whole[stack.alpha]]
        bands = whole if stack.alpha is None else np.delete(whole, stack.alpha, axis=0)
        stored: Iterator[Array] = (np.dstack([bands[index], *alphas]) for index in span)
        within += "c"
    elif letters[0] == "t" and len(stack.pages) == stack.shape[0]:
        stored = (stack.pages[index].asarray().reshape(shape) for index in span)
    else:
        whole = np.moveaxis(stack.values(), letters.index("t"), 0) if "t" in letters else stack.values()[None]
        stored = (whole[index] for index in span)
    for frame in stored:
        pixels = np.atleast_3d(frame.transpose([within.index(axis) for axis in "yxc" if axis in within]))
        yield upright(_as_shown(pixels, key), key.tags.valueof("Orientation", 1))


def _as_shown(pixels: Array, page: Any) -> Array:
    if pixels.dtype.kind == "c":
        return np.abs(pixels)
    if isinstance(page.bitspersample, int) and page.bitspersample < 8:
        pixels = pixels * np.uint8(255 // (2**page.bitspersample - 1))
    top = full_scale(pixels.dtype)
    if page.photometric == PHOTOMETRIC.MINISWHITE:
        white = 2**page.bitspersample - 1 if pixels.dtype == np.uint16 else top
        pixels[..., 0] = ~pixels[..., 0] if pixels.dtype.kind == "i" else white - pixels[..., 0]
    if EXTRASAMPLE.ASSOCALPHA in page.extrasamples:
        alpha = pixels[..., -1:] / top
        straight = pixels[..., :-1] / np.where(alpha > 0, alpha, 1)
        pixels[..., :-1] = straight if top == 1 else np.rint(straight).clip(0, top)
    return pixels


def _notes(tiff: Any, stack: _Stack, place: int, selection: Selection) -> dict[str, Any]:
    page = stack.key
    exif = Image.Exif()
    exif.bigtiff, exif.endian = tiff.is_bigtiff, tiff.byteorder
    if not (tiff.is_bigtiff and tiff.byteorder == ">"):  # As Bio-Formats writes; Pillow cannot parse those.
        exif.load_from_fp(tiff.filehandle, page.offset)
    own = (tiff.shaped_metadata or [{}])[0]
    if tiff.is_imagej or tiff.is_ome or tiff.is_shaped:
        exif.pop(270, None)  # The description states the source's layout.
    (height, width), entry = selection.size(page.imagelength, page.imagewidth), stack.entry(place)
    layout = calibration(tiff, page, place, (page.imagewidth / width, page.imagelength / height))
    layout |= {"axes": stack.axes, "colour": entry.axes.endswith("c")}
    if stack.bands:
        layout["bands"] = {"rgb": page.photometric == PHOTOMETRIC.RGB, "alpha": stack.alpha}
    per_inch = {2: 1, 3: 2.54}.get(page.resolutionunit, 0) if "XResolution" in page.tags else 0
    resolution, sizes = layout["resolution"], voxel_sizes(layout)
    # tifffile's letters for the axes that are read. Frames come in our order, and all else as it is stored.
    stored = dict(zip(stack.letters, stack.axes, strict=True))
    axes = [stored.get(letter, "S") for letter in entry.axes] if "y" in entry.axes else list(stack.axes)
    xmp = page.tags.valueof(700, b"")
    found = {
        "tiff": layout,
        "spacing": [sizes.get(axis, 1.0) for axis in axes] if sizes else None,
        "stand_in_affine": bool(sizes),
        "interval": frame_interval(layout) if "T" in stack.axes else None,
        "dtype": page.dtype.name,
        "icc": profile_for(page.iccprofile, b"RGB ", b"GRAY"),
        "exif": portable_exif(exif),
        "xmp": portable_xmp(xmp.encode() if isinstance(xmp, str) else bytes(xmp)),
        "dpi": [n * per_inch for n in resolution] if 0 < min(resolution) * per_inch < 65536 else None,
        "text": own.get("text"),
        # tifffile's booleans and ImageJ's masks show their non-zero pixels as black.
        "inverted": page.photometric == PHOTOMETRIC.MINISWHITE
        and (tiff.is_imagej or (tiff.is_shaped and page.bitspersample == 1)),
        "lossy": page.compression == COMPRESSION.JPEG,
    }
    return {name: value for name, value in found.items() if value}


def _fps(layout: dict[str, Any]) -> float | None:
    interval = frame_interval(layout)
    return 1 / interval if interval else layout.get("imagej", {}).get("fps") or None
