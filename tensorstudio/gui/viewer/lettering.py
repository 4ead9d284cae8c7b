"""What is written on and around a pane: captions, hints, orientation letters and the colour scale."""

from __future__ import annotations

from typing import TYPE_CHECKING

from PyQt6.QtCore import QPointF, QRectF, Qt
from PyQt6.QtGui import QColor, QFont, QFontMetricsF, QPainter, QPalette, QPen

from tensorstudio.gui.viewer.shading import Look, ramp

if TYPE_CHECKING:
    from tensorstudio.gui.viewer.pane import Pane

Align = Qt.AlignmentFlag
_SHADE = QColor(0, 0, 0, 190)
_LETTER = QColor("#ffd75e")


def _font(pane: Pane, size: float = 1.0, bold: bool = False) -> QFont:
    font = QFont(pane.font())
    font.setPointSizeF(pane.fontInfo().pointSizeF() * size * pane.text_scale)
    font.setWeight(QFont.Weight.DemiBold if bold else QFont.Weight.Normal)
    return font


def line_height(pane: Pane) -> int:
    return round(pane.fontMetrics().height() * 1.6 * pane.text_scale)


def draw(pane: Pane, painter: QPainter, captioned: bool) -> None:
    if not pane.pictures:
        return
    painter.save()
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    if captioned:
        _captions(pane, painter)
    if len(pane.pictures) > 1:
        _wipe(pane, painter)
    painter.setFont(_font(pane))
    last, frame = pane.pictures[-1], pane.frame
    if last.layer is None:
        _placeholder(pane, painter)
    else:
        if pane.hint:
            _tag(painter, frame.adjusted(0, 0, 0, -24), Align.AlignHCenter | Align.AlignBottom, pane.hint)
        painter.setFont(_font(pane, 0.9))
        _orientation(pane, painter)
        if last.scale and pane.keyed:
            _scale(painter, frame, last.look)
    painter.restore()


def draw_figure_caption(pane: Pane, painter: QPainter, line: QRectF) -> None:
    """A figure cannot be widened to read it, so a long caption is made smaller instead of cut."""
    caption = pane.pictures[0].caption
    needed = QFontMetricsF(_font(pane)).horizontalAdvance(caption)
    painter.setFont(_font(pane, min(1, max(0.3, 0.95 * line.width() / max(needed, 1)))))
    painter.setPen(QColor("black"))
    painter.drawText(line, Align.AlignCenter, caption)


def _captions(pane: Pane, painter: QPainter) -> None:
    """They sit right above the picture, and take the pane's whole width only if they need it."""
    captions, frame, height = [picture.caption for picture in pane.pictures], pane.frame, line_height(pane)
    for size in (1.05, 0.95, 0.85):
        painter.setFont(_font(pane, size, bold=True))
        metrics = QFontMetricsF(painter.font())
        needed = metrics.horizontalAdvance("    ".join(captions)) + 2
        if needed <= pane.width():
            break
    width = room = min(pane.width(), max(frame.width(), needed))
    line = QRectF(min(frame.left(), pane.width() - width), max(frame.top() - height, 0), width, height)
    painter.setPen(pane.palette().color(QPalette.ColorRole.WindowText))
    for caption, side in zip(captions, (Align.AlignLeft, Align.AlignRight), strict=False):
        text = metrics.elidedText(caption, Qt.TextElideMode.ElideRight, room)
        painter.drawText(line, side | Align.AlignVCenter, text)
        room -= metrics.horizontalAdvance(text + "  ")


def _placeholder(pane: Pane, painter: QPainter) -> None:
    palette = pane.palette()
    painter.setPen(QPen(palette.color(QPalette.ColorRole.Mid), 1, Qt.PenStyle.DashLine))
    painter.setBrush(palette.color(QPalette.ColorRole.Base))
    painter.drawRoundedRect(pane.frame.adjusted(0.5, 0.5, -0.5, -0.5), 4, 4)
    painter.setPen(palette.color(QPalette.ColorRole.PlaceholderText))
    room = pane.frame if min(pane.frame.width(), 3 * pane.frame.height()) > 150 else pane.viewport
    painter.drawText(room.adjusted(8, 0, -8, 0), Align.AlignCenter | Qt.TextFlag.TextWordWrap, pane.hint)


def _tag(painter: QPainter, room: QRectF, where: Align, text: str, ink: QColor | None = None) -> None:
    """Write on a dark patch, which can be read over any picture."""
    box = painter.boundingRect(room.adjusted(6, 3, -6, -3), where, text)
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(_SHADE)
    painter.drawRoundedRect(box.adjusted(-3, -1, 3, 1), 3, 3)
    painter.setPen(ink or QColor("white"))
    painter.drawText(box, Align.AlignCenter | Qt.TextFlag.TextDontClip, text)


def _orientation(pane: Pane, painter: QPainter) -> None:
    plane, camera = pane.plane, pane.camera
    sides = (
        Align.AlignLeft | Align.AlignVCenter,
        Align.AlignRight | Align.AlignVCenter,
        Align.AlignTop | Align.AlignHCenter,
        Align.AlignBottom | Align.AlignHCenter,
    )
    for letter, side in zip(plane.letters, sides, strict=False):
        _tag(painter, pane.frame, side, letter, _LETTER)
    if camera.three_planes and plane.depth is not None:
        ink = QColor("#7cc4ff" if plane == camera.plane else "#c0c0c0")
        name = f"{plane.name} · {camera.cursor[plane.depth]}"
        _tag(painter, pane.frame, Align.AlignLeft | Align.AlignTop, name, ink)


def _scale(painter: QPainter, frame: QRectF, look: Look) -> None:
    metrics = QFontMetricsF(painter.font())
    low, high = (f"{value:.3g}".replace("-", "−") for value in (look.low, look.high))
    width = max(min(150, frame.width() / 2 - 28), metrics.horizontalAdvance(f"{low}  {high}"))
    bar = QRectF(frame.right() - width - 9, frame.bottom() - 16, width, 7)
    box = bar.adjusted(0, -metrics.height() - 1, 0, 0)
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(_SHADE)
    painter.drawRoundedRect(box.adjusted(-5, -2, 5, 5), 3, 3)
    painter.drawImage(bar, ramp(look.colour_map))
    painter.setPen(QColor("white"))
    painter.drawText(box, Align.AlignLeft | Align.AlignTop, low)
    painter.drawText(box, Align.AlignRight | Align.AlignTop, high)


def _wipe(pane: Pane, painter: QPainter) -> None:
    x, frame, knob = pane.wipe_x, pane.frame, pane.knob
    for pen in (QPen(_SHADE, 3.5), QPen(QColor("white"), 1.5)):
        painter.setPen(pen)
        painter.drawLine(QPointF(x, frame.top() + 2), QPointF(x, frame.bottom() - 2))
    painter.setPen(QPen(_SHADE, 1))
    painter.setBrush(QColor("white"))
    painter.drawEllipse(knob, 12, 12)
    painter.setBrush(QColor("#333333"))
    for way in (-1, 1):
        painter.drawPolygon(*(knob + QPointF(way * dx, dy) for dx, dy in ((2.5, -4), (7.5, 0), (2.5, 4))))
