"""Reading a DICOM series as a scan. Nothing about the patient is carried over."""

from collections import Counter, defaultdict
from pathlib import Path
from typing import Any

import numpy as np
import pydicom
from pydicom import uid
from pydicom.encaps import generate_frames
from pydicom.pixels import apply_color_lut, apply_modality_lut

from tensorstudio.data.dataset import Array, Dataset, read_only
from tensorstudio.errors import InputError
from tensorstudio.files.dicom_headers import Series, Slice, find_series
from tensorstudio.files.reading import Choice, Entry, check_size
from tensorstudio.files.scan import header_notes

_LPS_TO_RAS = np.diag([-1.0, -1, 1, 1])
_SAME_PLACE_MM = 1e-3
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


def describe(path: Path) -> list[Entry]:
    return _entries(find_series(path))


def read(path: Path, choice: Choice) -> Dataset:
    found = find_series(path)
    places = _by_place(found[choice.among(_entries(found), "series")].slices)
    if len({len(place) for place in places}) > 1:
        raise InputError("some slices have more time points than others. Files are missing: export it again.")
    first, affine = places[0][0], _affine(places)
    shape = (*first.size, len(places), len(places[0])) + (3,) * first.colour
    check_size(shape, "Split it into runs of volumes first.")
    values = _voxels(places, shape)
    values = values[:, :, :, 0] if shape[3] == 1 else values
    if first.position is None and (len(places) == 1 or first.frame_ms):
        return _flat(values, first)
    if first.colour and shape[3] > 1:
        return Dataset(read_only(values))
    axes = "ijkc" if first.colour else ""
    notes = header_notes(values.shape[: values.ndim - first.colour], affine, first.repetition_ms / 1000)
    return Dataset(read_only(values), "volume", read_only(affine), axes=axes, metadata=notes)


def _entries(found: list[Series]) -> list[Entry]:
    entries, used = [], Counter[int]()
    for series in found:
        used[series.number] += 1
        name = str(series.number) + (f".{used[series.number]}" if used[series.number] > 1 else "")
        places = _by_place(series.slices)
        shape = (*series.slices[0].size, len(places)) + (len(places[0]),) * (len(places[0]) > 1)
        entries.append(Entry(name, shape, "ijkt"[: len(shape)], series.description))
    return entries


def _by_place(slices: list[Slice]) -> list[list[Slice]]:
    """Group slices by their distance along the normal, each group in order of time."""
    if slices[0].directions is None:
        return [[each] for each in sorted(slices, key=lambda each: each.time)]
    heights = np.array([each.position for each in slices]) @ np.cross(*slices[0].directions)
    order = np.argsort(heights)
    groups = np.split(order, np.flatnonzero(np.diff(heights[order]) > _SAME_PLACE_MM) + 1)
    return [sorted((slices[index] for index in group), key=lambda each: each.time) for group in groups]


def _affine(places: list[list[Slice]]) -> Array:
    first, affine = places[0][0], np.eye(4)
    if first.directions is None:
        return _LPS_TO_RAS @ np.diag([*first.spacing, 1])
    positions = np.array([place[0].position for place in places])
    step = np.cross(*first.directions) * abs(first.spacing[2])
    if len(places) > 1:
        step = (positions[-1] - positions[0]) / (len(places) - 1)
        gaps = np.linalg.norm(np.diff(positions, axis=0), axis=1)
        if np.ptp(gaps) > 0.1 * gaps.min() + 0.01:
            raise InputError(
                f"its slices are from {gaps.min():.3g} to {gaps.max():.3g} mm apart, so they form no grid. "
                "If files are missing, export the scan again; otherwise resample it with dcm2niix."
            )
    affine[:3] = np.column_stack([*(first.directions.T * first.spacing[:2]).T, step, positions[0]])
    return _LPS_TO_RAS @ affine


def _voxels(places: list[list[Slice]], shape: tuple[int, ...]) -> Array:
    """Return (column, row, slice, time[, colour]) values, reading each file once."""
    by_file = defaultdict(list)
    for k, place in enumerate(places):
        for t, each in enumerate(place):
            by_file[each.path].append((k, t, each))
    # Filled a slice at a time, so the slices' axes come first until the end.
    values = np.empty((shape[2], shape[3], shape[1], shape[0], *shape[4:]), np.float32)
    for path, members in by_file.items():
        try:
            frames = _frames(pydicom.dcmread(path, force=True))
        except (ValueError, EOFError, AttributeError, RuntimeError) as error:
            raise InputError(
                f"the pixels of {path.name} are cut short or cannot be decoded ({error})"
            ) from error
        for k, t, each in members:
            (columns, rows), (row, column) = each.size, each.tile
            tile = frames[
                each.frame, row * rows : (row + 1) * rows, column * columns : (column + 1) * columns
            ]
            values[k, t] = tile * each.slope + each.intercept
    return np.moveaxis(values, (3, 2), (0, 1))


def _frames(file: Any) -> Array:
    """Return a file's (frame, row, column[, colour]) values, before rescaling."""
    syntax = file.file_meta.setdefault("TransferSyntaxUID", uid.ImplicitVRLittleEndian).value
    count = int(file.get("NumberOfFrames") or 1)
    if syntax in _DECODERS:
        import imagecodecs

        decode = getattr(imagecodecs, _DECODERS[syntax])
        frames = np.stack(
            [decode(frame) for frame in generate_frames(file.PixelData, number_of_frames=count)]
        )
        if file.PixelRepresentation:  # Signed values are coded as their low bits.
            spare = 32 - file.BitsStored
            frames = frames.astype(np.int32) << spare >> spare
    else:
        frames = file.pixel_array if count > 1 else file.pixel_array[None]
    if file.PhotometricInterpretation == "PALETTE COLOR":
        colours = apply_color_lut(frames, file)[..., :3]
        return colours >> 8 if colours.itemsize == 2 else colours
    return apply_modality_lut(frames, file) if "ModalityLUTSequence" in file else frames


def _flat(values: Array, first: Slice) -> Dataset:
    """Return a radiograph or an ultrasound loop, which has no place in space."""
    frames = values.swapaxes(0, 2)
    whole = first.slope == 1 and first.intercept == 0 and frames.min() >= 0
    bits = 8 if whole and frames.max() <= 255 else 16 if whole and frames.max() <= 65535 else None
    if len(frames) == 1:
        return Dataset(read_only(frames[0]), "image", bits=bits)
    return Dataset(read_only(frames), "video", fps=1000 / first.frame_ms, bits=bits)
