"""The live plots. Each is a function that draws a list of reports, and a row of `CURVES`."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
import pyqtgraph as pg
from PyQt6.QtGui import QColor

from tensorstudio.data.result import Report
from tensorstudio.gui.plots.plot import Plot
from tensorstudio.gui.state.shown import Truth
from tensorstudio.gui.widgets.theme import component_colour, series_colour
from tensorstudio.teaching.insight import positions, traces

_LEAST_SHARE = -6.0  # The power of ten at which the bars of components begin.
_MOST_LINES, _MOST_COLOURS = 60, 10  # Of a fan. More are slow to draw, and cannot be told apart.


def fan_colours(count: int) -> list[QColor]:
    """Return the colours of so many components. Where there are many, neighbours share one."""
    shades = min(count, _MOST_COLOURS)
    return [component_colour(number * shades // count, shades) for number in range(count)]


def is_stepped(reports: Sequence[Report]) -> bool:
    """Say whether the last iteration is being made by single updates."""
    return any(report.update for report in reports[-2:])


def _series(plot: Plot, reports: Sequence[Report], field: str, colour: int) -> list[float]:
    """Draw a field of the reports. A single update is a stair."""
    places = zip(positions(reports), reports, strict=True)
    known = [(at, value, r.update) for at, r in places if (value := getattr(r, field)) is not None]
    corners: list[tuple[float, float]] = []
    for at, value, update in known:
        corners += [(at, corners[-1][1]), (at, value)] if update and corners else [(at, value)]
    plot.line(field, [x for x, _ in corners], [y for _, y in corners], colour)
    values = [value for _, value, _ in known]
    plot.exact[field] = [at for at, *_ in known], values
    return values


def _bound(plot: Plot, reports: Sequence[Report], truth: Truth) -> str:
    """The lower bound on the log evidence, which no update may lower. Triangles mark prunings and births.
    While you step by updates, it closes in on the present iteration and draws a stair for each."""
    bounds, at = np.array(_series(plot, reports, "lower_bound", 0)), np.array(positions(reports))
    changes = np.diff([sum(report.ranks) for report in reports], prepend=sum(reports[0].ranks))
    last, first, notes = reports[-1].iteration, 0, []
    if is_stepped(reports):
        plot.span_x(last, first := last - 1)
    for name, marked, symbol in (("▼ pruned", changes < 0, "t"), ("▲ born", changes > 0, "t1")):
        plot.line(name[2:], at[marked], bounds[marked], 4, pen=None, symbol=symbol, symbolSize=7)
        notes += [name.replace(" ", "\N{NO-BREAK SPACE}")] if marked[at >= first].any() else []
    low, high = bounds[at >= first].min(), bounds[-1]
    room = 0 if high > low else 0.02 * abs(high) or 1
    plot.setYRange(low - room, high + room, padding=0.1)
    ending = {True: ", converged", False: ", not converged", None: ""}[truth.converged]
    return "  ".join([f"Lower bound  {high:,.0f}{ending}".replace("-", "−"), *notes])


def _precisions(plot: Plot, reports: Sequence[Report], truth: Truth) -> str:
    """Each component's precision λ, on a log axis. That of a component which the data does not need climbs,
    until it is pruned at the cross. Of very many components, some are drawn."""
    at, count = np.array(positions(reports)), len(reports[-1].ranks)
    drawn, ends = [], []
    for index in range(count):
        values = traces(reports, "precisions", index)
        prefix = f"{truth.rank_word} {index + 1}, " if count > 1 else ""
        plot.exact |= {f"{prefix}component {number}": (at, row) for number, row in enumerate(values, 1)}
        logs = np.log10(values[:: 1 + len(values) * count // _MOST_LINES])
        colours = [series_colour(2 + index)] * len(logs) if count > 1 else fan_colours(len(logs))
        plot.fan(at, logs, colours, 0.75 if len(logs) * count < 20 else 0.5)
        rows, places = np.nonzero(np.isfinite(logs[:, :-1]) & np.isnan(logs[:, 1:]))
        ends.append((at[places], logs[rows, places]))
        drawn.append(logs[:, 0] if len(at) == 1 else logs.ravel())
    every, (x, y) = np.concatenate(drawn), np.hstack(ends)
    known = every[np.isfinite(every)]
    if len(at) == 1:  # One moment makes no lines.
        plot.addItem(pg.ScatterPlotItem(np.full(len(known), at[0]), known, size=4, pen=None, brush=plot.ink))
    plot.line("pruned", x, y, 4, pen=None, symbol="x", symbolSize=8)
    plot.exact["pruned"] = x, 10**y
    low, high = (known.min(), known.max()) if known.size else (0, 0)
    plot.span_powers(min(low, (low + high) / 2 - 0.3), max(high, (low + high) / 2 + 0.3))
    if count > 1:
        plot.set_legend({f"{truth.rank_word} {k + 1}": series_colour(2 + k) for k in range(count)})
    return "Precisions λ" + ("  ✕ pruned" if len(x) and count == 1 else "")


def _evidence(plot: Plot, reports: Sequence[Report], truth: Truth) -> str:
    """The log evidence per value of the groups just fitted. Tiles differ, so it need not climb."""
    return f"Evidence per value  {_series(plot, reports, 'evidence', 0)[-1]:.2f}"


def _change(plot: Plot, reports: Sequence[Report], truth: Truth) -> str:
    """How much the estimate changed in each step. A baseline has no bound and infers no noise."""
    return f"Change of the estimate  {_series(plot, reports, 'change', 3)[-1]:.2g}"


def _noise(plot: Plot, reports: Sequence[Report], truth: Truth) -> str:
    """The inferred noise precision τ = 1/σ², in the data's units. The dashed line is the true value."""
    precisions = _series(plot, reports, "noise_precision", 1)
    own = f"{precisions[-1] ** -0.5:.3g}"
    title = f"Noise precision τ  σ = {own}"
    if truth.run_sigma is not None and f"{truth.run_sigma:.3g}" != own:  # τ is one block's, its air included.
        title = f"This block's τ   The run's σ = {truth.run_sigma:.3g}"
    if truth.noise_sigma:
        precisions = [*precisions, truth.noise_sigma**-2]
        plot.level("true", precisions[-1], reports[-1].iteration, plot.faint_ink)
        title += f", true {truth.noise_sigma:.3g}"
    plot.setYRange(0, max(precisions), padding=0.1)
    return title


