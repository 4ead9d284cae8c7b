"""Fields that show where the crosshair is, and move it to what is typed."""

import re

from PyQt6.QtWidgets import QGridLayout, QLineEdit, QWidget

from tensorstudio.errors import InputError
from tensorstudio.gui.viewer.options import explained
from tensorstudio.gui.viewer.viewer import Viewer
from tensorstudio.gui.widgets.actions import label, tool_button
from tensorstudio.inspection.space import space_of

_NUMBER = re.compile(r"[-+]?(?:\d+\.?\d*|\.\d+)")


class GoTo(QWidget):
    """A voxel or pixel, and a scan's millimetres. Each takes numbers however they are parted."""

    def __init__(self, viewer: Viewer) -> None:
        super().__init__()
        self._viewer, self._camera = viewer, viewer.camera
        self.index = explained(QLineEdit(), "Go to a voxel", "")
        tip = "Type or paste x, y, z in the scanner's millimetres (RAS+), and press Enter  (Ctrl+L)"
        self.millimetres = explained(QLineEdit(), "Go to millimetres", tip)
        self._name, self._unit, self.problem = label(), label("mm"), label(wrap=True)
        self.problem.setStyleSheet("color: #d55e00")
        grid = QGridLayout(self)
        grid.setContentsMargins(0, 0, 0, 0)
        grid.setSpacing(3)
        for line, widgets in enumerate(((self._name, self.index), (self._unit, self.millimetres))):
            for place, widget in enumerate(widgets):
                grid.addWidget(widget, line, place)
        grid.addWidget(tool_button(viewer.action("Crosshair")), 0, 2)
        grid.addWidget(self.problem, 2, 0, 1, 3)
        for field in (self.index, self.millimetres):
            field.returnPressed.connect(lambda field=field: self._go(field))
        self._camera.changed.connect(self._follow)
        self._shown_for: object = None
        self._follow()

    @property
    def _axes(self) -> dict[str, int]:
        """The axis of each number, in the readout's order."""
        data = self._camera.data
        named = {"image": {"x": 1, "y": 0}, "video": {"x": 2, "y": 1, "frame": 0}}
        if data.kind == "volume":
            return {name: axis for axis, name in enumerate(("i", "j", "k", "volume")[: len(data.grid)])}
        return named.get(data.kind, {f"axis {axis}": axis for axis in range(len(data.grid))})

    def take_keys(self) -> None:
        """Put the keyboard in the field of millimetres or, if there is none, of the index."""
        field = self.index if self.millimetres.isHidden() else self.millimetres
        field.setFocus()
        field.selectAll()

    def _go(self, field: QLineEdit) -> None:
        numbers = [float(each) for each in _NUMBER.findall(re.sub("[−–]", "-", field.text()))]
        try:
            places = self._index_of(numbers) if field is self.index else self._voxel_at(numbers)
        except InputError as error:
            self.problem.setText(str(error))
            self.problem.show()
            return
        self._shown_for = self._viewer.tools.hover = None  # The readout then tells of the crosshair.
        self._camera.go_to(places)
        self._follow()
        self._viewer.action("Crosshair").setChecked(True)
        self._viewer.stage.main.setFocus()

    def _index_of(self, numbers: list[float]) -> dict[int, int]:
        axes, data = self._axes, self._camera.data
        places = dict(zip(axes.values(), numbers, strict=False))
        fits = all(at.is_integer() and 0 <= at < data.grid[axis] for axis, at in places.items())
        if not (fits and len(space_of(data).axes) <= len(numbers) <= len(axes)):
            ranges = ", ".join(f"{name} 0 to {data.grid[axis] - 1}" for name, axis in axes.items())
            raise InputError(f"Give whole numbers: {ranges}.")
        return {axis: int(at) for axis, at in places.items()}

    def _voxel_at(self, numbers: list[float]) -> dict[int, int]:
        if len(numbers) != 3:
            raise InputError("Give three numbers, such as −42, 18, 6.5.")
        return dict(enumerate(space_of(self._camera.data).voxel_at(numbers)))

    def _follow(self) -> None:
        data, cursor = self._camera.data, self._camera.cursor
        if self._shown_for == (data, cursor):
            return
        self._shown_for, space = (data, cursor), space_of(data)
        self.problem.hide()
        self._name.setText({"volume": "Voxel", "tensor": "Index"}.get(data.kind, "Pixel"))
        self.index.setText(", ".join(str(cursor[axis]) for axis in self._axes.values()))
        self.index.setToolTip(f"Type {', '.join(self._axes)}, counted from 0, and press Enter")
        for each in (self._unit, self.millimetres):
            each.setVisible(space.oriented)
        if space.oriented:
            digits = 1 if space.voxel_size > 0.01 else 3
            self.millimetres.setText(
                ", ".join(f"{round(at, digits):zg}" for at in space.millimetres(cursor[:3]))
            )
        for field in (self.index, self.millimetres):
            field.setCursorPosition(0)
