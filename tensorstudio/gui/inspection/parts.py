"""Widgets that the tabs share."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from PyQt6.QtCore import QEvent, QModelIndex, QSize, Qt, pyqtSignal
from PyQt6.QtGui import QAction, QDragMoveEvent, QDropEvent, QKeyEvent, QPainter, QPaintEvent, QPalette
from PyQt6.QtWidgets import (
    QApplication,
    QHeaderView,
    QSizePolicy,
    QStyle,
    QStyledItemDelegate,
    QStyleOptionTab,
    QStyleOptionViewItem,
    QStylePainter,
    QTabBar,
    QToolButton,
    QTreeWidget,
    QTreeWidgetItem,
    QWidget,
)

from tensorstudio.data.dataset import Array
from tensorstudio.gui.plots.plot import Plot
from tensorstudio.gui.widgets import theme
from tensorstudio.gui.widgets.actions import Groups, menu, tipped, tool_button

MARGINS = 0, 6, 0, 0
_SIDE_COLOURS = 7, 0  # Of the input and the result, as in the time course under the panes.


class TickedCells(QStyledItemDelegate):
    """Outlines a check box so that it can be seen: Fusion darkens the window's colour, even a dark one."""

    def initStyleOption(self, option: QStyleOptionViewItem | None, index: QModelIndex) -> None:
        super().initStyleOption(option, index)
        if option:
            option.palette.setBrush(QPalette.ColorRole.Window, QApplication.palette("QCheckBox").window())


class Listing(QTreeWidget):
    """A list with columns, which says what to do while it is empty.

    Del asks to remove what is chosen. If `dropped` is connected, it takes files.
    """

    removal_asked = pyqtSignal()
    dropped = pyqtSignal(Path)

    def __init__(self, name: str, columns: Sequence[str], when_empty: str) -> None:
        super().__init__()
        self._when_empty = when_empty
        self.setAccessibleName(name)
        self.setHeaderLabels(columns)
        self.setItemDelegate(TickedCells(self))
        self.setRootIsDecorated(False)
        self.setAllColumnsShowFocus(True)
        self.setTextElideMode(Qt.TextElideMode.ElideMiddle)  # Names often differ in their ends alone.
        self.setAcceptDrops(True)
        self.setMinimumHeight(70)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        heads = self.header()
        assert heads
        heads.setStretchLastSection(False)
        heads.setSectionsMovable(False)
        heads.setMinimumSectionSize(30)
        heads.setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        heads.setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)

    @property
    def row(self) -> int:
        """The number of the chosen row, or -1."""
        rows, current = self.chosen_rows, self.currentIndex().row()
        return current if current in rows else max(rows, default=-1)

    @property
    def chosen_rows(self) -> list[int]:
        """The numbers of all the chosen rows."""
        return sorted(map(self.indexOfTopLevelItem, self.selectedItems()))

    def rows(self, count: int) -> list[QTreeWidgetItem]:
        """Return so many rows, keeping those that there are."""
        while self.topLevelItemCount() > count:
            self.takeTopLevelItem(self.topLevelItemCount() - 1)
        self.addTopLevelItems([QTreeWidgetItem() for _ in range(count - self.topLevelItemCount())])
        return [item for item in map(self.topLevelItem, range(count)) if item]

    def choose(self, row: int) -> None:
        """Choose one row, or with -1 none."""
        self.clearSelection()
        if item := self.topLevelItem(row):
            self.setCurrentItem(item)
            item.setSelected(True)

    def event(self, event: QEvent | None) -> bool:
        if isinstance(event, QKeyEvent) and event.key() == Qt.Key.Key_Delete:  # Elsewhere it clears the mask.
            if event.type() == QEvent.Type.KeyPress:
                self.removal_asked.emit()
            event.accept()
            return True
        return super().event(event)

    def dragEnterEvent(self, event: QDragMoveEvent | None) -> None:
        if event:
            event.setDropAction(Qt.DropAction.CopyAction)
            event.setAccepted(bool(self.receivers(self.dropped) and _files(event)))

    dragMoveEvent = dragEnterEvent

    def dropEvent(self, event: QDropEvent | None) -> None:
        if event:
            event.setDropAction(Qt.DropAction.CopyAction)
            event.accept()
            for path in _files(event):
                self.dropped.emit(path)

    def paintEvent(self, event: QPaintEvent | None) -> None:
        super().paintEvent(event)
        if not self.topLevelItemCount() and (area := self.viewport()):
            with QPainter(area) as painter:
                painter.setPen(self.palette().placeholderText().color())
                flags = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap
                painter.drawText(area.rect().adjusted(12, 0, -12, 0), flags, self._when_empty)


