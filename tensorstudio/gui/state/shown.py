"""Which run is on show, and which moment of it. A result is only ever on show beside its own data."""

from functools import partial
from itertools import takewhile
from time import perf_counter
from typing import NamedTuple

from PyQt6.QtCore import QObject, pyqtSignal

from tensorstudio.data.dataset import Array
from tensorstudio.data.metrics import score
from tensorstudio.data.result import Factorization, Report, Result
from tensorstudio.gui.state.document import Document
from tensorstudio.gui.state.inference import Job
from tensorstudio.gui.state.previews import Preview
from tensorstudio.gui.state.runner import Runner
from tensorstudio.gui.state.tasks import Tasks
from tensorstudio.methods.run import Run
from tensorstudio.methods.table import Method, find_method
from tensorstudio.models.factorization import notation_of
from tensorstudio.project.work import Scene, Trial
from tensorstudio.teaching.history import BUDGET, Frame, History

_COPYING_SHARE = 0.02  # Of the window's time, at most; a rule of thumb.
_MOST_KEPT = 4  # Histories of ended runs that can still be rewound; a rule of thumb.


class Truth(NamedTuple):
    """What is known of a run apart from its reports, to be drawn beside them."""

    noise_sigma: float | None = None
    ranks: tuple[int, ...] = ()
    run_sigma: float | None = None  # The result's own level, at the end of the run.
    converged: bool | None = None  # Likewise.
    noise_free: bool = False  # An experiment to which no noise was added.
    rank_word: str = "mode"  # What each of several ranks belongs to.


def describe(report: Report) -> str:
    """Say how far a run had come at this report."""
    if report.lower_bound is None:
        return f"{report.progress:.0%} done"
    block = f"block {report.block + 1}, " if report.blocks > 1 else ""
    return f"{block}{'within ' if report.update else ''}iteration {report.iteration}"


def same_experiment(one: Scene, other: Scene) -> bool:
    """Return True if two scenes differ in their painted steps at most. Painting leaves a run going."""
    return one.data is other.data and one.random_damage == other.random_damage


