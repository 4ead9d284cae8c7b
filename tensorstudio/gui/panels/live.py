"""The switch that makes the result follow every edit by itself."""

from collections.abc import Callable

from PyQt6.QtCore import QObject

from tensorstudio.data.dataset import Region
from tensorstudio.gui.state.document import Document
from tensorstudio.gui.state.inference import Job
from tensorstudio.gui.state.runner import Runner
from tensorstudio.gui.state.shown import ShownRun
from tensorstudio.gui.state.tasks import Queue
from tensorstudio.gui.widgets.actions import action, one_shot
from tensorstudio.methods.problem import has_own_gaps


class Live(QObject):
    """While its `action` is checked, keeps the run on show in step with the document and the `box` to try."""

    def __init__(
        self,
        document: Document,
        shown: ShownRun,
        runner: Runner,
        edits: Queue,
        box: Callable[[], Region | None],
    ) -> None:
        super().__init__(document)
        self._document, self._shown, self._runner = document, shown, runner
        self._edits, self._box = edits, box
        self._data = document.scene.data
        self._due = False
        self._soon = one_shot(self, self._catch_up)  # One edit may change both the scene and the recipe.
        tip = "Run again by itself after every stroke, slider and setting"
        self.action = action(self, "Live", self._switch, tip, "Ctrl+Shift+L", checkable=True)
        document.opened.connect(lambda: self.action.setChecked(False))
        document.scene_changed.connect(self.follow)
        document.recipe_changed.connect(self.follow)
        for room_made in (edits.changed, runner.thread_ended):
            room_made.connect(lambda: self._soon.start() if self._due else None)

    def follow(self) -> None:
        """Note that what is to be run may have changed."""
        self._due = self.action.isChecked()
        if self._due:
            self._soon.start()

    def _switch(self, on: bool) -> None:
        self._data = self._document.scene.data
        self._shown.set_live(on)
        self.follow()

    def _catch_up(self) -> None:
        if not self._due or self._edits.busy:
            return
        document, shown, runner = self._document, self._shown, self._runner
        scene, recipe, box, job = document.scene, document.recipe, self._box(), shown.job
        kept, self._data, self._due = scene.data is not self._data, scene.data, False
        if (
            job
            and (job.scene, job.recipe, job.box) == (scene, recipe, box)
            and (runner.active or shown.ended)
        ):
            return
        if recipe.storable(scene.data) != recipe:  # Its field says what is wrong; it may be half typed.
            return
        runner.discard()
        done = (t for t in document.trials if t.result.finished and (t.scene, t.recipe) == (scene, recipe))
        gaps = document.damaged.missing_share or has_own_gaps(scene.data)
        if not box and (trial := next(done, None)):
            shown.show_trial(trial)
        elif not gaps and (kept or not recipe.denoise):  # A result just kept is not denoised unasked.
            shown.clear()
        elif runner.threads > 1:  # Quick edits must not pile up runs that are still on their way out.
            self._due = True
        else:
            damaged, backdrop = document.damaged, shown.latest
            runner.start(
                Job(scene=scene, damaged=damaged, recipe=recipe, box=box, live=True, backdrop=backdrop)
            )
