"""Changes to the scene: strokes, random damage, outliers, and keeping a result."""

from collections.abc import Callable
from functools import partial
from typing import TypeVar

import numpy as np
from PyQt6.QtCore import QObject
from PyQt6.QtGui import QKeySequence

from tensorstudio.data.damage import Damage, Step
from tensorstudio.data.outliers import MarkOutliers
from tensorstudio.data.randomize import RandomGaps
from tensorstudio.data.strokes import ImportedMask, RegionOfInterest
from tensorstudio.gui.state.document import Document
from tensorstudio.gui.state.shown import ShownRun
from tensorstudio.gui.state.tasks import QUICK_SIZE, Queue, Tasks
from tensorstudio.gui.widgets import theme
from tensorstudio.gui.widgets.actions import action
from tensorstudio.gui.widgets.notices import Notices
from tensorstudio.project.work import Scene

T = TypeVar("T")
STOPPED_EARLY = "The run was stopped early, so parts may not be restored."


class Editing(QObject):
    """Makes edits in the order asked for. Whatever must come after them is added to `queue`."""

    def __init__(self, document: Document, shown: ShownRun, tasks: Tasks, notices: Notices) -> None:
        super().__init__(document)
        self._document, self._shown, self._notices = document, shown, notices
        self.queue = Queue(tasks)
        stack = document.undo_stack
        undo, redo = stack.createUndoAction(self), stack.createRedoAction(self)
        assert undo and redo
        self.undo_action, self.redo_action = undo, redo
        undo.setShortcut(QKeySequence.StandardKey.Undo)
        redo.setShortcuts([QKeySequence("Ctrl+Shift+Z"), QKeySequence("Ctrl+Y")])
        for each, name, move in ((undo, "Undo", stack.undo), (redo, "Redo", stack.redo)):
            # An edit still being worked out is the one that the user means to undo.
            each.triggered.disconnect()
            each.triggered.connect(lambda _, move=move: self.queue.add(move))
            each.setIcon(theme.icon(f"mdi6.{name.lower()}"))
            each.setIconText(name)
        tip = "Find salt-and-pepper pixels, so that a run can fill them"
        self.outliers_action = action(
            self, "Mark outliers as missing", lambda: self.add_step(MarkOutliers()), tip
        )
        tip = "Make the result the new input, so that repairs stack"
        self.keep_action = action(self, "Keep result", self.keep_result, tip, "Ctrl+K", icon="mdi6.check")
        self.keep_action.setEnabled(False)
        shown.changed.connect(lambda: self.keep_action.setEnabled(shown.result is not None))
        document.opened.connect(self.queue.cancel)
        self.queue.changed.connect(lambda: undo.setEnabled(self.queue.busy or stack.canUndo()))

    def randomize(self, steps: Damage) -> None:
        """Replace the random gaps and noise."""
        self._edit("Change the random damage", lambda scene: scene.with_random_damage(*steps))

    def add_step(self, step: Step) -> None:
        """Add a stroke, a mask or another step to the damage, and say anything that it found."""
        document = self._document

        def begin() -> None:
            scene, before = document.scene, document.damaged
            wanted = scene.with_step(step.following(scene.damage))

            def work() -> tuple[str, bool]:
                after = document.replay(wanted.data, wanted.damage)
                account = wanted.damage[-1].account(before, after)
                return account, bool(account) and np.array_equal(before.missing, after.missing)

            def finish(outcome: tuple[str, bool]) -> None:
                account, in_vain = outcome
                if not in_vain:
                    document.edit(step.label, document.scene.with_step(wanted.damage[-1]))
                if account:
                    self._notices.about_the_job(sentence(account))

            self._work_out(step.label, work, finish)

        self.queue.add(begin)

    def set_roi(self, roi: RegionOfInterest | None) -> None:
        """Limit denoising to a mask, or with None to nothing."""
        self._edit(roi.label if roi else "Denoise everywhere", lambda scene: scene.with_roi(roi))
        self.queue.add(self._denoise_in_roi)

    def paint_to_roi(self) -> None:
        """Turn what is marked as missing, but for random gaps, into the mask that limits denoising."""

        def limited(scene: Scene) -> Scene:
            steps = tuple(step for step in scene.damage if not isinstance(step, RandomGaps))
            painted = self._document.replay(scene.data, steps).missing
            if not painted.any():
                self._notices.about_the_job("Nothing is painted. First paint where the noise is to go.")
                return scene
            return scene.without_marks().with_roi(RegionOfInterest(mask=ImportedMask.of(painted)))

        self._edit(RegionOfInterest.label, limited)
        self.queue.add(self._denoise_in_roi)

    def _denoise_in_roi(self) -> None:
        if self._document.scene.roi:
            self._document.change_recipe(denoise=True)

    def keep_result(self) -> None:
        """Make the result the input. What was marked since its run began stays marked."""
        job, result = self._shown.job, self._shown.result
        if not (job and result):
            return

        def kept(scene: Scene) -> Scene:
            marks: Damage = ()
            if scene.damage != job.scene.damage:
                unfilled = self._document.replay(scene.data, scene.damage).missing > job.damaged.missing
                if unfilled.any():
                    marks = (ImportedMask.of(unfilled),)
            return Scene(data=result.data, damage=marks).with_roi(scene.roi)

        self._edit("Keep result", kept, quick=True)
        if not result.finished:
            self._notices.advise(f"Kept. {STOPPED_EARLY}", ("Undo", self.undo_action.trigger))

    def _edit(self, label: str, change: Callable[[Scene], Scene], quick: bool = False) -> None:
        """Make an edit in its turn, first working its damage out in the background if that is slow."""
        document = self._document

        def finish(_: object = None) -> None:
            document.edit(label, change(document.scene))

        def begin() -> None:
            if quick or document.scene.data.values.size < QUICK_SIZE:
                finish()
            else:
                wanted = change(document.scene)
                self._work_out(label, partial(document.replay, wanted.data, wanted.damage), finish)

        self.queue.add(begin)

    def _work_out(self, label: str, work: Callable[[], T], finish: Callable[[T], None]) -> None:
        """Give `finish` the outcome of `work`: at once on small data, or else from the background."""
        data = self._document.scene.data
        if data.values.size < QUICK_SIZE:
            finish(work())
        else:
            self.queue.start(
                work,
                lambda outcome: finish(outcome) if data is self._document.scene.data else None,
                f"{label}…",
            )


def sentence(account: str) -> str:
    """Make a sentence of a step's account."""
    return f"{account[:1].upper()}{account[1:]}."
