"""What is measured, and how measurements leave the window."""

import csv
import io
from collections.abc import Callable
from pathlib import Path

from PyQt6.QtCore import QMimeData, QObject, pyqtSignal
from PyQt6.QtGui import QAction
from PyQt6.QtWidgets import QApplication, QWidget

from tensorstudio.comparing.tables import Column, Table
from tensorstudio.files import stem_of
from tensorstudio.gui.state.latest import Latest
from tensorstudio.gui.state.tasks import Tasks
from tensorstudio.gui.viewer.viewer import Viewer
from tensorstudio.gui.widgets.actions import action
from tensorstudio.gui.widgets.dialogs import choose_destination
from tensorstudio.gui.widgets.notices import Notices
from tensorstudio.inspection.measuring import Measurand
from tensorstudio.inspection.records import Rows
from tensorstudio.inspection.space import space_of


class Measurements(QObject):
    """The `sides` that are measured: the input and, if there is one, the result on show.

    `changed` tells that they, the frame or volume, or a value awaited from `latest`, are new.
    """

    changed = pyqtSignal()

    def __init__(self, viewer: Viewer, tasks: Tasks) -> None:
        super().__init__(viewer)
        self._viewer = viewer
        self.latest = Latest(tasks)
        self.sides: tuple[Measurand, ...] = ()
        self.moment: tuple[int, ...] = ()
        self.latest.ready.connect(self.changed)
        viewer.values_changed.connect(self._take_values)
        viewer.camera.changed.connect(self._take_moment)
        self._take_values()

    def _take_values(self) -> None:
        content = self._viewer.content
        data, hidden = content.damaged.source, None if content.clean is None else content.damaged.missing
        if self.sides and self.sides[0].data is not data:
            self.latest.clear()
        self.sides = (Measurand("input", data, content.damaged.values, hidden),)
        self.sides += (Measurand("result", data, content.result.values),) if content.result else ()
        self._take_moment()
        self.changed.emit()

    def _take_moment(self) -> None:
        camera = self._viewer.camera
        moment = space_of(camera.data).beyond(camera.cursor)
        if moment != self.moment and camera.data is self.sides[0].data:
            self.moment = moment
            self.changed.emit()


class Exports:
    """Copies and saves in the background, and says when that is done."""

    def __init__(self, viewer: Viewer, tasks: Tasks, notices: Notices) -> None:
        self._viewer, self._tasks, self._notices = viewer, tasks, notices

    def save(self, what: str, filters: str, write: Callable[[Path], object]) -> None:
        """Ask where to save something, and `write` it there."""
        stem = f"{stem_of(self._viewer.camera.data.name or 'untitled')}_{what.replace(' ', '_')}"
        if path := choose_destination(self._viewer, f"Save the {what}", stem, filters):
            self._tasks.start(
                lambda: write(path),
                lambda _: self._notices.advise(f"Saved {path}"),
                f"Saving {path.name}…",
                saves=True,
            )

    def table_actions(
        self, parent: QWidget, what: str, rows: Callable[[], Callable[[], Rows]]
    ) -> list[QAction]:
        """Make the actions that copy and save a table. `rows` returns the work that makes it."""

        def copy() -> None:
            work = rows()
            self._tasks.start(lambda: _table(work()).csv(), lambda text: self._copy(what, text), "Measuring…")

        def save() -> None:
            work = rows()
            self.save(what, "CSV values (*.csv)", lambda path: _table(work()).save(path, overwrite=True))

        return [
            action(parent, f"Copy {what}", copy, "To paste into a spreadsheet"),
            action(parent, f"Save {what} as CSV…", save, "With every digit"),
        ]

    def _copy(self, what: str, text: str) -> None:
        offer, tabbed = QMimeData(), io.StringIO()
        # Spreadsheets split pasted text at tabs.
        csv.writer(tabbed, "excel-tab", lineterminator="\n").writerows(csv.reader(io.StringIO(text)))
        offer.setText(tabbed.getvalue())
        offer.setData("text/csv", text.encode())
        if clipboard := QApplication.clipboard():
            clipboard.setMimeData(offer)
            self._notices.advise(f"Copied the {what}.")


def _table(rows: Rows) -> Table:
    return Table([Column(key, key) for key in (rows[0] if rows else ())], rows)
