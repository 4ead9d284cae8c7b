"""Reading PNG, JPEG, HEIC, WebP, BMP, GIF and their like, still or animated."""

import io
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import imageio.v3 as iio
import numpy as np
import pillow_heif
from PIL import ExifTags, Image, UnidentifiedImageError

from tensorstudio.data.dataset import Array, Dataset
from tensorstudio.errors import InputError
from tensorstudio.files.exif import portable_exif, portable_xmp
from tensorstudio.files.pixels import SIDEWAYS, from_frames, profile_for, resized, upright
from tensorstudio.files.reading import CUT_SHORT, MAX_VALUES, Entry, Selection, check_size, damage_if

# Pillow's own limit is below a phone's 200 megapixels, and ours is checked from the same header.
Image.MAX_IMAGE_PIXELS = None if Image.MAX_IMAGE_PIXELS is None else max(Image.MAX_IMAGE_PIXELS, MAX_VALUES)

pillow_heif.register_heif_opener()

_FORMATS = ("PNG", "JPEG", "BMP", "GIF", "PPM", "WEBP", "AVIF", "HEIF")
_WIDE_GREY = ("I", "I;16", "F")  # Pillow's modes.
_GREY = ("1", "L", "LA", "La", *_WIDE_GREY)
_BINARY = ("XML:", "Raw profile", "exif")  # A PNG's texts of these names hold encoded data.
_UNTIMED_MS = 100  # What browsers show a frame for when it states no duration.


def describe(path: Path) -> list[Entry]:
    """Return the shape and axes that `read` would give, from the header."""
    with _open(path) as image:
        shape, count = _frame_shape(image), len(_frames(image))
    axes = "yxc"[: len(shape)]
    return [Entry("", (count, *shape), "t" + axes) if count > 1 else Entry("", shape, axes)]


def read(path: Path, selection: Selection) -> Dataset:
    """Read a picture, or the chosen frames of an animation, upright and with its metadata."""
    with _open(path) as image:
        numbers, shape = _frames(image), _frame_shape(image)
        span = selection.span(len(numbers))
        check_size(shape)
        check_size((len(span), *selection.size(*shape[:2]), *shape[2:]), "Open a range of frames.")
        if _lacks_its_end(path, image):
            raise InputError(CUT_SHORT)
        deep = _deep_colour(path, image)  # First, since it goes by what is yet to be decoded.
        scaled = image.format in ("HEIF", "AVIF") or (image.format == "PPM" and _white(image) < 65535)
        metadata = _notes(image) | _compression(image, path)
        turn, frames, durations = _orientation(image), [], []
        chosen = numbers[span.start : span.stop]
        for stored, duration in _decoded(path, image, chosen) if deep is None else [(deep, None)]:
            pixels = upright(stored, turn)
            frames.append(resized(pixels, selection.size(*pixels.shape[:2])))
            durations.append(duration or _UNTIMED_MS)
        if len(numbers) == 1:
            return from_frames(frames, metadata, video=False, full_range=scaled)
        metadata |= {"times": np.cumsum([0, *durations]) / 1000, "loop": image.info.get("loop")}
    return from_frames(_alike(frames), metadata, video=True, fps=1000 / float(np.mean(durations)))


def _orientation(image: Image.Image) -> int:
    return image.getexif().get(ExifTags.Base.Orientation, 1)


def pixels_of(image: Image.Image) -> Array:
    """Return the current frame as (y, x, channel): grey or RGB, then any alpha."""
    if image.mode in _WIDE_GREY:
        pixels = np.asarray(image, "f4" if image.mode == "F" else "u2")
        key = image.info.get("transparency")
        return np.dstack([pixels] if key is None else [pixels, (pixels != key) * np.uint16(65535)])
    if image.mode == "CMYK" and (inks := profile_for(image.info.get("icc_profile"), b"CMYK")):
        from PIL import ImageCms

        screen = ImageCms.createProfile("sRGB")
        image = ImageCms.profileToProfile(image, io.BytesIO(inks), screen, outputMode="RGB") or image
    mode = _plain_mode(image.mode, image.has_transparency_data)
    return np.atleast_3d(np.asarray(image if image.mode == mode else image.convert(mode)))


def _notes(image: Image.Image) -> dict[str, Any]:
    """Return what a picture holds besides its pixels, as it applies to them once they are upright."""
    info, sideways = image.info, _orientation(image) in SIDEWAYS
    dpi = [float(n) for n in info.get("dpi", ())][:: -1 if sideways else 1]
    texts = getattr(image, "text", {}).items()
    found = {
        "icc": profile_for(info.get("icc_profile"), b"RGB ", b"GRAY"),
        "exif": portable_exif(image.getexif(), info.get("exif", b"")),
        "xmp": portable_xmp(info.get("xmp", b"")),
        "dpi": dpi if all(0 < n < 65536 for n in dpi) else None,
        "text": {key: str(text) for key, text in texts if not key.startswith(_BINARY)},
        "srgb": [info["srgb"]] if "srgb" in info else None,
        "gamma": info.get("gamma"),
        "chromaticity": list(info.get("chromaticity", ())),
    }
    return {name: value for name, value in found.items() if value}


