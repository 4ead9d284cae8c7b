"""The dialog that calls `compare` on the open data, and shows the paper's tables."""

from collections.abc import Sequence
from concurrent.futures import CancelledError
from pathlib import Path
from typing import Any

from PyQt6.QtCore import pyqtSignal
from PyQt6.QtWidgets import QDialog, QLineEdit, QProgressBar, QPushButton, QSpinBox, QTextBrowser, QWidget

from tensorstudio.comparing.comparison import Comparison, failures_html
from tensorstudio.comparing.experiment import SEEDS, compare
from tensorstudio.gui.state.tasks import Queue, Tasks, cancellation, plain_words
from tensorstudio.gui.widgets.actions import label, tipped
from tensorstudio.gui.widgets.dialogs import choose_folder
from tensorstudio.gui.widgets.layout import column, row
from tensorstudio.gui.widgets.notices import Notices
from tensorstudio.project.damage_plan import DamagePlan
from tensorstudio.project.work import Recipe, Scene
from tensorstudio.settings import value_of

_BAR_STEPS = 1000


class Study(QDialog):
    """Runs some recipes over several amounts of damage and seeds, into a folder from which it can resume."""

    _advanced = pyqtSignal(int)

    def __init__(self, scene: Scene, recipes: Sequence[Recipe], parent: QWidget) -> None:
        super().__init__(parent)
        self._data, self._recipes, self._plan = scene.data, recipes, DamagePlan.of(scene.damage)
        self._tasks = Tasks(self)
        self._queue = Queue(self._tasks)
        self.comparison: Comparison | None = None
        usual = "0.5, 0.7, 0.9" if self._plan.missing or not self._plan.noise else "0"
        self.missing = tipped(QLineEdit(usual), "Shares of the values to drop, from 0 to 1, between commas")
        tip = "Levels of noise to add, as shares of the value range, between commas"
        self.noise = tipped(QLineEdit(f"{self._plan.noise:g}"), tip)
        self.seeds = tipped(QSpinBox(), SEEDS.help)
        self.seeds.setRange(int(SEEDS.minimum), int(SEEDS.maximum))
        self.seeds.setValue(3)
        self.run_button = tipped(QPushButton("Run…"), "Choose a folder for the tables and figures, and begin")
        self.run_button.clicked.connect(lambda: choose_folder(self, "Folder for the comparison", self.run_in))
        self.stop_button = tipped(QPushButton("Stop"), "Running into the same folder goes on from here")
        self.stop_button.clicked.connect(self._stop)
        self.notices, self.tables, self._bar = Notices(), QTextBrowser(), QProgressBar()
        self.tables.setPlaceholderText(
            "The methods by the damage, and their paired differences, will be here."
        )
        self.tables.document().setDefaultStyleSheet("th, td { padding: 2px 8px; }")  # type: ignore[union-attr]
        self._bar.setRange(0, _BAR_STEPS)
        self._advanced.connect(self._bar.setValue)
        fields = (
            label("Shares missing"),
            (self.missing, 2),
            label("Noise"),
            (self.noise, 1),
            label("Seeds"),
            self.seeds,
        )
        head = row(None, *fields, self.run_button, self.stop_button)
        column(self, head, self.notices, self._bar, (self.tables, 1), margins=None)
        self.setWindowTitle(f"Paper's table: {scene.data.name or 'data'}")
        self.resize(820, 540)
        self._show_working(False)

    def run_in(self, folder: Path) -> None:
        """Make the runs that the folder lacks."""
        methods = [(recipe.method, recipe.settings) for recipe in self._recipes]
        choices: dict[str, Any] = {"pattern": self._plan.pattern, "noise_kind": self._plan.noise_kind}
        choices |= {
            "missing": value_of(self.missing.text() or "0"),
            "noise": value_of(self.noise.text() or "0"),
        }
        choices |= {"seeds": self.seeds.value(), "folder": folder, "inset": True}

        def work() -> Comparison:
            cancelled = cancellation()

            def follow(share: float) -> None:
                if cancelled():
                    raise CancelledError
                self._advanced.emit(round(_BAR_STEPS * share))

            return compare(self._data, methods, on_progress=follow, on_record=lambda *_: None, **choices)

        def finish(outcome: Comparison | Exception) -> None:
            self._show_working(False)
            if isinstance(outcome, Exception):
                self.notices.error(plain_words(outcome))
            else:
                self._show(outcome)
                self.notices.advise(f"The tables and figures are in {folder}.")

        self.notices.dismiss()
        self._show_working(True)
        self._queue.start_next(work, finish, on_error=finish)

    def done(self, code: int) -> None:
        self._queue.cancel()
        self._tasks.close()
        super().done(code)

    def _stop(self) -> None:
        self._queue.cancel()
        self._show_working(False)

    def _show(self, comparison: Comparison) -> None:
        self.comparison = comparison
        tables = [each.html() for each in (comparison.table(), comparison.differences()) if each.rows]
        self.tables.setHtml("<br>".join([*tables, failures_html(comparison)]))

    def _show_working(self, working: bool) -> None:
        self._bar.reset()
        self._bar.setVisible(working)
        self.stop_button.setVisible(working)
        self.run_button.setVisible(not working)
