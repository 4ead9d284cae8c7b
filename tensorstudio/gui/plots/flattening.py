"""Painting with the transforms taken out.

pyqtgraph draws in the data's coordinates with pens whose width is in screen pixels. Such lines become hairs
in a large picture, and many SVG readers draw them as broad bands. Plain shapes look the same everywhere.
"""

from collections.abc import Sequence

from PyQt6.QtCore import QPoint, QPointF, QRectF, Qt
from PyQt6.QtGui import QPaintDevice, QPaintEngine, QPainter, QPainterPath, QPen, QPixmap, QPolygonF
from PyQt6.QtWidgets import QWidget


class Flattener(QPaintDevice):
    """A device like `widget`. What is painted on it goes to `target`, in the widget's pixels."""

    def __init__(self, widget: QWidget, target: QPainter) -> None:
        super().__init__()
        self._engine, metric = _Engine(target, widget.devicePixelRatioF()), QPaintDevice.PaintDeviceMetric
        self._metrics = {
            metric.PdmWidth: widget.width(),
            metric.PdmHeight: widget.height(),
            metric.PdmDpiX: widget.logicalDpiX(),
            metric.PdmDpiY: widget.logicalDpiY(),
            metric.PdmDevicePixelRatioScaled: 1 << 16,
        }

    def paintEngine(self) -> QPaintEngine:
        return self._engine

    def metric(self, metric: QPaintDevice.PaintDeviceMetric) -> int:
        return self._metrics.get(metric, 1)


class _Engine(QPaintEngine):
    """Qt turns lines, rectangles and text into the three calls below."""

    def __init__(self, target: QPainter, density: float) -> None:
        super().__init__(QPaintEngine.PaintEngineFeature.AllFeatures)
        self._target, self._density = target, density

    def begin(self, device: QPaintDevice | None) -> bool:
        return True

    def end(self) -> bool:
        return True

    def type(self) -> QPaintEngine.Type:
        return QPaintEngine.Type.User

    def updateState(self, state: object) -> None:
        """The state is read from the painter when it is needed."""

    def drawPath(self, path: QPainterPath, filled: bool = True) -> None:
        source = self._source()
        pen = QPen(source.pen())
        pen.setCosmetic(False)
        pen.setWidthF(max(pen.widthF() / self._density, 1))
        self._target.setPen(pen)
        self._target.setBrush(source.brush() if filled else Qt.BrushStyle.NoBrush)
        if not path.isEmpty():
            self._target.drawPath(source.combinedTransform().map(path))

    def drawPolygon(self, points: Sequence[QPointF | QPoint], mode: QPaintEngine.PolygonDrawMode) -> None:  # type: ignore[override]
        path = QPainterPath()
        path.addPolygon(QPolygonF([QPointF(point) for point in points]))
        self.drawPath(path, filled=mode != QPaintEngine.PolygonDrawMode.PolylineMode)

    def drawPixmap(self, area: QRectF, pixmap: QPixmap, part: QRectF) -> None:
        area = self._source().combinedTransform().mapRect(area)
        # Enlarged here, or an SVG reader would blur the cells of a heat map.
        self._target.drawImage(area, pixmap.copy(part.toRect()).toImage().scaled((4 * area.size()).toSize()))

    def _source(self) -> QPainter:
        source = self.painter()
        assert source
        if source.hasClipping():
            self._target.setClipRect(source.combinedTransform().mapRect(source.clipBoundingRect()))
        else:
            self._target.setClipping(False)
        return source
