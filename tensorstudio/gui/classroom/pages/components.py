"""A gallery of components, in which the pruned ones stay as ghosts."""

from typing import Any

import numpy as np
from PyQt6.QtCore import QAbstractListModel, QModelIndex, QRect, QSize, Qt
from PyQt6.QtGui import QColor, QImage, QPainter, QPalette, QPixmap
from PyQt6.QtWidgets import QApplication, QComboBox, QListView

from tensorstudio.data.dataset import Array, Dataset
from tensorstudio.gui.classroom.pages.page import Page
from tensorstudio.gui.plots.curves import fan_colours
from tensorstudio.gui.state.shown import ShownRun
from tensorstudio.gui.viewer.shading import DIVERGING, colour_table
from tensorstudio.gui.widgets.actions import label
from tensorstudio.gui.widgets.layout import column, row
from tensorstudio.gui.widgets.theme import component_colour
from tensorstudio.models.factorization import model_of
from tensorstudio.teaching.insight import Component, components_at, traces

_SIDE, _LEAST_SIDE = 128, 42  # A thumbnail's side, in pixels; set by eye.
_FLOOR = -8  # The power of ten at which the plot of shares ends.
_MOST_THICK = 16  # More curves are drawn thin.


def thumbnail(component: Component, data: Dataset) -> Array | None:
    """Return the middle plane of a component as (y, x, 3) bytes, at its own contrast."""
    if not (component.seen and component.seen.fit):
        return None
    shape = component.seen.fit.shape
    plane = (1, 2) if data.kind == "video" else (0, 1)[: len(shape)]
    indices = [np.array([size // 2]) for size in shape]
    for axis in (*plane, len(shape) - 1) if data.has_colour else plane:
        indices[axis] = np.linspace(0, shape[axis] - 1, min(shape[axis], _SIDE)).round().astype(int)
    values = component.values(indices)
    assert values is not None
    values = values.reshape(len(indices[plane[0]]), -1, 3 if data.has_colour else 1)
    values = np.rot90(values) if data.kind == "volume" else values
    levels = (127.5 + 127.5 * values / (np.percentile(np.abs(values), 98) or 1)).clip(0, 255).astype(np.uint8)
    return np.ascontiguousarray(levels if data.has_colour else colour_table(DIVERGING).T[levels[..., 0]])


def _percent(share: float) -> str:
    return f"{share:.0%}" if share >= 0.0095 else f"{share:.1%}" if share >= 5e-4 else "≈ 0"


class Gallery(QAbstractListModel):
    """Draws a thumbnail only when the view asks for it."""

    def __init__(self, parent: Page) -> None:
        super().__init__(parent)
        self.components: list[Component] = []
        self.side = _SIDE
        self._page = parent
        self._data: Dataset | None = None
        self._pictures: dict[int, QPixmap] = {}

    def show_components(self, components: list[Component], data: Dataset, side: int) -> None:
        """Show these components, in thumbnails of this side."""
        if resized := (len(components), side) != (len(self.components), self.side):
            self.beginResetModel()
        self.components, self.side, self._data, self._pictures = components, side, data, {}
        if resized:
            self.endResetModel()
        else:
            self.dataChanged.emit(self.index(0), self.index(len(components) - 1))

    def rowCount(self, parent: QModelIndex = QModelIndex()) -> int:  # noqa: B008
        return len(self.components)

    def data(self, index: QModelIndex, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        component, roles = self.components[index.row()], Qt.ItemDataRole
        gone = component.pruned_at
        if role == roles.DisplayRole:
            return f"✕ at {gone}" if gone else _percent(component.share)
        if role == roles.ToolTipRole and gone:
            return f"Component {component.number + 1}, pruned in iteration {gone}. Click to rewind to it."
        if role == roles.ToolTipRole:
            return f"Component {component.number + 1} holds {component.share:.3g} of the energy."
        if role == roles.ForegroundRole and gone:
            return QApplication.palette().color(QPalette.ColorRole.PlaceholderText)
        if role == roles.DecorationRole:
            if component.number not in self._pictures:
                self._pictures[component.number] = self._picture(component)
            return self._pictures[component.number]
        return None

    def _picture(self, component: Component) -> QPixmap:
        assert self._data
        ratio = self._page.devicePixelRatioF()
        picture = QPixmap(QSize(self.side, self.side + 4) * ratio)
        picture.setDevicePixelRatio(ratio)
        picture.fill(Qt.GlobalColor.transparent)
        painter = QPainter(picture)
        painter.setOpacity(0.35 if component.pruned_at else 1)
        if (pixels := thumbnail(component, self._data)) is not None:
            height, width = pixels.shape[:2]
            image = QImage(pixels.tobytes(), width, height, 3 * width, QImage.Format.Format_RGB888).copy()
            image = image.convertToFormat(QImage.Format.Format_Grayscale8) if component.pruned_at else image
            painter.drawImage(QRect(0, 0, self.side, self.side), image)
        painter.fillRect(0, self.side, self.side, 4, component_colour(component.number, len(self.components)))
        painter.end()
        return picture


class ComponentsPage(Page):
    """Every component, with its share of the energy. Pruned ones stay as ghosts; click one to see it go."""

    def __init__(self, shown: ShownRun) -> None:
        super().__init__(shown)
        self.gallery, self.view, self.rank = Gallery(self), QListView(), QComboBox()
        self.view.setModel(self.gallery)
        self.view.setViewMode(QListView.ViewMode.IconMode)
        self.view.setMovement(QListView.Movement.Static)
        self.view.setResizeMode(QListView.ResizeMode.Adjust)
        self.view.setUniformItemSizes(True)
        self.view.setAccessibleName("Components")
        self.view.setToolTip(self.__doc__)
        self.view.setTextElideMode(Qt.TextElideMode.ElideNone)
        self.view.clicked.connect(self._choose)
        self.view.activated.connect(self._choose)
        self.rank.setToolTip("Whose components to show")
        self.rank.activated.connect(self.refresh)
        key = label("Each one's share of the energy, or when it was pruned", faint=True, clip=True)
        self.row.addLayout(column(None, row(None, self.rank, (key, 1)), self.view, spacing=2), 5)
        tip = "The less a component explains, the higher its λ, and the harder the next update shrinks it."
        self.shares = self.add_plot("Shares", "iteration", "share", tip, stretch=3)
        self.shares.getAxis("left").setTicks([[(0, "1"), (-3, "10⁻³"), (-6, "10⁻⁶")], []])

    def refresh(self) -> None:
        history, frame = self.now
        assert frame.fit
        word, count = model_of(frame.fit).notation.rank_word.title(), len(frame.report.ranks)
        if (self.rank.count(), self.rank.itemText(0)) != (count, f"{word} 1"):
            self.rank.clear()
            self.rank.addItems([f"{word} {index + 1}" for index in range(count)])
            self.rank.setCurrentIndex(int(np.argmax(frame.report.starting_ranks)))
        self.rank.setVisible(count > 1)
        components = components_at(history, frame, self.rank.currentIndex())
        self.gallery.show_components(components, history.damaged.source, self._fit_cells(len(components)))
        self._show_shares()

    def _fit_cells(self, count: int) -> int:
        """Make the thumbnails as large as lets them all be seen, within limits. Return their side."""
        self.row.activate()
        text = self.view.fontMetrics()
        margin, room = QSize(6, text.height() + 12), self.view.size() - QSize(24, 4)
        sides = (
            min(room.width() // -(-count // rows) - margin.width(), room.height() // rows - margin.height())
            for rows in (1, 2, 3)
        )
        side = min(max(_LEAST_SIDE, *sides), _SIDE)
        self.view.setGridSize(QSize(max(side, text.horizontalAdvance("✕ at 00") + 2), side) + margin)
        return side

    def _choose(self, index: QModelIndex) -> None:
        component = self.gallery.components[index.row()]
        if component.pruned_at:
            self.shown.seek_report(component.last)
        self._show_shares()

    def _show_shares(self) -> None:
        (history, frame), chart, count = self.now, self.shares, len(self.gallery.components)
        reports = [report for report in history.block_reports(frame) if not report.update]
        at = np.array([report.iteration for report in reports or [frame.report]], float)
        shares = traces(reports or [frame.report], "strengths", self.rank.currentIndex())
        chosen = [index.row() for index in self.view.selectedIndexes() if index.row() < len(shares)]
        chart.begin(f"Shares  component {chosen[0] + 1}" if chosen else "Shares")
        chart.exact |= {f"component {number}": (at, each) for number, each in enumerate(shares, 1)}
        logs, colours = np.log10(shares + 1e-30).clip(_FLOOR - 1), fan_colours(count)[: len(shares)]
        strong = [QColor(colours[number]) for number in chosen]
        for colour in colours if chosen else ():
            colour.setAlpha(45)
        chart.fan(at, logs, colours, 1 if count <= _MOST_THICK else 0.5)
        chart.fan(at, logs[chosen], strong)
        chart.span_iterations(frame.report.iteration)
        chart.setYRange(_FLOOR, 0.2, padding=0.02)
