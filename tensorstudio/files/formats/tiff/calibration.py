"""What ImageJ, OME and GeoTIFF say about a TIFF's values and their place, to be written again on saving."""

from typing import Any
from xml.etree import ElementTree

import numpy as np
import tifffile

from tensorstudio.files.units import millimetres, seconds

# tifffile states the layout afresh, and drawings are not kept.
_IMAGEJ_LAYOUT = ("ImageJ", "images", "channels", "slices", "frames", "hyperstack")
_NOT_FOR_IMAGEJ = (*_IMAGEJ_LAYOUT, "ROI", "Overlays", "Plot")
_OME_PIXELS = ("PhysicalSize", "TimeIncrement")
_OME_CHANNEL = ("Name", "Color", "Fluor", "EmissionWavelength", "ExcitationWavelength")
_GEO_TAGS = (33550, 33922, 34264, 34735, 34736)  # Pixel scale, tie points, transformation, keys, numbers.


def calibration(tiff: Any, page: Any, place: int, shrink: tuple[float, float]) -> dict[str, Any]:
    """Return the calibration of the series at `place`, whose pixels grow by `shrink` along x and y."""
    turn = -1 if page.tags.valueof("Orientation", 1) > 4 else 1
    resolution = [float(n) / factor for n, factor in zip(page.resolution, shrink, strict=True)][::turn]
    found: dict[str, Any] = {"resolution": resolution, "unit": int(page.resolutionunit)}
    if tiff.is_imagej:
        said = {key: value for key, value in tiff.imagej_metadata.items() if key not in _NOT_FOR_IMAGEJ}
        for key in said.keys() & {"Ranges", "LUTs"}:
            said[key] = np.asarray(said[key]).tolist()
        for key, factor in zip(("xorigin", "yorigin"), shrink, strict=True):
            said |= {key: said[key] / factor} if key in said else {}
        found["imagej"] = said
        found |= {} if page.colormap is None else {"colormap": page.colormap.tolist()}
    if tiff.is_ome:
        found["ome"] = _ome(tiff.ome_metadata, place, shrink)
    if shrink == (1, 1) and (tags := [page.tags[code] for code in _GEO_TAGS if code in page.tags]):
        found["geo"] = [[tag.code, int(tag.dtype), np.ravel(tag.value).tolist()] for tag in tags]
    return found


def imagej_metadata(source: dict[str, Any], planes: int) -> dict[str, Any]:
    """Return ImageJ's part of a calibration as tifffile takes it, for a stack of so many planes."""
    said = dict(source["imagej"])
    if "LUTs" in said:
        said["LUTs"] = list(np.array(said["LUTs"], np.uint8).reshape(-1, 3, 256))
    if np.size(said.get("Labels", ())) != planes:  # Some frames were left out.
        said.pop("Labels", None)
    # The description is ASCII; only the long texts, whose keys have a capital, are stored apart.
    return {key: _escaped(value) if key.islower() else value for key, value in said.items()}


def voxel_sizes(source: dict[str, Any]) -> dict[str, float]:
    """Return the millimetres between pixels along X, Y and Z, or nothing if the file does not say."""
    if "imagej" in source:
        said = source["imagej"]
        sizes = [*(1 / (n or 1) for n in source["resolution"]), said.get("spacing", 1)]
        units = [said.get(key, said.get("unit")) for key in ("unit", "yunit", "zunit")]
    elif "PhysicalSizeX" in (said := source.get("ome", {})):
        sizes = [said.get(f"PhysicalSize{axis}", said["PhysicalSizeX"]) for axis in "XYZ"]
        units = [said.get(f"PhysicalSize{axis}Unit", "µm") for axis in "XYZ"]
    else:
        return {}
    lengths = [abs(float(size)) * (millimetres(unit) or 0) for size, unit in zip(sizes, units, strict=True)]
    return dict(zip("XYZ", lengths, strict=True)) if all(lengths) else {}


def frame_interval(source: dict[str, Any]) -> float | None:
    """Return the seconds between time points, if the file says."""
    imagej, ome = source.get("imagej", {}), source.get("ome", {})
    interval = float(imagej.get("finterval") or ome.get("TimeIncrement") or 0)
    return abs(interval) * (seconds(imagej.get("tunit") or ome.get("TimeIncrementUnit", "s")) or 0) or None


def _ome(xml: str, place: int, shrink: tuple[float, float]) -> dict[str, Any]:
    pixels = ElementTree.fromstring(xml).findall("{*}Image/{*}Pixels")[place]
    said: dict[str, Any] = _attributes(pixels, _OME_PIXELS)
    for key, factor in zip(("PhysicalSizeX", "PhysicalSizeY"), shrink, strict=True):
        said |= {key: float(said[key]) * factor} if key in said else {}
    channels = [_attributes(channel, _OME_CHANNEL) for channel in pixels.findall("{*}Channel")]
    return said | ({"Channel": channels} if any(channels) else {})


def _attributes(element: ElementTree.Element, starts: tuple[str, ...]) -> dict[str, str]:
    return {key: text for key, text in element.attrib.items() if key.startswith(starts)}


def _escaped(value: Any) -> Any:
    """Escape what is not ASCII as ImageJ does, unless this tifffile is new enough to do it itself."""
    if not isinstance(value, str) or tifffile.imagej_description((1, 1), unit="µ").isascii():
        return value
    return "".join(letter if letter.isascii() else f"\\u{ord(letter):04X}" for letter in value)
