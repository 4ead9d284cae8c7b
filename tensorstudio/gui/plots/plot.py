"""The look that all plots share."""

import html
from itertools import count

import pyqtgraph as pg
from numpy.typing import ArrayLike
from PyQt6.QtCore import QEvent, Qt
from PyQt6.QtGui import (
    QColor,
    QContextMenuEvent,
    QFocusEvent,
    QFont,
    QFontMetrics,
    QPainter,
    QPaintEvent,
    QPalette,
    QPen,
)
from PyQt6.QtWidgets import QApplication, QGraphicsTextItem

from tensorstudio.gui.widgets.theme import is_theme_change, series_colour

pg.setConfigOptions(antialias=True, imageAxisOrder="row-major")


class Plot(pg.PlotWidget):
    """A titled plot with labelled axes, which follows the theme and can be enlarged for a projector."""

    def __init__(self, title: str, x_label: str, y_label: str) -> None:
        super().__init__(enableMenu=False, axisItems={"left": _Axis("left")})
        self.title, self.x_label, self.y_label = title, x_label, y_label
        self.presenting = False
        # Named x and y values for CSV, where what is drawn is thinned, rescaled or not a curve.
        self.exact: dict[str, tuple[ArrayLike, ArrayLike]] = {}
        self.setMouseEnabled(False, False)
        self.hideButtons()
        for side in ("bottom", "left"):
            self.getAxis(side).enableAutoSIPrefix(False)
        # Outside the layout, so that a long title cannot push the axes out of view.
        self._heading = QGraphicsTextItem(self.getPlotItem())
        self.setMinimumSize(200, 100)
        self.setAccessibleName(title)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)  # For the Menu key, which exports it.
        self.restyle()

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
        return QApplication.palette().color(QPalette.ColorRole.Text)

    @property
    def faint_ink(self) -> QColor:
        return QApplication.palette().color(QPalette.ColorRole.PlaceholderText)

    def set_title(self, title: str) -> None:
        if title != self.title:
            self.title = title
            self._show_title()

    def set_x_label(self, text: str) -> None:
        if text != self.x_label:
            self.x_label = text
            self.restyle()

    def span_x(self, last: float, first: float = 0) -> None:
        """Span an x axis that counts something, with a few ticks at round whole numbers."""
        steps = (digit * 10**power for power in count() for digit in (1, 2, 5))
        self.getAxis("bottom").setTickSpacing(levels=[(next(step for step in steps if last <= 7 * step), 0)])
        self.setXRange(first, last, padding=0.04)

    def set_presenting(self, presenting: bool) -> None:
        self.presenting = presenting
        self.restyle()

    def restyle(self) -> None:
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
        self.getAxis("bottom").setHeight(2 * QFontMetrics(font).height() + 7)
        self._show_title()

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        from tensorstudio.gui.plots.export import pop_up_export

        pop_up_export(self, event.globalPos())

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        if self.hasFocus():
            with QPainter(self.viewport()) as painter:
                painter.setPen(QPen(QApplication.palette().highlight(), 4))
                painter.drawRect(self.viewport().rect())

    def focusInEvent(self, event: QFocusEvent) -> None:
        self.viewport().update()

    focusOutEvent = focusInEvent

    def changeEvent(self, event: QEvent | None) -> None:
        if is_theme_change(event) and "presenting" in vars(self):
            self.restyle()
        super().changeEvent(event)

    @property
    def _points(self) -> float:
        return QApplication.font().pointSizeF() * (1.5 if self.presenting else 1)

    def _show_title(self) -> None:
        """Set the name in bold, and what follows two spaces plainly."""
        name, _, figures = map(html.escape, self.title.partition("  "))
        style = f"white-space: pre; color: {self.ink.name()}; font-size: {self._points - 0.5:.1f}pt"
        self._heading.setHtml(f'<span style="{style}"><b>{name}</b>  {figures}</span>')
        self.getPlotItem().layout.setContentsMargins(2, self._heading.boundingRect().height() + 2, 10, 0)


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
            if not self.logMode and 10 * unit <= largest < 1e4 * unit and spacing >= unit / 10:
                return [f"{value / unit:g}{letter}" if value else "0" for value in values]
        return super().tickStrings(values, scale, spacing)