def _decoded(path: Path, image: Image.Image, numbers: range) -> Iterator[tuple[Array, float | None]]:
    """Yield frames as `pixels_of` does, each with its duration in milliseconds."""
    # imageio shows neither a JPEG's tables nor a PNG's late chunks, and cuts wide greys to 8 bits.
    if len(_frames(image)) == 1 and (image.format in ("PNG", "JPEG", "MPO") or image.mode in _WIDE_GREY):
        image.seek(numbers[0])
        yield pixels_of(image), None
        return
    with path.open("rb") as file, iio.imopen(file, "r", plugin="pillow") as plugin:
        reader: Any = plugin
        for index in numbers:
            said = reader.metadata(index=index)
            mode = _plain_mode(said["mode"], said["mode"].endswith(("A", "a")) or "transparency" in said)
            with damage_if(ValueError):  # As libheif does.
                pixels = np.atleast_3d(reader.read(index=index, mode=mode, writeable_output=False))
            yield pixels, reader.metadata(index=index).get("duration")  # A WebP tells once it is decoded.


def _plain_mode(mode: str, transparent: bool) -> str:
    return ("L" if mode in _GREY else "RGB") + ("A" if transparent else "")


def _open(path: Path) -> Image.Image:
    try:
        return Image.open(path, formats=_FORMATS)
    except UnidentifiedImageError as error:
        raise InputError("it is not a picture, or its start is damaged. Copy or export it again.") from error
    except Image.DecompressionBombError as error:
        raise InputError(f"it has more than the limit of {MAX_VALUES:,} values. Crop it first.") from error


def _frames(image: Image.Image) -> range:
    """Leave out a camera's preview, and the still that an animated PNG offers to older programs."""
    if image.format == "HEIF":  # Its other pictures are alternatives, such as the rest of a burst.
        return range(image.tell(), image.tell() + 1)
    count = 1 if image.format == "MPO" else getattr(image, "n_frames", 1)
    return range(bool(image.info.get("default_image")) and count > 1, count)


def _frame_shape(image: Image.Image) -> tuple[int, ...]:
    return (image.height, image.width) + (() if image.mode in _GREY else (3,))


def _lacks_its_end(path: Path, image: Image.Image) -> bool:
    """Pillow passes over a cut between a GIF's frames, or in what follows a PNG's pixels."""
    if image.format == "GIF":
        return b"\0;" not in path.read_bytes()[-64:]
    return image.format == "PNG" and path.read_bytes().rfind(b"\0\0\0\0IEND") < 0


def _deep_colour(path: Path, image: Image.Image) -> Array | None:
    """Decode the 16-bit PNGs and PPMs, and the 10-bit HEICs and AVIFs, that Pillow would cut to 8 bits."""
    if image.format == "HEIF" and image.info["bit_depth"] > 8:
        return np.atleast_3d(np.array(pillow_heif.open_heif(path, convert_hdr_to_8bit=False)))
    if image.format == "AVIF" and len(_frames(image)) == 1:
        return _deep_avif(path)
    if image.format not in ("PNG", "PPM") or (image.mode in _WIDE_GREY and len(_frames(image)) == 1):
        return None
    tile = image.tile[0]  # type: ignore[attr-defined]
    if tile.codec_name == "ppm" and (white := _white(image)) > 255:
        stored = np.fromfile(path, ">u2", 3 * image.height * image.width, offset=tile.offset)
        return np.rint(stored * (65535 / white)).astype("u2").reshape(image.height, image.width, 3)
    if ";16" not in str(tile.args):
        return None
    if len(_frames(image)) > 1:
        raise InputError("it is an animated PNG of 16 bits, which cannot be read. Export it as TIFF.")
    import imagecodecs

    return imagecodecs.png_decode(path.read_bytes())


def _white(image: Image.Image) -> int:
    """Return the highest value that a PPM states. Pillow names it only where it has to scale."""
    tile = image.tile[0]  # type: ignore[attr-defined]
    return tile.args[-1] if tile.codec_name.startswith("ppm") and image.mode != "1" else 65535


def _deep_avif(path: Path) -> Array | None:
    """Pillow does not show the depth. It is in the third byte of AV1's configuration."""
    import imagecodecs

    content = path.read_bytes()
    flags = content[content.index(b"av1C") + 6]
    if not flags & 0x40:
        return None
    white = 4095 if flags & 0x20 else 1023
    return np.atleast_3d(np.rint(imagecodecs.avif_decode(content) * (65535 / white)).astype("u2"))


def _alike(frames: list[Array]) -> list[Array]:
    """Give every frame an alpha if one has it, so that they can be stacked."""
    if len({frame.shape for frame in frames}) == 1:
        return frames
    return [np.asarray(Image.fromarray(f[..., 0] if f.shape[2] == 1 else f).convert("RGBA")) for f in frames]


def _compression(image: Image.Image, path: Path) -> dict[str, Any]:
    if image.format in ("WEBP", "AVIF", "HEIF"):
        return {"lossy": b"VP8L" not in path.read_bytes()}
    if image.format not in ("JPEG", "MPO"):
        return {}
    if image.mode == "CMYK":
        return {"lossy": True}
    from PIL.JpegImagePlugin import get_sampling

    sideways = _orientation(image) in SIDEWAYS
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
