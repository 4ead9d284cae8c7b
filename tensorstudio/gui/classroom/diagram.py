"""The model as a directed graph, with plates and hyperpriors, and with the part just changed lit."""

from dataclasses import dataclass

from PyQt6.QtCore import QLineF, QPointF, QRectF, Qt
from PyQt6.QtGui import QColor, QFont, QPainter, QPaintEvent, QPen, QPolygonF
from PyQt6.QtWidgets import QWidget

from tensorstudio.gui.widgets.theme import series_colour
from tensorstudio.teaching.graph import Graph, Variable

_SMALL = 0.8  # The type of plates and constants, against that of the variables.


@dataclass(frozen=True)
class _Place:
    centre: QPointF
    radius: float


class Diagram(QWidget):
    """Draws a `Graph`, a row under another."""

    def __init__(self) -> None:
        super().__init__()
        self.graph = Graph((), frozenset())
        self.setToolTip(
            "A circle is a random variable, and the shaded one is observed. A dot is a constant.\n"
            "An arrow leads to what depends on it. A plate repeats what it holds as often as it says."
        )
        self.setMinimumWidth(150)

    def show_graph(self, graph: Graph) -> None:
        """Draw this graph."""
        self.graph = graph
        self.setAccessibleDescription(
            "; ".join(
                f"{each.symbol} given {', '.join(each.parents)}" for each in graph.variables if each.parents
            )
        )
        self.update()

    def paintEvent(self, event: QPaintEvent | None) -> None:
        if not (variables := self.graph.variables):
            return
        painter = QPainter(self)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.fillRect(self.rect(), self.palette().base())
        step = self.width() / sum(each.row == 2 for each in variables)
        # The unit is a line of text, or less where four rows, or the widest row, would not fit.
        unit = min(self.fontMetrics().height(), self.height() / 10.5, step / 2.2)
        rows = (0.6 * unit, 0.26 * self.height(), 0.56 * self.height(), self.height() - 1.55 * unit)
        places = {
            each.key: _Place(
                QPointF(each.across * self.width(), rows[each.row]), unit * (0.16 if each.fixed else 0.7)
            )
            for each in variables
        }
        for each in variables:
            if each.plate:
                self._draw_plate(painter, each, places[each.key], unit, min(step - 5, 5.4 * unit))
        for each in variables:
            for parent in each.parents:
                self._draw_arrow(painter, places[parent], places[each.key], unit)
        for each in variables:
            self._draw_variable(painter, each, places[each.key], unit)

    def _set_type(self, painter: QPainter, height: float) -> None:
        font = QFont(self.font())
        font.setPointSizeF(font.pointSizeF() * height / self.fontMetrics().height())
        painter.setFont(font)

    def _draw_plate(
        self, painter: QPainter, each: Variable, place: _Place, unit: float, width: float
    ) -> None:
        area = QRectF(
            place.centre + QPointF(-width / 2, -0.88 * unit), place.centre + QPointF(width / 2, 1.4 * unit)
        )
        painter.setPen(QPen(self.palette().placeholderText(), 1))
        painter.setBrush(Qt.BrushStyle.NoBrush)
        painter.drawRoundedRect(area, 4, 4)
        self._set_type(painter, _SMALL * unit)
        fits = painter.fontMetrics().horizontalAdvance(each.plate) < width - 6
        # In the corner away from the arrows, which lead to its children.
        leans = sum(child.across - each.across for child in self.graph.variables if each.key in child.parents)
        side = Qt.AlignmentFlag.AlignLeft if leans > 0.01 else Qt.AlignmentFlag.AlignRight
        text = each.plate if fits else each.plate.partition("=")[2]
        painter.drawText(area.adjusted(3, 0, -3, 0), side | Qt.AlignmentFlag.AlignBottom, text)

    def _draw_arrow(self, painter: QPainter, start: _Place, end: _Place, unit: float) -> None:
        line = QLineF(start.centre, end.centre).unitVector()
        along, aside = QPointF(line.dx(), line.dy()), QPointF(-line.dy(), line.dx())
        tip = end.centre - along * end.radius
        neck, colour = tip - along * 0.36 * unit, self.palette().text().color()
        colour.setAlpha(170)
        painter.setPen(QPen(colour, unit / 16))
        painter.drawLine(QLineF(start.centre + along * start.radius, neck))
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(colour)
        painter.drawPolygon(QPolygonF([tip, neck + aside * 0.15 * unit, neck - aside * 0.15 * unit]))

    def _draw_variable(self, painter: QPainter, each: Variable, place: _Place, unit: float) -> None:
        palette, lit = self.palette(), each.symbol in self.graph.lit and not each.fixed
        fill = palette.text() if each.fixed else palette.mid() if each.observed else palette.base()
        painter.setBrush(series_colour(1) if lit else fill.color())
        painter.setPen(QPen(palette.text(), unit / 14))
        painter.drawEllipse(place.centre, place.radius, place.radius)
        painter.setPen(QColor("black") if lit else palette.text().color())
        self._set_type(painter, (_SMALL if each.fixed else 0.95) * unit)
        area = QRectF(0, 0, painter.fontMetrics().horizontalAdvance(each.symbol) + 4, unit)
        area.moveCenter(place.centre)
        if each.fixed and each.row == 3:
            area.translate(0, 0.75 * unit)
        elif each.fixed:
            area.moveLeft(place.centre.x() + 0.35 * unit)
            area.translate(0, -0.15 * unit)
        area.moveRight(min(area.right(), self.width()))
        painter.drawText(area, Qt.AlignmentFlag.AlignCenter, each.symbol)
