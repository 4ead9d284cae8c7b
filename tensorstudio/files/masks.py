"""Masks as files. White or non-zero marks what is missing."""

import numpy as np

from tensorstudio.data.dataset import Array, Dataset, Mask, as_numbers
from tensorstudio.data.result import as_dataset
from tensorstudio.errors import InputError
from tensorstudio.files.axes import stored_order
from tensorstudio.files.format import Format, endings
from tensorstudio.files.formats import FORMATS, format_of
from tensorstudio.files.loading import load
from tensorstudio.files.paths import PathLike, as_path
from tensorstudio.files.reading import size_text
from tensorstudio.files.saving import save

# Red paint marks whole pixels, so a picture that marks single channels says so in its text.
_BY_CHANNEL = {"Description": "Mask by channel"}
_MOST_PAINT_COLOURS = 64  # With more than this, a picture is the photograph itself. A rule of thumb.


def load_mask(path: PathLike, like: Dataset, frames: tuple[int, int] | None = None) -> Mask:
    """Read which values of a dataset are marked as missing.

    White or non-zero marks them. One picture serves every frame of a video, and a 3-D scan every volume of a
    4-D one.

    Parameters
    ----------
    path : str or Path
        The mask's file, in any format that `load` reads.
    like : Dataset
        The data that it belongs to.
    frames : (int, int), optional
        The start and stop of the part of a long video's mask that goes with `like`.

    Returns
    -------
    ndarray of bool
        True where a value is missing, in the shape of `like`. `restore` takes its opposite.

    Raises
    ------
    InputError
        If the file cannot be read, has another shape, or lies elsewhere in space than the scan.

    Examples
    --------
    >>> photo = ts.Dataset(np.zeros((4, 4, 3), np.uint8), "image")
    >>> ts.save("diagonal.png", ts.Dataset(255 * np.eye(4, dtype=np.uint8), "image"))
    >>> missing = load_mask("diagonal.png", like=photo)
    >>> missing.shape, int(missing.sum())
    ((4, 4, 3), 12)
    """
    path, like = as_path(path), as_dataset(like, "like")
    mask, format = load(path, frames=frames), format_of(path)
    bare = format is not None and format.group == "Arrays"
    if mask.kind == "volume":
        marks = _on_grid(mask, like, path)
    elif bare:
        marks = _reordered(_non_zero(mask.values).transpose(stored_order(mask)), like)
    else:  # A stack of pages that was taken as a scan has its axes in the order of the file.
        marks = _reordered(_painted(mask), like) if like.kind == "volume" else _painted(mask)
    missing = _broadcast(marks, like, picture=mask.kind == "image" and not bare)
    if missing is None:
        raise InputError(
            f"The mask {path} is {size_text(marks.shape)}, but the data is {size_text(like.grid)}. "
            "Give a mask of the data's shape."
        )
    return missing


def save_mask(path: PathLike, missing: Mask, like: Dataset, overwrite: bool = False) -> None:
    """Write a mask so that `load_mask` returns it exactly.

    Parameters
    ----------
    path : str or Path
        PNG or TIFF for a picture, TIFF for a video (or PNG, if all frames are marked alike), NIfTI for a
        scan, or .npy for anything.
    missing : array_like of bool
        True where a value is missing. It may leave out the colour axis, and the axis of time.
    like : Dataset
        The data that it belongs to, which gives a scan's mask its geometry.
    overwrite : bool, default False
        Whether an existing file may be replaced.

    Raises
    ------
    InputError
        If the mask does not fit `like`, the format would not keep it, or the file cannot be written.

    Examples
    --------
    >>> photo = ts.Dataset(np.zeros((4, 4), np.uint8), "image")
    >>> save_mask("marks.png", np.eye(4, dtype=bool), like=photo)
    >>> np.array_equal(load_mask("marks.png", like=photo), np.eye(4))
    True
    """
    path, like = as_path(path), as_dataset(like, "like")
    marks, format = _broadcast(as_numbers(missing) != 0, like, picture=False), format_of(path)
    if marks is None:
        raise InputError(f"Cannot save {path}: the mask's shape {np.shape(missing)} is not {like.shape}.")
    kind, axes, possible = like.kind, like.axes, mask_formats(like)
    if format and format.masks == ("image",) and kind == "video" and (marks == marks[0]).all():
        marks, kind, axes = marks[0], "image", axes[1:]
    elif format is None or format not in possible:
        remedy = f"end the name in one of {endings(possible)}"
        raise InputError(f"Cannot save {path}: to keep this mask exactly, {remedy}.")
    if like.has_colour and format.group != "Arrays" and (marks == marks[..., :1]).all():
        marks, axes = marks[..., 0], axes[:-1]
    metadata = {"mask": True} | ({"text": _BY_CHANNEL} if axes.endswith("c") else {})
    metadata |= {name: like.metadata[name] for name in ("nifti", "order") if name in like.metadata}
    values = marks * np.uint8(1 if kind == "volume" else 255)
    save(path, Dataset(values, kind, like.affine, like.fps, axes=axes, metadata=metadata), overwrite)


