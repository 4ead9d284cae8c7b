"""A run as a GIF or an MP4: the input, the estimate and the plots, frame by frame."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
from PIL import Image
from PyQt6.QtCore import QObject, QPoint, QRect, Qt, QTimer
from PyQt6.QtGui import QFont, QImage, QPainter
from PyQt6.QtWidgets import QWidget
from pyqtgraph.functions import ndarray_from_qimage

from tensorstudio.data.dataset import Array, Dataset
from tensorstudio.errors import InputError
from tensorstudio.files import check_writable, replacing, stem_of
from tensorstudio.gui.classroom.playhead import Playhead, describe
from tensorstudio.gui.panels.plots import Plots
from tensorstudio.gui.places import choose_destination
from tensorstudio.gui.studio import Studio
from tensorstudio.project.teaching.history import Frame, History

WIDTH, HEIGHT = 1120, 480
MOST_FRAMES = 60
_FPS, _REST = 8, 12  # The last frame stays for `_REST` more.
_PLOTS, _SIDE = QRect(792, 0, 328, HEIGHT), 376
_FILTERS = "GIF animation (*.gif);;MP4 video (*.mp4)"


class Animation(QObject):
    def __init__(self, studio: Studio, playhead: Playhead, window: QWidget) -> None:
        super().__init__(window)
        self._studio, self._playhead, self._window = studio, playhead, window
        self._drawing: Iterator[None] | None = None
        self._timer = QTimer(self)
        self._timer.timeout.connect(self._draw_next)
        studio.display.changed.connect(self._follow_display)
        self._history: History | None = None

    @property
    def busy(self) -> bool:
        return self._drawing is not None

    def export(self) -> None:
        stem = f"{stem_of(self._studio.document.scene.data.name) or 'run'}-{self._studio.display.method.name}"
        if path := choose_destination(self._window, "Export the run", stem, _FILTERS):
            self.save(path)

    def save(self, path: Path) -> None:
        """Draw a frame whenever the window is idle, then encode them in the background."""
        try:
            if path.suffix.lower() not in (".gif", ".mp4"):
                raise InputError(f"{path} cannot hold an animation: give a name that ends in .gif or .mp4.")
            check_writable(path, overwrite=True)
        except InputError as error:
            self._studio.notices.error(str(error))
            return
        if history := self._playhead.history:
            self._history, self._drawing = history, self._drawn(history, path)
            self._studio.notices.advise(f"Drawing {path.name}…", ("Cancel", self.cancel))
            self._timer.start(0)

    def cancel(self) -> None:
        self._timer.stop()
        self._drawing = self._history = None

    def _follow_display(self) -> None:
        if self.busy and self._playhead.history is not self._history:
            self.cancel()
            self._studio.notices.advise("The animation was not saved, since its run is no longer on show.")

    def _draw_next(self) -> None:
        if self._drawing and next(self._drawing, True):
            self.cancel()

    def _drawn(self, history: History, path: Path) -> Iterator[None]:
        studio, latest, plots, pictures = self._studio, self._playhead.latest, Plots(), []
        plots.setAttribute(Qt.WidgetAttribute.WA_DontShowOnScreen)
        plots.setFixedSize(_PLOTS.size())
        plots.show()
        given = studio.viewer.picture(np.where(history.damaged.missing, np.nan, history.damaged.values))
        try:
            for frame in chosen_frames(history.frames):
                plots.show_reports(
                    studio.display.method, history.reports[: frame.count], studio.display.truth
                )
                yield
                restored = studio.viewer.picture(history.estimate(frame, latest))
                caption = f"{studio.display.method.title}, {describe(frame.report)}"
                pictures.append(_composed({"Input": given, caption: restored}, plots))
                yield
        finally:
            plots.deleteLater()
        saved = f"Saved {path.name}."
        studio.tasks.start(
            lambda: _write(path, pictures), lambda _: studio.notices.advise(saved), f"Saving {path.name}…"
        )


def chosen_frames(frames: list[Frame]) -> list[Frame]:
    """Keep the ends of iterations; of too many, mostly the early ones, in which the most happens."""
    ends = [frame for frame in frames if not frame.report.update]
    ends = ends if len(ends) > 1 else frames
    if len(ends) <= MOST_FRAMES:
        return list(ends)
    power = 2 if ends[-1].fit and ends[-1].report.blocks == 1 else 1
    extra = (len(ends) - MOST_FRAMES) * np.linspace(0, 1, MOST_FRAMES) ** power
    return [ends[number + round(more)] for number, more in enumerate(extra)]


def _composed(pictures: dict[str, QImage], plots: Plots) -> Array:
    canvas, font = QImage(WIDTH, HEIGHT, QImage.Format.Format_RGBX8888), QFont(plots.font())
    canvas.fill(plots.palette().window().color())
    font.setPixelSize(18)
    painter = QPainter(canvas)
    painter.setFont(font)
    painter.setPen(plots.palette().text().color())
    for number, (caption, picture) in enumerate(pictures.items()):
        room = QRect(14 + number * (_SIDE + 12), 48, _SIDE, HEIGHT - 62)
        area = QRect(QPoint(), picture.size().scaled(room.size(), Qt.AspectRatioMode.KeepAspectRatio))
        area.moveCenter(room.center())
        modes = Qt.TransformationMode
        mode = modes.FastTransformation if area.width() > 3 * picture.width() else modes.SmoothTransformation
        painter.drawImage(area, picture.scaled(area.size(), transformMode=mode))
        painter.drawText(
            QRect(room.left(), area.top() - 32, _SIDE, 28), Qt.AlignmentFlag.AlignCenter, caption
        )
    painter.drawPixmap(_PLOTS, plots.grab())
    painter.end()
    return ndarray_from_qimage(canvas)[..., :3].copy()


def _write(path: Path, pictures: list[Array]) -> None:
    if path.suffix.lower() == ".mp4":
        from tensorstudio.files.video_writer import writing_video

        with writing_video(path, Dataset(pictures[0][None], "video", fps=_FPS), overwrite=True) as append:
            for picture in (*pictures, *pictures[-1:] * _REST):
                append(picture[None])
        return
    # One palette for every frame keeps the still parts from flickering, and out of the file.
    palette = Image.fromarray(np.vstack([pictures[0], pictures[-1]])[::2, ::2]).quantize(255)
    first, *rest = (
        Image.fromarray(each).quantize(palette=palette, dither=Image.Dither.NONE) for each in pictures
    )
    durations = [1000 // _FPS] * len(rest) + [1000 * (1 + _REST) // _FPS]
    with replacing(path, overwrite=True) as draft:
        first.save(
            draft,
            "GIF",
            save_all=True,
            append_images=rest,
            duration=durations if rest else durations[0],
            loop=0,
        )
