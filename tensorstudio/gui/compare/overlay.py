"""The curves of several runs on the same axes."""

import html
from collections.abc import Callable, Sequence

from PyQt6.QtCore import Qt
from PyQt6.QtWidgets import QVBoxLayout, QWidget

from tensorstudio.data.result import Report
from tensorstudio.gui.actions import label
from tensorstudio.gui.panels.curves import settled_range
from tensorstudio.gui.plotting import Plot
from tensorstudio.gui.theme import series_colour
from tensorstudio.project.runs import with_comparable_bounds
from tensorstudio.project.work import Trial


class Overlay(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.bound = Plot("Lower bound", "iteration", "nats")
        self.bound.setToolTip(
            "Bounds on the evidence of the same values. A higher one suggests a better model."
        )
        self.noise = Plot("Noise level σ", "iteration", "σ")
        self.noise.setToolTip(
            "The inferred noise, in the data's units. A patch method has one level: dashed."
        )
        self.ranks = Plot("Components left", "iteration", "sum of ranks")
        self.ranks.setToolTip("How many components are live, over all of a model's ranks.")
        self.legend, self.note = label(wrap=True), label(wrap=True, faint=True)
        self.legend.setTextFormat(Qt.TextFormat.RichText)
        column = QVBoxLayout(self)
        column.setContentsMargins(0, 0, 0, 0)
        column.addWidget(self.legend)
        for plot in (self.bound, self.noise, self.ranks):
            column.addWidget(plot, 1)
        column.addWidget(self.note)
        column.addStretch()
        self.setMinimumWidth(250)

    def show_trials(self, trials: Sequence[Trial], names: Sequence[str]) -> None:
        models = [trial for trial in trials if trial.result.factorizations and _iterations(trial)]
        bounded = with_comparable_bounds(models)
        bounded = bounded if len(bounded) > 1 or len(models) == 1 else []
        colours = {trial: number for number, trial in enumerate(trials)}
        _draw(self.bound, bounded, colours, lambda report: report.lower_bound)
        _draw(
            self.noise,
            models,
            colours,
            lambda report: report.noise_precision and report.noise_precision**-0.5,
        )
        _draw(self.ranks, models, colours, lambda report: sum(report.ranks))
        if bounded:
            ranges = [settled_range([r.lower_bound or 0 for r in _iterations(trial)]) for trial in bounded]
            self.bound.setYRange(min(low for low, _ in ranges), max(high for _, high in ranges), padding=0.1)
        levels = [trial for trial in trials if models and trial not in models and trial.result.noise_sigma]
        for trial in levels:
            ends = [1, max(_iterations(model)[-1].iteration for model in models)]
            self.noise.plot(
                ends, [trial.result.noise_sigma] * 2, pen=self.noise.pen(colours[trial], dashed=True)
            )
        keys = [
            f'<nobr><span style="color: {series_colour(number).name()}">■</span> {html.escape(name)}</nobr>'
            for number, (trial, name) in enumerate(zip(trials, names, strict=True))
            if trial in models + levels
        ]
        self.legend.setText(" &nbsp; ".join(keys))
        self.note.setText(_caveats(models, bounded))
        self.setVisible(bool(models))


def _iterations(trial: Trial) -> list[Report]:
    return [report for report in trial.result.reports if report.block == trial.result.reports[0].block]


def _draw(
    plot: Plot, trials: Sequence[Trial], colours: dict[Trial, int], height: Callable[[Report], float | None]
) -> None:
    plot.clear()
    for trial in trials:
        points = [(report.iteration, y) for report in _iterations(trial) if (y := height(report)) is not None]
        plot.plot([x for x, _ in points], [y for _, y in points], pen=plot.pen(colours[trial]))
    plot.enableAutoRange()
    plot.setVisible(bool(trials))


def _caveats(models: Sequence[Trial], bounded: Sequence[Trial]) -> str:
    notes = []
    if len(bounded) < len(models):
        some = "Some bounds are" if bounded else "The bounds are"
        notes.append(
            f"{some} left out: only runs that fit the very same values, in one block, can be compared."
        )
    if any(trial.result.reports[-1].blocks > 1 for trial in models):
        notes.append("A run in blocks shows its first block.")
    return " ".join(notes)
