"""Draws the document's scene, and the run on show, into the viewer and the plots."""

from PyQt6.QtCore import QObject

from tensorstudio.data.dataset import Array
from tensorstudio.data.metrics import headline, lead_score, quick_score
from tensorstudio.data.randomize import RandomNoise
from tensorstudio.data.result import percent
from tensorstudio.gui.plots.column import Plots
from tensorstudio.gui.state.document import Document
from tensorstudio.gui.state.shown import ShownRun, describe
from tensorstudio.gui.state.tasks import QUICK_SIZE, Queue, Tasks
from tensorstudio.gui.viewer.viewer import Viewer
from tensorstudio.inspection.marked import marked_size

_BRUSH_NOISE = 0.1  # Of the value range, when the noise slider is off; set by eye.


class Display(QObject):
    """Follows the state, and changes none of it."""

    def __init__(self, document: Document, shown: ShownRun, tasks: Tasks, viewer: Viewer, plots: Plots):
        super().__init__(document)
        self._document, self._shown, self._viewer, self._plots = document, shown, viewer, plots
        self._measuring, self._rebuilding = Queue(tasks), Queue(tasks)
        self._input_score = ""
        document.scene_changed.connect(self._show_scene)
        document.trials_changed.connect(self._show_captions)
        document.recipe_changed.connect(self._show_plots)
        document.truth_hidden_changed.connect(self._show_plots)
        shown.changed.connect(self._show_noise_map)
        shown.changed.connect(self._rebuilding.cancel)
        shown.changed.connect(self._go_to_moment)
        shown.sought.connect(self._go_to_moment)
        shown.advanced.connect(lambda: None if shown.mark else self._show_plots())
        shown.previewed.connect(lambda: None if shown.mark else self._show_values(shown.latest))
        self._show_scene()
        self._show_plots()

    def _show_scene(self) -> None:
        scene, damaged = self._document.scene, self._document.damaged
        self._viewer.show_input(damaged, scene.data.values if scene.clean else None)
        noises = (s for s in scene.damage if isinstance(s, RandomNoise) and s.kind != "salt-and-pepper")
        noise = next(noises, RandomNoise(level=_BRUSH_NOISE))
        self._viewer.set_noise_brush(noise.kind, noise.level * scene.data.peak)
        self._measuring.cancel()
        self._show_input_score("")
        # A tensor's gaps have no black to stand for them, so its score would be arbitrary.
        if scene.clean and not (damaged.missing_share and lead_score(scene.data.kind) == "rrse"):
            self._measuring.start_next(
                lambda: quick_score(damaged.source, damaged.blanked()), self._show_input_score
            )

    def _show_input_score(self, score: str) -> None:
        self._input_score = score
        self._show_captions()

    def _show_noise_map(self) -> None:
        result, box = self._shown.ended, self._shown.job and self._shown.job.box
        if not (
            self._shown.preview and self._shown.preview.held
        ):  # The last map stays with the last picture.
            self._viewer.show_noise_map(result.noise_map if result and result.denoise else None, box or None)

    def _go_to_moment(self) -> None:
        history, mark, latest = self._shown.history, self._shown.mark, self._shown.latest
        if not (history and mark):
            self._rebuilding.cancel()
            self._show_moment(latest)
        elif history.damaged.values.size <= QUICK_SIZE:
            self._show_moment(history.estimate(mark, latest))
        else:  # One that is under way is still shown, or a drag along the timeline would show none.
            self._rebuilding.start_next(lambda: history.estimate(mark, latest), self._show_moment)

    def _show_moment(self, values: Array | None) -> None:
        self._show_values(values)
        self._show_plots()

    def _show_values(self, values: Array | None) -> None:
        self._viewer.show_result(values)
        self._show_captions()

    def _show_plots(self) -> None:
        self._plots.show_reports(self._shown.method, self._shown.reports, self._shown.truth)

    def _show_captions(self) -> None:
        scene = self._document.scene
        given = "Damaged" if scene.clean and scene.damage else "Input"
        if self._input_score:
            given += f"  {self._input_score}"
        elif share := self._document.damaged.missing_share:
            size = "" if scene.clean else f"{marked_size(self._document.damaged)}, "
            given += f"  {size}{percent(share)} missing"
        self._viewer.set_captions(given, self._result_caption())

    def _result_caption(self) -> str:
        shown, scene = self._shown, self._document.scene
        if not (shown.job and shown.history):
            return "Restored"
        parts = [shown.caption]
        if shown.mark:
            coarse = ", coarse" if shown.mark.fit is None and shown.history.stride > 1 else ""
            return f"{parts[0]}  {describe(shown.mark.report)}{coarse}"
        if shown.result and not shown.result.finished:
            parts.append("(stopped)")
        if shown.preview and shown.preview.held:
            parts.append("updating…")
        elif shown.job.box:
            parts.append("on the box only")
        elif shown.job.scene.damage != scene.damage:
            parts.append("before your last edits")
        elif scene.clean and shown.trial and (scores := shown.trial.scores) and not scores.held_out:
            ssim = [] if scores.ssim is None else [f"SSIM {scores.ssim:.3f}"]
            rrse = [] if lead_score(scene.data.kind) == "rrse" else [f"RRSE {scores.rrse:.3f}"]
            parts += [headline(scene.data.kind, scores.psnr, scores.rrse), *ssim, *rrse]
        elif scene.clean and shown.preview and shown.preview.score:
            parts.append(shown.preview.score)
        return "  ".join(parts)
