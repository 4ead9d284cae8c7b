"""Changes to the scene: strokes, random damage, outliers, and keeping a result."""

from collections import deque
from collections.abc import Callable

from PyQt6.QtCore import QObject
from PyQt6.QtGui import QKeySequence

from tensorstudio.data.damage import Damage, Step
from tensorstudio.data.outliers import MarkOutliers
from tensorstudio.data.randomize import RandomGaps, RandomNoise
from tensorstudio.data.strokes import ImportedMask, RegionOfInterest
from tensorstudio.gui.studio import Studio
from tensorstudio.gui.widgets import theme
from tensorstudio.gui.widgets.actions import action
from tensorstudio.project.work import Scene

STOPPED_EARLY = "The run was stopped early, so parts may not be restored."
_QUICK = 1_000_000  # Values; below this any step takes less time than a frame or two.
_BRUSH_NOISE = 0.1  # Of the value range, when the noise slider is off.


class Editing(QObject):
    def __init__(self, studio: Studio) -> None:
        super().__init__(studio.document)
        self._studio = studio
        self.busy = False  # An edit is being worked out in the background.
        self._queue: deque[Callable[[], object]] = deque()  # What was asked for meanwhile, in order.
        stack = studio.document.undo_stack
        undo, redo = stack.createUndoAction(self), stack.createRedoAction(self)
        assert undo and redo
        self.undo_action, self.redo_action = undo, redo
        undo.setShortcut(QKeySequence.StandardKey.Undo)
        redo.setShortcuts([QKeySequence("Ctrl+Shift+Z"), QKeySequence("Ctrl+Y")])
        for each, name, move in ((undo, "Undo", stack.undo), (redo, "Redo", stack.redo)):
            # An edit still being worked out is the one that the user means to undo.
            each.triggered.disconnect()
            each.triggered.connect(lambda _, move=move: self.when_done(move))
            each.setIcon(theme.icon(f"mdi6.{name.lower()}"))
            each.setIconText(name)
        self.outliers_action = action(
            self,
            "Mark outliers as missing",
            lambda: self.add_step(MarkOutliers()),
            tip="Find salt-and-pepper pixels, so that a run can fill them",
        )
        self.keep_action = action(
            self,
            "Keep result",
            self.keep_result,
            keys="Ctrl+K",
            icon="mdi6.check",
            tip="Make the result the new input, so that repairs stack",
        )
        studio.viewer.step_made.connect(self.add_step)
        studio.document.opened.connect(self._queue.clear)
        studio.display.changed.connect(self._refresh)
        studio.document.scene_changed.connect(self._refresh)
        self._refresh()

    def randomize(self, steps: tuple[RandomGaps | RandomNoise, ...]) -> None:
        self._edit("Change the random damage", lambda scene: scene.with_random_damage(*steps))

    def add_step(self, step: Step) -> None:
        self._edit(step.label, lambda scene: scene.with_step(step))

    def set_roi(self, roi: RegionOfInterest | None) -> None:
        """Limit denoising to a mask, or with None to nothing."""
        self._edit(roi.label if roi else "Denoise everywhere", lambda scene: scene.with_roi(roi))
        self.when_done(self._denoise_in_roi)

    def paint_to_roi(self) -> None:
        """Turn what is marked as missing, but for random gaps, into the mask that limits denoising."""

        def limited(scene: Scene) -> Scene:
            steps = tuple(step for step in scene.damage if not isinstance(step, RandomGaps))
            painted = self._studio.document.replay(scene.data, steps).missing
            if not painted.any():
                self._studio.notices.about_the_job(
                    "Nothing is painted. First paint where the noise is to go."
                )
                return scene
            return scene.without_marks().with_roi(RegionOfInterest(mask=ImportedMask.of(painted)))

        self._edit(RegionOfInterest.label, limited)
        self.when_done(self._denoise_in_roi)

    def _denoise_in_roi(self) -> None:
        if self._studio.document.scene.roi:
            self._studio.document.change_recipe(denoise=True)

    def keep_result(self) -> None:
        """Make the result the input. What was marked since its run began stays marked."""
        job, result = self._studio.display.job, self._studio.display.result
        if not (job and result):
            return

        def kept(scene: Scene) -> Scene:
            marks: Damage = ()
            if scene.damage != job.scene.damage:
                unfilled = (
                    self._studio.document.replay(scene.data, scene.damage).missing > job.damaged.missing
                )
                if unfilled.any():
                    marks = (ImportedMask.of(unfilled),)
            return Scene(data=result.data, damage=marks).with_roi(scene.roi)

        self._edit("Keep result", kept, quick=True)
        if not result.finished:
            self._studio.notices.advise(f"Kept. {STOPPED_EARLY}", ("Undo", self.undo_action.trigger))

    def when_done(self, then: Callable[[], object]) -> None:
        """Call `then` once the edits asked for so far have been made."""
        self._queue.append(then)
        self._work()

    def _edit(self, label: str, change: Callable[[Scene], Scene], quick: bool = False) -> None:
        """Make an edit in its turn, first working its damage out in the background if that is slow."""
        document = self._studio.document

        def begin() -> None:
            wanted, data = change(document.scene), document.scene.data
            if quick or data.values.size < _QUICK:
                document.edit(label, wanted)
                return

            def finish(_: object) -> None:
                try:
                    if data is document.scene.data:
                        document.edit(label, change(document.scene))
                finally:
                    self._resume()

            self.busy = True
            self._studio.tasks.start(
                lambda: document.replay(wanted.data, wanted.damage), finish, f"{label}…", self._resume
            )

        self.when_done(begin)

    def _resume(self) -> None:
        self.busy = False
        self._work()

    def _work(self) -> None:
        while self._queue and not self.busy:
            self._queue.popleft()()
        self.undo_action.setEnabled(self.busy or self._studio.document.undo_stack.canUndo())
        self._studio.viewer.set_edits_pending(self.busy)

    def _refresh(self) -> None:
        scene = self._studio.document.scene
        self.keep_action.setEnabled(self._studio.display.result is not None)
        noises = (s for s in scene.damage if isinstance(s, RandomNoise) and s.kind != "salt-and-pepper")
        noise = next(noises, RandomNoise(level=_BRUSH_NOISE))
        self._studio.viewer.set_noise_brush(noise.kind, noise.level * scene.data.peak)
