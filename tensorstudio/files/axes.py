"""Putting stored axes into a dataset's order, and back."""

import json
from dataclasses import replace

import numpy as np

from tensorstudio.data.dataset import Dataset, Kind
from tensorstudio.errors import InputError
from tensorstudio.files.format import CLIPS, PICTURES, SCANS
from tensorstudio.files.reading import size_text

LABEL = "tensorstudio"  # The name under which a file holds `label`'s text.
_LAYOUTS: dict[Kind, tuple[str, ...]] = {"image": PICTURES, "video": CLIPS, "volume": SCANS}
KINDS = {axes: kind for kind, layouts in _LAYOUTS.items() for axes in layouts}


def usual_axes(shape: tuple[int, ...]) -> str:
    """Return the likeliest meaning of a bare array's axes."""
    if len(shape) == 2:
        return "yx"
    return {3: "yxc", 4: "tyxc"}[len(shape)] if len(shape) in (3, 4) and shape[-1] == 3 else "n" * len(shape)


def ordered_axes(stored: str, shape: tuple[int, ...]) -> str:
    """Return the same letters in a dataset's order, or raise InputError if they do not fit the shape."""
    if len(stored) != len(shape):
        raise InputError(f"axes {stored!r} must have one letter for each axis of {size_text(shape)}.")
    if set(stored) == {"n"}:
        return stored
    if "c" in stored and shape[stored.index("c")] != 3:
        raise InputError(f"the colour axis must have 3 entries, but it has {shape[stored.index('c')]}.")
    for axes in KINDS:
        if sorted(axes) == sorted(stored):
            return axes
    raise InputError(
        f"axes cannot be {stored!r}: give the letters of one of {', '.join(KINDS)}, in any order."
    )


def arranged(data: Dataset, kind: Kind | None, stored: str | None) -> Dataset:
    """Return `data` taken as another kind, or as having the `stored` axes."""
    if stored is None and kind in (None, data.kind):
        return data
    values, axes, metadata = data.values, "", dict(data.metadata)
    if stored is not None:
        axes = ordered_axes(stored, data.shape)
        if kind not in (None, KINDS.get(axes, "tensor")):
            raise InputError(f"axes {stored!r} are not those of kind {kind!r}. Give only one of the two.")
        kind = KINDS.get(axes, "tensor")
        if axes != stored:
            order = [stored.index(letter) for letter in axes]
            values = values.transpose(order)
            earlier = metadata.get("order", range(len(order)))
            metadata["order"] = [earlier[axis] for axis in order]
            for name in ("alpha", "bvec"):  # They go by the old axes.
                metadata.pop(name, None)
    elif kind == "volume" and data.has_colour:
        axes = "ijkc" if values.ndim == 4 else ""
    affine, spacing = data.affine, metadata.get("spacing", ())  # In millimetres, along the axes as read.
    if affine is None and len(spacing) == values.ndim > 2:
        affine = np.diag([*(spacing[axis] for axis in metadata.get("order", range(3))[:3]), 1.0])
    pictorial = kind in ("image", "video")
    return replace(
        data,
        values=values,
        kind=kind or data.kind,
        axes=axes,
        affine=affine if kind == "volume" else None,
        fps=data.fps if kind == "video" else None,
        bits=(data.bits or {"uint8": 8, "uint16": 16}.get(metadata.get("dtype", ""))) if pictorial else None,
        metadata=metadata,
    )


def stored_order(data: Dataset) -> list[int]:
    """Return the transposition that puts the values back in the order that their file had."""
    order = data.metadata.get("order", ())
    return np.argsort(order).tolist() if len(order) == len(data.shape) else list(range(len(data.shape)))


def label(data: Dataset, order: list[int]) -> str:
    """Describe values written in `order`, for formats that cannot say what their axes are."""
    affine = None if data.affine is None else np.asarray(data.affine).tolist()
    axes = "".join(data.axes[axis] for axis in order)
    return json.dumps({"axes": axes, "affine": affine, "fps": data.fps, "bits": data.bits})


def labelled(data: Dataset, text: str) -> Dataset:
    """Return a tensor as the dataset that `label` described."""
    said = json.loads(text)
    affine = None if said["affine"] is None else np.array(said["affine"])
    return replace(arranged(data, None, said["axes"]), affine=affine, fps=said["fps"], bits=said["bits"])
