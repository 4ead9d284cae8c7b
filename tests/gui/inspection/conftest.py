import nibabel as nib
import numpy as np
import pytest
from PyQt6.QtCore import Qt
from scipy.spatial.transform import Rotation

from tests.gui.viewer.conftest import Hand

# Oblique, with its first two axes swapped and one of them flipped.
_STEPS = Rotation.from_euler("xyz", (8, -6, 11), degrees=True).as_matrix() @ [
    [0, -2, 0],
    [1.5, 0, 0],
    [0, 0, 3],
]
_AFFINE = nib.affines.from_matvec(_STEPS, (21, -13, -17))


class Inspector:
    """A user with the panel in sight."""

    def __init__(self, user, folder):
        self.user, self.folder = user, folder
        self.viewer, self.panel, self.document = (
            user.window.viewer,
            user.window.inspection,
            user.window.document,
        )

    def write(self, name, values, affine=_AFFINE):
        nib.save(nib.Nifti1Image(np.asarray(values, np.float32), affine), self.folder / name)
        return self.folder / name

    def open(self, values):
        self.user.open(path := self.write("scan.nii", values))
        self.panel.wanted.emit()
        self.user.wait()
        return nib.load(path, mmap=False)

    def drag(self, tool, *indices, button=Qt.MouseButton.LeftButton, keys=Qt.KeyboardModifier.NoModifier):
        self.viewer.action(tool).trigger()
        self.user.wait()
        places, qtbot = [self.viewer.widget_position(index) for index in indices], self.user.qtbot
        pane = places[0][0]
        qtbot.mousePress(pane, button, keys, places[0][1])
        for _, point in places[1:]:
            qtbot.mouseMove(pane, point)
        qtbot.mouseRelease(pane, button, keys, places[-1][1])

    def type(self, field, text):
        field.setText(text)
        self.user.qtbot.keyClick(field, Qt.Key.Key_Return)

    def colours(self, pane, *indices):
        """Return the colours on a pane at some places, once all that it waits for has come."""
        pane.grab()
        self.user.wait()
        image = pane.grab()
        while not pane.settled:
            image = pane.grab()
        pixels, points = (
            Hand.pixels(image.toImage()),
            (pane.position_of(index).toPoint() for index in indices),
        )
        return np.array([pixels[point.y(), point.x()] for point in points])

    def mask(self, number=0):
        return self.document.annotations.regions[number].on_grid(self.document.scene.data.grid[:3])


@pytest.fixture
def inspector(user, tmp_path):
    user.window.resize(1366, 768)
    return Inspector(user, tmp_path)
