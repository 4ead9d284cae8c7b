"""The open project: its state, and the undo stack over its scene."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from PyQt6.QtCore import QObject, pyqtSignal
from PyQt6.QtGui import QUndoCommand, QUndoStack

from tensorstudio.data.damage import Damaged
from tensorstudio.data.metrics import Scores
from tensorstudio.data.replay import Replayer
from tensorstudio.data.result import Result
from tensorstudio.gui.state import unsaved
from tensorstudio.inspection.annotations import Annotations
from tensorstudio.methods.table import Method, find_method
from tensorstudio.project.work import Project, Recipe, Scene, Trial, for_other_data, needs_denoising


class ProjectFile(NamedTuple):
    """The file of the open work, as this window last read or wrote it."""

    path: Path
    revision: str


class Document(QObject):
    """The user's work. Every change to it goes through here, and is announced."""

    opened = pyqtSignal()  # Other work has replaced this; the signals of its parts follow.
    scene_changed = pyqtSignal()
    retraced = pyqtSignal()  # After `scene_changed`, when the cause is Undo or Redo.
    recipe_changed = pyqtSignal()
    methods_changed = pyqtSignal()  # A user's own method has been loaded, or read again.
    trials_changed = pyqtSignal()
    annotations_changed = pyqtSignal()
    truth_hidden_changed = pyqtSignal(bool)
    changed = pyqtSignal()  # Any part has changed, or the work has been saved.

    def __init__(self, project: Project, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self.undo_stack = QUndoStack(self)
        self.replay = Replayer()
        for part in (self.scene_changed, self.recipe_changed, self.trials_changed, self.truth_hidden_changed):
            part.connect(self.changed)
        self.annotations_changed.connect(self.changed)
        self.open(project)

    def open(self, project: Project, file: ProjectFile | None = None) -> None:
        """Replace everything. `file` is where it came from, if that is a project file."""
        self.damaged: Damaged = self.replay(project.scene.data, project.scene.damage)
        self.scene, self.recipe, self.trials = project.scene, project.recipe, project.trials
        self.truth_hidden, self.annotations = project.truth_hidden, project.annotations
        self._spare: list[Project] = []
        self.undo_stack.clear()
        self.mark_saved(project, file)
        for signal in (self.opened, self.scene_changed, self.recipe_changed, self.trials_changed):
            signal.emit()
        self.truth_hidden_changed.emit(self.truth_hidden)
        self.annotations_changed.emit()

    @property
    def project(self) -> Project:
        """The work, as it would be saved."""
        recipe = self.recipe.storable(self.scene.data)
        return Project(
            scene=self.scene,
            recipe=recipe,
            trials=self.trials,
            truth_hidden=self.truth_hidden,
            annotations=self.annotations,
        )

    @property
    def name(self) -> str:
        """What the work is called."""
        return self.file.path.name if self.file else self.scene.data.name or "Untitled"

    @property
    def method(self) -> Method:
        """The method that is chosen."""
        return find_method(self.recipe.method, self.scene.data.kind)

    @property
    def modified(self) -> bool:
        """Whether closing would lose anything."""
        return bool(self.unsaved)

    @property
    def unsaved(self) -> list[str]:
        """What closing would lose, in words. Once there is a project file, that is all that it lacks."""
        if not self._saved:
            return ["the recovered work"]
        if self.file:
            return unsaved.changes(self.project, self._saved)
        return unsaved.losses(self.project, self._saved, self._spare)

    def spare(self, works: Iterable[Project]) -> None:
        """Note scenes, each with a run of its recipe, that are safe elsewhere and need no project file."""
        self._spare += works
        self.changed.emit()

    def mark_saved(self, project: Project | None, file: ProjectFile | None) -> None:
        """Note the state to which changes are counted. With None, all of the work counts as unsaved."""
        self._saved, self.file = project, file
        self.changed.emit()

    def hide_truth(self, hidden: bool) -> None:
        """Keep the true ranks and noise level from a class, or reveal them."""
        self.truth_hidden = hidden
        self.truth_hidden_changed.emit(hidden)

    def edit(self, label: str, scene: Scene) -> None:
        """Move to another scene, as one undo step. If its damage cannot be applied, nothing changes."""
        if scene != self.scene:
            self.replay(scene.data, scene.damage)
            self.undo_stack.push(_Edit(self, label, scene))

    def annotate(self, label: str, annotations: Annotations, merge: bool = False) -> None:
        """Change the regions, rulers or overlays, as an undo step. `merge` joins it to a last one alike."""
        if annotations != self.annotations:
            self.undo_stack.push(_Annotate(self, label, annotations, merge))

    def change_recipe(self, **changes: Any) -> None:
        """Change some fields of the recipe."""
        self.set_recipe(replace(self.recipe, **changes))

    def change_settings(self, **changes: Any) -> None:
        """Change some of the method's settings. None takes one back to being inferred."""
        settings = {**self.recipe.settings, **changes}
        self.change_recipe(settings={name: value for name, value in settings.items() if value is not None})

    def set_recipe(self, recipe: Recipe) -> None:
        """Replace the recipe. That is no undo step."""
        if recipe != self.recipe:
            self.recipe = recipe
            self.recipe_changed.emit()

    def set_trials(self, trials: tuple[Trial, ...]) -> None:
        """Replace the table of runs."""
        self.trials = trials
        self.trials_changed.emit()

    def set_scores(self, result: Result, scores: Scores) -> None:
        """Give the trial of this result its scores, if it is still there."""
        if any(trial.result is result for trial in self.trials):
            self.set_trials(
                tuple(replace(t, scores=scores) if t.result is result else t for t in self.trials)
            )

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


class _Annotate(QUndoCommand):
    def __init__(self, document: Document, label: str, after: Annotations, merge: bool) -> None:
        super().__init__(label)
        self.document, self.before, self.after, self.merge = document, document.annotations, after, merge

    def id(self) -> int:
        return 1 if self.merge else -1

    def mergeWith(self, other: QUndoCommand | None) -> bool:
        if not (isinstance(other, _Annotate) and other.text() == self.text()):
            return False
        self.after = other.after
        return True

    def redo(self) -> None:
        self._move_to(self.after)

    def undo(self) -> None:
        self._move_to(self.before)

    def _move_to(self, annotations: Annotations) -> None:
        self.document.annotations = annotations
        self.document.annotations_changed.emit()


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
