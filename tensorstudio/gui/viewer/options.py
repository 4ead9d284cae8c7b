"""The slim row of the tool's options, and of the slices that an edit applies to."""

from enum import Flag, auto
from typing import TypeVar

import numpy as np
from PyQt6.QtCore import Qt, pyqtSignal
from PyQt6.QtGui import QResizeEvent
from PyQt6.QtWidgets import QBoxLayout, QCheckBox, QComboBox, QSizePolicy, QSpinBox, QWidget

from tensorstudio.data.dataset import Region
from tensorstudio.data.strokes import Span
from tensorstudio.gui.viewer.camera import Camera
from tensorstudio.gui.viewer.drags import Ball, Brush
from tensorstudio.gui.viewer.number_keys import NumberKeys
from tensorstudio.gui.viewer.planes import Plane, axis_name
from tensorstudio.gui.widgets.actions import label, tipped
from tensorstudio.gui.widgets.layout import row
from tensorstudio.inspection.space import space_of

W = TypeVar("W", bound=QWidget)
THIS, RANGE, ALL = range(3)
ON_SCREEN, TOUCHING = range(2)


class Control(Flag):
    """The groups of options that a tool may ask for."""

    NONE = 0
    SIZE = auto()
    COLOUR = auto()
    SCOPE = auto()
    BALL = auto()
    TIMELESS = auto()  # What the tool makes holds for every frame or volume, so those are no choice.


def explained(widget: W, name: str, tip: str) -> W:
    """Give `widget` a name for screen readers and a tooltip, and return it."""
    widget.setAccessibleName(name)
    return tipped(widget, tip)


def spin_box(name: str, tip: str, low: int = 0, high: int = 0, suffix: str = "") -> QSpinBox:
    """Return a box for whole numbers, which reports one only once it is fully typed."""
    box = explained(QSpinBox(), name, tip)
    box.setRange(low, high)
    box.setSuffix(suffix)
    box.setKeyboardTracking(False)
    return box


