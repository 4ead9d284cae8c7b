"""The strip under the pictures: every run so far, and what can be done with them."""

from functools import cached_property, partial

from PyQt6.QtWidgets import QDialog, QToolButton, QWidget

from tensorstudio.comparing.runs import over_ranks, over_seeds
from tensorstudio.data.result import Result
from tensorstudio.gui.compare.chooser import Chooser
from tensorstudio.gui.compare.exports import RunExports
from tensorstudio.gui.compare.own_methods import OwnMethods
from tensorstudio.gui.compare.series import RunSeries
from tensorstudio.gui.compare.side_by_side import SideBySide
from tensorstudio.gui.compare.table import RunsTable
from tensorstudio.gui.state.document import Document
from tensorstudio.gui.state.runner import Runner
from tensorstudio.gui.state.shown import ShownRun
from tensorstudio.gui.state.tasks import Tasks
from tensorstudio.gui.widgets.actions import action, label, menu, tool_button
from tensorstudio.gui.widgets.layout import column, row
from tensorstudio.gui.widgets.notices import Notices
from tensorstudio.methods.table import Ability
from tensorstudio.project.work import Recipe, Trial


class RunsPanel(QWidget):
    """Lists the document's trials, and compares, scores and exports them."""

    def __init__(
        self,
        document: Document,
        shown: ShownRun,
        runner: Runner,
        tasks: Tasks,
        viewer: QWidget,
        notices: Notices,
    ) -> None:
        super().__init__()
        self._document, self._shown, self._runner, self._tasks = document, shown, runner, tasks
        self._viewer, self._notices = viewer, notices
        self.own = OwnMethods(document, runner, tasks, notices, self)
        self.series = RunSeries(document, runner, tasks, notices, self.own.offers_for)
        self.exports = RunExports(document, tasks, self, notices)
        self.table, self.status = RunsTable(), label(faint=True, clip=True)
        self.comparison: SideBySide | None = None
        self._make_actions()
        self._lay_out()
        self.table.itemSelectionChanged.connect(self._follow_selection)
        self.table.itemClicked.connect(self.show_action.trigger)
        self.table.itemActivated.connect(self.show_action.trigger)
        self.series.changed.connect(self._refresh)
        self.series.finished.connect(self._show_compared)
        runner.state_changed.connect(self._refresh)
        document.recipe_changed.connect(self._refresh)
        shown.changed.connect(self._follow_shown)
        document.trials_changed.connect(self._follow_trials)
        document.truth_hidden_changed.connect(self._follow_trials)
        self._follow_trials()

    @cached_property
    def chooser(self) -> Chooser:
        """The pop-up of methods, made when first needed."""
        chooser = Chooser(self._document, self._tasks, self)
        chooser.chosen.connect(self.series.compare)
        chooser.study_wanted.connect(self._open_study)
        return chooser

    def _make_actions(self) -> None:
        make, exports = partial(action, self), self.exports
        tip = "Run several methods on this damage"
        self.compare_action = make("Compare…", self._choose, tip, "Ctrl+Shift+M")
        self.stop_action = make("Stop comparing", self.series.stop, "Keep the runs so far, and start no more")
        tip = "See the selected runs, or all, under one zoom"
        self.beside_action = make("Runs side by side", self._open_comparison, tip, "Ctrl+G")
        self.show_action = make("Show this run", self._show_selected, "Go back to its damage and its result")
        tip = "With no clean data: run again with some known values hidden, and score on those"
        self.score_action = make("Score on held-out values", lambda: self.series.score(self._unscored()), tip)
        self.remove_action = make("Remove", self._remove, "Take the selected runs out of the table")
        tip = "Every run, as CSV, Markdown or LaTeX"
        self.table_action = make("Export table…", lambda: exports.save_table(self.table.trials), tip)
        tip = "The factors and core of the run on show, for TensorLy or MATLAB"
        self.factors_action = make("Export factors…", self._export_factors, tip)
        tip = "A line that repeats the present damage and settings exactly"
        self.command_action = make("Copy as command", lambda: exports.copy(python=False), tip)
        tip = "A script that repeats the present damage and settings exactly"
        self.python_action = make("Copy as Python", lambda: exports.copy(python=True), tip)
        tip = "Run the chosen model from several starting ranks, and plot the bound that each ends with"
        self.ranks_action = make("Bound against rank", self._sweep_ranks, tip)
        tip = "Run the chosen model with five seeds, and plot the bound that each ends with"
        self.seeds_action = make(
            "Bound over seeds", lambda: self._sweep(over_seeds(self._document.recipe)), tip
        )
        self.compare_actions = [self.compare_action, self.beside_action, self.score_action]
        self.compare_actions += [self.ranks_action, self.seeds_action]
        self.export_actions = [
            self.table_action,
            self.factors_action,
            self.command_action,
            self.python_action,
        ]

    def _lay_out(self) -> None:
        self.table.addActions([self.show_action, self.beside_action, self.score_action, self.remove_action])
        export = action(self, "Export", tip="The table, the factors, or this run as a command")
        export.setMenu(menu(self, "", [[*self.export_actions]]))
        actions = self.remove_action, self.beside_action, export, self.stop_action, self.compare_action
        self._buttons = {each: tool_button(each, flat=False) for each in actions}
        self._buttons[export].setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
        column(self, row(None, (self.status, 1), *self._buttons.values(), spacing=4), self.table, spacing=3)

    def _refresh(self) -> None:
        trials, selected, comparing = self.table.trials, self.table.selected, self.series.active
        idle = not (comparing or self._runner.active)
        self.compare_action.setEnabled(idle)
        for each in (self.ranks_action, self.seeds_action):
            each.setEnabled(idle and self._document.method.can(Ability.FACTORS))
        self.show_action.setEnabled(idle and len(selected) == 1)
        self.score_action.setEnabled(idle and bool(self._unscored()))
        self.beside_action.setEnabled(len(trials) > 1)
        self.remove_action.setEnabled(bool(selected) and not comparing)
        self.table_action.setEnabled(bool(trials))
        self.factors_action.setEnabled(bool(self._shown.result and self._shown.result.factorizations))
        wanted = {self.stop_action: comparing, self.compare_action: not comparing}
        wanted[self.beside_action] = len(trials) > 1
        for each, button in self._buttons.items():
            button.setVisible(wanted.get(each, bool(trials)))
        self.status.setText(
            self.series.status or ("Runs" if trials else "Finished runs will be listed here.")
        )

    def _follow_trials(self) -> None:
        self.table.show_trials(self._document.trials, self._document.truth_hidden)
        self.table.setVisible(bool(self.table.trials))
        self.table.mark_shown(self._shown.result)

    def _follow_shown(self) -> None:
        result = self._shown.result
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
        self.chooser.pop_up(self._buttons[self.compare_action], self._viewer)

    def _sweep_ranks(self) -> None:
        recipe, damaged = self._document.recipe, self._document.damaged
        self._tasks.start(
            lambda: max(recipe.start(damaged).solver.ranks), lambda top: self._sweep(over_ranks(recipe, top))
        )

    def _sweep(self, recipes: list[Recipe]) -> None:
        self.series.compare(recipes, scored=False)

    def _open_study(self, recipes: list[Recipe]) -> None:
        from tensorstudio.gui.compare.study import Study  # So that the window opens without it.

        self.study = Study(self._document.scene, recipes, self)
        self.study.finished.connect(self.study.deleteLater)
        self.study.open()

    def _show_selected(self) -> None:
        (trial,) = self.table.selected
        if trial.result is not self._shown.result or trial.scene != self._document.scene:
            self._shown.show_trial(trial)

    def _show_compared(self, results: list[Result]) -> None:
        # Leave the settings and the picture agreeing: on the method that was chosen, if it took part.
        document = self._document
        trials = [t for t in document.trials if t.result in results and t.scene == document.scene]
        if trials:
            self._shown.show_trial(next((t for t in trials if t.recipe == document.recipe), trials[-1]))
        self.table.select(results)
        if len(self.table.selected) > 1:
            self._open_comparison()

    def _open_comparison(self) -> None:
        selected = self.table.selected
        self.comparison = self.comparison or SideBySide(self._document, self._tasks, self)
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
        document, removed = self._document, self.table.selected
        places = [document.trials.index(trial) for trial in removed]

        def put_back() -> None:
            trials = list(document.trials)
            for place, trial in zip(places, removed, strict=True):
                trials.insert(place, trial)
            document.set_trials(tuple(trials))

        document.set_trials(tuple(trial for trial in document.trials if trial not in removed))
        count = "the run" if len(removed) == 1 else f"{len(removed)} runs"
        self._notices.advise(f"Removed {count}.", ("Put back", put_back))

    def _unscored(self) -> list[Trial]:
        return [
            trial
            for trial in self.table.selected
            if trial.result.finished and not (trial.scores or trial.scene.clean)
        ]

    def _export_factors(self) -> None:
        if self._shown.result:
            self.exports.save_factors(self._shown.result)

    def shut_down(self) -> None:
        """End the series, and close the comparison and any study."""
        for dialog in self.findChildren(QDialog):
            dialog.reject()
        self.series.cancel()
        self._drop_comparison()
