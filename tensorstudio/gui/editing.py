"""Changes to the scene: strokes, random damage, outliers, and keeping a result."""

from collections.abc import Callable
from dataclasses import replace

from PyQt6.QtCore import QObject
from PyQt6.QtGui import QKeySequence

from tensorstudio.data.damage import Step
from tensorstudio.data.outliers import MarkOutliers
from tensorstudio.data.randomize import RandomGaps, RandomNoise
from tensorstudio.gui import theme
from tensorstudio.gui.actions import action
from tensorstudio.gui.studio import Studio
from tensorstudio.project.work import Scene

_QUICK = 1_000_000  # Values; below this a random step takes less time than a frame or two.
_BRUSH_NOISE = 0.1  # Of the value range, when the noise slider is off.


class Editing(QObject):
    def __init__(self, studio: Studio) -> None:
        super().__init__(studio.document)
        self._studio = studio
        self._latest: object = None
        stack = studio.document.undo_stack
        undo, redo = stack.createUndoAction(self), stack.createRedoAction(self)
        assert undo and redo
        self.undo_action, self.redo_action = undo, redo
        undo.setShortcut(QKeySequence.StandardKey.Undo)
        redo.setShortcuts([QKeySequence("Ctrl+Shift+Z"), QKeySequence("Ctrl+Y")])
        for each, name in ((undo, "Undo"), (redo, "Redo")):
            each.setIcon(theme.icon(f"mdi6.{name.lower()}"))
            each.setIconText(name)
        self.outliers_action = action(
            self,
            "Mark outliers as missing",
            lambda: self.add_slow_step(MarkOutliers()),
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
        studio.viewer.step_made.connect(studio.document.add_step)
        studio.display.changed.connect(self._refresh)
        studio.document.scene_changed.connect(self._refresh)
        self._refresh()

    def randomize(self, steps: tuple[RandomGaps | RandomNoise, ...]) -> None:
        self._edit("Change the random damage", lambda scene: scene.with_random_damage(*steps))

    def add_slow_step(self, step: Step) -> None:
        self._edit(step.label, lambda scene: replace(scene, damage=(*scene.damage, step)))

    def keep_result(self) -> None:
        if result := self._studio.display.result:
            self._studio.document.edit("Keep result", Scene(data=result.data))

    def _edit(self, label: str, change: Callable[[Scene], Scene]) -> None:
        """Make an edit, first working its damage out in the background if the data is large."""
        document = self._studio.document
        wanted = self._latest = change(document.scene)

        def finish(_: object = None) -> None:
            if wanted is self._latest and wanted.data is document.scene.data:
                document.edit(label, change(document.scene))

        if wanted.data.values.size < _QUICK:
            finish()
        else:
            self._studio.tasks.start(lambda: document.replay(wanted.data, wanted.damage), finish, f"{label}…")

    def _refresh(self) -> None:
        scene = self._studio.document.scene
        self.keep_action.setEnabled(self._studio.display.result is not None)
        noises = (s for s in scene.damage if isinstance(s, RandomNoise) and s.kind != "salt-and-pepper")
        noise = next(noises, RandomNoise(level=_BRUSH_NOISE))
        self._studio.viewer.set_noise_brush(noise.kind, noise.level * scene.data.peak)
