"""Asking which part of a file to open, when the file leaves a choice."""

import math
from collections.abc import Callable
from pathlib import Path
from typing import Any

from PyQt6.QtCore import Qt
from PyQt6.QtWidgets import QComboBox, QDialog, QDialogButtonBox, QLayout, QProgressDialog, QWidget

from tensorstudio.files import describe, format_of
from tensorstudio.files.reading import MAX_VALUES, Entry, size_text
from tensorstudio.gui.files.axes_form import AxesForm, has_unclear_axes
from tensorstudio.gui.files.frames_form import FramesForm, is_large_video
from tensorstudio.gui.state.tasks import Tasks
from tensorstudio.gui.widgets.actions import label, tipped
from tensorstudio.gui.widgets.layout import column

_PATIENCE_MS = 400  # A shorter wait is hardly felt, and a dialog for it would only flash.
_WIDTH = 400


def ask_options(path: Path, tasks: Tasks, parent: QWidget, use: Callable[[dict[str, Any]], object]) -> None:
    """Look into a file in the background, and `use` the options for `load` unless the user cancels."""

    def ask(entries: list[Entry]) -> None:
        progress.reset()
        if not _leaves_a_choice(entries):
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


def _leaves_a_choice(entries: list[Entry]) -> bool:
    """Return True if the user has to be asked how to open a file with these entries."""
    return len(entries) > 1 or any(has_unclear_axes(each) or is_large_video(each) for each in entries)


class ChoiceDialog(QDialog):
    """Asks which part of the file `name` to open, and shows what that would take."""

    def __init__(self, name: str, entries: list[Entry], parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self.setWindowTitle("Open")
        self._entries = entries
        self.form: AxesForm | FramesForm | None = None
        self.chooser = tipped(QComboBox(), "The array or series to open")
        self.chooser.addItems([f"{each.name}   {size_text(each.shape)}   {each.note}" for each in entries])
        self.chooser.setCurrentIndex(max(range(len(entries)), key=lambda n: math.prod(entries[n].shape)))
        self.chooser.currentIndexChanged.connect(self._show_entry)
        self.summary = label(faint=True, wrap=True)
        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Cancel)
        open_button = buttons.addButton("Open", QDialogButtonBox.ButtonRole.AcceptRole)
        assert open_button
        self.open_button = open_button
        buttons.accepted.connect(self.accept)
        buttons.rejected.connect(self.reject)
        heading = label(f"{name} {_question(entries)}", wrap=True)
        heading.setFixedWidth(_WIDTH)
        self._column = column(self, heading, self.chooser, self.summary, buttons, margins=None, spacing=12)
        self._column.setSizeConstraint(QLayout.SizeConstraint.SetFixedSize)
        self.chooser.setVisible(len(entries) > 1)
        open_button.setDefault(True)
        self._show_entry()
        # Left to Qt, the focus would go to Cancel, and Enter would press that.
        (self.chooser if len(entries) > 1 else open_button).setFocus()

    @property
    def _entry(self) -> Entry:
        return self._entries[self.chooser.currentIndex()]

    def options(self) -> dict[str, Any]:
        """Return the choice as options of `load`."""
        variable = {"variable": self._entry.name} if len(self._entries) > 1 else {}
        return variable | (self.form.options() if self.form else {})

    def _show_entry(self) -> None:
        if self.form:
            self.form.hide()
            self.form.deleteLater()
        entry = self._entry
        self.form = FramesForm(entry) if is_large_video(entry) else None if entry.axes else AxesForm(entry)
        if self.form:
            self.form.changed.connect(self._summarise)
            self._column.insertWidget(2, self.form)
        self._summarise()

    def _summarise(self) -> None:
        shape = self.form.shape() if self.form else self._entry.shape
        count = math.prod(shape)
        megabytes = 4 * count / 1e6
        memory = f"{megabytes / 1000:.1f} GB" if megabytes >= 1000 else f"{math.ceil(megabytes)} MB"
        verdict = "" if count <= MAX_VALUES else f", over the limit of {4 * MAX_VALUES / 1e9:g} GB"
        self.summary.setText(f"Opens as {size_text(shape)}, in {memory} of memory{verdict}.")
        self.open_button.setEnabled(count <= MAX_VALUES)


def _question(entries: list[Entry]) -> str:
    if len(entries) > 1:
        return f"holds {len(entries)} {'series' if entries[0].axes else 'arrays'}. Which one do you want?"
    if is_large_video(entries[0]):
        return "is large. Choose the part to work on here; the tensorstudio restore command can do all of it."
    return "does not say what its axes are. What does it hold?"
