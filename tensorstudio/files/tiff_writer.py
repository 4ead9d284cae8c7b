"""Writing TIFF, in the source's type and, for ImageJ and OME, with its axes and calibration."""

import struct
from pathlib import Path
from typing import Any

import numpy as np
import tifffile
from PIL import ExifTags, Image, TiffImagePlugin

from tensorstudio.data.dataset import Array, Dataset
from tensorstudio.files.axes import LABEL, label, stored_order
from tensorstudio.files.pixels import alpha_of, profile_of, with_alpha

_CLASSIC_BYTES = 2**32 - 2**25  # Beyond this a file needs BigTIFF's offsets.
_NESTED = (ExifTags.IFD.Exif, ExifTags.IFD.GPSInfo)
_ASCII, _BYTE, _LONG = 2, 1, 4


def write(path: Path, data: Dataset) -> None:
    source, exif = data.metadata.get("tiff", {}), Image.Exif()
    exif.load(data.metadata.get("exif", b""))
    pixels = _typed(data)
    alpha = _alpha(data, pixels.dtype)
    pixels, colour = with_alpha(pixels, alpha), data.has_colour
    options: dict[str, Any] = {"metadata": {LABEL: label(data, list(range(len(data.shape))))}}
    if data.kind in ("image", "video"):
        options["metadata"]["axes"] = "T" * (data.kind == "video") + "YX" + "S" * (pixels.shape != data.grid)
    if data.kind == "image" and 270 in exif:
        options = {"metadata": None, "description": exif[270].encode("latin-1", "replace")}
    elif "text" in data.metadata:
        options["metadata"]["text"] = data.metadata["text"]
    flavour = next((name for name in ("ome", "imagej") if name in source), None)
    if flavour and alpha is None and (len(source["axes"]), source["colour"]) == (pixels.ndim, colour):
        pixels, colour = _as_stored(pixels, data, source["axes"]), "S" in source["axes"]
        options = {flavour: True, "metadata": source[flavour] | {"axes": source["axes"]}}
    options.setdefault("ome", False)  # Or a name that ends in .ome.tif would make every stack a video.
    big = pixels.nbytes > _CLASSIC_BYTES
    nested = [] if big else [tag for tag in _NESTED if tag in exif]
    tifffile.imwrite(
        path,
        pixels,
        bigtiff=big,
        byteorder=">" if exif.endian == ">" else "<",
        photometric="rgb" if colour else "minisblack",
        planarconfig="contig" if colour or alpha is not None else None,
        extrasamples=None if alpha is None else ["unassalpha"],
        iccprofile=profile_of(data, colour),
        extratags=_plain_tags(exif, data) + [(tag - 1, _LONG, 1, 0, True) for tag in nested],
        software=False,
        **_resolution(data),
        **options,
    )
    for tag in nested:
        _attach(path, exif, tag)


def _typed(data: Dataset) -> Array:
    """Return the values in the source's integer type if it had one and none is missing, else as floats."""
    dtype = np.dtype(f"u{data.bits // 8}" if data.bits else data.metadata.get("dtype", "f"))
    if dtype == np.float32 and "dtype" in data.metadata:
        return data.values.astype(dtype, copy=False)
    if dtype.kind not in "iu" or np.isnan(data.values.min()):
        return data.values
    limits = np.iinfo(dtype)
    return np.rint(data.values).clip(limits.min, np.nextafter(limits.max + 1.0, 0) // 1).astype(dtype)


def _alpha(data: Dataset, dtype: np.dtype[Any]) -> Array | None:
    alpha = data.metadata.get("alpha")
    if alpha is not None and alpha.shape == data.grid and alpha.dtype == dtype:
        return alpha
    alpha = alpha_of(data, 16)
    if alpha is None:
        return None
    return (alpha / 65535 if dtype.kind == "f" else np.rint(alpha / 65535 * np.iinfo(dtype).max)).astype(
        dtype
    )


def _as_stored(pixels: Array, data: Dataset, axes: str) -> Array:
    if data.has_colour and "order" not in data.metadata:
        return np.moveaxis(pixels, -1, axes.index("S" if "S" in axes else "C"))
    return pixels.transpose(stored_order(data))


def _resolution(data: Dataset) -> dict[str, Any]:
    source = data.metadata.get("tiff")
    if source and min(source["resolution"]) > 0:
        return {"resolution": source["resolution"], "resolutionunit": source["unit"]}
    return {"resolution": data.metadata["dpi"], "resolutionunit": "inch"} if "dpi" in data.metadata else {}


def _plain_tags(exif: Image.Exif, data: Dataset) -> list[tuple[Any, ...]]:
    """Return the camera, author, date and so on, as tifffile takes them."""
    texts = {tag: text for tag, text in exif.items() if isinstance(text, str) and tag != 270}
    tags: list[tuple[Any, ...]] = [
        (tag, _ASCII, 0, text.encode("latin-1", "replace"), True) for tag, text in texts.items()
    ]
    xmp = data.metadata.get("xmp")
    return [*tags, (700, _BYTE, len(xmp), xmp, True)] if xmp else tags


def _attach(path: Path, exif: Image.Exif, tag: int) -> None:
    """Append a nested directory, which tifffile cannot write, and point a placeholder tag at it."""
    with tifffile.TiffFile(path) as tiff:
        order, entry = tiff.byteorder, tiff.pages.first.tags[tag - 1].offset
    directory = TiffImagePlugin.ImageFileDirectory_v2(prefix=b"II" if order == "<" else b"MM", group=tag)
    directory.update({key: value for key, value in exif.get_ifd(tag).items() if key != ExifTags.IFD.Interop})
    with path.open("rb+") as file:
        end = file.seek(0, 2)
        start = file.seek(end + end % 2)
        file.write(directory.tobytes(start))
        file.seek(entry)
        file.write(struct.pack(f"{order}HHII", tag, _LONG, 1, start))
