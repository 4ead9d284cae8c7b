"""The window's side of a run: start, pace and stop it, and pass on what it produces."""

from functools import partial

from PyQt6.QtCore import QObject, QTimer, pyqtSignal

from tensorstudio.data.dataset import Region
from tensorstudio.data.result import Result
from tensorstudio.gui.state.inference import Job, LiveRun, Pace, TooLong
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

    def __init__(self, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self.focus: Region | None = None
        self.run: Run | None = None  # The present or last run. Leave it alone while `working`.
        self._tasks = Tasks(self)  # Apart from the window's, since a paused run would keep those busy.
        self._live: LiveRun | None = None
        self._to_salvage: set[LiveRun] = set()
        self._was_paused = False
        self._timer = QTimer(self)
        self._timer.timeout.connect(self._pull)

    @property
    def job(self) -> Job | None:
        """What is being run."""
        return self._live.job if self._live else None

    @property
    def active(self) -> bool:
        """Whether a run is under way, working or paused."""
        return self._live is not None

    @property
    def paused(self) -> bool:
        """Whether a run waits to be resumed or stepped."""
        return self._live is not None and self._live.pace == "pause"

    @property
    def working(self) -> bool:
        """Whether a run is computing."""
        return self.active and not self.paused

    @property
    def costly(self) -> bool:
        """Whether the run under way has done enough work to be missed."""
        run = self._live.run if self._live and not self._live.job.box else None
        return run is not None and run.seconds > _WORTH_KEEPING

    def start(self, job: Job, pace: Pace = "run") -> None:
        """Begin a job, in place of any run under way."""
        self.discard()
        live = self._live = LiveRun(job, pace, self.focus)
        self.started.emit(job)
        self._tasks.start(live.work, partial(self._finish, live), on_error=partial(self._finish, live))
        self._timer.start(_PULL_MS)
        self.state_changed.emit()

    def set_pace(self, pace: Pace) -> None:
        """Run on, pause, or go as far as the end of the next iteration or update."""
        if self._live and not self._live.stopping:
            self._live.set_pace(pace)
            self._was_paused = self.paused
            self.state_changed.emit()

    def set_focus(self, focus: Region) -> None:
        """Have this part of the data done first."""
        self.focus = focus
        if self._live:
            self._live.focus = focus

    def stop(self) -> None:
        """End the run early; `ended` follows with the estimate so far."""
        if self._live:
            self._live.stop()

    def discard(self) -> None:
        """Leave the run at once. Nothing more is heard from it but `salvaged`, if it was costly."""
        self.run = None
        if live := self._live:
            if self.costly:
                self._to_salvage.add(live)
            live.stop()
            self._let_go()
            self.discarded.emit(live.job)

    def forget(self) -> None:
        """Leave every run, and salvage none."""
        self.discard()
        self._to_salvage.clear()

    def close(self) -> None:
        """Leave every run, and wait for their threads."""
        self.forget()
        self._tasks.close()

    def _let_go(self) -> None:
        self._live, self._was_paused = None, False
        self._timer.stop()
        self.state_changed.emit()

    def _pull(self) -> None:
        if not (live := self._live):
            return
        # Read this first: all that the run queued before it paused is then passed on below.
        paused, self.run = self.paused, live.run
        if news := [live.news.popleft() for _ in range(len(live.news))]:
            self.advanced.emit(news)
        if live.previews and live is self._live:
            self.previewed.emit(live.previews.pop())
        if paused != self._was_paused:
            self._was_paused = paused
            self.state_changed.emit()

    def _finish(self, live: LiveRun, outcome: Result | TooLong | Exception) -> None:
        self._pull()
        if live is self._live:
            self._let_go()
            refused = self.too_long if isinstance(outcome, TooLong) else self.failed
            (self.ended if isinstance(outcome, Result) else refused).emit(live.job, outcome)
        elif live in self._to_salvage:
            self._to_salvage.remove(live)
            if isinstance(outcome, Result):
                self.salvaged.emit(live.job, outcome)
