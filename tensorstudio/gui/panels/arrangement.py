"""Shows the parts that the job in hand needs, and gives the rest of the room to the data."""

from PyQt6.QtCore import QObject
from PyQt6.QtGui import QAction

from tensorstudio.gui.panels.columns import Columns
from tensorstudio.gui.panels.toolbars import TopBar
from tensorstudio.gui.state.document import Document
from tensorstudio.gui.state.inference import Job
from tensorstudio.gui.state.layouts import WindowLayout, layout_of
from tensorstudio.gui.state.shown import ShownRun

_ROOM_FOR_TWO = 800  # Points of width for two pictures and the plots; set by eye.


class Arrangement(QObject):
    """Keeps the window in the `layout` that fits the work."""

    def __init__(self, document: Document, shown: ShownRun, columns: Columns, bar: TopBar) -> None:
        super().__init__(columns)
        self._document, self._shown, self._columns, self._bar = document, shown, columns, bar
        self._state: tuple[bool, ...] = ()
        self._laid_over: QAction | None = None  # A view that was chosen here, and not by the user.
        for signal in (document.scene_changed, document.trials_changed, shown.changed):
            signal.connect(self._follow)
        self._follow()

    @property
    def layout(self) -> WindowLayout:
        """The layout on screen."""
        return layout_of(self._document, self._shown)

    def _follow(self) -> None:
        experiment, job = self.layout is WindowLayout.EXPERIMENT, self._shown.job
        # Marks alone leave the picture as large as it was, so that it does not move under the brush.
        has_run = experiment or job is not None
        has_rows = experiment or bool(self._document.trials)
        if (state := (experiment, has_run, has_rows)) != self._state:
            if state[:2] != self._state[:2]:
                self._suit_view(None if experiment else job)
            self._state = state
            self._columns.viewer.set_input_alone(not has_run)
            self._columns.show_parts(plots=has_run, runs=has_rows)
            self._bar.show_views(has_run)

    def _suit_view(self, repair: Job | None) -> None:
        """Lay a repair's result over its picture, if side by side both would be tiny, and go back after."""
        viewer, beside = self._columns.viewer, self._columns.viewer.action("Side by side")
        if self._laid_over and self._laid_over.isChecked():
            beside.setChecked(True)
        self._laid_over = None
        narrow = self._columns.width() - self._columns.sidebar.width() < _ROOM_FOR_TWO
        if repair and narrow and repair.scene.data.kind != "volume" and beside.isChecked():
            self._laid_over = viewer.action("Wipe" if repair.recipe.denoise else "Result")
            self._laid_over.setChecked(True)
