"""The Teach menu. Each part is built when first asked for, so that the window opens at once."""

from __future__ import annotations

from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING

from PyQt6.QtCore import QObject
from PyQt6.QtWidgets import QMainWindow, QMenu, QWidget

from tensorstudio.gui.classroom.presentation import Presentation
from tensorstudio.gui.classroom.stepping import Stepping
from tensorstudio.gui.classroom.timeline import Timeline
from tensorstudio.gui.files.filters import LESSON_FILTER
from tensorstudio.gui.files.opening import Opening
from tensorstudio.gui.panels.columns import Columns
from tensorstudio.gui.panels.run_controls import RunControls
from tensorstudio.gui.plots.plot import Plot
from tensorstudio.gui.state.document import Document
from tensorstudio.gui.state.runner import Runner
from tensorstudio.gui.state.shown import ShownRun
from tensorstudio.gui.state.tasks import Tasks
from tensorstudio.gui.widgets.actions import Groups, action
from tensorstudio.gui.widgets.dialogs import choose_file
from tensorstudio.methods.table import Ability
from tensorstudio.project.work import Project

if TYPE_CHECKING:  # These are slow to import.
    from tensorstudio.gui.classroom.animation import Animation
    from tensorstudio.gui.classroom.inspector import Inspector
    from tensorstudio.gui.classroom.synthetic_dialog import SyntheticDialog
    from tensorstudio.gui.classroom.tutor import Tutor


