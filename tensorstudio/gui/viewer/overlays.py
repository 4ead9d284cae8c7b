"""Marks drawn over a picture: the crosshair, boxes, a mask's outline and a group of patches."""

import numpy as np
from PyQt6.QtCore import QLineF, QPointF, QRectF, Qt
from PyQt6.QtGui import QColor, QImage, QPainter, QPen

from tensorstudio.data.dataset import Mask, Region
from tensorstudio.data.result import Group
from tensorstudio.gui.viewer.pane import Pane

BOX_COLOUR, _REFERENCE, _MATCH = QColor("#ffd75e"), QColor("#ff9f1a"), QColor("#56e0ff")
PATCH_COLOUR, ROI_COLOUR = QColor("#19c8e6"), QColor("#3ddc68")
SOURCE_COLOUR = QColor(110, 125, 255, 200)
_CROSSHAIR = QColor(90, 190, 255, 170)
_OPENING = 5  # The crosshair leaves its own voxel clear.


def outline(painter: QPainter, box: QRectF, colour: QColor, dashed: bool = False, oval: bool = False) -> None:
    """Draw a bright line on a dark one, which shows on any picture."""
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    style = Qt.PenStyle.DotLine if dashed else Qt.PenStyle.SolidLine
    for pen in (QPen(QColor(0, 0, 0, 60 if dashed else 150), 3), QPen(colour, 1.3, style)):
        painter.setPen(pen)
        if oval:
            painter.drawEllipse(box)
        else:
            painter.drawRect(box)


def draw_region(pane: Pane, painter: QPainter, region: Region, colour: QColor) -> None:
    """Outline a region of the data, dotted if this slice does not pass through it."""
    across, down = pane.plane.pair(region, slice(0, 1))
    area = QRectF(QPointF(across.start, down.start), QPointF(across.stop, down.stop))
    position = zip(pane.plane.position(pane.place), region, strict=False)
    here = all(at is None or part.start <= at < part.stop for at, part in position)
    outline(painter, pane.transform.mapRect(area), colour, dashed=not here)


def draw_roi(pane: Pane, painter: QPainter, roi: Mask, colour: QColor = ROI_COLOUR, tint: int = 0) -> None:
    """Outline a mask, and fill it to an opacity of `tint` in 255.

    It is traced on the screen's points, so its own size costs nothing.
    """
    sheet = pane.plane.cut(roi, pane.place)[..., 0]
    area = (pane.transform.mapRect(QRectF(pane.sheet)) & pane.viewport).toAlignedRect().adjusted(-1, -1, 1, 1)
    back = pane.transform.inverted()[0]
    x = np.floor((area.left() + np.arange(area.width() + 1)) * back.m11() + back.dx()).astype(int)
    y = np.floor((area.top() + np.arange(area.height() + 1)) * back.m22() + back.dy()).astype(int)
    row, column = y.clip(0, sheet.shape[0] - 1), x.clip(0, sheet.shape[1] - 1)
    inside = sheet[np.ix_(row, column)] & (row == y)[:, None] & (column == x)
    edge = (inside[:-1, :-1] != inside[1:, :-1]) | (inside[:-1, :-1] != inside[:-1, 1:])
    line, fill = np.uint32(colour.rgba()), np.uint32(colour.rgb() & 0xFFFFFF | tint << 24)
    data = np.where(edge, line, inside[:-1, :-1] * fill).tobytes()  # Named, because QImage only borrows it.
    image = QImage(data, area.width(), area.height(), QImage.Format.Format_ARGB32)
    painter.drawImage(area.topLeft(), image)


def draw_patches(pane: Pane, painter: QPainter, group: Group) -> None:
    """Outline the patches of a group, with the reference on top in a colour of its own."""
    for number, corner in reversed(list(enumerate(group.corners))):
        region = tuple(slice(start, start + size) for start, size in zip(corner, group.size, strict=False))
        draw_region(pane, painter, region, _MATCH if number else _REFERENCE)


def draw_crosshair(pane: Pane, painter: QPainter) -> None:
    """Draw the crosshair at the camera's cursor."""
    centre, frame = pane.position_of(pane.camera.cursor), pane.frame
    painter.setClipRect(frame)
    painter.setPen(QPen(_CROSSHAIR, 1))
    ways = QPointF(0, 1), QPointF(0, -1), QPointF(1, 0), QPointF(-1, 0)
    for way in ways[: 2 * len(pane.plane.axes)]:
        painter.drawLine(QLineF(centre + way * _OPENING, centre + way * 1e6))
