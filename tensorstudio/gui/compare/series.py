"""Runs several methods in turn on the same damage, and scores runs that have no clean data."""

from collections.abc import Sequence
from dataclasses import replace
from threading import Event

from PyQt6.QtCore import QObject, QTimer, pyqtSignal

from tensorstudio.compare.held_out import HeldOut
from tensorstudio.compare.runs import method_title
from tensorstudio.data.metrics import Scores
from tensorstudio.data.result import Result
from tensorstudio.gui.state.inference import Job
from tensorstudio.gui.state.tasks import plain_words
from tensorstudio.gui.studio import Studio
from tensorstudio.methods.table import METHODS
from tensorstudio.project.work import Recipe, Trial


def recipe_for(method: str, present: Recipe) -> Recipe:
    """The chosen method keeps its settings; the others run with their defaults."""
    return present if method == present.method else replace(present, method=method, settings={})


class Series(QObject):
    changed = pyqtSignal()
    finished = pyqtSignal(list)  # The Results, once every method has had its turn.

    def __init__(self, studio: Studio) -> None:
        super().__init__(studio.document)
        self._studio = studio
        self._waiting: list[Job | Trial] = []  # To be run, and to be scored.
        self._present: Job | Trial | None = None
        self._results: list[Result] = []
        self._failures: list[str] = []
        self._cancelled = Event()
        self.status = ""
        # The next run starts only when everyone has heard that the last one ended.
        self._soon = QTimer(self)
        self._soon.setSingleShot(True)
        self._soon.timeout.connect(self._take_next)
        studio.runner.started.connect(lambda job: None if job is self._present else self.cancel())
        studio.runner.discarded.connect(lambda job: self.cancel() if job is self._present else None)
        studio.runner.ended.connect(self._ran)
        studio.runner.failed.connect(self._failed)
        studio.document.opened.connect(self.cancel)
        studio.document.scene_changed.connect(self._follow_scene)

    @property
    def active(self) -> bool:
        return bool(self.status)

    def compare(self, methods: Sequence[str]) -> None:
        document = self._studio.document
        recipes = [recipe_for(method, document.recipe) for method in methods]
        self._begin([Job(scene=document.scene, damaged=document.damaged, recipe=each) for each in recipes])

    def score(self, trials: Sequence[Trial]) -> None:
        self._begin(trials)

    def stop(self) -> None:
        """End the series, keeping the estimate of the run under way."""
        if self._studio.runner.job is self._present:
            self._waiting.clear()
            self._studio.runner.stop()
        else:
            self.cancel()

    def cancel(self) -> None:
        self._cancelled.set()
        self._soon.stop()
        self._waiting, self._present, self._results, self._failures = [], None, [], []
        self._set_status("")

    def _begin(self, work: Sequence[Job | Trial]) -> None:
        self.cancel()
        self._studio.notices.dismiss()
        self._waiting, self._cancelled = list(work), Event()
        self._take_next()

    def _take_next(self) -> None:
        if not self._waiting:
            self._finish()
            return
        self._present = present = self._waiting.pop(0)
        more = sum(isinstance(each, Job) for each in self._waiting)
        left = f", {more} more to come" * bool(more)
        if isinstance(present, Trial):
            self._set_status(f"Scoring {method_title(present.result)} on held-out values{left}")
            self._score(present)
        elif earlier := self._earlier_run(present):
            self._keep(earlier)
        else:
            self._set_status(f"Running {METHODS[present.recipe.method].title}{left}")
            self._studio.runner.start(present)

    def _earlier_run(self, job: Job) -> Trial | None:
        """The same seed gives the same result, so a run that is in the table need not be made again."""
        done = (trial for trial in self._studio.document.trials if trial.result.finished)
        return next((trial for trial in done if (trial.scene, trial.recipe) == (job.scene, job.recipe)), None)

    def _ran(self, job: Job, result: Result) -> None:
        if job is self._present and result.finished:
            self._keep(Trial(scene=job.scene, result=result))
        elif job is self._present:
            self.cancel()
            self._studio.document.set_recipe(job.recipe)

    def _keep(self, trial: Trial) -> None:
        self._results.append(trial.result)
        if not trial.scene.clean and not trial.scores:
            self._waiting.insert(0, trial)
        self._set_status(self.status or "Comparing")
        self._soon.start()

    def _failed(self, job: Job, error: Exception) -> None:
        if job is self._present:
            self._failures.append(f"{METHODS[job.recipe.method].title} did not run: {plain_words(error)}")
            self._soon.start()

    def _score(self, trial: Trial) -> None:
        studio, cancelled = self._studio, self._cancelled

        def work() -> Scores | str | None:
            try:
                held_out = HeldOut(trial.recipe, studio.document.replay(trial.scene.data, trial.scene.damage))
                for _ in held_out.run.steps:
                    if cancelled.is_set():
                        held_out.run.stop()
                        return None
                return held_out.scores()
            except Exception as error:
                return f"{method_title(trial.result)} has no held-out score: {plain_words(error)}"

        def finish(outcome: Scores | str | None) -> None:
            if isinstance(outcome, Scores):
                studio.display.set_scores(trial.result, outcome)
            if not cancelled.is_set():
                self._failures += [outcome] if isinstance(outcome, str) else []
                self._take_next()

        studio.tasks.start(work, finish, "Scoring on held-out values…")

    def _follow_scene(self) -> None:
        """Painting leaves the series going on the damage that it began with; other data ends it."""
        now = self._studio.document.scene
        scenes = [each.scene for each in self._waiting if isinstance(each, Job)]
        if any(scene.data is not now.data or scene.random_damage != now.random_damage for scene in scenes):
            self.cancel()

    def _finish(self) -> None:
        results, failures = self._results, self._failures
        self.cancel()
        if failures:
            self._studio.notices.error("\n".join(failures))
        if results:
            self.finished.emit(results)

    def _set_status(self, status: str) -> None:
        if status != self.status:
            self.status = status
            self.changed.emit()
