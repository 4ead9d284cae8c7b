"""A second dataset laid over the first: where it lies, and its values at the first one's places."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal, Self

import numpy as np

from tensorstudio.data.dataset import Array, Dataset
from tensorstudio.errors import InputError
from tensorstudio.files.reading import size_text
from tensorstudio.inspection import tuned
from tensorstudio.inspection.space import corners_of, space_of

Role = Literal["scan", "mask", "labels", "map"]
_SAMPLED = 2_000_000  # Values from which first settings are taken.


@dataclass(frozen=True, kw_only=True)
class Overlay:
    """Data to show over the scene's. It changes no value, and marks nothing as missing.

    Attributes
    ----------
    data : Dataset
        Its values, on their own grid.
    role : {"scan", "mask", "labels", "map"}
        How to show them. A statistical map is thresholded on both sides of zero.
    names : mapping of str to str
        The name of each label, by its number.
    opacity : float
        From 0 to 1.
    colours : str
        The name of a colour map or, for a mask, of a colour.
    threshold, top : float
        Lesser values than `threshold` are clear, as zero always is. The colours run from there to `top`.
    smooth : bool
        Whether to interpolate linearly, or take the nearest voxel. Labels and masks are never smoothed.
    outline : bool
        Whether to draw only the edges.
    volume : int
        Which of its volumes or frames to show, unless it has as many as the data and follows them.
    shown : bool
        Whether it is on screen.
    """

    data: Dataset
    role: Role = "scan"
    names: Mapping[str, str] = field(default_factory=dict, hash=False)
    opacity: float = 0.5
    colours: str = "inferno"
    threshold: float = 0.0
    top: float = 1.0
    smooth: bool = False
    outline: bool = False
    volume: int = 0
    shown: bool = True

    @property
    def is_graded(self) -> bool:
        """Whether its values are amounts, shown by a colour map."""
        return self.role in ("scan", "map")

    def in_role(self, role: Role) -> Self:
        """Return the overlay in a role, with the settings that suit its values there."""
        sizes = _lines(self.data)
        sizes = np.abs(sizes[sizes != 0]) if sizes.any() else np.ones(1)
        ends = np.percentile(sizes, tuned.MAP_PERCENTILES if role == "map" else tuned.SCAN_PERCENTILES)
        threshold, top = (float(f"{each:.3g}") for each in ends)
        if role == "map" and sizes.min() > top / 10:  # It has been thresholded already.
            threshold = float(sizes.min())
        if role != "map" or threshold >= top:
            threshold = 0.0
        colours, opacity = {"scan": ("inferno", 0.5), "map": ("red-yellow", 0.9)}.get(role, ("red", 0.5))
        return replace(self, role=role, colours=colours, opacity=opacity, threshold=threshold, top=top)

    def follows(self, base: Dataset) -> bool:
        """Say whether it has the frames or volumes of `base`, and so goes through them with it."""
        return space_of(self.data).beyond(self.data.grid) == space_of(base).beyond(base.grid)

    def values_at(self, base: Dataset, voxels: Sequence[Array | float], place: Sequence[int]) -> Array:
        """Return its values at points of the space of `base`, with NaN where it does not reach.

        `voxels` has the points' coordinates along each axis, which broadcast. `place` is an index of `base`,
        for its frame or volume. The result has a last axis, of one channel or three.
        """
        own, grid = space_of(self.data), self.data.grid
        others = iter(space_of(base).beyond(place) if self.follows(base) else (self.volume, *[0] * len(grid)))
        values = self.data.values[
            tuple(slice(None) if a in own.axes else next(others) for a in range(len(grid)))
        ]
        values = values if self.data.has_colour else values[..., None]
        # Terms that are zero are left out, so that grids that are in line need no full arrays of coordinates.
        points = [
            np.asarray(sum((by * along for by, along in zip(row, voxels, strict=False) if by), row[-1]))
            for row in placement(self.data, base)[:-1]
        ]
        nearest = [np.floor(at + 0.5).astype(np.intp) for at in points]
        index = tuple(at.clip(0, length - 1) for at, length in zip(nearest, own.shape, strict=True))
        found = values[index]
        if self.smooth and self.is_graded:
            smoothed = _interpolated(values, points)
            found = np.where(np.isnan(smoothed), found, smoothed)
        for wanted, got in zip(nearest, index, strict=True):
            found = np.where((wanted == got)[..., None], found, np.nan)
        return found

    def on_grid(self, base: Dataset) -> Array:
        """Return its values, or their greatest channel, at every voxel of the space of `base`."""
        shape, place = space_of(base).shape, (0,) * len(base.grid)
        rest = np.ogrid[tuple(slice(length) for length in shape)]
        whole = np.empty(shape, self.data.values.dtype)
        for at in range(shape[0]):  # A layer at a time, since coordinates take much memory.
            whole[at : at + 1] = self.values_at(base, (at, *rest[1:]), place).max(-1)
        return whole

    def passes(self, values: Array) -> Array:
        """Return where some of its values, with their channels last, are to be seen."""
        sizes = values.max(-1) if self.role == "scan" else np.abs(values).max(-1)
        return (sizes != 0) & np.isfinite(sizes) & (self.role == "labels" or sizes >= self.threshold)

    def describe(self, base: Dataset, index: Sequence[int]) -> str:
        """Return its value or label at an index of `base`; nothing if it has none there."""
        values = self.values_at(base, space_of(base).of(index), index)
        if np.isnan(values).any() or not (self.is_graded or values.any()):
            return ""
        text = ", ".join(format(value, ".5g" if self.is_graded else ".10g") for value in values)
        return f"{text} {self.names[text]}" if self.role == "labels" and text in self.names else text


def placement(data: Dataset, base: Dataset) -> Array:
    """Return the affine map from the voxels of `base` to those of `data`.

    It goes through the scanner's millimetres if both say where they lie. Otherwise they must have one shape,
    and are matched voxel for voxel.
    """
    own, other = space_of(data), space_of(base)
    if own.affine is not None and other.affine is not None and own.placed and other.placed:
        # Rounding takes out what single-precision headers leave of a zero, or of a half.
        return np.linalg.solve(own.affine, other.affine).round(6)
    if own.shape != other.shape:
        raise InputError(
            f"{data.name or 'The overlay'} is {size_text(own.shape)}, but the data is "
            f"{size_text(other.shape)}. Give one of that shape, or two scans that both say where they lie."
        )
    return np.eye(len(own.axes) + 1)


def overlay_of(data: Dataset, base: Dataset, names: Mapping[str, str] | None = None) -> Overlay:
    """Return `data` as an overlay of `base`, in the role that its values suggest.

    Raises
    ------
    InputError
        If it cannot be placed, or lies wholly outside `base`.
    """
    if data.kind == "tensor" and data.shape in (base.shape, base.grid):  # A bare array has the data's axes.
        data = Dataset(data.values, base.kind, name=data.name, axes=base.axes[: len(data.shape)])
    matrix = placement(data, base)
    reach = corners_of(space_of(base).shape) @ matrix[:-1, :-1].T + matrix[:-1, -1]
    if (reach.max(0) < -0.5).any() or (reach.min(0) > np.array(space_of(data).shape) - 0.5).any():
        raise InputError(f"{data.name or 'The overlay'} lies wholly outside this scan. Register it first.")
    return Overlay(data=data, names=names or {}).in_role(_role_of(data))


def _interpolated(values: Array, points: Sequence[Array]) -> Array:
    from scipy.ndimage import map_coordinates

    where = np.array(np.broadcast_arrays(*points))
    flat = where.reshape(len(points), -1)
    channels = [map_coordinates(each, flat, order=1, mode="nearest") for each in np.moveaxis(values, -1, 0)]
    return np.stack(channels, -1).reshape(*where.shape[1:], -1)


def _lines(data: Dataset) -> Array:
    """Return evenly spread lines of the data along its last axis of space, as rows, with 0 for NaN."""
    values = np.moveaxis(data.values, space_of(data).axes[-1], -1)
    count = values.size // values.shape[-1]
    chosen = np.linspace(0, count - 1, min(count, 1 + _SAMPLED // values.shape[-1])).astype(int)
    lines = values[None][np.unravel_index(chosen, (1, *values.shape[:-1]))]
    return np.nan_to_num(lines, nan=0, posinf=0, neginf=0)


def _role_of(data: Dataset) -> Role:
    lines = _lines(data)
    values = lines[lines != 0]
    if not values.size or values.min() == values.max():
        return "mask"
    alike = np.count_nonzero((lines[:, 1:] == lines[:, :-1]) & (lines[:, 1:] != 0)) / values.size
    if not data.has_colour and alike > tuned.LABELS_ALIKE and not (values % 1).any():
        return "labels"
    sparse = values.size < tuned.MAP_SPARSE * lines.size
    return "map" if sparse or np.mean(values < 0) > tuned.MAP_NEGATIVE else "scan"
