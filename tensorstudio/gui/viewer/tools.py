"""The tools: what a press of the mouse starts, and the step that comes of it."""

import random
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from PyQt6.QtCore import QObject, QPointF, Qt, pyqtSignal
from PyQt6.QtGui import QColor, QMouseEvent, QPainter

from tensorstudio.data.dataset import Region
from tensorstudio.data.strokes import Box, Lasso, NoiseStroke, Point, SelectColour, SourceStroke, Stroke
from tensorstudio.gui.viewer.content import Content
from tensorstudio.gui.viewer.drags import (
    Ball,
    BoxDrag,
    Brush,
    BrushDrag,
    ContrastDrag,
    LassoDrag,
    LineDrag,
    SourceDrag,
    StrokeDrag,
)
from tensorstudio.gui.viewer.navigation import Button, Drag, Modifier, Navigator, WipeDrag, on_knob
from tensorstudio.gui.viewer.options import ALL, ON_SCREEN, TOUCHING, Control, ToolOptions
from tensorstudio.gui.viewer.overlays import outline
from tensorstudio.gui.viewer.pane import Pane
from tensorstudio.gui.viewer.stage import PaneStage

_CONTRAST_KEYS = Modifier.ControlModifier | Modifier.ShiftModifier


@dataclass(frozen=True)
class Tool:
    """What a tool does. `press` gets the `Tools`, the pane and the press, and returns any drag to follow."""

    hint: str
    press: Callable[["Tools", Pane, QMouseEvent], Drag | None]
    controls: Control = Control.SCOPE


class Tools(Navigator):
    """A navigator that also edits: it turns drags with the chosen tool into steps of damage."""

    step_made = pyqtSignal(object)
    box_drawn = pyqtSignal(object)  # Slices without the colour axis, or None.
    patch_drawn = pyqtSignal(object)  # The same.
    look_dragged = pyqtSignal(object)
    editing_changed = pyqtSignal()

    def __init__(self, stage: PaneStage, options: ToolOptions, content: Content, parent: QObject) -> None:
        super().__init__(stage.camera, parent)
        self.stage, self.options, self.content = stage, options, content
        self.panning = False  # Space is held.
        self.editing = False
        self.noise: tuple[str, float | None] = "gaussian", None
        self._stroke_end: tuple[tuple[int, ...], Point] | None = None
        options.entered.connect(lambda: stage.main.setFocus())
        self.choose(PAN)

    @property
    def _in_hand(self) -> Tool:
        return PAN if self.panning else self.chosen

    def choose(self, tool: Tool) -> None:
        """Take up a tool."""
        self.chosen = tool
        self.options.show_controls(tool.controls, tool.hint)
        self.refresh_pointer()

    def cancel(self) -> None:
        """Forget what was under way, because the data or the panes have changed under it."""
        self.drag = self._stroke_end = None
        self.editing = False

    def is_plain(self, event: QMouseEvent) -> bool:
        return super().is_plain(event) and self.chosen is PAN and not self.panning

    def pointer(self, pane: Pane, position: QPointF) -> Qt.CursorShape:
        pans = type(self.drag) in (Drag, WipeDrag) or self._in_hand is PAN or on_knob(pane, position)
        return super().pointer(pane, position) if pans else Qt.CursorShape.CrossCursor

    def begin(self, pane: Pane, event: QMouseEvent) -> Drag | None:
        start = event.position()
        if _CONTRAST_KEYS in event.modifiers():
            return ContrastDrag(pane, start, self.content.look, self.look_dragged.emit)
        if self._in_hand is PAN or event.button() not in (Button.LeftButton, Button.RightButton):
            return super().begin(pane, event)
        return WipeDrag(pane, start) if on_knob(pane, start) else self.chosen.press(self, pane, event)

    def draw(self, pane: Pane, painter: QPainter) -> None:
        """Draw the drag under way, and the brush's outline at the pointer."""
        if self.drag:
            painter.save()
            self.drag.draw(pane, painter)
            painter.restore()
        sized = Control.SIZE in self._in_hand.controls
        if self.hover and sized and self.hover[0].plane == pane.plane and not pane.empty:
            brush = self.options.brush_for(pane.plane)
            footprint = brush.footprint(brush.snapped(self.hover[0].on_sheet(self.hover[1])))
            outline(painter, pane.transform.mapRect(footprint), QColor("white"), oval=brush.size > 3)

    def _paint(
        self, pane: Pane, event: QMouseEvent, drag: type[StrokeDrag] = BrushDrag, erase: bool = False
    ) -> StrokeDrag:
        brush, axes = self.options.brush_for(pane.plane), pane.plane.axes
        points: tuple[Point, ...] = (brush.snapped(pane.on_sheet(event.position())),)
        if Modifier.ShiftModifier in event.modifiers() and self._stroke_end and self._stroke_end[0] == axes:
            points = (self._stroke_end[1], *points)
        self._set_editing(True)
        erase |= _erases(event)
        span = self.options.span(scope=ALL if isinstance(brush, Ball) else None)
        stroke = Stroke(span=span, axes=axes, points=points, radii=brush.radii, erase=erase)
        finish = partial(self._finish_stroke, brush)
        return drag(pane, self.stage.input_pane(pane), event.position(), brush, stroke, finish)

    def _paint_noise(self, pane: Pane, event: QMouseEvent) -> Drag | None:
        if _erases(event):
            return None
        drag, (kind, sigma) = self._paint(pane, event, StrokeDrag), self.noise
        sigma = sigma or self.camera.data.peak / 10
        drag.stroke = NoiseStroke(**vars(drag.stroke), kind=kind, sigma=sigma, seed=random.getrandbits(31))
        return drag

    def _paint_source(self, pane: Pane, event: QMouseEvent) -> Drag:
        drag = self._paint(pane, event, SourceDrag)
        drag.stroke = SourceStroke(**vars(drag.stroke))
        return drag

    def _finish_stroke(self, brush: Brush, stroke: Stroke) -> None:
        self._stroke_end = stroke.axes, stroke.points[-1]
        if isinstance(brush, Ball):
            stroke = brush.deepened(stroke, self.camera.cursor)
        self._set_editing(False, stroke if stroke.touches(self.camera.data.grid) else None)

    def _mark_box(self, pane: Pane, event: QMouseEvent) -> Drag:
        def finish(erase: bool, region: Region | None) -> None:
            self._set_editing(False, Box(span=self.options.span(region), erase=erase) if region else None)

        self._set_editing(True)
        return BoxDrag(pane, event.position(), partial(finish, _erases(event)))

    def _lasso(self, pane: Pane, event: QMouseEvent) -> Drag:
        if len(pane.plane.axes) < 2:  # A vector has no area to enclose.
            return self._mark_box(pane, event)
        lasso = partial(Lasso, span=self.options.span(), axes=pane.plane.axes, erase=_erases(event))
        self._set_editing(True)
        return LassoDrag(
            pane, event.position(), lambda path: self._set_editing(False, path and lasso(points=path))
        )

    def _set_editing(self, editing: bool, step: object = None) -> None:
        """Start an edit, or end one with the step that it made, if any."""
        self.editing = editing
        if step:
            self.step_made.emit(step)
        self.editing_changed.emit()

    def _select(self, pane: Pane, event: QMouseEvent) -> None:
        if index := pane.index_at(event.position()):
            reach, look = self.options.reach.currentIndex(), self.content.look
            within = pane.region(pane.visible()) if reach == ON_SCREEN else None
            tolerance = self.options.tolerance.value() / 100 * (look.high - look.low)
            span, touching, erase = self.options.span(within), reach == TOUCHING, _erases(event)
            step = SelectColour(span=span, at=index, tolerance=tolerance, touching=touching, erase=erase)
            self.step_made.emit(step)


