"""Recent files, and choosing where to save."""

import re
from pathlib import Path

from PyQt6.QtCore import QSettings
from PyQt6.QtWidgets import QFileDialog, QWidget

_MOST_RECENT = 10


def recent_files() -> list[str]:
    return QSettings().value("recent", [], list)


def remember(path: Path) -> None:
    others = [each for each in recent_files() if each != str(path)]
    QSettings().setValue("recent", [str(path), *others][:_MOST_RECENT])
    QSettings().setValue("folder", str(path.parent))


def last_folder() -> str:
    return QSettings().value("folder", str(Path.cwd()), str)


def choose_destination(parent: QWidget, title: str, stem: str, filters: str) -> Path | None:
    """Ask where to save, and whether to replace what is there. A bare name gets the filter's suffix."""
    dialog = QFileDialog(parent, title, last_folder(), filters)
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


def _first_suffix(filters: str) -> str:
    return re.findall(r"\*\.([\w.]+)", filters)[0]
