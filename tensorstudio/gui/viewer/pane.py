"""One plane of one picture, drawn at the screen's resolution."""

import math
from collections.abc import Callable

from PyQt6.QtCore import QPoint, QPointF, QRect, QRectF, QSize, Qt
from PyQt6.QtGui import QFocusEvent, QImage, QPainter, QPaintEvent, QPen, QTransform
from PyQt6.QtWidgets import QSizePolicy, QWidget

from tensorstudio.data.dataset import Region
from tensorstudio.data.strokes import Stroke
from tensorstudio.gui.viewer.camera import Camera
from tensorstudio.gui.viewer.planes import Plane, fitting_scale
from tensorstudio.gui.viewer.shading import Layer, Look, Picture, as_image, reduced, shaded
from tensorstudio.gui.viewer.tiles import Tiles
from tensorstudio.gui.widgets.actions import one_shot

_SMOOTH_BELOW = 3  # From this many screen pixels to one of the data's, they are drawn as squares.
_CLOSEST = 96  # Points to a pixel of the data at the greatest zoom. Both were set by eye.


class Pane(QWidget):
    """Shows one picture, or two parted by a wipe.

    Its sheet is the plane on show, in the data's pixels: pixel i reaches from i to i + 1.
    """

    def __init__(self, camera: Camera, parent: QWidget) -> None:
        super().__init__(parent)
        self.camera = camera
        self.pictures: tuple[Picture, ...] = ()
        self.number: int | None = None  # Of its plane; None follows the active one.
        self.tile: int | None = None  # Which of the camera's montage it shows, if there is one.
        self.alone = False  # It need not share a scale with the other planes.
        self.text_scale = 1.0
        self.overlays: list[Callable[[Pane, QPainter], None]] = []
        self._tiles: dict[int, tuple[object, Layer, Tiles]] = {}
        self._tabbed_to = False
        self._redraw = one_shot(self, self.update)
        camera.changed.connect(self.update)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self.setMinimumSize(60, 60)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setMouseTracking(True)

    def sizeHint(self) -> QSize:
        return QSize(380, 380)

    def show_pictures(self, *pictures: Picture) -> None:
        """Show nothing, one picture, or the left and right of a wipe."""
        self.pictures = pictures
        self._tiles = {n: held for n, held in self._tiles.items() if n < len(pictures) and pictures[n].layer}
        self.setAccessibleName(" and ".join(picture.caption for picture in pictures))
        self.update()

    @property
    def plane(self) -> Plane:
        """The plane on show."""
        camera = self.camera
        return camera.planes[self.number] if camera.three_planes and self.number is not None else camera.plane

    @property
    def place(self) -> tuple[int, ...]:
        """The index that the slice on show goes through: the crosshair's, but for a montage's own slice."""
        camera = self.camera
        if self.tile is None or self.tile >= len(camera.montage):
            return camera.cursor
        own = camera.montage[self.tile]
        return tuple(own if axis == self.plane.depth else at for axis, at in enumerate(camera.cursor))

    def activate(self) -> None:
        """Make its plane and slice the ones that the slider and the tools act on."""
        self.camera.activate(self.number)
        self.camera.move_cursor(dict(enumerate(self.place)))

    @property
    def empty(self) -> bool:
        """Whether there are no values to show yet."""
        return all(picture.layer is None for picture in self.pictures)

    @property
    def settled(self) -> bool:
        """Whether the last painting was complete, with no rough or outdated tile."""
        return all(tiles.settled for _, _, tiles in self._tiles.values())

    @property
    def line_height(self) -> int:
        """The height of the caption's line."""
        return round(self.fontMetrics().height() * 1.6 * self.text_scale)

    @property
    def viewport(self) -> QRectF:
        """The room for the picture, under its caption. A montage has one caption for all its panes."""
        return QRectF(self.rect()).adjusted(0, self.line_height if self.tile is None else 0, 0, 0)

    @property
    def sheet(self) -> QRect:
        """The bounds of the plane, in the data's pixels."""
        return QRect(0, 0, *self.plane.pair(self.camera.data.grid, 1))

    @property
    def scale(self) -> float:
        """Screen points to a unit of the plane's spacing."""
        room, camera = self.viewport, self.camera
        planes = (self.plane,) if self.alone else camera.shown
        return camera.zoom * fitting_scale(planes, camera.data.grid, room.width(), max(room.height(), 1))

    @property
    def magnification(self) -> float:
        """Pixels of the screen to one of the data, along the plane's finer axis."""
        return self.scale * min(self.plane.spacing) * self.devicePixelRatioF()

    @property
    def transform(self) -> QTransform:
        """The map from the sheet to the widget's points."""
        plane, scale, middle = self.plane, self.scale, self.viewport.center()
        x, y = plane.pair(self.camera.centre, 0.5)
        steps = (
            size * (-scale if flip else scale) for size, flip in zip(plane.spacing, plane.flips, strict=True)
        )
        return QTransform().translate(middle.x(), middle.y()).scale(*steps).translate(-x, -y)

    @property
    def frame(self) -> QRectF:
        """The part of the widget that the picture covers; a scan has a black ground all round."""
        if self.camera.data.kind == "volume":
            return self.viewport
        return self.transform.mapRect(QRectF(self.sheet)) & self.viewport

    @property
    def wipe_x(self) -> float:
        """Where the wipe's line is, across the widget."""
        return self.frame.left() + self.camera.wipe * self.frame.width()

    @property
    def knob(self) -> QPointF:
        """The middle of the wipe's handle."""
        return QPointF(self.wipe_x, self.frame.top() + 0.7 * self.frame.height())

    def on_sheet(self, position: QPointF) -> QPointF:
        """Return where a point of the widget lies on the sheet."""
        return self.transform.inverted()[0].map(position)

    def pixel_at(self, position: QPointF) -> QPoint:
        """Return the pixel under a point of the widget. It may lie off the sheet."""
        point = self.on_sheet(position)
        return QPoint(math.floor(point.x()), math.floor(point.y()))

    def index_at(self, position: QPointF) -> tuple[int, ...] | None:
        """Return the index under a point of the widget, if there is data there."""
        pixel = self.pixel_at(position)
        if not (self.sheet.contains(pixel) and self.viewport.contains(position)):
            return None
        places = dict(zip(self.plane.axes, (pixel.x(), pixel.y()), strict=False))
        index = tuple(places.get(axis, at) for axis, at in enumerate(self.place))
        layer = next((picture.layer for picture in self.pictures if picture.layer), None)
        return (
            self.camera.projector.source(layer, self.plane, index)
            if self.camera.projector and layer
            else index
        )

    def position_of(self, index: tuple[int, ...]) -> QPointF:
        """Return the point of the widget at the middle of the pixel at `index`."""
        x, y = self.plane.pair(index, 0)
        return self.transform.map(QPointF(x + 0.5, y + 0.5))

    def visible(self) -> QRect:
        """Return the part of the sheet that is on screen."""
        return self.transform.inverted()[0].mapRect(self.viewport).toAlignedRect() & self.sheet

    def region(self, area: QRect) -> Region:
        """Return an area of the present sheet as slices, without the colour axis."""
        ends = slice(area.left(), area.right() + 1), slice(area.top(), area.bottom() + 1)
        within = dict(zip(self.plane.axes, ends, strict=False))
        return tuple(within.get(axis, slice(at, at + 1)) for axis, at in enumerate(self.place))

    def zoom_by(self, factor: float, about: QPointF | None = None) -> None:
        """Zoom by `factor`, keeping the point `about`, or else the middle, where it is."""
        about = self.viewport.center() if about is None else about
        camera, before = self.camera, self.on_sheet(about)
        closest = max(2.0, _CLOSEST * camera.zoom / self.scale / min(self.plane.spacing))
        camera.zoom = min(max(camera.zoom * factor, min(0.25, closest / _CLOSEST)), closest)
        self.slide(before - self.on_sheet(about))

    def zoom_to_pixels(self) -> None:
        """Zoom so that one pixel of the data takes one of the screen."""
        self.zoom_by(1 / self.magnification)

    def slide(self, by: QPointF) -> None:
        """Pan by a distance on the sheet."""
        self.camera.shift(self.plane, by.x(), by.y())

    def sketch(self, stroke: Stroke) -> None:
        """Show a stroke that is not in the mask yet, until `drop_sketch`."""
        if tiles := self._tiles_for(0):
            tiles.sketch(stroke)
            self.update()

    def drop_sketch(self) -> None:
        """Stop showing the strokes given to `sketch`."""
        for _, _, tiles in self._tiles.values():
            tiles.drop_sketch()

    def focusInEvent(self, event: QFocusEvent | None) -> None:
        reasons = Qt.FocusReason.TabFocusReason, Qt.FocusReason.BacktabFocusReason
        # Hiding a control also passes the focus on as Tab would, so ask whether Tab has been used.
        keyboard = (self.window() or self).testAttribute(Qt.WidgetAttribute.WA_KeyboardFocusChange)
        self._tabbed_to = keyboard and event is not None and event.reason() in reasons
        super().focusInEvent(event)

    def paintEvent(self, event: QPaintEvent | None) -> None:
        with QPainter(self) as painter:
            self.draw(painter)
            painter.setClipRect(self.viewport)
            if self.hasFocus() and self._tabbed_to:
                painter.setPen(QPen(self.palette().highlight(), 4))
                painter.drawRect(self.viewport)
        if not self.settled:
            self._redraw.start()

    def draw(self, painter: QPainter, for_print: bool = False) -> None:
        """Draw the pictures and the overlays. `for_print` works out every tile, however long that takes."""
        frame = self.frame
        for number, picture in enumerate(self.pictures):
            if tiles := self._tiles_for(number):
                part = QRectF(QPointF(self.wipe_x, frame.top()), frame.bottomRight()) if number else frame
                painter.save()
                painter.setClipRect(part)
                painter.fillRect(part, Qt.GlobalColor.black)
                self._draw_sheet(painter, tiles, picture.look, for_print)
                painter.restore()
        for overlay in self.overlays:
            painter.save()
            painter.setClipRect(self.viewport)
            overlay(self, painter)
            painter.restore()

    def _draw_sheet(self, painter: QPainter, tiles: Tiles, look: Look, complete: bool) -> None:
        if (visible := self.visible()).isEmpty():
            return
        density = painter.deviceTransform().m11()
        across, down = (self.scale * size * density for size in self.plane.spacing)
        cell = _cell(across), _cell(down)
        pixels, area = tiles.mosaic(visible, cell, look, complete)
        painter.setTransform(self.transform, True)
        painter.setClipRect(QRectF(self.sheet), Qt.ClipOperation.IntersectClip)
        smooth = min(across, down) < (1 if self.camera.data.kind == "tensor" else _SMOOTH_BELOW)
        painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform, smooth)
        painter.drawImage(QRectF(area), as_image(pixels))

    def _tiles_for(self, number: int) -> Tiles | None:
        if number >= len(self.pictures) or (layer := self.pictures[number].layer) is None:
            return None
        plane, cursor, projector = self.plane, self.place, self.camera.projector
        projected = projector.sheet(layer, plane, cursor, self.tile) if projector else None
        place = self.camera.data, layer.name, plane.axes, plane.position(cursor), bool(projected)
        layer = projected or layer
        was_at, was, tiles = self._tiles.get(number, (None, None, None))
        if tiles is None or was_at != place or was is not layer:
            sheet = projected or layer.viewed(lambda array: plane.cut(array, cursor))
            if tiles is None or was_at != place:
                tiles = Tiles(sheet)
            tiles.replace(sheet)
            self._tiles[number] = place, layer, tiles
        return tiles


def whole_picture(camera: Camera, layer: Layer, look: Look) -> QImage:
    """Return the active plane as it is shown, at the data's resolution. Oblong voxels are stretched."""
    plane = camera.plane
    pixels = shaded(reduced(layer.viewed(lambda array: plane.cut(array, camera.cursor)), (1, 1)), look)
    image = as_image(pixels).mirrored(*plane.flips)
    if camera.data.kind != "volume":
        return image
    return image.scaled(
        QSize(*(round(length / min(plane.spacing)) for length in plane.extent(camera.data.grid)))
    )


def _cell(pixel_size: float) -> int:
    """Return how many of the data's pixels to average, so that Qt has less than a halving left to do."""
    return 2 ** max(0, math.floor(math.log2(1.2 / pixel_size)))
