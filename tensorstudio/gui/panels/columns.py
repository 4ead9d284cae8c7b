"""Where the panels lie in the window."""

from PyQt6.QtCore import QSettings
from PyQt6.QtWidgets import QSplitter, QWidget

from tensorstudio.gui.plots.column import Plots
from tensorstudio.gui.viewer.viewer import Viewer
from tensorstudio.gui.widgets.actions import action
from tensorstudio.gui.widgets.layout import column
from tensorstudio.gui.widgets.notices import Notices


class Columns(QSplitter):
    """The sidebar; the viewer, between the notices and the runs; and the plots."""

    def __init__(self, sidebar: QWidget, notices: Notices, viewer: Viewer, runs: QWidget, plots: Plots):
        super().__init__()
        self.sidebar, self.notices, self.viewer, self.runs, self.plots = sidebar, notices, viewer, runs, plots
        middle = QWidget()
        self.middle = column(middle, notices, (viewer, 1), runs, margins=(0, 4, 0, 4), spacing=4)
        for place, widget in enumerate((sidebar, middle, plots)):
            self.addWidget(widget)
            self.setStretchFactor(place, 1 if widget is middle else 0)
        self.setContentsMargins(0, 0, 6, 0)
        self.setChildrenCollapsible(False)
        tip = "Show the plots, or give their room to the pictures"
        self.plots_action = action(self, "Plots", None, tip, "F4", icon="mdi6.chart-line", checkable=True)
        self.plots_action.setChecked(True)
        self.plots_action.toggled.connect(plots.setVisible)

    def insert_under(self, above: QWidget, widget: QWidget) -> None:
        """Add a widget to the middle column."""
        self.middle.insertWidget(self.middle.indexOf(above) + 1, widget)

    def remember(self) -> None:
        """Keep the widths, and whether the plots are shown, for the next window."""
        QSettings().setValue("columns", self.saveState())
        QSettings().setValue("plots", self.plots_action.isChecked())

    def restore(self) -> None:
        """Take up what the last window remembered."""
        self.setSizes([250, 770, 320])
        if state := QSettings().value("columns"):
            self.restoreState(state)
        self.plots_action.setChecked(QSettings().value("plots", True, bool))
