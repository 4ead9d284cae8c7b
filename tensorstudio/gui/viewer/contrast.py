"""Window, level and colour map: the commands, and the popover with its histogram."""

import math
from dataclasses import replace
from typing import Any

import numpy as np
import pyqtgraph as pg
from PyQt6.QtCore import QObject, QPoint, QSignalBlocker, Qt, pyqtSignal
from PyQt6.QtGui import QAction, QColor, QIcon, QPixmap
from PyQt6.QtWidgets import QComboBox, QDoubleSpinBox, QFrame, QGridLayout

from tensorstudio.data.dataset import Array
from tensorstudio.gui.plots.plot import Plot
from tensorstudio.gui.viewer.content import Content, auto_levels, natural_look, sample
from tensorstudio.gui.viewer.levels import Levels, SeriesLevels
from tensorstudio.gui.viewer.options import explained
from tensorstudio.gui.viewer.shading import COLOUR_MAPS, Layer, Look, ramp
from tensorstudio.gui.viewer.stage import PaneStage
from tensorstudio.gui.widgets.actions import label, tool_button
from tensorstudio.gui.widgets.theme import series_colour


class Contrast(QObject):
    """The commands that set the look of the input and the result."""

    changed = pyqtSignal()

    def __init__(self, stage: PaneStage, content: Content) -> None:
        super().__init__(stage)
        self.stage, self.content = stage, content
        self.actions: list[QAction] = []  # The popover's buttons.
        self.popover: ContrastPopover | None = None
        self._levels = SeriesLevels(stage.camera.data)
        self._by_volume = True
        self._suited: Levels | None = None  # Those that suit what was last on show.
        stage.camera.changed.connect(self._follow)

    def set_by_volume(self, by_volume: bool) -> None:
        """Let the window follow each volume of a series, or hold it still."""
        self._by_volume = by_volume
        self._follow()

    def _suited_levels(self) -> Levels | None:
        camera = self.stage.camera
        if camera.data.kind != "volume" or camera.data.has_colour:
            return None
        volume = camera.cursor[3:] if self._by_volume else None
        return self._levels.of(volume, projected=camera.projector is not None)

    def _follow(self) -> None:
        """Carry the window over to another volume or a projection, keeping what the user made of it."""
        if self._levels.data is not self.stage.camera.data:
            self._levels, self._suited = SeriesLevels(self.stage.camera.data), None
        old, self._suited = self._suited, self._suited_levels()
        if old and (new := self._suited) and new != old:
            look, stretch = self.content.look, (new[1] - new[0]) / (old[1] - old[0])
            self.set_levels(*(new[0] + stretch * (end - old[0]) for end in (look.low, look.high)))

    def set_look(self, look: Look) -> None:
        """Show the input and the result under `look`."""
        self.content.look = look
        if self.popover:
            self.popover.show_look(look)
        self.changed.emit()

    def set_levels(self, low: float, high: float) -> None:
        """Set the values for black and white, unless they leave no window."""
        if low < high:
            self.set_look(replace(self.content.look, low=float(low), high=float(high)))

    def fit(self) -> None:
        """Fit the window and level to the known values that are on screen."""
        focus, damaged, camera = self.stage.focus(), self.content.damaged, self.stage.camera
        known = Layer("", damaged.values[focus], missing=damaged.missing[focus])
        if camera.projector:
            pane = self.stage.main
            known = camera.projector.sheet(self.content.input, pane.plane, pane.place, pane.tile) or known
        if sample(known).size:
            self.set_levels(*auto_levels(known, 0.5))

    def reset(self) -> None:
        """Go back to the look in which the data opened."""
        self.set_look(Look(*self._suited) if self._suited else natural_look(self.content.damaged.source))

    def open(self) -> None:
        """Show the popover, which is made on first use since a plot is slow to make."""
        if self.popover is None:
            self.popover = ContrastPopover(self)
        camera = self.stage.camera
        volume: Any = (..., camera.cursor[3]) if camera.data.axes == "ijkt" and self._by_volume else ...
        self.popover.show_values(
            sample(self.content.input.viewed(lambda array: array[volume])), self.content.look
        )
        self.popover.adjustSize()
        self.popover.move(self.stage.mapToGlobal(QPoint(self.stage.width() - self.popover.width(), 0)))
        self.popover.show()
        self.popover.window_box.setFocus()


