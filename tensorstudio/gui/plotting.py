"""The look that all plots share."""

import html

import pyqtgraph as pg
from PyQt6.QtCore import QEvent, Qt
from PyQt6.QtGui import QColor, QFont, QFontMetrics, QPalette, QPen
from PyQt6.QtWidgets import QApplication

from tensorstudio.gui.theme import is_theme_change, series_colour

pg.setConfigOptions(antialias=True, imageAxisOrder="row-major")


class Plot(pg.PlotWidget):
    """A titled plot with labelled axes, which follows the theme and can be enlarged for a projector."""

    def __init__(self, title: str, x_label: str, y_label: str) -> None:
        super().__init__(enableMenu=False)
        self.title, self.x_label, self.y_label = title, x_label, y_label
        self.presenting = False
        self.setMouseEnabled(False, False)
        self.hideButtons()
        for side in ("bottom", "left"):
            self.getAxis(side).enableAutoSIPrefix(False)
        self.getPlotItem().layout.setContentsMargins(2, 0, 10, 0)
        self.setMinimumSize(200, 100)
        self.setAccessibleName(title)
        self.restyle()

    def pen(self, colour: int | QColor, dashed: bool = False) -> QPen:
        """Return a pen in a series' colour, as thick as the room needs."""
        style = Qt.PenStyle.DashLine if dashed else Qt.PenStyle.SolidLine
        width = (1.2 if dashed else 2) * (2 if self.presenting else 1)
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
        self.getAxis("bottom").setHeight(2 * QFontMetrics(font).height() + 2)
        self._show_title()

    def changeEvent(self, event: QEvent | None) -> None:
        if is_theme_change(event) and "presenting" in vars(self):
            self.restyle()
        super().changeEvent(event)

    @property
    def _points(self) -> float:
        return QApplication.font().pointSizeF() * (1.5 if self.presenting else 1)

    def _show_title(self) -> None:
        item = self.getPlotItem()
        item.setTitle(
            html.escape(self.title), color=self.ink.name(), size=f"{self._points:.0f}pt", justify="left"
        )
        height = 2.3 * self._points
        item.titleLabel.setMaximumHeight(height)
        item.layout.setRowFixedHeight(0, height)
        # A long title must not push the axes out of view.
        item.titleLabel.updateMin = lambda: None
        item.titleLabel.setMinimumWidth(0)
        item.titleLabel._sizeHint = {}