def mask_formats(like: Dataset) -> list[Format]:
    """Return the formats that hold any mask of `like` exactly, the usual one first."""
    return [each for each in FORMATS if like.kind in each.masks]


def mask_suffix(like: Dataset) -> str:
    """Return the usual ending for a mask of this data.

    Parameters
    ----------
    like : Dataset
        The data that the mask belongs to.

    Returns
    -------
    str
        An ending that `save_mask` takes for any mask of `like`.

    Examples
    --------
    >>> mask_suffix(ts.Dataset(np.zeros((4, 4, 4)), "volume"))
    '.nii.gz'
    """
    return mask_formats(like)[0].suffixes[0]


def _non_zero(values: Array) -> Mask:
    return np.abs(values) > 0  # False for NaN, which some tools write outside a region.


def _reordered(marks: Mask, like: Dataset) -> Mask:
    """Take marks to have the axes of `like`'s own file, perhaps without colour or time, where that fits."""
    stored = "".join(like.axes[axis] for axis in stored_order(like))
    for left_out in ("", "c", "t", "ct"):
        have, want = ([axis for axis in axes if axis not in left_out] for axes in (stored, like.axes))
        if have != want and len(have) == marks.ndim:
            turned = marks.transpose([have.index(axis) for axis in want])
            if turned.shape == tuple(like.shape[like.axes.index(axis)] for axis in want):
                return turned
    return marks


def _painted(mask: Dataset) -> Mask:
    if _BY_CHANNEL.items() <= mask.metadata.get("text", {}).items() or mask.kind == "tensor":
        return _non_zero(mask.values)
    if mask.metadata.get("inverted"):
        return mask.values < mask.limits[1]
    brightness = np.abs(mask.values).sum(axis=-1) if mask.has_colour else np.abs(mask.values)
    # Compression leaves faint ripples around the paint.
    floor = max(brightness.max() / 2, mask.peak / 16) if mask.metadata.get("lossy") else 0
    lit = brightness > floor
    alpha = mask.metadata.get("alpha")
    if alpha is None or alpha.all():
        return lit
    visible = alpha > 0
    if len(np.unique(brightness[alpha == alpha.max()])) > _MOST_PAINT_COLOURS:
        return alpha < alpha.max()  # The photograph, with the damage erased.
    return lit & visible if (lit & visible).any() else visible


def _on_grid(mask: Dataset, like: Dataset, path: PathLike) -> Mask:
    """Return a scan's marks in the voxel order of `like`."""
    from nibabel.orientations import apply_orientation, inv_ornt_aff, io_orientation

    from tensorstudio.files.formats.scans.nifti import is_placed

    marks = _non_zero(mask.values)
    if mask.affine is None or like.affine is None or not (is_placed(mask) and is_placed(like)):
        return marks
    to_data = np.linalg.solve(like.affine, mask.affine)
    turn = io_orientation(to_data)
    turned = apply_orientation(marks, turn)
    drift = np.abs(to_data @ inv_ornt_aff(turn, marks.shape) - np.eye(4)) @ [*turned.shape[:3], 1]
    if turned.shape[:3] == like.shape[:3] and drift.max() > 0.5:
        raise InputError(f"The mask {path} lies elsewhere in space than the scan. Resample it onto the scan.")
    return turned


def _broadcast(marks: Mask, like: Dataset, picture: bool) -> Mask | None:
    """Repeat marks over the colours, frames or volumes that they leave out."""
    shapes = [like.shape, like.grid]
    if like.axes == "ijkt":
        shapes.append(like.shape[:3])
    if like.kind == "video" and (picture or marks.shape not in shapes):
        frame = marks.shape in (like.shape[1:], like.grid[1:])
        marks = np.broadcast_to(marks, (len(like.values), *marks.shape)) if frame else marks
    if marks.shape not in shapes:
        return None
    marks = marks.reshape(marks.shape + (1,) * (len(like.shape) - marks.ndim))
    return np.broadcast_to(marks, like.shape).copy()
