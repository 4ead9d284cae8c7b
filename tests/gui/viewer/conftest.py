import numpy as np
import pytest
from PyQt6.QtCore import QPoint, QPointF, Qt
from PyQt6.QtGui import QWheelEvent
from PyQt6.QtWidgets import QApplication

from tensorstudio.data.damage import apply_damage
from tensorstudio.gui.viewer.viewer import Viewer

LEFT, PLAIN = Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier


class Hand:
    """Works a viewer, and applies its steps as the window would."""

    def __init__(self, viewer, qtbot):
        self.viewer, self.qtbot, self.steps = viewer, qtbot, []
        viewer.step_made.connect(self._apply)

    def _apply(self, step):
        self.steps.append(step)
        self.damaged = step.apply(self.damaged)
        self.viewer.show_input(self.damaged, self.clean)

    def open(self, data, *damage, clean=True):
        self.damaged, self.clean = apply_damage(data, damage), data.values if clean else None
        self.viewer.show_input(self.damaged, self.clean)
        self.settle()

    def settle(self):
        for _ in range(3):  # Layouts within layouts take a turn each.
            QApplication.processEvents()

    def use(self, *names):
        for name in names:
            self.viewer.action(name).trigger()
        self.settle()

    def drag(self, *indices, button=LEFT, keys=PLAIN, release=True):
        widget, point = self.viewer.widget_position(indices[0])
        self.qtbot.mousePress(widget, button, keys, point)
        for index in indices[1:]:
            point = self.viewer.widget_position(index)[1]
            self.qtbot.mouseMove(widget, point)
        if release:
            self.qtbot.mouseRelease(widget, button, keys, point)
        self.settle()

    def wheel(self, pane, notches, keys=PLAIN, at=None):
        at, turn = QPointF(at or pane.rect().center()), QPoint(0, round(120 * notches))
        event = QWheelEvent(
            at, at, QPoint(), turn, Qt.MouseButton.NoButton, keys, Qt.ScrollPhase.NoScrollPhase, False
        )
        QApplication.sendEvent(pane, event)

    @staticmethod
    def pixels(image):
        image = image.convertToFormat(image.Format.Format_RGBX8888)
        data = np.frombuffer(image.constBits().asstring(image.sizeInBytes()), np.uint8)
        return data.reshape(image.height(), image.width(), 4)[..., :3].astype(int)

    def screen(self, pane):
        """Return a pane's pixels, once it has done all its filtering."""
        image = pane.grab()
        while not pane.settled:
            image = pane.grab()
        return self.pixels(image.toImage())

    def colour(self, index, side=0):
        """Return the colour on screen at a place in the data, in the first pane or the last."""
        pane = self.viewer.stage.shown[-1] if side else self.viewer.widget_position(index)[0]
        point = pane.position_of(index).toPoint()
        return self.screen(pane)[point.y(), point.x()].tolist()


@pytest.fixture
def hand(qtbot):
    viewer = Viewer()
    qtbot.addWidget(viewer)
    viewer.resize(780, 560)
    viewer.show()
    return Hand(viewer, qtbot)


@pytest.fixture
def viewer(hand):
    return hand.viewer
