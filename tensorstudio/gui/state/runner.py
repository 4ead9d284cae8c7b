"""The window's side of a run: start, pace and stop the thread, and pass on what it produces."""

from PyQt6.QtCore import QObject, QTimer, pyqtSignal

from tensorstudio.data.dataset import Region
from tensorstudio.gui.state.inference import Job, Pace, RunThread, TooLong
from tensorstudio.methods.run import Run

_WORTH_KEEPING = 5  # Seconds of work.


class Runner(QObject):
    started = pyqtSignal(object)  # Job
    advanced = pyqtSignal(list)  # The Moments since the last time.
    previewed = pyqtSignal(object)  # Preview
    ended = pyqtSignal(object, object)  # Job, Result; also after Stop.
    too_long = pyqtSignal(object, object)  # Job, TooLong
    failed = pyqtSignal(object, object)  # Job, exception
    discarded = pyqtSignal(object)  # Job
    salvaged = pyqtSignal(object, object)  # Job, Result; of a run that was set aside.
    state_changed = pyqtSignal()

    def __init__(self, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self.focus: Region | None = None
        self.run: Run | None = None  # The present or last run. Leave it alone while `working`.
        self._thread: RunThread | None = None
        self._leaving: list[RunThread] = []
        self._set_aside: list[RunThread] = []  # Those leaving whose estimate is still wanted.
        self._was_paused = False
        self._timer = QTimer(self)
        self._timer.setInterval(30)
        self._timer.timeout.connect(self._drain)

    @property
    def job(self) -> Job | None:
        return self._thread.job if self._thread else None

    @property
    def active(self) -> bool:
        return self._thread is not None

    @property
    def paused(self) -> bool:
        return self._thread is not None and self._thread.pace == "pause"

    @property
    def working(self) -> bool:
        return self.active and not self.paused

    @property
    def costly(self) -> bool:
        """Whether the run under way has done enough work to be missed."""
        run = self._thread.inference if self._thread and not self._thread.job.box else None
        return run is not None and run.seconds > _WORTH_KEEPING

    def start(self, job: Job, pace: Pace = "run") -> None:
        self.discard()
        self._thread = RunThread(job, pace, self.focus)
        self.started.emit(job)
        self._thread.start()
        self._timer.start()
        self.state_changed.emit()

    def set_pace(self, pace: Pace) -> None:
        """Run on, pause, or go as far as the end of the next iteration or update."""
        if self._thread and not self._thread.isInterruptionRequested():
            self._thread.set_pace(pace)
            self._was_paused = self.paused
            self.state_changed.emit()

    def set_focus(self, focus: Region) -> None:
        self.focus = focus
        if self._thread:
            self._thread.focus = focus

    def stop(self) -> None:
        """End the run early; `ended` follows with the estimate so far."""
        if self._thread:
            self._thread.interrupt()

    def discard(self) -> None:
        """Leave the run at once. Nothing more is heard from it but `salvaged`, if it was costly."""
        if self._thread and self.costly:
            self._set_aside.append(self._thread)
        thread, self._thread, self.run = self._thread, None, None
        if thread:
            thread.interrupt()
            self._leaving.append(thread)
            self.discarded.emit(thread.job)
            self.state_changed.emit()

    def forget(self) -> None:
        """Leave every run, and salvage none."""
        self.discard()
        self._set_aside.clear()

    def close(self) -> None:
        self.forget()
        for thread in self._leaving:
            thread.wait()
        self._leaving.clear()
        self._timer.stop()

    def _drain(self) -> None:
        self._leaving = [thread for thread in self._leaving if not thread.wait(0)]
        for left in [thread for thread in self._set_aside if thread not in self._leaving]:
            self._set_aside.remove(left)
            if not left.error:
                self.salvaged.emit(left.job, left.value)
        thread = self._thread
        if thread is None:
            if not self._leaving:
                self._timer.stop()
            return
        # Read these first: all that the thread queued before resting or ending is then passed on below.
        done, paused = thread.wait(0), self.paused
        self.run = thread.inference
        if moments := [thread.moments.popleft() for _ in range(len(thread.moments))]:
            self.advanced.emit(moments)
        if thread.previews and thread is self._thread:
            self.previewed.emit(thread.previews.pop())
        if done and thread is self._thread:
            self._finish(thread)
        elif paused != self._was_paused:
            self._was_paused = paused
            self.state_changed.emit()

    def _finish(self, thread: RunThread) -> None:
        self._thread, self._was_paused = None, False
        self.state_changed.emit()
        if thread.error:
            self.failed.emit(thread.job, thread.error)
        elif isinstance(thread.value, TooLong):
            self.too_long.emit(thread.job, thread.value)
        else:
            self.ended.emit(thread.job, thread.value)
