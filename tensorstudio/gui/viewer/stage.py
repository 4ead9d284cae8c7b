"""The panes, and how each view lays them out."""

import math
from collections.abc import Callable, Sequence

from PyQt6.QtCore import QObject, QRect, Qt, pyqtSignal
from PyQt6.QtGui import QPainter, QPaintEvent, QResizeEvent
from PyQt6.QtWidgets import QGridLayout, QWidget

from tensorstudio.data.dataset import Region
from tensorstudio.gui.viewer.camera import Camera
from tensorstudio.gui.viewer.lettering import LetteredPane
from tensorstudio.gui.viewer.pane import Pane
from tensorstudio.gui.viewer.planes import first_plane, fitting_scale
from tensorstudio.gui.viewer.shading import Picture
from tensorstudio.gui.widgets.actions import bold_font

HINT = "Press Run to see the result here"
Cells = dict[Pane, tuple[int, int, int, int]]  # Row, column, and how many of each.
_CAPTION = 30  # About the height of a caption, in points.
_ONE_LARGE = ((0, 0, 2, 2), (0, 2, 1, 1), (1, 2, 1, 1))


def fill_grid(layout: QGridLayout, cells: Cells, panes: Sequence[Pane]) -> None:
    """Put some panes in their cells, and hide the others."""
    for pane in panes:
        layout.removeWidget(pane)
        if pane in cells:
            layout.addWidget(pane, *cells[pane])
        pane.setVisible(pane in cells)
    for axis, count, stretch in (
        (0, layout.rowCount(), layout.setRowStretch),
        (1, layout.columnCount(), layout.setColumnStretch),
    ):
        used = max((cell[axis] + cell[axis + 2] for cell in cells.values()), default=0)
        for line in range(count):
            stretch(line, line < used)


def scale_in_grid(widget: QWidget, camera: Camera, columns: int, rows: int) -> float:
    """Return the scale at which the camera's planes would fit a grid of captioned panes in `widget`."""
    width, height = widget.width() / columns, widget.height() / rows - _CAPTION
    return fitting_scale(camera.shown, camera.data.grid, width, height)


