"""Handing a series to dcm2niix, which knows each maker's ways, and reading what it writes."""

import json
import re
import shutil
import subprocess
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import dcm2niix
import nibabel as nib
import numpy as np
from pydicom import uid
from pydicom.pixels import apply_modality_lut

from tensorstudio.data.dataset import Array, Dataset
from tensorstudio.errors import InputError
from tensorstudio.files.formats.dicom.headers import UNCOMPRESSED, Header, Part, Series
from tensorstudio.files.formats.dicom.pictures import decoded
from tensorstudio.files.formats.scans import nifti
from tensorstudio.files.gradients import with_gradients
from tensorstudio.files.reading import Entry, Selection, check_size, with_notice

# The endings of dcm2niix's file names, from its FILENAMING.md.
_BY_PRODUCT = re.compile(r"_(ADC|ROI\d+|Tilt|Eq)")
_WORDS = {
    r"e(\d+)": r"echo \1",
    r"i0*(\d+)": r"plane \1",
    r"t(\d+)": r"at \1 ms",
    "ph": "phase",
    "phMag": "phase and magnitude",
    "fieldmaphz": "field map in Hz",
}
_MISSING = "Files are missing: export the series again."
_RESAMPLED = "Its slices are unevenly spaced, so it was resampled onto an even grid."


@contextmanager
def converted(series: Series) -> Iterator[list[Part]]:
    """Yield the scans that a series holds. One that fails is still listed, and says why when it is read."""
    first = series.files[0].tags
    shape = (first.get("Columns", 0), first.get("Rows", 0), sum(each.frames for each in series.files))
    with TemporaryDirectory(prefix="tensorstudio-", ignore_cleanup_errors=True) as folder:
        try:
            series.check_whole()
            check_size(shape, "Split it into runs of volumes first.")
            parts = _convert(series, Path(folder))
        except InputError as error:
            parts = [Part(Entry("", shape, "ijk", series.description), partial(_raise, error))]
        yield parts


def _raise(error: InputError) -> Dataset:
    raise error


def _convert(series: Series, folder: Path) -> list[Part]:
    # Under plain, relative names, since dcm2niix takes neither long paths nor, on Windows, Unicode.
    (folder / "in").mkdir()
    for number, header in enumerate(series.files):
        _offer(header, folder / "in" / f"{number:06}.dcm")
    done = subprocess.run(
        [dcm2niix.bin, "-g", "i", "-l", "n", "-f", "scan", "-o", ".", "in"],  # -g i: not the user's defaults.
        cwd=folder,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        errors="replace",
        creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
    )
    if "not divisible by number of repeats" in done.stdout:
        raise InputError(f"some slices have more time points than others. {_MISSING}")
    scans = [path for path in folder.glob("*.nii") if not _BY_PRODUCT.search(path.stem)]
    scans = sorted(scans or folder.glob("*_ADC.nii"), key=lambda path: _in_natural_order(path.stem))
    if done.returncode or not scans:
        said = re.search(r"Error: *(.*)", done.stdout)
        reason = said[1].strip() if said else f"exit code {done.returncode}"
        raise InputError(f"dcm2niix could not convert it ({reason}). Export it as NIfTI, if you can.")
    own = [path for path in scans if series.opened and _holds(path, series.opened)]
    return [_part(series, path, named=len(scans) > 1) for path in own or scans]


def _offer(header: Header, path: Path) -> None:
    """Put a file where dcm2niix looks, with plain pixels: it lacks some decoders, and misreads some signs."""
    if header.is_plain:
        try:
            path.symlink_to(header.path.absolute())
        except OSError:  # On Windows a link takes a privilege.
            shutil.copyfile(header.path, path)
        return
    file, frames = decoded(header)
    if frames.ndim == 4:  # NIfTI's colour has 8 bits.
        frames = (frames >> 8 * (frames.itemsize - 1)).astype("u1")
        file.PhotometricInterpretation, file.SamplesPerPixel, file.PlanarConfiguration = "RGB", 3, 0
    elif "ModalityLUTSequence" in file:
        frames = apply_modality_lut(frames, file)
    frames = frames.astype("i2") if frames.dtype == np.int8 else frames
    bits = 8 * frames.itemsize
    file.BitsAllocated, file.BitsStored, file.HighBit = bits, bits, bits - 1
    file.PixelRepresentation = int(frames.dtype.kind == "i")
    if file.file_meta.TransferSyntaxUID not in UNCOMPRESSED:
        file.file_meta.TransferSyntaxUID = uid.ExplicitVRLittleEndian
    order = frames.dtype.newbyteorder("<" if file.file_meta.TransferSyntaxUID.is_little_endian else ">")
    file.add_new("PixelData", "OB" if bits == 8 else "OW", frames.astype(order, copy=False).tobytes())
    file.pop("IconImageSequence", None)  # dcm2niix would take a compressed one for the pixels.
    file.preamble = bytes(128)
    file.save_as(path)


