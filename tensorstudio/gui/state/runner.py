"""The window's side of a run: start, pace and stop it, and pass on what it produces."""

from functools import partial

from PyQt6.QtCore import QObject, QTimer, pyqtSignal

from tensorstudio.data.dataset import Region
from tensorstudio.data.result import Result
from tensorstudio.gui.state.inference import ActiveRun, Job, Pace, TooLong
from tensorstudio.gui.state.tasks import Tasks
from tensorstudio.methods.run import Run

_WORTH_KEEPING = 5  # Seconds of work that a user would miss; a rule of thumb.
_PULL_MS = 30  # About two frames of a screen.


class Runner(QObject):
    """Has one run under way at most."""

    started = pyqtSignal(object)  # Job
    advanced = pyqtSignal(list)  # Since the last time: each Report, with its Factorization or None.
    previewed = pyqtSignal(object)  # Preview
    ended = pyqtSignal(object, object)  # Job, Result; also after Stop.
    too_long = pyqtSignal(object, object)  # Job, TooLong
    failed = pyqtSignal(object, object)  # Job, exception
    discarded = pyqtSignal(object)  # Job
    salvaged = pyqtSignal(object, object)  # Job, Result; of a costly run that was discarded.
    state_changed = pyqtSignal()
    thread_ended = pyqtSignal()

    def __init__(self, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self.focus: Region | None = None
        self.run: Run | None = None  # The present or last run. Leave it alone while `working`.
        self._tasks = Tasks(self)  # Apart from the window's, since a paused run would keep those busy.
        self._active: ActiveRun | None = None
        self._to_salvage: set[ActiveRun] = set()
        self.threads = 0  # The run under way has one, and so has each that was left but has yet to yield.
        self._was_paused = False
        self._timer = QTimer(self)
        self._timer.timeout.connect(self._pull)

    @property
    def job(self) -> Job | None:
        """What is being run."""
        return self._active.job if self._active else None

    @property
    def active(self) -> bool:
        """Whether a run is under way, working or paused."""
        return self._active is not None

    @property
    def paused(self) -> bool:
        """Whether a run waits to be resumed or stepped."""
        return self._active is not None and self._active.pace == "pause"

    @property
    def working(self) -> bool:
        """Whether a run is computing."""
        return self.active and not self.paused

    @property
    def costly(self) -> bool:
        """Whether the run under way has done enough work to be missed."""
        active = self._active
        run = active.run if active and not (active.job.box or active.job.live) else None
        return run is not None and run.seconds > _WORTH_KEEPING

    def start(self, job: Job, pace: Pace = "run") -> None:
        """Begin a job, in place of any run under way."""
        self.discard()
        active = self._active = ActiveRun(job, pace, self.focus)
        self.threads += 1
        self.started.emit(job)
        self._tasks.start(active.work, partial(self._finish, active), on_error=partial(self._finish, active))
        self._timer.start(_PULL_MS)
        self.state_changed.emit()

    def set_pace(self, pace: Pace) -> None:
        """Run on, pause, or go as far as the end of the next iteration or update."""
        if self._active and not self._active.stopping:
            self._active.set_pace(pace)
            self._was_paused = self.paused
            self.state_changed.emit()

    def set_focus(self, focus: Region) -> None:
        """Have this part of the data done first."""
        self.focus = focus
        if self._active:
            self._active.focus = focus

    def stop(self) -> None:
        """End the run early; `ended` follows with the estimate so far."""
        if self._active:
            self._active.stop()

    def discard(self) -> None:
        """Leave the run at once. Nothing more is heard from it but `salvaged`, if it was costly."""
        self.run = None
        if active := self._active:
            if self.costly:
                self._to_salvage.add(active)
            active.stop(drop=active not in self._to_salvage)
            self._let_go()
            self.discarded.emit(active.job)

    def forget(self) -> None:
        """Leave every run, and salvage none."""
        self.discard()
        self._to_salvage.clear()

    def close(self) -> None:
        """Leave every run, and wait for their threads."""
        self.forget()
        self._tasks.close()

    def _let_go(self) -> None:
        self._active, self._was_paused = None, False
        self._timer.stop()
        self.state_changed.emit()

    def _pull(self) -> None:
        if not (active := self._active):
            return
        # Read this first: all that the run queued before it paused is then passed on below.
        paused, self.run = self.paused, active.run
        if news := [active.news.popleft() for _ in range(len(active.news))]:
            self.advanced.emit(news)
        if active.previews and active is self._active:
            self.previewed.emit(active.previews.pop())
        if paused != self._was_paused:
            self._was_paused = paused
            self.state_changed.emit()

    def _finish(self, active: ActiveRun, outcome: Result | TooLong | Exception | None) -> None:
        self.threads -= 1
        self._pull()
        if active is self._active:
            self._let_go()
            refused = self.too_long if isinstance(outcome, TooLong) else self.failed
            (self.ended if isinstance(outcome, Result) else refused).emit(active.job, outcome)
        elif active in self._to_salvage:
            self._to_salvage.remove(active)
            if isinstance(outcome, Result):
                self.salvaged.emit(active.job, outcome)
        self.thread_ended.emit()
