"""Saying what the axes of a bare array are."""

from typing import Any

from PyQt6.QtCore import pyqtSignal
from PyQt6.QtWidgets import QComboBox, QFormLayout, QWidget

from tensorstudio.files.axes import ordered_axes, usual_axes
from tensorstudio.files.reading import Entry

_MEANINGS = {
    "yx": "A grey picture",
    "yxc": "A colour picture",
    "tyx": "A grey video",
    "tyxc": "A colour video",
    "ijk": "A scan",
    "ijkt": "A scan over time",
}
_AXIS_NAMES = {
    "y": "Rows",
    "x": "Columns",
    "c": "Colour",
    "t": "Time",
    "i": "Space, i",
    "j": "Space, j",
    "k": "Slices, k",
}


def has_unclear_axes(entry: Entry) -> bool:
    """Return True if the axes need a question. A matrix, or rows by columns by three, is a picture."""
    return not entry.axes and len(entry.shape) in (3, 4) and usual_axes(entry.shape) != "yxc"


class AxesForm(QWidget):
    """Choosing a meaning for one axis swaps it with the axis that had it, so the answer always fits."""

    changed = pyqtSignal()

    def __init__(self, entry: Entry) -> None:
        super().__init__()
        self._shape, self._letters = entry.shape, ""
        self.meaning = QComboBox()
        self.meaning.setToolTip("Pictures, video and scans are taken to be smooth along space and time")
        for axes, text in _MEANINGS.items():
            if len(axes) == len(entry.shape) and ("c" not in axes or 3 in entry.shape):
                self.meaning.addItem(text, axes)
        self.meaning.addItem("A plain tensor", "n" * len(entry.shape))
        self._rows = QFormLayout(self)
        self._rows.setContentsMargins(0, 0, 0, 0)
        self._rows.addRow("It &holds", self.meaning)
        self.boxes = [QComboBox() for _ in entry.shape]
        for axis, box in enumerate(self.boxes):
            box.setToolTip("What changes along this axis")
            box.activated.connect(lambda _, axis=axis: self._swap(axis))
            self._rows.addRow(f"Axis &{axis + 1}, of {entry.shape[axis]}", box)
        self.meaning.setCurrentIndex(self.meaning.findData(usual_axes(entry.shape)))
        self.meaning.currentIndexChanged.connect(self._take_meaning)
        self._take_meaning()

    def options(self) -> dict[str, Any]:
        """Return the choice as options of `load`."""
        return {"axes": self._letters}

    def shape(self) -> tuple[int, ...]:
        """Return the shape that the data would open with."""
        if "n" in self._letters:
            return self._shape
        return tuple(
            self._shape[self._letters.index(each)] for each in ordered_axes(self._letters, self._shape)
        )

    def _take_meaning(self) -> None:
        letters = list(self.meaning.currentData())
        if "".join(letters) == "tyxc" and self._shape[2] == 3 != self._shape[3]:
            letters = list("yxct")  # MATLAB's order.
        elif "c" in letters:
            letters.insert(max(axis for axis, size in enumerate(self._shape) if size == 3), letters.pop())
        self._show("".join(letters))

    def _swap(self, axis: int) -> None:
        old, new = self._letters[axis], self.boxes[axis].currentData()
        self._show(self._letters.translate(str.maketrans(old + new, new + old)))

    def _show(self, letters: str) -> None:
        self._letters = letters
        for box, size, own in zip(self.boxes, self._shape, letters, strict=True):
            box.clear()
            for other, other_size in zip(letters, self._shape, strict=True):
                if other != "n" and ("c" not in (own, other) or size == other_size):
                    box.addItem(_AXIS_NAMES[other], other)
            box.setCurrentIndex(box.findData(own))
            self._rows.setRowVisible(box, own != "n")
        self.changed.emit()
