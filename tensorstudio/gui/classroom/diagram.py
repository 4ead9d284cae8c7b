"""The model as a graph: precisions over factors over the data, with the part just changed lit."""

from PyQt6.QtCore import QLineF, QPointF, QRectF, Qt
from PyQt6.QtGui import QColor, QFont, QPainter, QPaintEvent, QPen, QPolygonF
from PyQt6.QtWidgets import QWidget

from tensorstudio.data.result import Factorization, Report
from tensorstudio.gui.widgets.theme import series_colour
from tensorstudio.models.factorization import linked_nodes, model_of
from tensorstudio.models.notation import subscripted

_DEPTH = 0.4  # How far a third side reaches up and to the right, against its length.


def _rank_indices(fit: Factorization, node: int) -> list[int]:
    return [index for index in linked_nodes(fit)[node][1] if index is not None]


def _symbol(fit: Factorization, node: int) -> str:
    return model_of(fit).notation.node_symbol(node, len(fit.factors))


class Diagram(QWidget):
    """Draws any model from its links: a box for each node, under the precisions that govern it."""

    def __init__(self) -> None:
        super().__init__()
        self._shown: tuple[Factorization, Report] | None = None
        self._ard = True
        self.lit: set[str] = set()
        self.setToolTip(
            "Each part is as wide as its rank; a dashed outline is its size at the start.\n"
            "A ring is cut open at λ₁, which is drawn at both ends."
        )
        self.setMinimumWidth(150)

    def show_model(self, fit: Factorization, report: Report, ard: bool) -> None:
        """Draw a fit, with what the report's update changed lit."""
        self._shown, self._ard = (fit, report), ard
        nodes = {_symbol(fit, node) for node in range(len(fit.nodes))}
        whole = report.update in ("gauge", "prune")
        self.lit = (
            nodes | set(_precisions(report))
            if whole
            else {model_of(fit).notation.update_symbol(report)} - {""}
        )
        self.update()

    def paintEvent(self, event: QPaintEvent | None) -> None:
        if not self._shown:
            return
        (fit, report), line = self._shown, self.fontMetrics().height()
        painter = QPainter(self)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.fillRect(self.rect(), self.palette().base())
        count, radius = len(fit.nodes), 0.75 * line
        step, top, bottom = self.width() / count, radius + 4, self.height() - radius - 4
        captions = [_caption(fit, report, node) for node in range(count)]
        if max(map(self.fontMetrics().horizontalAdvance, captions)) > step - 8:
            captions = [caption.replace(" ", "\n") for caption in captions]
        words = line * len(captions[0].splitlines())
        upper, lower = top + radius + 0.7 * line, bottom - radius - 0.5 * line - words
        cells = [QRectF(node * step + 6, upper, step - 12, lower - upper) for node in range(count)]
        symbols = _precisions(report) + ["β"] * (fit.core is not None)
        across = [(place + 0.5) * self.width() / len(symbols) for place in range(len(symbols))]
        if is_ring := model_of(fit).is_ring:
            symbols.append(symbols[0])
            across = [radius + 3, *(node * step for node in range(1, count)), self.width() - radius - 3]
        heads = [QPointF(x, top) for x in across]
        data, noise = QPointF(self.width() / 2, bottom), QPointF(self.width() / 2 + 5 * radius, bottom)
        painter.setPen(QPen(self.palette().placeholderText(), line / 16))
        for node, cell in enumerate(cells):
            peak = min(face.boundingRect().top() for face in self._faces(cell, node, report.starting_ranks))
            joined = [node, node + 1] if is_ring else _rank_indices(fit, node)
            for index in joined + [len(symbols) - 1] * (node == len(fit.factors)):
                painter.drawLine(QLineF(heads[index], QPointF(cell.center().x(), cell.bottom() + peak)))
            painter.drawLine(QLineF(QPointF(cell.center().x(), cell.bottom() + words), data))
        painter.drawLine(QLineF(noise, data))
        for node, cell in enumerate(cells):
            self._draw_node(painter, cell, node)
            self._draw_caption(painter, QRectF(node * step, lower + 1, step, words), captions[node])
        for symbol, centre in zip([*symbols, "Y", "τ"], [*heads, data, noise], strict=True):
            self._draw_circle(painter, centre, radius, symbol)

    def _fill(self, symbol: str, otherwise: QColor) -> QColor:
        return series_colour(1) if symbol in self.lit else otherwise

    def _draw_circle(self, painter: QPainter, centre: QPointF, radius: float, symbol: str) -> None:
        palette, fixed = self.palette(), not self._ard and symbol not in "Yτ"
        painter.setBrush(self._fill(symbol, (palette.mid() if symbol == "Y" else palette.base()).color()))
        painter.setPen(
            QPen(palette.text(), radius / 10, Qt.PenStyle.DotLine if fixed else Qt.PenStyle.SolidLine)
        )
        painter.drawEllipse(centre, radius, radius)
        painter.setFont(self.font())
        painter.setPen(QColor("black") if symbol in self.lit else palette.text().color())
        area = QRectF(centre.x() - radius, centre.y() - radius, 2 * radius, 2 * radius)
        painter.drawText(area, Qt.AlignmentFlag.AlignCenter, symbol)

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
            painter.setBrush(self._fill(symbol, series_colour(0)).darker(shade))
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


def _precisions(report: Report) -> list[str]:
    count = len(report.ranks)
    return [subscripted("λ", index if count > 1 else None) for index in range(count)]


def _cuboid(height: float, width: float, depth: float) -> list[QPolygonF]:
    """Return the front, top and right faces of a box whose lower left corner is at the origin."""
    up, across, back = QPointF(0, -height), QPointF(width, 0), QPointF(_DEPTH * depth, -_DEPTH * depth)
    faces = (QPointF(), across, up), (up, across, back), (across, back, up)
    return [QPolygonF([at, at + one, at + one + other, at + other]) for at, one, other in faces]
