"""Reading PNG, JPEG, WebP, BMP and GIF, still or animated."""

import io
import re
from pathlib import Path
from typing import Any

import numpy as np
from PIL import ExifTags, Image, UnidentifiedImageError

from tensorstudio.data.dataset import Array, Dataset
from tensorstudio.errors import InputError
from tensorstudio.files.pixels import from_frames, resized, upright
from tensorstudio.files.reading import CUT_SHORT, MAX_VALUES, Choice, Entry, check_size

# Pillow's own limit is below a phone's 200 megapixels, and ours is checked from the same header.
Image.MAX_IMAGE_PIXELS = None if Image.MAX_IMAGE_PIXELS is None else max(Image.MAX_IMAGE_PIXELS, MAX_VALUES)

_FORMATS = ("PNG", "JPEG", "BMP", "GIF", "PPM", "WEBP", "AVIF")
_GREY = ("1", "L", "LA", "La", "I", "I;16", "F")
_WIDTH, _HEIGHT = ExifTags.Base.ExifImageWidth, ExifTags.Base.ExifImageHeight
_UNTIMED_MS = 100  # What browsers show a frame for when it states no duration.
# These tags describe how the source stored its pixels, and would be false of ours.
_LAYOUT_TAGS = {*range(254, 267), 273, 274, *range(277, 282), 284, 317, 320, *range(322, 326), 330, 338, 339}
_LAYOUT_TAGS |= {292, 293, 297, 332, 340, 341, 347, *range(512, 533), 700, 33723, 34377, 34675, 37724}
_LAYOUT_TAGS |= {50838, 50839}


def describe(path: Path) -> list[Entry]:
    with _open(path) as image:
        shape, count = _frame_shape(image), len(_frames(image))
    axes = "yxc"[: len(shape)]
    return [Entry("", (count, *shape), "t" + axes) if count > 1 else Entry("", shape, axes)]


def read(path: Path, choice: Choice) -> Dataset:
    with _open(path) as image:
        numbers, shape = _frames(image), _frame_shape(image)
        span = choice.span(len(numbers))
        check_size(shape)
        check_size((len(span), *choice.size(*shape[:2]), *shape[2:]), "Open a range of frames.")
        if image.format == "GIF" and b"\0;" not in path.read_bytes()[-64:]:  # Only its trailer tells.
            raise InputError(CUT_SHORT)
        deep = _deep_png(path, image)
        metadata = notes(image) | _compression(image, path)
        turn, frames, durations = orientation(image), [], []
        for index in span:
            image.seek(numbers[index])
            pixels = upright(pixels_of(image) if deep is None else deep, turn)
            frames.append(resized(pixels, choice.size(*pixels.shape[:2])))
            durations.append(image.info.get("duration") or _UNTIMED_MS)
        if len(numbers) == 1:
            return from_frames(frames, metadata, video=False)
        metadata |= {"times": np.cumsum([0, *durations]) / 1000, "loop": image.info.get("loop")}
    return from_frames(_alike(frames), metadata, video=True, fps=1000 / float(np.mean(durations)))


def orientation(image: Image.Image) -> int:
    return image.getexif().get(ExifTags.Base.Orientation, 1)


def pixels_of(image: Image.Image) -> Array:
    """Return the current frame as (y, x, channel): grey or RGB, then any alpha."""
    if image.mode in ("I", "I;16", "F"):
        pixels = np.asarray(image, "f4" if image.mode == "F" else "u2")
        key = image.info.get("transparency")
        return np.dstack([pixels] if key is None else [pixels, (pixels != key) * np.uint16(65535)])
    if image.mode == "CMYK" and _profile_space(image) == b"CMYK":
        from PIL import ImageCms

        inks = io.BytesIO(image.info["icc_profile"])
        image = (
            ImageCms.profileToProfile(image, inks, ImageCms.createProfile("sRGB"), outputMode="RGB") or image
        )
    mode = ("L" if image.mode in _GREY else "RGB") + ("A" if image.has_transparency_data else "")
    return np.atleast_3d(np.asarray(image if image.mode == mode else image.convert(mode)))


def notes(image: Image.Image) -> dict[str, Any]:
    """Return what a picture holds besides its pixels, as it applies to them once they are upright."""
    info, sideways = image.info, orientation(image) in (5, 6, 7, 8)
    dpi = [float(n) for n in info.get("dpi", ())][:: -1 if sideways else 1]
    found = {
        "icc": info.get("icc_profile") if _profile_space(image) in (b"RGB ", b"GRAY") else None,
        "exif": portable_exif(image.getexif()),
        "xmp": portable_xmp(info.get("xmp", b"")),
        "dpi": dpi if all(0 < n < 65536 for n in dpi) else None,
        "text": {key: str(text) for key, text in getattr(image, "text", {}).items() if _is_prose(key)},
        "srgb": [info["srgb"]] if "srgb" in info else None,
        "gamma": info.get("gamma"),
        "chromaticity": list(info.get("chromaticity", ())),
    }
    return {name: value for name, value in found.items() if value}


