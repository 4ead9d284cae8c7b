"""Seeing many slices at once: a montage, and a maximum-intensity projection."""

from PyQt6.QtCore import QSignalBlocker
from PyQt6.QtGui import QAction
from PyQt6.QtWidgets import QCheckBox, QFormLayout, QWidget

from tensorstudio.gui.inspection.parts import MARGINS
from tensorstudio.gui.state.latest import Latest
from tensorstudio.gui.state.tasks import Tasks
from tensorstudio.gui.viewer.options import explained, spin_box
from tensorstudio.gui.viewer.projector import Projector
from tensorstudio.gui.viewer.viewer import Viewer
from tensorstudio.gui.widgets.actions import action, label
from tensorstudio.gui.widgets.layout import row

_MOST_TILES = 64  # More would each be under 100 points wide on a laptop.


class ViewTab(QWidget):
    """Sets the camera's montage and projector, and follows them."""

    def __init__(self, viewer: Viewer, tasks: Tasks) -> None:
        super().__init__()
        self._viewer, self._camera, self.latest = viewer, viewer.camera, Latest(tasks)
        self._three_planes = viewer.action("Three planes")
        self._had_three = False
        self._following = False
        tip = "Show many slices or frames of the active plane at once"
        self.montage_action = action(self, "Montage", self._show_montage, tip, "Shift+M", checkable=True)
        tip = "Show the greatest value along each line of sight. A click goes to where that lies"
        self.projection_action = action(
            self, "Maximum-intensity projection", self._project, tip, "Shift+P", checkable=True
        )
        self.count = spin_box("Slices", "How many slices or frames the montage shows", 2, _MOST_TILES)
        self.count.setValue(12)
        self.first = spin_box("First slice", "Where the montage starts. Its slices are a whole step apart")
        self.last = spin_box("Last slice", "Where the montage ends. The wheel moves all its slices")
        self.slab = spin_box("Slab", "How many slices around the present one are projected", suffix=" slices")
        self.slab.setSpecialValueText("All slices")
        self.form = form = QFormLayout(self)
        form.setContentsMargins(*MARGINS)
        form.addRow(_switch(self.montage_action))
        form.addRow("Slices", self.count)
        form.addRow("From", row(None, (self.first, 1), label("to"), (self.last, 1)))
        form.addRow(_switch(self.projection_action))
        form.addRow("Through", self.slab)
        for name in ("Crosshair", "Contrast for each volume"):
            form.addRow(_switch(viewer.action(name)))
        for box in (self.count, self.first, self.last):
            box.valueChanged.connect(self._spread)
        self.slab.valueChanged.connect(lambda: self._project(self.projection_action.isChecked()))
        self._three_planes.toggled.connect(self._give_way)
        self.latest.ready.connect(viewer.stage.update)
        self._camera.changed.connect(self._follow)
        self._shown_for: object = None
        self._follow()

    def _show_montage(self, shown: bool) -> None:
        if self._following:
            return
        if shown:
            self._had_three = self._three_planes.isChecked()
            self._following = True
            self._three_planes.setChecked(False)
            self._following = False
        self._camera.set_montage(self.count.value() if shown else 0)
        if not shown and self._had_three:
            self._three_planes.setChecked(True)

    def _give_way(self, three: bool) -> None:
        if three:
            self._camera.set_montage(0)

    def _spread(self) -> None:
        if self._camera.montage and not self._following:
            self._following = True  # What was typed stays, though whole steps may fall short of it.
            self._camera.set_montage(self.count.value(), (self.first.value(), self.last.value()))
            self._following, self._shown_for = False, (self._camera.montage, self._camera.plane)

    def _project(self, on: bool) -> None:
        if self._following:
            return
        if on:
            self._viewer.action("Pan").trigger()
        self._camera.set_projector(Projector(self.latest, self.slab.value()) if on else None)

    def _follow(self) -> None:
        if self._following:
            return
        camera, depth = self._camera, self._camera.plane.depth
        self._following = True
        if not camera.projector:
            self.latest.clear()
        for each, on in ((self.montage_action, camera.montage), (self.projection_action, camera.projector)):
            each.setChecked(bool(on))
            each.setEnabled(depth is not None)
        for box in (self.count, self.first, self.last):
            box.setEnabled(bool(camera.montage))
        self.slab.setEnabled(bool(camera.projector))
        self.slab.setMaximum(max(camera.data.grid))
        if (camera.montage, camera.plane) != self._shown_for and camera.montage and depth is not None:
            for box, at in ((self.first, camera.montage[0]), (self.last, camera.montage[-1])):
                box.setMaximum(camera.data.grid[depth] - 1)
                box.setValue(at)
        self._following, self._shown_for = False, (camera.montage, camera.plane)


def _switch(action: QAction) -> QCheckBox:
    """Make a check box that stands for a checkable action."""
    box = explained(QCheckBox(action.text()), action.text(), action.toolTip())

    def follow() -> None:
        with QSignalBlocker(box):
            box.setChecked(action.isChecked())
        box.setEnabled(action.isEnabled())

    box.toggled.connect(action.setChecked)
    action.changed.connect(follow)
    follow()
    return box
