"""The bar under the viewer: step, play slowly, rewind, and the switches that a class needs."""

from PyQt6.QtCore import QSignalBlocker, QSize, Qt
from PyQt6.QtGui import QAction
from PyQt6.QtWidgets import QCheckBox, QSlider, QToolButton, QWidget

from tensorstudio.gui.classroom.stepping import SPEEDS, Stepping
from tensorstudio.gui.state.document import Document
from tensorstudio.gui.state.shown import ShownRun, describe
from tensorstudio.gui.widgets.actions import action, choice_menu, label, tool_button
from tensorstudio.gui.widgets.layout import row
from tensorstudio.methods.table import Ability


class Timeline(QWidget):
    """Its slider rewinds the run on show."""

    def __init__(
        self, document: Document, shown: ShownRun, stepping: Stepping, run: QAction, reveal: QAction
    ):
        super().__init__()
        self._document, self._shown = document, shown
        self._row = row(self, margins=(8, 0, 8, 0), spacing=4)
        self.run_button = self.add_button(run)
        self._go_on = stepping.controls.continuing.action
        self._continue_button = self.add_button(self._go_on)
        self._go_on.enabledChanged.connect(self._offer_continue)
        self.add_button(stepping.back_action).setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonIconOnly)
        self.add_button(stepping.update_action)
        tip = "Go to the end of the next iteration"
        self.add_button(
            action(self, "Iteration", lambda: stepping.forward("iteration"), icon="mdi6.skip-next", tip=tip)
        )
        play = self._play_button = self.add_button(stepping.play_action)
        play.setMenu(choice_menu(self, "", SPEEDS, stepping.speed, stepping.set_speed))
        play.setPopupMode(QToolButton.ToolButtonPopupMode.MenuButtonPopup)
        self.slider = QSlider(Qt.Orientation.Horizontal)
        self.slider.setAccessibleName("Timeline")
        self.slider.setToolTip("Rewind the picture, the factors and the plots together")
        self.slider.valueChanged.connect(shown.seek)
        self.position = label()
        self.position.setContentsMargins(4, 0, 8, 0)
        self.ard = QCheckBox("ARD")
        self.ard.setToolTip(
            "Infer each component's relevance, and drop the idle ones. It applies from the next run."
        )
        self.ard.toggled.connect(lambda on: document.change_settings(ard=on))
        for widget in (self.slider, self.position, self.ard):
            self._row.addWidget(widget, widget is self.slider)
        self.reveal_button = self.add_button(reveal)
        shown.moved.connect(self._follow_shown)
        document.recipe_changed.connect(self._follow_document)
        document.scene_changed.connect(self._follow_document)
        document.truth_hidden_changed.connect(self._follow_document)
        self._follow_shown()
        self._follow_document()
        self.set_presenting(False)

    def add_button(self, each: QAction) -> QToolButton:
        """Add a button for an action at the end of the bar."""
        button = tool_button(each, flat=False)
        button.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        self._row.addWidget(button)
        return button

    def set_presenting(self, presenting: bool) -> None:
        """Run joins the bar, since the sidebar is hidden; the large type leaves less room for words."""
        style = Qt.ToolButtonStyle
        self.run_button.setVisible(presenting)
        self._offer_continue()
        # Room for a growing number, or the slider would change length under the mouse.
        self.position.setMinimumWidth(self.fontMetrics().horizontalAdvance("iteration 000") + 12)
        self._play_button.setToolButtonStyle(
            style.ToolButtonIconOnly if presenting else style.ToolButtonTextBesideIcon
        )
        for button in self.findChildren(QToolButton):
            button.setIconSize(QSize(1, 1) * self.fontMetrics().height())

    def _offer_continue(self) -> None:
        self._continue_button.setVisible(self._go_on.isEnabled() and not self.run_button.isHidden())

    def _follow_shown(self) -> None:
        shown, frame = self._shown, self._shown.frame
        with QSignalBlocker(self.slider):
            self.slider.setMaximum(max(len(shown.frames) - 1, 0))
            self.slider.setValue(shown.place)
        self.slider.setEnabled(len(shown.frames) > 1)
        text = describe(frame.report).removeprefix("within ") if frame else "not begun"
        self.position.setText("run again to rewind" if shown.forgotten else text)

    def _follow_document(self) -> None:
        document = self._document
        self.ard.setVisible(document.method.can(Ability.FACTORS))
        with QSignalBlocker(self.ard):
            self.ard.setChecked(document.recipe.settings.get("ard", True))
        self.reveal_button.setVisible(self._document.truth_hidden)
