"""Widgets that the tabs share."""

from collections.abc import Mapping, Sequence

import numpy as np
from PyQt6.QtCore import QEvent, Qt, pyqtSignal
from PyQt6.QtGui import QAction, QKeyEvent, QPainter, QPaintEvent
from PyQt6.QtWidgets import QHeaderView, QSizePolicy, QToolButton, QTreeWidget, QTreeWidgetItem, QWidget

from tensorstudio.data.dataset import Array
from tensorstudio.gui.plots.plot import Plot
from tensorstudio.gui.widgets import theme
from tensorstudio.gui.widgets.actions import Groups, menu, tipped, tool_button

MARGINS = 0, 6, 0, 0
_SIDE_COLOURS = 7, 0  # Of the input and the result, as in the time course under the panes.


class Listing(QTreeWidget):
    """A list with columns, which says what to do while it is empty. Del asks to remove what is chosen."""

    removal_asked = pyqtSignal()

    def __init__(self, name: str, columns: Sequence[str], when_empty: str) -> None:
        super().__init__()
        self._when_empty = when_empty
        self.setAccessibleName(name)
        self.setHeaderLabels(columns)
        self.setRootIsDecorated(False)
        self.setAllColumnsShowFocus(True)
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
        return self.currentIndex().row() if self.selectedItems() else -1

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

    def paintEvent(self, event: QPaintEvent | None) -> None:
        super().paintEvent(event)
        if not self.topLevelItemCount() and (area := self.viewport()):
            with QPainter(area) as painter:
                painter.setPen(self.palette().placeholderText().color())
                flags = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap
                painter.drawText(area.rect().adjusted(12, 0, -12, 0), flags, self._when_empty)


class SidesPlot(Plot):
    """A plot of the input and the result, with a key to them."""

    def __init__(self, title: str) -> None:
        super().__init__(title, "", "", "Right-click to export it")
        self.setFixedHeight(165)
        self._key = self.addLegend(offset=(-2, 18), verSpacing=-6, labelTextColor="#808890")

    def show_sides(
        self, title: str, x_label: str, y_label: str, curves: Mapping[str, Sequence[Array]]
    ) -> None:
        """Draw a named curve for each side. It breaks where it is NaN."""
        self.begin(title)
        if (x_label, y_label) != (self.x_label, self.y_label):
            self.x_label, self.y_label = x_label, y_label
            self.restyle()
        self._key.clear()
        for (name, (x, y)), colour in zip(curves.items(), _SIDE_COLOURS, strict=False):
            if np.isfinite(y).any():
                self.line(name, x, y, colour, connect="finite")
                self.curves[name].setData(x, y)  # In full, since thinning could drop a peak.
                if len(curves) > 1:
                    self._key.addItem(self.curves[name], name)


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
    button.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
    button.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
    button.setFocusPolicy(Qt.FocusPolicy.TabFocus)
    button.setMenu(menu(parent, text, groups))
    return button


def tick(on: bool) -> Qt.CheckState:
    """Return the state of a row's check box."""
    return Qt.CheckState.Checked if on else Qt.CheckState.Unchecked


def short(value: float | None) -> str:
    """Write a number in a narrow column: to three figures, or whole if it has more."""
    if value is None:
        return "–"
    return (f"{value:,.0f}" if 999.5 <= abs(value) < 1e8 else f"{value:.3g}").replace("-", "−")
