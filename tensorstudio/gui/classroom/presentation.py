"""For a projector: the whole screen, large type, thick lines, and no controls but the timeline."""

from PyQt6.QtCore import QObject, Qt
from PyQt6.QtGui import QAction, QFont
from PyQt6.QtWidgets import QApplication, QMainWindow, QToolBar, QWidget

from tensorstudio.gui.classroom.timeline import Timeline
from tensorstudio.gui.panels.columns import Columns
from tensorstudio.gui.state.runner import Runner
from tensorstudio.gui.widgets.actions import action

_TYPE_SCALE = 1.5
_PLOTS_SHARE = 0.31  # Of the width. Both are set by eye, for 1280×720.


class Presentation(QObject):
    """Changes the window over and back. `present` is the switch, and `texts` get the large type."""

    def __init__(
        self,
        window: QMainWindow,
        columns: Columns,
        runner: Runner,
        timeline: Timeline,
        present: QAction,
        texts: list[QWidget],
    ) -> None:
        super().__init__(window)
        self._window, self._columns = window, columns
        self._texts = [*texts, timeline, columns.notices, columns.plots.inference.note]
        self._before = columns.saveState(), window.windowState()
        self.leave_action = action(self, "Leave", present.toggle, keys="Esc")
        leave = action(self, "Leave", present.toggle, "Stop presenting  (F5)", icon="mdi6.fullscreen-exit")
        self._leave_button = timeline.add_button(leave)
        self._leave_button.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonIconOnly)
        # Esc stops a run if there is one.
        runner.state_changed.connect(lambda: self.leave_action.setEnabled(not runner.active))
        self.leave_action.setEnabled(not runner.active)

    def set_on(self, on: bool) -> None:
        """Begin or stop presenting."""
        window, columns, bar = self._window, self._columns, self._window.menuBar()
        assert bar
        if on:
            self._before = columns.saveState(), window.windowState()
        for part in (bar, window.findChild(QToolBar, "toolbar"), columns.sidebar, window.statusBar()):
            assert part
            part.setVisible(not on)
        # A hidden menu bar's keys are dead, so the window takes them over.
        menus = filter(None, (title.menu() for title in bar.actions()))
        for each in (self.leave_action, *(each for menu in menus for each in menu.actions())):
            (window.addAction if on else window.removeAction)(each)
        font = QFont(QApplication.font())
        font.setPointSizeF(font.pointSizeF() * (_TYPE_SCALE if on else 1))
        for part in self._texts:
            part.setFont(font)
        self._leave_button.setVisible(on)
        window.setWindowState(Qt.WindowState.WindowFullScreen if on else self._before[1])
        if on:
            plots = round(_PLOTS_SHARE * window.screen().size().width())  # type: ignore[union-attr]
            columns.setSizes([0, columns.width() - plots, plots])
        else:
            columns.restoreState(self._before[0])
