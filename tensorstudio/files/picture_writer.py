"""Writing PNG, JPEG, WebP, BMP and GIF, still or animated."""

import io
import struct
from pathlib import Path
from typing import Any

import imageio.v3 as iio
import numpy as np
from PIL import Image, PngImagePlugin

from tensorstudio.data.dataset import Array, Dataset
from tensorstudio.errors import InputError
from tensorstudio.files.exif import JPEG_SEGMENT
from tensorstudio.files.formats import format_of
from tensorstudio.files.pixels import DEFAULT_FPS, Levels, alpha_of, on_white, profile_of, with_alpha

_PNG_HEADER = 33  # The signature and the IHDR chunk.


def write(path: Path, data: Dataset) -> None:
    format = format_of(path)
    assert format
    # Encoded in memory, because Pillow can miss a short write to a full disk.
    path.write_bytes(_ENCODERS[format.name](data))


def _png(data: Dataset) -> bytes:
    levels = Levels.exact(data)
    options = _notes(data) | {"pnginfo": _png_chunks(data), "compress_level": 3}
    if levels.bits == 8 or data.kind == "video":
        return _encoded(_eight_bits(data), data, ".png", **options, **_timing(data))
    import imagecodecs

    # Pillow cannot write 16-bit colour, so it supplies only the chunks that describe the picture.
    pixels = with_alpha(levels.whole(data.values, 16), alpha_of(data, 16))
    body = bytes(imagecodecs.png_encode(pixels, level=3))
    described = _encoded(np.zeros((1, 1), "u1"), data, ".png", **options)
    return body[:_PNG_HEADER] + described[_PNG_HEADER : described.rindex(b"IDAT") - 4] + body[_PNG_HEADER:]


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


def _jpeg(data: Dataset) -> bytes:
    options = _notes(data) | data.metadata.get("jpeg", {"quality": 95, "subsampling": 0})
    if len(options.get("exif", b"")) > JPEG_SEGMENT or len(options.get("xmp", b"")) > JPEG_SEGMENT:
        raise InputError("its EXIF or XMP data is more than a JPEG holds. Save as .png or .tif.")
    return _encoded(
        on_white(Levels.of(data).whole(data.values, 8), alpha_of(data, 8)), data, ".jpg", **options
    )


def _webp(data: Dataset) -> bytes:
    options = _notes(data) | {"icc_profile": profile_of(data, colour=True) or b""}
    return _encoded(
        _eight_bits(data),
        data,
        ".webp",
        lossless=True,
        exact=True,
        quality=25,
        method=2,
        **options,
        **_timing(data),
    )


def _gif(data: Dataset) -> bytes:
    pixels, options = _eight_bits(data), _timing(data, tick_ms=10)
    if data.metadata.get("loop", 0) is None:  # Played once.
        options.pop("loop", None)
    if pixels.shape == data.shape:
        return _encoded(pixels, data, ".gif", **options)
    # imageio takes no palette, and with transparency Pillow's own would change a GIF's colours.
    first, *others = map(_indexed, pixels if data.kind == "video" else [pixels])
    first.save(encoded := io.BytesIO(), "GIF", save_all=True, append_images=others, disposal=2, **options)
    return encoded.getvalue()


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


def _bmp(data: Dataset) -> bytes:
    pixels = _eight_bits(data)
    if pixels.shape == data.shape:
        return _encoded(pixels, data, ".bmp", dpi=data.metadata.get("dpi", (96, 96)))
    # Alpha counts only under the version 4 header, which Pillow reads but does not write.
    rows = np.asarray(Image.fromarray(pixels).convert("RGBA"))[::-1, :, [2, 1, 0, 3]].tobytes()
    size, masks = data.grid[::-1], (0xFF0000, 0xFF00, 0xFF, 0xFF000000)
    header = struct.pack("<IiiHHII16x4I4s48x", 108, *size, 1, 32, 3, len(rows), *masks, b"BGRs")
    return struct.pack("<2sI4xI", b"BM", 122 + len(rows), 122) + header + rows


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


def _encoded(pixels: Array, data: Dataset, suffix: str, **options: Any) -> bytes:
    return iio.imwrite(
        "<bytes>", pixels, plugin="pillow", extension=suffix, is_batch=data.kind == "video", **options
    )


_ENCODERS = {"PNG": _png, "JPEG": _jpeg, "WebP": _webp, "GIF": _gif, "BMP": _bmp}
