"""The pop-up in which the methods to compare are ticked."""

import html
from dataclasses import replace
from typing import NamedTuple

from PyQt6.QtCore import QPoint, Qt, pyqtSignal
from PyQt6.QtWidgets import QCheckBox, QFrame, QGridLayout, QLabel, QPushButton, QWidget

from tensorstudio.data.damage import Damaged
from tensorstudio.errors import InputError
from tensorstudio.gui.panels.progress import duration
from tensorstudio.gui.state.document import Document
from tensorstudio.gui.state.tasks import Tasks
from tensorstudio.gui.widgets.actions import label, tipped
from tensorstudio.gui.widgets.layout import column, row
from tensorstudio.methods.problem import Problem
from tensorstudio.methods.run import check_able
from tensorstudio.methods.solver import Watch
from tensorstudio.methods.table import LOADED, METHODS, Ability, Method
from tensorstudio.project.work import Recipe

_CLEAN = "Each runs in turn on the present damage, and is scored against the original."
_HELD_OUT = (
    "There is no clean data, so each runs twice: the second time with some known values held out to score it."
)


class Candidate(NamedTuple):
    """A method in one of its variants."""

    method: Method
    settings: dict[str, bool]  # Those that make it that variant.

    def recipe(self, present: Recipe) -> Recipe:
        """Return the present recipe if that is of this very variant, and otherwise one with the defaults."""
        variant = self.method.variant
        same = present.method == self.method.name and variant(present.settings) == variant(self.settings)
        return present if same else replace(present, method=self.method.name, settings=self.settings)


class Chooser(QFrame):
    """Forecasts each method's time. At first the user's are ticked, and the Bayesian ones that fill gaps."""

    chosen = pyqtSignal(list)  # The Recipes.
    study_wanted = pyqtSignal(list)  # Likewise.

    def __init__(self, document: Document, tasks: Tasks, parent: QWidget) -> None:
        super().__init__(parent, Qt.WindowType.Popup)
        self._document, self._tasks = document, tasks
        self._candidates: dict[str, Candidate] = {}
        self._wanted: dict[str, bool] = {}
        self._times: dict[str, QLabel] = {}
        self.boxes: dict[str, QCheckBox] = {}
        self.setStyleSheet("Chooser { border: 1px solid palette(mid); }")
        self._about, self._grid = label(wrap=True, faint=True), QGridLayout()
        self.start_button = tipped(QPushButton("Compare"), "Run the ticked methods")
        self.start_button.setAutoDefault(True)
        self.start_button.clicked.connect(lambda: self.chosen.emit(self._taken()))
        tip = "Run them over several amounts of damage and seeds, for a paper's tables and figures"
        self.study_button = tipped(QPushButton("Paper's table…"), tip)
        self.study_button.clicked.connect(lambda: self.study_wanted.emit(self._taken()))
        buttons = row(None, (self.study_button, 1), (self.start_button, 1))
        column(self, self._about, self._grid, buttons, margins=None)
        self.setFixedWidth(22 * self.fontMetrics().height())

    def pop_up(self, button: QWidget, viewer: QWidget) -> None:
        """Open above the button or, if that is out of sight, over the pictures."""
        document = self._document
        self._list_methods()
        damaged, recipe, candidates = document.damaged, document.recipe, dict(self._candidates)
        self._about.setText(_CLEAN if document.scene.clean else _HELD_OUT)
        self._show_forecasts({})
        self._tasks.start(lambda: _forecasts(damaged, recipe, candidates), self._show_forecasts)
        self.adjustSize()
        if button.isVisible():
            self.move(button.mapToGlobal(QPoint(button.width() - self.width(), -self.height() - 2)))
        else:
            self.move(viewer.mapToGlobal(viewer.rect().center() - self.rect().center()))
        self.show()
        self.start_button.setFocus()

    def _list_methods(self) -> None:
        for name, method in (METHODS | LOADED).items():
            self._add(
                name, Candidate(method, {}), method.is_outside or method.can(Ability.FILL | Ability.STD)
            )
            if method.variant({}):
                self._add(f"{name} published", Candidate(method, {"published": True}), False)

    def _add(self, key: str, candidate: Candidate, wanted: bool) -> None:
        self._candidates[key] = candidate
        if key not in self.boxes:
            self.boxes[key] = box = QCheckBox(candidate.method.caption(candidate.settings))
            self._wanted[key], self._times[key] = wanted, label(faint=True)
            box.clicked.connect(lambda on: self._wanted.update({key: on}))
            box.toggled.connect(self._follow_ticks)
            self._grid.addWidget(box, len(self.boxes), 0)
            self._grid.addWidget(self._times[key], len(self.boxes), 1, Qt.AlignmentFlag.AlignRight)

    def _follow_ticks(self) -> None:
        for button in (self.start_button, self.study_button):
            button.setEnabled(any(box.isChecked() for box in self.boxes.values()))

    def _show_forecasts(self, forecasts: dict[str, float | str]) -> None:
        runs = 1 if self._document.scene.clean else 2
        for key, box in self.boxes.items():
            forecast = forecasts.get(key)
            refused = isinstance(forecast, str)
            box.setEnabled(not refused)
            box.setChecked(self._wanted[key] and not refused)
            tip = str(forecast) if refused else self._candidates[key].method.suits
            box.setToolTip(f"<p>{html.escape(tip)}</p>")
            time = f"about {duration(runs * forecast)}" if isinstance(forecast, float) else ""
            self._times[key].setText("cannot do this job" if refused else time)

    def _taken(self) -> list[Recipe]:
        self.hide()
        ticked = (self._candidates[key] for key, box in self.boxes.items() if box.isChecked())
        return [each.recipe(self._document.recipe) for each in ticked]


def _forecasts(damaged: Damaged, present: Recipe, candidates: dict[str, Candidate]) -> dict[str, float | str]:
    """Return the seconds that each of our methods would take, or why it refuses."""
    problem = Problem.pose(damaged.data, ~damaged.missing, present.denoise, present.seed)
    forecasts: dict[str, float | str] = {}
    for key, candidate in candidates.items():
        if not (method := candidate.method).is_outside:
            try:
                check_able(method, problem)
                settings = method.solver.settings_type.build(method.name, candidate.recipe(present).settings)
                forecasts[key] = float(method.solver(problem, settings, Watch()).cost().seconds)
            except InputError as error:
                forecasts[key] = str(error)
    return forecasts
