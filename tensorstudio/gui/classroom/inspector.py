"""The tabs under the timeline. Only the one on show is built and kept up to date."""

from typing import Any

from PyQt6.QtCore import QEvent, Qt, pyqtSignal
from PyQt6.QtGui import QHideEvent, QShowEvent
from PyQt6.QtWidgets import QStackedWidget, QTabBar, QWidget

from tensorstudio.gui.classroom.pages.bound import BoundPage
from tensorstudio.gui.classroom.pages.components import ComponentsPage
from tensorstudio.gui.classroom.pages.errors import ErrorsPage
from tensorstudio.gui.classroom.pages.factors import FactorsPage
from tensorstudio.gui.classroom.pages.loadings import LoadingsPage
from tensorstudio.gui.classroom.pages.page import BUSY_DELAY, Page
from tensorstudio.gui.classroom.pages.patches import PatchesPage
from tensorstudio.gui.classroom.pages.uncertainty import VIEWS, UncertaintyPage
from tensorstudio.gui.classroom.pages.update import UpdatePage
from tensorstudio.gui.state.document import Document
from tensorstudio.gui.state.runner import Runner
from tensorstudio.gui.state.shown import ShownRun
from tensorstudio.gui.state.tasks import Tasks
from tensorstudio.gui.viewer.viewer import Viewer
from tensorstudio.gui.widgets.actions import label, one_shot
from tensorstudio.gui.widgets.layout import column
from tensorstudio.gui.widgets.theme import is_theme_change

_HEIGHTS = {False: 13.5, True: 10.5}  # In lines of text, at the desk and on a projector.


class Inspector(QWidget):
    """Offers the pages that suit the method."""

    found = pyqtSignal()  # A page has finished working something out.

    def __init__(self, document: Document, shown: ShownRun, runner: Runner, tasks: Tasks, viewer: Viewer):
        super().__init__()
        self._shown, self._runner = shown, runner
        # Each page's class, and what it is made from besides the run on show.
        self._kinds: dict[str, tuple[Any, ...]] = {
            "update": (UpdatePage, tasks),
            "bound": (BoundPage,),
            "errors": (ErrorsPage, runner),
            "factors": (FactorsPage,),
            "loadings": (LoadingsPage, tasks),
            "components": (ComponentsPage,),
            "patches": (PatchesPage, tasks, viewer),
            "uncertainty": (UncertaintyPage, tasks, viewer),
        }
        self._names = [*self._kinds, "runs"]
        self.pages: dict[str, Any] = {}
        self._page: Page | None = None
        self._runs: QWidget | None = None
        self.presenting = False
        self.tabs, self.stack = QTabBar(), QStackedWidget()
        self.tabs.setExpanding(False)
        self.tabs.setAccessibleName("Look inside")
        for name, (kind, *_) in self._kinds.items():
            self.tabs.setTabToolTip(self.tabs.addTab(name.capitalize()), kind.__doc__)
        self.tabs.setTabToolTip(self.tabs.addTab("Runs"), "Every finished run, to show again or compare.")
        self.hint = label(wrap=True, faint=True)
        self.hint.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.stack.addWidget(self.hint)
        self.stack.setMinimumWidth(300)
        column(self, self.tabs, (self.stack, 1), margins=(8, 0, 8, 0), spacing=2)
        self._timer = one_shot(self, self.refresh)
        self.tabs.currentChanged.connect(self._schedule)
        for signal in (shown.moved, document.truth_hidden_changed, document.recipe_changed):
            signal.connect(self._schedule)
        self.set_presenting(False)

    def page(self, name: str) -> Any:
        """Return a page, making it if need be."""
        if name not in self.pages:
            kind, *parts = self._kinds[name]
            self.pages[name] = page = kind(self._shown, *parts)
            page.found.connect(self.found)
            self.stack.addWidget(page)
        return self.pages[name]

    def show_page(self, name: str) -> None:
        """Turn to a page, if the method has it, or to one of the views of the posterior."""
        if name in VIEWS:
            self.page("uncertainty").choose(name)
            name = "uncertainty"
        self._offer_tabs()
        if self.tabs.isTabVisible(self._names.index(name)):
            self.tabs.setCurrentIndex(self._names.index(name))
        self.refresh()

    def add_runs(self, runs: QWidget) -> None:
        """Take the table of runs in as the last tab."""
        self._runs = runs
        self.stack.addWidget(runs)
        self._schedule()

    def set_presenting(self, presenting: bool) -> None:
        """Use large type and thick lines, or stop."""
        self.presenting = presenting
        self.setFixedHeight(round(_HEIGHTS[presenting] * self.fontMetrics().lineSpacing()) + 30)
        self._schedule()

    def refresh(self) -> None:
        """Bring the page on show up to date now."""
        self._timer.stop()
        if not self.isVisible():
            return
        self._offer_tabs()
        name = self._names[self.tabs.currentIndex()]
        lack = self._kinds[name][0].lack(self._shown) if name in self._kinds else ""
        page = self.page(name) if name in self._kinds and not lack else None
        if page is not self._page:
            self.leave()
            self._page = page
        self.hint.setText(lack)
        self.stack.setCurrentWidget(self.hint if lack else page or self._runs)
        if page:
            page.set_presenting(self.presenting)
            page.refresh()

    def leave(self) -> None:
        """Have the page on show take back what it has put on the viewer."""
        page, self._page = self._page, None
        if page:
            page.leave()

    def showEvent(self, event: QShowEvent | None) -> None:
        self._schedule()

    def hideEvent(self, event: QHideEvent | None) -> None:
        if event and not event.spontaneous():
            self.leave()

    def changeEvent(self, event: QEvent | None) -> None:
        if is_theme_change(event):
            self._schedule()
        super().changeEvent(event)

    def _offer_tabs(self) -> None:
        method = self._shown.method
        offered = [name not in self._kinds or method.can(self._kinds[name][0].needs) for name in self._names]
        moved = not offered[self.tabs.currentIndex()]
        for place, visible in enumerate(offered):
            if self.tabs.isTabVisible(place) != visible:
                self.tabs.setTabVisible(place, visible)
        if moved:
            self.tabs.setCurrentIndex(offered.index(True))

    def _schedule(self) -> None:
        delay = BUSY_DELAY if self._runner.working and not self._shown.mark else 0
        if self.isVisible() and not (self._timer.isActive() and delay):
            self._timer.start(delay)
