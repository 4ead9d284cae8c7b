"""The values at the crosshair through time, before and after."""

import numpy as np
import pyqtgraph as pg
from PyQt6.QtGui import QColor

from tensorstudio.data.dataset import Array, Dataset
from tensorstudio.gui.plots.plot import Plot
from tensorstudio.gui.viewer.camera import Camera
from tensorstudio.gui.viewer.content import Content
from tensorstudio.gui.viewer.planes import axis_name
from tensorstudio.gui.viewer.shading import GAP_COLOUR

_MANY = 300  # With more points than this, Qt takes too long over thick, smooth lines.


def course_axis(data: Dataset) -> int | None:
    """Return the axis to plot along: time, or all there is of a vector."""
    return 0 if len(data.shape) == 1 else data.axes.index("t") if "t" in data.axes else None


class Course(Plot):
    """A plot of the input and the result through time, at the crosshair."""

    def __init__(self, camera: Camera, content: Content) -> None:
        super().__init__("Time course", "", "value")
        self.camera, self.content = camera, content
        self.setFixedHeight(160)
        self.setToolTip("Click in the picture to choose the place, and drag the line to move through time")
        self.key = self.addLegend(offset=(-2, 1), colCount=3)
        self.key.setParentItem(self.getPlotItem())
        self.before = self.plot(name="input", connect="finite")
        self.after = self.plot(name="result", connect="finite")
        gap = QColor(*GAP_COLOUR)
        self.marked = self.plot(name="missing", pen=None, symbol="x", symbolPen=None, symbolBrush=gap)
        self.now = pg.InfiniteLine(movable=True)
        self.addItem(self.now, ignoreBounds=True)
        self.now.sigDragged.connect(self._drag)
        self.restyle()

    def restyle(self) -> None:
        super().restyle()
        if "now" in vars(self):
            self.refresh()
            self.now.setPen(self.pen(1, dashed=True))
            for _, name in self.key.items:
                name.setText(name.text, color=self.ink)

    def refresh(self) -> None:
        """Plot the values at the present crosshair."""
        content, data, cursor = self.content, self.camera.data, self.camera.cursor
        if (axis := course_axis(data)) is None:
            return

        def along(array: Array) -> Array:
            line = array[tuple(slice(None) if each == axis else at for each, at in enumerate(cursor))]
            with np.errstate(invalid="ignore"):
                line = line.mean(-1) if data.has_colour else line
            return np.where(np.isfinite(line), line, np.nan)

        given, gaps = along(content.damaged.values), along(content.damaged.missing) > 0
        before = np.where(gaps & content.hides_gaps, np.nan, given)
        after = along(content.result.values) if content.result else np.full(len(given), np.nan)
        # A cross stands on the value that was marked or, where that is not shown, on what replaced it.
        heights = np.where(np.isnan(before), after, before)
        crosses = np.flatnonzero((gaps | np.isnan(given)) & ~np.isnan(heights))
        crosses = crosses[:: 1 + len(crosses) // _MANY]
        for curve, values, colour in ((self.before, before, 7), (self.after, after, 0)):
            pen, few = self.pen(colour), len(values) <= _MANY
            if not few:
                pen.setWidth(1)
            curve.setData(values if np.isfinite(values).any() else [], pen=pen, antialias=few)
        self.marked.setData(crosses, heights[crosses])
        self.now.setValue(cursor[axis])
        self.span_x(len(given) - 1 or 1)
        self._set_labels(axis)

    def _set_labels(self, axis: int) -> None:
        data, cursor = self.camera.data, self.camera.cursor
        place = f"x {cursor[2]}, y {cursor[1]}" if data.kind == "video" else f"voxel {list(cursor[:3])}"
        self.set_title("Values" if data.kind == "tensor" else f"Time course at {place}")
        self.set_x_label(axis_name(data, axis).lower())

    def _drag(self) -> None:
        if (axis := course_axis(self.camera.data)) is not None:
            self.camera.move_cursor({axis: round(self.now.value())})
