"""Opens the first sample and a lesson in an installed Tensor Studio, and runs each."""

import sys

from PyQt6.QtTest import QTest
from PyQt6.QtWidgets import QApplication

from tensorstudio.assets import RESOURCES
from tensorstudio.gui.app import first_window, set_up
from tensorstudio.teaching.lessons import bundled_lessons

assert RESOURCES.is_relative_to(sys.prefix), f"{RESOURCES} is not part of the installation"
app = QApplication([])
set_up(app)
window = first_window()
window.saving.may_discard = lambda: True
window.show()


def run() -> str:
    while window.tasks.busy:
        QTest.qWait(20)
    window.controls.run()
    while window.runner.active:
        QTest.qWait(20)
    assert window.shown.result and window.shown.result.finished, window.notices.text
    return window.document.scene.data.name


sample = run()
window.teaching.open_lesson(next(iter(bundled_lessons())))
assert run() != sample
window.close()
