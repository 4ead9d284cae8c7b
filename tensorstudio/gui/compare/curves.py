"""The curves of several runs on the same axes."""

import html
from collections.abc import Callable, Sequence

from PyQt6.QtCore import Qt
from PyQt6.QtWidgets import QWidget

from tensorstudio.comparing.runs import differences, method_title, with_comparable_bounds
from tensorstudio.data.result import Report
from tensorstudio.gui.plots.plot import Plot, settled_range
from tensorstudio.gui.widgets.actions import label
from tensorstudio.gui.widgets.layout import column
from tensorstudio.gui.widgets.theme import series_colour
from tensorstudio.project.work import Trial

_AS_GOOD = 1  # Nats: a Bayes factor under 3, which tells no two fits apart.
_SWEPT = {"max_rank": "starting rank", "seed": "seed"}


class RunCurves(QWidget):
    """The bound, the noise level and the ranks of the models among some runs."""

    def __init__(self) -> None:
        super().__init__()
        self._series: dict[Trial, tuple[int, str]] = {}  # Each run's colour and name.
        tip = "The bound that each run ended with. The highest marks the best optimum that was found."
        self.final = Plot("Final bound", "", "nats", tip)
        tip = "Bounds on the evidence of the same values. A higher one suggests a better model."
        self.bound = Plot("Lower bound", "iteration", "nats", tip)
        tip = "The inferred noise, in the data's units. A patch method has one level: dashed."
        self.noise = Plot("Noise level σ", "iteration", "σ", tip)
        tip = "How many components are live, over all of a model's ranks."
        self.ranks = Plot("Components left", "iteration", "sum of ranks", tip)
        self.legend, self.note = label(wrap=True), label(wrap=True, faint=True)
        self.legend.setTextFormat(Qt.TextFormat.RichText)
        column(
            self, self.legend, (self.final, 1), (self.bound, 1), (self.noise, 1), (self.ranks, 1), self.note
        ).addStretch()
        self.setMinimumWidth(250)

    def show_trials(self, trials: Sequence[Trial], names: Sequence[str]) -> None:
        """Draw these runs, each under its name."""
        self._series = {trial: (number, names[number]) for number, trial in enumerate(trials)}
        models = [trial for trial in trials if trial.result.factorizations and _iterations(trial)]
        bounded = with_comparable_bounds(models)
        swept = self._draw_final(bounded)
        bounded = [trial for trial in bounded if trial.result.reports[-1].blocks == 1]
        bounded = bounded if len(bounded) > 1 or len(models) == 1 else []
        self._draw(self.bound, bounded, lambda report: report.lower_bound)
        self._draw(
            self.noise, [] if swept else models, lambda r: r.noise_precision and r.noise_precision**-0.5
        )
        self._draw(self.ranks, models, lambda report: sum(report.ranks))
        if bounded:
            ranges = [settled_range([r.lower_bound or 0 for r in _iterations(trial)]) for trial in bounded]
            self.bound.setYRange(min(low for low, _ in ranges), max(high for _, high in ranges), padding=0.1)
        levels = [trial for trial in trials if models and trial not in models and trial.result.noise_sigma]
        for trial in levels:
            colour, name = self._series[trial]
            ends = [1, max(_iterations(model)[-1].iteration for model in models)]
            self.noise.line(name, ends, [trial.result.noise_sigma or 0] * 2, colour, dashed=True)
        keys = [
            f'<nobr><span style="color: {series_colour(colour).name()}">■</span> {html.escape(name)}</nobr>'
            for colour, name in (self._series[trial] for trial in models + levels)
        ]
        self.legend.setText(" &nbsp; ".join(keys))
        self.note.setText(_caveats(models, bounded))
        self.setVisible(bool(models))

    def _draw_final(self, trials: Sequence[Trial]) -> bool:
        """Plot the last bounds of one model's runs that differ in the starting rank or the seed alone."""
        own = differences(trials)
        varied = {name for each in own for name in each}
        places = [value for each in own for value in each.values()]
        one_model = len({method_title(trial.result) for trial in trials}) == 1
        swept = one_model and varied in ({"max_rank"}, {"seed"}) and all(isinstance(x, int) for x in places)
        self.final.setVisible(swept)
        if swept:
            plot, label = self.final, _SWEPT[varied.pop()]
            x, ordered = zip(*sorted(zip(places, trials, strict=True), key=lambda pair: pair[0]), strict=True)
            y = [trial.result.lower_bound for trial in ordered]
            best = [at for at, height in zip(x, y, strict=True) if height >= max(y) - _AS_GOOD]
            ties = f" and {len(best) - 1} more" if len(best) > 1 else ""
            plot.begin(f"Final bound  best at {best[0]}{ties}")
            plot.set_x_label(label)
            colours = [series_colour(self._series[trial][0]) for trial in ordered]
            pen = None if label == "seed" else plot.pen(plot.faint_ink)  # Seeds have no order.
            plot.line("lower bound", x, y, 0, pen=pen, symbol="o", symbolSize=9, symbolBrush=colours)
            plot.enableAutoRange()
            plot.span_x(x[-1], x[0])
        return swept

    def _draw(self, plot: Plot, trials: Sequence[Trial], height: Callable[[Report], float | None]) -> None:
        plot.begin()
        for trial in trials:
            colour, name = self._series[trial]
            points = {r.iteration: y for r in _iterations(trial) if (y := height(r)) is not None}
            plot.line(name, list(points), list(points.values()), colour)
        plot.enableAutoRange()
        plot.span_x(max((_iterations(trial)[-1].iteration for trial in trials), default=1))
        plot.setVisible(bool(trials))


def _iterations(trial: Trial) -> list[Report]:
    return [report for report in trial.result.reports if report.block == trial.result.reports[0].block]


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
