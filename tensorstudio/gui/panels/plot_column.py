"""The right column: the plots that suit the run, be they of its inference or of its effect."""

from functools import partial

import numpy as np
from PyQt6.QtGui import QShowEvent
from PyQt6.QtWidgets import QWidget

from tensorstudio.data.dataset import Array, Region
from tensorstudio.data.result import Result
from tensorstudio.gui.plots.column import Plots
from tensorstudio.gui.plots.effects import DETAIL, LEVEL, SPECTRUM, TONES, Effect, EffectPlots
from tensorstudio.gui.state.document import Document
from tensorstudio.gui.state.inference import Job
from tensorstudio.gui.state.shown import ShownRun
from tensorstudio.gui.state.tasks import Queue, Tasks
from tensorstudio.gui.viewer.lettering import LetteredPane
from tensorstudio.gui.viewer.shading import Look, Picture
from tensorstudio.gui.viewer.viewer import Viewer
from tensorstudio.gui.widgets.actions import one_shot
from tensorstudio.gui.widgets.layout import column
from tensorstudio.inspection.effects import Curves, RestoredPlane
from tensorstudio.methods.table import Ability

_DELAY_MS = 200  # Between measurements, while a run goes on or the view moves; a rule of thumb.
_EVEN = 0.02  # Of the level: a map that varies less is of one colour to the eye.
_Measured = dict[str, Curves | None]


class PlotColumn(QWidget):
    """A tensor model has the plots of its `inference`. Any other method has those of its `effects`."""

    def __init__(self, document: Document, shown: ShownRun, tasks: Tasks, viewer: Viewer, inference: Plots):
        super().__init__()
        self._document, self._shown, self._viewer = document, shown, viewer
        self.inference, self.effects = inference, EffectPlots()
        self.noise_map = LetteredPane(viewer.camera, self)
        self.noise_map.setToolTip("The level of the noise that was found, from place to place  (6)")
        self.noise_map.alone, self.noise_map.text_scale = True, 0.9
        self._column = column(self, self.effects, self.noise_map, inference, margins=(0, 4, 0, 0), spacing=4)
        self._column.addStretch()
        self.setMinimumWidth(inference.minimumWidth())
        self._wanted: list[Effect] = []
        self._measuring, self._soon = Queue(tasks), one_shot(self, self._measure, _DELAY_MS)
        for signal in (shown.changed, document.recipe_changed, document.scene_changed):
            signal.connect(self._choose)
        shown.changed.connect(self._measure)
        shown.changed.connect(self._show_map)
        for signal in (shown.previewed, viewer.focus_changed):
            signal.connect(lambda: None if self._soon.isActive() else self._soon.start())
        self._choose()
        self._show_map()

    def set_presenting(self, presenting: bool) -> None:
        """Use large type and thick lines, or stop."""
        self.inference.set_presenting(presenting)
        self.effects.set_presenting(presenting)
        self.noise_map.text_scale = 1.3 if presenting else 0.9

    def showEvent(self, event: QShowEvent | None) -> None:
        self._soon.start()

    def _choose(self) -> None:
        method, work = self._shown.method, self._shown.job or self._document
        denoises = work.recipe.denoise and method.can(Ability.DENOISE)
        wanted = [DETAIL, TONES]
        if method.can(Ability.FACTORS):
            wanted = []
        elif denoises:
            wanted = [SPECTRUM, LEVEL, *([DETAIL] if work.damaged.missing_share else [])]
        mapped = bool(wanted) and denoises
        # What a patch method reports tile by tile is for study, and of one stage: filling.
        studied = work.scene.clean and not denoises
        inferred = bool(method.reports) and (studied or not method.can(Ability.GROUPS))
        counts = len(wanted), int(mapped), 3 * inferred
        for place, (part, count) in enumerate(
            zip((self.effects, self.noise_map, self.inference), counts, strict=True)
        ):
            part.setVisible(bool(count))
            self._column.setStretch(place, count)
        self._column.setStretch(len(counts), max(0, 3 - sum(counts)))  # Two plots alone would be too tall.
        if wanted != self._wanted:
            self._wanted = wanted
            self._measuring.cancel()
            self.effects.show_effects(wanted, {})

    def _show_map(self) -> None:
        if self._shown.preview and self._shown.preview.held:  # The last map stays with the last picture.
            return
        ended, found = self._shown.ended, self._viewer.content.noise_map
        self.noise_map.hint = "" if found else "No noise was found" if ended else "Once the run has ended"
        if (
            found
            and ended
            and not (ended.noise and np.ptp(sigmas := ended.noise.sigmas) > _EVEN * sigmas.max())
        ):
            found, self.noise_map.hint = None, "The level is the same everywhere"
        self.noise_map.show_pictures(found or Picture("Noise map", None, Look()))

    def _measure(self) -> None:
        job, preview, ended = self._shown.job, self._shown.preview, self._shown.result
        if not (job and preview):
            self._measuring.cancel()
            self.effects.show_effects(self._wanted, {})
        elif self._wanted and self.isVisible() and not preview.held:
            work = partial(
                _measured, self._wanted, job, preview.values, job.box or self._viewer.focus(), ended
            )
            self._measuring.start_next(work, partial(self.effects.show_effects, self._wanted))


def _measured(
    effects: list[Effect], job: Job, values: Array, focus: Region, ended: Result | None
) -> _Measured:
    sigmas = ended.noise_map if ended and ended.denoise else None
    plane = RestoredPlane.of(job.damaged, values, focus, sigmas)
    return {effect.title: effect.measure(plane) for effect in effects}
