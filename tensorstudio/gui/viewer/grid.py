"""Captioned pictures of the same data, with one zoom, one slice and one set of levels."""

import math
from dataclasses import replace

from PyQt6.QtCore import QRectF, QSize, Qt
from PyQt6.QtGui import QImage, QPainter, QResizeEvent
from PyQt6.QtWidgets import QGridLayout, QWidget

from tensorstudio.data.dataset import Array, Dataset
from tensorstudio.gui.viewer.camera import Camera
from tensorstudio.gui.viewer.commands import zoom_actions
from tensorstudio.gui.viewer.content import SAMPLE, natural_look, sample
from tensorstudio.gui.viewer.lettering import LetteredPane
from tensorstudio.gui.viewer.navigation import Navigator
from tensorstudio.gui.viewer.shading import Layer, Picture
from tensorstudio.gui.viewer.sliders import Sliders
from tensorstudio.gui.viewer.stage import Cells, fill_grid, scale_in_grid
from tensorstudio.gui.widgets.layout import column
from tensorstudio.methods.problem import around_scan

_GUTTER = 6
_FIGURE_DETAIL = 2  # A figure's pixels to one point of the screen.


class Grid(QWidget):
    """Any number of linked panes, in as many columns as show them largest."""

    def __init__(self) -> None:
        super().__init__()
        self.camera = Camera(self)
        self.panes: list[LetteredPane] = []
        self.sliders = Sliders(self.camera)
        self._navigator = Navigator(self.camera, self)
        self._navigator.double_clicked.connect(self.camera.fit)
        self._columns = 1
        self._cells = QGridLayout()
        self._cells.setSpacing(_GUTTER)
        column(self, (self._cells, 1), self.sliders)
        self.sliders.hide()
        zoom_actions(self, self.camera, self._zoom)

    def show_pictures(self, data: Dataset, pictures: list[tuple[str, Array]]) -> None:
        """Show arrays shaped like `data`, at its levels. NaN is shown as a gap."""
        self.camera.set_data(data)
        for pane in self.panes[len(pictures) :]:
            self._cells.removeWidget(pane)
            pane.hide()
            pane.deleteLater()
        self.panes = self.panes[: len(pictures)] + [self._new_pane() for _ in pictures[len(self.panes) :]]
        look = natural_look(data)
        for pane, (caption, values) in zip(self.panes, pictures, strict=True):
            layer = Layer(caption, values, outside=around_scan(data))
            beyond = 0 if layer.outside is None else float(layer.outside.mean())
            share = 1 - beyond - sample(layer).size / min(values.size, SAMPLE)
            pane.show_pictures(Picture(caption, layer, replace(look, gap_share=share)))
        self._arrange()

    def figure(self) -> QImage:
        """Return the pictures as they are on screen, closed up, with black captions on white."""
        if not self.panes:
            return QImage()
        caption = self.panes[0].line_height
        frame = self.panes[0].frame
        cell = QSize(round(frame.width()) + _GUTTER, round(frame.height()) + caption + _GUTTER)
        size = QSize(cell.width() * self._columns, cell.height() * math.ceil(len(self.panes) / self._columns))
        image = QImage((size + QSize(_GUTTER, 0)) * _FIGURE_DETAIL, QImage.Format.Format_RGB32)
        image.fill(Qt.GlobalColor.white)
        with QPainter(image) as painter:
            for number, pane in enumerate(self.panes):
                row, column = divmod(number, self._columns)
                painter.resetTransform()
                painter.scale(_FIGURE_DETAIL, _FIGURE_DETAIL)
                painter.translate(column * cell.width() + _GUTTER, row * cell.height())
                pane.draw_figure_caption(painter, QRectF(0, 0, frame.width(), caption))
                painter.translate(-pane.frame.left(), caption - pane.frame.top())
                pane.draw(painter, for_print=True)
        return image

    def resizeEvent(self, event: QResizeEvent | None) -> None:
        self._arrange()

    def _zoom(self, factor: float) -> None:
        if self.panes:
            self.panes[0].zoom_by(factor)

    def _new_pane(self) -> LetteredPane:
        pane = LetteredPane(self.camera, self)
        pane.installEventFilter(self._navigator)
        return pane

    def _arrange(self) -> None:
        def scale(columns: int) -> float:
            return scale_in_grid(self, self.camera, columns, math.ceil(len(self.panes) / columns))

        self._columns = max(range(1, len(self.panes) + 1), key=scale, default=1)
        cells: Cells = {pane: (*divmod(n, self._columns), 1, 1) for n, pane in enumerate(self.panes)}
        fill_grid(self._cells, cells, self.panes)
