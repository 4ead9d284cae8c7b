"""The live plots. Each redraws itself from a list of reports."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pyqtgraph as pg
from PyQt6.QtGui import QColor

from tensorstudio.data.result import Report
from tensorstudio.gui.plots.plot import Plot
from tensorstudio.gui.widgets.theme import component_colour, series_colour

_MOST_POINTS = 300  # More are slow to draw, and no clearer.


@dataclass(frozen=True)
class Truth:
    """What is known of an experiment, to be drawn beside what was inferred."""

    noise_sigma: float | None = None
    ranks: tuple[int, ...] = ()


class ReportPlot(Plot):
    """Keeps its curves by name between redraws."""

    def __init__(self, title: str, y_label: str) -> None:
        super().__init__(title, "iteration", y_label)
        self.name = title
        self.curves: dict[str, pg.PlotDataItem] = {}
        self.setToolTip(self.__doc__)

    def show_reports(self, reports: Sequence[Report], truth: Truth) -> None:
        for curve in self.curves.values():
            curve.clear()
        self.exact.clear()
        self.set_title(self.name)
        self.span_x(max(10, reports[-1].iteration if reports else 0))
        if reports:
            self.draw(reports, truth)
        self.getAxis("left").setStyle(showValues=bool(self.exact))

    def draw(self, reports: Sequence[Report], truth: Truth) -> None:
        raise NotImplementedError

    def _curve(self, name: str, x: Sequence[float], y: Sequence[float], **style: object) -> None:
        if name not in self.curves:
            self.curves[name] = self.plot()
        self.exact[name] = x, y
        keep = slice((len(x) - 1) % (step := 1 + len(x) // _MOST_POINTS), None, step)
        self.curves[name].setData(np.array(x[keep], float), np.array(y[keep], float), **style)

    def _series(self, reports: Sequence[Report], field: str, colour: int) -> list[float]:
        known = [report for report in reports if getattr(report, field) is not None]
        values = [getattr(report, field) for report in known]
        dot = {
            "symbol": "o" if len(known) == 1 else None,
            "symbolSize": 5,
            "symbolBrush": series_colour(colour),
        }
        self._curve(field, [report.iteration for report in known], values, pen=self.pen(colour), **dot)
        return values

    def _level(self, name: str, reports: Sequence[Report], value: float, colour: int | QColor) -> None:
        self._curve(name, [0, max(10, reports[-1].iteration)], [value] * 2, pen=self.pen(colour, dashed=True))


def settled_range(values: Sequence[float]) -> tuple[float, float]:
    """Return a range in which the first few values of a climb do not flatten the rest."""
    later = values[min(len(values) // 4, 8) :]
    margin = 0.25 * (max(later) - min(later))
    if not margin:
        room = 0.02 * abs(later[0]) or 1
        return later[0] - room, later[0] + room
    return max(min(values), min(later) - margin), max(later)


class BoundPlot(ReportPlot):
    """The lower bound on the log evidence, which no update may lower. Triangles mark prunings."""

    def __init__(self) -> None:
        super().__init__("Lower bound", "nats")

    def draw(self, reports: Sequence[Report], truth: Truth) -> None:
        if not (bounds := self._series(reports, "lower_bound", 0)):
            return
        pruned = [after for before, after in pairwise(reports) if sum(after.ranks) < sum(before.ranks)]
        at, heights = [r.iteration for r in pruned], [r.lower_bound or 0 for r in pruned]
        marks = {"symbol": "t", "symbolSize": 7, "symbolPen": None, "symbolBrush": series_colour(4)}
        self._curve("pruned", at, heights, pen=None, **marks)
        self.setYRange(*settled_range(bounds), padding=0.1)
        self.set_title(f"{self.name}  {bounds[-1]:,.0f}" + ("   ▼ pruned" if pruned else ""))


class NoisePlot(ReportPlot):
    """The inferred noise precision τ = 1/σ², in the data's units. The dashed line is the true value."""

    def __init__(self) -> None:
        super().__init__("Noise precision τ", "1/σ²")
        self.sigma: float | None = None  # The result's, once the run has ended.

    def draw(self, reports: Sequence[Report], truth: Truth) -> None:
        if not (precisions := self._series(reports, "noise_precision", 1)):
            return
        own = f"{precisions[-1] ** -0.5:.3g}"
        title = f"{self.name}  σ = {own}"
        if self.sigma is not None and f"{self.sigma:.3g}" != own:  # τ is one block's, its air included.
            title = f"This block's τ   The run's σ = {self.sigma:.3g}"
        if truth.noise_sigma:
            precisions = [*precisions, truth.noise_sigma**-2]
            self._level("true", reports, precisions[-1], self.faint_ink)
            title += f", true {truth.noise_sigma:.3g}"
        top, settled = max(precisions), max(precisions[len(precisions) // 5 :])
        self.setYRange(0, top if top < 4 * settled else settled, padding=0.1)
        self.set_title(title)


class RankPlot(ReportPlot):
    """How many components are left. A rank that has not fallen is a limit, not an estimate."""

    def __init__(self) -> None:
        super().__init__("Rank", "rank")

    def draw(self, reports: Sequence[Report], truth: Truth) -> None:
        start, now = reports[-1].starting_ranks, reports[-1].ranks
        at = [0] + [report.iteration for report in reports]
        for index in range(len(now)):
            ranks = [start[index]] + [report.ranks[index] for report in reports]
            self._curve(f"rank {index}", at, ranks, pen=self.pen(2 + index), stepMode="right")
        if len(truth.ranks) == len(now):
            for index, rank in enumerate(truth.ranks):
                self._level(f"true {index}", reports, rank, 2 + index)
        self.setYRange(0, max(start, default=1), padding=0.08)
        if now == start:
            self.set_title(f"{self.name}  {_listed(now)}: still the starting limit")
        else:
            limited = [
                f"{rank}{'*' if rank == first else ''}" for rank, first in zip(now, start, strict=True)
            ]
            note = "  * at limit" if any("*" in rank for rank in limited) else ""
            note += f", true {_listed(truth.ranks)}" if truth.ranks else ""
            self.set_title(f"{self.name}  {_listed(start)} → {_listed(limited)}{note}")


def _listed(ranks: Sequence[object]) -> str:
    return "·".join(map(str, ranks))


class ComponentsPlot(ReportPlot):
    """Each component's share of the energy. It keeps its place and colour; pruned, it is a grey stub."""

    FLOOR = -6.0

    def __init__(self) -> None:
        super().__init__("Components", "share")
        self.x_label = "component"
        self.bars = pg.BarGraphItem(x=[0], height=[0], width=0.85, y0=self.FLOOR, pen=pg.mkPen(None))
        self.addItem(self.bars)
        self.setYRange(self.FLOOR, 0, padding=0.03)
        self.getAxis("left").setTicks([[(0, "1"), (-2, "10⁻²"), (-4, "10⁻⁴")], []])
        self.restyle()

    def show_reports(self, reports: Sequence[Report], truth: Truth) -> None:
        self.bars.setVisible(bool(reports))
        self.getAxis("bottom").setTicks(None)
        super().show_reports(reports, truth)

    def draw(self, reports: Sequence[Report], truth: Truth) -> None:
        report = reports[-1]
        ghost = QColor(self.faint_ink)
        ghost.setAlpha(90)
        places, heights, brushes, ticks, left = [], [], [], [], 0.0
        for index, rank in enumerate(report.starting_ranks):
            shares = dict(zip(report.components[index], report.strengths[index], strict=True))
            self.exact[f"rank {index}"] = [number + 1 for number in shares], list(shares.values())
            for number in range(rank):
                live = number in shares
                places.append(left + number + 1)
                heights.append(max(np.log10(shares[number] + 1e-30) - self.FLOOR, 0.15) if live else 0.45)
                brushes.append(component_colour(number, rank) if live else ghost)
            ticks.append((left + (rank + 1) / 2, str(index + 1)))
            left += rank + 0.05 * sum(report.starting_ranks)
        self.bars.setOpts(x=places, height=heights, brushes=brushes, width=0.85 if len(places) < 60 else 1)
        self.span_x(places[-1] + 0.5, first=0.5)
        several = len(ticks) > 1
        self.getAxis("bottom").setTicks([ticks, []] if several else None)
        self.set_x_label("components of each rank" if several else "component")
        kept = sum(report.ranks)
        self.set_title(f"{self.name}  {kept} live, {sum(report.starting_ranks) - kept} pruned")


class EvidencePlot(ReportPlot):
    """The log evidence per value of the groups just fitted. Tiles differ, so it need not climb."""

    def __init__(self) -> None:
        super().__init__("Evidence per value", "nats")

    def draw(self, reports: Sequence[Report], truth: Truth) -> None:
        if values := self._series(reports, "evidence", 0):
            self.set_title(f"{self.name}  {values[-1]:.2f}")


class GroupRanksPlot(ReportPlot):
    """The median rank of the groups just fitted, between their 10th and 90th percentiles."""

    def __init__(self) -> None:
        super().__init__("Ranks of the groups", "rank")

    def draw(self, reports: Sequence[Report], truth: Truth) -> None:
        if not (spreads := {r.iteration: r.group_ranks for r in reports if r.group_ranks}):
            return
        for name, ranks in zip(("low", "median", "high"), zip(*spreads.values(), strict=True), strict=True):
            self._curve(name, list(spreads), ranks, pen=self.pen(2, dashed=name != "median"))
        self.setYRange(0, max(1, *(high for _, _, high in spreads.values())), padding=0.08)
        low, median, high = list(spreads.values())[-1]
        self.set_title(f"{self.name}  {median:.0f} ({low:.0f} to {high:.0f})")


class ChangePlot(ReportPlot):
    """How much the estimate changed in each step. A baseline has no bound and infers no noise."""

    def __init__(self) -> None:
        super().__init__("Change of the estimate", "relative change")

    def draw(self, reports: Sequence[Report], truth: Truth) -> None:
        if values := self._series(reports, "change", 3):
            self.set_title(f"{self.name}  {values[-1]:.2g}")
