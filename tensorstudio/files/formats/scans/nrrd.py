"""NRRD, as 3D Slicer and ITK write it."""

from pathlib import Path
from typing import Any

import nrrd
import numpy as np

from tensorstudio.data.dataset import Array, Dataset, read_only
from tensorstudio.errors import InputError
from tensorstudio.files.formats.scans import nifti
from tensorstudio.files.pixels import Levels
from tensorstudio.files.reading import Entry, Selection, check_size, damage_if
from tensorstudio.files.units import millimetres

# The signs that take each anatomical space to RAS. Any other space is taken as it is.
_TO_RAS = {"left-posterior-superior": (-1, -1, 1), "left-anterior-superior": (-1, 1, 1)}
_TO_RAS |= {"lps": (-1, -1, 1), "las": (-1, 1, 1)}
_LPS = np.diag([-1.0, -1, 1, 1])
_COLOURS = ("rgb-color", "rgba-color", "3-color", "4-color")
_SPACE = ("domain", "space", "none", "???")
_GRADIENT = "DWMRI_gradient_{:04}"


def describe(path: Path) -> list[Entry]:
    """Return the shape and axes that `read` would give, from the header."""
    order, axes = _layout(header := _header(path))
    shape = [int(header["sizes"][axis]) for axis in order]
    return [Entry("", (*shape[:-1], 3) if axes.endswith("c") else tuple(shape), axes)]


def read(path: Path, selection: Selection) -> Dataset:
    """Read a scan, with its list or colour axis last and its affine in RAS, or a picture."""
    order, axes = _layout(header := _header(path))
    check_size(header["sizes"], "Split it into runs of volumes first.")
    with damage_if(ValueError):
        values = read_only(nrrd.read(str(path))[0].transpose(order))
    values = values[..., :3] if axes.endswith("c") else values
    if axes.startswith("yx"):
        return Dataset(values, "image", metadata={"dtype": values.dtype.name})
    if axes.startswith("n"):
        return Dataset(values)
    affine = _affine(header, order[:3])
    metadata = nifti.header_notes(values.shape[: len(axes.removesuffix("c"))], affine, 0)
    metadata |= {} if "space directions" in header else {"stand_in_affine": True}
    metadata |= _gradients(header, affine, values.shape[3]) if axes == "ijkt" else {}
    bits = 8 if axes == "ijkc" and values.dtype == np.uint8 else None
    return Dataset(values, "volume", read_only(affine), axes=axes, bits=bits, metadata=metadata)


def write(path: Path, data: Dataset) -> None:
    """Write a scan in LPS, with any gradients in 3D Slicer's fields."""
    affine, extra = _LPS @ nifti.affine_in_mm(data), len(data.shape) - 3
    values = Levels.of(data).whole(data.values, 8) if data.has_colour else data.values
    header = {
        "space": "left-posterior-superior",
        "space directions": np.vstack([affine[:3, :3].T, np.full((extra, 3), np.nan)]),
        "space origin": affine[:3, 3],
        "kinds": ["domain"] * 3 + ["RGB-color" if data.has_colour else "list"] * extra,
    }
    bval, bvec = data.metadata.get("bval"), data.metadata.get("bvec")
    if bval is not None and bvec is not None and data.shape[3:] == bval.shape and bval.any():
        # A gradient's squared length is its share of the highest b-value.
        vectors = (_fsl_frame(affine) @ bvec * np.sqrt(bval / bval.max())).T
        header |= {"modality": "DWMRI", "DWMRI_b-value": f"{bval.max():.15g}", "measurement frame": np.eye(3)}
        header |= {_GRADIENT.format(n): " ".join(map(str, vector)) for n, vector in enumerate(vectors)}
    with path.open("wb") as file:
        nrrd.write(file, values, header, compression_level=1)


def _header(path: Path) -> dict[str, Any]:
    with damage_if(ValueError):
        header = nrrd.read_header(str(path))
    if "sizes" not in header:
        raise InputError("its header is cut short. Copy or export it again.")
    return header


def _layout(header: dict[str, Any]) -> tuple[list[int], str]:
    """Return the file's axes in a dataset's order, and their letters. A list or colour may be any axis."""
    count = len(header["sizes"])
    kinds = [kind.lower() for kind in header.get("kinds", ["domain"] * count)]
    if "space directions" in header:
        space = [axis for axis, step in enumerate(_directions(header)) if not np.isnan(step).any()][:3]
    else:
        space = [axis for axis, kind in enumerate(kinds) if kind in _SPACE][:3]
    others = [axis for axis in range(count) if axis not in space]
    colour = len(others) == 1 and kinds[others[0]] in _COLOURS
    if len(space) == 3 and len(others) <= 1:
        return space + others, ("ijkc" if colour else "ijkt")[:count]
    if len(space) == 2 and (colour or not others):
        return space[::-1] + others, "yxc"[:count]
    return list(range(count)), "n" * count


def _directions(header: dict[str, Any]) -> list[Array]:
    """Return each axis's step in space, which is NaN for an axis that has none."""
    return [np.array(step, float) for step in header["space directions"]]


def _to_ras(header: dict[str, Any]) -> Array:
    return np.diag(_TO_RAS.get(header.get("space", "").lower().removesuffix("-time"), (1, 1, 1)))


def _affine(header: dict[str, Any], space: list[int]) -> Array:
    affine = np.eye(4)
    if "space directions" in header:
        steps = [_directions(header)[axis][:3] for axis in space]
        placed = np.column_stack([*steps, header.get("space origin", np.zeros(3))[:3]])
        affine[:3] = _to_ras(header) @ placed * (millimetres(header.get("space units", ["mm"])[0]) or 1)
    elif "spacings" in header:
        units = header.get("units", ["mm"] * len(header["sizes"]))
        sizes = [header["spacings"][axis] * (millimetres(units[axis]) or 1) for axis in space]
        affine[:3, :3] = np.diag(np.nan_to_num(sizes, nan=1))
    return affine


def _fsl_frame(affine: Array) -> Array:
    """Return the directions that a .bvec goes by: the voxel axes, with the first flipped if right-handed."""
    frame = affine[:3, :3] / np.linalg.norm(affine[:3, :3], axis=0)
    return frame * [-np.sign(np.linalg.det(frame)), 1, 1]


def _gradients(header: dict[str, Any], affine: Array, count: int) -> dict[str, Array]:
    texts = [header.get(_GRADIENT.format(n)) for n in range(count)]
    if "DWMRI_b-value" not in header or not all(texts):
        return {}
    vectors = np.array([str(text).split() for text in texts], float).T
    vectors = _to_ras(header) @ np.transpose(header.get("measurement frame", np.eye(3))) @ vectors
    lengths = np.linalg.norm(vectors, axis=0)
    bval = float(header["DWMRI_b-value"]) * (lengths / (lengths.max() or 1)) ** 2
    bvec = np.linalg.solve(_fsl_frame(affine), vectors / np.where(lengths, lengths, 1))
    return {"bval": read_only(bval), "bvec": read_only(bvec)}