class ToolOptions(QWidget):
    """The row above the panes: the chosen tool's options and hint, and where edits apply."""

    entered = pyqtSignal()  # Enter was pressed in a box of the viewer, so the keys can go back to the panes.

    def __init__(self, camera: Camera) -> None:
        super().__init__()
        self.camera = camera
        self._controls, self._hint_text = Control.NONE, ""
        self._shown_for: object = None
        self.brush = spin_box(
            "Brush size", "The brush's width, in pixels of the data  ([ and ])", 1, 999, " px"
        )
        tip = "Paint with a ball, round in millimetres, that reaches into the slices on both sides  (D)"
        self.ball = explained(QCheckBox("3-D"), "3-D brush", tip)
        self.tolerance = spin_box(
            "Tolerance", "How far a channel may differ, as a share of the range", 0, 100, "%"
        )
        self.tolerance.setValue(15)
        self.reach = explained(QComboBox(), "Where to select", "Which pixels of that colour are marked")
        self.reach.addItems(["On screen", "Touching", "Everywhere"])
        self.scope = explained(QComboBox(), "Apply to", "Where strokes and the mask's commands apply")
        self.scope.addItems(["This slice", "Range", "All slices"])
        self.scope.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)
        self.first = spin_box("First of the range", "The first slice or frame of the range")
        self.last = spin_box("Last of the range", "The last slice or frame of the range")
        self.series = explained(
            QCheckBox(), "Whole series", "Apply to the whole series, not just the one shown"
        )
        self._size = label("Size"), self.brush
        self._colour = label("Tolerance"), self.tolerance, self.reach
        self._scope = label("Edit"), self.scope
        self._range = self.first, label("to"), self.last
        self._hint = label(faint=True, clip=True)
        self._hint.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        tool = row(None, *self._size, self.ball, *self._colour)
        where = row(None, *self._scope, *self._range, self.series)
        self._lines = row(None, tool, where)
        for line in (tool, where):
            line.setAlignment(Qt.AlignmentFlag.AlignLeft)
        self.row = row(self, self._lines, (self._hint, 1))
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.row.addStrut(self.brush.sizeHint().height() + 2)
        self.scope.currentIndexChanged.connect(self._refresh)
        self.scope.currentIndexChanged.connect(self._start_range)
        self.ball.toggled.connect(self._refresh)
        self.brush.valueChanged.connect(self._refresh)
        camera.changed.connect(self._refresh)
        NumberKeys(self).entered.connect(self._entered)

    def show_controls(self, controls: Control, hint: str) -> None:
        """Show a tool's options and its hint, in which "{wheel}" stands for what the wheel does."""
        self._controls, self._hint_text = controls, hint
        self._refresh()

    def reset(self) -> None:
        """Fit the brush to the data, and let edits apply to the present slice alone."""
        self.brush.setValue(min(24, max(self.camera.plane.pair(self.camera.data.grid, 1)) // 32))
        self.scope.setCurrentIndex(THIS)
        self.series.setChecked(False)
        self.ball.setChecked(False)

    def brush_for(self, plane: Plane) -> Brush:
        """Return the brush that the chosen tool paints with in `plane`."""
        if not (self._offers_ball and self.ball.isChecked()):
            return Brush(plane, self.brush.value())
        spacing = np.linalg.norm(space_of(self.camera.data).steps, axis=0)
        return Ball(plane, self.brush.value(), tuple(spacing.tolist()))

    def resize_brush(self, way: int) -> None:
        """Make the brush a step larger (1) or smaller (-1)."""
        self.brush.setValue(self.brush.value() + way * max(1, self.brush.value() // 6))

    def span(self, within: Region | None = None, scope: int | None = None) -> Span:
        """Return the start and stop, along each axis, of what an edit covers.

        In the plane that is all of it, or `within`. Across it, `scope` is THIS, RANGE or ALL slices: by
        default the user's choice.
        """
        camera, scope = self.camera, self.scope.currentIndex() if scope is None else scope
        span = []
        for axis, (at, length) in enumerate(zip(camera.cursor, camera.data.grid, strict=True)):
            if axis in camera.plane.axes:
                span.append(within[axis].indices(length)[:2] if within else (0, length))
            elif axis == camera.plane.depth:
                first, last = sorted((self.first.value(), self.last.value()))
                span.append({THIS: (at, at + 1), RANGE: (first, last + 1), ALL: (0, length)}[scope])
            else:
                span.append((0, length) if self.series.isChecked() else (at, at + 1))
        return tuple(span)

    @property
    def _offers_ball(self) -> bool:
        return Control.BALL in self._controls and len(self.camera.planes) > 1

    def _entered(self, box: QWidget) -> None:
        if (self.parentWidget() or self).isAncestorOf(box):
            self.entered.emit()

    def _refresh(self) -> None:
        camera, controls, depth = self.camera, self._controls, self.camera.plane.depth
        brush = self.brush_for(camera.plane)
        state = camera.data, depth, controls, self._hint_text, self.scope.currentIndex(), brush
        if state == self._shown_for:
            return
        self._shown_for = state
        timeless = Control.TIMELESS in controls
        scoped = (
            depth is not None
            and Control.SCOPE in controls
            and not (timeless and camera.data.axes[depth] == "t")
        )
        flat = not isinstance(brush, Ball)
        ranged = scoped and flat and self.scope.currentIndex() == RANGE
        in_mm = isinstance(brush, Ball) and space_of(camera.data).unit == "mm" and f", {brush.width:.3g} mm"
        self.ball.setText(f"3-D{in_mm or ''}")
        if depth is not None:
            self._name_scope(depth)
        for group, shown in (
            (self._size, Control.SIZE in controls),
            (self._colour, Control.COLOUR in controls),
            ((self.ball,), self._offers_ball and not ranged),  # The row has no room for both.
            (self._scope, scoped and flat),
            (self._range, ranged),
            ((self.series,), scoped and bool(camera.series_axes) and not timeless),
        ):
            for widget in group:
                widget.setVisible(shown)
        wheel = "scroll to zoom" if depth is None else "scroll to browse, Ctrl-scroll to zoom"
        self._hint.setText(self._hint_text.format(wheel=wheel))
        self._wrap()

    def resizeEvent(self, event: QResizeEvent | None) -> None:
        self._wrap()

    def _wrap(self) -> None:
        """Take two lines where one would squeeze the controls."""
        parts = self.findChildren(QWidget, options=Qt.FindChildOption.FindDirectChildrenOnly)
        widths = [each.sizeHint().width() for each in parts if not each.isHidden() and each is not self._hint]
        fits = sum(widths) + self.row.spacing() * len(widths) <= self.width()
        self._lines.setDirection(
            QBoxLayout.Direction.LeftToRight if fits else QBoxLayout.Direction.TopToBottom
        )

    def _name_scope(self, depth: int) -> None:
        data = self.camera.data
        unit = "frame" if axis_name(data, depth) == "Frame" else "slice"
        self.scope.setItemText(THIS, f"This {unit}")
        self.scope.setItemText(ALL, f"All {unit}s")
        self.series.setText("All volumes" if data.kind == "volume" else "All further axes")
        for box in (self.first, self.last):
            box.setMaximum(data.grid[depth] - 1)

    def _start_range(self) -> None:
        if (depth := self.camera.plane.depth) is not None:
            self.first.setValue(self.camera.cursor[depth])
            self.last.setValue(self.camera.cursor[depth] + 4)
