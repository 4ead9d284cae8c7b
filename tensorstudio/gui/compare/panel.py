"""The strip under the pictures: every run so far, and what can be done with them."""

from collections.abc import Callable
from functools import cached_property

from PyQt6.QtGui import QAction
from PyQt6.QtWidgets import QHBoxLayout, QMenu, QToolButton, QVBoxLayout, QWidget

from tensorstudio.data.result import Result
from tensorstudio.gui.compare.chooser import Chooser
from tensorstudio.gui.compare.comparison import Comparison
from tensorstudio.gui.compare.exports import Exports
from tensorstudio.gui.compare.series import Series
from tensorstudio.gui.compare.table import RunsTable
from tensorstudio.gui.studio import Studio
from tensorstudio.gui.widgets.actions import action, label, tool_button
from tensorstudio.project.exports.reproduce import Reproduction
from tensorstudio.project.work import Trial


class RunsPanel(QWidget):
    def __init__(self, studio: Studio) -> None:
        super().__init__()
        self._studio = studio
        self.series, self.exports = Series(studio), Exports(studio, self, studio.notices)
        self.table, self.status = RunsTable(), label(faint=True)
        self.comparison: Comparison | None = None
        self._make_actions()
        self._lay_out()
        self.table.itemSelectionChanged.connect(self._follow_selection)
        self.table.itemClicked.connect(self.show_action.trigger)
        self.table.itemActivated.connect(self.show_action.trigger)
        self.series.changed.connect(self._refresh)
        self.series.finished.connect(self._show_compared)
        studio.runner.state_changed.connect(self._refresh)
        studio.display.changed.connect(self._follow_display)
        studio.document.trials_changed.connect(self._follow_trials)
        studio.display.truth_hidden_changed.connect(self._follow_trials)
        self._follow_trials()

    @cached_property
    def chooser(self) -> Chooser:
        chooser = Chooser(self._studio, self)
        chooser.chosen.connect(self.series.compare)
        return chooser

    @property
    def compare_actions(self) -> list[QAction]:
        return [self.compare_action, self.beside_action, self.score_action]

    @property
    def export_actions(self) -> list[QAction]:
        return [self.table_action, self.factors_action, self.command_action, self.python_action]

    def _make_actions(self) -> None:
        def make(text: str, slot: Callable[[], object], tip: str, keys: str = "") -> QAction:
            return action(self, text, slot, tip=tip, keys=keys)

        exports = self.exports
        self.compare_action = make(
            "Compare…", self._choose, "Run several methods on this damage", "Ctrl+Shift+M"
        )
        self.stop_action = make("Stop comparing", self.series.stop, "Keep the runs so far, and start no more")
        self.beside_action = make(
            "Runs side by side",
            self._open_comparison,
            "See the selected runs, or all, under one zoom",
            "Ctrl+G",
        )
        self.show_action = make("Show this run", self._show_selected, "Go back to its damage and its result")
        self.score_action = make(
            "Score on held-out values",
            lambda: self.series.score(self._unscored()),
            "With no clean data: run again with some known values hidden, and score on those",
        )
        self.remove_action = make("Remove", self._remove, "Take the selected runs out of the table")
        self.table_action = make(
            "Export table…",
            lambda: exports.save_table(self.table.trials),
            "Every run, as CSV, Markdown or LaTeX",
        )
        self.factors_action = make(
            "Export factors…",
            lambda: exports.save_factors(result) if (result := self._with_factors()) else None,
            "The factors and core of the run on show, for TensorLy or MATLAB",
        )
        about = "that repeats the present damage and settings exactly"
        self.command_action = make(
            "Copy as command", lambda: self._copy(Reproduction.command), f"A line {about}"
        )
        self.python_action = make(
            "Copy as Python", lambda: self._copy(Reproduction.python), f"A script {about}"
        )

    def _lay_out(self) -> None:
        self.table.addActions([self.show_action, self.beside_action, self.score_action, self.remove_action])
        export = action(self, "Export", tip="The table, the factors, or this run as a command")
        menu = QMenu(self)
        menu.setToolTipsVisible(True)
        menu.addActions(self.export_actions)
        export.setMenu(menu)
        self.status.setMinimumWidth(1)
        row = QHBoxLayout()
        row.setSpacing(4)
        row.addWidget(self.status, 1)
        self._buttons: dict[QAction, QToolButton] = {}
        for each in (self.remove_action, self.beside_action, export, self.stop_action, self.compare_action):
            self._buttons[each] = button = tool_button(each, flat=False)
            button.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
            row.addWidget(button)
        self._export_action = export
        column = QVBoxLayout(self)
        column.setContentsMargins(0, 0, 0, 0)
        column.setSpacing(3)
        column.addLayout(row)
        column.addWidget(self.table)

    def _refresh(self) -> None:
        trials, selected, comparing = self.table.trials, self.table.selected, self.series.active
        idle = not (comparing or self._studio.runner.active)
        self.compare_action.setEnabled(idle)
        self.show_action.setEnabled(idle and len(selected) == 1)
        self.score_action.setEnabled(idle and bool(self._unscored()))
        self.beside_action.setEnabled(len(trials) > 1)
        self.remove_action.setEnabled(bool(selected) and not comparing)
        self.table_action.setEnabled(bool(trials))
        self.factors_action.setEnabled(self._with_factors() is not None)
        shown = {
            self.remove_action: bool(trials),
            self.beside_action: len(trials) > 1,
            self._export_action: bool(trials),
            self.stop_action: comparing,
            self.compare_action: not comparing,
        }
        for each, visible in shown.items():
            self._buttons[each].setVisible(visible)
        self.status.setText(
            self.series.status or ("Runs" if trials else "Finished runs will be listed here.")
        )

    def _follow_trials(self) -> None:
        self.table.show_trials(self._studio.document.trials, self._studio.display.truth_hidden)
        self.table.setVisible(bool(self.table.trials))
        self.table.mark_shown(self._studio.display.result)

    def _follow_display(self) -> None:
        result = self._studio.display.result
        self.table.mark_shown(result)
        if result and result not in [trial.result for trial in self.table.selected]:
            self.table.select([result])
        self._refresh()

    def _follow_selection(self) -> None:
        self._refresh()
        if self.comparison:
            # An open comparison follows a choice of several runs; otherwise it keeps those that are left.
            shown = [trial.result for trial in self.comparison.trials]
            selected = self.table.selected
            trials = selected if len(selected) > 1 else [t for t in self.table.trials if t.result in shown]
            if not trials or not self.comparison.isVisible():
                self._drop_comparison()
            elif trials != self.comparison.trials:
                self.comparison.show_trials(trials)

    def _choose(self) -> None:
        self.chooser.pop_up(self._buttons[self.compare_action])

    def _show_selected(self) -> None:
        (trial,) = self.table.selected
        if trial.result is not self._studio.display.result or trial.scene != self._studio.document.scene:
            self._studio.display.show_trial(trial)

    def _show_compared(self, results: list[Result]) -> None:
        # Leave the settings and the picture agreeing: on the method that was chosen, if it took part.
        document = self._studio.document
        trials = [t for t in document.trials if t.result in results and t.scene == document.scene]
        if trials:
            self._studio.display.show_trial(
                next((t for t in trials if t.recipe == document.recipe), trials[-1])
            )
        self.table.select(results)
        if len(self.table.selected) > 1:
            self._open_comparison()

    def _open_comparison(self) -> None:
        selected = self.table.selected
        self.comparison = self.comparison or Comparison(self._studio, self)
        self.comparison.show_trials(selected if len(selected) > 1 else self.table.trials)
        self.comparison.show()
        self.comparison.raise_()
        self.comparison.activateWindow()

    def _drop_comparison(self) -> None:
        if self.comparison:
            self.comparison.hide()
            self.comparison.deleteLater()
            self.comparison = None

    def _remove(self) -> None:
        document, removed = self._studio.document, self.table.selected
        places = [document.trials.index(trial) for trial in removed]

        def put_back() -> None:
            trials = list(document.trials)
            for place, trial in zip(places, removed, strict=True):
                trials.insert(place, trial)
            document.set_trials(tuple(trials))

        document.set_trials(tuple(trial for trial in document.trials if trial not in removed))
        count = "the run" if len(removed) == 1 else f"{len(removed)} runs"
        self._studio.notices.advise(f"Removed {count}.", ("Put back", put_back))

    def _unscored(self) -> list[Trial]:
        return [
            trial
            for trial in self.table.selected
            if trial.result.finished and not (trial.scores or trial.scene.clean)
        ]

    def _with_factors(self) -> Result | None:
        result = self._studio.display.result
        return result if result and result.factorizations else None

    def _copy(self, form: Callable[[Reproduction], str]) -> None:
        document = self._studio.document
        self.exports.copy(document.scene, document.recipe, form)

    def shut_down(self) -> None:
        self.series.cancel()
        self._drop_comparison()