class ShownRun(QObject):
    """Follows the run under way until it becomes a trial, or holds an earlier trial, with its history.

    Attributes
    ----------
    job : Job or None
        What the run was asked to do.
    ended : Result or None
        Its result once it has ended, even if that is of a box only.
    history : History or None
        Its reports, and the frames that it can be rewound to.
    preview : Preview or None
        Its latest estimate.
    mark : Frame or None
        The frame that it is rewound to.
    """

    history: History | None
    mark: Frame | None

    changed = pyqtSignal()  # Another run, or none, is on show, or the run has ended.
    advanced = pyqtSignal()  # The history has more reports.
    previewed = pyqtSignal()
    sought = pyqtSignal()  # The mark has moved.
    moved = pyqtSignal()  # The frames, or the one on show, may differ. It follows all but `previewed`.

    def __init__(self, document: Document, runner: Runner, tasks: Tasks) -> None:
        super().__init__(document)
        self._document, self._runner, self._tasks = document, runner, tasks
        self._kept: dict[Result, History] = {}
        self._next_copy = 0.0
        self._live = False
        self._live_result: Result | None = None  # Its row gives way to the next live run's.
        for signal in (self.changed, self.advanced, self.sought):
            signal.connect(self.moved)
        document.opened.connect(runner.forget)
        document.opened.connect(self.clear)
        document.opened.connect(lambda: self._kept.clear())
        document.scene_changed.connect(self._follow_scene)
        document.retraced.connect(self.recall)
        document.trials_changed.connect(lambda: self._show(None) if self.result and not self.trial else None)
        runner.started.connect(self._show)
        runner.advanced.connect(self._record)
        runner.previewed.connect(self._take_preview)
        runner.state_changed.connect(self._copy_preview)
        runner.ended.connect(self._end)
        runner.salvaged.connect(self._add_trial)
        runner.too_long.connect(lambda: self._show(None))
        runner.failed.connect(lambda: self._show(None))
        self._show(None)

    @property
    def result(self) -> Result | None:
        """The result, once a run on the whole data has ended."""
        return None if self.job and self.job.box else self.ended

    @property
    def trial(self) -> Trial | None:
        """The document's record of the result."""
        return next((trial for trial in self._document.trials if trial.result is self.result), None)

    @property
    def run(self) -> Run | None:
        """The ended run behind the result, if it was the last to be made."""
        return self._runner.run if self._watched and self.result else None

    @property
    def method(self) -> Method:
        """The run's method or, with no run, the one that is chosen."""
        return find_method((self.job or self._document).recipe.method, self._document.scene.data.kind)

    @property
    def caption(self) -> str:
        """That method's title, with the variant that runs."""
        return self.method.caption((self.job or self._document).recipe.settings)

    @property
    def truth(self) -> Truth:
        """What may be told of the true noise level and ranks."""
        job, ended = self.job, None if self.mark else self.ended
        fit = self.frame.fit if self.frame else None
        told = Truth(rank_word=notation_of(fit).rank_word) if fit else Truth()
        if ended:
            converged = ended.converged if ended.finished else None
            told = told._replace(run_sigma=ended.noise_sigma, converged=converged)
        if not (job and job.scene.clean) or self._document.truth_hidden:
            return told
        ranks = job.scene.true_ranks if job.scene.true_method == self.method.name else ()
        noise_free = not job.damaged.is_noisy
        return told._replace(noise_sigma=job.damaged.noise_sigma, ranks=ranks, noise_free=noise_free)

    @property
    def history_before(self) -> History | None:
        """The history of the last model that was run before this one, on the same scene."""
        if not (job := self.job) or job.box:
            return None
        own = self.result or (job.continues and job.continues.result)
        earlier = takewhile(lambda trial: trial.result is not own, self._document.trials)
        results = [t.result for t in earlier if t.scene == job.scene and t.result.factorizations]
        return self._history_of(results[-1], job) if results else None

    @property
    def reports(self) -> list[Report]:
        """The reports up to the moment on show, those of single updates included."""
        return self.history.reports[: self.mark.count if self.mark else None] if self.history else []

    @property
    def frames(self) -> list[Frame]:
        """The moments that can be gone back to."""
        return self.history.frames if self.history else []

    @property
    def frame(self) -> Frame | None:
        """The moment on show."""
        return self.mark or (self.frames[-1] if self.frames else None)

    @property
    def place(self) -> int:
        """The number of that frame."""
        return self.history.place_of(self.frame.count) if self.history and self.frame else 0

    @property
    def forgotten(self) -> bool:
        """True for an earlier run, of which only the end is known."""
        return len(self.frames) == 1 and self.frames[0].count > 1 and not self._watched

    @property
    def latest(self) -> Array | None:
        """The values of the latest estimate."""
        return self.preview.values if self.preview else None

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

    def set_live(self, live: bool) -> None:
        """While live, a picture outlasts its damage until the next comes. Afterwards its row is kept."""
        self._live, self._live_result = live, None
        self._follow_scene()

    def clear(self) -> None:
        """Show no run, and drop any that is under way."""
        self._runner.discard()
        self._show(None)

    def seek(self, place: int) -> None:
        """Go to a frame. The last one is the present."""
        mark = self.frames[max(place, 0)] if max(place, 0) < len(self.frames) - 1 else None
        if mark is not self.mark:
            self.mark = mark
            self.sought.emit()

    def seek_report(self, report: Report) -> None:
        """Go to the last frame kept up to this report."""
        if self.history:
            count = next(count for count, each in enumerate(self.history.reports, 1) if each is report)
            self.seek(self.history.place_of(count))

    def go_live(self) -> None:
        """Come back to the present."""
        self.seek(len(self.frames))

    def _show_trial(self, trial: Trial) -> None:
        document, scene = self._document, trial.scene
        damaged = document.damaged if scene == document.scene else document.replay(scene.data, scene.damage)
        self._show(Job(scene=scene, damaged=damaged, recipe=trial.recipe), trial.result)

    def _show(self, job: Job | None, result: Result | None = None) -> None:
        self.job, self.ended, self._watched = job, result, result is None
        self.preview = Preview(result.values, None) if result else None
        if job and job.backdrop is not None:
            self.preview = Preview(job.backdrop, None, held=True)
        self.mark = self.history = None
        if job and result:
            self.history = self._history_of(result, job)
        elif job and job.continues:
            self.history = self._history_of(job.continues.result, job).copy()
            self.preview = Preview(job.continues.result.values, None, held=True)
        elif job:
            self.history = History(job.damaged, job.recipe.denoise, job.box)
        self.changed.emit()

    def _history_of(self, result: Result, job: Job) -> History:
        return self._kept.get(result) or History.of(result, job.damaged)

    def _follow_scene(self) -> None:
        job, scene = self.job, self._document.scene
        if job and not (scene.data is job.scene.data if self._live else same_experiment(scene, job.scene)):
            self.clear()

    def _record(self, news: list[tuple[Report, Factorization | None]]) -> None:
        if self.history:
            if self.job and self.job.continues and not self.history.leads_to(news[0][0]):
                self.history, self.mark = History(self.job.damaged, self.job.recipe.denoise), None
            for report, fit in news:
                self.history.record(report, fit)
            self.advanced.emit()

    def _take_preview(self, preview: Preview) -> None:
        self.preview = preview
        self.previewed.emit()
        self._copy_preview()

    def _copy_preview(self) -> None:
        begun, preview = perf_counter(), self.preview
        due = begun >= self._next_copy or not self._runner.working
        if self.history and preview and not preview.held and due:
            self.history.record_picture(preview.values)
            self._next_copy = begun + (perf_counter() - begun) / _COPYING_SHARE
            self.moved.emit()

    def _add_trial(self, job: Job, result: Result) -> None:
        """Add a run to the document, unless it tried a box. An experiment is scored in the background."""
        document, scene = self._document, job.scene
        if not job.box:
            others = (trial for trial in document.trials if not self._gives_way(trial, job))
            document.set_trials(_with_trial(list(others), Trial(scene=scene, result=result), job))
            if job.live and self._live:
                self._live_result = result
            if scene.clean:
                self._tasks.start(
                    lambda: score(scene.data, result.values), partial(document.set_scores, result)
                )

    def _gives_way(self, trial: Trial, job: Job) -> bool:
        """Live has one row for each input. Run, pressed on the same job, makes it an ordinary row."""
        if trial.result is not self._live_result or trial.scene.data is not job.scene.data:
            return False
        return job.live or (trial.scene, trial.recipe) == (job.scene, job.recipe)

    def _end(self, job: Job, result: Result) -> None:
        self._add_trial(job, result)
        rows = {trial.result for trial in self._document.trials}
        self._kept = {each: history for each, history in self._kept.items() if each in rows}
        self.ended, kept = result, self._kept
        if self.history and not job.box:
            kept[result] = self.history
        while len(kept) > _MOST_KEPT or (len(kept) > 1 and sum(h.nbytes for h in kept.values()) > BUDGET):
            del kept[next(iter(kept))]
        self.changed.emit()


def _with_trial(trials: list[Trial], new: Trial, job: Job) -> tuple[Trial, ...]:
    """A continued run takes the row of the one that it continues, unless it was stopped short of that."""
    earlier, result = job.continues and job.continues.result, new.result
    further = earlier and (result.finished or result.reports[: len(earlier.reports)] == earlier.reports)
    if further and any(trial.result is earlier for trial in trials):
        return tuple(new if trial.result is earlier else trial for trial in trials)
    return (*trials, new)


def _leads_to(earlier: Scene, later: Scene) -> bool:
    return same_experiment(earlier, later) and later.damage[: len(earlier.damage)] == earlier.damage
