import numpy as np
import pytest
from PyQt6.QtCore import Qt

import tensorstudio as ts
from tensorstudio.gui.viewer.shading import GAP_COLOUR

PHOTO = ts.Dataset(np.zeros((40, 60, 3), np.uint8), "image")
SCAN = ts.Dataset(np.zeros((40, 40, 14)), "volume", np.diag([-0.5, 0.5, 2, 1]))


def test_the_lasso_marks_and_erases_and_a_click_does_nothing(hand):
    hand.open(PHOTO, clean=False)
    hand.use("Lasso")
    hand.drag((5, 5))
    assert not hand.steps and not hand.viewer.tools.editing
    hand.drag((5, 5), (5, 45), (35, 5))
    y, x = np.indices(PHOTO.grid)
    inset = np.minimum(np.minimum(x, y) - 5, (1200 - 30 * (x - 5) - 40 * (y - 5)) / 50)
    assert hand.damaged.missing[inset > 0.5].all() and not hand.damaged.missing[inset < -0.5].any()
    hand.drag((1, 1), (1, 58), (38, 58), (38, 1), button=Qt.MouseButton.RightButton)
    assert not hand.damaged.missing.any()


@pytest.mark.parametrize("plane", range(3))
def test_the_ball_is_round_in_millimetres_from_any_plane(hand, viewer, plane):
    hand.open(SCAN, clean=False)
    viewer.camera.activate(plane)
    hand.use("Brush", "3-D brush")
    viewer.options.brush.setValue(25)
    assert viewer.options.ball.text() == "3-D, 12.5 mm"
    hand.drag((20, 18, 7))
    i, j, k = np.indices(SCAN.shape)
    assert np.array_equal(hand.damaged.missing, np.hypot(np.hypot(i - 20, j - 18) / 2, 2 * (k - 7)) <= 6.25)


def test_the_slider_shows_the_marked_slices_of_the_plane_in_use(hand, viewer):
    hand.open(SCAN, clean=False)
    hand.use("Box")
    for at in (2, 9):
        hand.drag((5, 10, at), (12, 20, at))
    slider = viewer.sliders.rows[0].slider
    assert (
        slider.marked == [(2, 2), (9, 9)] and viewer.sliders.marked_text.text() == "Slices with marks: 2, 9"
    )
    hand.use("Fill between")
    assert slider.marked == [(2, 9)]
    band = (hand.pixels(slider.grab().toImage())[-2] == GAP_COLOUR).all(1)
    assert band[len(band) // 2] and not band[-10:].any()
    viewer.camera.activate(1)
    assert slider.marked == [(10, 20)]


def test_tool_keys_work_after_typing_a_size(hand, viewer, qtbot):
    hand.open(PHOTO, clean=False)
    hand.use("Brush")
    viewer.activateWindow()
    qtbot.waitUntil(viewer.isActiveWindow)
    box = viewer.options.brush
    box.setFocus()
    box.selectAll()
    qtbot.keyClicks(box, "12e")
    assert box.value() == 12 and viewer.action("Eraser").isChecked()
    qtbot.keyClick(box, Qt.Key.Key_Return)
    assert viewer.stage.main.hasFocus()
