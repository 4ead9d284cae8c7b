"""The one kind of plot: its look, its named curves, and its export."""

import html
import math
import re
from collections.abc import Sequence
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np
import pyqtgraph as pg
from numpy.typing import ArrayLike
from PyQt6 import QtGui
from PyQt6.QtCore import QEvent, Qt
from PyQt6.QtGui import QColor, QFont, QFontMetrics, QPainter, QPalette, QPen
from PyQt6.QtWidgets import QApplication, QGraphicsPathItem, QGraphicsTextItem, QMenu

from tensorstudio.comparing.tables import Column, Table
from tensorstudio.data.dataset import Array
from tensorstudio.gui.plots.export import FILTERS, save_plot
from tensorstudio.gui.widgets.dialogs import choose_destination
from tensorstudio.gui.widgets.theme import is_theme_change, series_colour

pg.setConfigOptions(antialias=True, imageAxisOrder="row-major")

LEAST_SPAN = 10  # Iterations on an axis, so that the first steps do not rescale it.
_MOST_POINTS = 300  # About a plot's width in pixels. More are slow to draw, and no clearer.
_MOST_FAN_POINTS = 6000  # Of all the curves of a fan: more cannot be redrawn live.
_SUPERSCRIPTS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")


def settled_range(values: Sequence[float]) -> tuple[float, float]:
    """Return a range in which the first few values of a climb do not flatten the rest."""
    later = values[min(len(values) // 4, 8) :]
    margin = 0.25 * (max(later) - min(later))
    if margin <= 1e-6 * abs(later[0]):  # All but rounding is over.
        room = 0.02 * abs(later[0]) or 1
        return later[0] - room, later[0] + room
    return max(min(values), min(later) - margin), max(later)


class Plot(pg.PlotWidget):
    """A titled plot with labelled axes, which follows the theme and can be enlarged for a projector."""

    def __init__(self, title: str, x_label: str, y_label: str, tip: str = "") -> None:
        super().__init__(enableMenu=False, axisItems={"left": _Axis("left")})
        self.title, self.x_label, self.y_label = title, x_label, y_label
        self.presenting, self._x_labelled = False, True
        self.legend: dict[str, QColor] = {}  # It follows the title, where it hides no curve.
        # Named x and y values for CSV, where what is drawn is thinned, rescaled or not a curve.
        self.exact: dict[str, tuple[ArrayLike, ArrayLike]] = {}
        self.curves: dict[str, pg.PlotDataItem] = {}  # Kept between redraws, since making one is slow.
        self._fans: list[pg.PlotCurveItem] = []  # Likewise.
        self._fans_used = 0
        self._bars: pg.BarGraphItem | None = None
        self.setToolTip(tip)
        self.setMouseEnabled(False, False)
        self.hideButtons()
        for side in ("bottom", "left"):
            self.getAxis(side).enableAutoSIPrefix(False)
        # Outside the layout, so that a long title cannot push the axes out of view.
        self._heading = QGraphicsTextItem(self.getPlotItem())
        self.getPlotItem().widthChanged.connect(self._show_title)  # A long one wraps.
        self.setMinimumSize(200, 100)
        self.setAccessibleName(title)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)  # For the Menu key, which exports it.
        self.restyle()

    @property
    def name(self) -> str:
        """The title without its present values, which follow two spaces."""
        return self.title.partition("  ")[0]

    def begin(self, title: str = "") -> None:
        """Empty the plot, to draw it afresh, under another title if one is given."""
        for item in list(self.getPlotItem().items):
            if item in self.curves.values() or item in self._fans:
                item.clear()
            elif self._bars and item is self._bars:
                self._bars.hide()
            else:
                self.removeItem(item)
        self._fans_used = 0
        self.exact.clear()
        self.set_legend({})
        self.set_title(title or self.title)

    def line(
        self, name: str, x: ArrayLike, y: ArrayLike, colour: int | QColor, dashed: bool = False, **style: Any
    ) -> None:
        """Draw a named curve, over any bars. One point alone is a dot. `style` is as for a PlotDataItem."""
        if name not in self.curves:
            self.curves[name] = self.plot()
            self.curves[name].setZValue(1)
        self.exact[name] = x, y
        points, pen = np.array([x, y], float), self.pen(colour, dashed)
        last, step = points.shape[1] - 1, 1 + points.shape[1] // _MOST_POINTS
        dot = {
            "symbol": None if last else "o",
            "symbolSize": 5,
            "symbolPen": None,
            "symbolBrush": pen.color(),
        }
        self.curves[name].setData(*points[:, last % step :: step], **{"pen": pen} | dot | style)

    def level(self, name: str, value: float, last: float, colour: int | QColor) -> None:
        """Draw a dashed level across the iterations up to `last`."""
        self.line(name, [0, max(LEAST_SPAN, last)], [value] * 2, colour, dashed=True)

    def fan(self, x: Array, rows: Array, colours: Sequence[QColor], width: float = 1) -> None:
        """Draw a curve for each row, broken where it is NaN. Those of one colour are one item, for speed."""
        step = 1 + len(x) * len(rows) // _MOST_FAN_POINTS
        kept = np.arange((len(x) - 1) % step, len(x), step)
        for rgba in dict.fromkeys(colour.rgba() for colour in colours):
            alike = rows[[colour.rgba() == rgba for colour in colours]][:, kept]
            ys = np.pad(alike, ((0, 0), (0, 1)), constant_values=np.nan)
            pen = self.pen(QColor.fromRgba(rgba))
            pen.setWidthF(pen.widthF() * width)
            xs = np.tile(np.append(x[kept], np.nan), len(ys))
            if self._fans_used == len(self._fans):
                self._fans.append(pg.PlotCurveItem())
                self.addItem(self._fans[-1], ignoreBounds=True)
            self._fans[self._fans_used].setData(xs, ys.ravel(), pen=pen, connect="finite")
            self._fans_used += 1

    def band(self, x: Array, low: Array, high: Array, colour: QColor) -> None:
        """Shade between two curves."""
        shade = QColor(colour)
        shade.setAlpha(70)
        outline = QGraphicsPathItem(pg.arrayToQPath(np.r_[x, x[::-1]], np.r_[low, high[::-1]]))
        outline.setPen(pg.mkPen(None))
        outline.setBrush(shade)
        self.addItem(outline)

    def bars(self, x: ArrayLike, heights: ArrayLike, colours: list[QColor], **shape: float) -> None:
        """Draw the plot's one set of bars. `shape` is as for a BarGraphItem."""
        if self._bars is None:
            self._bars = pg.BarGraphItem(x=[0], height=[0], width=1, pen=pg.mkPen(None))
            self.addItem(self._bars)
        self._bars.setOpts(x=x, height=heights, brushes=colours, **shape)
        self._bars.show()

    def tag(
        self, text: str, x: float, y: float, colour: QColor, anchor: tuple[float, float] = (1, 1)
    ) -> None:
        """Name a line where it runs, which reads better from afar than a legend."""
        item = pg.TextItem(text, colour, anchor=anchor)
        item.setFont(self.getAxis("left").style["tickFont"])
        item.setPos(x, y)
        self.addItem(item, ignoreBounds=True)

    def export(self) -> None:
        """Ask for a file, and save the plot in it."""
        stem = "-".join(re.findall(r"\w+", self.name.lower())) or "plot"
        if path := choose_destination(self, "Export plot", stem, FILTERS):
            self.save(path)

    def save(self, path: Path) -> None:
        """Save the plot as SVG or PNG, or its values as CSV."""
        drawn = enumerate(self.getPlotItem().listDataItems(), 1)
        series = self.exact or {item.name() or f"series {number}": item.getData() for number, item in drawn}
        keys = "series", self.x_label or "x", self.y_label or "y"
        rows = [
            dict(zip(keys, (name, *point), strict=True))
            for name, (x, y) in series.items()
            if x is not None
            # A histogram has an edge more than it has bars.
            for point in zip(np.asarray(x).tolist(), np.asarray(y).tolist(), strict=False)
            if not math.isnan(point[1])  # A curve has no point where it is broken by NaN.
        ]
        save_plot(path, self, self.name, Table([Column(key, key) for key in keys], rows))

    def pen(self, colour: int | QColor, dashed: bool = False) -> QPen:
        """Return a pen in a series' colour, as thick as the room needs."""
        style = Qt.PenStyle.DashLine if dashed else Qt.PenStyle.SolidLine
        width = (1.2 if dashed else 2) * (2 if self.presenting else 1)
        width *= self.devicePixelRatioF()  # Such a pen is measured in the screen's own pixels.
        return pg.mkPen(
            series_colour(colour) if isinstance(colour, int) else colour, width=width, style=style
        )

    @property
    def ink(self) -> QColor:
        """The theme's colour for text."""
        return QApplication.palette().color(QPalette.ColorRole.Text)

    @property
    def faint_ink(self) -> QColor:
        """The theme's colour for what matters less."""
        return QApplication.palette().color(QPalette.ColorRole.PlaceholderText)

    def set_title(self, title: str) -> None:
        """Change the title. What follows two spaces is set plainly."""
        if title != self.title:
            self.title = title
            self._show_title()

    def set_legend(self, legend: dict[str, QColor]) -> None:
        """Name the lines, each by its colour."""
        if legend != self.legend:
            self.legend = legend
            self._show_title()

    def span_powers(self, low: float, high: float) -> None:
        """Span a y axis on which logarithms to base 10 are drawn, and label it with the values themselves."""
        digits = (1, 2, 5) if high - low < 1.3 else (1, 3) if high - low < 2.2 else (1,)
        powers = range(math.floor(low), math.ceil(high) + 1, 1 + int(high - low) // 5)
        values = [digit * 10.0**power for power in powers for digit in digits]
        self.getAxis("left").setTicks([[(math.log10(value), _short(value)) for value in values], []])
        self.setYRange(low, high, padding=0.06)

    def set_x_label(self, text: str) -> None:
        """Change the name of the x axis."""
        if text != self.x_label:
            self.x_label = text
            self.restyle()

    def show_x_label(self, shown: bool) -> None:
        """Show the name of the x axis, or leave it to a plot below."""
        if shown != self._x_labelled:
            self._x_labelled = shown
            self.restyle()

    def span_x(self, last: float, first: float = 0) -> None:
        """Span an x axis that counts something, with a few ticks at round whole numbers."""
        steps = (digit * 10**power for power in count() for digit in (1, 2, 5))
        self.getAxis("bottom").setTickSpacing(
            levels=[(next(step for step in steps if last - first <= 7 * step), 0)]
        )
        self.setXRange(first, last, padding=0.04)

    def span_iterations(self, last: float) -> None:
        """Span the iterations up to `last`."""
        self.span_x(max(LEAST_SPAN, last))

    def set_presenting(self, presenting: bool) -> None:
        """Use large type and thick lines, or stop."""
        if presenting != self.presenting:
            self.presenting = presenting
            self.restyle()

    def restyle(self) -> None:
        """Take up the theme's colours and the size of type."""
        self.setBackground(QApplication.palette().color(QPalette.ColorRole.Base))
        font = QFont(QApplication.font())
        font.setPointSizeF(self._points - 1.5)
        style = {"color": self.faint_ink.name(), "font-size": f"{font.pointSizeF():.0f}pt"}
        for side, text in (("bottom", self.x_label), ("left", self.y_label)):
            axis = self.getAxis(side)
            axis.setStyle(tickFont=font, maxTickLevel=1, maxTextLevel=1, tickLength=3)
            axis.setPen(QApplication.palette().color(QPalette.ColorRole.Mid))
            axis.setTextPen(self.faint_ink)
            axis.setLabel(html.escape(text), **style)
        self.getAxis("bottom").showLabel(self._x_labelled)
        self.getAxis("bottom").setHeight((2 if self._x_labelled else 1) * QFontMetrics(font).height() + 7)
        self._show_title()

    def contextMenuEvent(self, event: QtGui.QContextMenuEvent) -> None:
        menu = QMenu(self)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        menu.addAction("Export as SVG, PNG or CSV…", self.export)
        menu.popup(event.globalPos())

    def paintEvent(self, event: QtGui.QPaintEvent) -> None:
        super().paintEvent(event)
        if self.hasFocus():
            with QPainter(self.viewport()) as painter:
                painter.setPen(QPen(QApplication.palette().highlight(), 4))
                painter.drawRect(self.viewport().rect())

    def focusInEvent(self, event: QtGui.QFocusEvent) -> None:
        self.viewport().update()

    focusOutEvent = focusInEvent

    def changeEvent(self, event: QEvent | None) -> None:
        if is_theme_change(event) and "_heading" in vars(self):
            self.restyle()
        super().changeEvent(event)

    @property
    def _points(self) -> float:
        return QApplication.font().pointSizeF() * (1.5 if self.presenting else 1)

    def _show_title(self) -> None:
        """Set the name in bold, and what follows two spaces plainly."""
        name, _, figures = map(html.escape, self.title.partition("  "))
        keys = (
            f'<span style="color: {colour.name()}">━</span>&nbsp;{html.escape(text).replace(" ", "&nbsp;")}'
            for text, colour in self.legend.items()
        )
        figures = "  ".join(filter(None, (figures, *keys)))
        self._heading.setTextWidth(self.getPlotItem().size().width())
        style = f"white-space: pre-wrap; color: {self.ink.name()}; font-size: {self._points - 0.5:.1f}pt"
        self._heading.setHtml(f'<span style="{style}"><b>{name}</b>  {figures}</span>')
        self.getPlotItem().layout.setContentsMargins(2, self._heading.boundingRect().height() + 2, 10, 0)


def _short(value: float) -> str:
    if 1e-3 < value < 1e4:
        return f"{value:g}"
    digit, power = f"{value:.0e}".split("e")
    return f"{digit}·10".removeprefix("1·") + str(int(power)).translate(_SUPERSCRIPTS)


class _Axis(pg.AxisItem):
    """Writes long numbers short, to leave room for the curve."""

    def _updateMaxTextSize(self, width: int) -> None:
        """Keep room for most numbers, so that stacked plots line up and do not shift as they run."""
        least = QFontMetrics(self.style["tickFont"] or self.font()).horizontalAdvance("0.0005")
        self.textWidth = 0  # Or it would not shrink by less than ten pixels.
        super()._updateMaxTextSize(max(width, least))

    def tickStrings(self, values: list[float], scale: float, spacing: float) -> list[str]:
        largest = max(map(abs, values), default=0)
        for unit, letter in ((1e6, "M"), (1e3, "k")):
            if 10 * unit <= largest < 1e4 * unit and spacing >= unit / 10:
                return [f"{value / unit:g}{letter}" if value else "0" for value in values]
        return super().tickStrings(values, scale, spacing)
