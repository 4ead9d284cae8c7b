"""Moving about with the mouse and the keys: pan, zoom, slices, the crosshair and the wipe."""

from PyQt6.QtCore import QEvent, QObject, QPointF, Qt, pyqtSignal
from PyQt6.QtGui import QKeyEvent, QMouseEvent, QNativeGestureEvent, QPainter, QWheelEvent

from tensorstudio.gui.viewer.camera import Camera
from tensorstudio.gui.viewer.pane import Pane

Key, Modifier, Button = Qt.Key, Qt.KeyboardModifier, Qt.MouseButton
ZOOM_STEP = 1.25
_NOTCH = 120  # What Qt reports for one notch of a wheel.
_GRIP = 12  # How near, in points, the pointer must be to take hold of a handle. Set by eye.
_ARROWS: dict[int, tuple[int, int]] = {Key.Key_Left: (-1, 0), Key.Key_Right: (1, 0)}
_ARROWS |= {Key.Key_Up: (0, -1), Key.Key_Down: (0, 1)}


class Drag:
    """What happens from a press of the mouse to its release. This one pans."""

    def __init__(self, pane: Pane, start: QPointF) -> None:
        self.pane, self.start, self.last = pane, start, start
        self.moved = False

    def move(self, position: QPointF) -> None:
        """Follow the pointer to `position`."""
        if self.moved:
            self.pane.slide(self.pane.on_sheet(self.last) - self.pane.on_sheet(position))

    def finish(self) -> None:
        """End the drag, as the button is released."""

    def draw(self, pane: Pane, painter: QPainter) -> None:
        """Show the drag under way on `pane`, which may be another than its own."""


class CrosshairDrag(Drag):
    """Moves the crosshair."""

    def move(self, position: QPointF) -> None:
        pixel = self.pane.pixel_at(position)
        self.pane.camera.move_cursor(dict(zip(self.pane.plane.axes, (pixel.x(), pixel.y()), strict=False)))


class WipeDrag(Drag):
    """Moves the line that parts the input from the result."""

    def move(self, position: QPointF) -> None:
        frame = self.pane.frame
        self.pane.camera.set_wipe((position.x() - frame.left()) / max(frame.width(), 1))


def on_knob(pane: Pane, position: QPointF) -> bool:
    """Say whether `position` is on the wipe's handle."""
    return len(pane.pictures) > 1 and _near(pane.knob, position)


def _near(one: QPointF, other: QPointF) -> bool:
    return (one - other).manhattanLength() < 1.5 * _GRIP


