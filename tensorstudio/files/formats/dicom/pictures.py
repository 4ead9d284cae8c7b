"""A DICOM file's pixels, and the files that are no scan: radiographs, photographs and cines."""

from functools import partial
from typing import Any

import numpy as np
import pydicom
from pydicom import uid
from pydicom.encaps import generate_frames
from pydicom.pixels import apply_color_lut, apply_modality_lut

from tensorstudio.data.dataset import Array, Dataset, read_only
from tensorstudio.errors import InputError
from tensorstudio.files.formats.dicom.headers import Header, Part, Series
from tensorstudio.files.reading import Entry, check_size

# The compressions for which pydicom needs plugins, and imagecodecs's decoder of each.
_DECODERS = {
    uid.JPEGExtended12Bit: "jpeg_decode",
    uid.JPEGLossless: "jpeg_decode",
    uid.JPEGLosslessSV1: "jpeg_decode",
    uid.JPEGLSLossless: "jpegls_decode",
    uid.JPEGLSNearLossless: "jpegls_decode",
    uid.HTJ2K: "jpeg2k_decode",
    uid.HTJ2KLossless: "jpeg2k_decode",
    uid.HTJ2KLosslessRPCL: "jpeg2k_decode",
}


def picture(series: Series) -> Part:
    """Return the picture or cine that a flat series is."""
    header = series.files[0]
    sizes = {"t": header.frames, "y": header.tags.get("Rows", 0), "x": header.tags.get("Columns", 0), "c": 3}
    grey = header.tags.get("PhotometricInterpretation", "").startswith("MONOCHROME")
    axes = ("tyx" if header.is_cine else "yx") + ("" if grey else "c")
    entry = Entry("", tuple(sizes[axis] for axis in axes), axes, series.description)
    return Part(entry, partial(_read, series, entry))


def decoded(header: Header) -> tuple[Any, Array]:
    """Return a file, and its (frame, row, column[, colour]) values before rescaling. A palette is applied."""
    file = pydicom.dcmread(header.path, force=True)
    try:
        frames = _frames(file, header.frames)
    except (ValueError, RuntimeError) as error:
        raise InputError(
            f"the pixels of {header.path.name} could not be decoded ({str(error).splitlines()[0]}). "
            "Export it without compression."
        ) from error
    if file.PhotometricInterpretation == "PALETTE COLOR":
        colours = apply_color_lut(frames, file)[..., :3]
        return file, (colours >> 8).astype("u1") if colours.itemsize == 2 else colours
    return file, frames


def _frames(file: Any, count: int) -> Array:
    syntax = file.file_meta.setdefault("TransferSyntaxUID", uid.ImplicitVRLittleEndian).value
    if syntax not in _DECODERS:
        return file.pixel_array if count > 1 else file.pixel_array[None]
    import imagecodecs

    decode = getattr(imagecodecs, _DECODERS[syntax])
    frames = np.stack([decode(frame) for frame in generate_frames(file.PixelData, number_of_frames=count)])
    if not file.PixelRepresentation:
        return frames
    spare = 32 - file.BitsStored  # Signed values are coded as their low bits.
    return (frames.astype(np.int32) << spare >> spare).astype(np.int16)


def _read(series: Series, entry: Entry) -> Dataset:
    series.check_whole()
    check_size(entry.shape)
    header = series.files[0]
    file, frames = decoded(header)
    if file.PhotometricInterpretation == "MONOCHROME1":  # The lowest value is white.
        frames = ~frames if file.PixelRepresentation else 2**file.BitsStored - 1 - frames
    frames = frames if frames.ndim == 4 else apply_modality_lut(frames, file)
    whole = frames.min() >= 0 and (frames.dtype.kind != "f" or not (frames % 1).any())
    bits = 8 if whole and frames.max() <= 255 else 16 if whole and frames.max() <= 65535 else None
    values = read_only(frames.astype(np.float32))
    if not header.is_cine:
        return Dataset(values[0], "image", bits=bits)
    times = _times(header)
    if times is None:
        return Dataset(values, "video", bits=bits)
    return Dataset(values, "video", fps=len(values) / times[-1], bits=bits, metadata={"times": times})


def _times(header: Header) -> Array | None:
    """Return the seconds at which each frame starts and the last one ends, if the file says."""
    tags = header.tags
    # The vector gives each frame's milliseconds since the one before, and so starts with 0.
    steps = np.ravel(tags.get("FrameTimeVector", ())).astype(float)[1:]
    if len(steps) == header.frames - 1 and steps.min() > 0:
        return read_only(np.cumsum([0, *steps, steps.mean()]) / 1000)
    rate = tags.get("CineRate") or tags.get("RecommendedDisplayFrameRate")
    step = float(tags.get("FrameTime") or (1000 / rate if rate else 0))
    return read_only(np.arange(header.frames + 1) * step / 1000) if step > 0 else None
