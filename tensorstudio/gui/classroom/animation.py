"""A run as a GIF or an MP4: the input, the estimate and the plots, frame by frame."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
from PIL import Image
from PyQt6.QtCore import QObject, QPoint, QRect, Qt, QTimer
from PyQt6.QtGui import QFont, QImage, QPainter
from PyQt6.QtWidgets import QWidget
from pyqtgraph.functions import ndarray_from_qimage

from tensorstudio.data.dataset import Array, Dataset
from tensorstudio.data.metrics import quick_score
from tensorstudio.errors import InputError
from tensorstudio.files import check_writable, replacing, stem_of
from tensorstudio.files.saving import writing_video
from tensorstudio.gui.plots.column import Plots
from tensorstudio.gui.state.shown import ShownRun, describe
from tensorstudio.gui.state.tasks import Tasks
from tensorstudio.gui.widgets.dialogs import choose_destination
from tensorstudio.gui.widgets.notices import Notices
from tensorstudio.teaching.history import Frame, History

# The sizes and times are set by eye, for a slide.
WIDTH, HEIGHT = 1200, 480
MOST_FRAMES = 60
_SECONDS, _REST = 5, 2  # About how long the run plays, and how long its last frame then stays.
_PLOTS, _SIDE = QRect(872, 0, 328, HEIGHT), 418
_STILL = 14 + _SIDE  # The width that the input takes.
_CLEAR = 255  # A GIF's transparent colour.
_SETTLED_PIXELS = 10_000  # K-means refines a palette until fewer pixels than this change colour.
_FILTERS = "GIF animation (*.gif);;MP4 video (*.mp4)"


class Animation(QObject):
    """Draws the run on show. `picture` draws values as the viewer shows them."""

    def __init__(
        self,
        shown: ShownRun,
        tasks: Tasks,
        picture: Callable[[Array], QImage],
        notices: Notices,
        window: QWidget,
    ) -> None:
        super().__init__(window)
        self._shown, self._tasks, self._picture = shown, tasks, picture
        self._notices, self._window = notices, window
        self._drawing: Iterator[None] | None = None
        self._timer = QTimer(self)
        self._timer.timeout.connect(self._draw_next)
        self._shown.changed.connect(self._follow_shown)
        self._history: History | None = None

    @property
    def busy(self) -> bool:
        """Whether frames are being drawn."""
        return self._drawing is not None

    def export(self) -> None:
        """Ask for a file, and save the animation in it."""
        name = self._shown.job.scene.data.name if self._shown.job else ""
        stem = f"{stem_of(name) or 'run'}-{self._shown.method.short_name}"
        if path := choose_destination(self._window, "Export the run", stem, _FILTERS):
            self.save(path)

    def save(self, path: Path) -> None:
        """Draw a frame whenever the window is idle, then encode them in the background."""
        try:
            if path.suffix.lower() not in (".gif", ".mp4"):
                raise InputError(f"{path} cannot hold an animation: give a name that ends in .gif or .mp4.")
            check_writable(path, overwrite=True)
        except InputError as error:
            self._notices.error(str(error))
            return
        if history := self._shown.history:
            self._history, self._drawing = history, self._drawn(history, path)
            self._notices.advise(f"Drawing {path.name}…", ("Cancel", self.cancel))
            self._timer.start(0)

    def cancel(self) -> None:
        """Stop drawing, and write nothing."""
        self._timer.stop()
        self._drawing = self._history = None

    def _follow_shown(self) -> None:
        if self.busy and self._shown.history is not self._history:
            self.cancel()
            self._notices.advise("The animation was not saved, since its run is no longer on show.")

    def _draw_next(self) -> None:
        if self._drawing and next(self._drawing, True):
            self.cancel()

    def _drawn(self, history: History, path: Path) -> Iterator[None]:
        latest, plots, pictures = self._shown.latest, Plots(), []
        method, truth = self._shown.method, self._shown.truth
        plots.setAttribute(Qt.WidgetAttribute.WA_DontShowOnScreen)
        plots.setFixedSize(_PLOTS.size())
        plots.show()
        given = self._picture(np.where(history.damaged.missing, np.nan, history.damaged.values))
        try:
            plots.show_reports(method, [], truth)
            plots.finish()
            yield
            pictures.append(_composed({"Input": given, f"{self._shown.caption}, not begun": given}, plots))
            for frame in chosen_frames(history.frames):
                plots.show_reports(method, history.reports[: frame.count], truth)
                plots.finish()
                yield
                values = history.estimate(frame, latest)
                caption = f"{self._shown.caption}, {describe(frame.report)}{self._score(history, values)}"
                pictures.append(_composed({"Input": given, caption: self._picture(values)}, plots))
                yield
        finally:
            plots.deleteLater()
        write, saved = partial(_write, path, pictures), f"Saved {path.name}."
        self._tasks.start(write, lambda _: self._notices.advise(saved), f"Saving {path.name}…", saves=True)

    def _score(self, history: History, values: Array) -> str:
        """Only an experiment has one, and only where a frame holds every value."""
        job = self._shown.job
        if not (job and job.scene.clean and history.stride == 1) or np.isnan(values).any():
            return ""
        return f":  {quick_score(job.scene.data, values)}".rstrip(": ")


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
    fps = min(max(round(len(pictures) / _SECONDS), 2), 10)
    if path.suffix.lower() == ".mp4":
        with writing_video(path, Dataset(pictures[0][None], "video", fps=fps), overwrite=True) as append:
            for picture in (*pictures, *pictures[-1:] * (_REST * fps)):
                append(picture[None])
        return
    first, rest = _gif_frame(pictures[0], 0), [_gif_frame(picture, _STILL) for picture in pictures[1:]]
    durations = [1000 // fps] * len(rest) + [1000 // fps + 1000 * _REST]
    with replacing(path, overwrite=True) as draft:
        first.save(draft, "GIF", save_all=True, append_images=rest, duration=durations, disposal=1, loop=0)


def _gif_frame(picture: Array, left: int) -> Image.Image:
    """Give the pictures and the plots their own colours. Up to `left`, the frame before shows through."""
    indices, palette = np.full((HEIGHT, WIDTH), _CLEAR, np.uint8), b""
    for columns, colours in ((slice(left, _PLOTS.left()), 200), (slice(_PLOTS.left(), WIDTH), 55)):
        part = Image.fromarray(picture[:, columns]).quantize(colours, kmeans=_SETTLED_PIXELS)
        indices[:, columns] = np.asarray(part) + len(palette) // 3
        palette += bytes(part.getpalette() or ())
    frame = Image.fromarray(indices)
    frame.putpalette(palette.ljust(768))
    frame.info["transparency"] = _CLEAR
    return frame
