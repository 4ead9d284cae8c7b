"""Down the left side: the tabs Restore and Inspect, over the run controls."""

from PyQt6.QtCore import Qt
from PyQt6.QtWidgets import QFrame, QScrollArea, QTabBar, QWidget

from tensorstudio.gui.panels.damage_section import DamageSection
from tensorstudio.gui.panels.method_section import MethodSection
from tensorstudio.gui.panels.summary import Summary
from tensorstudio.gui.state.document import Document
from tensorstudio.gui.state.shown import ShownRun
from tensorstudio.gui.widgets.actions import action
from tensorstudio.gui.widgets.fold import Fold
from tensorstudio.gui.widgets.layout import column


class Sidebar(QWidget):
    """The tabs scroll; the `controls` under them stay in sight."""

    def __init__(self, document: Document, shown: ShownRun, inspection: QWidget, *controls: QWidget) -> None:
        super().__init__()
        self._document, self._damaged = document, False
        self.damage, self.method = DamageSection(document), MethodSection(document)
        self.summary = Summary(document, shown)
        tip = "Spoil clean data on purpose, to see how well a method brings it back"
        self.damage_fold = Fold("Add damage, as a test", tip, self.damage)
        self.method_fold = Fold("", "Choose another method", self.method.methods)
        restore, inspect = QWidget(), QWidget()
        parts = self.damage_fold, self.damage, self.method_fold, (self.method, 1), self.summary
        column(restore, *parts, margins=(10, 6, 8, 0), spacing=4)
        column(inspect, inspection, margins=(6, 0, 4, 0))
        self._pages = _scrolling(restore), _scrolling(inspect)
        tip = "Regions, rulers, overlays, montages and the header"
        self.inspect_action = action(self, "Inspect", self._show_page, tip, "F3", checkable=True)
        self.tabs = self._make_tabs()
        column(self, self.tabs, *((page, 1) for page in self._pages), *controls, spacing=0)
        # As wide as either page, the first with its scroll bar, so that a change of tab moves nothing.
        self.setMinimumWidth(max(restore.minimumSizeHint().width() + 16, inspect.minimumSizeHint().width()))
        self._show_page(False)
        document.opened.connect(self._suit_the_work)
        document.scene_changed.connect(self._follow_damage)
        document.recipe_changed.connect(self._name_method)
        self._suit_the_work()

    def ask_for_noise_level(self) -> None:
        """Put the keyboard in the field for σ, and bring that into sight."""
        self.inspect_action.setChecked(False)
        field = self.method.forms[0].editors["noise_sigma"]
        field.setFocus()
        self._pages[0].ensureWidgetVisible(field)

    def _make_tabs(self) -> QTabBar:
        tabs = QTabBar()
        tabs.setDocumentMode(True)
        tabs.setUsesScrollButtons(False)
        tabs.setTabToolTip(tabs.addTab("Restore"), "The method and its settings")
        tabs.setTabToolTip(tabs.addTab("Inspect"), self.inspect_action.toolTip())
        tabs.currentChanged.connect(lambda number: self.inspect_action.setChecked(bool(number)))
        return tabs

    def _show_page(self, inspecting: bool) -> None:
        self._pages[not inspecting].hide()
        self._pages[inspecting].show()
        self.tabs.setCurrentIndex(inspecting)

    def _suit_the_work(self) -> None:
        scene = self._document.scene
        self._damaged = scene.clean or bool(scene.random_damage)
        self.damage_fold.setChecked(self._damaged)
        self.method_fold.setChecked(self._damaged or scene.data.kind == "tensor")
        self.inspect_action.setChecked(scene.data.kind == "volume" and not (self._damaged or scene.damage))
        self._name_method()

    def _follow_damage(self) -> None:
        """Unfold as an experiment begins. To fold at its end would take a control from under the pointer."""
        scene, before = self._document.scene, self._damaged
        self._damaged = scene.clean or bool(scene.random_damage)
        if self._damaged and not before:
            self.damage_fold.setChecked(True)
            self.method_fold.setChecked(True)

    def _name_method(self) -> None:
        self.method_fold.setText(f"Method: {self._document.method.title}".replace("&", "&&"))


def _scrolling(page: QWidget) -> QScrollArea:
    scroller = QScrollArea()
    scroller.setWidget(page)
    scroller.setWidgetResizable(True)
    scroller.setFrameShape(QFrame.Shape.NoFrame)
    scroller.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    scroller.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
    return scroller
