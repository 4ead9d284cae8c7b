"""Writing TIFF, in the source's type and, for ImageJ and OME, with its axes and calibration."""

import math
import struct
from pathlib import Path
from typing import Any

import numpy as np
import tifffile
from PIL import ExifTags, Image, TiffImagePlugin
from PIL.ExifTags import Base as Tag

from tensorstudio.data.dataset import Array, Dataset
from tensorstudio.files.axes import LABEL, label, stored_order
from tensorstudio.files.formats.tiff.calibration import imagej_metadata
from tensorstudio.files.pixels import full_scale, profile_of, with_alpha

_CLASSIC_BYTES = 2**32 - 2**25  # Beyond this a file needs BigTIFF's offsets.
_NESTED = (ExifTags.IFD.Exif, ExifTags.IFD.GPSInfo)
_ASCII, _BYTE, _LONG = 2, 1, 4  # TIFF's codes for the types of tags.


def write(path: Path, data: Dataset) -> None:
    """Write in the source's layout if it was a TIFF that the values still fit, and else as plain pages."""
    source, exif = data.metadata.get("tiff", {}), Image.Exif()
    exif.load(data.metadata.get("exif", b""))
    pixels = _typed(data)
    alpha = _alpha(data, pixels.dtype)
    options = _as_the_source(pixels, alpha, data, source) or _labelled(pixels, alpha, data, exif)
    pixels, colour = options.pop("data"), options["photometric"] == "rgb"
    geo = [(code, type, len(values), values, True) for code, type, values in source.get("geo", ())]
    options.setdefault("ome", False)  # Or a name that ends in .ome.tif would make every stack a video.
    big = pixels.nbytes > _CLASSIC_BYTES
    nested = [] if big else [tag for tag in _NESTED if tag in exif]
    tifffile.imwrite(
        path,
        pixels,
        bigtiff=big,
        byteorder=">" if exif.endian == ">" else "<",
        iccprofile=profile_of(data, colour),
        extratags=_plain_tags(exif, data) + geo + [(tag - 1, _LONG, 1, 0, True) for tag in nested],
        software=False,
        **_resolution(data),
        **options,
    )
    for tag in nested:
        _attach(path, exif, tag)


def _labelled(pixels: Array, alpha: Array | None, data: Dataset, exif: Image.Exif) -> dict[str, Any]:
    """Return tifffile's options for a plain TIFF, which says in our own label what its axes are."""
    pixels = with_alpha(pixels, alpha)
    options: dict[str, Any] = {"metadata": {LABEL: label(data, list(range(len(data.shape))))}}
    if data.kind in ("image", "video"):
        options["metadata"]["axes"] = ("TYXS" if data.kind == "video" else "YXS")[: pixels.ndim]
    if data.kind == "image" and Tag.ImageDescription in exif:
        options = {"metadata": None, "description": exif[Tag.ImageDescription].encode("latin-1", "replace")}
    elif "text" in data.metadata:
        options["metadata"]["text"] = data.metadata["text"]
    return options | {
        "data": pixels,
        "photometric": "rgb" if data.has_colour else "minisblack",
        "planarconfig": "contig" if data.has_colour or alpha is not None else None,
        "extrasamples": None if alpha is None else ["unassalpha"],
    }


def _as_the_source(
    pixels: Array, alpha: Array | None, data: Dataset, source: dict[str, Any]
) -> dict[str, Any]:
    """Return tifffile's options for the source's own layout, if it had one and the values still fit it."""
    axes, flavour = source.get("axes", ""), next((name for name in ("ome", "imagej") if name in source), None)
    if (len(axes), source.get("colour")) != (pixels.ndim, data.has_colour):
        return {}
    if "bands" in source and data.axes in ("tyx", "nnnn", "ijkt"):
        options = _bands(pixels, alpha, data, source)
    elif flavour and alpha is None:
        options = {"data": _as_stored(pixels, data, axes), "photometric": "minisblack"}
        options |= {"photometric": "rgb", "planarconfig": _planar(axes)} if "S" in axes else {}
    else:
        return {}
    if options and flavour:
        sizes = zip(options["data"].shape, axes, strict=True)
        planes = math.prod(n for n, axis in sizes if axis not in "YXS")
        said = imagej_metadata(source, planes) if flavour == "imagej" else source["ome"]
        options |= {flavour: True, "metadata": said | {"axes": axes}}
        if "colormap" in source:
            options["colormap"] = np.array(source["colormap"], np.uint16)
            options["photometric"] = "palette" if pixels.dtype == np.uint8 else "minisblack"
    return options


def _bands(pixels: Array, alpha: Array | None, data: Dataset, source: dict[str, Any]) -> dict[str, Any]:
    """Return the options that make frames the samples of each pixel again."""
    axes, place = source["axes"], source["bands"]["alpha"]
    if data.axes == "tyx" and alpha is not None and place is not None:
        colours = 3 if source["bands"]["rgb"] else 1  # The alpha comes after these.
        place = max(place, min(-1, colours - len(pixels) - 1))
        pixels = np.insert(pixels, len(pixels) + 1 + place, alpha[0], axis=0)
    elif data.axes == "tyx":
        place = None
    pixels = np.moveaxis(pixels, 0, axes.index("S")) if data.axes == "tyx" else _as_stored(pixels, data, axes)
    count = pixels.shape[axes.index("S")]
    rgb = source["bands"]["rgb"] and count > 3
    extras = ["unspecified"] * (count - (3 if rgb else 1))
    if place is not None:
        extras[place] = "unassalpha"
    options = {"data": pixels, "photometric": "rgb" if rgb else "minisblack", "planarconfig": _planar(axes)}
    return options | {"extrasamples": extras, "metadata": {"axes": axes}} if extras else {}


def _planar(axes: str) -> str:
    return "contig" if axes.endswith("S") else "separate"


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
    """Return the alpha in the type of the pixels."""
    if data.alpha is None or data.alpha.dtype == dtype:
        return data.alpha
    alpha = data.alpha / full_scale(data.alpha.dtype) * full_scale(dtype)
    return (alpha if dtype.kind == "f" else np.rint(alpha.clip(0, full_scale(dtype)))).astype(dtype)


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
    texts = {tag: text.encode("latin-1", "replace") for tag, text in exif.items() if isinstance(text, str)}
    tags = [(tag, _ASCII, 0, text, True) for tag, text in texts.items() if tag != Tag.ImageDescription]
    xmp = data.metadata.get("xmp")
    return [*tags, (Tag.XMLPacket, _BYTE, len(xmp), xmp, True)] if xmp else tags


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
