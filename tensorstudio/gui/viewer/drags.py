"""The drags that edit: each shows itself while it lasts, and hands over what it made at the end."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

from PyQt6.QtCore import QPointF, QRect, QRectF, Qt
from PyQt6.QtGui import QColor, QPainter, QPen, QPolygonF

from tensorstudio.data.dataset import Region
from tensorstudio.data.strokes import Point, Stroke
from tensorstudio.gui.viewer.navigation import Drag
from tensorstudio.gui.viewer.overlays import SOURCE_COLOUR, outline
from tensorstudio.gui.viewer.pane import Pane
from tensorstudio.gui.viewer.planes import Plane
from tensorstudio.gui.viewer.shading import GAP_COLOUR, Look


@dataclass(frozen=True)
class Brush:
    """A brush that is round on screen, though the voxels may not be cubes."""

    plane: Plane
    size: int

    @property
    def radii(self) -> Point:
        """The brush's radius along each of the plane's axes, in pixels of the data."""
        spacing = self.plane.spacing[: len(self.plane.axes)]
        return tuple(max(1, round(self.size * min(spacing) / each)) / 2 for each in spacing)

    def snapped(self, point: QPointF) -> Point:
        """Centre an odd brush on a pixel and an even one between pixels, so that it is as wide as it says."""
        pairs = zip((point.x(), point.y()), self.radii, strict=False)
        return tuple(float(math.floor(at)) if radius % 1 else round(at) - 0.5 for at, radius in pairs)

    def footprint(self, point: Point) -> QRectF:
        """Return the brush's bounds on the sheet."""
        (x, y), (across, down) = (*point, 0)[:2], (*self.radii, 0.5)[:2]
        return QRectF(x + 0.5 - across, y + 0.5 - down, 2 * across, 2 * down)


@dataclass(frozen=True)
class Ball(Brush):
    """A brush that is round in space. `spacing` is the voxel's size along each axis of the data."""

    spacing: tuple[float, ...]

    @property
    def width(self) -> float:
        """The diameter, in the units of `spacing`. `size` counts the finest voxels, whatever the plane."""
        return self.size * min(self.spacing)

    @property
    def radii(self) -> Point:
        return tuple(map(self._radius, self.plane.axes))

    def snapped(self, point: QPointF) -> Point:
        return float(math.floor(point.x())), float(math.floor(point.y()))

    def deepened(self, stroke: Stroke, cursor: tuple[int, ...]) -> Stroke:
        """Return a stroke that was drawn on the slice through `cursor`, reaching into those around it."""
        depth = 3 - sum(self.plane.axes)
        points = tuple((*point, float(cursor[depth])) for point in stroke.points)
        radii = (*stroke.radii, self._radius(depth))
        return replace(stroke, axes=(*stroke.axes, depth), points=points, radii=radii)

    def _radius(self, axis: int) -> float:
        return max(0.5, self.width / self.spacing[axis] / 2)


class StrokeDrag(Drag):
    """Draws a stroke, shown meanwhile as a band of colour, and gives it to `done`."""

    def __init__(
        self,
        pane: Pane,
        canvas: Pane,
        start: QPointF,
        brush: Brush,
        stroke: Stroke,
        done: Callable[[Stroke], None],
    ) -> None:
        super().__init__(pane, start)
        self.canvas = canvas  # The pane that shows the input.
        self.brush, self.stroke, self.done = brush, stroke, done
        self.sketch()

    @property
    def colour(self) -> QColor:
        """The colour of the band."""
        return QColor(*GAP_COLOUR, 170) if self.marks_gaps else QColor(255, 255, 255, 110)

    @property
    def marks_gaps(self) -> bool:
        """Whether it is shown in the colour of gaps."""
        return type(self.stroke) is Stroke and not self.stroke.erase

    def sketch(self) -> None:
        """Put the latest part of the stroke into the mask on screen, if it is shown that way."""

    def move(self, position: QPointF) -> None:
        # A wide brush gains nothing from points that are closer than this.
        self.extend(position, min(self.brush.radii) / 4)

    def extend(self, position: QPointF, at_least: float) -> None:
        """Carry the stroke on to `position`, if that is over `at_least` pixels from its end."""
        point, points = self.brush.snapped(self.pane.on_sheet(position)), self.stroke.points
        if math.dist(point, points[-1]) > at_least:
            self.stroke = replace(self.stroke, points=(*points, point))
            self.sketch()

    def finish(self) -> None:
        if self.moved:
            self.extend(self.last, 0)
        self.done(self.stroke)

    def draw(self, pane: Pane, painter: QPainter) -> None:
        if pane.plane != self.pane.plane:
            return
        width = pane.transform.mapRect(self.brush.footprint((0, 0))).width()
        painter.setClipRect(pane.frame)
        painter.setPen(QPen(self.colour, width, cap=Qt.PenCapStyle.RoundCap, join=Qt.PenJoinStyle.RoundJoin))
        points = [pane.transform.map(self.brush.footprint(point).center()) for point in self.stroke.points]
        painter.drawPolyline(QPolygonF([*points, points[-1] + QPointF(0.01, 0)]))