class Teaching(QObject):
    """Owns the classroom's actions, and puts its parts into the window's columns."""

    def __init__(
        self,
        document: Document,
        shown: ShownRun,
        runner: Runner,
        tasks: Tasks,
        controls: RunControls,
        opening: Opening,
        columns: Columns,
        window: QMainWindow,
    ) -> None:
        super().__init__(window)
        self._document, self._shown, self._runner, self._tasks = document, shown, runner, tasks
        self._opening, self._columns, self._window = opening, columns, window
        self.stepping = stepping = Stepping(shown, runner, controls)
        self._make_actions()
        self.lessons_menu, self.plots_menu = QMenu("Lessons", window), QMenu("Export a plot", window)
        self.lessons_menu.aboutToShow.connect(self._list_lessons)
        self.plots_menu.aboutToShow.connect(self._list_plots)
        steps = stepping.back_action, stepping.play_action, stepping.update_action
        for each in steps:
            each.triggered.connect(lambda: self.inside_action.setChecked(True))
        self.menu_groups: Groups = [
            [self.lessons_menu, self.lesson_action, self.synthetic_action, self.reveal_action],
            [self.inside_action, self.uncertainty_action, *self.model_actions],
            [*steps],
            [self.present_action, self.animation_action, self.plots_menu],
        ]
        shown.moved.connect(self._refresh)
        document.truth_hidden_changed.connect(self._refresh)
        document.recipe_changed.connect(self._refresh)
        document.opened.connect(stepping.stop_playing)
        self._refresh()

    def _make_actions(self) -> None:
        make, switch = partial(action, self), partial(action, self, checkable=True)
        tip, icon = "Step, rewind and look inside the inference", "mdi6.school-outline"
        self.inside_action = switch("Look inside", self._look_inside, tip, "Ctrl+T", icon=icon)
        self.inside_action.setIconText("Teach")
        tip = "Build one of known ranks"
        self.synthetic_action = make("Synthetic tensor…", lambda: self.dialog.open(), tip, "Ctrl+N")
        choose = partial(choose_file, self._window, "Open a lesson", LESSON_FILTER, self.open_lesson)
        self.lesson_action = make("Open a lesson…", choose, "A lesson file of your own")
        tip, icon = "The true ranks and noise level", "mdi6.eye-outline"
        self.reveal_action = make("Reveal the truth", self._toggle_truth, tip, "Ctrl+R", icon=icon)
        self.reveal_action.setIconText("Reveal")
        show = partial(self.show_page, "uncertainty")
        self.uncertainty_action = make("Uncertainty map", show, "How sure each value is", "Ctrl+U")
        self.model_actions = [
            make(title, partial(self.show_page, page), tip)
            for title, page, tip in (
                ("Samples", "samples", "Draw from a model's posterior"),
                ("Gross errors", "outliers", "The known values that a model set aside"),
                ("Loadings", "loadings", "A model's components as curves, with credible bands"),
            )
        ]
        tip = "Fill the screen, with large type and without the controls"
        self.present_action = switch("Present", self._present, tip, "F5")
        tip = "The pictures and the plots"
        self.animation_action = make("Export the run as GIF or MP4…", lambda: self.animation.export(), tip)

    @cached_property
    def timeline(self) -> Timeline:
        """The bar under the viewer."""
        run = self.stepping.controls.run_action
        timeline = Timeline(self._document, self._shown, self.stepping, run, self.reveal_action)
        self._columns.insert_under(self._columns.viewer, timeline)
        return timeline

    @cached_property
    def inspector(self) -> Inspector:
        """The tabs under the timeline."""
        from tensorstudio.gui.classroom.inspector import Inspector

        inspector = Inspector(self._document, self._shown, self._runner, self._tasks, self._columns.viewer)
        self._columns.insert_under(self.timeline, inspector)
        inspector.hide()
        return inspector

    @cached_property
    def dialog(self) -> SyntheticDialog:
        """The dialog that builds a synthetic tensor."""
        from tensorstudio.gui.classroom.synthetic_dialog import SyntheticDialog

        dialog = SyntheticDialog(self._tasks, self._window)
        dialog.built.connect(self._open_synthetic)
        return dialog

    @cached_property
    def tutor(self) -> Tutor:
        """What leads through a lesson."""
        from tensorstudio.gui.classroom.tutor import Tutor

        state = self._document, self._shown, self._runner, self._tasks
        parts = self._columns.viewer, self.stepping, self.inspector
        tutor = Tutor(*state, *parts, self._opening.open_project, self.inside_action, self.present_action)
        self._columns.middle.insertWidget(0, tutor.card)
        return tutor

    @cached_property
    def presentation(self) -> Presentation:
        """What changes the window over for a projector."""
        texts: list[QWidget] = [self.inspector, self.tutor.card]
        return Presentation(
            self._window, self._columns, self._runner, self.timeline, self.present_action, texts
        )

    @cached_property
    def animation(self) -> Animation:
        """What exports the run as a GIF or an MP4."""
        from tensorstudio.gui.classroom.animation import Animation

        columns = self._columns
        return Animation(self._shown, self._tasks, columns.viewer.picture, columns.notices, self._window)

    def open_lesson(self, path: Path) -> None:
        """Begin the lesson in this file."""
        self.tutor.open(path)

    def show_page(self, name: str) -> None:
        """Look inside, at one of the inspector's pages."""
        self.inside_action.setChecked(True)
        self.inspector.show_page(name)

    def shut_down(self) -> None:
        """End whatever would start more work."""
        self.stepping.stop_playing()
        if "inspector" in vars(self):
            self.inspector.leave()
        if "animation" in vars(self):
            self.animation.cancel()

    def _open_synthetic(self, project: Project) -> None:
        if self._opening.open_project(project):
            self.inside_action.setChecked(True)

    def _look_inside(self, on: bool) -> None:
        """There is no room for the runs as well, so they become one of the inspector's tabs."""
        self.inspector.setVisible(on)
        if on:
            self.inspector.add_runs(self._columns.runs)
        else:
            self.stepping.stop_playing()
            self._shown.go_live()
            self._columns.middle.addWidget(self._columns.runs)
        self._arrange()

    def _present(self, on: bool) -> None:
        self.presentation.set_on(on)
        for part in (self._columns.viewer, self._columns.plots, self.timeline, self.inspector):
            part.set_presenting(on)
        self._arrange()

    def _arrange(self) -> None:
        inside, presenting = self.inside_action.isChecked(), self.present_action.isChecked()
        self.timeline.setVisible(inside or presenting)
        if not inside:
            self._columns.runs.setVisible(not presenting)

    def _toggle_truth(self) -> None:
        self._document.hide_truth(not self._document.truth_hidden)

    def _refresh(self) -> None:
        self.reveal_action.setText("Reveal the truth" if self._document.truth_hidden else "Hide the truth")
        self.stepping.back_action.setEnabled(self._shown.place > 0)
        for each in self.model_actions:
            each.setEnabled(self._shown.method.can(Ability.FACTORS))
        self.animation_action.setEnabled(len(self._shown.frames) > 1)

    def _list_lessons(self) -> None:
        from tensorstudio.teaching.lessons import bundled_lessons

        self.lessons_menu.clear()
        for number, (path, title) in enumerate(bundled_lessons().items(), 1):
            self.lessons_menu.addAction(
                f"{number // 10 or ''}&{number % 10}  {title}", partial(self.open_lesson, path)
            )

    def _list_plots(self) -> None:
        self.plots_menu.clear()
        for plot in filter(Plot.isVisible, self._window.findChildren(Plot)):
            self.plots_menu.addAction(f"{plot.name}…", plot.export)
