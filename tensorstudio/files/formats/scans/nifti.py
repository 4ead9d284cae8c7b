"""NIfTI-1 and -2, Analyze and MGZ."""

import gzip
import io
from dataclasses import replace
from pathlib import Path
from typing import Any

import nibabel as nib
import numpy as np
from numpy.lib.recfunctions import structured_to_unstructured, unstructured_to_structured

from tensorstudio.data.dataset import Array, Dataset, read_only
from tensorstudio.errors import InputError
from tensorstudio.files.pixels import Levels
from tensorstudio.files.reading import Entry, Selection, check_size
from tensorstudio.files.units import millimetres, seconds

_NIFTI1_LONGEST = 32767
_PACKED = (".gz", ".mgz")


def describe(path: Path) -> list[Entry]:
    """Return the shape and axes that `read` would give, from the header."""
    shape = _squeezed(_open(path).shape)
    return [Entry("", shape, "ijkt"[: len(shape)] if len(shape) <= 4 else "n" * len(shape))]


def read(path: Path, selection: Selection) -> Dataset:
    """Read the voxels in the file's order, scaled, with the header kept for saving."""
    image = _open(path)
    check_size(image.shape, "Split it into runs of volumes first.")
    values = _voxels(image).reshape(_squeezed(image.shape))
    axes = ""
    if values.dtype.names:
        values, axes = structured_to_unstructured(values)[..., :3], "ijkc"
    elif values.dtype.kind == "c":
        values = np.abs(values)
    if values.dtype == np.float64 and image.get_data_dtype().itemsize <= 2:
        values = values.astype(np.float32)  # Scaled 16-bit integers need no more.
    return Dataset(
        read_only(values),
        "volume" if values.ndim <= 4 else "tensor",
        affine=read_only(np.array(image.affine, float)),
        axes=axes,
        bits=8 if axes else None,
        metadata=_notes(image),
    )


def write(path: Path, data: Dataset) -> None:
    """Write a NIfTI file, with the source's header if it had one."""
    _store(_nifti(data, pair=False), path)


def write_pair(path: Path, header_path: Path, data: Dataset) -> None:
    """Write NIfTI as a file of voxels and a header."""
    image = _nifti(data, pair=True)
    with path.open("wb") as voxels, header_path.open("wb") as header:
        image.to_file_map(image.make_file_map({"image": voxels, "header": header}))


def write_mgh(path: Path, data: Dataset) -> None:
    """Write FreeSurfer's format, as float32."""
    block, source = data.metadata.get("mgh"), _header(data)
    header = nib.freesurfer.mghformat.MGHHeader(block) if block else None
    image: Any = nib.MGHImage(data.values.astype(np.float32, copy=False), affine_in_mm(data), header)
    image.set_data_dtype(np.float32)
    if not block and data.axes == "ijkt":
        image.header["tr"] = 1000 * source["pixdim"][4] * (seconds(_units(source)[1]) or 1)
    _store(image, path)


def header_notes(shape: tuple[int, ...], affine: Array, repetition: float) -> dict[str, Any]:
    """Return the metadata of a scan whose format has no NIfTI header. The TR is in seconds; 0 is unknown."""
    header = _new_header(shape, affine, "scanner")
    if len(shape) == 4:
        header["pixdim"][4] = repetition
    return {"nifti": header.binaryblock}


def from_scanner(data: Dataset, affine: Array) -> Dataset:
    """Return a converted scan at `affine`, without its header's free text, which may tell of the patient."""
    header = nib.Nifti1Header(data.metadata["nifti"])
    for field in ("descrip", "aux_file", "db_name", "intent_name"):
        header[field] = b""
    if not np.array_equal(affine, header.get_best_affine()):
        header.set_qform(affine, "scanner")
        header.set_sform(affine, "scanner")
    return replace(data, affine=affine, metadata={"nifti": header.binaryblock})


def is_placed(data: Dataset) -> bool:
    """Say whether the affine truly tells where the voxels are, and is not a default or only their size."""
    stand_in = data.metadata.get("analyze") or data.metadata.get("stand_in_affine")
    if data.affine is None or np.array_equal(data.affine, np.eye(4)) or stand_in:
        return False
    header = _source_header(data)
    return header is None or bool(header["qform_code"] or header["sform_code"])


def affine_in_mm(data: Dataset) -> Array:
    """Return a scan's affine for a format that, unlike NIfTI, has no other unit."""
    size = millimetres(_units(_header(data))[0]) or 1
    return np.diag([size, size, size, 1]) @ _affine(data)


def repetition_seconds(data: Dataset) -> float | None:
    """Return a scan's TR, if its file gives one with a unit."""
    if (header := _source_header(data)) is None:
        return data.metadata.get("interval")
    step, unit = float(header["pixdim"][4]), seconds(_units(header)[1])
    unset = step == 1 and data.axes != "ijkt"  # What writers put along an axis that is not there.
    return step * unit if unit and step > 0 and not unset and not data.metadata.get("analyze") else None


