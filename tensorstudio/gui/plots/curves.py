"""The live plots. Each is a function that draws a list of reports, and a row of `CURVES`."""

from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from PyQt6.QtGui import QColor

from tensorstudio.data.result import Report
from tensorstudio.gui.plots.plot import Plot, settled_range
from tensorstudio.gui.state.shown import Truth
from tensorstudio.gui.widgets.theme import component_colour

_LEAST_SHARE = -6.0  # The power of ten at which the bars of components begin.


def _series(plot: Plot, reports: Sequence[Report], field: str, colour: int) -> list[float]:
    known = {r.iteration: value for r in reports if (value := getattr(r, field)) is not None}
    plot.line(field, list(known), list(known.values()), colour)
    return list(known.values())


def _bound(plot: Plot, reports: Sequence[Report], truth: Truth) -> str:
    """The lower bound on the log evidence, which no update may lower. Triangles mark prunings."""
    bounds = _series(plot, reports, "lower_bound", 0)
    pruned = [after for before, after in pairwise(reports) if sum(after.ranks) < sum(before.ranks)]
    at, heights = [r.iteration for r in pruned], [r.lower_bound or 0 for r in pruned]
    plot.line("pruned", at, heights, 4, pen=None, symbol="t", symbolSize=7)
    plot.setYRange(*settled_range(bounds), padding=0.1)
    return f"Lower bound  {bounds[-1]:,.0f}" + ("   ▼ pruned" if pruned else "")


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
    top, settled = max(precisions), max(precisions[len(precisions) // 5 :])
    plot.setYRange(0, top if top < 4 * settled else settled, padding=0.1)
    return title


def _ranks(plot: Plot, reports: Sequence[Report], truth: Truth) -> str:
    """How many components are left. A rank that has not fallen is a limit, not an estimate."""
    start, now = reports[-1].starting_ranks, reports[-1].ranks
    at = [0] + [report.iteration for report in reports]
    for index in range(len(now)):
        ranks = [start[index]] + [report.ranks[index] for report in reports]
        plot.line(f"rank {index}", at, ranks, 2 + index, stepMode="right")
        if len(truth.ranks) == len(now):
            plot.level(f"true {index}", truth.ranks[index], at[-1], 2 + index)
    plot.setYRange(0, max(start), padding=0.08)
    if now == start:
        return f"Rank  {_listed(now)}: still the starting limit"
    limited = [f"{rank}{'*' if rank == first else ''}" for rank, first in zip(now, start, strict=True)]
    note = "  * at limit" if any("*" in rank for rank in limited) else ""
    note += f", true {_listed(truth.ranks)}" if truth.ranks else ""
    return f"Rank  {_listed(start)} → {_listed(limited)}{note}"


def _listed(ranks: Sequence[object]) -> str:
    return "·".join(map(str, ranks))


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
        plot.exact[f"rank {index}"] = [number + 1 for number in shares], list(shares.values())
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


# In order from the top, by the field of a report that each needs.
CURVES = {
    "lower_bound": Curve("Lower bound", "nats", _bound),
    "evidence": Curve("Evidence per value", "nats", _evidence),
    "change": Curve("Change of the estimate", "relative change", _change),
    "noise_precision": Curve("Noise precision τ", "1/σ²", _noise),
    "starting_ranks": Curve("Rank", "rank", _ranks),
    "group_ranks": Curve("Ranks of the groups", "rank", _group_ranks),
    "strengths": Curve("Components", "share", _components, "component"),
}