class PaneStage(QWidget):
    """The viewer's panes: one plane, three planes or a montage of the input, and the same of the result."""

    resized = pyqtSignal()

    def __init__(self, camera: Camera) -> None:
        super().__init__()
        self.camera = camera
        self.overlays: list[Callable[[Pane, QPainter], None]] = []  # Drawn over every pane, in this order.
        self._filters: list[QObject] = []
        self.panes = [self._new_pane() for _ in range(6)]  # Those of the input, then as many of the result.
        self._tiles = 0  # Of the montage, as last arranged.
        self.maximised: Pane | None = None
        self._sides: list[tuple[Picture, ...]] = []
        self._hint = ""
        self._cells: Cells = {}
        self._layout = QGridLayout(self)
        camera.changed.connect(self._follow_montage)
        self.arrange()

    @property
    def shown(self) -> list[Pane]:
        """The panes on screen."""
        return list(self._cells)

    @property
    def main(self) -> Pane:
        """The first pane on screen that shows the active plane and, if one does, the crosshair's slice."""
        active = (pane for pane in self._cells if pane.number in (None, self.camera.active))
        return max(active, key=lambda pane: pane.place == self.camera.cursor, default=self.panes[0])

    def watch(self, event_filter: QObject) -> None:
        """Give an event filter to every pane, and to those still to be made."""
        self._filters.append(event_filter)
        for pane in self.panes:
            pane.installEventFilter(event_filter)

    def focus(self) -> Region:
        """Return what is on screen of the active plane, with a slice for every axis of the data."""
        region = self.main.region(self.main.visible() or self.main.sheet)
        return (*region, slice(0, 3)) if self.camera.data.has_colour else region

    def input_pane(self, beside: Pane) -> Pane:
        """Return the pane on screen where a stroke made in `beside` will show."""
        return beside if self.maximised else self.panes[beside.tile or beside.number or 0]

    def show_sides(self, sides: list[tuple[Picture, ...]], waiting: bool) -> None:
        """Show one side or two, each a picture or the two halves of a wipe."""
        if len(sides) != len(self._sides):
            self.maximised = None
        self._sides, self._hint = sides, HINT if waiting else ""
        self.arrange()

    def set_text_scale(self, scale: float) -> None:
        """Enlarge all that is written on the panes."""
        for pane in self.panes:
            pane.text_scale = scale
        self.arrange()

    def toggle_maximised(self, pane: Pane | None = None) -> None:
        """Show `pane` alone, by default the one with the focus, or go back to showing all."""
        pane = pane or next((each for each in self._cells if each.hasFocus()), self.main)
        self.maximised = None if self.maximised or len(self._cells) == 1 else pane
        self.arrange()

    def arrange(self) -> None:
        """Give each pane its place, plane and pictures, and hide those not needed."""
        self._tiles = tiles = len(self.camera.montage)
        per_side = max(tiles, 3)
        while len(self.panes) < 2 * per_side:
            self.panes.append(self._new_pane())
            self.panes[-1].text_scale = self.panes[0].text_scale
        self._layout.setContentsMargins(0, self.panes[0].line_height if tiles else 0, 0, 0)
        self._layout.setSpacing(0 if tiles and self.camera.data.kind == "volume" else 6)
        cells = self._wanted_cells()
        three = len(cells) >= 3 and not tiles
        second_column = cells.get(self.panes[per_side], (0, 0))[1] or None
        for number, pane in enumerate(self.panes):
            side, place = divmod(number, per_side)
            pane.number, pane.tile = place if three else None, place if tiles else None
            pane.alone = not three or cells.get(pane) == _ONE_LARGE[0]
            pane.captioned = pane.alone if three and len(cells) == 3 else place == 0 or len(cells) == 1
            pane.shows_scale = (
                place == tiles - 1 or len(cells) == 1
                if tiles
                else pane.alone or (place == 2 and len(cells) > 3)
            )
            pane.parted = bool(tiles and side) and pane in cells and cells[pane][1] == second_column
            hinted = side == len(self._sides) - 1 and (pane.alone or side == place == 1)
            pane.hint = self._hint if hinted and not tiles else ""
            pane.show_pictures(*(self._sides[side] if pane in cells else ()))
        if tiles:
            self.update()
        if cells != self._cells or not cells:
            self._cells = cells
            fill_grid(self._layout, cells, self.panes)

    def _new_pane(self) -> LetteredPane:
        pane = LetteredPane(self.camera, self)
        pane.overlays = self.overlays
        for each in self._filters:
            pane.installEventFilter(each)
        return pane

    def _follow_montage(self) -> None:
        if len(self.camera.montage) != self._tiles:
            self.maximised = None
        if self._tiles or self.camera.montage:
            self.arrange()

    def _montage_cells(self) -> Cells:
        """Put each side's slices in the rows and columns that show them largest."""
        count, grid = self._tiles, self.camera.data.grid
        sides = [number for number, side in enumerate(self._sides) if side[-1].layer]
        width, height = self.width() / max(len(sides), 1), self.height() - _CAPTION

        def scale(columns: int) -> float:
            return fitting_scale(
                [self.camera.plane], grid, width / columns, height / math.ceil(count / columns)
            )

        columns = max(range(1, count + 1), key=scale)
        return {
            self.panes[max(count, 3) * side + tile]: (tile // columns, side * columns + tile % columns, 1, 1)
            for side in sides
            for tile in range(count)
        }

    def _wanted_cells(self) -> Cells:
        if self.maximised:
            return {self.maximised: (0, 0, 1, 1)}
        if self._tiles:
            return self._montage_cells()
        if self.camera.three_planes and len(self._sides) == 1:
            stored = first_plane(self.camera.data, self.camera.planes)  # In a slab the others are slivers.
            order = sorted(range(3), key=lambda plane: plane != stored)
            return {self.panes[plane]: _ONE_LARGE[order.index(plane)] for plane in range(3)}
        count = len(self.camera.shown)
        under, beside = (scale_in_grid(self, self.camera, *cells) for cells in ((count, 2), (2, count)))
        # One plane's result goes beside its input unless it is clearly larger under it. Set by eye.
        stacked = under > (1.2 if count == 1 else 0.9) * beside
        return {
            self.panes[3 * side + plane]: (side, plane, 1, 1) if stacked else (plane, side, 1, 1)
            for side in range(len(self._sides))
            for plane in range(count)
        }

    def paintEvent(self, event: QPaintEvent | None) -> None:
        """Write a montage's captions, which are wider than its panes."""
        heads = [pane for pane in self.panes if pane.captioned and pane in self._cells and self._tiles]
        with QPainter(self) as painter:
            painter.setFont(bold_font())
            for pane in heads:
                line = QRect(pane.x(), 0, self.width() // len(heads) - 6, pane.line_height)
                text = painter.fontMetrics().elidedText(
                    pane.caption, Qt.TextElideMode.ElideRight, line.width()
                )
                painter.drawText(line, Qt.AlignmentFlag.AlignVCenter, text)

    def resizeEvent(self, event: QResizeEvent | None) -> None:
        self.arrange()
        self.resized.emit()
