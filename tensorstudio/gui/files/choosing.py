"""Asking which part of a file to open, when the file leaves a choice."""

from concurrent.futures import Future
from pathlib import Path
from threading import Thread
from typing import Any

from PyQt6.QtCore import QEventLoop, Qt, QTimer
from PyQt6.QtWidgets import QProgressDialog, QWidget

from tensorstudio.errors import InputError
from tensorstudio.files import describe
from tensorstudio.files.formats import format_of
from tensorstudio.files.reading import Entry
from tensorstudio.gui.files.choice_dialog import ChoiceDialog, leaves_a_choice
from tensorstudio.gui.widgets.actions import label

_ALWAYS_STILL = ("JPEG", "BMP")
_PATIENCE_MS = 400
_POLL_MS = 10


def options_for(path: Path, parent: QWidget) -> dict[str, Any] | None:
    """Return the options to give `load`, or None if the user cancels. The window keeps drawing meanwhile."""
    format = format_of(path)
    if format and (format.name in _ALWAYS_STILL or format.reader == "scan"):
        return {}
    entries = _describe_in_background(path, parent)
    if entries is None:
        return None
    if not leaves_a_choice(entries):
        return {}
    dialog = ChoiceDialog(path.name, entries, parent)
    options = dialog.options() if dialog.exec() else None
    dialog.deleteLater()
    return options


def _describe_in_background(path: Path, parent: QWidget) -> list[Entry] | None:
    answer: Future[list[Entry]] = Future()

    def read() -> None:
        try:
            answer.set_result(describe(path))
        except InputError:
            answer.set_result([])  # Loading fails in the same way, and its error is shown in place.

    # A daemon, so that a cancelled read of a stalled disk keeps nothing from closing.
    thread = Thread(target=read, daemon=True)
    thread.start()
    thread.join(_POLL_MS / 1000)
    loop, poll, impatience = QEventLoop(), QTimer(), QTimer()
    poll.timeout.connect(lambda: loop.quit() if answer.done() else None)
    impatience.timeout.connect(loop.quit)
    poll.start(_POLL_MS)
    impatience.start(_PATIENCE_MS)
    if not answer.done():
        loop.exec(QEventLoop.ProcessEventsFlag.ExcludeUserInputEvents)
    impatience.stop()
    if not answer.done():
        progress = _progress(path.name, parent)
        progress.canceled.connect(loop.quit)
        progress.show()
        loop.exec()
        progress.hide()
        progress.deleteLater()
    poll.stop()
    if not answer.done():
        return None
    thread.join()
    return answer.result()


def _progress(name: str, parent: QWidget) -> QProgressDialog:
    progress = QProgressDialog("", "Cancel", 0, 0, parent)
    progress.setLabel(label(f"Looking into {name}…"))
    progress.setWindowTitle("Open")
    progress.setWindowModality(Qt.WindowModality.WindowModal)
    return progress
