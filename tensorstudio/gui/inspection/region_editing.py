"""The tools and commands that make and change regions. Each change is one undo step."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import count
from pathlib import Path

from PyQt6.QtCore import QObject, QRectF, Qt, pyqtSignal
from PyQt6.QtGui import QColor, QMouseEvent, QPainter

from tensorstudio.data.dataset import Region
from tensorstudio.data.extent import marked_places
from tensorstudio.data.strokes import Span, Stroke
from tensorstudio.files import stem_of
from tensorstudio.gui.inspection.reading import read_over
from tensorstudio.gui.state.document import Document
from tensorstudio.gui.state.tasks import Tasks
from tensorstudio.gui.viewer.drags import Ball, BoxDrag, StrokeDrag
from tensorstudio.gui.viewer.navigation import Drag
from tensorstudio.gui.viewer.options import ALL, Control
from tensorstudio.gui.viewer.overlays import outline
from tensorstudio.gui.viewer.pane import Pane
from tensorstudio.gui.viewer.tools import Tool, Tools
from tensorstudio.gui.viewer.viewer import Viewer
from tensorstudio.gui.widgets.notices import Notices
from tensorstudio.inspection.overlays import Overlay
from tensorstudio.inspection.regions import NamedRegion, ellipse, filled_between, from_labels, painted, prism
from tensorstudio.inspection.space import space_of

_SHAPE_HINT = "Drag to make a region. Shift-drag adds to the chosen one, right-drag cuts from it"
_PAINT_HINT = "Paint the chosen region, right-drag erases"
_IN_SPACE = Control.SCOPE | Control.TIMELESS
_OUTLINED = 12  # A file with more labels is an atlas, whose outlines would hide the scan. Set by eye.


class _EllipseDrag(BoxDrag):
    def draw(self, pane: Pane, painter: QPainter) -> None:
        if pane.plane == self.pane.plane and self.moved:
            corners = (self.pane.pixel_at(each).toPointF() for each in (self.start, self.last))
            area = QRectF(*corners).normalized().adjusted(0, 0, 1, 1) & QRectF(pane.sheet)
            outline(painter, pane.transform.mapRect(area), QColor("white"), oval=True)


class _PaintDrag(StrokeDrag):
    marks_gaps = False


class RegionEditing(QObject):
    """Changes the document's regions. `chosen` is the number of the one in hand, or -1."""

    made = pyqtSignal(int)  # The number of a region that was added or changed.

    def __init__(self, document: Document, viewer: Viewer, tasks: Tasks, notices: Notices) -> None:
        super().__init__(viewer)
        self._document, self._viewer, self._tasks, self._notices = document, viewer, tasks, notices
        self.chosen = -1
        self._shape: NamedRegion | None = None  # The box or ellipse just drawn: painting starts another.
        box, oval = (Tool(_SHAPE_HINT, partial(self._draw_shape, each), _IN_SPACE) for each in (False, True))
        brush = Tool(_PAINT_HINT, self._paint, Control.SIZE | Control.BALL | _IN_SPACE)
        tools = {
            ("Box region", "Shift+R", "vector-rectangle", "Measure within a box"): box,
            ("Ellipse region", "Shift+E", "vector-ellipse", "Measure within an ellipse"): oval,
            ("Paint region", "Shift+B", "draw", "Paint a region to measure. It marks no gaps"): brush,
        }
        self.tool_actions = viewer.add_tools(tools)

    @property
    def regions(self) -> tuple[NamedRegion, ...]:
        """The document's regions."""
        return self._document.annotations.regions

    @property
    def region(self) -> NamedRegion | None:
        """The chosen region."""
        return self.regions[self.chosen] if 0 <= self.chosen < len(self.regions) else None

    def choose(self, number: int) -> None:
        """Take a region in hand, as the user has asked."""
        self.chosen, self._shape = number, None

    def store(self, label: str, regions: Sequence[NamedRegion]) -> None:
        """Replace the regions."""
        self._document.annotate(label, replace(self._document.annotations, regions=tuple(regions)))

    def change(self, label: str, number: int, region: NamedRegion) -> None:
        """Replace one region."""
        self.store(label, [region if n == number else each for n, each in enumerate(self.regions)])

    def add(self, stem: str, *regions: NamedRegion) -> None:
        """Add regions in new colours, and choose the first. One with no name is numbered after `stem`."""
        before = self.regions
        names, colour = {each.name for each in before}, max((each.colour + 1 for each in before), default=0)
        name = next(each for number in count(1) if (each := f"{stem} {number}") not in names)
        new = [replace(each, name=each.name or name, colour=colour + n) for n, each in enumerate(regions)]
        self.store("Add a region" if len(new) == 1 else "Add regions", [*before, *new])
        self.made.emit(len(before))

    def add_file(self, path: Path) -> None:
        """Add a region for each label of a file, which is placed as an overlay is."""
        data = self._document.scene.data

        def split(overlay: Overlay) -> list[NamedRegion]:
            found = from_labels(overlay.on_grid(data), overlay.names, stem_of(path))
            return [replace(each, shown=len(found) <= _OUTLINED) for each in found]

        read_over(
            path, self._document, self._tasks, self._viewer, lambda new: self.add("Region", *new), split
        )

    def add_marks(self) -> None:
        """Add what is marked as missing, in the frame or volume on show, as a region."""
        damaged, space = self._document.damaged, space_of(self._document.scene.data)
        marks = damaged.missing[space.index([slice(None)] * len(space.axes), self._viewer.camera.cursor)]
        if marks.any():
            self.add("Marks", NamedRegion(name="").with_mask(marked_places(marks, damaged.source)))
        else:
            self._notices.advise("Nothing is marked here. Mark something with the mask's tools first.")

    def fill_between(self) -> None:
        """Fill the chosen region in on the slices of the active plane between those that it was drawn on."""
        region, depth = self.region, self._viewer.camera.plane.depth
        if not (region and depth is not None):
            return

        def take(filled: NamedRegion) -> None:
            if filled == region:
                self._notices.advise(
                    "There is nothing to fill in. Draw on two slices of this plane that lie apart."
                )
            elif region in self.regions:
                self.change("Fill a region between slices", self.regions.index(region), filled)

        self._tasks.start(partial(filled_between, region, depth), take, "Filling between…")

    def _draw_shape(self, oval: bool, tools: Tools, pane: Pane, event: QMouseEvent) -> Drag:
        erase = event.button() == Qt.MouseButton.RightButton
        joins = erase or Qt.KeyboardModifier.ShiftModifier in event.modifiers()

        def finish(area: Region | None) -> None:
            if area:
                space, box = space_of(pane.camera.data), self._box(tools.options.span(area))
                shape = ellipse(box, [space.axes.index(a) for a in pane.plane.axes]) if oval else prism(box)
                self._put("Ellipse" if oval else "Box", shape, joins, erase)
                self._shape = None if joins else self.region

        return (_EllipseDrag if oval else BoxDrag)(pane, event.position(), finish)

    def _paint(self, tools: Tools, pane: Pane, event: QMouseEvent) -> Drag:
        brush, space = tools.options.brush_for(pane.plane), space_of(pane.camera.data)
        start = event.position()
        erase = event.button() == Qt.MouseButton.RightButton
        points = (brush.snapped(pane.on_sheet(start)),)

        def finish(stroke: Stroke) -> None:
            span = tools.options.span()
            if isinstance(brush, Ball):
                stroke, span = brush.deepened(stroke, pane.place), tools.options.span(scope=ALL)
            shape = painted(self._box(span), replace(stroke, axes=tuple(map(space.axes.index, stroke.axes))))
            self._put("Region", shape, erase or self.region is not self._shape, erase)

        return _PaintDrag(
            pane, pane, start, brush, Stroke(axes=pane.plane.axes, points=points, radii=brush.radii), finish
        )

    def _box(self, span: Span) -> Region:
        return tuple(slice(*ends) for ends in space_of(self._document.scene.data).of(span))

    def _put(self, stem: str, shape: NamedRegion, joins: bool, erase: bool) -> None:
        if joins and (region := self.region):
            label = "Erase from a region" if erase else "Add to a region"
            self.change(label, self.chosen, replace(region.joined(shape, erase), shown=True))
            self.made.emit(self.chosen)
        elif shape.count and not erase:
            self.add(stem, shape)