def _ranks(plot: Plot, reports: Sequence[Report], truth: Truth) -> str:
    """How many components are left. A rank at its limit is no estimate: it might have been higher.
    A dashed line is the true rank."""
    start, last, at = reports[0].starting_ranks, reports[-1], [0, *positions(reports)]
    trues = truth.ranks if len(truth.ranks) == len(start) else ()
    words = []
    for index, rank in enumerate(last.ranks):
        ranks = [start[index]] + [report.ranks[index] for report in reports]
        plot.line(f"rank {index + 1}", at, ranks, 2 + index, stepMode="right")
        if trues:
            plot.level(f"true {index + 1}", trues[index], last.iteration, 2 + index)
        limit, true = " at limit" if index in last.limited else "", f", true {trues[index]}" if trues else ""
        words.append(f"{rank}{limit}{true}")
    plot.setYRange(0, max(*last.starting_ranks, *trues, 1), padding=0.08)
    if len(words) == 1:
        return f"Rank  {words[0]}" if last.ranks == start else f"Rank  {start[0]} → {words[0]}"
    plot.set_legend(
        {f"{truth.rank_word} {k + 1}: {text}": series_colour(2 + k) for k, text in enumerate(words)}
    )
    return "Ranks"


def _group_ranks(plot: Plot, reports: Sequence[Report], truth: Truth) -> str:
    """The median rank of the groups just fitted, between their 10th and 90th percentiles."""
    known = {r.iteration: r.group_ranks for r in reports if r.group_ranks}
    low, median, high = zip(*known.values(), strict=True)
    for name, ranks in (("low", low), ("median", median), ("high", high)):
        plot.line(name, list(known), ranks, 2, dashed=name != "median")
    plot.setYRange(0, max(1, *high), padding=0.08)
    return f"Ranks of the groups  {median[-1]:.0f} ({low[-1]:.0f} to {high[-1]:.0f})"


def _components(plot: Plot, reports: Sequence[Report], truth: Truth) -> str:
    """Each component's share of the energy. It keeps its place and colour; pruned, it is a grey stub."""
    report, ghost = reports[-1], QColor(plot.faint_ink)
    ghost.setAlpha(90)
    places, heights, brushes, ticks, left = [], [], [], [], 0.0
    for index, rank in enumerate(report.starting_ranks):
        shares = dict(zip(report.components[index], report.strengths[index], strict=True))
        plot.exact[f"rank {index + 1}"] = [number + 1 for number in shares], list(shares.values())
        for number in range(rank):
            live = number in shares
            places.append(left + number + 1)
            heights.append(max(np.log10(shares[number] + 1e-30) - _LEAST_SHARE, 0.15) if live else 0.45)
            brushes.append(component_colour(number, rank) if live else ghost)
        ticks.append((left + (rank + 1) / 2, str(index + 1)))
        left += rank + 0.05 * sum(report.starting_ranks)
    plot.bars(places, heights, brushes, width=0.85 if len(places) < 60 else 1, y0=_LEAST_SHARE)
    plot.span_x(places[-1] + 0.5, first=0.5)
    plot.setYRange(_LEAST_SHARE, 0, padding=0.03)
    plot.getAxis("left").setTicks([[(0, "1"), (-2, "10⁻²"), (-4, "10⁻⁴")], []])
    plot.getAxis("bottom").setTicks([ticks, []] if len(ticks) > 1 else None)
    plot.set_x_label("components of each rank" if len(ticks) > 1 else "component")
    return f"Components  {sum(report.ranks)} live, {sum(report.starting_ranks) - sum(report.ranks)} pruned"


class Curve(NamedTuple):
    """A live plot. `draw` gets reports of which some have its field, and returns the title to show.

    The docstring of `draw` is the plot's tool tip.
    """

    title: str
    y_label: str
    draw: Callable[[Plot, Sequence[Report], Truth], str]
    x_label: str = ""  # By default, what the method's reports count.
    spare: bool = False  # It is left out of a column that has too little room for all.


# In order from the top, by the field of a report that each needs.
CURVES = {
    "lower_bound": Curve("Lower bound", "nats", _bound),
    "precisions": Curve("Precisions λ", "λ", _precisions),
    "evidence": Curve("Evidence per value", "nats", _evidence),
    "change": Curve("Change of the estimate", "relative change", _change),
    "noise_precision": Curve("Noise precision τ", "1/σ²", _noise),
    "starting_ranks": Curve("Rank", "rank", _ranks),
    "group_ranks": Curve("Ranks of the groups", "rank", _group_ranks),
    "strengths": Curve("Components", "share", _components, "component", spare=True),
}