def portable_exif(exif: Image.Exif) -> bytes:
    """Return EXIF without the orientation, and without the thumbnail, which shows what was repaired."""
    kept = Image.Exif()
    kept.endian = exif.endian  # A maker's notes are in the file's byte order.
    for tag in set(exif) - _LAYOUT_TAGS:
        nested = tag in (ExifTags.IFD.Exif, ExifTags.IFD.GPSInfo)
        value = dict(exif.get_ifd(tag)) if nested else exif[tag]
        if nested and ExifTags.IFD.Interop in value:
            value[ExifTags.IFD.Interop] = exif.get_ifd(ExifTags.IFD.Interop)
        if (
            nested
            and exif.get(ExifTags.Base.Orientation) in (5, 6, 7, 8)
            and _WIDTH in value
            and _HEIGHT in value
        ):
            value[_WIDTH], value[_HEIGHT] = value[_HEIGHT], value[_WIDTH]
        if _can_write(tag, value):
            kept[tag] = value
    return kept.tobytes() if len(kept) else b""


def portable_xmp(xmp: bytes) -> bytes:
    turned = rb'tiff:Orientation="\d"|<tiff:Orientation>\d</tiff:Orientation>'
    return re.sub(turned + rb"|<xmp:Thumbnails>.*?</xmp:Thumbnails>", b"", xmp, flags=re.DOTALL)


def _can_write(tag: int, value: Any) -> bool:
    """Cameras write tags of the wrong type, which must not keep a picture from opening."""
    trial = Image.Exif()
    trial[tag] = value
    try:
        return bool(trial.tobytes())
    except Exception:
        return False


def _open(path: Path) -> Image.Image:
    try:
        return Image.open(path, formats=_FORMATS)
    except UnidentifiedImageError as error:
        raise InputError("it is not a picture, or its start is damaged. Copy or export it again.") from error
    except Image.DecompressionBombError as error:
        raise InputError(f"it has more than the limit of {MAX_VALUES:,} values. Crop it first.") from error


def _frames(image: Image.Image) -> range:
    """Leave out a camera's preview, and the still that an animated PNG offers to older programs."""
    count = 1 if image.format == "MPO" else getattr(image, "n_frames", 1)
    return range(bool(image.info.get("default_image")) and count > 1, count)


def _frame_shape(image: Image.Image) -> tuple[int, ...]:
    return (image.height, image.width) + (() if image.mode in _GREY else (3,))


def _deep_png(path: Path, image: Image.Image) -> Array | None:
    """Decode the 16-bit PNGs that Pillow would cut to 8 bits."""
    if image.format != "PNG" or image.mode in _GREY[3:] or ";16" not in str(image.tile[0].args):  # type: ignore[attr-defined]
        return None
    if len(_frames(image)) > 1:
        raise InputError("it is an animated PNG of 16 bits, which cannot be read. Export it as TIFF.")
    import imagecodecs

    return imagecodecs.png_decode(path.read_bytes())


def _alike(frames: list[Array]) -> list[Array]:
    """Give every frame an alpha if one has it."""
    if len({frame.shape for frame in frames}) == 1:
        return frames
    return [np.asarray(Image.fromarray(f[..., 0] if f.shape[2] == 1 else f).convert("RGBA")) for f in frames]


def _compression(image: Image.Image, path: Path) -> dict[str, Any]:
    if image.format in ("WEBP", "AVIF"):
        return {"lossy": b"VP8L" not in path.read_bytes()}
    if image.format not in ("JPEG", "MPO"):
        return {}
    if image.mode == "CMYK":
        return {"lossy": True}
    from PIL.JpegImagePlugin import get_sampling

    sideways = orientation(image) in (5, 6, 7, 8)
    tables = [np.reshape(image.quantization[layer[3]], (8, 8)) for layer in image.layer]  # type: ignore[attr-defined]
    if len(tables) == 3 and np.array_equal(tables[1], tables[2]):
        del tables[2]
    sampling = max(get_sampling(image), 0)
    jpeg = {
        "qtables": [(table.T if sideways else table).ravel().tolist() for table in tables],
        "subsampling": 0 if sideways and sampling == 1 else sampling,  # 4:2:2 cannot be turned.
        "progressive": "progressive" in image.info,
    }
    return {"lossy": True, "jpeg": jpeg}


def _profile_space(image: Image.Image) -> bytes:
    return (image.info.get("icc_profile") or b"")[16:20]


def _is_prose(key: str) -> bool:
    return not key.startswith(("XML:", "Raw profile", "exif"))
