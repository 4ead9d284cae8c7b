"""Decides what the viewer and the plots show, so that a result is only ever seen beside its own data."""

import math
from collections.abc import Sequence
from dataclasses import replace

from PyQt6.QtCore import QObject, pyqtSignal

from tensorstudio.data.damage import Damaged
from tensorstudio.data.dataset import Array
from tensorstudio.data.metrics import Scores, psnr_and_rrse, score
from tensorstudio.data.result import Report, Result, percent
from tensorstudio.gui.plots.column import Plots
from tensorstudio.gui.plots.curves import Truth
from tensorstudio.gui.state.document import Document
from tensorstudio.gui.state.inference import Job, Moment, Preview
from tensorstudio.gui.state.runner import Runner
from tensorstudio.gui.state.tasks import Tasks
from tensorstudio.gui.viewer.viewer import Viewer
from tensorstudio.methods.table import Method, find_method
from tensorstudio.project.work import Scene, Trial


class Display(QObject):
    """Follows the live run, or shows a trial. A run that ends becomes a trial of the document."""

    changed = pyqtSignal()  # Another run, or none, is on show.
    truth_hidden_changed = pyqtSignal(bool)

    def __init__(
        self, document: Document, runner: Runner, tasks: Tasks, viewer: Viewer, plots: Plots
    ) -> None:
        super().__init__(document)
        self._document, self._runner, self._tasks = document, runner, tasks
        self._viewer, self._plots = viewer, plots
        self.job: Job | None = None  # What the result pane belongs to.
        self.result: Result | None = None  # Once a run on the whole data has ended.
        self.ended: Result | None = None  # The same, or that of a box.
        self.reports: list[Report] = []
        self.preview: Preview | None = None
        self._rewound: tuple[Array | None, Sequence[Report], str] | None = None
        self.truth_hidden = False
        self._input_score: tuple[Damaged, float] | None = None
        self._scoring_input = False
        document.opened.connect(runner.forget)
        document.opened.connect(self.clear)
        document.opened.connect(lambda: self.hide_truth(False))
        document.scene_changed.connect(self._show_scene)
        document.retraced.connect(self.recall)
        document.recipe_changed.connect(self._show_plots)
        document.trials_changed.connect(self._follow_trials)
        runner.started.connect(self._follow)
        runner.advanced.connect(self._advance)
        runner.previewed.connect(self._show_preview)
        runner.ended.connect(self._record)
        runner.salvaged.connect(self._add_trial)
        runner.too_long.connect(lambda: self._follow(None))
        runner.failed.connect(lambda: self._follow(None))
        self._show_scene()
        self._show_plots()

    @property
    def trial(self) -> Trial | None:
        return next((trial for trial in self._document.trials if trial.result is self.result), None)

    @property
    def truth(self) -> Truth:
        job = self.job
        if not (job and job.scene.clean) or self.truth_hidden:
            return Truth()
        own_model = job.scene.true_method == self.method.name
        return Truth(job.damaged.noise_sigma, job.scene.true_ranks if own_model else ())

    def show_trial(self, trial: Trial) -> None:
        """Show an earlier run again, going back to its data and damage as an undo step."""
        self._runner.discard()
        self._document.edit("Show an earlier run", trial.scene)
        self._document.set_recipe(trial.recipe)
        self._show_trial(trial)

    def recall(self) -> None:
        """When Undo, Redo or opening leads back to the scene of an earlier run, show that run again."""
        scene = self._document.scene
        if not self._runner.active and not (self.job and self.job.scene.damage == scene.damage):
            # The latest run on just this damage, or failing that on the strokes that led up to it.
            trials = [trial for trial in self._document.trials if _leads_to(trial.scene, scene)]
            trial = max(reversed(trials), key=lambda each: len(each.scene.damage), default=None)
            if trial and trial.result is not self.result and (not self.job or trial.scene == scene):
                self._show_trial(trial)

    def _show_trial(self, trial: Trial) -> None:
        document, scene = self._document, trial.scene
        damaged = document.damaged if scene == document.scene else document.replay(scene.data, scene.damage)
        self.job = Job(scene=scene, damaged=damaged, recipe=trial.recipe)
        self.result, self.reports = trial.result, list(trial.result.reports)
        self.ended = trial.result
        self.preview, self._rewound = Preview(trial.result.values, None), None
        self._show_all()

    def rewind(self, values: Array | None, reports: Sequence[Report], caption: str) -> None:
        """Show an earlier moment of the run, until `go_live`."""
        self._rewound = values, reports, caption
        self._show_result()
        self._show_plots()

    def go_live(self) -> None:
        self._rewound = None
        self._show_result()
        self._show_plots()

    def hide_truth(self, hidden: bool) -> None:
        self.truth_hidden = hidden
        self._show_plots()
        self.truth_hidden_changed.emit(hidden)

    def clear(self) -> None:
        """Show no run, and drop any that is under way."""
        self._runner.discard()
        self._follow(None)

    def _follow(self, job: Job | None) -> None:
        self.job, self.result, self.reports, self.preview, self._rewound = job, None, [], None, None
        self.ended = None
        self._show_all()

    def _follow_trials(self) -> None:
        if self.result and not self.trial:
            self._follow(None)
        self._show_captions()

    def _advance(self, moments: list[Moment]) -> None:
        self.reports += [moment.report for moment in moments if moment.report.update is None]
        if not self._rewound:
            self._show_plots()

    def _show_preview(self, preview: Preview) -> None:
        self.preview = preview
        if not self._rewound:
            self._show_result()

    def _record(self, job: Job, result: Result) -> None:
        self.ended = result
        if not job.box:
            self.result = result
            self._add_trial(job, result)
        self._show_noise_map()
        self._show_plots()
        self.changed.emit()

    def _add_trial(self, job: Job, result: Result) -> None:
        self._document.set_trials((*self._document.trials, Trial(scene=job.scene, result=result)))
        if job.scene.clean:
            self._tasks.start(
                lambda: score(job.scene.data, result.values), lambda found: self.set_scores(result, found)
            )

    def set_scores(self, result: Result, scores: Scores) -> None:
        trials = self._document.trials
        if any(trial.result is result for trial in trials):
            self._document.set_trials(
                tuple(replace(t, scores=scores) if t.result is result else t for t in trials)
            )

    def _show_scene(self) -> None:
        scene = self._document.scene
        if self.job and not _same_experiment(scene, self.job.scene):
            self.clear()
        self._viewer.show_input(self._document.damaged, scene.data.values if scene.clean else None)
        self._score_input()
        self._show_captions()

    def _score_input(self) -> None:
        damaged, self._input_score = self._document.damaged, None
        if self._scoring_input or not self._document.scene.clean:
            return

        def finish(psnr: float) -> None:
            self._scoring_input = False
            if damaged is self._document.damaged:
                self._input_score = damaged, psnr
                self._show_captions()
            else:
                self._score_input()

        self._scoring_input = True
        self._tasks.start(lambda: psnr_and_rrse(damaged.source, damaged.blanked())[0], finish)

    def _show_noise_map(self) -> None:
        result, box = self.ended, self.job and self.job.box
        self._viewer.show_noise_map(result.noise_map if result and result.denoise else None, box or None)

    def _show_all(self) -> None:
        self._show_noise_map()
        self._show_result()
        self._show_plots()
        self.changed.emit()

    def _show_result(self) -> None:
        live = self.preview.values if self.preview else None
        self._viewer.show_result(self._rewound[0] if self._rewound else live)
        self._show_captions()

    @property
    def method(self) -> Method:
        recipe = self.job.recipe if self.job else self._document.recipe
        return find_method(recipe.method, self._document.scene.data.kind)

    def _show_plots(self) -> None:
        reports = self._rewound[1] if self._rewound else self.reports
        sigma = self.ended.noise_sigma if self.ended and not self._rewound else None
        self._plots.show_reports(self.method, reports, self.truth, sigma)

    def _show_captions(self) -> None:
        scene = self._document.scene
        given = "Damaged" if scene.clean and scene.damage else "Input"
        if scene.clean and self._input_score and math.isfinite(self._input_score[1]):
            given += f"  {self._input_score[1]:.1f} dB"
        elif not scene.clean and (share := self._document.damaged.missing_share):
            given += f"  {percent(share)} missing"
        self._viewer.set_captions(given, self._result_caption())

    def _result_caption(self) -> str:
        if not self.job:
            return "Restored"
        parts, trial, clean = [self.method.title], self.trial, self._document.scene.clean
        if self._rewound:
            return f"{parts[0]}  {self._rewound[2]}"
        if self.job.box:
            parts.append("on the box only")
        elif self.job.scene.damage != self._document.scene.damage:
            parts.append("before your last edits")
        elif clean and trial and (scores := trial.scores) and not scores.held_out:
            ssim = [] if scores.ssim is None else [f"SSIM {scores.ssim:.3f}"]
            parts += [f"{scores.psnr:.1f} dB", *ssim, f"RRSE {scores.rrse:.3f}"]
        elif clean and self.preview and self.preview.psnr is not None:
            parts.append(f"{self.preview.psnr:.1f} dB")
        if self.result and not self.result.finished:
            parts.insert(1, "(stopped)")
        return "  ".join(parts)


def _leads_to(earlier: Scene, later: Scene) -> bool:
    return _same_experiment(earlier, later) and later.damage[: len(earlier.damage)] == earlier.damage


def _same_experiment(one: Scene, other: Scene) -> bool:
    """Painting leaves a run going and its result on show; other data or other random damage does not."""
    return one.data is other.data and one.random_damage == other.random_damage
