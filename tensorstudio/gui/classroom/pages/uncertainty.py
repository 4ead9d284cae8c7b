"""The map of the predictive standard deviation, and how well it foretold the errors."""

from collections.abc import Callable
from typing import Any

from PyQt6.QtWidgets import QCheckBox, QPushButton

from tensorstudio.data.dataset import Array
from tensorstudio.gui.classroom.pages.page import ResultPage
from tensorstudio.gui.state.shown import ShownRun
from tensorstudio.gui.state.tasks import Tasks
from tensorstudio.gui.viewer.viewer import Viewer
from tensorstudio.gui.widgets.actions import label
from tensorstudio.gui.widgets.layout import column
from tensorstudio.methods.solver import Solver
from tensorstudio.methods.table import Ability
from tensorstudio.methods.uncertainty import predictive_std
from tensorstudio.teaching.insight import Reliability, reliability

_NAME = "Uncertainty (SD)"


class UncertaintyPage(ResultPage):
    """How far each value may be from its estimate: the predictive standard deviation, noise included."""

    needs = Ability.STD

    def __init__(self, shown: ShownRun, tasks: Tasks, viewer: Viewer) -> None:
        super().__init__(shown, tasks, viewer)
        self.std: Array | None = None
        self.reliability: Reliability | None = None
        self.account, self.map_box, self.button = label(wrap=True), QCheckBox("Show the map"), QPushButton()
        self.map_box.setChecked(True)
        self.map_box.setToolTip("In place of the result. Bright is unsure.")
        self.map_box.toggled.connect(self.refresh)
        self.button.setToolTip("The map is worked out in the background")
        self.button.clicked.connect(self._start_or_stop)
        self.row.addLayout(
            column(None, (self.account, 1), self.map_box, self.button, margins=(6, 4, 6, 4)), 1
        )
        self.chart = self.add_plot(
            "Foretold and found",
            "predicted SD",
            "RMS error",
            "Values are sorted into ten groups by their predicted SD. An honest map lies on the dashed line.",
        )

    def begin(self) -> None:
        job, result = self.shown.job, self.result
        assert job and result

        def question(solver: Solver[Any], cancelled: Callable[[], bool]) -> tuple[Any, Any]:
            std = predictive_std(solver, cancelled)
            if std is None or not job.scene.clean:
                return std, None
            return std, reliability(job.damaged, result.values, std)

        self.ask(question, self._receive, "Working out the uncertainty…")

    def leave(self) -> None:
        super().leave()
        self.std = self.reliability = None

    def refresh(self) -> None:
        super().refresh()
        ready = self.std is not None
        visible = self.map_box.isChecked() and not self.shown.mark
        self.viewer.show_map(_NAME, self.std if visible else None)
        self.button.setText("Stop" if self.questions.busy else "Work it out")
        self.button.setVisible(not ready)
        self.map_box.setVisible(ready)
        self.account.setText(
            self._account() if ready else "Working out the map…" if self.questions.busy else "No map yet."
        )
        self.chart.setVisible(self.reliability is not None)
        if found := self.reliability:
            top = max(found.predicted.max(), found.found.max())
            self.chart.begin("Foretold and found")
            self.chart.line("equal", [0, top], [0, top], self.chart.faint_ink, dashed=True)
            self.chart.line("found", found.predicted, found.found, 4)
            self.chart.setRange(xRange=(0, top), yRange=(0, top), padding=0.04)

    def _account(self) -> str:
        text = (
            "The map is bright where the method is unsure. It is a standard deviation, in the data's units."
        )
        if not (found := self.reliability):
            return f"{text} With no clean data, it cannot be checked here."
        where = "hidden" if found.in_gaps else "noisy"
        checked = f"{found.coverage:.1%} of the {where} values lie within their 95% intervals."
        return checked if self.presenting else f"{text}\n\n{checked}"

    def _receive(self, answer: tuple[Array | None, Reliability | None]) -> None:
        self.std, self.reliability = answer
        self.refresh()

    def _start_or_stop(self) -> None:
        if self.questions.busy:
            self.questions.cancel()
        else:
            self.begin()
        self.refresh()
