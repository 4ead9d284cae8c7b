"""Asking which part of a file to open, when the file leaves a choice."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from PyQt6.QtCore import Qt
from PyQt6.QtWidgets import QProgressDialog, QWidget

from tensorstudio.files import describe, format_of
from tensorstudio.files.reading import Entry
from tensorstudio.gui.files.choice_dialog import ChoiceDialog, leaves_a_choice
from tensorstudio.gui.state.tasks import Tasks
from tensorstudio.gui.widgets.actions import label

_PATIENCE_MS = 400  # A shorter wait is hardly felt, and a dialog for it would only flash.


def ask_options(path: Path, tasks: Tasks, parent: QWidget, use: Callable[[dict[str, Any]], object]) -> None:
    """Look into a file in the background, and `use` the options for `load` unless the user cancels."""

    def ask(entries: list[Entry]) -> None:
        progress.reset()
        if not leaves_a_choice(entries):
            use({})
            return
        dialog = ChoiceDialog(path.name, entries, parent)
        if dialog.exec():
            use(dialog.options())
        dialog.deleteLater()

    if (format := format_of(path)) and not format.has_choices:
        use({})
        return
    progress = QProgressDialog("", "Cancel", 0, 0, parent)
    progress.setLabel(label(f"Looking into {path.name}…"))
    progress.setWindowTitle("Open")
    progress.setWindowModality(Qt.WindowModality.WindowModal)
    progress.setMinimumDuration(_PATIENCE_MS)
    progress.setValue(0)  # The wait counts from here.
    # If this fails, loading fails in the same way, and its error is shown.
    task = tasks.start(
        lambda: describe(path),
        ask,
        f"Opening {path.name}…",
        on_error=lambda _: ask([]),
        always=progress.deleteLater,
    )
    progress.canceled.connect(lambda: tasks.abandon(task))
    progress.canceled.connect(progress.deleteLater)