class ContrastPopover(QFrame):
    """A histogram of the input, with controls for the window, the level and the colour map."""

    def __init__(self, contrast: Contrast) -> None:
        super().__init__(contrast.stage, Qt.WindowType.Popup)
        self.setFrameShape(QFrame.Shape.StyledPanel)
        self._contrast = contrast
        self.plot = Plot("Histogram of the input", "value", "")
        self.plot.hideAxis("left")
        self.plot.setFixedSize(380, 170)
        self.plot.setToolTip("Drag the band or its edges. Heights follow the square root of the count")
        self._bars = self.plot.plot(fillLevel=0, brush=series_colour(7), pen=None)
        tint = QColor(series_colour(0))
        tint.setAlpha(45)
        self.band = pg.LinearRegionItem(brush=tint, hoverBrush=tint, pen=self.plot.pen(0))
        self.plot.addItem(self.band, ignoreBounds=True)
        self.window_box = explained(QDoubleSpinBox(), "Window", "The span of values from black to white")
        self.level_box = explained(QDoubleSpinBox(), "Level", "The value in the middle of that span")
        self.maps = explained(QComboBox(), "Colour map", "The colours of the input and the result")
        for name in COLOUR_MAPS:
            self.maps.addItem(QIcon(QPixmap.fromImage(ramp(name).scaled(32, 32))), name.capitalize())
        self._lay_out(contrast.actions)
        self.band.sigRegionChanged.connect(lambda: contrast.set_levels(*self.band.getRegion()))
        for box in (self.window_box, self.level_box):
            box.setKeyboardTracking(False)
            box.valueChanged.connect(self._typed)
        self.maps.activated.connect(
            lambda n: contrast.set_look(replace(contrast.content.look, colour_map=COLOUR_MAPS[n]))
        )

    def _lay_out(self, actions: list[QAction]) -> None:
        layout = QGridLayout(self)
        layout.addWidget(self.plot, 0, 0, 1, 4)
        for column, widget in enumerate((label("Window"), self.window_box, label("Level"), self.level_box)):
            layout.addWidget(widget, 1, column)
        layout.addWidget(label("Colours"), 2, 0)
        layout.addWidget(self.maps, 2, 1)
        for column, each in enumerate(actions, 2):
            button = tool_button(each, flat=False)
            button.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextOnly)
            layout.addWidget(button, 2, column)

    def show_values(self, values: Array, look: Look) -> None:
        """Plot the histogram of `values`, and fit the controls to them and to `look`."""
        ends = [look.low, look.high, *(np.percentile(values, (0.02, 99.98)) if values.size else ())]
        low, high = min(ends), max(ends)
        # Bins that each hold the same number of whole values do not comb.
        whole = high - low > 2 and bool((values % 1 == 0).all())
        width = math.ceil((high - low) / 100) if whole else (high - low) / 100
        counts, edges = np.histogram(values, low + width * (np.arange((high - low) // width + 3) - 0.5))
        heights = np.sqrt(counts)
        self._bars.setData(edges, heights, stepMode="center")
        # One spike, such as a scan's background, must not flatten the rest.
        self.plot.setRange(xRange=(low, high), yRange=(0, 1.2 * np.sort(heights)[-2] or heights.max() or 1))
        for box, least in ((self.window_box, (high - low) / 1000), (self.level_box, low - 5 * (high - low))):
            with QSignalBlocker(box):
                box.setDecimals(max(0, 3 - math.floor(math.log10(high - low))))
                box.setRange(least, abs(high) + 10 * (high - low))
                box.setSingleStep((high - low) / 100)
        self.show_look(look)

    def show_look(self, look: Look) -> None:
        """Set the controls, without their acting on it."""
        with QSignalBlocker(self.band), QSignalBlocker(self.window_box), QSignalBlocker(self.level_box):
            self.band.setRegion((look.low, look.high))
            self.window_box.setValue(look.high - look.low)
            self.level_box.setValue((look.low + look.high) / 2)
        self.maps.setCurrentIndex(COLOUR_MAPS.index(look.colour_map))

    def _typed(self) -> None:
        level, half = self.level_box.value(), self.window_box.value() / 2
        self._contrast.set_levels(level - half, level + half)
