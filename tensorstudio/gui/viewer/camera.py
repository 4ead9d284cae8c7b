"""Where the user is looking: what linked panes share."""

from collections.abc import Mapping

import numpy as np
from PyQt6.QtCore import QObject, pyqtSignal

from tensorstudio.data.dataset import Dataset, Region
from tensorstudio.gui.viewer.planes import Plane, first_plane, planes_of
from tensorstudio.gui.viewer.projector import Projector
from tensorstudio.inspection.projection import spread_slices

# The slices in a box to try: enough to restore from, and few enough to be quick. A rule of thumb.
_BOX_DEPTH = {"video": 16, "volume": 32, "tensor": 32}
_MARGIN = 0.15  # Of a scan's slices at each end, which a montage at first leaves out. Set by eye, on heads.


class Camera(QObject):
    """The zoom, position and plane that linked panes share.

    `cursor` is the index at the crosshair, and `centre` the point in the middle of the panes. Both have a
    number for each axis but colour, so they stay valid when the plane changes. `montage` has the slices of
    the active plane that are shown at once, if any. A `projector` shows projections in place of slices.
    """

    changed = pyqtSignal()

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.radiological = True
        self.three_planes = False
        self.wipe = 0.5
        self.data = Dataset(np.zeros((1, 1)), "image")
        self.reset()

    @property
    def plane(self) -> Plane:
        """The plane that the slice slider and the mask's commands act on."""
        return self.planes[self.active]

    @property
    def shown(self) -> tuple[Plane, ...]:
        """The planes on screen: all three, or the active one."""
        return self.planes if self.three_planes else (self.plane,)

    @property
    def series_axes(self) -> tuple[int, ...]:
        """The axes beyond those of a stack of slices, such as a scan's time."""
        return tuple(range(3, len(self.data.grid)))

    def set_data(self, data: Dataset) -> bool:
        """Look at `data`. If it has the name, shape and axes of the last, keep the place and return True."""
        old, self.data = self.data, data
        if same := (old.shape, old.name, old.axes) == (data.shape, data.name, data.axes):
            self.set_radiological(self.radiological)
        else:
            self.reset()
        return same

    def reset(self) -> None:
        """Go to the plane, slice and zoom in which the data opens."""
        data = self.data
        self.planes = planes_of(data, self.radiological)
        self.three_planes &= len(self.planes) > 1
        self.active = first_plane(data, self.planes)
        self.montage: tuple[int, ...] = ()
        self.projector: Projector | None = None
        self.cursor = tuple(
            0 if name == "t" else n // 2 for name, n in zip(data.axes, data.grid, strict=False)
        )
        self.fit()

    def fit(self) -> None:
        """Centre the picture, and zoom so that it just fits."""
        self.zoom = 1.0  # Relative to the scale at which the planes just fit.
        self.centre = [length / 2 for length in self.data.grid]
        self.changed.emit()

    def set_radiological(self, radiological: bool) -> None:
        """Put the subject's left on the right of the screen, or on its left."""
        self.radiological = radiological
        self.planes = planes_of(self.data, radiological)
        self.changed.emit()

    def set_wipe(self, share: float) -> None:
        """Put the wipe at a share of the picture's width."""
        self.wipe = min(max(share, 0), 1)
        self.changed.emit()

    def activate(self, number: int | None) -> None:
        """Make one of `planes` the active one. None leaves it as it is."""
        if number is not None and number != self.active:
            self.active = number
            self.set_montage(len(self.montage))

    def set_montage(self, count: int, ends: tuple[int, int] | None = None) -> None:
        """Show up to `count` slices between two, by default those that hold most of the data. 0 is none."""
        length = self.data.grid[self.plane.depth or 0]
        margin = int(_MARGIN * length) if self.data.kind == "volume" and length > 2 * count else 0
        self.montage = spread_slices(*ends or (margin, length - 1 - margin), count)
        self.changed.emit()

    def set_projector(self, projector: Projector | None) -> None:
        """Show projections, or slices again."""
        self.projector = projector
        self.changed.emit()

    def move_cursor(self, places: Mapping[int, int]) -> None:
        """Move the crosshair to an index along each given axis, staying within the data."""
        cursor = tuple(
            min(max(places.get(axis, at), 0), self.data.grid[axis] - 1) for axis, at in enumerate(self.cursor)
        )
        if moved := {axis for axis, at in enumerate(cursor) if at != self.cursor[axis]}:
            self.cursor = cursor
            if self.zoom > 1:  # Keep the crosshair in sight in the other planes.
                for axis in moved - set(self.plane.axes):
                    self.centre[axis] = cursor[axis] + 0.5
            self.changed.emit()

    def go_to(self, places: Mapping[int, int]) -> None:
        """Move the crosshair as `move_cursor` does and, if zoomed in, bring it to the middle."""
        self.move_cursor(places)
        if self.zoom > 1:
            self.centre = [at + 0.5 for at in self.cursor]
            self.changed.emit()

    def go_to_slice(self, index: tuple[int, ...]) -> None:
        """Go to the slice of the active plane that passes through `index`."""
        places = enumerate(self.plane.position(index[: len(self.cursor)]))
        self.move_cursor({axis: at for axis, at in places if at is not None})

    def step(self, steps: int, in_time: bool = False) -> None:
        """Go through the slices or, in a series, the volumes."""
        axis = self.series_axes[0] if in_time and self.series_axes else self.plane.depth
        if self.montage and axis is not None and axis == self.plane.depth:
            steps = min(max(steps, -self.montage[0]), self.data.grid[axis] - 1 - self.montage[-1])
            self.montage = tuple(at + steps for at in self.montage)
            self.changed.emit()
        if axis is not None:
            self.move_cursor({axis: self.cursor[axis] + steps})

    def shift(self, plane: Plane, across: float, down: float) -> None:
        """Pan by so many pixels of the data, along the axes of `plane`."""
        for axis, by in zip(plane.axes, (across, down), strict=False):
            self.centre[axis] = min(max(self.centre[axis] + by, 0), self.data.grid[axis])
        self.changed.emit()

    def deepened(self, area: Region) -> Region:
        """Return an area of the active plane with enough slices around it, and every volume, to restore."""
        region = [slice(0, length) for length in self.data.shape]
        for axis in self.plane.axes:
            region[axis] = area[axis]
        if (depth := self.plane.depth) is not None:
            count = min(_BOX_DEPTH[self.data.kind], self.data.grid[depth])
            start = min(max(self.cursor[depth] - count // 2, 0), self.data.grid[depth] - count)
            region[depth] = slice(start, start + count)
        return tuple(region)
