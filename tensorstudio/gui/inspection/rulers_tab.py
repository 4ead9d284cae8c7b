"""Rulers: their tool, their lengths, and the profile along the chosen one."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

from PyQt6.QtCore import QLineF, QPointF, QSignalBlocker
from PyQt6.QtGui import QMouseEvent, QPainter, QShowEvent
from PyQt6.QtWidgets import QWidget

from tensorstudio.gui.inspection.drawing import draw_ruler, length_text, ruler_line
from tensorstudio.gui.inspection.measurements import Exports, Measurements
from tensorstudio.gui.inspection.parts import MARGINS, Listing, SidesPlot, menu_button, text_button
from tensorstudio.gui.state.document import Document
from tensorstudio.gui.viewer.navigation import Drag
from tensorstudio.gui.viewer.options import Control
from tensorstudio.gui.viewer.pane import Pane
from tensorstudio.gui.viewer.tools import Tool, Tools
from tensorstudio.gui.viewer.viewer import Viewer
from tensorstudio.gui.widgets.actions import action, tool_button
from tensorstudio.gui.widgets.layout import column, row
from tensorstudio.inspection.records import profile_rows
from tensorstudio.inspection.rulers import Ruler
from tensorstudio.inspection.space import space_of

_GRIP = 8  # How near, in points, a press takes hold of a ruler's end. Set by eye.


class _RulerDrag(Drag):
    """Draws a ruler from `anchor`, or else from the press, to the pointer."""

    def __init__(
        self, pane: Pane, start: QPointF, anchor: tuple[float, ...] | None, done: Callable[[Ruler], None]
    ) -> None:
        super().__init__(pane, start)
        self._done = done
        self.ruler = Ruler(start=anchor or self._point(start), end=self._point(start))

    def _point(self, position: QPointF) -> tuple[float, ...]:
        pane, point = self.pane, self.pane.on_sheet(position)
        along = zip(pane.plane.axes, (point.x(), point.y()), strict=False)
        within = {axis: round(min(max(at, 0), pane.camera.data.grid[axis]) - 0.5, 2) for axis, at in along}
        return tuple(within.get(axis, pane.place[axis]) for axis in space_of(pane.camera.data).axes)

    def move(self, position: QPointF) -> None:
        self.ruler = replace(self.ruler, end=self._point(position))

    def finish(self) -> None:
        if self.moved and self.ruler.start != self.ruler.end:
            self._done(self.ruler)

    def draw(self, pane: Pane, painter: QPainter) -> None:
        draw_ruler(pane, painter, self.ruler, chosen=True)


class RulersTab(QWidget):
    """A row for each ruler, over the profile of the input and the result along the chosen one."""

    def __init__(self, document: Document, viewer: Viewer, measured: Measurements, exports: Exports) -> None:
        super().__init__()
        self._document, self._viewer, self._measured = document, viewer, measured
        self.plot: SidesPlot | None = None
        tool = Tool("Drag from end to end, or drag an end to move it", self._press, Control.NONE)
        tip = "Measure a length, and plot the values along it"
        (self.tool_action,) = viewer.add_tools({("Ruler", "Shift+L", "ruler", tip): tool})
        empty = "Drag with the ruler to measure a length, and to see the values along it."
        self.table = Listing("Rulers", ["Ruler", "Length"], empty)
        tip = "Remove the chosen ruler. Undo brings it back  (Del)"
        self.remove_action = action(self, "Remove ruler", self._remove, tip, icon="mdi6.delete-outline")
        self.profile_actions = exports.table_actions(
            self, "profiles", lambda: partial(profile_rows, self.rulers, measured.sides, viewer.camera.cursor)
        )
        self._export = menu_button(
            self, "Export", "mdi6.export", "Copy or save the profiles", [[*self.profile_actions]]
        )
        buttons = row(
            None, text_button(self.tool_action), self._export, tool_button(self.remove_action), spacing=3
        )
        buttons.insertStretch(2)
        self._layout = column(self, buttons, (self.table, 1), margins=MARGINS, spacing=4)
        self.table.itemSelectionChanged.connect(self._chosen)
        self.table.removal_asked.connect(self._remove)
        for signal in (document.annotations_changed, measured.changed):
            signal.connect(self._refresh)

    @property
    def rulers(self) -> tuple[Ruler, ...]:
        """The document's rulers."""
        return self._document.annotations.rulers

    def draw(self, pane: Pane, painter: QPainter) -> None:
        """Draw the rulers that lie in a pane's slice."""
        for number, ruler in enumerate(() if pane.empty else self.rulers):
            draw_ruler(pane, painter, ruler, chosen=number == self.table.row and self.isVisible())

    def showEvent(self, event: QShowEvent | None) -> None:
        self._refresh()

    def _store(self, label: str, rulers: Sequence[Ruler]) -> None:
        self._document.annotate(label, replace(self._document.annotations, rulers=tuple(rulers)))

    def _press(self, tools: Tools, pane: Pane, event: QMouseEvent) -> Drag:
        for number, ruler in enumerate(self.rulers):
            if (line := ruler_line(pane, ruler)) is not None:
                for end, anchor in ((line.p1(), ruler.end), (line.p2(), ruler.start)):
                    if QLineF(end, event.position()).length() < _GRIP:
                        return _RulerDrag(pane, event.position(), anchor, partial(self._put, number))
        return _RulerDrag(pane, event.position(), None, partial(self._put, len(self.rulers)))

    def _put(self, number: int, ruler: Ruler) -> None:
        label = "Move a ruler" if number < len(self.rulers) else "Add a ruler"
        self._store(label, [*self.rulers[:number], ruler, *self.rulers[number + 1 :]])
        self.table.choose(number)

    def _remove(self) -> None:
        self._store("Remove a ruler", [each for n, each in enumerate(self.rulers) if n != self.table.row])

    def _chosen(self) -> None:
        camera = self._viewer.camera
        ruler = self.rulers[self.table.row] if self.table.row >= 0 else None
        if ruler and all(ruler_line(pane, ruler) is None for pane in self._viewer.stage.shown):
            middle = [round((a + b) / 2) for a, b in zip(ruler.start, ruler.end, strict=True)]
            axes = space_of(camera.data).axes
            level = [axis for axis, a, b in zip(axes, ruler.start, ruler.end, strict=True) if a == b]
            camera.activate(next((n for n, plane in enumerate(camera.planes) if plane.depth in level), None))
            camera.go_to(dict(zip(axes, middle, strict=True)))
        self._refresh()

    def _refresh(self) -> None:
        sides = self._measured.sides
        if sides[0].data is not self._document.scene.data:
            return
        with QSignalBlocker(self.table):
            for number, (item, ruler) in enumerate(
                zip(self.table.rows(len(self.rulers)), self.rulers, strict=True), 1
            ):
                item.setText(0, f"Ruler {number}")
                item.setText(1, length_text(ruler, self._viewer.stage.main))
        chosen = self.table.row
        self._export.setEnabled(bool(self.rulers))
        self.remove_action.setEnabled(chosen >= 0)
        self._viewer.stage.update()
        if self.plot is None and chosen >= 0:
            self.plot = SidesPlot("Profile")
            self._layout.addWidget(self.plot)
        if self.plot:
            self.plot.setVisible(chosen >= 0)
        if self.plot and chosen >= 0 and self.isVisible():
            curves = {
                side.name: side.profile(self.rulers[chosen], self._viewer.camera.cursor) for side in sides
            }
            self.plot.show_sides("Profile", space_of(sides[0].data).unit, "value", curves)
