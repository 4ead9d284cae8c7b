"""Writing PNG, JPEG, WebP, BMP and GIF, still or animated."""

import io
from pathlib import Path
from typing import Any

import imagecodecs
import imageio.v3 as iio
import numpy as np
from PIL import Image, PngImagePlugin

from tensorstudio.data.dataset import Array, Dataset
from tensorstudio.errors import InputError
from tensorstudio.files.exif import JPEG_SEGMENT
from tensorstudio.files.pixels import DEFAULT_FPS, Levels, alpha_of, on_white, profile_of, with_alpha

_PNG_HEADER = 33  # The signature and the IHDR chunk.


def png(path: Path, data: Dataset) -> None:
    """Write an exact PNG of 8 or 16 bits."""
    levels = Levels.exact(data)
    options: dict[str, Any] = _notes(data) | {"pnginfo": _png_chunks(data), "compress_level": 3}
    if levels.bits == 8 or data.kind == "video":
        _write(path, _eight_bits(data), data, **options, **_timing(data))
        return
    # Pillow cannot write 16-bit colour, so it supplies only the chunks that describe the picture.
    pixels = with_alpha(levels.whole(data.values, 16), alpha_of(data, 16))
    body = bytes(imagecodecs.png_encode(pixels, level=3))
    described = iio.imwrite("<bytes>", np.zeros((1, 1), "u1"), plugin="pillow", extension=".png", **options)
    chunks = described[_PNG_HEADER : described.rindex(b"IDAT") - 4]
    path.write_bytes(body[:_PNG_HEADER] + chunks + body[_PNG_HEADER:])


def _png_chunks(data: Dataset) -> PngImagePlugin.PngInfo:
    chunks, metadata = PngImagePlugin.PngInfo(), data.metadata
    for key, text in metadata.get("text", {}).items():
        chunks.add_text(key, text)
    if "xmp" in metadata:
        chunks.add_itxt("XML:com.adobe.xmp", metadata["xmp"])
    if "srgb" in metadata:
        chunks.add(b"sRGB", bytes(metadata["srgb"]))
    for chunk, name in ((b"gAMA", "gamma"), (b"cHRM", "chromaticity")):
        if name in metadata:
            chunks.add(chunk, np.array(np.rint(np.multiply(metadata[name], 100_000)), ">u4").tobytes())
    return chunks


def jpeg(path: Path, data: Dataset) -> None:
    """Write a JPEG, with the source's tables if it had them."""
    options = _notes(data) | data.metadata.get("jpeg", {"quality": 95, "subsampling": 0})
    if len(options.get("exif", b"")) > JPEG_SEGMENT or len(options.get("xmp", b"")) > JPEG_SEGMENT:
        raise InputError("its EXIF or XMP data is more than a JPEG holds. Save as .png or .tif.")
    _write(path, on_white(Levels.of(data).whole(data.values, 8), alpha_of(data, 8)), data, **options)


def webp(path: Path, data: Dataset) -> None:
    """Write a lossless WebP."""
    options = _notes(data) | {"icc_profile": profile_of(data, colour=True) or b""} | _timing(data)
    _write(path, _eight_bits(data), data, lossless=True, exact=True, quality=25, method=2, **options)


def gif(path: Path, data: Dataset) -> None:
    """Write a GIF."""
    pixels, options = _eight_bits(data), _timing(data, tick_ms=10)
    if data.metadata.get("loop", 0) is None:  # Played once.
        options.pop("loop", None)
    if data.alpha is None:
        _write(path, pixels, data, **options)
        return
    # imageio takes no palette, and with transparency Pillow's own would change a GIF's colours.
    first, *others = map(_indexed, pixels if data.kind == "video" else [pixels])
    first.save(encoded := io.BytesIO(), "GIF", save_all=True, append_images=others, disposal=2, **options)
    path.write_bytes(encoded.getvalue())


def _indexed(pixels: Array) -> Image.Image:
    """Return a frame of at most 256 colours, which are exact if it has no more than that."""
    rgba = np.array(Image.fromarray(pixels).convert("RGBA"))
    hidden = rgba[..., 3] < 128
    shown = Image.fromarray(rgba[~hidden][None, :, :3]).quantize(255 if hidden.any() else 256)
    indices = np.full(hidden.shape, 255, np.uint8)
    indices[~hidden] = np.asarray(shown).ravel()
    indexed = Image.fromarray(indices)
    indexed.putpalette(bytes(shown.getpalette() or ()).ljust(768, b"\0"))
    if hidden.any():
        indexed.info["transparency"] = 255
    return indexed


def bmp(path: Path, data: Dataset) -> None:
    """Write a BMP."""
    pixels = _eight_bits(data)
    if data.alpha is None:
        _write(path, pixels, data, dpi=data.metadata.get("dpi", (96, 96)))
    else:  # Alpha counts only under the version 4 header, which Pillow reads but does not write.
        path.write_bytes(imagecodecs.bmp_encode(np.asarray(Image.fromarray(pixels).convert("RGBA"))))


def _eight_bits(data: Dataset) -> Array:
    return with_alpha(Levels.of(data).whole(data.values, 8), alpha_of(data, 8))


def _notes(data: Dataset) -> dict[str, Any]:
    notes = {name: data.metadata[name] for name in ("exif", "xmp", "dpi") if name in data.metadata}
    return notes | {"icc_profile": profile_of(data, data.has_colour)}


def _timing(data: Dataset, tick_ms: int = 1) -> dict[str, Any]:
    if data.kind != "video" or len(data.values) == 1:
        return {}
    times = data.metadata.get("times", ())
    if len(times) != len(data.values) + 1:
        times = np.arange(len(data.values) + 1) / (data.fps or DEFAULT_FPS)
    ticks = np.diff(np.rint(np.multiply(times, 1000 / tick_ms))).clip(1).astype(int)
    loop = data.metadata.get("loop", 0)
    return {"duration": (ticks * tick_ms).tolist(), "loop": 1 if loop is None else loop}


def _write(path: Path, pixels: Array, data: Dataset, **options: Any) -> None:
    """Encode in memory first, because Pillow can miss a short write to a full disk."""
    options |= {"extension": path.suffix.lower(), "is_batch": data.kind == "video"}
    path.write_bytes(iio.imwrite("<bytes>", pixels, plugin="pillow", **options))
