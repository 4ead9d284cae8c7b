"""The open project: its state, and the undo stack over its scene."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from PyQt6.QtCore import QObject, pyqtSignal
from PyQt6.QtGui import QUndoCommand, QUndoStack

from tensorstudio.data.damage import Damaged
from tensorstudio.data.replay import Replayer
from tensorstudio.project.work import Project, Recipe, Scene, Trial, for_other_data, needs_denoising


class Document(QObject):
    opened = pyqtSignal()  # Other work has replaced this; the other three signals follow.
    scene_changed = pyqtSignal()
    retraced = pyqtSignal()  # After `scene_changed`, when the cause is Undo or Redo.
    recipe_changed = pyqtSignal()
    trials_changed = pyqtSignal()
    saved_changed = pyqtSignal()

    def __init__(self, project: Project, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self.undo_stack = QUndoStack(self)
        self.replay = Replayer()
        self.open(project)

    def open(self, project: Project, path: Path | None = None) -> None:
        """Replace everything. `path` is the project file that it came from, if any."""
        self.damaged: Damaged = self.replay(project.scene.data, project.scene.damage)
        self.scene, self.recipe, self.trials = project.scene, project.recipe, project.trials
        self.undo_stack.clear()
        self.mark_saved(project, path)
        for signal in (self.opened, self.scene_changed, self.recipe_changed, self.trials_changed):
            signal.emit()

    @property
    def project(self) -> Project:
        return Project(scene=self.scene, recipe=self.recipe.storable(self.scene.data), trials=self.trials)

    @property
    def modified(self) -> bool:
        # Settings count once there is a file that would have kept them.
        settings = self.path is not None and self.project.recipe != self._saved.recipe
        return settings or self.scene != self._saved.scene or self.trials != self._saved.trials

    def mark_saved(self, project: Project, path: Path | None) -> None:
        self._saved, self.path = project, path
        self.saved_changed.emit()

    def edit(self, label: str, scene: Scene) -> None:
        """Move to another scene, as one undo step. If its damage cannot be applied, nothing changes."""
        if scene != self.scene:
            self.replay(scene.data, scene.damage)
            self.undo_stack.push(_Edit(self, label, scene))

    def change_recipe(self, **changes: Any) -> None:
        self.set_recipe(replace(self.recipe, **changes))

    def change_settings(self, **changes: Any) -> None:
        """Change some of the method's settings. None takes one back to being inferred."""
        settings = {**self.recipe.settings, **changes}
        self.change_recipe(settings={name: value for name, value in settings.items() if value is not None})

    def set_recipe(self, recipe: Recipe) -> None:
        if recipe != self.recipe:
            self.recipe = recipe
            self.recipe_changed.emit()
            self.saved_changed.emit()

    def set_trials(self, trials: tuple[Trial, ...]) -> None:
        self.trials = trials
        self.trials_changed.emit()
        self.saved_changed.emit()

    def _move_to(self, scene: Scene) -> None:
        needed = needs_denoising(self.scene, self.damaged)
        # One seed serves the damage and the method, as in the command, unless the method was given its own.
        if self.recipe.seed == self.scene.damage_seed:
            self.change_recipe(seed=scene.damage_seed)
        self.damaged = self.replay(scene.data, scene.damage)
        other_data, self.scene = scene.data is not self.scene.data, scene
        if other_data:
            self.change_recipe(settings=for_other_data(self.recipe.settings))
        if needs_denoising(scene, self.damaged) != needed:
            self.change_recipe(denoise=not needed)
        self.scene_changed.emit()
        self.saved_changed.emit()


class _Edit(QUndoCommand):
    def __init__(self, document: Document, label: str, after: Scene) -> None:
        super().__init__(label)
        self.document, self.before, self.after = document, document.scene, after
        self.undone = False

    def redo(self) -> None:
        self.document._move_to(self.after)
        if self.undone:
            self.document.retraced.emit()

    def undo(self) -> None:
        self.document._move_to(self.before)
        self.undone = True
        self.document.retraced.emit()
