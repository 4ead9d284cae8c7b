"""The table of runs."""

import html

from PyQt6.QtCore import QItemSelectionModel, QModelIndex, QSignalBlocker, QSize, Qt
from PyQt6.QtGui import QResizeEvent
from PyQt6.QtWidgets import (
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QTreeWidget,
    QTreeWidgetItem,
)

from tensorstudio.comparing.runs import runs_table
from tensorstudio.comparing.tables import Column, Row
from tensorstudio.data.metrics import lead_score
from tensorstudio.data.result import Result
from tensorstudio.project.work import Trial

_MOST_ROWS = 4  # More scroll, so that the pictures keep their room.
_TITLES = {"run": "#", "psnr": "PSNR", "seconds": "Time"}
_WORDY = ("settings", "damage", "outcome")
_LEAST_WORDS = 80  # Pixels for such a column, whose tip has the rest.
_DISPENSABLE = ("rrse", "damage", "ssim", "seconds", "ranks", "converged", "lower_bound")  # In this order.
_BOUND = "The lower bound on the log evidence, in nats. Only runs on the same damage can be compared by it."
_LIMITED = "‡ A rank stayed at its starting limit, so it is no estimate. Raise the starting rank."
_HELD_OUT = "No clean data: scored on known values that were hidden from a second run."


class _Roomy(QStyledItemDelegate):
    def sizeHint(self, option: QStyleOptionViewItem, index: QModelIndex) -> QSize:
        return super().sizeHint(option, index) + QSize(10, 3)


class RunsTable(QTreeWidget):
    """A row for each trial."""

    def __init__(self) -> None:
        super().__init__()
        self.trials: tuple[Trial, ...] = ()
        self._columns: list[Column] = []
        self.setItemDelegate(_Roomy(self))
        self.setRootIsDecorated(False)
        self.setUniformRowHeights(True)
        self.setAllColumnsShowFocus(True)
        self.setSelectionMode(self.SelectionMode.ExtendedSelection)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.ActionsContextMenu)
        self.setAccessibleName("Runs")
        self.setToolTip("Click a run to see it again. Ctrl-click several to set them side by side.")

    @property
    def selected(self) -> list[Trial]:
        """The trials of the selected rows."""
        return [trial for trial, item in self._rows() if item.isSelected()]

    def select(self, results: list[Result]) -> None:
        """Select the rows of these results."""
        with QSignalBlocker(self):
            for trial, item in self._rows():
                item.setSelected(trial.result in results)
                if item.isSelected():
                    self.setCurrentItem(item, 0, QItemSelectionModel.SelectionFlag.NoUpdate)
        self.itemSelectionChanged.emit()

    def show_trials(self, trials: tuple[Trial, ...], truth_hidden: bool) -> None:
        """Fill the table, keeping the selection."""
        chosen = [trial.result for trial in self.selected]
        table = runs_table(trials, trials)
        left_out = ["file", "scored_on", "damage" if truth_hidden else ""]  # The damage names the noise.
        if not any(trial.scene.clean for trial in trials):  # A repair's outcome says what was marked.
            left_out.append("damage")
        columns = [column for column in table.columns if column.key not in left_out]
        with QSignalBlocker(self):
            self.clear()
            self.trials = trials
            self._set_columns(columns)
            self.addTopLevelItems([_item(row, columns) for row in table.rows])
        self._columns = columns
        self._fit_columns()
        self.updateGeometry()
        self.select(chosen)

    def sizeHint(self) -> QSize:
        header = self.header()
        assert header
        rows = min(len(self.trials), _MOST_ROWS) * self.sizeHintForRow(0)
        return QSize(300, header.sizeHint().height() + rows + 2 * self.frameWidth())

    def minimumSizeHint(self) -> QSize:
        return self.sizeHint()

    def resizeEvent(self, event: QResizeEvent | None) -> None:
        super().resizeEvent(event)
        self._fit_columns()

    def _fit_columns(self) -> None:
        """Share the room out among the columns of words, hiding what matters least until there is enough."""
        header, viewport = self.header(), self.viewport()
        assert header and viewport
        keys = [column.key for column in self._columns]
        for number in range(len(keys)):
            self.showColumn(number)
        wanted = {
            key: max(self.sizeHintForColumn(n), header.sectionSizeHint(n)) for n, key in enumerate(keys)
        }
        least = {key: min(width, _LEAST_WORDS) if key in _WORDY else width for key, width in wanted.items()}
        spare = [key for key in _DISPENSABLE if key in keys and not (key == "rrse" and self._leads(key))]
        while spare and sum(least.values()) > viewport.width():
            del least[spare.pop(0)]
        more = {key: wanted[key] - least[key] + 1 for key in _WORDY if key in least}
        room = max(0, viewport.width() - sum(least.values()))
        for number, key in enumerate(keys):
            self.setColumnWidth(
                number, least.get(key, 0) + room * more.get(key, 0) // (sum(more.values()) or 1)
            )
            self.setColumnHidden(number, key not in least)

    def _leads(self, score: str) -> bool:
        return any(lead_score(trial.scene.data.kind) == score for trial in self.trials)

    def mark_shown(self, result: Result | None) -> None:
        """Set the row of this result in bold."""
        for trial, item in self._rows():
            font = self.font()
            font.setBold(trial.result is result)
            for column in (0, 1):
                item.setFont(column, font)
        self._fit_columns()

    def _rows(self) -> list[tuple[Trial, QTreeWidgetItem]]:
        return [(trial, item) for row, trial in enumerate(self.trials) if (item := self.topLevelItem(row))]

    def _set_columns(self, columns: list[Column]) -> None:
        header = self.header()
        titles = QTreeWidgetItem([_TITLES.get(each.key, each.title) for each in columns])
        assert header
        self.setHeaderItem(titles)
        self.setColumnCount(len(columns))
        header.setStretchLastSection(False)
        header.setMinimumSectionSize(24)
        for number, column in enumerate(columns):
            titles.setTextAlignment(number, _side(column))


def _item(row: Row, columns: list[Column]) -> QTreeWidgetItem:
    item = QTreeWidgetItem()
    for number, column in enumerate(columns):
        text = column.text(row)
        if row["scored_on"] == "held-out" and column.key in ("psnr", "rrse"):
            item.setToolTip(number, _HELD_OUT)
            text = f"{text} held out" if column.key == lead_score(row["kind"]) else text
        elif column.key == "lower_bound":
            item.setToolTip(number, _BOUND)
        elif mark := row["marks"].get(column.key):
            item.setToolTip(number, _LIMITED)
            text += mark
        elif column.key in _WORDY:
            item.setToolTip(number, f"<nobr>{html.escape(text)}</nobr>")
        item.setText(number, f"{text} s" if column.key == "seconds" else text)
        item.setTextAlignment(number, _side(column))
    return item


def _side(column: Column) -> Qt.AlignmentFlag:
    flags = Qt.AlignmentFlag
    return flags.AlignVCenter | (
        flags.AlignRight if column.style or column.key == "ranks" else flags.AlignLeft
    )
