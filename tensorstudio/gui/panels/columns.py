"""Where the panels lie in the window."""

from PyQt6.QtCore import QSettings
from PyQt6.QtGui import QResizeEvent
from PyQt6.QtWidgets import QSplitter, QWidget

from tensorstudio.gui.panels.plot_column import PlotColumn
from tensorstudio.gui.panels.toolbars import ToolStrip
from tensorstudio.gui.viewer.viewer import Viewer
from tensorstudio.gui.widgets.actions import action
from tensorstudio.gui.widgets.layout import column, row
from tensorstudio.gui.widgets.notices import Notices

_PLOTS_SHARE = 0.22  # Of a new window's width; set by eye.


class Columns(QSplitter):
    """The sidebar and the tools; the viewer, between the notices and the runs; and the plots."""

    def __init__(self, sidebar: QWidget, notices: Notices, viewer: Viewer, runs: QWidget, plots: PlotColumn):
        super().__init__()
        self.notices, self.viewer, self.plots = notices, viewer, plots
        self.tools = ToolStrip(
            viewer.tool_actions, [viewer.action(name) for name in ("Grow", "Shrink", "Clear")]
        )
        self.sidebar, self.runs, self._runs, middle = QWidget(), QWidget(), runs, QWidget()
        row(self.sidebar, (sidebar, 1), self.tools, spacing=0)
        column(self.runs, runs)  # The classroom moves and hides the holder, and the layout what it holds.
        self.middle = column(middle, notices, (viewer, 1), self.runs, margins=(0, 4, 0, 4), spacing=4)
        for place, widget in enumerate((self.sidebar, middle, plots)):
            self.addWidget(widget)
            self.setStretchFactor(place, 1 if widget is middle else 0)
        self.setContentsMargins(0, 0, 6, 0)
        self.setChildrenCollapsible(False)
        tip, icon = "Show the plots, or give their room to the pictures", "mdi6.chart-line"
        self.plots_action = action(self, "Plots", self._show_plots, tip, "F4", icon=icon, checkable=True)
        self.plots_action.setChecked(True)

    def show_parts(self, plots: bool, runs: bool) -> None:
        """Say whether there is anything to plot, and anything to list."""
        self.plots_action.setEnabled(plots)
        self._show_plots(self.plots_action.isChecked())
        self._runs.setVisible(runs)

    def insert_under(self, above: QWidget, widget: QWidget) -> None:
        """Add a widget to the middle column."""
        self.middle.insertWidget(self.middle.indexOf(above) + 1, widget)

    def remember(self) -> None:
        """Keep the widths, and whether the plots are shown, for the next window."""
        QSettings().setValue("columns", self.saveState())
        QSettings().setValue("plots", self.plots_action.isChecked())

    def restore(self, width: int) -> None:
        """Take up what the last window remembered, or else share out this width."""
        left, right = self.sidebar.minimumSizeHint().width(), round(_PLOTS_SHARE * width)
        self.setSizes([left, width - left - right, right])
        if state := QSettings().value("columns"):
            self.restoreState(state)
        self.plots_action.setChecked(QSettings().value("plots", True, bool))

    def resizeEvent(self, event: QResizeEvent | None) -> None:
        """The plots keep their share of a window that changes width, or they would crowd a narrow one."""
        before = self.sizes()[-1] or self.plots.width()
        super().resizeEvent(event)
        if event and self.isVisible() and 0 < event.oldSize().width() != self.width():
            left = self.sizes()[0]
            right = max(round(before * self.width() / event.oldSize().width()), self.plots.minimumWidth())
            self.setSizes([left, sum(self.sizes()) - left - right * self.plots.isVisible(), right])

    def _show_plots(self, wanted: bool) -> None:
        self.plots.setVisible(wanted and self.plots_action.isEnabled())
