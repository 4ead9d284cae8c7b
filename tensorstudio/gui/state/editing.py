"""Changes to the scene: strokes, random damage, outliers, dust, and keeping a result."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from PyQt6.QtCore import QObject
from PyQt6.QtGui import QKeySequence

from tensorstudio.data.damage import Damage, Step
from tensorstudio.data.dust import MarkDust
from tensorstudio.data.outliers import MarkOutliers
from tensorstudio.data.randomize import RandomGaps
from tensorstudio.data.strokes import ImportedMask, RegionOfInterest, SourceStroke
from tensorstudio.gui.state.document import Document
from tensorstudio.gui.state.shown import ShownRun
from tensorstudio.gui.state.tasks import QUICK_SIZE, Queue, Tasks
from tensorstudio.gui.widgets import theme
from tensorstudio.gui.widgets.actions import action
from tensorstudio.gui.widgets.notices import Notices
from tensorstudio.project.work import Scene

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
        self._put(step, lambda scene: scene.with_step(step.following(scene.damage)))

    def find_dust(self) -> None:
        """Mark dust and scratches afresh, in place of an earlier finding and at its sensitivity."""
        step = self._document.scene.dust or MarkDust()
        self._put(step, lambda scene: scene.without(MarkDust).with_step(step))

    def set_dust_sensitivity(self, sensitivity: int) -> None:
        """Replace the finding where it stands among the steps, so that what was erased since stays erased."""
        step = MarkDust(sensitivity=sensitivity)

        def changed(scene: Scene) -> Scene:
            return replace(scene, damage=tuple(step if isinstance(s, MarkDust) else s for s in scene.damage))

        self._put(step, changed)

    def drop_source(self) -> None:
        """Let texture be taken from anywhere again."""
        self._edit("Take texture from anywhere", lambda scene: scene.without(SourceStroke))

    def _put(self, step: Step, change: Callable[[Scene], Scene]) -> None:
        """Make an edit that leaves `step` as the last of its kind, and give that step's account."""

        def tell(scene: Scene) -> str:
            ends = [n for n, each in enumerate(scene.damage, 1) if isinstance(each, type(step))]
            return self._document.replay.account(scene.data, scene.damage[: ends[-1]]) if ends else ""

        self._edit(step.label, change, tell=tell)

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

    def _edit(
        self,
        label: str,
        change: Callable[[Scene], Scene],
        quick: bool = False,
        tell: Callable[[Scene], str] = lambda _: "",
    ) -> None:
        """Make an edit in its turn, first working its damage out in the background if that is slow.

        `tell` gives anything that is to be said of the new scene.
        """
        document = self._document

        def work(wanted: Scene) -> str:
            account = tell(wanted)
            document.replay(wanted.data, wanted.damage)
            return account

        def finish(account: str) -> None:
            scene = change(document.scene)
            # A search in vain is no undo step, unless it leaves a control with which to search again.
            searched = account and scene.dust == document.scene.dust
            found = document.replay(scene.data, scene.damage).missing
            if not (searched and np.array_equal(found, document.damaged.missing)):
                document.edit(label, scene)
            if account:
                self._notices.about_the_job(f"{account[0].upper()}{account[1:]}.")

        def begin() -> None:
            data, wanted = document.scene.data, change(document.scene)
            if quick or data.values.size < QUICK_SIZE:
                finish(tell(wanted))
            else:
                self.queue.start(
                    lambda: work(wanted),
                    lambda account: finish(account) if data is document.scene.data else None,
                    f"{label}…",
                )

        self.queue.add(begin)
