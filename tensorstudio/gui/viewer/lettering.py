"""What is written on and around a pane: captions, hints, orientation letters and the colour scale."""

from PyQt6.QtCore import QPointF, QRectF, Qt
from PyQt6.QtGui import QColor, QFont, QFontMetricsF, QPainter, QPalette, QPen

from tensorstudio.gui.viewer.pane import Pane
from tensorstudio.gui.viewer.shading import Look, ramp
from tensorstudio.inspection.space import space_of

Align = Qt.AlignmentFlag
_SHADE = QColor(0, 0, 0, 190)
_LETTER = QColor("#ffd75e")
_SIDES = [Align.AlignVCenter | side for side in (Align.AlignLeft, Align.AlignRight)]
_SIDES += [Align.AlignHCenter | side for side in (Align.AlignTop, Align.AlignBottom)]


class LetteredPane(Pane):
    """A pane with its caption, hint, orientation letters, colour scale and the wipe's handle."""

    hint = ""
    parted = False  # A rule at its left parts the result's montage from the input's.
    captioned = shows_scale = True  # Of three planes, one has the caption and one the colour scale.

    def draw(self, painter: QPainter, for_print: bool = False) -> None:
        super().draw(painter, for_print)
        if not self.pictures:
            return
        painter.save()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        if self.captioned and self.tile is None and not for_print:
            self._draw_captions(painter)
        if self.parted:
            painter.fillRect(QRectF(0, 0, 3, self.height()), self.palette().window())
        if len(self.pictures) > 1:
            self._draw_wipe(painter)
        painter.setFont(self.lettering())
        last, frame = self.pictures[-1], self.frame
        if last.layer is None:
            self._draw_placeholder(painter)
        else:
            if self.hint and not for_print:
                room = frame.adjusted(0, 0, 0, -24)  # Above the colour scale.
                draw_tag(painter, room, Align.AlignHCenter | Align.AlignBottom, self.hint)
            painter.setFont(self.lettering(0.9))
            self._draw_orientation(painter, for_print)
            if last.scale and self.shows_scale:
                draw_scale(painter, frame, last.look)
        painter.restore()

    @property
    def caption(self) -> str:
        """What it shows: of a wipe, both halves."""
        return "  |  ".join(picture.caption for picture in self.pictures)

    def draw_figure_caption(self, painter: QPainter, line: QRectF) -> None:
        """Write the caption in black within `line`, in a smaller font if it is too long."""
        caption = self.caption
        needed = QFontMetricsF(self.lettering()).horizontalAdvance(caption)
        painter.setFont(self.lettering(min(1, max(0.3, 0.95 * line.width() / max(needed, 1)))))
        painter.setPen(QColor("black"))
        painter.drawText(line, Align.AlignCenter, caption)

    def lettering(self, size: float = 1.0, bold: bool = False) -> QFont:
        """Return the font for what is written on it, at a share of the usual size."""
        font = QFont(self.font())
        font.setPointSizeF(self.fontInfo().pointSizeF() * size * self.text_scale)
        font.setWeight(QFont.Weight.DemiBold if bold else QFont.Weight.Normal)
        return font

    def _draw_captions(self, painter: QPainter) -> None:
        """Write the captions right above the picture, over the pane's whole width if they need it."""
        captions, frame, height = [picture.caption for picture in self.pictures], self.frame, self.line_height
        for size in (1.05, 0.95, 0.85):
            painter.setFont(self.lettering(size, bold=True))
            metrics = QFontMetricsF(painter.font())
            needed = metrics.horizontalAdvance("    ".join(captions)) + 2
            if needed <= self.width():
                break
        width = room = min(self.width(), max(frame.width(), needed))
        line = QRectF(min(frame.left(), self.width() - width), max(frame.top() - height, 0), width, height)
        painter.setPen(self.palette().color(QPalette.ColorRole.WindowText))
        for caption, side in zip(captions, (Align.AlignLeft, Align.AlignRight), strict=False):
            text = metrics.elidedText(caption, Qt.TextElideMode.ElideRight, room)
            painter.drawText(line, side | Align.AlignVCenter, text)
            room -= metrics.horizontalAdvance(text + "  ")

    def _draw_placeholder(self, painter: QPainter) -> None:
        palette = self.palette()
        painter.setPen(QPen(palette.color(QPalette.ColorRole.Mid), 1, Qt.PenStyle.DashLine))
        painter.setBrush(palette.color(QPalette.ColorRole.Base))
        painter.drawRoundedRect(self.frame.adjusted(0.5, 0.5, -0.5, -0.5), 4, 4)
        painter.setPen(palette.color(QPalette.ColorRole.PlaceholderText))
        room = self.frame if min(self.frame.width(), 3 * self.frame.height()) > 150 else self.viewport
        painter.drawText(room.adjusted(8, 0, -8, 0), Align.AlignCenter | Qt.TextFlag.TextWordWrap, self.hint)

    def _draw_orientation(self, painter: QPainter, for_print: bool) -> None:
        plane, camera = self.plane, self.camera
        for letter, side in zip("" if self.tile else plane.letters, _SIDES, strict=False):
            draw_tag(painter, self.frame, side, letter, _LETTER)
        named = camera.three_planes or camera.projector or self.tile is not None or for_print
        if named and plane.depth is not None:
            active = plane == camera.plane and self.place == camera.cursor and not for_print
            ink = QColor("#7cc4ff" if active else "#c0c0c0")
            draw_tag(
                painter, self.frame, Align.AlignLeft | Align.AlignTop, self._slice_name(plane.depth), ink
            )

    def _slice_name(self, depth: int) -> str:
        camera, where = self.camera, str(self.place[depth])
        if camera.projector:
            first, *_, last = 2 * camera.projector.places(self.plane, self.place, camera.data.grid)
            whole = last[depth] - first[depth] + 1 == camera.data.grid[depth]
            where = "MIP" if whole else f"MIP {first[depth]}–{last[depth]}"
        elif self.tile is not None:
            where = space_of(camera.data).level(depth, self.place[depth]) or where
        return where if self.tile is not None else f"{self.plane.name} · {where}"

    def _draw_wipe(self, painter: QPainter) -> None:
        x, frame, knob = self.wipe_x, self.frame, self.knob
        for pen in (QPen(_SHADE, 3.5), QPen(QColor("white"), 1.5)):
            painter.setPen(pen)
            painter.drawLine(QPointF(x, frame.top() + 2), QPointF(x, frame.bottom() - 2))
        painter.setPen(QPen(_SHADE, 1))
        painter.setBrush(QColor("white"))
        painter.drawEllipse(knob, 12, 12)
        painter.setBrush(QColor("#333333"))
        for way in (-1, 1):
            painter.drawPolygon(*(knob + QPointF(way * dx, dy) for dx, dy in ((2.5, -4), (7.5, 0), (2.5, 4))))


