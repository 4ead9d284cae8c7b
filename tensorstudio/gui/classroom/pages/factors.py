"""Factor matrices and cores as heat maps."""

import numpy as np
import pyqtgraph as pg
from PyQt6.QtCore import QRectF

from tensorstudio.data.dataset import Array
from tensorstudio.data.result import Factorization, Report
from tensorstudio.gui.classroom.pages.page import Page
from tensorstudio.gui.plots.plot import Plot
from tensorstudio.gui.state.shown import ShownRun
from tensorstudio.gui.viewer.shading import DIVERGING, colour_table
from tensorstudio.models.factorization import linked_nodes, notation_of

_TIP = "Posterior means: red is positive, blue negative. A pruned component leaves a grey column."


def matrices(fit: Factorization, report: Report) -> list[tuple[str, Array]]:
    """Return each node as a matrix, with a name for its columns. A factor's columns keep their places."""
    found = []
    for node, (first, *indices) in linked_nodes(fit):
        if first is not None:
            found.append(("slices, in a row", node.reshape(len(node), -1, order="F")))
        elif len(indices) > 1:
            found.append(("left × right bond", node.reshape(len(node), -1)))
        else:
            index = indices[0] or 0
            placed = np.full((len(node), report.starting_ranks[index]), np.nan)
            placed[:, list(report.components[index])] = node
            found.append(("component", placed))
    return found


class FactorsPage(Page):
    """Each factor matrix and core, as a heat map."""

    def __init__(self, shown: ShownRun) -> None:
        super().__init__(shown)
        self.charts: list[Plot] = []

    def refresh(self) -> None:
        frame = self.now[1]
        assert frame.fit
        nodes = matrices(frame.fit, frame.report)
        while len(self.charts) < len(nodes):
            self.charts.append(self.add_plot("Factor", "component", "row", _TIP))
            self.charts[-1].invertY()
            self.charts[-1].getAxis("bottom").setStyle(hideOverlappingLabels=False)
        for node, chart in enumerate(self.charts):
            chart.setVisible(node < len(nodes))
            if node < len(nodes):
                symbol = notation_of(frame.fit).node_symbol(node, len(frame.fit.factors))
                _show(chart, symbol, *nodes[node])


def _show(chart: Plot, symbol: str, across: str, matrix: Array) -> None:
    reach = float(np.nanpercentile(np.abs(matrix), 99)) or float(np.nanmax(np.abs(matrix))) or 1.0
    chart.begin(f"{symbol}  ±{reach:.3g}")
    chart.set_x_label(across)
    chart.getViewBox().setBackgroundColor(chart.palette().mid().color())
    area = QRectF(0.5, 0.5, *matrix.shape[::-1])
    chart.addItem(pg.ImageItem(matrix, levels=(-reach, reach), lut=colour_table(DIVERGING).T, rect=area))
    chart.setRange(area, padding=0)
    for side, count in zip(("left", "bottom"), matrix.shape, strict=True):
        chart.getAxis(side).setTicks([[(at, str(at)) for at in sorted({1, (count + 1) // 2, count})], []])
    columns = np.arange(1, matrix.shape[1] + 1)
    chart.exact = {f"row {number}": (columns, values) for number, values in enumerate(matrix, 1)}
