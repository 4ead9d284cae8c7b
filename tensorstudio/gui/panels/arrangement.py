"""Shows the parts that the job in hand needs, and gives the rest of the room to the data."""

from PyQt6.QtCore import QObject

from tensorstudio.gui.panels.columns import Columns
from tensorstudio.gui.panels.toolbars import TopBar
from tensorstudio.gui.state.document import Document
from tensorstudio.gui.state.layouts import Layout, layout_of
from tensorstudio.gui.state.shown import ShownRun

_ROOM_FOR_TWO = 800  # Points of width for two pictures and the plots; set by eye.


class Arrangement(QObject):
    """Keeps the window in the `layout` that fits the work."""

    def __init__(self, document: Document, shown: ShownRun, columns: Columns, bar: TopBar) -> None:
        super().__init__(columns)
        self._document, self._shown, self._columns, self._bar = document, shown, columns, bar
        self._state: tuple[bool, ...] = ()
        for signal in (document.scene_changed, document.trials_changed, shown.changed):
            signal.connect(self._follow)
        self._follow()

    @property
    def layout(self) -> Layout:
        """The layout on screen."""
        return layout_of(self._document, self._shown)

    def _follow(self) -> None:
        experiment = self.layout is Layout.EXPERIMENT
        # Marks alone leave the picture as large as it was, so that it does not move under the brush.
        has_run = experiment or self._shown.job is not None
        has_rows = experiment or bool(self._document.trials)
        if (state := (has_run, has_rows)) != self._state:
            if has_run and not experiment and self._state and not self._state[0]:
                self._lay_over_if_narrow()
            self._state = state
            self._columns.viewer.set_input_alone(not has_run)
            self._columns.show_parts(plots=has_run, runs=has_rows)
            self._bar.show_views(has_run)

    def _lay_over_if_narrow(self) -> None:
        """Show a picture's first result over it, if beside it both would be thumbnails."""
        viewer = self._columns.viewer
        narrow = self._columns.width() - self._columns.sidebar.width() < _ROOM_FOR_TWO
        if (
            narrow
            and self._document.scene.data.kind != "volume"
            and viewer.action("Side by side").isChecked()
        ):
            viewer.action("Wipe").setChecked(True)
