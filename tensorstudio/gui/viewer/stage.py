"""The panes, and how each view lays them out."""

from PyQt6.QtCore import pyqtSignal
from PyQt6.QtGui import QResizeEvent
from PyQt6.QtWidgets import QGridLayout, QWidget

from tensorstudio.gui.viewer.camera import Camera
from tensorstudio.gui.viewer.pane import Pane, Picture

HINT = "Press Run to see the result here"
Cells = dict[Pane, tuple[int, int]]


def fill_grid(layout: QGridLayout, cells: Cells, panes: list[Pane]) -> None:
    """Put some panes at their (row, column), and hide the others."""
    for pane in panes:
        layout.removeWidget(pane)
        if pane in cells:
            layout.addWidget(pane, *cells[pane])
        pane.setVisible(pane in cells)


class Stage(QWidget):
    resized = pyqtSignal()

    def __init__(self, camera: Camera) -> None:
        super().__init__()
        self.camera = camera
        self.panes = [Pane(camera, self) for _ in range(6)]  # Three planes of the input, then of the result.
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
        return list(self._cells)

    @property
    def main(self) -> Pane:
        """The first pane on screen that shows the active plane."""
        return next(
            (pane for pane in self._cells if pane.number in (None, self.camera.active)), self.panes[0]
        )

    def input_pane(self, beside: Pane) -> Pane:
        """Return the pane on screen where a stroke made in `beside` will show."""
        return beside if self.maximised else self.panes[self.panes.index(beside) % 3]

    def show_sides(self, sides: list[tuple[Picture, ...]], waiting: bool) -> None:
        """Show one side or two, each a picture or the two halves of a wipe."""
        if len(sides) != len(self._sides):
            self.maximised = None
        self._sides, self._hint = sides, HINT if waiting else ""
        self.arrange()

    def toggle_maximised(self, pane: Pane) -> None:
        self.maximised = None if self.maximised or len(self._cells) == 1 else pane
        self.arrange()

    def arrange(self) -> None:
        three = self.camera.three_planes
        stacked = self._fits_better_stacked()
        cells: Cells = {}
        for number, pane in enumerate(self.panes):
            side, plane = divmod(number, 3)
            if side >= len(self._sides) or (plane and not three) or self.maximised not in (None, pane):
                pane.number = None
                pane.show_pictures()
                continue
            pane.alone = self.maximised is pane
            pane.number = plane if three and not pane.alone else None
            pane.captioned = pane.alone or plane == 0
            pane.hint = self._hint if side == len(self._sides) - 1 and (pane.alone or plane == three) else ""
            pane.show_pictures(*self._sides[side])
            cells[pane] = (side, plane) if stacked else (plane, side)
            if three and len(self._sides) == 1:
                cells[pane] = (0, plane) if self.width() > self.height() else (plane, 0)
        if cells != self._cells or not cells:
            self._cells = cells
            fill_grid(self._layout, cells, self.panes)

    def resizeEvent(self, event: QResizeEvent | None) -> None:
        self.arrange()
        self.resized.emit()

    def _fits_better_stacked(self) -> bool:
        """Whether the result is larger under the input than beside it."""
        planes = self.camera.shown
        extents = [plane.extent(self.camera.data.grid) for plane in planes]

        def scale(columns: int, rows: int) -> float:
            return min(min(self.width() / columns / w, (self.height() / rows - 30) / h) for w, h in extents)

        return scale(len(planes), 2) > (1.2 if len(planes) == 1 else 0.9) * scale(2, len(planes))
