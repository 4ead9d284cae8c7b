"""Draws the overlays on the panes, each sampled on the screen's points so that it keeps its own detail."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np
from PyQt6.QtCore import QRect, QRectF
from PyQt6.QtGui import QImage, QPainter

from tensorstudio.data.dataset import Array, Dataset
from tensorstudio.gui.inspection.colours import below_zero, coloured
from tensorstudio.gui.state.document import Document
from tensorstudio.gui.state.latest import Latest
from tensorstudio.gui.state.tasks import Tasks
from tensorstudio.gui.viewer.lettering import LetteredPane, draw_scale
from tensorstudio.gui.viewer.pane import Pane
from tensorstudio.gui.viewer.shading import Look
from tensorstudio.inspection.overlays import Overlay, placement
from tensorstudio.inspection.projection import greatest
from tensorstudio.inspection.space import space_of

_FINEST = 4  # Samples along one of an overlay's voxels, from which its edges look straight. Set by eye.


class OverlayPainter:
    """Keeps each pane's samples and their colours, so that a repaint or a new threshold costs little."""

    def __init__(self, document: Document, tasks: Tasks) -> None:
        self._document = document
        self.latest = Latest(tasks)
        self._sources: list[Dataset] = []
        document.annotations_changed.connect(self._forget)

    def draw(self, pane: Pane, painter: QPainter) -> None:
        """Draw the overlays that are shown, from the bottom up."""
        if pane.empty or pane.visible().isEmpty():
            return
        density = painter.transform().m11()  # Above 1 for a figure alone.
        painter.setTransform(pane.transform, True)
        for number, overlay in enumerate(self._document.annotations.overlays):
            if overlay.shown and (sampled := self._sampled(pane, number, overlay, density)):
                key, area, values = sampled
                look = key, replace(overlay, opacity=1)
                image = self.latest.get((pane, number), look, partial(_image, overlay, values), slow=False)
                painter.setOpacity(overlay.opacity)
                painter.drawImage(QRectF(area), image)

    def draw_scales(self, pane: Pane, painter: QPainter) -> None:
        """Draw what the colours of each scan or map stand for, above any scale of the pane's own."""
        if pane.empty or not (isinstance(pane, LetteredPane) and pane.shows_scale):
            return
        painter.setFont(pane.lettering(0.9))
        height = painter.fontMetrics().height() + 17
        for line, look in enumerate(self._looks(), pane.pictures[-1].scale):
            draw_scale(painter, pane.frame.adjusted(0, 0, 0, -line * height), look)

    def _looks(self) -> list[Look]:
        looks = []
        for each in self._document.annotations.overlays:
            if each.shown and each.is_graded and not each.data.has_colour:
                if each.role == "map" and each.data.limits[0] < -each.threshold:
                    looks.append(Look(-each.threshold, -each.top, below_zero(each)))
                looks.append(Look(each.threshold, each.top, each.colours))
        return looks

    def _forget(self) -> None:
        sources = [each.data for each in self._document.annotations.overlays]
        if sources != self._sources:
            self._sources = sources
            self.latest.clear()

    def _sampled(
        self, pane: Pane, number: int, overlay: Overlay, density: float
    ) -> tuple[object, QRect, Array] | None:
        camera, plane, data = pane.camera, pane.plane, pane.camera.data
        steps = placement(overlay.data, data)[:-1]
        coarse = (
            not (steps % 1).any() and not overlay.outline
        )  # On the data's grid, a sample a voxel is exact.
        fineness = 1 if coarse else _FINEST * max(1, math.floor(np.abs(steps[:, :-1]).max()))
        if camera.projector:  # All of the sheet, so that panning does not ask for it again.
            area, places = pane.sheet, camera.projector.places(plane, pane.place, data.grid)
            size = area.width() * min(fineness, 2), area.height() * min(fineness, 2)
        else:
            area, places = pane.visible(), [pane.place]
            density = 1 if overlay.outline else density  # An edge is a sample wide.
            across, down = (min(fineness, pane.scale * each * density) for each in plane.spacing)
            size = math.ceil(area.width() * across), math.ceil(area.height() * down)
        how = overlay.role, overlay.smooth, overlay.volume
        key = how, plane.position(places[0]), len(places), area.getRect(), size

        def sample() -> tuple[object, QRect, Array]:
            sheets = (_sheet(overlay, data, plane.axes, place, area, size) for place in places)
            return key, area, greatest(sheets, signed=overlay.role != "scan")

        slot = pane, number, plane.axes, len(places) > 1
        return self.latest.get(slot, key, sample, slow=len(places) > 1)


def _sheet(
    overlay: Overlay,
    data: Dataset,
    axes: Sequence[int],
    place: Sequence[int],
    area: QRect,
    size: Sequence[int],
) -> Array:
    """Return an overlay's values at the centres of `size` cells, across and down, that fill `area`."""
    x = area.x() - 0.5 + (np.arange(size[0]) + 0.5) * area.width() / size[0]
    y = area.y() - 0.5 + (np.arange(size[1]) + 0.5) * area.height() / size[1]
    along = dict(zip(axes, (x[None], y[:, None]), strict=False))
    values = overlay.values_at(data, [along.get(axis, place[axis]) for axis in space_of(data).axes], place)
    return np.broadcast_to(values, (size[1], size[0], values.shape[-1]))


def _image(overlay: Overlay, values: Array) -> QImage:
    pixels = coloured(overlay, values).tobytes()  # Named, because QImage only borrows it.
    image = QImage(pixels, values.shape[1], values.shape[0], QImage.Format.Format_RGBA8888)
    return image.convertToFormat(QImage.Format.Format_ARGB32_Premultiplied)