def _in_natural_order(name: str) -> str:
    return re.sub(r"\d+", lambda digits: digits[0].zfill(9), name)


def _holds(path: Path, header: Header) -> bool:
    """Say whether a scan has the echo, image type and orientation of a file with one slice."""
    sidecar, tags = path.with_suffix(".json"), header.tags
    if header.frames > 1 or not sidecar.exists():
        return False
    said = json.loads(sidecar.read_text("utf-8", "replace"), strict=False)
    directions = np.array(tags.get("ImageOrientationPatient", 0), float)
    return (
        said.get("EchoNumber") in (None, tags.get("EchoNumbers"))
        and set(np.ravel(tags.get("ImageType", ()))) <= set(said.get("ImageType", ()))
        and np.allclose(said.get("ImageOrientationPatientDICOM", 0), directions, atol=1e-3)
    )


def _part(series: Series, path: Path, named: bool) -> Part:
    even = _beside(path, "_Eq") or _beside(path, "_Tilt_Eq")
    words = path.stem.split("_")[1:] if named else []
    for ending, meaning in _WORDS.items():
        words = [re.sub(f"^{ending}$", meaning, word) for word in words]
    (entry,) = nifti.describe(even or path)
    note = ", ".join(filter(None, [series.description, *words]))
    return Part(Entry("", entry.shape, entry.axes, note), partial(_read, series, path, even))


def _beside(path: Path, ending: str) -> Path | None:
    return next(path.parent.glob(f"{path.stem}{ending}*.nii"), None)


def _read(series: Series, path: Path, even: Path | None) -> Dataset:
    gaps = _uneven_gaps(series, nifti.describe(path)[0].shape)
    if gaps or even:
        cause = f"its slices are {gaps or 'unevenly far'} apart"
        if not _is_uneven_by_design(series):
            raise InputError(f"{cause}. {_MISSING}")
        if not even:
            raise InputError(f"{cause}, and dcm2niix could not resample them. Export an even series.")
    data = nifti.from_scanner(nifti.read(even or path, Selection()), _affine(path, even))
    return with_notice(with_gradients(data, path.parent, path.stem), _RESAMPLED if even else "")


def _affine(path: Path, even: Path | None) -> Array:
    """Return the affine of `even`, or else of `path`. dcm2niix's is a little off for a tilted gantry."""
    affine = _stated_affine(even or path)
    table, origin = _stated_affine(path).T[2:]  # The first is the way that the patient moved between slices.

    def along_the_table(across: Array) -> Array:
        return table * (across @ across) / (table @ across)

    if upright := _beside(path, "_Tilt_[0-9]"):  # The slices stay sheared, so that no value changes.
        affine[:, 2] = along_the_table(_stated_affine(upright)[:, 2])
    elif even and not np.allclose(affine[:, 3], origin):  # The slices were shifted into line with the last.
        depth = affine[:, 2] * (nifti.describe(even)[0].shape[2] - 1)
        affine[:, 3] = origin + along_the_table(depth) - depth
    return affine


def _stated_affine(path: Path) -> Array:
    return nib.Nifti1Image.from_filename(path).affine


def _uneven_gaps(series: Series, shape: tuple[int, ...]) -> str:
    """Return the range of the gaps between a scan's slices, if they differ.

    dcm2niix overlooks differences under 0.2 mm, and any in a series over time.
    """
    stacks: dict[Any, set[float]] = defaultdict(set)
    for tags in (each.tags for each in series.files if each.frames == 1):
        if "ImagePositionPatient" in tags and "ImageOrientationPatient" in tags:
            directions = np.array(tags["ImageOrientationPatient"], float).reshape(2, 3)
            height = np.array(tags["ImagePositionPatient"], float) @ np.cross(*directions)
            stacks[tuple(directions.round(3).flat)].add(round(height, 3))
    for heights in stacks.values():
        gaps = np.diff(sorted(heights))
        if len(gaps) > 1 and len(heights) in shape[:3] and np.ptp(gaps) > 0.1 * gaps.min() + 0.01:
            return f"from {gaps.min():.3g} to {gaps.max():.3g} mm"
    return ""


def _is_uneven_by_design(series: Series) -> bool:
    """A head CT is often thin at the skull's base and thick above. In MRI, a wider gap is a lost file."""
    tags = [each.tags for each in series.files]
    numbers = sorted({each.get("InstanceNumber", 0) for each in tags})
    varies = tags[0].get("Modality") == "CT" or len({each.get("SliceThickness") for each in tags}) > 1
    return varies and numbers[-1] - numbers[0] + 1 == len(tags)
