"""Regions and rulers, drawn on the panes."""

from functools import lru_cache

import numpy as np
import pyqtgraph as pg
from PyQt6.QtCore import QLineF, QPointF, QRectF, Qt
from PyQt6.QtGui import QColor, QPainter, QPainterPath, QPen

from tensorstudio.gui.inspection.colours import numbered
from tensorstudio.gui.viewer.lettering import draw_tag
from tensorstudio.gui.viewer.pane import Pane
from tensorstudio.inspection.regions import NamedRegion
from tensorstudio.inspection.rulers import Ruler
from tensorstudio.inspection.space import space_of

_SHADOW = QColor(0, 0, 0, 150)
_RULER, _CHOSEN_RULER = QColor("white"), QColor("#ffd75e")


def draw_region(pane: Pane, painter: QPainter, region: NamedRegion, chosen: bool) -> None:
    """Outline a region's voxels on the pane's slice, or their shadow on a projection."""
    camera, plane = pane.camera, pane.plane
    space, slices = space_of(camera.data), None
    if not region.shape:
        return
    if plane.depth is not None and plane.depth in space.axes:
        places = (
            camera.projector.places(plane, pane.place, camera.data.grid) if camera.projector else [pane.place]
        )
        own = region.box[space.axes.index(plane.depth)]
        slices = max(places[0][plane.depth], own.start), min(places[-1][plane.depth] + 1, own.stop)
        if slices[0] >= slices[1]:
            return
    path = pane.transform.map(_outline(region, tuple(map(space.axes.index, plane.axes)), slices))
    pens = (
        [QPen(_SHADOW, 4), QPen(numbered(region.colour), 2)] if chosen else [QPen(numbered(region.colour), 1)]
    )
    for pen in pens:
        painter.setPen(pen)
        painter.drawPath(path)


@lru_cache(2048)
def _outline(region: NamedRegion, axes: tuple[int, ...], slices: tuple[int, int] | None) -> QPainterPath:
    """Return the edges, on the sheet, of what some slices hold. `axes` are across and down."""
    depth = [axis for axis in range(len(region.shape)) if axis not in axes]
    sheet = region.mask.transpose(*depth, *axes)
    if slices:
        sheet = sheet[slices[0] - region.corner[depth[0]] : slices[1] - region.corner[depth[0]]].max(0)
    sheet = np.pad(sheet.reshape(len(sheet), -1), 1)
    corner = (*(region.corner[axis] for axis in axes), 0)[:2]
    ends = []
    for turn in (1, -1):
        part = sheet if turn == 1 else sheet.T
        # Where a run of edges starts, and then where it stops.
        ends.append(np.argwhere(np.diff(np.diff(part, axis=0), axis=1))[:, ::turn] + corner)
    x, y = np.concatenate(ends).T.astype(float)
    return pg.arrayToQPath(x, y, connect="pairs")


def ruler_line(pane: Pane, ruler: Ruler) -> QLineF | None:
    """Return where a ruler lies on a pane, if it lies in its slice or that is a projection."""
    space, plane = space_of(pane.camera.data), pane.plane
    ends = [space.index(each, pane.place) for each in (ruler.start, ruler.end)]
    if not pane.camera.projector and {plane.position(each) for each in ends} != {plane.position(pane.place)}:
        return None
    return QLineF(*map(pane.position_of, ends))


def draw_ruler(pane: Pane, painter: QPainter, ruler: Ruler, chosen: bool) -> None:
    """Draw a ruler, with a tick at each end and its length beside it."""
    if (line := ruler_line(pane, ruler)) is None or not line.length():
        return
    colour, normal = _CHOSEN_RULER if chosen else _RULER, line.normalVector().unitVector()
    side = QPointF(normal.dx(), normal.dy()) * (1 if normal.dy() <= 0 else -1)
    ticks = [QLineF(end - 4 * side, end + 4 * side) for end in (line.p1(), line.p2())]
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    for pen in (QPen(_SHADOW, 3.5), QPen(colour, 1.5)):
        painter.setPen(pen)
        for each in (line, *ticks):
            painter.drawLine(each)
    text, room = length_text(ruler, pane), QRectF(0, 0, 200, 60)
    reach = abs(side.x()) * painter.fontMetrics().horizontalAdvance(text) / 2 + abs(side.y()) * 7 + 8
    room.moveCenter(line.center() + reach * side)
    draw_tag(painter, room, Qt.AlignmentFlag.AlignCenter, text, colour)


def length_text(ruler: Ruler, pane: Pane) -> str:
    """Write a ruler's length, with its unit."""
    space = space_of(pane.camera.data)
    length = ruler.length(space)
    return f"{length:{'.1f' if length >= 10 else '.3g'}} {space.unit}"
