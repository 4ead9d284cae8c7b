"""A slider for each axis that is not on screen, the choice of plane, and playback."""

import numpy as np
from PyQt6.QtCore import QElapsedTimer, QRectF, QSignalBlocker, Qt, QTimer
from PyQt6.QtGui import QAction, QColor, QPainter, QPaintEvent
from PyQt6.QtWidgets import QCheckBox, QComboBox, QGridLayout, QHBoxLayout, QSlider, QStyle, QWidget

from tensorstudio.data.dataset import Mask
from tensorstudio.data.extent import marked_slices, runs
from tensorstudio.files.pixels import DEFAULT_FPS
from tensorstudio.gui.viewer.camera import Camera
from tensorstudio.gui.viewer.options import explained, spin_box
from tensorstudio.gui.viewer.planes import axis_name
from tensorstudio.gui.viewer.shading import GAP_COLOUR
from tensorstudio.gui.widgets import layout as layouts
from tensorstudio.gui.widgets import theme
from tensorstudio.gui.widgets.actions import action, label, tool_button

_LISTED = 12  # Runs of marked slices that are named; more would not fit the line.
_SERIES_RATE = 8  # Volumes a second. Set by eye.


class MarkedSlider(QSlider):
    """A slider with a band, in the colour of the gaps, under the places that are marked."""

    def __init__(self) -> None:
        super().__init__(Qt.Orientation.Horizontal)
        self.marked: list[tuple[int, int]] = []  # The first and last of each run.
        self.setMinimumHeight(self.sizeHint().height() + 8)

    def show_marked(self, places: list[int]) -> None:
        """Put the band under these places."""
        self.marked = runs(places)
        self.update()

    def paintEvent(self, event: QPaintEvent | None) -> None:
        super().paintEvent(event)
        style = self.style()
        assert style
        handle = style.pixelMetric(QStyle.PixelMetric.PM_SliderLength, None, self)
        step = (self.width() - handle) / max(self.maximum(), 1)
        tick = min(max(step, 2), handle)
        with QPainter(self) as painter:
            for first, last in self.marked:
                band = QRectF(
                    (handle - tick) / 2 + first * step, self.height() - 4, (last - first) * step + tick, 4
                )
                painter.fillRect(band, QColor(*GAP_COLOUR))


class AxisSlider:
    """A label, a slider and a number for one axis, in a row of `layout`."""

    def __init__(self, camera: Camera, layout: QGridLayout, row: int) -> None:
        self.camera = camera
        self.axis: int | None = None
        self.name = label()
        self.slider = MarkedSlider()
        self.number = spin_box("", "")
        self.number.setAlignment(Qt.AlignmentFlag.AlignRight)
        for column, widget in enumerate((self.name, self.slider, self.number)):
            layout.addWidget(widget, row, column)
        self.slider.valueChanged.connect(self._move)
        self.number.valueChanged.connect(self._move)

    def follow(self, axis: int | None, keys: str) -> None:
        """Stand for `axis`, or hide if it is None. `keys` ends the tooltip."""
        self.axis = axis
        for widget in (self.name, self.slider, self.number):
            widget.setVisible(axis is not None)
        if axis is not None:
            name, last = axis_name(self.camera.data, axis), self.camera.data.grid[axis] - 1
            self.name.setText(name)
            self.number.setSuffix(f" / {last}")
            for control in (self.slider, self.number):
                explained(control, name, f"{name}, counted from 0{keys}")
                with QSignalBlocker(control):
                    control.setMaximum(last)

    def show_cursor(self) -> None:
        """Move to the camera's cursor, without signalling."""
        for control in (self.slider, self.number) if self.axis is not None else ():
            with QSignalBlocker(control):
                control.setValue(self.camera.cursor[self.axis or 0])

    def _move(self, to: int) -> None:
        if self.axis is not None:
            self.camera.move_cursor({self.axis: to})