class LineDrag(StrokeDrag):
    """A straight stroke, from the press to the pointer."""

    def extend(self, position: QPointF, at_least: float) -> None:
        end = self.brush.snapped(self.pane.on_sheet(position))
        self.stroke = replace(self.stroke, points=(self.stroke.points[0], end))

    def finish(self) -> None:
        self.canvas.sketch(self.stroke)  # It stays in sight while the edit is made.
        super().finish()


class SourceDrag(StrokeDrag):
    """A stroke that says where texture is to come from."""

    @property
    def colour(self) -> QColor:
        return super().colour if self.stroke.erase else SOURCE_COLOUR


class BrushDrag(StrokeDrag):
    """A stroke shown exactly as it will be, in the mask of the pane that shows the input."""

    def sketch(self) -> None:
        self.canvas.sketch(self.stroke)

    def draw(self, pane: Pane, painter: QPainter) -> None:
        pass


class BoxDrag(Drag):
    """Draws a rectangle, and gives `done` its region without the colour axis, or None for a click."""

    def __init__(self, pane: Pane, start: QPointF, done: Callable[[Region | None], None]) -> None:
        super().__init__(pane, start)
        self.done = done
        self._corner = pane.pixel_at(start)
        self._area = QRect()

    def move(self, position: QPointF) -> None:
        if self.moved:
            self._area = QRect.span(self._corner, self.pane.pixel_at(position)) & self.pane.sheet

    def finish(self) -> None:
        self.done(self.pane.region(self._area) if self._area else None)

    def draw(self, pane: Pane, painter: QPainter) -> None:
        if pane.plane == self.pane.plane and not self._area.isEmpty():
            outline(painter, pane.transform.mapRect(QRectF(self._area)), QColor("white"))


class LassoDrag(Drag):
    """Draws an outline by hand, and gives `done` its points, or none if it encloses nothing."""

    def __init__(self, pane: Pane, start: QPointF, done: Callable[[tuple[Point, ...]], None]) -> None:
        super().__init__(pane, start)
        self.done = done
        self._path = [pane.on_sheet(start)]

    def move(self, position: QPointF) -> None:
        if self.moved and position != self.last:
            self._path.append(self.pane.on_sheet(position))

    def finish(self) -> None:
        encloses = len(self._path) > 2 and QPolygonF(self._path).intersects(
            QPolygonF(QRectF(self.pane.sheet))
        )
        points = tuple((round(point.x() - 0.5, 2), round(point.y() - 0.5, 2)) for point in self._path)
        self.done(points if encloses else ())

    def draw(self, pane: Pane, painter: QPainter) -> None:
        if pane.plane != self.pane.plane:
            return
        path = pane.transform.map(QPolygonF(self._path))
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setBrush(QColor(255, 255, 255, 30))
        for pen in (QPen(QColor(0, 0, 0, 150), 3), QPen(QColor("white"), 1.3)):
            painter.setPen(pen)
            painter.drawPolygon(path, Qt.FillRule.WindingFill)


class ContrastDrag(Drag):
    """Changes the window's width by dragging across, and its level by dragging down."""

    def __init__(self, pane: Pane, start: QPointF, look: Look, show: Callable[[Look], None]) -> None:
        super().__init__(pane, start)
        self.look, self.show = look, show

    def move(self, position: QPointF) -> None:
        way, look = (position - self.start) / 200, self.look
        level = (look.low + look.high) / 2 + way.y() * (look.high - look.low) / 2
        half = (look.high - look.low) / 2 * 2 ** way.x()
        self.show(replace(look, low=level - half, high=level + half))
