"""What the inspector's pages share."""

from collections.abc import Callable
from typing import Any

from PyQt6.QtCore import pyqtSignal
from PyQt6.QtWidgets import QWidget

from tensorstudio.data.result import Result
from tensorstudio.gui.plots.plot import Plot
from tensorstudio.gui.state.shown import ShownRun
from tensorstudio.gui.state.tasks import Queue, Tasks, cancellation
from tensorstudio.gui.viewer.viewer import Viewer
from tensorstudio.gui.widgets.layout import row
from tensorstudio.methods.run import Run
from tensorstudio.methods.solver import Solver
from tensorstudio.methods.table import Ability
from tensorstudio.project.keeping import run_again
from tensorstudio.teaching.history import Frame, History

BUSY_DELAY = 250  # Milliseconds between redraws while the solver works, so that they take little from it.
Question = Callable[[Solver[Any], Callable[[], bool]], Any]  # The second argument says whether to give up.


class Page(QWidget):
    """A row of views. `refresh` is called only while the page is on show and lacks nothing."""

    needs = Ability.FACTORS  # The page is offered for methods that have this.
    found = pyqtSignal()

    def __init__(self, shown: ShownRun) -> None:
        super().__init__()
        self.shown = shown
        self.presenting = False
        self.row = row(self, margins=(0, 2, 0, 0), spacing=6)

    @staticmethod
    def lack(shown: ShownRun) -> str:
        """Say what to do before there is anything to show."""
        return "" if shown.frame else "Press Update to make the first update, or Run to go to the end."

    @property
    def now(self) -> tuple[History, Frame]:
        """The history, and the frame on show."""
        assert self.shown.history and self.shown.frame
        return self.shown.history, self.shown.frame

    def refresh(self) -> None:
        """Draw the moment on show."""
        raise NotImplementedError

    def leave(self) -> None:
        """Take back whatever the page has put on the viewer, and abandon its work."""

    def set_presenting(self, presenting: bool) -> None:
        """Use large type and thick lines, or stop."""
        if presenting != self.presenting:
            self.presenting = presenting
            for plot in self.findChildren(Plot):
                plot.set_presenting(presenting)

    def add_plot(self, title: str, x_label: str, y_label: str, tip: str, stretch: int = 1) -> Plot:
        """Add a plot at the end of the row."""
        plot = Plot(title, x_label, y_label, tip)
        plot.setMinimumSize(60, 80)
        plot.set_presenting(self.presenting)
        self.row.addWidget(plot, stretch)
        return plot


class ResultPage(Page):
    """A page about the end of a run, which may draw on the viewer."""

    def __init__(self, shown: ShownRun, tasks: Tasks, viewer: Viewer) -> None:
        super().__init__(shown)
        self.result: Result | None = None
        self._run: Run | None = None
        self.viewer, self.questions = viewer, Queue(tasks)

    @staticmethod
    def lack(shown: ShownRun) -> str:
        return "" if shown.trial else "This can be seen once a run on the whole data has ended."

    def refresh(self) -> None:
        if self.result is not self.shown.result:
            self.leave()
            self.result, self._run = self.shown.result, self.shown.run
            self.shown.go_live()  # What is asked belongs to the end of the run.
            self.begin()

    def begin(self) -> None:
        """Start on another result."""
        raise NotImplementedError

    def leave(self) -> None:
        self.questions.cancel()
        self.result = self._run = None
        self.viewer.show_map("", None)

    def ask(self, question: Question, answered: Callable[[Any], None], label: str) -> None:
        """Put a question once the one under way is over. An earlier run's solver is made again first."""
        if not ((trial := self.shown.trial) and trial.result is self.result):
            return

        def work() -> tuple[Run, Any]:
            cancelled, kept = cancellation(), self._run  # A change of result cancels this task first.
            run = kept or run_again(trial, cancelled)
            return run, None if cancelled() else question(run.solver, cancelled)

        def finish(found: tuple[Run, Any]) -> None:
            if self.result is self.shown.result:
                self._run = found[0]
                answered(found[1])
                self.found.emit()

        self.questions.start_next(work, finish, label)
