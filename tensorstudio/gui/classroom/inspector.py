"""The tabs under the timeline. Only the one on show is built and kept up to date."""

from typing import Any

from PyQt6.QtCore import QEvent, Qt, QTimer, pyqtSignal
from PyQt6.QtGui import QHideEvent, QShowEvent
from PyQt6.QtWidgets import QStackedWidget, QTabBar, QVBoxLayout, QWidget

from tensorstudio.gui.classroom.pages.bound import BoundPage
from tensorstudio.gui.classroom.pages.components import ComponentsPage
from tensorstudio.gui.classroom.pages.errors import ErrorsPage
from tensorstudio.gui.classroom.pages.factors import FactorsPage
from tensorstudio.gui.classroom.pages.page import Page
from tensorstudio.gui.classroom.pages.patches import PatchesPage
from tensorstudio.gui.classroom.pages.uncertainty import UncertaintyPage
from tensorstudio.gui.classroom.pages.update import UpdatePage
from tensorstudio.gui.state.shown import Playhead
from tensorstudio.gui.studio import Studio
from tensorstudio.gui.widgets.actions import label
from tensorstudio.gui.widgets.theme import is_theme_change

PAGES: dict[str, type[Page]] = {
    "update": UpdatePage,
    "bound": BoundPage,
    "errors": ErrorsPage,
    "factors": FactorsPage,
    "components": ComponentsPage,
    "patches": PatchesPage,
    "uncertainty": UncertaintyPage,
}
_NAMES = [*PAGES, "runs"]
_BUSY_DELAY = 250  # Milliseconds between redraws while the solver works, so that they take little from it.
_HEIGHTS = {False: 13.5, True: 10.5}  # In lines of text, at the desk and on a projector.


class Inspector(QWidget):
    found = pyqtSignal()  # A page has finished working something out.

    def __init__(self, studio: Studio, playhead: Playhead) -> None:
        super().__init__()
        self._studio, self._playhead = studio, playhead
        self.pages: dict[str, Any] = {}
        self._page: Page | None = None
        self._runs: QWidget | None = None
        self.presenting = False
        self.tabs, self.stack = QTabBar(), QStackedWidget()
        self.tabs.setExpanding(False)
        self.tabs.setAccessibleName("Look inside")
        for name in _NAMES:
            tip = PAGES[name].__doc__ if name in PAGES else "Every finished run, to show again or compare."
            self.tabs.setTabToolTip(self.tabs.addTab(name.capitalize()), tip)
        self.hint = label(wrap=True, faint=True)
        self.hint.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.stack.addWidget(self.hint)
        self.stack.setMinimumWidth(300)
        column = QVBoxLayout(self)
        column.setContentsMargins(8, 0, 8, 0)
        column.setSpacing(2)
        column.addWidget(self.tabs)
        column.addWidget(self.stack, 1)
        self._timer = QTimer(self)
        self._timer.setSingleShot(True)
        self._timer.timeout.connect(self.refresh)
        self.tabs.currentChanged.connect(self._schedule)
        display = studio.display
        for signal in (playhead.changed, display.truth_hidden_changed, studio.document.recipe_changed):
            signal.connect(self._schedule)
        self.set_presenting(False)

    def page(self, name: str) -> Any:
        if name not in self.pages:
            self.pages[name] = page = PAGES[name](self._studio, self._playhead)
            page.found.connect(self.found)
            self.stack.addWidget(page)
        return self.pages[name]

    def show_page(self, name: str) -> None:
        self._offer_tabs()
        if self.tabs.isTabVisible(_NAMES.index(name)):
            self.tabs.setCurrentIndex(_NAMES.index(name))
        self.refresh()

    def add_runs(self, runs: QWidget) -> None:
        self._runs = runs
        self.stack.addWidget(runs)
        self._schedule()

    def set_presenting(self, presenting: bool) -> None:
        self.presenting = presenting
        self.setFixedHeight(round(_HEIGHTS[presenting] * self.fontMetrics().lineSpacing()) + 30)
        self._schedule()

    def refresh(self) -> None:
        self._timer.stop()
        if not self.isVisible():
            return
        self._offer_tabs()
        name = _NAMES[self.tabs.currentIndex()]
        lack = PAGES[name].lack(self._studio, self._playhead) if name in PAGES else ""
        page = self.page(name) if name in PAGES and not lack else None
        if page is not self._page:
            self.leave()
            self._page = page
        self.hint.setText(lack)
        self.stack.setCurrentWidget(self.hint if lack else page or self._runs)
        if page:
            page.set_presenting(self.presenting)
            page.refresh()

    def leave(self) -> None:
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
        method = self._studio.display.method
        offered = [name not in PAGES or PAGES[name].suits(method) for name in _NAMES]
        moved = not offered[self.tabs.currentIndex()]
        for place, visible in enumerate(offered):
            if self.tabs.isTabVisible(place) != visible:
                self.tabs.setTabVisible(place, visible)
        if moved:
            self.tabs.setCurrentIndex(offered.index(True))

    def _schedule(self) -> None:
        delay = _BUSY_DELAY if self._studio.runner.working and not self._playhead.rewound else 0
        if self.isVisible() and not (self._timer.isActive() and delay):
            self._timer.start(delay)
