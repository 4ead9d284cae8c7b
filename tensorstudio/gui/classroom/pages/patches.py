"""One group of a patch method, and maps of what it found place by place."""

import math

import numpy as np
from PyQt6.QtCore import QRectF
from PyQt6.QtGui import QImage, QPainter, QPaintEvent, QPen
from PyQt6.QtWidgets import QComboBox, QGridLayout, QWidget

from tensorstudio.data.dataset import Array
from tensorstudio.data.result import Group
from tensorstudio.gui.classroom.pages.page import ResultPage
from tensorstudio.gui.state.shown import ShownRun
from tensorstudio.gui.state.tasks import Tasks
from tensorstudio.gui.viewer.shading import Layer, Look, as_image, reduced, shaded
from tensorstudio.gui.viewer.viewer import Viewer
from tensorstudio.gui.widgets.actions import label
from tensorstudio.gui.widgets.layout import row
from tensorstudio.gui.widgets.theme import series_colour
from tensorstudio.methods.table import Ability

_MOST_SHOWN = 32  # Patches; more would be too small to see.


def noise_edge(group: Group) -> float:
    """Return about the largest singular value that the group's noise would give by itself."""
    return group.noise_sigma * (math.sqrt(len(group.given) - 1) + math.sqrt(group.given[0].size))


class Mosaic(QWidget):
    """A group's first members, the reference outlined."""

    def __init__(self) -> None:
        super().__init__()
        self.images: list[QImage] = []

    def show_patches(self, patches: list[Array], look: Look) -> None:
        """Show these patches, shaded as the viewer shades the input."""
        self.images = [as_image(shaded(reduced(Layer("", patch), (1, 1)), look)).copy() for patch in patches]
        self.update()

    def paintEvent(self, event: QPaintEvent | None) -> None:
        if not (count := len(self.images)):
            return
        # The largest squares that make whole rows, at the cost of a few of the last.
        grids = [(count // across, across) for across in range(1, count + 1) if count % across <= count / 5]
        side, rows, columns = max(
            (min(self.width() / across, self.height() / down), down, across) for down, across in grids
        )
        painter = QPainter(self)
        painter.translate(0, self.height() - rows * side)  # Next to the caption.
        for number, image in enumerate(self.images[: rows * columns]):
            down, across = divmod(number, columns)
            painter.drawImage(QRectF(across * side + 1, down * side + 1, side - 2, side - 2), image)
        painter.setPen(QPen(series_colour(1), 3))
        painter.drawRect(QRectF(1.5, 1.5, side - 3, side - 3))


class PatchesPage(ResultPage):
    """Click the picture to see a patch, its matches, and their joint fit."""

    needs = Ability.GROUPS

    def __init__(self, shown: ShownRun, tasks: Tasks, viewer: Viewer) -> None:
        super().__init__(shown, tasks, viewer)
        self.group: Group | None = None
        self.maps: dict[str, Array] = {}
        self.given, self.fitted, self.account, self.map = Mosaic(), Mosaic(), label(clip=True), QComboBox()
        self.given.setToolTip("The reference, outlined, and its nearest matches, as they were given")
        self.fitted.setToolTip("The same patches after the group's fit")
        self.map.setToolTip("Show what the method found place by place, in place of the result")
        self.map.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)
        self.map.activated.connect(self.refresh)
        self._captions = label("as given", faint=True), label("after the fit", faint=True)
        grid = QGridLayout()
        grid.setVerticalSpacing(2)
        grid.addLayout(row(None, (self.account, 1), self.map), 0, 0, 1, 2)
        for place, mosaic in enumerate((self.given, self.fitted)):
            grid.addWidget(mosaic, 1, place)
            grid.addWidget(self._captions[place], 2, place)
            grid.setColumnStretch(place, 1)
        grid.setRowStretch(1, 1)
        self.row.addLayout(grid, 2)
        self.spectrum = self.add_plot(
            "Singular values",
            "component",
            "size",
            "Of the centred group. Noise alone would reach about as high as the dashed line.\n"
            "As many are coloured as the group's rank, which counts a shrunken component in part.",
        )
        self.viewer.picked.connect(self.pick)

    def begin(self) -> None:
        self.viewer.action("Pan").trigger()
        self._offer_maps({})
        self.ask(lambda solver, _: solver.local_maps(), self._offer_maps, "Making the maps…")

    def leave(self) -> None:
        super().leave()
        self.group, self.maps = None, {}
        self.viewer.show_patches(None)

    def pick(self, index: tuple[int, ...]) -> None:
        """Find and show the group at this place of the data."""
        if self.result:
            place = index[: len(self.result.data.grid)]
            self.ask(lambda solver, _: solver.group_at(place), self._receive, "Finding the group…")

    def refresh(self) -> None:
        super().refresh()
        name, group = self.map.currentText(), self.group
        self.viewer.show_map(name, None if self.shown.mark else self.maps.get(name))
        self.viewer.show_patches(group)
        look = self.viewer.content.before().look
        self.given.show_patches(self._planes(group.given) if group else [], look)
        self.fitted.show_patches(self._planes(group.fitted) if group else [], look)
        for widget in (self.spectrum, *self._captions):
            widget.setVisible(group is not None)
        if not group:
            self.account.setText("Click a place in the picture to see its group.")
            return
        size = "×".join(map(str, group.size))
        self.account.setText(
            f"{len(group.corners)} patches of {size}: rank {group.rank:.1f}, σ {group.noise_sigma:.3g}"
        )
        self._show_spectrum(group)

    def _show_spectrum(self, group: Group) -> None:
        chart, at, edge = self.spectrum, np.arange(1, len(group.spectrum) + 1), noise_edge(group)
        ends = 0.5, len(at) + 0.5
        chart.begin("Singular values")
        brushes = [series_colour(2 if number <= round(group.rank) else 7) for number in at]
        chart.bars(at, group.spectrum, brushes, width=0.8)
        chart.exact["singular value"] = at, group.spectrum
        if not np.isnan(group.given).any():  # Filled gaps hold no noise.
            chart.line("noise alone", ends, [edge, edge], chart.ink, dashed=True)
            chart.tag("noise alone", ends[1], edge, chart.ink)
        chart.span_x(ends[1], ends[0])
        chart.setYRange(0, max(float(group.spectrum[0]), 1.4 * edge) or 1, padding=0.03)

    def _planes(self, patches: Array) -> list[Array]:
        """Cut each patch through its middle, in the plane on screen."""
        assert self.group
        plane, middle = self.viewer.camera.plane, [size // 2 for size in self.group.size]
        flipped = [axis for axis, flip in zip((1, 0), plane.flips, strict=True) if flip]
        return [np.flip(plane.cut(patch, middle), tuple(flipped)) for patch in patches[:_MOST_SHOWN]]

    def _receive(self, group: Group | None) -> None:
        self.group = group
        self.refresh()
        if not group:
            self.account.setText("No group was fitted there. Click another place.")

    def _offer_maps(self, maps: dict[str, Array]) -> None:
        self.maps = maps
        self.map.clear()
        self.map.addItems(["No map", *maps])
        self.map.setEnabled(bool(maps))
