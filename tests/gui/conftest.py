"""A real window on small data, with dialogs answered and leaked threads caught."""

import threading
from pathlib import Path

import numpy as np
import pytest
from PyQt6.QtCore import QSettings, Qt
from PyQt6.QtWidgets import QFileDialog, QMessageBox

import tensorstudio as ts
from tensorstudio.data.randomize import RandomGaps
from tensorstudio.gui.app import set_up
from tensorstudio.gui.window import Window
from tensorstudio.project.work import Project, Scene


class User:
    """Does to the window what a person would."""

    def __init__(self, window, qtbot):
        self.window, self.qtbot = window, qtbot
        self.answer = QMessageBox.StandardButton.Discard  # To the question about unsaved work.
        self.questions = 0
        self.destination: Path | None = None  # What the next save dialog is given.

    def until(self, condition):
        """Wait for as long as a busy machine may need, and not pytest-qt's five seconds."""
        self.qtbot.waitUntil(condition, timeout=120_000)

    def wait(self):
        """Wait until nothing is computing."""
        self.until(lambda: not self.window.runner.working and not self.window.tasks.busy)
        self.qtbot.wait(40)  # One more tick of the runner's timer.
        self.until(lambda: not self.window.plots.due)

    def open(self, path):
        self.window.opening.open_path(path)
        self.wait()

    def choose(self, method):
        self.window.sidebar.method.choose(method)

    def press_run(self):
        self.qtbot.mouseClick(self.window.controls.run_button, Qt.MouseButton.LeftButton)

    def run(self, method=None):
        if method:
            self.choose(method)
        self.press_run()
        self.until(lambda: not self.window.runner.active)
        self.wait()
        assert not self.window.notices.is_error, self.window.notices.text
        return self.window.shown.result

    def paint(self, *indices, tool="Brush"):
        """Drag the brush through these positions of the data."""
        self.window.viewer.action(tool).trigger()
        places = [self.window.viewer.widget_position(index) for index in indices]
        widget = places[0][0]
        self.qtbot.mousePress(widget, Qt.MouseButton.LeftButton, pos=places[0][1])
        for _, point in places[1:]:
            self.qtbot.mouseMove(widget, point)
        self.qtbot.mouseRelease(widget, Qt.MouseButton.LeftButton, pos=places[-1][1])

    def save(self, action, path):
        self.destination = path
        action.trigger()
        self.wait()


@pytest.fixture(autouse=True)
def _own_settings(qapp, tmp_path):
    QSettings.setDefaultFormat(QSettings.Format.IniFormat)
    QSettings.setPath(QSettings.Format.IniFormat, QSettings.Scope.UserScope, str(tmp_path / "settings"))
    if qapp.organizationName() != "tensorstudio":
        set_up(qapp)


@pytest.fixture
def user(qtbot, monkeypatch):
    """A user in front of a 32×40 colour picture with half its entries missing."""
    values = ts.sample("astronaut").values[40:104:2, 70:150:2].astype(np.uint8)
    scene = Scene(data=ts.Dataset(values, "image", name="small.png"), damage=(RandomGaps(),), clean=True)
    threads = set(threading.enumerate())
    window = Window(Project(scene=scene))
    user = User(window, qtbot)

    def answer(_):
        user.questions += 1
        return user.answer

    monkeypatch.setattr(QMessageBox, "exec", answer)
    monkeypatch.setattr(QFileDialog, "exec", lambda _: user.destination is not None)
    monkeypatch.setattr(QFileDialog, "selectedFiles", lambda _: [str(user.destination)])
    window.resize(1340, 700)  # Whatever the screen.
    window.show()
    qtbot.waitExposed(window)
    yield user
    user.answer = QMessageBox.StandardButton.Discard
    assert window.close()
    window.deleteLater()
    qtbot.wait(1)
    # Python lists a QThread for good once it has asked who it is, under the name Dummy.
    assert not [thread for thread in set(threading.enumerate()) - threads if "Dummy" not in thread.name]


@pytest.fixture
def window(user):
    return user.window
