"""What the inspector's pages share."""

from PyQt6.QtCore import pyqtSignal
from PyQt6.QtWidgets import QWidget

from tensorstudio.gui.plots.plot import Plot
from tensorstudio.gui.state.shown import ShownRun
from tensorstudio.gui.widgets.layout import row
from tensorstudio.methods.table import Ability
from tensorstudio.teaching.history import Frame, History

BUSY_DELAY = 250  # Milliseconds between redraws while the solver works, so that they take little from it.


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
