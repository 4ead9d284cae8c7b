"""The panes, and how each view lays them out."""

from collections.abc import Sequence

from PyQt6.QtCore import pyqtSignal
from PyQt6.QtGui import QResizeEvent
from PyQt6.QtWidgets import QGridLayout, QWidget

from tensorstudio.data.dataset import Region
from tensorstudio.gui.viewer.camera import Camera
from tensorstudio.gui.viewer.lettering import LetteredPane
from tensorstudio.gui.viewer.pane import Pane
from tensorstudio.gui.viewer.planes import fitting_scale
from tensorstudio.gui.viewer.shading import Picture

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
    """The viewer's panes: one or three planes of the input, and as many of the result."""

    resized = pyqtSignal()

    def __init__(self, camera: Camera) -> None:
        super().__init__()
        self.camera = camera
        self.panes = [LetteredPane(camera, self) for _ in range(6)]  # Three of the input, then of the result.
        self.maximised: Pane | None = None
        self._sides: list[tuple[Picture, ...]] = []
        self._hint = ""
        self._cells: Cells = {}
        self._layout = QGridLayout(self)
        self._layout.setContentsMargins(0, 0, 0, 0)
        self._layout.setSpacing(6)
        self.arrange()

    @property
    def shown(self) -> list[Pane]:
        """The panes on screen."""
        return list(self._cells)

    @property
    def main(self) -> Pane:
        """The first pane on screen that shows the active plane."""
        return next(
            (pane for pane in self._cells if pane.number in (None, self.camera.active)), self.panes[0]
        )

    def focus(self) -> Region:
        """Return what is on screen of the active plane, with a slice for every axis of the data."""
        region = self.main.region(self.main.visible() or self.main.sheet)
        return (*region, slice(0, 3)) if self.camera.data.has_colour else region

    def input_pane(self, beside: Pane) -> Pane:
        """Return the pane on screen where a stroke made in `beside` will show."""
        return beside if self.maximised else self.panes[beside.number or 0]

    def show_sides(self, sides: list[tuple[Picture, ...]], waiting: bool) -> None:
        """Show one side or two, each a picture or the two halves of a wipe."""
        if len(sides) != len(self._sides):
            self.maximised = None
        self._sides, self._hint = sides, HINT if waiting else ""
        self.arrange()

    def toggle_maximised(self, pane: Pane | None = None) -> None:
        """Show `pane` alone, by default the one with the focus, or go back to showing all."""
        pane = pane or next((each for each in self._cells if each.hasFocus()), self.main)
        self.maximised = None if self.maximised or len(self._cells) == 1 else pane
        self.arrange()

    def arrange(self) -> None:
        """Give each pane its place, plane and pictures, and hide those not needed."""
        cells = self._wanted_cells()
        three = len(cells) >= 3
        for number, pane in enumerate(self.panes):
            side, plane = divmod(number, 3)
            pane.number = plane if three else None
            pane.alone = not three or cells.get(pane) == _ONE_LARGE[0]
            pane.captioned, pane.shows_scale = not three or plane == 0, not three or plane == 2
            hinted = side == len(self._sides) - 1 and (pane.alone or side == plane == 1)
            pane.hint = self._hint if hinted else ""
            pane.show_pictures(*(self._sides[side] if pane in cells else ()))
        if cells != self._cells or not cells:
            self._cells = cells
            fill_grid(self._layout, cells, self.panes)

    def _wanted_cells(self) -> Cells:
        if self.maximised:
            return {self.maximised: (0, 0, 1, 1)}
        if self.camera.three_planes and len(self._sides) == 1:
            return dict(zip(self.panes, _ONE_LARGE, strict=False))
        count = len(self.camera.shown)
        under, beside = (scale_in_grid(self, self.camera, *cells) for cells in ((count, 2), (2, count)))
        # One plane's result goes beside its input unless it is clearly larger under it. Set by eye.
        stacked = under > (1.2 if count == 1 else 0.9) * beside
        return {
            self.panes[3 * side + plane]: (side, plane, 1, 1) if stacked else (plane, side, 1, 1)
            for side in range(len(self._sides))
            for plane in range(count)
        }

    def resizeEvent(self, event: QResizeEvent | None) -> None:
        self.arrange()
        self.resized.emit()
