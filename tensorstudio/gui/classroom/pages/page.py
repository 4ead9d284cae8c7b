"""What the inspector's pages share."""

from collections.abc import Sequence

import numpy as np
import pyqtgraph as pg
from PyQt6.QtCore import pyqtSignal
from PyQt6.QtGui import QColor
from PyQt6.QtWidgets import QHBoxLayout, QWidget

from tensorstudio.data.dataset import Array
from tensorstudio.gui.plots.plot import Plot
from tensorstudio.gui.state.shown import Playhead
from tensorstudio.gui.studio import Studio
from tensorstudio.methods.table import Ability, Method
from tensorstudio.teaching.history import Frame, History

LEAST_SPAN = 10  # Iterations on an axis, so that the first steps do not rescale it.


class Page(QWidget):
    """A row of views. `refresh` is called only while the page is on show and lacks nothing."""

    found = pyqtSignal()

    def __init__(self, studio: Studio, playhead: Playhead) -> None:
        super().__init__()
        self.studio, self.playhead = studio, playhead
        self.presenting = False
        self.row = QHBoxLayout(self)
        self.row.setContentsMargins(0, 2, 0, 0)
        self.row.setSpacing(6)

    @staticmethod
    def suits(method: Method) -> bool:
        return method.can(Ability.FACTORS)

    @staticmethod
    def lack(studio: Studio, playhead: Playhead) -> str:
        """Say what to do before there is anything to show."""
        return "" if playhead.frame else "Press Update to make the first update, or Run to go to the end."

    @property
    def now(self) -> tuple[History, Frame]:
        assert self.playhead.history and self.playhead.frame
        return self.playhead.history, self.playhead.frame

    def refresh(self) -> None:
        raise NotImplementedError

    def leave(self) -> None:
        """Take back whatever the page has put on the viewer, and abandon its work."""

    def set_presenting(self, presenting: bool) -> None:
        if presenting != self.presenting:
            self.presenting = presenting
            for plot in self.findChildren(Plot):
                plot.set_presenting(presenting)

    def add_chart(self, title: str, x_label: str, y_label: str, tip: str, stretch: int = 1) -> "Chart":
        chart = Chart(title, x_label, y_label)
        chart.setToolTip(tip)
        chart.set_presenting(self.presenting)
        self.row.addWidget(chart, stretch)
        return chart


class Chart(Plot):
    """A plot that is drawn afresh each time."""

    def __init__(self, title: str, x_label: str, y_label: str) -> None:
        super().__init__(title, x_label, y_label)
        self.setMinimumSize(60, 80)

    def begin(self, title: str) -> None:
        self.getPlotItem().clear()
        self.exact.clear()
        self.set_title(title)

    def span_iterations(self, last: float) -> None:
        self.span_x(max(LEAST_SPAN, last))

    def line(
        self,
        name: str,
        x: Sequence[float] | Array,
        y: Sequence[float] | Array,
        colour: int | QColor,
        dashed: bool = False,
    ) -> pg.PlotCurveItem:
        pen = self.pen(colour, dashed)
        curve = pg.PlotCurveItem(np.asarray(x, float), np.asarray(y, float), pen=pen, name=name)
        self.addItem(curve)
        if len(x) == 1:
            self.addItem(pg.ScatterPlotItem(x, y, size=3 * pen.widthF(), pen=None, brush=pen.color()))
        self.exact[name] = x, y
        return curve

    def tag(
        self, text: str, x: float, y: float, colour: QColor, anchor: tuple[float, float] = (1, 1)
    ) -> None:
        """Name a line where it runs, which reads better from afar than a legend."""
        item = pg.TextItem(text, colour, anchor=anchor)
        item.setFont(self.getAxis("left").style["tickFont"])
        item.setPos(x, y)
        self.addItem(item, ignoreBounds=True)