def _shade(painter: QPainter, box: QRectF, ink: QColor | None = None) -> None:
    """Draw a dark patch, and take up a pen that can be read on it."""
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(_SHADE)
    painter.drawRoundedRect(box, 3, 3)
    painter.setPen(ink or QColor("white"))


def draw_tag(painter: QPainter, room: QRectF, where: Align, text: str, ink: QColor | None = None) -> None:
    """Write on a dark patch, which can be read over any picture."""
    box = painter.boundingRect(room.adjusted(6, 3, -6, -3), where, text)
    _shade(painter, box.adjusted(-3, -1, 3, 1), ink)
    painter.drawText(box, Align.AlignCenter | Qt.TextFlag.TextDontClip, text)


def draw_scale(painter: QPainter, frame: QRectF, look: Look) -> None:
    """Draw a colour map and the values at its ends, in the bottom right of `frame`."""
    metrics = QFontMetricsF(painter.font())
    low, high = (format(float(f"{value:.3g}"), "g").replace("-", "−") for value in (look.low, look.high))
    width = max(min(150, frame.width() / 2 - 28), metrics.horizontalAdvance(f"{low}  {high}"))
    bar = QRectF(frame.right() - width - 9, frame.bottom() - 16, width, 7)
    box = bar.adjusted(0, -metrics.height() - 1, 0, 0)
    _shade(painter, box.adjusted(-5, -2, 5, 5))
    painter.drawImage(bar, ramp(look.colour_map))
    painter.drawText(box, Align.AlignLeft | Align.AlignTop, low)
    painter.drawText(box, Align.AlignRight | Align.AlignTop, high)