class Navigator(QObject):
    """An event filter for panes, which pans, zooms and steps through the slices."""

    clicked = pyqtSignal(tuple)
    double_clicked = pyqtSignal(object)
    hovered = pyqtSignal()

    def __init__(self, camera: Camera, parent: QObject) -> None:
        super().__init__(parent)
        self.camera = camera
        self.crosshair = False
        self.drag: Drag | None = None
        self.hover: tuple[Pane, QPointF] | None = None
        self._button = Button.NoButton
        self._wheel_angle = 0

    def begin(self, pane: Pane, event: QMouseEvent) -> Drag | None:
        """Return the drag that a press of the mouse starts, if any."""
        if event.button() not in (Button.LeftButton, Button.MiddleButton):
            return None
        kind = self.grip(pane, event.position()) if event.button() == Button.LeftButton else Drag
        return kind(pane, event.position())

    def grip(self, pane: Pane, position: QPointF) -> type[Drag]:
        """Return what a plain drag from here would move."""
        if self.crosshair and _near(pane.position_of(self.camera.cursor), position):
            return CrosshairDrag
        if len(pane.pictures) > 1 and abs(position.x() - pane.wipe_x) < _GRIP:
            return WipeDrag
        return Drag

    def pointer(self, pane: Pane, position: QPointF) -> Qt.CursorShape:
        """Return the shape that the pointer should have at `position`."""
        shapes = Qt.CursorShape
        hand = shapes.ClosedHandCursor if self.drag else shapes.OpenHandCursor
        kind = type(self.drag) if self.drag else self.grip(pane, position)
        return {CrosshairDrag: shapes.SizeAllCursor, WipeDrag: shapes.SplitHCursor}.get(kind, hand)

    def is_plain(self, event: QMouseEvent) -> bool:
        """Whether a click here picks or maximises, and does not edit."""
        return event.button() == Button.LeftButton

    def refresh_pointer(self) -> None:
        """Set the pointer's shape again, and emit `hovered`."""
        if self.hover:
            self.hover[0].setCursor(self.pointer(*self.hover))
        self.hovered.emit()

    def eventFilter(self, pane: QObject | None, event: QEvent | None) -> bool:
        if not isinstance(pane, Pane) or event is None:
            return False
        if isinstance(event, QMouseEvent):
            self._mouse(pane, event)
        elif isinstance(event, QWheelEvent):
            self._wheel(pane, event)
        elif isinstance(event, QNativeGestureEvent):
            if event.gestureType() == Qt.NativeGestureType.ZoomNativeGesture:
                pane.zoom_by(1 + event.value(), event.position())
        elif isinstance(event, QKeyEvent):
            return event.type() == QEvent.Type.KeyPress and self._key(pane, event)
        else:
            if event.type() == QEvent.Type.Leave:
                self.hover = None
                self.hovered.emit()
            return False
        return True

    def _mouse(self, pane: Pane, event: QMouseEvent) -> None:
        kind, position = event.type(), event.position()
        self.hover = pane, position
        if kind == QEvent.Type.MouseMove:
            self._move(position)
        elif kind == QEvent.Type.MouseButtonRelease:
            if event.button() == self._button:
                self._release(event)
        elif kind == QEvent.Type.MouseButtonDblClick and self.is_plain(event):
            pane.activate()
            self.double_clicked.emit(pane)
        elif self.drag is None or event.button() == self._button:
            pane.activate()
            self.drag, self._button = self.begin(pane, event), event.button()
        self.refresh_pointer()

    def _move(self, position: QPointF) -> None:
        if drag := self.drag:
            drag.moved |= (position - drag.start).manhattanLength() > 3
            drag.move(position)
            if drag.moved:
                drag.last = position

    def _release(self, event: QMouseEvent) -> None:
        self._move(event.position())
        drag, self.drag = self.drag, None
        if drag is None:
            return
        drag.finish()
        if not drag.moved and self.is_plain(event) and (index := drag.pane.index_at(drag.start)):
            self.camera.move_cursor(dict(enumerate(index)))
            self.clicked.emit(index)

    def _wheel(self, pane: Pane, event: QWheelEvent) -> None:
        turn = event.angleDelta().y() or event.angleDelta().x()  # Some systems turn Shift-wheel sideways.
        if Modifier.ControlModifier in event.modifiers() or pane.plane.depth is None:
            pane.zoom_by(ZOOM_STEP ** (turn / _NOTCH), event.position())
        elif self.drag is None:
            self.camera.activate(pane.number)
            self._wheel_angle += turn  # A touchpad sends a notch in many small parts.
            steps = int(self._wheel_angle / _NOTCH)
            self._wheel_angle -= steps * _NOTCH
            self.camera.step(steps, in_time=Modifier.ShiftModifier in event.modifiers())

    def _key(self, pane: Pane, event: QKeyEvent) -> bool:
        way = _ARROWS.get(event.key())
        if way is None or self.drag:
            return False
        self.camera.activate(pane.number)
        if Modifier.ControlModifier in event.modifiers() and len(pane.pictures) > 1:
            self.camera.set_wipe(self.camera.wipe + way[0] / 20)
        elif Modifier.AltModifier in event.modifiers():
            moves, at = zip(pane.plane.axes, way, pane.plane.flips, strict=False), self.camera.cursor
            self.camera.move_cursor({axis: at[axis] + (-by if flip else by) for axis, by, flip in moves})
        elif Modifier.ShiftModifier in event.modifiers() or pane.plane.depth is None:
            pane.slide(pane.on_sheet(QPointF(*way) * 40) - pane.on_sheet(QPointF()))
        else:
            self.camera.step(way[0] or way[1] * -1, in_time=not way[0])
        return True
