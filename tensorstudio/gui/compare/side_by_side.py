"""A window of runs side by side: their pictures under one zoom, and their curves."""

from collections.abc import Sequence

import numpy as np
from PyQt6.QtCore import Qt
from PyQt6.QtWidgets import QPushButton, QSplitter, QWidget

from tensorstudio.comparing.runs import damage_text, differences, method_title, same_input
from tensorstudio.comparing.tables import settings_text
from tensorstudio.data.dataset import Array
from tensorstudio.data.metrics import headline
from tensorstudio.gui.compare.curves import RunCurves
from tensorstudio.gui.compare.exports import RunExports
from tensorstudio.gui.state.document import Document
from tensorstudio.gui.state.tasks import Tasks
from tensorstudio.gui.viewer.grid import Grid
from tensorstudio.gui.widgets.actions import action, label
from tensorstudio.gui.widgets.layout import column, row
from tensorstudio.gui.widgets.notices import Notices
from tensorstudio.project.work import Scene, Trial


class SideBySide(QWidget):
    """Shows runs on the same data, and exports them as a figure or a table."""

    def __init__(self, document: Document, tasks: Tasks, parent: QWidget) -> None:
        super().__init__(parent, Qt.WindowType.Window)
        self._document = document
        self.trials: list[Trial] = []
        self._input: tuple[Scene, Array] | None = None
        self.grid, self.overlay, self.notices = Grid(), RunCurves(), Notices()
        self.note = label(faint=True, clip=True)
        exports = RunExports(document, tasks, self, self.notices)
        self.figure_button, self.table_button = QPushButton("Export figure…"), QPushButton("Export table…")
        self.figure_button.setToolTip("Save the pictures with their captions, at the zoom on screen")
        self.figure_button.clicked.connect(lambda: exports.save_figure(self.grid.figure()))
        self.table_button.setToolTip("Save these runs' rows as CSV, Markdown or LaTeX")
        self.table_button.clicked.connect(lambda: exports.save_table(self.trials))
        self.addAction(action(self, "Close", self.close, keys=["Esc", "Ctrl+W"]))
        self.setWindowTitle("Comparison – Tensor Studio")
        self._lay_out()
        self.setFocus()  # Or the first plot would open with a frame around it.
        if main := parent.window():
            self.setGeometry(main.geometry().adjusted(30, 30, -30, -10))

    def show_trials(self, trials: Sequence[Trial]) -> None:
        """Show those that are on the same data as the last."""
        last = trials[-1]
        self.trials = [trial for trial in trials if trial.scene.data is last.scene.data]
        alike = all(same_input(trial, last) for trial in self.trials)
        names, apart = self._names(alike)
        captions = names
        pictures = [("Original", last.scene.data.values)] if last.scene.clean else []
        if alike and (last.scene.damage or not pictures):
            given, title = "Damaged" if last.scene.clean else "Input", method_title(last.result)
            if len(names) > 1 and all(name.startswith(f"{title} ") for name in names):  # Then say it once.
                given, captions = f"{given}, for {title}", [name.removeprefix(f"{title} ") for name in names]
            pictures.append((given, self._given(last.scene)))
        for trial, name in zip(self.trials, captions, strict=True):
            parts = [name, _score_text(trial)]
            pictures.append(("  ".join(filter(None, parts)), trial.result.values))
        self.grid.show_pictures(last.scene.data, pictures)
        self.overlay.show_trials(self.trials, names)
        damage = f"damage: {self._damage(last.scene)}" if alike else ""
        left_out = "runs on other data are left out" if len(self.trials) < len(trials) else ""
        self.note.setText("  ·  ".join(filter(None, (last.scene.data.name, damage, apart, left_out))))

    def _names(self, alike: bool) -> tuple[list[str], str]:
        """Name each run by what sets it apart, or else by its number in the table. Also say what differs."""
        titles, own = [method_title(trial.result) for trial in self.trials], differences(self.trials)
        damages = ["" if alike else self._damage(trial.scene) for trial in self.trials]
        names = [
            " ".join(filter(None, (title, settings_text(choices), damage)))
            for title, choices, damage in zip(titles, own, damages, strict=True)
        ]
        numbered = [
            name if names.count(name) == 1 else f"#{self._document.trials.index(trial) + 1} {name}"
            for name, trial in zip(names, self.trials, strict=True)
        ]
        ways = ["method"] * (len(set(titles)) > 1) + list(
            dict.fromkeys(name for each in own for name in each)
        )
        ways += ["damage"] * (not alike)
        return numbered, f"they differ in {', '.join(ways)}" if ways else "the same settings"

    def _damage(self, scene: Scene) -> str:
        return "hidden" if self._document.truth_hidden else damage_text(scene)

    def _given(self, scene: Scene) -> Array:
        if not self._input or self._input[0] != scene:
            damaged = self._document.replay(scene.data, scene.damage)
            self._input = scene, np.where(damaged.missing, np.nan, damaged.values)
        return self._input[1]

    def _lay_out(self) -> None:
        columns = QSplitter()
        columns.addWidget(self.grid)
        columns.addWidget(self.overlay)
        columns.setStretchFactor(0, 1)
        columns.setSizes([940, 320])
        foot = row(None, (self.note, 1), self.figure_button, self.table_button)
        column(self, self.notices, (columns, 1), foot, margins=None)


def _score_text(trial: Trial) -> str:
    if not (scores := trial.scores):
        return ""
    return headline(trial.scene.data.kind, scores.psnr, scores.rrse, 2) + " held out" * scores.held_out
