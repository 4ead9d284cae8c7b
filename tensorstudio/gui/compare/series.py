"""Runs several methods in turn on the same damage, and scores runs that have no clean data."""

from collections.abc import Callable, Sequence

from PyQt6.QtCore import QObject, pyqtSignal

from tensorstudio.comparing.held_out import HeldOut
from tensorstudio.comparing.runs import method_title
from tensorstudio.data.metrics import Scores
from tensorstudio.data.result import Result
from tensorstudio.errors import MethodError
from tensorstudio.gui.state.document import Document
from tensorstudio.gui.state.inference import Job
from tensorstudio.gui.state.runner import Runner
from tensorstudio.gui.state.shown import same_experiment
from tensorstudio.gui.state.tasks import Queue, Tasks, cancellation, plain_words
from tensorstudio.gui.widgets.actions import one_shot
from tensorstudio.gui.widgets.notices import Notices, Offer
from tensorstudio.methods.table import find_method
from tensorstudio.project.work import Recipe, Trial


class RunSeries(QObject):
    """Works through a list of runs and scorings, one at a time."""

    changed = pyqtSignal()
    finished = pyqtSignal(list)  # The Results, once every method has had its turn.

    def __init__(
        self,
        document: Document,
        runner: Runner,
        tasks: Tasks,
        notices: Notices,
        offers_for: Callable[[Exception], list[Offer]],
    ) -> None:
        super().__init__(document)
        self._offers_for, self._scored = offers_for, True
        self._offers: list[Offer] = []
        self._document, self._runner, self._notices = document, runner, notices
        self._scoring = Queue(tasks)
        self._waiting: list[Job | Trial] = []  # To be run, and to be scored.
        self._present: Job | Trial | None = None
        self._results: list[Result] = []
        self._failures: list[str] = []
        self.status = ""
        # The next run starts only when everyone has heard that the last one ended.
        self._soon = one_shot(self, self._take_next)
        runner.started.connect(lambda job: None if job is self._present else self.cancel())
        runner.discarded.connect(lambda job: self.cancel() if job is self._present else None)
        runner.ended.connect(self._ran)
        runner.failed.connect(self._failed)
        document.opened.connect(self.cancel)
        document.scene_changed.connect(self._follow_scene)

    @property
    def active(self) -> bool:
        """Whether a series is under way."""
        return bool(self.status)

    def compare(self, recipes: Sequence[Recipe], scored: bool = True) -> None:
        """Run these on the present damage and, if `scored` and there is no clean data, on held-out values."""
        document, self._scored = self._document, scored
        self._begin([Job(scene=document.scene, damaged=document.damaged, recipe=each) for each in recipes])

    def score(self, trials: Sequence[Trial]) -> None:
        """Score these runs on held-out values."""
        self._begin(trials)

    def stop(self) -> None:
        """End the series, keeping the estimate of the run under way."""
        if self._runner.job is self._present:
            self._waiting.clear()
            self._runner.stop()
        else:
            self.cancel()

    def cancel(self) -> None:
        """Drop the rest of the series, and leave any run under way alone."""
        self._scoring.cancel()
        self._soon.stop()
        self._waiting, self._present, self._results, self._failures = [], None, [], []
        self._set_status("")

    def _begin(self, work: Sequence[Job | Trial]) -> None:
        self.cancel()
        self._notices.dismiss()
        self._waiting, self._offers = list(work), []
        self._take_next()

    def _take_next(self) -> None:
        if not self._waiting:
            self._finish()
            return
        self._present = present = self._waiting.pop(0)
        more = sum(isinstance(each, Job) for each in self._waiting)
        left = f", {more} more to come" if more else ""
        if isinstance(present, Trial):
            self._set_status(f"Scoring {method_title(present.result)} on held-out values{left}")
            self._score(present)
        elif earlier := self._earlier_run(present):
            self._keep(earlier)
        else:
            self._set_status(f"Running {_title(present)}{left}")
            self._runner.start(present)

    def _earlier_run(self, job: Job) -> Trial | None:
        """The same seed gives the same result, so a run that is in the table need not be made again."""
        if find_method(job.recipe.method, job.scene.data.kind).is_outside:  # It may have been edited.
            return None
        done = (trial for trial in self._document.trials if trial.result.finished)
        return next((trial for trial in done if (trial.scene, trial.recipe) == (job.scene, job.recipe)), None)

    def _ran(self, job: Job, result: Result) -> None:
        if job is self._present and result.finished:
            self._keep(Trial(scene=job.scene, result=result))
        elif job is self._present:
            self.cancel()
            self._document.set_recipe(job.recipe)

    def _keep(self, trial: Trial) -> None:
        self._results.append(trial.result)
        if self._scored and not (trial.scene.clean or trial.scores):
            self._waiting.insert(0, trial)
        self._set_status(self.status or "Comparing")
        self._soon.start()

    def _failed(self, job: Job, error: Exception) -> None:
        if job is self._present:
            heading = "" if isinstance(error, MethodError) else f"{_title(job)} did not run: "
            self._failures.append(heading + plain_words(error))
            self._offers = self._offers_for(error) or self._offers
            self._soon.start()

    def _score(self, trial: Trial) -> None:
        def work() -> Scores | None:
            cancelled = cancellation()
            held_out = HeldOut(trial.recipe, self._document.replay(trial.scene.data, trial.scene.damage))
            if any(cancelled() for _ in held_out.run.steps):
                held_out.run.stop()
                return None
            return held_out.scores()

        def finish(outcome: Scores | Exception) -> None:
            if isinstance(outcome, Scores):
                self._document.set_scores(trial.result, outcome)
            else:
                self._failures.append(
                    f"{method_title(trial.result)} has no held-out score: {plain_words(outcome)}"
                )
            self._take_next()

        self._scoring.start_next(work, finish, "Scoring on held-out values…", on_error=finish)

    def _follow_scene(self) -> None:
        """Painting leaves the series going on the damage that it began with; other data ends it."""
        jobs = (each for each in self._waiting if isinstance(each, Job))
        if not all(same_experiment(job.scene, self._document.scene) for job in jobs):
            self.cancel()

    def _finish(self) -> None:
        results, failures = self._results, self._failures
        self.cancel()
        if failures:
            self._notices.error("\n".join(failures), *self._offers)
        if results:
            self.finished.emit(results)

    def _set_status(self, status: str) -> None:
        if status != self.status:
            self.status = status
            self.changed.emit()


def _title(job: Job) -> str:
    return find_method(job.recipe.method, job.scene.data.kind).caption(job.recipe.settings)
