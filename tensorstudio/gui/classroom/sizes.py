"""The model's parts as boxes that shrink with their ranks, with the part just changed lit."""

from PyQt6.QtCore import QPointF, QRectF, Qt
from PyQt6.QtGui import QFont, QPainter, QPaintEvent, QPen, QPolygonF
from PyQt6.QtWidgets import QWidget

from tensorstudio.data.result import Factorization, Report
from tensorstudio.gui.widgets.theme import series_colour
from tensorstudio.models.factorization import linked_nodes, model_of, notation_of

_DEPTH = 0.4  # How far a third side reaches up and to the right, against its length.


def _rank_indices(fit: Factorization, node: int) -> list[int]:
    return [index for index in linked_nodes(fit)[node][1] if index is not None]


def _symbol(fit: Factorization, node: int) -> str:
    return notation_of(fit).node_symbol(node, len(fit.factors))


class Sizes(QWidget):
    """Draws a box for each node, side by side."""

    def __init__(self) -> None:
        super().__init__()
        self._shown: tuple[Factorization, Report] | None = None
        self._lit: frozenset[str] = frozenset()
        self.setToolTip("Each part is as wide as its rank; a dashed outline is its size at the start.")
        self.setMinimumWidth(150)

    def show_model(self, fit: Factorization, report: Report, lit: frozenset[str]) -> None:
        """Draw a fit, with the nodes of these symbols lit."""
        self._shown, self._lit = (fit, report), lit
        self.update()

    def paintEvent(self, event: QPaintEvent | None) -> None:
        if not self._shown:
            return
        (fit, report), line = self._shown, self.fontMetrics().height()
        painter = QPainter(self)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.fillRect(self.rect(), self.palette().base())
        step = self.width() / len(fit.nodes)
        captions = [_caption(fit, report, node) for node in range(len(fit.nodes))]
        if max(map(self.fontMetrics().horizontalAdvance, captions)) > step - 8:
            captions = [caption.replace(" ", "\n") for caption in captions]
        words = line * len(captions[0].splitlines())
        top, bottom = 1.5 * line, self.height() - words - 4
        for node, caption in enumerate(captions):
            self._draw_node(painter, QRectF(node * step + 6, top, step - 12, bottom - top), node)
            self._draw_caption(painter, QRectF(node * step, bottom + 1, step, words), caption)

    def _faces(self, cell: QRectF, node: int, ranks: tuple[int, ...]) -> list[QPolygonF]:
        """Return a node's box at these ranks: as high as its mode is long, and as wide as its rank."""
        assert self._shown
        fit, report = self._shown
        is_deep = any(each.ndim > 2 for each in fit.nodes)
        span = min(cell.width() / (1 + _DEPTH if is_deep else 1.15), 0.7 * cell.height())
        sides = [
            max(2.0, span * ranks[index] / max(report.starting_ranks)) for index in _rank_indices(fit, node)
        ]
        if node < len(fit.factors):
            room = cell.height() - (_DEPTH * span if len(sides) > 1 else 0)
            sides.insert(0, max(6.0, room * (_rows(fit, node)[0] / max(fit.shape)) ** 0.5))
        return _cuboid(*[*sides, 0.0][:3])

    def _draw_node(self, painter: QPainter, cell: QRectF, node: int) -> None:
        assert self._shown
        fit, report = self._shown
        symbol, start = _symbol(fit, node), self._faces(cell, node, report.starting_ranks)
        painter.save()
        painter.translate(cell.center().x() - start[-1].boundingRect().right() / 2, cell.bottom())
        painter.setBrush(self.palette().base())
        painter.setPen(QPen(self.palette().placeholderText(), 1, Qt.PenStyle.DashLine))
        for face in start:
            painter.drawPolygon(face)
        painter.setPen(QPen(self.palette().text(), 1))
        for face, shade in zip(self._faces(cell, node, report.ranks), (100, 85, 125), strict=True):
            painter.setBrush(series_colour(int(symbol in self._lit)).darker(shade))
            painter.drawPolygon(face)
        painter.restore()

    def _draw_caption(self, painter: QPainter, area: QRectF, text: str) -> None:
        font, width = QFont(self.font()), self.fontMetrics().size(0, text).width()
        font.setPointSizeF(font.pointSizeF() * min(0.95, (area.width() - 4) / width))
        painter.setFont(font)
        painter.setPen(self.palette().text().color())
        painter.drawText(area, Qt.AlignmentFlag.AlignCenter, text)


def _rows(fit: Factorization, node: int) -> list[int]:
    """Return the length of a node's mode; the Tucker core has none."""
    return [factor.shape[model_of(fit).data_axis] for factor in fit.factors[node : node + 1]]


def _caption(fit: Factorization, report: Report, node: int) -> str:
    sizes = _rows(fit, node) + [report.ranks[index] for index in _rank_indices(fit, node)]
    return f"{_symbol(fit, node)} {'×'.join(map(str, sizes))}"


def _cuboid(height: float, width: float, depth: float) -> list[QPolygonF]:
    """Return the front, top and right faces of a box whose lower left corner is at the origin."""
    up, across, back = QPointF(0, -height), QPointF(width, 0), QPointF(_DEPTH * depth, -_DEPTH * depth)
    faces = (QPointF(), across, up), (up, across, back), (across, back, up)
    return [QPolygonF([at, at + one, at + one + other, at + other]) for at, one, other in faces]