def _files(event: QDropEvent) -> list[Path]:
    offer = event.mimeData()
    return [Path(url.toLocalFile()) for url in offer.urls() if url.isLocalFile()] if offer else []


class SnugTabBar(QTabBar):
    """Tabs with little room around their titles, so that five fit a sidebar."""

    def tabSizeHint(self, index: int) -> QSize:
        return QSize(
            self.fontMetrics().horizontalAdvance(self.tabText(index)) + 10,
            super().tabSizeHint(index).height(),
        )

    def minimumTabSizeHint(self, index: int) -> QSize:
        return self.tabSizeHint(index)

    def paintEvent(self, event: QPaintEvent | None) -> None:
        """Draw the titles apart from the tabs, since the style would clip them to its own margins."""
        with QStylePainter(self) as painter:
            for index in range(self.count()):
                self.initStyleOption(option := QStyleOptionTab(), index)
                option.text = ""
                painter.drawControl(QStyle.ControlElement.CE_TabBarTab, option)
                painter.drawText(self.tabRect(index), Qt.AlignmentFlag.AlignCenter, self.tabText(index))


class SidesPlot(Plot):
    """A plot of the input and the result, with a key to them."""

    def __init__(self, title: str) -> None:
        super().__init__(title, "", "", "Right-click to export it")
        self.setFixedHeight(150)

    def show_sides(
        self, title: str, x_label: str, y_label: str, curves: Mapping[str, Sequence[Array]]
    ) -> None:
        """Draw a named curve for each side. It breaks where it is NaN."""
        self.begin(title)
        legend = {}
        if (x_label, y_label) != (self.x_label, self.y_label):
            self.x_label, self.y_label = x_label, y_label
            self.restyle()
        for (name, (x, y)), colour in zip(curves.items(), _SIDE_COLOURS, strict=False):
            if np.isfinite(y).any():
                self.line(name, x, y, colour, connect="finite")
                self.curves[name].setData(x, y)  # In full, since thinning could drop a peak.
                legend[name] = theme.series_colour(colour)
        self.set_legend(legend if len(curves) > 1 else {})


def text_button(action: QAction) -> QToolButton:
    """Make a button with an action's icon and short name."""
    button = tool_button(action, flat=False)
    button.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
    return button


def menu_button(parent: QWidget, text: str, icon: str, tip: str, groups: Groups) -> QToolButton:
    """Make a button that opens a menu."""
    button = tipped(QToolButton(), tip)
    button.setText(text)
    button.setIcon(theme.icon(icon))
    button.setAccessibleName(text or tip)
    if text:
        button.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
    button.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
    button.setFocusPolicy(Qt.FocusPolicy.TabFocus)
    button.setMenu(menu(parent, text, groups))
    return button


def tick(on: bool) -> Qt.CheckState:
    """Return the state of a row's check box."""
    return Qt.CheckState.Checked if on else Qt.CheckState.Unchecked


def short(value: float | None) -> str:
    """Write a number for a narrow column, in three to five figures."""
    if value is None:
        return "–"
    unit, letter = next((each for each in ((1e6, "M"), (1e3, "k")) if abs(value) >= 100 * each[0]), (1, ""))
    return f"{value / unit:{'.0f' if 99.95 <= abs(value) / unit < 1e6 else '.3g'}}{letter}".replace("-", "−")