def header_fields(data: Dataset) -> dict[str, dict[str, Any]]:
    """Return every field of the headers that a scan keeps, under their titles."""
    header = _source_header(data)
    fields = {name: header[name] for name in header}
    for name in ("datatype", "qform_code", "sform_code", "intent_code", "slice_code"):
        fields[name] = f"{header[name]} ({header.get_value_label(name)})"
    fields["xyzt_units"] = _units(header)
    for number, extension in enumerate(header.extensions, 1):
        extension.write_to(stored := io.BytesIO(), False)
        fields[f"extension {number}, code {extension.get_code()}"] = stored.getvalue()[8:]
    if block := data.metadata.get("mgh"):
        return {"MGH header": dict(nib.freesurfer.mghformat.MGHHeader(block))}
    return {"NIfTI header": fields}


def _units(header: Any) -> tuple[str, str]:
    """Return the units of length and time. nibabel raises at a code that the standard lacks."""
    code, names = int(header["xyzt_units"]), nib.nifti1.unit_codes.label
    return str(names.get(code & 0x07, "unknown")), str(names.get(code & 0x38, "unknown"))


def _open(path: Path) -> Any:
    image = nib.load(path.absolute(), mmap=False)  # Saving over a mapped file would destroy it.
    if not isinstance(image, nib.AnalyzeImage | nib.MGHImage):
        raise InputError(f"it is a {type(image).__name__}, which is not a grid of voxels.")
    return image


def _voxels(image: Any) -> Array:
    name = image.file_map["image"].filename
    if not name.lower().endswith(_PACKED):
        return np.asanyarray(image.dataobj)
    with gzip.open(name) as file:
        values = np.asanyarray(type(image).from_stream(file).dataobj)
        while file.read(1 << 20):  # The checksum is tested only at the end.
            pass
    return values


def _squeezed(shape: tuple[int, ...]) -> tuple[int, ...]:
    return tuple(map(int, (*shape, 1, 1)[:3])) + tuple(int(n) for n in shape[3:] if n != 1)


def _notes(image: Any) -> dict[str, Any]:
    header = image.header
    if isinstance(header, nib.Nifti1Header):
        extensions = io.BytesIO()
        header.extensions.write_to(extensions, byteswap=header.endianness != nib.volumeutils.native_code)
        return {"nifti": header.binaryblock, "nifti_extensions": extensions.getvalue()}
    if isinstance(image, nib.MGHImage):
        repetition = float(header["tr"]) / 1000
        return header_notes(_squeezed(image.shape), image.affine, repetition) | {"mgh": header.binaryblock}
    converted = _new_header(image.shape, image.affine, "aligned")
    converted["descrip"], converted["pixdim"][4] = header["descrip"], header["pixdim"][4]
    return {"nifti": converted.binaryblock, "analyze": True}


def _new_header(shape: tuple[int, ...], affine: Array, code: str) -> Any:
    header = nib.Nifti2Header() if max(shape) > _NIFTI1_LONGEST else nib.Nifti1Header()
    header.set_data_shape(shape)
    header.set_qform(affine, code)
    header.set_sform(affine, code)
    header.set_xyzt_units("mm", "sec")
    return header


def _source_header(data: Dataset) -> Any:
    block = data.metadata.get("nifti")
    if block is None:
        return None
    header = (nib.Nifti2Header if len(block) == nib.Nifti2Header.sizeof_hdr else nib.Nifti1Header)(block)
    if extensions := data.metadata.get("nifti_extensions"):
        swapped = header.endianness != nib.volumeutils.native_code
        header.extensions = header.exts_klass.from_fileobj(io.BytesIO(extensions), len(extensions), swapped)
    return header


def _header(data: Dataset) -> Any:
    """Return the source's NIfTI header, or else a new one."""
    if (header := _source_header(data)) is None:
        header = _new_header(data.grid, _affine(data), "aligned")
        header["pixdim"][4] = data.metadata.get("interval", 1)
    return header


def _affine(data: Dataset) -> Array:
    if data.affine is not None:
        return data.affine
    header = _source_header(data)
    return np.eye(4) if header is None else header.get_best_affine()


def _nifti(data: Dataset, pair: bool) -> Any:
    header = _header(data)
    if data.has_colour:
        values = unstructured_to_structured(Levels.of(data).whole(data.values, 8), names=list("RGB"))
    else:
        values = data.values.astype(np.uint8) if "mask" in data.metadata else data.values
    if _squeezed(header.get_data_shape()) == values.shape:
        values = values.reshape(header.get_data_shape())
    if "mask" in data.metadata:
        header["cal_min"], header["cal_max"] = 0, 1
    second = isinstance(header, nib.Nifti2Header)
    single, double = (nib.Nifti2Image, nib.Nifti2Pair) if second else (nib.Nifti1Image, nib.Nifti1Pair)
    return (double if pair else single)(values, _affine(data), header, dtype=values.dtype)


def _store(image: Any, path: Path) -> None:
    """Write an image, compressed if the name says so, and with no name or date in the gzip header."""
    packed = path.name.lower().endswith(_PACKED)
    with path.open("wb") as file, gzip.GzipFile("", "wb", 1, file, 0) if packed else file as stream:
        image.to_stream(stream)
