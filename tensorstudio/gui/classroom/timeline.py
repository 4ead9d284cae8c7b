"""The bar under the viewer: step, play slowly, rewind, and the switches that a class needs."""

from PyQt6.QtCore import QSignalBlocker, QSize, Qt
from PyQt6.QtGui import QAction, QActionGroup
from PyQt6.QtWidgets import QCheckBox, QHBoxLayout, QMenu, QSlider, QToolButton, QWidget

from tensorstudio.gui.classroom.stepping import SPEEDS, Stepping
from tensorstudio.gui.panels.run_controls import RunControls
from tensorstudio.gui.state.shown import Playhead, describe
from tensorstudio.gui.studio import Studio
from tensorstudio.gui.widgets.actions import action, label, tool_button
from tensorstudio.methods.table import Ability, find_method


class Timeline(QWidget):
    def __init__(
        self, studio: Studio, controls: RunControls, stepping: Stepping, playhead: Playhead, reveal: QAction
    ) -> None:
        super().__init__()
        self._studio, self._playhead, self._stepping = studio, playhead, stepping
        self._row = QHBoxLayout(self)
        self._row.setContentsMargins(8, 0, 8, 0)
        self._row.setSpacing(4)
        self.run_button = self.add_button(controls.run_action)
        self.add_button(stepping.back_action).setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonIconOnly)
        self.add_button(stepping.update_action)
        tip = "Go to the end of the next iteration"
        self.add_button(
            action(self, "Iteration", lambda: stepping.forward("iteration"), icon="mdi6.skip-next", tip=tip)
        )
        play = self._play_button = self.add_button(stepping.play_action)
        play.setMenu(self._speed_menu())
        play.setPopupMode(QToolButton.ToolButtonPopupMode.MenuButtonPopup)
        self.slider = QSlider(Qt.Orientation.Horizontal)
        self.slider.setAccessibleName("Timeline")
        self.slider.setToolTip("Rewind the picture, the factors and the plots together")
        self.slider.valueChanged.connect(playhead.seek)
        self.position = label()
        self.position.setContentsMargins(4, 0, 8, 0)
        self.ard = QCheckBox("ARD")
        self.ard.setToolTip(
            "Infer each component's relevance, and drop the idle ones. It applies from the next run."
        )
        self.ard.toggled.connect(self._set_ard)
        for widget in (self.slider, self.position, self.ard):
            self._row.addWidget(widget, widget is self.slider)
        self.reveal_button = self.add_button(reveal)
        playhead.changed.connect(self._follow_playhead)
        studio.document.recipe_changed.connect(self._follow_document)
        studio.document.scene_changed.connect(self._follow_document)
        studio.display.truth_hidden_changed.connect(self._follow_document)
        self._follow_playhead()
        self._follow_document()
        self.set_presenting(False)

    def add_button(self, shown: QAction) -> QToolButton:
        button = tool_button(shown, flat=False)
        button.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        self._row.addWidget(button)
        return button

    def set_presenting(self, presenting: bool) -> None:
        """Run joins the bar, since the sidebar is hidden; the large type leaves less room for words."""
        style = Qt.ToolButtonStyle
        self.run_button.setVisible(presenting)
        # Room for a growing number, or the slider would change length under the mouse.
        self.position.setMinimumWidth(self.fontMetrics().horizontalAdvance("iteration 000") + 12)
        self._play_button.setToolButtonStyle(
            style.ToolButtonIconOnly if presenting else style.ToolButtonTextBesideIcon
        )
        for button in self.findChildren(QToolButton):
            button.setIconSize(QSize(1, 1) * self.fontMetrics().height())

    def _speed_menu(self) -> QMenu:
        menu, group = QMenu(self), QActionGroup(self)
        for speed in SPEEDS:
            entry = action(group, speed, checkable=True)
            entry.setChecked(speed == self._stepping.speed)
            entry.triggered.connect(lambda _, speed=speed: self._stepping.set_speed(speed))
            menu.addAction(group.addAction(entry))
        return menu

    def _follow_playhead(self) -> None:
        playhead, frame = self._playhead, self._playhead.frame
        with QSignalBlocker(self.slider):
            self.slider.setMaximum(max(len(playhead.frames) - 1, 0))
            self.slider.setValue(playhead.place)
        self.slider.setEnabled(len(playhead.frames) > 1)
        text = describe(frame.report).removeprefix("within ") if frame else "not begun"
        self.position.setText("run again to rewind" if playhead.forgotten else text)

    def _follow_document(self) -> None:
        document = self._studio.document
        self.ard.setVisible(
            find_method(document.recipe.method, document.scene.data.kind).can(Ability.FACTORS)
        )
        with QSignalBlocker(self.ard):
            self.ard.setChecked(document.recipe.settings.get("ard", True))
        self.reveal_button.setVisible(self._studio.display.truth_hidden)

    def _set_ard(self, on: bool) -> None:
        document = self._studio.document
        document.change_recipe(settings={**document.recipe.settings, "ard": on})
