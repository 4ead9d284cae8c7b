"""Training error beside held-out error, so that overfitting can be seen."""

from dataclasses import dataclass, field
from time import perf_counter
from weakref import WeakKeyDictionary

from tensorstudio.gui.classroom.pages.page import BUSY_DELAY, Page
from tensorstudio.gui.plots.plot import LEAST_SPAN, Plot
from tensorstudio.gui.state.runner import Runner
from tensorstudio.gui.state.shown import ShownRun
from tensorstudio.gui.widgets.actions import label, one_shot
from tensorstudio.gui.widgets.theme import series_colour
from tensorstudio.teaching.history import Frame, History
from tensorstudio.teaching.insight import Errors, errors_at

_SLICE = 0.02  # Seconds of measuring before the window gets a turn.
_NOTHING_HELD = (
    "No values are held out. Raise “Missing” in the sidebar to hide some from the model, and run again."
)


@dataclass
class _Measured:
    clean: bool
    errors: dict[tuple[int, int], Errors] = field(default_factory=dict)  # By block and iteration.

    def curve(self, name: str, block: int, until: float) -> tuple[list[int], list[float]]:
        points = [(at, getattr(each, name)) for (of, at), each in sorted(self.errors.items()) if of == block]
        points = [(at, value) for at, value in points if at <= until and value is not None]
        return [at for at, _ in points], [value for _, value in points]


class ErrorsPage(Page):
    """The error on the values that the model was given, and on those that it never saw."""

    def __init__(self, shown: ShownRun, runner: Runner) -> None:
        super().__init__(shown)
        self.runner = runner
        self.data = self.add_plot(
            "Against the data",
            "iteration",
            "RMS error",
            "Training: on the known values. Held out: on those under the gaps.\n"
            "Both hold noise, so a training error below σ means that noise is being fitted.",
        )
        self.truth = self.add_plot(
            "Against the clean data",
            "iteration",
            "RMS error",
            "Over all values, without their noise.\n"
            "The grey line is the model that was run before this one, on the same damage.",
        )
        self.note = label(_NOTHING_HELD, wrap=True, faint=True)
        self.row.addWidget(self.note, 1)
        self._measured = WeakKeyDictionary[History, _Measured]()
        self._more = one_shot(self, self._carry_on)

    def leave(self) -> None:
        self._more.stop()

    def refresh(self) -> None:
        history, frame = self.now
        measured, report = self._measure(history, history.block_frames(frame)), frame.report
        until = report.iteration - bool(report.update)
        curves = {
            name: measured.curve(name, report.block, until) for name in ("training", "held_out", "true")
        }
        self.data.begin("Against the data")
        shown = self._line(self.data, "training", *curves["training"], 0, until, below=True)
        shown += self._line(self.data, "held out", *curves["held_out"], 4, until, below=False)
        if shown and (sigma := self.shown.truth.noise_sigma):
            self.data.level("true σ", sigma, until, self.data.faint_ink)
            self.data.tag("true σ", 0, sigma, self.data.faint_ink, (0, 0))
            shown.append(sigma)
        self._frame(self.data, shown, until)
        self._show_truth(*curves["true"], until)
        self.truth.setVisible(measured.clean)
        self.note.setVisible(not (measured.clean and history.damaged.missing_share))

    def _show_truth(self, at: list[int], values: list[float], until: int) -> None:
        self.truth.begin("Against the clean data")
        shown, below, before = [], False, self.shown.history_before
        if before:
            block = self.now[1].report.block
            frames = [frame for frame in before.frames if frame.report.block == block]
            earlier = self._measure(before, frames).curve("true", block, float("inf"))
            until = max([until, *earlier[0]])
            below = bool(values and earlier[1]) and values[-1] < earlier[1][-1]
            shown = self._line(self.truth, "run before", *earlier, 7, until, not below)
        self._frame(
            self.truth, shown + self._line(self.truth, "this run", at, values, 2, until, below), until
        )

    def _line(
        self, chart: Plot, name: str, at: list[int], values: list[float], colour: int, until: int, below: bool
    ) -> list[float]:
        """Draw a curve, and return the values to keep in view: the first few would flatten the rest."""
        if values:
            chart.line(name, at, values, colour)
            # The words keep to the right-hand edge, clear of the part of the curve that they reach over.
            edge = max(LEAST_SPAN, until)
            under = [value for x, value in zip(at, values, strict=True) if x >= 0.55 * edge] or values[-1:]
            height, anchor = (min if below else max)(under), (1, float(not below))
            chart.tag(f"{name} {values[-1]:.3g}", edge, height, series_colour(colour), anchor)
        return [*values[min(len(values) // 4, 4) :], min(values)] if values else []

    def _frame(self, chart: Plot, shown: list[float], until: int) -> None:
        chart.span_iterations(until)
        if shown:
            chart.setYRange(min(shown), max(shown), padding=0.3)

    def _carry_on(self) -> None:
        if (frame := self.shown.frame) and frame.fit:
            self.refresh()

    def _measure(self, history: History, frames: list[Frame]) -> _Measured:
        assert self.shown.job
        measured = self._measured.setdefault(history, _Measured(self.shown.job.scene.clean))
        deadline = perf_counter() + _SLICE
        for frame in frames:
            key = frame.report.block, frame.report.iteration
            if frame.fit and not frame.report.update and key not in measured.errors:
                measured.errors[key] = errors_at(history, frame.fit, measured.clean)
                if perf_counter() > deadline:
                    self._more.start(BUSY_DELAY if self.runner.working else 0)
                    break
        return measured
