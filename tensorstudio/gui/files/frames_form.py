"""Choosing a range of frames and a scale of a long or large video."""

import math
from typing import Any

from PyQt6.QtCore import pyqtSignal
from PyQt6.QtWidgets import QComboBox, QFormLayout, QSpinBox, QWidget

from tensorstudio.files.reading import Entry, Selection
from tensorstudio.gui.widgets.actions import label

COMFORTABLE_VALUES = 100_000_000  # 400 MB, of which the window and a run keep several copies.
_SCALES = {"Full size": 1.0, "Half": 0.5, "A third": 1 / 3, "A quarter": 0.25, "An eighth": 0.125}
_ENOUGH_FRAMES = 15  # The offer keeps the full size unless fewer frames than this would fit.


def is_large_video(entry: Entry) -> bool:
    """Return True if only a part of this video should be offered."""
    return entry.axes.startswith("tyx") and math.prod(entry.shape) > COMFORTABLE_VALUES


class FramesForm(QWidget):
    """Chooses frames, numbered from 0 as `load` numbers them, and a scale."""

    changed = pyqtSignal()

    def __init__(self, entry: Entry) -> None:
        super().__init__()
        self._entry = entry
        self.first, self.count, self.scale = QSpinBox(), QSpinBox(), QComboBox()
        self._when = label(faint=True)
        self.first.setRange(0, entry.shape[0] - 1)
        self.count.setRange(1, entry.shape[0])
        self.first.setToolTip("The first frame to open, counted from 0")
        self.count.setToolTip("How many frames to open")
        self.scale.setToolTip("A smaller picture is quicker to restore, and is saved at that size")
        for text, scale in _SCALES.items():
            height, width = self._frame(scale)[:2]
            self.scale.addItem(f"{text}, {width}×{height}", scale)
        fitting = [COMFORTABLE_VALUES // math.prod(self._frame(scale)) for scale in _SCALES.values()]
        offer = next((n for n, count in enumerate(fitting) if count >= _ENOUGH_FRAMES), len(fitting) - 1)
        self.scale.setCurrentIndex(offer)
        self.count.setValue(fitting[offer])
        rows = QFormLayout(self)
        rows.setContentsMargins(0, 0, 0, 0)
        rows.addRow("&First frame", self.first)
        rows.addRow("&Number of frames", self.count)
        rows.addRow("", self._when)
        rows.addRow("&Scale", self.scale)
        for signal in (self.first.valueChanged, self.count.valueChanged, self.scale.currentIndexChanged):
            signal.connect(self._update)
        self._update()

    def options(self) -> dict[str, Any]:
        """Return the choice as options of `load`."""
        span, scale = self._span(), self.scale.currentData()
        frames = {"frames": (span.start, span.stop)} if len(span) < self._entry.shape[0] else {}
        return frames | ({"scale": scale} if scale < 1 else {})

    def shape(self) -> tuple[int, ...]:
        """Return the shape that the data would open with."""
        return (len(self._span()), *self._frame(self.scale.currentData()))

    def _span(self) -> range:
        start = self.first.value()
        return Selection(frames=(start, start + self.count.value())).span(self._entry.shape[0])

    def _frame(self, scale: float) -> tuple[int, ...]:
        shape = self._entry.shape
        return (*Selection(scale=scale).size(*shape[1:3]), *shape[3:])

    def _update(self) -> None:
        span, total, fps = self._span(), self._entry.shape[0], self._entry.fps
        if fps:
            start, stop, end = (_clock(frame / fps) for frame in (span.start, span.stop, total))
            self._when.setText(f"{start} to {stop} of {end} ({total:,} frames)")
        else:
            self._when.setText(f"of {total:,} frames")
        self.changed.emit()


def _clock(seconds: float) -> str:
    minutes, tenths = divmod(round(10 * seconds), 600)
    return f"{minutes}:{tenths / 10:04.1f}"
