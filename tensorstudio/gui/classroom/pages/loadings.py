"""The components as curves, with their credible bands."""

import numpy as np
from PyQt6.QtWidgets import QSpinBox, QWidget

from tensorstudio.data.loadings import Loadings
from tensorstudio.data.result import Factorization, percent
from tensorstudio.gui.classroom.pages.page import Page
from tensorstudio.gui.plots.plot import Plot
from tensorstudio.gui.state.shown import ShownRun
from tensorstudio.gui.state.tasks import Queue, Tasks
from tensorstudio.gui.widgets.actions import label, tipped
from tensorstudio.gui.widgets.layout import column
from tensorstudio.gui.widgets.theme import SERIES, series_colour
from tensorstudio.models.factorization import notation_of
from tensorstudio.models.loadings import block_loadings, loadings_of

_CURVES_TIP = (
    "Each component has length 1, and the legend gives the share of the variance that it explains.\n"
    "The band is its 95% credible interval under q, which is too narrow where components overlap."
)
_SHARES_TIP = "A ring's cores are not unique, so they have no curves to read. This is what each bond carries."


class LoadingsPage(Page):
    """The components along each mode, sorted by the variance that they explain, with 95% credible bands."""

    def __init__(self, shown: ShownRun, tasks: Tasks) -> None:
        super().__init__(shown)
        self.charts: list[Plot] = []
        self.loadings: Loadings | None = None
        self._fit: Factorization | None = None
        self._queue, self._rank_word = Queue(tasks), ""
        self.first = tipped(QSpinBox(), "The first component to draw; 1 explains the most")
        self.count = tipped(QSpinBox(), "How many components to draw")
        self.first.setMinimum(1)
        self.count.setRange(1, len(SERIES))
        self.count.setValue(4)
        self._controls = QWidget()
        column(self._controls, label("From"), self.first, label("Show"), self.count, spacing=2).addStretch()
        self.row.addWidget(self._controls)
        for spin, name in ((self.first, "First component"), (self.count, "Number of components")):
            spin.setAccessibleName(name)
            spin.valueChanged.connect(self._draw)

    def leave(self) -> None:
        self._queue.cancel()
        self._fit = None

    def refresh(self) -> None:
        frame, result = self.now[1], None if self.shown.mark else self.shown.ended
        fit, precision = frame.fit, frame.report.noise_precision
        assert fit and precision
        if result and len(result.factorizations) == 1:  # It has covariances, which a frame has no room for.
            (fit,) = result.factorizations
        if fit is self._fit:
            self._draw()
            return
        self._fit, word = fit, notation_of(fit).rank_word

        def receive(loadings: Loadings) -> None:
            self.loadings, self._rank_word = loadings, word
            self.first.setMaximum(max(map(len, loadings.explained)))
            self._draw()

        self._queue.start_next(
            lambda: block_loadings(result, fit) if result else loadings_of(fit, 1 / precision), receive
        )

    def _draw(self) -> None:
        if not (loadings := self.loadings):
            return
        self._controls.setVisible(loadings.factors[0].ndim == 2)
        while len(self.charts) < len(loadings.factors):
            self.charts.append(self.add_plot("Loadings", "index", "", _CURVES_TIP))
        for mode, chart in enumerate(self.charts):
            chart.setVisible(mode < len(loadings.factors))
            if mode < len(loadings.factors):
                draw = self._draw_curves if loadings.factors[mode].ndim == 2 else self._draw_shares
                draw(chart, loadings, mode)

    def _draw_curves(self, chart: Plot, loadings: Loadings, mode: int) -> None:
        factor, shares = loadings.factors[mode], loadings.explained[mode % len(loadings.explained)]
        at, legend = np.arange(len(factor)), {}
        low, high = loadings.band(mode) if loadings.stds else (factor, factor)
        drawn = range(len(shares))[self.first.value() - 1 :][: self.count.value()]
        chart.begin(f"Mode {mode + 1}")
        chart.set_x_label("index")
        chart.setToolTip(_CURVES_TIP)
        for number in drawn:
            name, colour = f"component {number + 1}", series_colour(number)
            chart.band(at, low[:, number], high[:, number], colour)
            chart.fan(at, factor[:, [number]].T, [colour], 0.6)
            for end, values in (("", factor), (", low", low), (", high", high)):
                chart.exact[name + end] = at, values[:, number]
            legend[f"{number + 1}: {percent(shares[number])}"] = colour
        chart.set_legend(legend)
        chart.span_x(max(len(factor) - 1, 1))
        chart.setYRange(low[:, drawn].min(initial=0), high[:, drawn].max(initial=0), padding=0.05)

    def _draw_shares(self, chart: Plot, loadings: Loadings, index: int) -> None:
        shares = loadings.explained[index]
        numbers = np.arange(1, len(shares) + 1)
        chart.begin(f"{self._rank_word.title()} {index + 1}  explains")
        chart.set_x_label("component")
        chart.setToolTip(_SHARES_TIP)
        chart.bars(numbers, shares, [series_colour(2 + index)] * len(shares), width=0.8)
        chart.exact["explained"] = numbers, shares
        chart.span_x(len(shares) + 0.5, first=0.5)
        chart.setYRange(min(shares.min(), 0), shares.max(), padding=0.05)