class Sliders(QWidget):
    """The controls under the panes: the plane, a slider for each other axis, and Play."""

    def __init__(self, camera: Camera) -> None:
        super().__init__()
        self.camera = camera
        self.play = action(self, "Play", self._play, "Play or pause", "P", icon="mdi6.play", checkable=True)
        self.rows: list[AxisSlider] = []
        self.planes = explained(QComboBox(), "Plane", "The plane to show, scroll through and edit")
        self.planes.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)
        self.planes.activated.connect(camera.activate)
        self._play_button = tool_button(self.play)
        self._switches = QHBoxLayout()
        self._layout = QGridLayout()
        self.marked_line, self.marked_text = QWidget(), label(faint=True, clip=True)
        self._marked_row = layouts.row(self.marked_line, (self.marked_text, 1))
        layouts.column(self, self._layout, self.marked_line, spacing=2)
        self.marked_line.hide()
        self._layout.setContentsMargins(0, 0, 0, 0)
        self._layout.setVerticalSpacing(2)
        self._layout.setHorizontalSpacing(6)
        self._layout.setColumnStretch(1, 1)
        self._layout.addWidget(self.planes, 0, 0)
        self._layout.addLayout(self._switches, 0, 3, 1, 2)
        self._layout.addWidget(self._play_button, 0, 3)
        self._shown_for: object = None
        self._missing: Mask = np.zeros(0, bool)
        self._marked_for: object = None
        self._timer, self._clock, self._played = QTimer(self), QElapsedTimer(), 0
        self._timer.setTimerType(Qt.TimerType.PreciseTimer)
        self._timer.timeout.connect(self._advance)
        camera.changed.connect(self._refresh)

    def add_switch(self, switch: QAction) -> None:
        """Add a check box, which is there only while its action is enabled."""
        box = explained(QCheckBox(switch.text()), switch.text(), switch.toolTip())
        self._switches.addWidget(box)
        box.setVisible(switch.isEnabled())
        box.toggled.connect(switch.setChecked)
        switch.toggled.connect(box.setChecked)
        switch.enabledChanged.connect(box.setVisible)

    def add_button(self, command: QAction) -> None:
        """Put a button in the line that lists the marked slices."""
        button = tool_button(command, flat=False)
        button.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextOnly)
        self._marked_row.insertWidget(0, button)

    def show_marks(self, missing: Mask) -> None:
        """Show on each slider where this mask has gaps."""
        self._missing, self._marked_for = missing, None
        self._refresh()

    def _mark_sliders(self) -> None:
        """The slices are those of the volume on screen; a slider through the series sees all of it."""
        camera = self.camera
        volume = tuple(camera.cursor[axis] for axis in camera.series_axes)
        was, self._marked_for = self._marked_for, (self._shown_for, volume)
        if was == self._marked_for or self._missing.shape != camera.data.shape:
            return
        for row in self.rows:
            if row.axis in camera.series_axes and was is None:
                row.slider.show_marked(marked_slices(self._missing, row.axis))
            elif row.axis is not None and row.axis == camera.plane.depth:
                shown: tuple[slice | int, ...] = (slice(None), slice(None), slice(None), *volume)
                row.slider.show_marked(marked_slices(self._missing[shown], row.axis))
                self._list_marked(row.slider.marked, "Frame" if camera.data.kind == "video" else "Slice")

    def _list_marked(self, marked: list[tuple[int, int]], name: str) -> None:
        places = [str(first) if first == last else f"{first}–{last}" for first, last in marked[:_LISTED]]
        self.marked_text.setText(f"{name}s with marks: {', '.join(places)}{'…' if marked[_LISTED:] else ''}")
        depth = self.camera.plane.depth
        everywhere = depth is not None and marked == [(0, self.camera.data.shape[depth] - 1)]
        self.marked_line.setVisible(bool(marked) and not everywhere)  # Then nothing lies between.

    def _refresh(self) -> None:
        camera = self.camera
        if self._shown_for != (state := (camera.data, camera.active)):
            self._shown_for = state
            self._rebuild()
        for row in self.rows:
            row.show_cursor()
        self._mark_sliders()

    def _rebuild(self) -> None:
        camera = self.camera
        axes = [] if camera.plane.depth is None else [camera.plane.depth, *camera.series_axes]
        while len(self.rows) < len(axes):
            before = self.rows[-1].number if self.rows else self.planes
            row = AxisSlider(camera, self._layout, len(self.rows))
            self.setTabOrder(before, row.slider)
            self.setTabOrder(row.slider, row.number)
            self.rows.append(row)
        for number, row in enumerate(self.rows):
            keys = {0: "  (wheel, PgUp, PgDn)", 1: "  (Shift-wheel)"}.get(number, "")
            row.follow(axes[number] if number < len(axes) else None, keys)
        self.planes.clear()
        self.planes.addItems(plane.name for plane in camera.planes)
        self.planes.setCurrentIndex(camera.active)
        self.planes.setVisible(len(camera.planes) > 1)
        if len(camera.planes) > 1:
            self.rows[0].name.hide()
        timed = "t" in camera.data.axes
        self.play.setChecked(self.play.isChecked() and timed)
        self.play.setEnabled(timed)
        self._layout.removeWidget(self._play_button)
        self._layout.addWidget(self._play_button, max(0, len(axes) - 1), 3, Qt.AlignmentFlag.AlignLeft)
        self._play_button.setVisible(timed)
        self.setVisible(bool(axes))

    @property
    def _rate(self) -> float:
        return (self.camera.data.fps or DEFAULT_FPS) if self.camera.data.kind == "video" else _SERIES_RATE

    def _play(self, playing: bool) -> None:
        self.play.setIcon(theme.icon("mdi6.pause" if playing else "mdi6.play"))
        self._timer.stop()
        if playing:
            self._played = 0
            self._clock.start()
            self._timer.start(max(5, round(500 / self._rate)))

    def _advance(self) -> None:
        """Keep to the clock, dropping frames if need be."""
        due = int(self._clock.elapsed() / 1000 * self._rate)
        axis = self.camera.data.axes.index("t")
        frame = (self.camera.cursor[axis] + due - self._played) % self.camera.data.grid[axis]
        self._played = due
        self.camera.move_cursor({axis: frame})
