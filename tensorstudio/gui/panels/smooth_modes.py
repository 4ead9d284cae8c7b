"""Tick boxes for the modes that have the smoothness prior."""

from collections.abc import Mapping
from typing import Any

from PyQt6.QtCore import QSignalBlocker, pyqtSignal
from PyQt6.QtWidgets import QCheckBox, QGridLayout, QWidget

from tensorstudio.gui.widgets.actions import label, tipped

_TIP = "Expect neighbours along this mode to be alike, as in space, time or a spectrum."
_NAMES = {"y": "rows", "x": "columns", "t": "time"}


class SmoothModes(QWidget):
    """Stands for the two settings in `NAMES`, and shows what they come to for data with these `axes`."""

    NAMES = ("smooth", "smooth_axes")
    changed = pyqtSignal(dict)  # New values of both.

    def __init__(self, axes: str) -> None:
        super().__init__()
        self._usual = {axis for axis, name in enumerate(axes) if name not in "cn"}
        self.boxes = {
            axis: tipped(QCheckBox(_NAMES.get(name, str(axis + 1))), _TIP)
            for axis, name in enumerate(axes)
            if name != "c"
        }
        grid, across = QGridLayout(self), 4
        grid.setContentsMargins(0, 0, 0, 0)
        grid.setSpacing(4)
        grid.addWidget(label("Smooth along modes"), 0, 0, 1, across + 1)
        grid.setColumnStretch(across, 1)
        for place, (axis, box) in enumerate(self.boxes.items()):
            box.setAccessibleName(f"Smooth along mode {axis + 1}")
            box.toggled.connect(self._announce)
            grid.addWidget(box, 1 + place // across, place % across)

    def show_values(self, settings: Mapping[str, Any]) -> None:
        """Tick the modes that these settings make smooth."""
        given = settings.get("smooth_axes", self._usual) if settings.get("smooth", True) else ()
        for axis, box in self.boxes.items():
            with QSignalBlocker(box):
                box.setChecked(axis == given if isinstance(given, int) else axis in given)

    def _announce(self) -> None:
        ticked = tuple(axis for axis, box in self.boxes.items() if box.isChecked())
        values: dict[str, Any] = dict.fromkeys(self.NAMES)
        if set(ticked) != self._usual:
            values |= {"smooth_axes": ticked} if ticked else {"smooth": False}
        self.changed.emit(values)
