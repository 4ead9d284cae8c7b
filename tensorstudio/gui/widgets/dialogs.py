"""Asking for a file or for an answer, and the recent files."""

import re
from collections.abc import Callable
from pathlib import Path

from PyQt6.QtCore import QSettings, Qt
from PyQt6.QtWidgets import QFileDialog, QMessageBox, QWidget

_MOST_RECENT = 10


def recent_files() -> list[str]:
    """Return the files last opened or saved, the latest first."""
    return QSettings().value("recent", [], list)


def remember(path: Path) -> None:
    """Put a file at the head of the recent ones."""
    others = [each for each in recent_files() if each != str(path)]
    QSettings().setValue("recent", [str(path), *others][:_MOST_RECENT])
    QSettings().setValue("folder", str(path.parent))


def _last_folder() -> str:
    return QSettings().value("folder", str(Path.cwd()), str)


def choose_file(parent: QWidget, title: str, filters: str, use: Callable[[Path], object]) -> None:
    """Ask for a file to read, and `use` it unless the user cancels."""
    if path := QFileDialog.getOpenFileName(parent, title, _last_folder(), filters)[0]:
        use(Path(path))


def choose_folder(parent: QWidget, title: str, use: Callable[[Path], object]) -> None:
    """Ask for a folder, and `use` it unless the user cancels."""
    if path := QFileDialog.getExistingDirectory(parent, title, _last_folder()):
        use(Path(path))


def choose_destination(parent: QWidget, title: str, stem: str, filters: str) -> Path | None:
    """Ask where to save, and whether to replace what is there. A bare name gets the filter's suffix."""
    dialog = QFileDialog(parent, title, _last_folder(), filters)
    dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    # The dialog adds the suffix itself, so that its question about replacing is about the real name.
    dialog.setDefaultSuffix(_first_suffix(filters))
    dialog.filterSelected.connect(lambda chosen: dialog.setDefaultSuffix(_first_suffix(chosen)))
    dialog.selectFile(f"{stem}.{_first_suffix(filters)}")
    path = Path(dialog.selectedFiles()[0]) if dialog.exec() else None
    dialog.deleteLater()
    if path:
        QSettings().setValue("folder", str(path.parent))
    return path


def ask_about_work(
    parent: QWidget, text: str, detail: str, buttons: dict[QMessageBox.StandardButton, tuple[str, str] | None]
) -> int:
    """Ask what is to become of unsaved work, and return the button pressed.

    The first button is the default. Each has a title and a tip, or with None the system's title.
    """
    question = QMessageBox(QMessageBox.Icon.Question, "Unsaved work", text, parent=parent)
    question.setTextFormat(Qt.TextFormat.PlainText)
    question.setInformativeText(detail)
    for role, words in buttons.items():
        if (added := question.addButton(role)) and words:
            added.setText(words[0])
            added.setToolTip(words[1])
    question.setDefaultButton(next(iter(buttons)))
    answer = question.exec()
    question.deleteLater()
    return answer


def _first_suffix(filters: str) -> str:
    return re.findall(r"\*\.([\w.]+)", filters)[0]
