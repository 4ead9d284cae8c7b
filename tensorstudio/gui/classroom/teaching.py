"""The Teach menu. Each part is imported and built when first asked for, so that the window opens as soon."""

from __future__ import annotations

from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from PyQt6.QtCore import QObject
from PyQt6.QtGui import QAction
from PyQt6.QtWidgets import QFileDialog, QMenu

from tensorstudio.gui.classroom import LESSON_FILTER
from tensorstudio.gui.classroom.stepping import Stepping
from tensorstudio.gui.state.shown import Playhead
from tensorstudio.gui.widgets.actions import action
from tensorstudio.gui.widgets.dialogs import last_folder

if TYPE_CHECKING:
    from tensorstudio.gui.classroom.animation import Animation
    from tensorstudio.gui.classroom.inspector import Inspector
    from tensorstudio.gui.classroom.presentation import Presentation
    from tensorstudio.gui.classroom.synthetic_dialog import SyntheticDialog
    from tensorstudio.gui.classroom.timeline import Timeline
    from tensorstudio.gui.classroom.tutor import Tutor
    from tensorstudio.gui.window import Window


class Teaching(QObject):
    def __init__(self, window: Window) -> None:
        super().__init__(window)
        self._window, self._studio = window, window.studio
        self.playhead = Playhead(window.studio)
        self.stepping = Stepping(window.studio, window.controls, self.playhead)
        self._make_actions()
        self.lessons_menu, self.plots_menu = QMenu("Lessons", window), QMenu("Export a plot", window)
        self.lessons_menu.aboutToShow.connect(self._list_lessons)
        self.plots_menu.aboutToShow.connect(self._list_plots)
        for each in (self.stepping.back_action, self.stepping.update_action, self.stepping.play_action):
            each.triggered.connect(lambda: self.inside_action.setChecked(True))
        self.playhead.changed.connect(self._refresh)
        self._studio.display.truth_hidden_changed.connect(self._refresh)
        self._refresh()

    def _make_actions(self) -> None:
        self.inside_action = action(
            self,
            "Look inside",
            self._look_inside,
            keys="Ctrl+T",
            icon="mdi6.school-outline",
            tip="Step, rewind and look inside the inference",
            checkable=True,
        )
        self.inside_action.setIconText("Teach")
        self.synthetic_action = action(
            self,
            "Synthetic tensor…",
            lambda: self.dialog.open(),
            keys="Ctrl+N",
            tip="Build one of known ranks",
        )
        self.lesson_action = action(
            self, "Open a lesson…", self._choose_lesson, tip="A lesson file of your own"
        )
        self.reveal_action = action(
            self,
            "Reveal the truth",
            self._toggle_truth,
            keys="Ctrl+R",
            icon="mdi6.eye-outline",
            tip="The true ranks and noise level",
        )
        self.reveal_action.setIconText("Reveal")
        self.uncertainty_action = action(
            self,
            "Uncertainty map",
            lambda: self.show_page("uncertainty"),
            keys="Ctrl+U",
            tip="How sure each value is",
        )
        self.present_action = action(
            self,
            "Present",
            lambda on: self.presentation.set_on(on),
            keys="F5",
            tip="Fill the screen, with large type and without the controls",
            checkable=True,
        )
        self.animation_action = action(
            self,
            "Export the run as GIF or MP4…",
            lambda: self.animation.export(),
            tip="The pictures and the plots",
        )

    @property
    def menu_groups(self) -> list[list[QAction | QMenu]]:
        return [
            [self.lessons_menu, self.lesson_action, self.synthetic_action, self.reveal_action],
            [self.inside_action, self.uncertainty_action],
            [self.stepping.back_action, self.stepping.play_action, self.stepping.update_action],
            [self.present_action, self.animation_action, self.plots_menu],
        ]

    @cached_property
    def timeline(self) -> Timeline:
        from tensorstudio.gui.classroom.timeline import Timeline

        window = self._window
        timeline = Timeline(self._studio, window.controls, self.stepping, self.playhead, self.reveal_action)
        window.stage.insertWidget(window.stage.indexOf(self._studio.viewer) + 1, timeline)
        return timeline

    @cached_property
    def inspector(self) -> Inspector:
        from tensorstudio.gui.classroom.inspector import Inspector

        inspector = Inspector(self._studio, self.playhead)
        self._window.stage.insertWidget(self._window.stage.indexOf(self.timeline) + 1, inspector)
        inspector.hide()
        return inspector

    @cached_property
    def dialog(self) -> SyntheticDialog:
        from tensorstudio.gui.classroom.synthetic_dialog import SyntheticDialog

        return SyntheticDialog(self._window)

    @cached_property
    def tutor(self) -> Tutor:
        from tensorstudio.gui.classroom.tutor import Tutor

        return Tutor(self._window)

    @cached_property
    def presentation(self) -> Presentation:
        from tensorstudio.gui.classroom.presentation import Presentation

        return Presentation(self._window)

    @cached_property
    def animation(self) -> Animation:
        from tensorstudio.gui.classroom.animation import Animation

        return Animation(self._studio, self.playhead, self._window)

    def open_lesson(self, path: Path) -> None:
        self.tutor.open(path)

    def show_page(self, name: str) -> None:
        self.inside_action.setChecked(True)
        self.inspector.show_page(name)

    def shut_down(self) -> None:
        self.stepping.play_action.setChecked(False)
        if "inspector" in vars(self):
            self.inspector.leave()
        if "animation" in vars(self):
            self.animation.cancel()

    def _look_inside(self, on: bool) -> None:
        """There is no room for the runs as well, so they become one of the inspector's tabs."""
        runs = self._window.runs
        self.timeline.setVisible(on or self.present_action.isChecked())
        self.inspector.setVisible(on)
        if on:
            self.inspector.add_runs(runs)
        else:
            self.stepping.play_action.setChecked(False)
            self.playhead.go_live()
            self._window.stage.addWidget(runs)
            runs.setVisible(not self.present_action.isChecked())

    def _toggle_truth(self) -> None:
        self._studio.display.hide_truth(not self._studio.display.truth_hidden)

    def _refresh(self) -> None:
        self.reveal_action.setText(
            "Reveal the truth" if self._studio.display.truth_hidden else "Hide the truth"
        )
        self.stepping.back_action.setEnabled(self.playhead.place > 0)
        self.animation_action.setEnabled(len(self.playhead.frames) > 1)

    def _choose_lesson(self) -> None:
        path, _ = QFileDialog.getOpenFileName(self._window, "Open a lesson", last_folder(), LESSON_FILTER)
        if path:
            self.open_lesson(Path(path))

    def _list_lessons(self) -> None:
        from tensorstudio.teaching.lessons import bundled_lessons

        self.lessons_menu.clear()
        for number, (path, title) in enumerate(bundled_lessons().items(), 1):
            entry = action(self.lessons_menu, f"&{number}  {title}", lambda path=path: self.open_lesson(path))
            self.lessons_menu.addAction(entry)

    def _list_plots(self) -> None:
        from tensorstudio.gui.plots.export import list_plots

        list_plots(self.plots_menu, self._window)
