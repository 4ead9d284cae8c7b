"""Leads through a lesson: sets each scene, does a step when asked to, and checks what came of it."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
from PyQt6.QtCore import QObject
from PyQt6.QtGui import QAction

from tensorstudio.data.result import Group, Result
from tensorstudio.gui.classroom.inspector import Inspector
from tensorstudio.gui.classroom.lesson_card import LessonCard
from tensorstudio.gui.classroom.stepping import Stepping
from tensorstudio.gui.state.document import Document
from tensorstudio.gui.state.runner import Runner
from tensorstudio.gui.state.shown import ShownRun
from tensorstudio.gui.state.tasks import Tasks
from tensorstudio.gui.viewer.viewer import Viewer
from tensorstudio.gui.widgets.actions import action, one_shot
from tensorstudio.gui.widgets.dialogs import remember
from tensorstudio.project.work import Project
from tensorstudio.teaching.lessons import Lesson, LessonStep, bundled_lessons, load_lesson
from tensorstudio.teaching.outcome import MEASURES, Outcome, Readings, account

_OUT_OF_REACH = "While the sidebar is hidden, “Do it for me” (F6) makes the change."
_UPDATE_MS = 350  # Between the updates that it makes: long enough to see each part light up.


class Tutor(QObject):
    """Holds the open lesson, and the card that shows its present step.

    `open_project` replaces the open work if the user agrees. `inside` and `present` are the switches of the
    Teach menu.
    """

    def __init__(
        self,
        document: Document,
        shown: ShownRun,
        runner: Runner,
        tasks: Tasks,
        viewer: Viewer,
        stepping: Stepping,
        inspector: Inspector,
        open_project: Callable[[Project], bool],
        inside: QAction,
        present: QAction,
    ) -> None:
        super().__init__(inspector)
        self._document, self._shown, self._runner, self._tasks = document, shown, runner, tasks
        self._viewer, self._stepping, self._inspector = viewer, stepping, inspector
        self._open_project, self._inside, self._present = open_project, inside, present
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
        self._timer = one_shot(self, self._check)
        self._updating = False  # "Do it for me" is making updates until the step's checks hold.
        self._next_update = one_shot(self, self._update, _UPDATE_MS)
        for ending in (runner.ended, runner.failed, runner.discarded):
            ending.connect(self._stop_updating)
        document.opened.connect(self.close)
        for signal in (shown.moved, inspector.found, document.truth_hidden_changed, present.toggled):
            signal.connect(lambda: self._timer.start(0))
        # A complaint is held back while a task may still change the outcome.
        tasks.changed.connect(lambda: tasks.busy or self._timer.start(0))

    @property
    def step(self) -> LessonStep:
        """The present step."""
        assert self.lesson
        return self.lesson.steps[self.number - 1]

    @property
    def _work(self) -> Result | Group | None:
        """What the student has to show for this step."""
        return self._group if self.step.action == "pick" else self._shown.result

    @property
    def _group(self) -> Group | None:
        patches = self._inspector.pages.get("patches")
        return patches.group if patches else None

    def open(self, path: Path) -> None:
        """Read a lesson in the background, and begin it."""

        def begin(lesson: Lesson) -> None:
            if self._open_project(lesson.steps[0].opening):
                self.lesson, self._readings = lesson, {}
                self._document.spare(work for step in lesson.steps for work in (step.opening, step.asked))
                self.go_to(1)
                if path not in bundled_lessons():
                    remember(path)

        self._tasks.start(lambda: load_lesson(path), begin, f"Opening {path.name}…")

    def close(self) -> None:
        """End the lesson, and leave the work as it is."""
        self.lesson, self.passed, self._act_after_run = None, False, False
        self._stop_updating()
        self.card.hide()

    def go_to(self, number: int) -> None:
        """Begin a step. One that only follows on from a passed step takes the student's work as it is."""
        assert self.lesson
        follows_on = self.passed and number == self.number + 1
        self.number, self.passed, self._act_after_run = number, False, False
        self._stop_updating()
        step, count = self.step, len(self.lesson.steps)
        self._shown.go_live()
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
        self._inside.setChecked(step.show is not None)
        if step.action in ("reveal", "rewind", "pick") and not self._shown.job:
            self._stepping.controls.run()  # The step before was skipped, and this one looks at its run.
        self._show_page()
        self._check()

    def perform(self) -> None:
        """Do the present step for the student."""
        step = self.step
        if step.action in ("run", "update") or step.asked != step.opening:
            self._stage(step.asked)
        self._show_page()
        if step.action == "update":
            self._updating = True
            self._update()
        elif step.action == "run" or not self._shown.result:
            self._act_after_run = True
            self._stepping.controls.run()
        else:
            self._act()

    def _update(self) -> None:
        self._stepping.forward("update")

    def _stop_updating(self) -> None:
        self._updating = False
        self._next_update.stop()

    def _act(self) -> None:
        step, shown = self.step, self._shown
        self._show_page()
        if step.action == "reveal":
            self._document.hide_truth(False)
        elif step.action == "rewind" and shown.frames:
            falls = np.diff([sum(frame.report.ranks) for frame in shown.frames]) < 0
            shown.seek(int(np.flatnonzero(falls).max(initial=0)))
        elif step.action == "pick":
            self._show_page("patches")
            self._inspector.page("patches").pick(step.at)

    def _show_page(self, name: str | None = None) -> None:
        if name := name or self.step.show:
            self._inside.setChecked(True)
            self._inspector.show_page(name)

    def _stage(self, wanted: Project) -> None:
        document, shown = self._document, self._shown
        other_data = wanted.scene.data is not document.scene.data
        if wanted.scene != document.scene or wanted.recipe != document.recipe:
            shown.clear()
        document.edit("Set the lesson's scene", wanted.scene)
        document.set_recipe(wanted.recipe)
        document.hide_truth(wanted.truth_hidden)
        if other_data:
            self._viewer.reset_view()
        self._viewer.clear_box()

    def _check(self) -> None:
        if not self.lesson or self._runner.working:
            return
        shown = self._shown
        if self._act_after_run and shown.result:
            self._act_after_run = False
            self._act()
        step, card, now = self.step, self.card, self._measure()
        fresh = self._work is not None and self._work is not self._found
        judged = now is not None and (fresh or step.action != "run")
        hidden, readings = self._document.truth_hidden, (now or {}, self._readings)
        complaints = [text for c in step.checks if judged and (text := c.complaint(*readings, hidden))]
        if judged and not complaints:
            self._stop_updating()
        elif judged and self._updating and not self._next_update.isActive():
            self._next_update.start()
        if not (step.checks or step.action):
            self.passed = True
            card.show_pending(step.notice)
        elif judged and not complaints:
            self.passed, self._readings[self.number] = True, now or {}
            card.show_passed(step.notice, account(step.checks, *readings, hidden))
        elif not self.passed:
            tried = fresh and step.action in ("run", "pick") and not self._tasks.busy
            out_of_reach = self._present.isChecked() and step.asked != step.opening
            remark = _OUT_OF_REACH if out_of_reach else ""
            card.show_pending(f"Not as expected: {complaints[0]}." if tried and complaints else remark)

    def _measure(self) -> Readings | None:
        shown = self._shown
        uncertainty = self._inspector.pages.get("uncertainty")
        if not (self.lesson and shown.job and shown.history and shown.frame) or shown.latest is None:
            return None
        outcome = Outcome(
            history=shown.history,
            frame=shown.frame,
            estimate=shown.latest,
            clean=shown.job.scene.clean,
            revealed=not self._document.truth_hidden,
            group=self._group,
            std=uncertainty.maps.std if uncertainty else None,
            result=shown.result,
        )
        return {name: MEASURES[name](outcome) for name in self.lesson.measures_of(self.number)}
