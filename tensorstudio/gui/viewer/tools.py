"""The tools: what a press of the mouse starts, and the step that comes of it."""

import random
from functools import partial

from PyQt6.QtCore import QObject, QPointF, QRect, Qt, pyqtSignal
from PyQt6.QtGui import QColor, QMouseEvent, QPainter

from tensorstudio.data.dataset import Region
from tensorstudio.data.strokes import Box, NoiseStroke, Point, SelectColour, Stroke
from tensorstudio.gui.viewer.content import Content
from tensorstudio.gui.viewer.drags import BoxDrag, Brush, BrushDrag, ContrastDrag, LineDrag, StrokeDrag
from tensorstudio.gui.viewer.navigation import Button, Drag, Modifier, Navigator, WipeDrag, on_knob
from tensorstudio.gui.viewer.options import ON_SCREEN, TOUCHING, Options
from tensorstudio.gui.viewer.overlays import outline
from tensorstudio.gui.viewer.pane import Pane
from tensorstudio.gui.viewer.stage import PaneStage

_STROKES = {"Brush": BrushDrag, "Eraser": BrushDrag, "Line": LineDrag, "Noise brush": StrokeDrag}
_CONTRAST_KEYS = Modifier.ControlModifier | Modifier.ShiftModifier


class Tools(Navigator):
    """A navigator that also edits: it turns drags with the chosen tool into steps of damage."""

    step_made = pyqtSignal(object)
    box_drawn = pyqtSignal(object)  # Slices without the colour axis, or None.
    patch_drawn = pyqtSignal(object)  # The same.
    look_dragged = pyqtSignal(object)
    editing_changed = pyqtSignal()

    def __init__(self, stage: PaneStage, options: Options, content: Content, parent: QObject) -> None:
        super().__init__(stage.camera, parent)
        self.stage, self.options, self.content = stage, options, content
        self.name = "Pan"
        self.panning = False  # Space is held.
        self.editing = False
        self.noise: tuple[str, float | None] = "gaussian", None
        self._stroke_end: tuple[tuple[int, ...], Point] | None = None

    @property
    def _tool(self) -> str:
        return "Pan" if self.panning else self.name

    def choose(self, name: str) -> None:
        """Take up the tool of this name."""
        self.name = name
        self.options.set_tool(name)
        self.refresh_pointer()

    def cancel(self) -> None:
        """Forget what was under way, because the data or the panes have changed under it."""
        self.drag = self._stroke_end = None
        self.editing = False

    def is_plain(self, event: QMouseEvent) -> bool:
        return super().is_plain(event) and self.name == "Pan" and not self.panning

    def pointer(self, pane: Pane, position: QPointF) -> Qt.CursorShape:
        pans = type(self.drag) in (Drag, WipeDrag) or self._tool == "Pan" or on_knob(pane, position)
        return super().pointer(pane, position) if pans else Qt.CursorShape.CrossCursor

    def begin(self, pane: Pane, event: QMouseEvent) -> Drag | None:
        start, erase = event.position(), event.button() == Button.RightButton
        if _CONTRAST_KEYS in event.modifiers():
            return ContrastDrag(pane, start, self.content.look, self.look_dragged.emit)
        if self._tool == "Pan" or event.button() not in (Button.LeftButton, Button.RightButton):
            return super().begin(pane, event)
        if on_knob(pane, start):
            return WipeDrag(pane, start)
        if self.name in ("Try a box", "This is noise"):
            drawn = self.box_drawn if self.name == "Try a box" else self.patch_drawn
            return BoxDrag(pane, start, lambda area: drawn.emit(pane.region(area) if area else None))
        if self.name == "Select by colour":
            self._select(pane, start, erase)
            return None
        if self.name == "Noise brush" and erase:
            return None
        self.editing = True
        self.editing_changed.emit()
        if self.name == "Box":
            return BoxDrag(pane, start, partial(self._finish_box, pane, erase))
        return self._stroke(pane, start, erase or self.name == "Eraser", event.modifiers())

    def draw(self, pane: Pane, painter: QPainter) -> None:
        """Draw the drag under way, and the brush's outline at the pointer."""
        if self.drag:
            painter.save()
            self.drag.draw(pane, painter)
            painter.restore()
        if self.hover and self._tool in _STROKES and self.hover[0].plane == pane.plane and not pane.empty:
            brush = Brush(pane.plane, self.options.brush.value())
            footprint = brush.footprint(brush.snapped(self.hover[0].on_sheet(self.hover[1])))
            outline(painter, pane.transform.mapRect(footprint), QColor("white"), oval=brush.size > 3)

    def _stroke(self, pane: Pane, start: QPointF, erase: bool, modifiers: Qt.KeyboardModifier) -> Drag:
        brush, axes = Brush(pane.plane, self.options.brush.value()), pane.plane.axes
        points: tuple[Point, ...] = (brush.snapped(pane.on_sheet(start)),)
        if Modifier.ShiftModifier in modifiers and self._stroke_end and self._stroke_end[0] == axes:
            points = (self._stroke_end[1], *points)
        stroke = Stroke(span=self.options.span(), axes=axes, points=points, radii=brush.radii, erase=erase)
        if self.name == "Noise brush":
            kind, sigma = self.noise
            sigma = sigma or self.camera.data.peak / 10
            stroke = NoiseStroke(**vars(stroke), kind=kind, sigma=sigma, seed=random.getrandbits(31))
        canvas = self.stage.input_pane(pane)
        return _STROKES[self.name](pane, canvas, start, brush, stroke, self._finish_stroke)

    def _finish_stroke(self, stroke: Stroke) -> None:
        self._stroke_end = stroke.axes, stroke.points[-1]
        self._finish(stroke if stroke.touches(self.camera.data.grid) else None)

    def _finish_box(self, pane: Pane, erase: bool, area: QRect) -> None:
        self._finish(Box(span=self.options.span(pane.region(area)), erase=erase) if area else None)

    def _finish(self, step: Stroke | Box | None) -> None:
        self.editing = False
        if step:
            self.step_made.emit(step)
        self.editing_changed.emit()

    def _select(self, pane: Pane, position: QPointF, erase: bool) -> None:
        if index := pane.index_at(position):
            reach, look = self.options.reach.currentIndex(), self.content.look
            within: Region | None = pane.region(pane.visible()) if reach == ON_SCREEN else None
            tolerance = self.options.tolerance.value() / 100 * (look.high - look.low)
            span, touching = self.options.span(within), reach == TOUCHING
            step = SelectColour(span=span, at=index, tolerance=tolerance, touching=touching, erase=erase)
            self.step_made.emit(step)
