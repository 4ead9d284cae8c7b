"""The view as a figure: the panes closed up, with their captions, letters and a scale bar."""

import math
from collections.abc import Callable, Sequence
from pathlib import Path

from PyQt6.QtCore import QPointF, QRectF, Qt
from PyQt6.QtGui import QColor, QImage, QPainter

from tensorstudio.errors import InputError
from tensorstudio.files import replacing
from tensorstudio.gui.viewer.lettering import LetteredPane
from tensorstudio.gui.viewer.stage import PaneStage
from tensorstudio.inspection.space import space_of

FILTERS = "PNG picture (*.png);;JPEG picture (*.jpg)"
_DETAIL = 3  # A figure's pixels to one point of the screen: about 300 dots an inch at the size on screen.
_GUTTER = 4


def figure(stage: PaneStage, captioned: bool) -> QImage:
    """Return what the panes show. Those that have no picture yet are left out."""
    panes = [pane for pane in stage.panes if pane in stage.shown and not pane.empty]
    frames = [pane.frame.translated(pane.pos().toPointF()) for pane in panes]
    line = panes[0].line_height if captioned else 0
    heads = [
        frame.adjusted(0, -line * pane.captioned, 0, 0) for pane, frame in zip(panes, frames, strict=True)
    ]
    x = _closed_up([(each.left(), each.right()) for each in heads])
    y = _closed_up([(each.top(), each.bottom()) for each in heads])
    width = max(x(each.left()) + each.width() for each in frames) + _GUTTER
    height = max(y(each.top()) + each.height() for each in frames) + _GUTTER
    image = QImage(round(width * _DETAIL), round(height * _DETAIL), QImage.Format.Format_RGB32)
    scan = stage.camera.data.kind == "volume"
    image.fill(QColor("black" if scan else "white"))
    with QPainter(image) as painter:
        painter.setFont(stage.font())
        for pane, frame in zip(panes, frames, strict=True):
            painter.resetTransform()
            painter.scale(_DETAIL, _DETAIL)
            painter.translate(x(frame.left()), y(frame.top()))
            if line and pane.captioned:
                painter.setFont(pane.lettering(bold=True))
                painter.setPen(QColor("white" if scan else "black"))
                painter.drawText(QPointF(2, -line / 3), pane.caption)
                painter.setFont(stage.font())
            painter.translate(-pane.frame.topLeft())
            pane.draw(painter, for_print=True)
            if _needs_bar(pane, panes):
                _draw_bar(pane, painter)
    return image


def save_figure(path: Path, image: QImage) -> None:
    """Write a figure in the format that the path's ending asks for."""
    if not (kind := {".png": "PNG", ".jpg": "JPEG", ".jpeg": "JPEG"}.get(path.suffix.lower())):
        raise InputError(f"{path} cannot hold a figure: give a name that ends in .png or .jpg.")
    image.setDotsPerMeterX(dots := round(300 / 0.0254))
    image.setDotsPerMeterY(dots)
    with replacing(path, overwrite=True) as draft:
        if not image.save(str(draft), kind, 95 if kind == "JPEG" else -1):
            raise InputError(f"Cannot save {path}. Check that its disk has room.")


def _closed_up(spans: Sequence[tuple[float, float]]) -> Callable[[float], float]:
    """Return the map of places along a line that narrows what no span covers to a gutter."""
    cuts: list[tuple[float, float]] = []
    reach = 0.0
    for start, stop in sorted(spans):
        if start - reach > _GUTTER or not cuts:
            cuts.append((start, start - reach - _GUTTER))
        reach = max(reach, stop)
    return lambda at: at - sum(cut for start, cut in cuts if start <= at)


def _needs_bar(pane: LetteredPane, panes: Sequence[LetteredPane]) -> bool:
    """One bar serves all the panes of a scale. A tensor has none."""
    alike = (each for each in panes if math.isclose(each.scale, pane.scale, rel_tol=0.02))
    return pane.camera.data.kind != "tensor" and pane is next(alike)


def _draw_bar(pane: LetteredPane, painter: QPainter) -> None:
    space, frame = space_of(pane.camera.data), pane.frame
    step = math.hypot(*space.steps[:, space.axes.index(pane.plane.axes[0])])
    points = abs(pane.transform.m11()) / step  # To one unit of length.
    power = 10.0 ** math.floor(math.log10(frame.width() / 3.5 / points))
    length = max(
        each * power for each in (1, 2, 5) if each == 1 or each * power * points <= frame.width() / 3.5
    )
    bar, text = QRectF(frame.left() + 9, frame.bottom() - 11, length * points, 3), f"{length:g} {space.unit}"
    painter.setFont(pane.lettering(0.9))
    words = QRectF(painter.fontMetrics().boundingRect(text)).translated(bar.left(), bar.top() - 5)
    painter.fillRect((bar | words).adjusted(-4, -1, 4, 4), QColor(0, 0, 0, 190))
    painter.fillRect(bar, Qt.GlobalColor.white)
    painter.setPen(Qt.GlobalColor.white)
    painter.drawText(QPointF(bar.left(), bar.top() - 5), text)
