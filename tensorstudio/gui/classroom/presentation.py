"""For a projector: the whole screen, large type, thick lines, and no controls but the timeline."""

from __future__ import annotations

from typing import TYPE_CHECKING

from PyQt6.QtCore import QObject, Qt
from PyQt6.QtGui import QAction, QFont
from PyQt6.QtWidgets import QApplication, QWidget

from tensorstudio.gui.widgets.actions import action

if TYPE_CHECKING:
    from tensorstudio.gui.window import Window

_TYPE_SCALE = 1.5
_PLOTS_SHARE = 0.31  # Of the width.


class Presentation(QObject):
    def __init__(self, window: Window) -> None:
        super().__init__(window)
        self._window = window
        self._layout = window.columns.saveState()
        self._state = window.windowState()
        present = window.teaching.present_action
        self.leave_action = action(self, "Leave", present.toggle, keys="Esc")
        leave = action(
            self, "Leave", present.toggle, icon="mdi6.fullscreen-exit", tip="Stop presenting  (F5)"
        )
        self._leave_button = window.teaching.timeline.add_button(leave)
        self._leave_button.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonIconOnly)
        window.studio.runner.state_changed.connect(self._share_escape)
        self._share_escape()

    def set_on(self, on: bool) -> None:
        window, teaching = self._window, self._window.teaching
        inside = teaching.inside_action.isChecked()
        if on:
            self._layout, self._state = window.columns.saveState(), window.windowState()
        for part in (window.menuBar(), window.toolbar, window.sidebar, window.statusBar()):
            assert part
            part.setVisible(not on)
        if not inside:
            window.runs.setVisible(not on)
        # A hidden menu bar's keys are dead, so the window takes them over.
        for each in self._actions():
            (window.addAction if on else window.removeAction)(each)
        self._enlarge(on)
        teaching.timeline.setVisible(on or inside)
        self._leave_button.setVisible(on)
        window.setWindowState(Qt.WindowState.WindowFullScreen if on else self._state)
        if on:
            plots = round(_PLOTS_SHARE * window.screen().size().width())  # type: ignore[union-attr]
            window.columns.setSizes([0, window.columns.width() - plots, plots])
        else:
            window.columns.restoreState(self._layout)

    def _enlarge(self, on: bool) -> None:
        studio, font = self._window.studio, QFont(QApplication.font())
        font.setPointSizeF(font.pointSizeF() * (_TYPE_SCALE if on else 1))
        parts: list[QWidget] = [studio.notices, studio.plots.note]
        teaching = self._window.teaching
        for part in (*parts, teaching.timeline, teaching.inspector, teaching.tutor.card):
            part.setFont(font)
        for part in (studio.viewer, studio.plots, teaching.timeline, teaching.inspector):
            part.set_presenting(on)

    def _actions(self) -> list[QAction]:
        return [self.leave_action, *(each for menu in self._window.menus.values() for each in menu.actions())]

    def _share_escape(self) -> None:
        """Esc stops a run if there is one."""
        self.leave_action.setEnabled(not self._window.studio.runner.active)
