"""Typeset equations, as outlines that are sharp at any size and take the theme's colour."""

from functools import cache, partial
from threading import Lock

from PyQt6.QtCore import QPointF, QRectF, Qt
from PyQt6.QtGui import QPainter, QPainterPath, QPaintEvent
from PyQt6.QtWidgets import QWidget

from tensorstudio.gui.state.tasks import Tasks

_EM = 100  # The size at which outlines are made.
_LEADING = 0.45 * _EM
_PARSER = Lock()  # matplotlib shares one between threads.


@cache
def typeset(lines: tuple[str, ...]) -> QPainterPath:
    """Return the outline of some lines of mathtext. The first call is slow: make it in the background."""
    from matplotlib.font_manager import FontProperties
    from matplotlib.textpath import TextPath

    whole = QPainterPath()
    whole.setFillRule(Qt.FillRule.WindingFill)
    for line in lines:
        with _PARSER:
            text = TextPath((0, 0), f"${line}$", _EM, FontProperties(math_fontfamily="stix"))
        outline = QPainterPath()
        draw = {
            text.MOVETO: outline.moveTo,
            text.LINETO: outline.lineTo,
            text.CURVE3: outline.quadTo,
            text.CURVE4: outline.cubicTo,
        }
        for points, code in text.iter_segments(simplify=False):
            if code in draw:
                draw[code](*(QPointF(x, -y) for x, y in points.reshape(-1, 2)))  # type: ignore[operator]
        top = whole.boundingRect().bottom() + (0 if whole.isEmpty() else _LEADING)
        whole.addPath(outline.translated(QPointF(0, top) - outline.boundingRect().topLeft()))
    return whole


class Equation(QWidget):
    """Shows lines of mathtext, as large as fits."""

    def __init__(self, tasks: Tasks) -> None:
        super().__init__()
        self._tasks = tasks
        self._outlines: dict[tuple[str, ...], QPainterPath | None] = {}
        self.lines: tuple[str, ...] = ()
        self.setMinimumHeight(40)

    @property
    def outline(self) -> QPainterPath | None:
        """The outline of the present lines, once they are typeset."""
        return self._outlines.get(self.lines)

    def show_lines(self, lines: tuple[str, ...]) -> None:
        """Show an equation once it is typeset."""
        self.lines = lines
        self.setAccessibleDescription(" ".join(lines))
        self.update()
        if lines not in self._outlines:
            self._outlines[lines] = None
            self._tasks.start(lambda: typeset(lines), partial(self._receive, lines))

    def _receive(self, lines: tuple[str, ...], outline: QPainterPath) -> None:
        self._outlines[lines] = outline
        self.update()

    def paintEvent(self, event: QPaintEvent | None) -> None:
        if (outline := self.outline) is None:
            return
        size, room = outline.boundingRect(), QRectF(self.rect()).adjusted(2, 2, -2, -2)
        scale = min(
            1.35 * self.fontMetrics().height() / _EM,
            room.width() / size.width(),
            room.height() / size.height(),
        )
        painter = QPainter(self)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.translate(room.left(), room.center().y() - scale * size.height() / 2)
        painter.scale(scale, scale)
        painter.fillPath(outline, self.palette().text())
