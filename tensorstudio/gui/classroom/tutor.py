"""Leads through a lesson: sets each scene, does a step when asked to, and checks what came of it."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

from PyQt6.QtCore import QObject, QTimer

from tensorstudio.data.result import Group, Result
from tensorstudio.gui.classroom.lesson_card import LessonCard
from tensorstudio.gui.widgets.actions import action
from tensorstudio.gui.widgets.dialogs import remember
from tensorstudio.project.work import Project
from tensorstudio.teaching.lessons import Lesson, LessonStep, bundled_lessons, load_lesson
from tensorstudio.teaching.outcome import MEASURES, Outcome, Readings, account
from tensorstudio.teaching.staging import Staging

if TYPE_CHECKING:
    from tensorstudio.gui.window import Window

_OUT_OF_REACH = "While the sidebar is hidden, “Do it for me” (F6) makes the change."


class Tutor(QObject):
    def __init__(self, window: Window) -> None:
        super().__init__(window)
        self._window, self._studio, self._teaching = window, window.studio, window.teaching
        self.lesson: Lesson | None = None
        self.number = 1
        self.passed = False
        self._readings: dict[int, Readings] = {}
        self._found: Result | Group | None = None  # What was on show when the step began.
        self._act_after_run = False
        self.back_action = action(self, "Back", lambda: self.go_to(self.number - 1), keys="Ctrl+PgUp")
        self.do_action = action(self, "Do it for me", self.perform, keys="F6", tip="Carry out this step")
        self.next_action = action(self, "Next", lambda: self.go_to(self.number + 1), keys="Ctrl+PgDown")
        self.close_action = action(self, "End the lesson", self.close, icon="mdi6.close")
        self.card = LessonCard([self.do_action, self.back_action, self.next_action, self.close_action])
        window.stage.insertWidget(0, self.card)
        self._timer = QTimer(self)
        self._timer.setSingleShot(True)
        self._timer.timeout.connect(self._check)
        studio, teaching = self._studio, self._teaching
        studio.document.opened.connect(self.close)
        for signal in (
            teaching.playhead.changed,
            teaching.inspector.found,
            studio.display.truth_hidden_changed,
            teaching.present_action.toggled,
        ):
            signal.connect(lambda: self._timer.start(0))
        # A complaint is held back while a task may still change the outcome.
        studio.tasks.changed.connect(lambda: studio.tasks.busy or self._timer.start(0))

    @property
    def step(self) -> LessonStep:
        assert self.lesson
        return self.lesson.steps[self.number - 1]

    @property
    def _work(self) -> Result | Group | None:
        """What the student has to show for this step."""
        return self._group if self.step.action == "pick" else self._studio.display.result

    @property
    def _group(self) -> Group | None:
        patches = self._teaching.inspector.pages.get("patches")
        return patches.group if patches else None

    def open(self, path: Path) -> None:
        def begin(lesson: Lesson) -> None:
            first = lesson.steps[0].opening
            if self._window.opening.open_project(Project(scene=first.scene, recipe=first.recipe)):
                self.lesson, self._readings = lesson, {}
                self.go_to(1)
                if path not in bundled_lessons():
                    remember(path)

        self._studio.tasks.start(lambda: load_lesson(path), begin, f"Opening {path.name}…")

    def close(self) -> None:
        self.lesson, self.passed, self._act_after_run = None, False, False
        self.card.hide()

    def go_to(self, number: int) -> None:
        """Begin a step. One that only follows on from a passed step takes the student's work as it is."""
        assert self.lesson
        follows_on = self.passed and number == self.number + 1
        self.number, self.passed, self._act_after_run = number, False, False
        step, count = self.step, len(self.lesson.steps)
        self._teaching.playhead.go_live()
        if step.sets_scene or not follows_on:
            self._stage(step.opening)
        self._found = self._work
        self.card.title.setText(f"{self.lesson.title}  ·  {number} of {count}")
        self.card.do.setText(step.do)
        self.card.show_pending("")
        self.back_action.setEnabled(number > 1)
        self.next_action.setEnabled(number < count)
        self.do_action.setEnabled(step.action is not None)
        self.card.show()
        self._teaching.inside_action.setChecked(step.show is not None)
        if step.action in ("reveal", "rewind", "pick") and not self._studio.display.job:
            self._window.controls.run()  # The step before was skipped, and this one looks at its run.
        self._show_page()
        self._check()

    def perform(self) -> None:
        step, display = self.step, self._studio.display
        if step.action in ("run", "update") or step.asked != step.opening:
            self._stage(step.asked)
        self._show_page()
        if step.action == "update":
            self._teaching.stepping.forward("update")
        elif step.action == "run" or not display.result:
            self._act_after_run = True
            self._window.controls.run()
        else:
            self._act()

    def _act(self) -> None:
        step, playhead = self.step, self._teaching.playhead
        self._show_page()
        if step.action == "reveal":
            self._studio.display.hide_truth(False)
        elif step.action == "rewind" and playhead.frames:
            ranks = [frame.report.ranks for frame in playhead.frames]
            playhead.seek(ranks.index(ranks[-1]) - 1)
        elif step.action == "pick":
            self._teaching.show_page("patches")
            self._teaching.inspector.page("patches").pick(step.at)

    def _show_page(self) -> None:
        if self.step.show:
            self._teaching.show_page(self.step.show)

    def _stage(self, staging: Staging) -> None:
        document, display = self._studio.document, self._studio.display
        other_data = staging.scene.data is not document.scene.data
        if staging.scene != document.scene or staging.recipe != document.recipe:
            display.clear()
        document.edit("Set the lesson's scene", staging.scene)
        document.set_recipe(staging.recipe)
        display.hide_truth(staging.hidden)
        if other_data:
            self._studio.viewer.reset_view()
        self._studio.viewer.clear_box()

    def _check(self) -> None:
        if not self.lesson or self._studio.runner.working:
            return
        display = self._studio.display
        if self._act_after_run and display.result:
            self._act_after_run = False
            self._act()
        step, card, now = self.step, self.card, self._measure()
        fresh = self._work is not None and self._work is not self._found
        judged = now is not None and (fresh or step.action != "run")
        complaints = [
            text for c in step.checks if judged and (text := c.complaint(now or {}, self._readings))
        ]
        if not (step.checks or step.action):
            self.passed = True
            card.show_pending(step.notice)
        elif judged and not complaints:
            self.passed, self._readings[self.number] = True, now or {}
            card.show_passed(step.notice, account(step.checks, now or {}, self._readings))
        elif not self.passed:
            tried = fresh and step.action in ("run", "pick") and not self._studio.tasks.busy
            out_of_reach = self._teaching.present_action.isChecked() and step.asked != step.opening
            card.show_pending(
                f"Not as expected: {complaints[0]}." if tried and complaints else _OUT_OF_REACH * out_of_reach
            )

    def _measure(self) -> Readings | None:
        playhead, display = self._teaching.playhead, self._studio.display
        uncertainty = self._teaching.inspector.pages.get("uncertainty")
        if (
            not (self.lesson and display.job and playhead.history and playhead.frame)
            or playhead.latest is None
        ):
            return None
        outcome = Outcome(
            history=playhead.history,
            frame=playhead.frame,
            estimate=playhead.latest,
            clean=display.job.scene.clean,
            revealed=not display.truth_hidden,
            group=self._group,
            std=uncertainty.std if uncertainty else None,
        )
        return {name: MEASURES[name](outcome) for name in self.lesson.measures_of(self.number)}
