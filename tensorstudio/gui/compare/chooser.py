"""The pop-up in which the methods to compare are ticked."""

import html

from PyQt6.QtCore import QPoint, Qt, pyqtSignal
from PyQt6.QtWidgets import QCheckBox, QFrame, QGridLayout, QPushButton, QWidget

from tensorstudio.data.damage import Damaged
from tensorstudio.errors import InputError
from tensorstudio.gui.panels.progress import duration
from tensorstudio.gui.state.document import Document
from tensorstudio.gui.state.tasks import Tasks
from tensorstudio.gui.widgets.actions import label, tipped
from tensorstudio.methods.problem import Problem
from tensorstudio.methods.run import check_able
from tensorstudio.methods.solver import Watch
from tensorstudio.methods.table import METHODS, Ability
from tensorstudio.project.work import Recipe

_CLEAN = "Each runs in turn on the present damage, and is scored against the original."
_HELD_OUT = (
    "There is no clean data, so each runs twice: the second time with some known values held out to score it."
)


class Chooser(QFrame):
    """Forecasts each method's time. At first the Bayesian methods that can fill gaps are ticked."""

    chosen = pyqtSignal(list)  # The methods' names.

    def __init__(self, document: Document, tasks: Tasks, parent: QWidget) -> None:
        super().__init__(parent, Qt.WindowType.Popup)
        self._document, self._tasks = document, tasks
        self._wanted = {name for name, method in METHODS.items() if method.can(Ability.FILL | Ability.STD)}
        self.setStyleSheet("Chooser { border: 1px solid palette(mid); }")
        self.boxes = {name: QCheckBox(method.title) for name, method in METHODS.items()}
        self._times = {name: label(faint=True) for name in METHODS}
        self._about = label(wrap=True, faint=True)
        self.start_button = tipped(QPushButton("Compare"), "Run the ticked methods")
        self.start_button.setAutoDefault(True)
        self.start_button.clicked.connect(self._start)
        grid = QGridLayout(self)
        grid.addWidget(self._about, 0, 0, 1, 2)
        for place, (name, box) in enumerate(self.boxes.items(), 1):
            box.clicked.connect(
                lambda on, name=name: (self._wanted.add if on else self._wanted.discard)(name)
            )
            box.toggled.connect(lambda: self.start_button.setEnabled(bool(self._ticked())))
            grid.addWidget(box, place, 0)
            grid.addWidget(self._times[name], place, 1, Qt.AlignmentFlag.AlignRight)
        grid.addWidget(self.start_button, len(self.boxes) + 1, 0, 1, 2)
        self.setFixedWidth(22 * self.fontMetrics().height())

    def pop_up(self, button: QWidget, viewer: QWidget) -> None:
        """Open above the button or, if that is out of sight, over the pictures."""
        document = self._document
        damaged, recipe = document.damaged, document.recipe
        self._about.setText(_CLEAN if document.scene.clean else _HELD_OUT)
        self._show_forecasts({})
        self._tasks.start(lambda: _forecasts(damaged, recipe), self._show_forecasts)
        self.adjustSize()
        if button.isVisible():
            self.move(button.mapToGlobal(QPoint(button.width() - self.width(), -self.height() - 2)))
        else:
            self.move(viewer.mapToGlobal(viewer.rect().center() - self.rect().center()))
        self.show()
        self.start_button.setFocus()

    def _show_forecasts(self, forecasts: dict[str, float | str]) -> None:
        runs = 1 if self._document.scene.clean else 2
        for name, box in self.boxes.items():
            forecast = forecasts.get(name)
            refused = isinstance(forecast, str)
            box.setEnabled(not refused)
            box.setChecked(name in self._wanted and not refused)
            box.setToolTip(f"<p>{html.escape(str(forecast) if refused else METHODS[name].suits)}</p>")
            time = f"about {duration(runs * forecast)}" if isinstance(forecast, float) else ""
            self._times[name].setText("cannot do this job" if refused else time)

    def _ticked(self) -> list[str]:
        return [name for name, box in self.boxes.items() if box.isChecked()]

    def _start(self) -> None:
        self.hide()
        self.chosen.emit(self._ticked())


def _forecasts(damaged: Damaged, present: Recipe) -> dict[str, float | str]:
    """Return the seconds that each method would take, or why it refuses."""
    problem = Problem.pose(damaged.data, ~damaged.missing, present.denoise, present.seed)
    forecasts: dict[str, float | str] = {}
    for name, method in METHODS.items():
        try:
            check_able(method, problem)
            settings = method.solver.settings_type.build(name, present.with_method(name).settings)
            forecasts[name] = float(method.solver(problem, settings, Watch()).cost().seconds)
        except InputError as error:
            forecasts[name] = str(error)
    return forecasts