def _erases(event: QMouseEvent) -> bool:
    return event.button() == Button.RightButton


_SIZED = Control.SIZE | Control.BALL | Control.SCOPE
PAN = Tool("Drag to pan, {wheel}", Navigator.begin)
# Every tool, under its name, key, icon and tooltip, in order. The toolbar has those with icons.
TOOLS = {
    ("Pan", "H", "hand-back-right-outline", "Pan, and click to pick a place"): PAN,
    ("Brush", "B", "brush", "Brush: paint what is missing"): Tool(
        "Shift-click draws a line, right-drag erases", Tools._paint, _SIZED
    ),
    ("Eraser", "E", "eraser", "Eraser: take paint off the mask"): Tool(
        "Shift-click erases a line", partial(Tools._paint, erase=True), _SIZED
    ),
    ("Line", "L", "vector-line", "Line: mark a straight line as missing"): Tool(
        "Drag from end to end", partial(Tools._paint, drag=LineDrag), _SIZED
    ),
    ("Box", "R", "square-outline", "Box: mark a rectangle as missing"): Tool(
        "Drag over what is missing", Tools._mark_box
    ),
    ("Lasso", "Q", "lasso", "Lasso: draw around what is to go"): Tool(
        "Draw around it. Right-drag erases", Tools._lasso
    ),
    ("Select by colour", "W", "auto-fix", "Select by colour: mark the pixels like the one clicked"): Tool(
        "Click a colour, then Grow", Tools._select, Control.COLOUR | Control.SCOPE
    ),
    ("Noise brush", "N", "spray", "Noise brush: paint noise into the data"): Tool(
        "Paint noise in", Tools._paint_noise, _SIZED
    ),
    ("Take texture from", "Y", "", "Paint where the texture for wide holes is to come from"): Tool(
        "Paint what the hole should look like, then press Run. Right-drag erases", Tools._paint_source, _SIZED
    ),
    ("Try a box", "T", "selection-drag", "Try a box: restore a small part before the whole"): Tool(
        "Drag a box, then press Run to restore only that. A click removes it",
        lambda tools, pane, event: BoxDrag(pane, event.position(), tools.box_drawn.emit),
        Control.NONE,
    ),
    ("This is noise", "U", "grain", "This is noise: drag over a flat patch that holds nothing else"): Tool(
        "Drag over a flat patch with no detail, then press Run. A click removes it",
        lambda tools, pane, event: BoxDrag(pane, event.position(), tools.patch_drawn.emit),
        Control.NONE,
    ),
}
