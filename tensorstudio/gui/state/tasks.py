"""Slow work other than inference, kept off the window's thread."""

from collections.abc import Callable
from typing import Any, NamedTuple

from PyQt6.QtCore import QObject, QThread, pyqtSignal

from tensorstudio.errors import InputError


def plain_words(error: BaseException) -> str:
    """Say what went wrong without a traceback."""
    if isinstance(error, InputError):
        return str(error)
    if isinstance(error, MemoryError):
        return "There is not enough memory for that. Try a smaller part of the data. Your work is kept."
    return f"Something went wrong in Tensor Studio ({type(error).__name__}: {error}). Your work is kept."


class Worker(QThread):
    """Calls one function, and keeps its value or its exception."""

    def __init__(self, work: Callable[[], Any]) -> None:
        super().__init__()
        self.setStackSize(16 << 20)  # LAPACK overflows the default stack of some systems.
        self._work: Callable[[], Any] | None = work
        self.value: Any = None
        self.error: Exception | None = None

    def run(self) -> None:
        work, self._work = self._work, None
        try:
            self.value = work and work()
        except Exception as error:
            self.error = error


class _Task(NamedTuple):
    on_done: Callable[[Any], Any] | None
    on_error: Callable[[], Any] | None
    label: str
    saves: bool


class Tasks(QObject):
    """Runs functions in the background, and hands each value to a callback on the window's thread."""

    failed = pyqtSignal(str)
    changed = pyqtSignal()

    def __init__(self, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self._pending: dict[Worker, _Task] = {}

    @property
    def busy(self) -> bool:
        return bool(self._pending)

    @property
    def saving(self) -> bool:
        """Whether a file of the user's is being written."""
        return any(task.saves for task in self._pending.values())

    @property
    def label(self) -> str:
        """What the user is waiting for, if anything."""
        return next((task.label for task in reversed(self._pending.values()) if task.label), "")

    def start(
        self,
        work: Callable[[], Any],
        on_done: Callable[[Any], Any] | None = None,
        label: str = "",
        on_error: Callable[[], Any] | None = None,
        *,
        saves: bool = False,
    ) -> None:
        """Begin `work`. If it `saves` a file, the open work is not closed until the outcome is known."""
        worker = Worker(work)
        self._pending[worker] = _Task(on_done, on_error, label, saves)
        worker.finished.connect(self._deliver)
        worker.start()
        self.changed.emit()

    def close(self) -> None:
        """Wait for the work under way, so that no file is left half written, and drop its callbacks."""
        for worker in self._pending:
            worker.wait()
        self._pending.clear()

    def _deliver(self) -> None:
        worker = self.sender()
        if not isinstance(worker, Worker) or worker not in self._pending:
            return
        worker.wait()
        on_done, on_error, *_ = self._pending.pop(worker)
        if worker.error:
            self.failed.emit(plain_words(worker.error))
            if on_error:
                on_error()
        elif on_done:
            on_done(worker.value)
        self.changed.emit()
