"""The thread's side of a run. It never waits for the display: the window pulls what it wants."""

from collections import deque
from contextlib import closing, suppress
from dataclasses import dataclass, field
from threading import Condition
from time import perf_counter
from typing import Literal

from tensorstudio.data.damage import Damaged
from tensorstudio.data.dataset import Array, Region
from tensorstudio.data.result import Factorization, Report, Result
from tensorstudio.errors import InputError
from tensorstudio.gui.state.previews import Preview, Previewer, sketch_box
from tensorstudio.methods.forecast import Alternative, alternatives
from tensorstudio.methods.run import Run
from tensorstudio.methods.solver import Cost
from tensorstudio.methods.table import find_method
from tensorstudio.project.keeping import light_result
from tensorstudio.project.work import Recipe, Scene

Pace = Literal["run", "pause", "iteration", "update"]

_PREVIEW_SHARE = 0.15  # Of the thread's time, at most; a rule of thumb.


@dataclass(frozen=True, eq=False)
class Continuation:
    """An ended run that is to go further. If the `run` itself is no longer held, it is made again."""

    result: Result
    run: Run | None


@dataclass(frozen=True, kw_only=True)
class Job:
    """What to run, and on what."""

    scene: Scene
    damaged: Damaged
    recipe: Recipe
    box: Region | None = None  # Try only this part.
    patience: float | None = None  # Do not begin if it would take more seconds than this.
    continues: Continuation | None = None
    live: bool = False  # Live began it, and will drop it at the next edit.
    backdrop: Array | None = field(default=None, compare=False)  # Stays on show where the run has not been.


@dataclass(frozen=True)
class TooLong:
    """The forecast of a job that was beyond its patience, with a quicker way if there is one."""

    cost: Cost
    faster: Alternative | None


class ActiveRun:
    """A job under way. `work` runs in a task; the window's thread sets the pace and takes the news."""

    def __init__(self, job: Job, pace: Pace, focus: Region | None) -> None:
        self.job, self.focus = job, focus
        self.pace: Pace = pace
        self.stopping = self.dropped = False
        self.run: Run | None = None
        self.news: deque[tuple[Report, Factorization | None]] = deque()  # With the current block's fit.
        self.previews: deque[Preview] = deque(maxlen=1)
        self._turn = Condition()
        self._next_preview = 0.0

    def set_pace(self, pace: Pace) -> None:
        """Change the pace, and wake the run if it is paused."""
        with self._turn:
            self.pace = pace
            self._turn.notify()

    def stop(self, drop: bool = False) -> None:
        """Have the run end at its next yield. With `drop`, its result is not wanted."""
        self.stopping, self.dropped = True, drop
        self.set_pace("run")

    def work(self) -> Result | TooLong | None:
        """Run the job to its end, or until it is stopped. One that was dropped returns nothing."""
        job = self.job
        run = (job.continues and job.continues.run) or job.recipe.start(job.damaged, job.box)
        if job.continues:
            run.extend()
        if job.patience and (cost := run.solver.cost()).seconds > job.patience:
            best = find_method("auto", job.scene.data.kind)
            faster = (each for each in alternatives(run.problem) if each.cost.seconds < 0.7 * cost.seconds)
            return TooLong(cost, min(faster, key=lambda a: (a.method != best, a.cost.seconds), default=None))
        if not (run.problem.denoise or run.problem.has_gaps):
            raise InputError(
                "Nothing is marked missing. Paint what is to be filled, or tick “Also remove noise”."
            )
        self.run = run
        self._previewer = Previewer(run, job.damaged, job.box, job.scene.clean, job.backdrop)
        try:
            if job.live and not job.box and run.solver.ignores_focus:
                self._sketch()
            self._tell_watch(run)
            for report in run.steps:
                if report:
                    self._record(run, report)
                self._offer_preview()
                if self._rests_after(report):
                    self._rest(run)
                if self.stopping:
                    break
                self._tell_watch(run)
        finally:
            run.stop()
        if self.dropped:
            return None
        result = run.result() if job.box else light_result(run, job.scene)
        self.previews.append(self._previewer.of(result.values))
        _ = result.noise_map  # On large data, to make it would pause the window.
        return result

    def _sketch(self) -> None:
        """Show what the same recipe makes of the part on screen alone, until the run itself gets there."""
        job, whole = self.job, self._previewer
        if not (box := self.focus and sketch_box(self.focus, job.scene.data)):
            return
        with suppress(InputError):  # That part may hold nothing to go on.
            sketch = job.recipe.start(job.damaged, box)
            self._previewer = whole.of_sketch(sketch, box)
            with closing(sketch.steps) as steps:
                for _ in steps:
                    if self.stopping or self.pace != "run":
                        break
                    self._offer_preview()
            self.previews.extend(filter(None, [self._previewer.so_far()]))
        self._previewer = whole

    def _tell_watch(self, run: Run) -> None:
        run.watch.focus = None if self.job.box else self.focus
        run.watch.updates = self.pace == "update"

    def _record(self, run: Run, report: Report) -> None:
        fits = run.solver.factorizations()
        self.news.append((report, fits[-1] if fits else None))

    def _rests_after(self, report: Report | None) -> bool:
        if self.pace == "iteration":
            return report is not None and report.update is None
        return self.pace == "pause" or (self.pace == "update" and report is not None)

    def _rest(self, run: Run) -> None:
        self.previews.append(self._previewer.of(run.estimate()))
        with self._turn:
            if self.pace != "run":
                self.pace = "pause"
            self._turn.wait_for(lambda: self.pace != "pause")

    def _offer_preview(self) -> None:
        begun = perf_counter()
        if not self.previews and begun >= self._next_preview and not self.stopping:
            if preview := self._previewer.so_far():
                self.previews.append(preview)
            self._next_preview = begun + (perf_counter() - begun) / _PREVIEW_SHARE
