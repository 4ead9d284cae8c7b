"""The column of live plots: those that the method has, under their true names."""

from collections.abc import Sequence

from PyQt6.QtCore import QEvent
from PyQt6.QtWidgets import QVBoxLayout, QWidget

from tensorstudio.data.result import Report
from tensorstudio.gui.plots.curves import (
    BoundPlot,
    ChangePlot,
    ComponentsPlot,
    EvidencePlot,
    GroupRanksPlot,
    NoisePlot,
    RankPlot,
    ReportPlot,
    Truth,
)
from tensorstudio.gui.widgets.actions import label
from tensorstudio.gui.widgets.theme import is_theme_change
from tensorstudio.methods.table import Ability, Method

# In order from the top: each plot, and the field of a report that it needs.
_PLOTS: dict[type[ReportPlot], str] = {
    BoundPlot: "lower_bound",
    EvidencePlot: "evidence",
    ChangePlot: "change",
    NoisePlot: "noise_precision",
    RankPlot: "starting_ranks",
    GroupRanksPlot: "group_ranks",
    ComponentsPlot: "strengths",
}


def _has(report: Report, field: str) -> bool:
    value = getattr(report, field)
    return bool(value) if isinstance(value, tuple) else value is not None


class Plots(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.plots: dict[type[ReportPlot], ReportPlot] = {}
        self._shown: tuple[Method, Sequence[Report], Truth, float | None] | None = None
        self._presenting = False
        self.note = label(wrap=True, faint=True)
        self._column = QVBoxLayout(self)
        self._column.setContentsMargins(0, 4, 0, 4)
        self._column.setSpacing(4)
        self._column.addWidget(self.note)
        self._column.addStretch()
        self.setMinimumWidth(250)

    def show_reports(
        self, method: Method, reports: Sequence[Report], truth: Truth, sigma: float | None = None
    ) -> None:
        """Plot the iterations of the last report's block. `sigma` is the result's, once the run has ended."""
        self._shown = method, reports, truth, sigma
        last = reports[-1] if reports else None
        reports = [r for r in reports if last and r.block == last.block and r.update is None]
        wanted = [kind for kind, name in _PLOTS.items() if any(_has(report, name) for report in reports)]
        wanted = wanted or [kind for kind, name in _PLOTS.items() if name in method.reports]
        for kind in wanted:
            plot = self._plot(kind)
            if kind is not ComponentsPlot:
                plot.set_x_label("iteration" if method.can(Ability.ITERATE) else "tile")
            if isinstance(plot, NoisePlot):
                plot.sigma = sigma
            plot.show_reports(reports, truth)
        for kind, plot in self.plots.items():
            plot.setVisible(kind in wanted)
        # One plot alone would be drawn absurdly tall.
        self._column.setStretch(self._column.count() - 1, max(0, 3 - len(wanted)))
        if not method.can(Ability.STD):
            self.note.setText(f"{method.title} is a baseline: it has no lower bound to climb.")
        else:
            self.note.setText(f"Block {last.block + 1} of {last.blocks}" if last and last.blocks > 1 else "")
        self.note.setVisible(bool(self.note.text()))

    def set_presenting(self, presenting: bool) -> None:
        self._presenting = presenting
        for plot in self.plots.values():
            plot.set_presenting(presenting)
        self._redraw()

    def changeEvent(self, event: QEvent | None) -> None:
        if is_theme_change(event):
            self._redraw()
        super().changeEvent(event)

    def _redraw(self) -> None:
        if self._shown:
            self.show_reports(*self._shown)

    def _plot(self, kind: type[ReportPlot]) -> ReportPlot:
        """Make a plot when it is first needed, so that the window opens sooner."""
        if kind not in self.plots:
            self.plots[kind] = plot = kind()  # type: ignore[call-arg]
            plot.set_presenting(self._presenting)
            order = [each for each in _PLOTS if each in self.plots]
            self._column.insertWidget(1 + order.index(kind), plot, 1)
        return self.plots[kind]
