"""The posterior on the viewer: its maps, its samples and the gross errors, and how honest the map is."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from PyQt6.QtWidgets import QCheckBox, QComboBox, QPushButton

from tensorstudio.data.dataset import Array
from tensorstudio.data.result import percent
from tensorstudio.gui.classroom.pages.page import ResultPage
from tensorstudio.gui.state.shown import ShownRun
from tensorstudio.gui.state.tasks import Tasks
from tensorstudio.gui.viewer.viewer import Viewer
from tensorstudio.gui.widgets.actions import label, tipped
from tensorstudio.gui.widgets.layout import column, row
from tensorstudio.methods.solver import Solver
from tensorstudio.methods.table import Ability
from tensorstudio.methods.uncertainty import Calibration
from tensorstudio.teaching.insight import Reliability, reliability

VIEWS = {"uncertainty": "Standard deviations", "samples": "Samples", "outliers": "Gross errors"}
_OWN = "Model's own √Var(x)"


class _Maps(NamedTuple):
    std: Array | None = None
    own: Array | None = None  # The root of Var(x), which only a tensor model has.
    reliability: Reliability | None = None


class UncertaintyPage(ResultPage):
    """How far each value may be from its estimate; for a model, also samples and the gross errors."""

    needs = Ability.STD

    def __init__(self, shown: ShownRun, tasks: Tasks, viewer: Viewer) -> None:
        super().__init__(shown, tasks, viewer)
        self.maps = _Maps()
        self.sample: Array | None = None
        self.drawn = 0  # How many samples have been shown. Sample n is `result.draw(seed=n - 1)`.
        self.account, self.button = label(wrap=True), QPushButton()
        self.choice = tipped(QComboBox(), "What to show of the posterior")
        self.choice.setAccessibleName("View of the posterior")
        self.choice.addItems(VIEWS.values())
        self.choice.currentIndexChanged.connect(self._change_view)
        self.map_box = tipped(QCheckBox("Show the map"), "In place of the result")
        self.map_box.setChecked(True)
        self.map_box.toggled.connect(self.refresh)
        self.button.setToolTip("This is worked out in the background")
        self.button.clicked.connect(self._start_or_stop)
        controls = row(None, self.choice, self.map_box, self.button)
        controls.addStretch()
        self.row.addLayout(column(None, controls, (self.account, 1), margins=(6, 4, 6, 4)), 3)
        tip = (
            "Values are sorted into ten groups by their predicted SD. An honest map lies on the dashed line."
        )
        self.chart = self.add_plot("Foretold and found", "predicted SD", "RMS error", tip, stretch=2)

    @property
    def view(self) -> str:
        """The key in `VIEWS` of what is on show. Only a tensor model has more than the first."""
        return list(VIEWS)[self.choice.currentIndex() if self.shown.method.can(Ability.FACTORS) else 0]

    def choose(self, view: str) -> None:
        """Turn to one of `VIEWS`."""
        self.choice.setCurrentText(VIEWS[view])

    def begin(self) -> None:
        if self.view == "uncertainty":
            self._ask_for_maps()
        elif self.view == "samples":
            self._ask_for_sample()

    def leave(self) -> None:
        super().leave()
        self.maps, self.sample, self.drawn = _Maps(), None, 0

    def refresh(self) -> None:
        super().refresh()
        if not self.result:
            return
        visible = self.map_box.isChecked() and not self.shown.mark
        show = {"uncertainty": self._show_maps, "samples": self._show_sample, "outliers": self._show_outliers}
        self.account.setText(show[self.view](visible))
        busy, sampling = self.questions.busy, self.view == "samples"
        waiting = self.view == "uncertainty" and self.maps.std is None
        self.button.setText("Another sample" if sampling else "Stop" if busy else "Work it out")
        self.button.setVisible(sampling or waiting)
        self.map_box.setText("Show it" if sampling else "Show the map")
        self.map_box.setVisible(not waiting)
        self.choice.setVisible(self.shown.method.can(Ability.FACTORS))
        found = self.maps.reliability if self.view == "uncertainty" else None
        self.chart.setVisible(found is not None)
        if found:
            top = max(found.predicted.max(), found.found.max())
            self.chart.begin("Foretold and found")
            self.chart.line("equal", [0, top], [0, top], self.chart.faint_ink, dashed=True)
            self.chart.line("found", found.predicted, found.found, 4)
            self.chart.setRange(xRange=(0, top), yRange=(0, top), padding=0.04)

    def _show_maps(self, visible: bool) -> str:
        assert self.result
        std, own, found = self.maps
        name = "Calibrated predictive SD" if self.result.filled else "Predictive SD"
        self.viewer.show_map(name, std if visible else None, beside=None if own is None else (_OWN, own))
        if std is None:
            return "Working out the map…" if self.questions.busy else "No map yet."
        words = ["Bright is unsure. The predictive SD includes the noise"]
        words[0] += ", and is calibrated on held-out values." if self.result.filled else "."
        if own is not None:
            words.append("√Var(x) is q's own doubt about the noise-free value, with neither.")
        if not found:
            return " ".join([*words, "With no clean data, the map cannot be checked here."])
        where = "hidden" if found.in_gaps else "noisy"
        checked = f"{found.coverage:.1%} of the {where} values lie within their 95% predictive intervals."
        return checked if self.presenting else f"{' '.join(words)}\n\n{checked}"

    def _show_sample(self, visible: bool) -> str:
        assert self.result
        self.viewer.show_map(f"Sample {self.drawn} from q", self.sample if visible else None, as_data=True)
        if self.sample is None:
            return "Drawing a sample…"
        kept = "" if self.result.denoise else " Known values are kept, as in the result."
        return f"Every factor is drawn from q, and they are multiplied out. No noise is added.{kept}"

    def _show_outliers(self, visible: bool) -> str:
        assert self.result
        marks = self.result.outliers
        count = int(np.count_nonzero(marks))
        marks = np.asarray(marks.any(-1)) if self.result.data.has_colour else marks
        self.viewer.show_map("Gross errors", marks.view(np.uint8) if visible and count else None)
        if not count:
            return "None was found. Under Advanced, “Gross errors” says whether the model may look for them."
        share = percent(count / self.result.values.size)
        return f"The model took {count:,} values ({share}) for gross errors, and gave them next to no weight."

    def _ask_for_maps(self) -> None:
        job, result = self.shown.job, self.result
        assert job and result

        def question(solver: Solver[Any], cancelled: Callable[[], bool]) -> _Maps:
            calibration = Calibration.of(solver)
            if calibration is None or (std := calibration.std(cancelled)) is None:
                return _Maps()
            variance = calibration.variance()
            found = reliability(job.damaged, result.values, std) if job.scene.clean else None
            return _Maps(std, None if variance is None else np.sqrt(variance), found)

        def receive(maps: _Maps) -> None:
            self.maps = maps
            self.refresh()

        self.ask(question, receive, "Working out the uncertainty…")

    def _ask_for_sample(self) -> None:
        seed, given = self.drawn, self.result
        assert given

        def question(solver: Solver[Any], cancelled: Callable[[], bool]) -> Array | None:
            calibration = Calibration.of(solver)
            sample = calibration.draw(seed) if calibration else None
            return None if sample is None else solver.problem.constrained(sample, given.values)

        def receive(sample: Array | None) -> None:
            self.sample, self.drawn = sample, seed + 1
            self.refresh()

        self.ask(question, receive, "Drawing a sample…")

    def _change_view(self) -> None:
        if self.result and self.result is self.shown.result:
            self.questions.cancel()
            if (self.sample if self.view == "samples" else self.maps.std) is None:
                self.begin()
            self.refresh()

    def _start_or_stop(self) -> None:
        if self.questions.busy and self.view != "samples":
            self.questions.cancel()
        else:
            self.begin()
        self.refresh()
