"""All of the window's background work: a function runs in a thread, and its outcome comes back here."""

import os
import sys
from collections import deque
from collections.abc import Callable
from typing import Any, NamedTuple

from PyQt6 import sip
from PyQt6.QtCore import QEventLoop, QObject, QThread, pyqtSignal
from PyQt6.QtWidgets import QApplication

from tensorstudio.errors import InputError, failure_text

Callback = Callable[[Any], object]

QUICK_SIZE = 1_000_000  # Values. By rule of thumb, a pass over fewer takes a frame or two, and needs no task.
_NICENESS = 5  # The window then gets three quarters of a core that they share.


def plain_words(error: BaseException) -> str:
    """Say what went wrong without a traceback."""
    return str(error) if isinstance(error, InputError) else f"{failure_text(error)} Your work is kept."


def wait_while(condition: Callable[[], bool]) -> None:
    """Keep drawing and delivering outcomes, but take no input, for as long as the condition holds."""
    flags = QEventLoop.ProcessEventsFlag
    while condition():
        QApplication.processEvents(flags.ExcludeUserInputEvents | flags.WaitForMoreEvents)


class Task(QThread):
    """Calls one function, and keeps its value or its exception."""

    def __init__(self, work: Callable[[], Any]) -> None:
        super().__init__()
        self.setStackSize(16 << 20)  # LAPACK overflows the default stack of some systems.
        self._work: Callable[[], Any] | None = work
        self.value: Any = None
        self.error: Exception | None = None
        self.cancelled = False

    def run(self) -> None:
        # The window's thread goes first. On Linux, Qt's priorities have no effect, but a thread's niceness
        # is its own, and passes to the threads that it starts.
        self.setPriority(QThread.Priority.LowPriority)
        if sys.platform == "linux":
            os.nice(_NICENESS)
        work, self._work = self._work, None
        try:
            self.value = work and work()
        except Exception as error:
            self.error = error


_abandoned: list[Task] = []


def cancellation() -> Callable[[], bool]:
    """From within a task's work, return a function that tells any thread whether it has been cancelled."""
    task = QThread.currentThread()
    return lambda: isinstance(task, Task) and task.cancelled


class _Request(NamedTuple):
    on_done: Callback | None
    on_error: Callback | None
    always: Callable[[], object] | None
    label: str
    saves: bool


class Tasks(QObject):
    """Runs functions in the background, and hands each outcome to a callback on the window's thread."""

    failed = pyqtSignal(str)
    changed = pyqtSignal()

    def __init__(self, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self._pending: dict[Task, _Request] = {}

    @property
    def busy(self) -> bool:
        """Whether any outcome is still to come."""
        return bool(self._pending)

    @property
    def saving(self) -> bool:
        """Whether a file of the user's is being written."""
        return any(request.saves for request in self._pending.values())

    @property
    def label(self) -> str:
        """What the user is waiting for, if anything."""
        return next((request.label for request in reversed(self._pending.values()) if request.label), "")

    def start(
        self,
        work: Callable[[], Any],
        on_done: Callback | None = None,
        label: str = "",
        *,
        on_error: Callback | None = None,
        always: Callable[[], object] | None = None,
        saves: bool = False,
    ) -> Task:
        """Begin `work` in a thread of its own.

        Parameters
        ----------
        work : callable
            It takes no arguments, and must touch no widget.
        on_done : callable, optional
            Gets the value, unless the task has been cancelled.
        label : str
            What the status bar says meanwhile.
        on_error : callable, optional
            Gets the exception, unless the task has been cancelled. By default `failed` tells the user.
        always : callable, optional
            Called last, whatever the outcome.
        saves : bool
            It writes a file, so the open work is not closed until the outcome is known.
        """
        task = Task(work)
        self._pending[task] = _Request(on_done, on_error, always, label, saves)
        task.finished.connect(self._deliver)
        task.start()
        self.changed.emit()
        return task

    def report(self, error: Exception) -> None:
        """Tell the user of a failure."""
        self.failed.emit(plain_words(error))

    def abandon(self, task: Task) -> None:
        """Forget a task that may never end, such as a read of a stalled disk. Closing will not wait."""
        if self._pending.pop(task, None):
            # To destroy a running thread would abort the program, so it is kept, even as Python exits.
            _abandoned.append(task)
            sip.transferto(task, None)  # type: ignore[arg-type]
            self.changed.emit()

    def close(self) -> None:
        """Wait for the work under way, so that no file is left half written, and drop its callbacks."""
        for task in self._pending:
            task.wait()
        self._pending.clear()

    def _deliver(self) -> None:
        task = self.sender()
        if not isinstance(task, Task) or task not in self._pending:
            return
        task.wait()
        request = self._pending.pop(task)
        callback = (request.on_error or self.report) if task.error else request.on_done
        try:
            if callback and not task.cancelled:
                callback(task.error or task.value)
        finally:
            if request.always:
                request.always()
            self.changed.emit()


class Queue(QObject):
    """Calls that take turns. One that starts a task holds up the rest until its outcome is delivered."""

    changed = pyqtSignal()

    def __init__(self, tasks: Tasks) -> None:
        super().__init__(tasks)
        self._tasks = tasks
        self._task: Task | None = None
        self._waiting: deque[Callable[[], object]] = deque()

    @property
    def busy(self) -> bool:
        """Whether a task that is still wanted is under way or waiting."""
        return self._task is not None and (bool(self._waiting) or not self._task.cancelled)

    def add(self, call: Callable[[], object]) -> None:
        """Make the call once all that was added before it is over, which may be at once."""
        self._waiting.append(call)
        self._advance()

    def start(self, work: Callable[[], Any], on_done: Callback, label: str = "", **options: Any) -> None:
        """From within a call that was added, begin its task. The arguments are those of `Tasks.start`."""
        self._task = self._tasks.start(work, on_done, label, always=self._release, **options)

    def start_next(self, work: Callable[[], Any], on_done: Callback, label: str = "", **options: Any) -> None:
        """Begin a task after the one under way, in place of any that wait: only the latest is wanted."""
        self._waiting.clear()
        self.add(lambda: self.start(work, on_done, label, **options))

    def cancel(self) -> None:
        """Drop what is waiting, and the outcome of the task under way."""
        self._waiting.clear()
        if self._task:
            self._task.cancelled = True

    def _release(self) -> None:
        self._task = None
        self._advance()

    def _advance(self) -> None:
        while self._waiting and not self._task:
            self._waiting.popleft()()
        self.changed.emit()
