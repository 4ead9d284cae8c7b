import numpy as np
import pytest
from PyQt6.QtCore import QPoint, Qt
from PyQt6.QtWidgets import QApplication, QPushButton

from tensorstudio import Dataset
from tensorstudio.data.damage import Damaged
from tensorstudio.data.strokes import Box
from tensorstudio.gui.viewer.options import Control
from tensorstudio.gui.viewer.tools import TOOLS, Tool
from tensorstudio.gui.viewer.viewer import Viewer

Button, Modifier = Qt.MouseButton, Qt.KeyboardModifier
GREY = Dataset(np.full((40, 50, 3), 120, np.uint8), "image")


def marked(hand):
    return hand.damaged.missing[..., 0]


@pytest.mark.parametrize("size", [1, 2, 5, 8])
def test_a_dab_is_as_wide_as_the_brush(hand, viewer, size):
    hand.open(GREY)
    hand.use("Brush")
    viewer.options.brush.setValue(size)
    hand.drag((20, 30))

    assert marked(hand)[20, 30]
    assert (np.ptp(np.argwhere(marked(hand)), axis=0) + 1).tolist() == [size, size]


@pytest.mark.parametrize("tool", ["Brush", "Eraser"])
@pytest.mark.parametrize("view", ["Side by side", "Wipe", "Result"])
def test_a_stroke_looks_during_the_drag_as_it_will_after_it(hand, viewer, qtbot, tool, view):
    hand.open(GREY, Box(span=((4, 7),)))
    hand.use(tool, view)
    viewer.options.brush.setValue(5)
    viewer.show_result(GREY.values)
    hand.drag((5, 5), (30, 20), (10, 45), release=False)
    pane = viewer.stage.main
    during = hand.screen(pane)
    assert not hand.steps

    qtbot.mouseRelease(pane, Button.LeftButton, pos=viewer.widget_position((10, 45))[1])

    assert len(hand.steps) == 1
    assert marked(hand)[5, 5] == marked(hand)[30, 20] == (tool == "Brush")
    assert np.array_equal(hand.screen(pane), during)
    hand.use(view)
    assert viewer.stage.shown[-1].pictures[-1].caption == "Result"


def test_line_shift_click_box_and_the_right_button(hand):
    hand.open(GREY)
    expected = np.zeros(GREY.grid, bool)

    hand.use("Line")
    hand.drag((2, 3), (30, 30), (2, 20))
    expected[2, 3:21] = True
    hand.use("Brush")
    hand.drag((12, 20), keys=Modifier.ShiftModifier)
    expected[2:13, 20] = True
    hand.use("Box")
    hand.drag((35, 60), (25, 40))
    expected[25:36, 40:] = True
    hand.drag((27, 42), (29, 45), button=Button.RightButton)
    expected[27:30, 42:46] = False

    assert np.array_equal(marked(hand), expected)
    assert len(hand.steps) == 4


def test_a_press_beside_the_picture_is_no_edit(hand):
    hand.open(GREY)
    for tool in ("Brush", "Box", "Select by colour"):
        hand.use(tool)
        hand.drag((-5, 10), (-5, 30))
    assert not hand.steps


def test_select_by_colour_keeps_to_the_screen_and_then_grows(hand, viewer):
    values = np.zeros((200, 300, 3), np.uint8)
    values[[20, 180, 180], [20, 270, 276]] = (255, 140, 0)
    hand.open(Dataset(values, "image"), clean=False)
    hand.wheel(viewer.stage.main, 8, at=viewer.widget_position((180, 275))[1])

    hand.use("Select by colour")
    hand.drag((180, 270))
    assert np.argwhere(marked(hand)).tolist() == [[180, 270], [180, 276]]
    hand.use("Grow", "Grow", "Shrink")
    assert marked(hand).sum() == 18
    hand.use("Invert")
    assert marked(hand).sum() == 200 * 300 - 18
    hand.use("Clear")
    assert not marked(hand).any()


def test_the_noise_brush_uses_the_chosen_noise(hand, viewer):
    hand.open(GREY)
    viewer.set_noise_brush("rician", 7)
    hand.use("Noise brush")
    viewer.options.brush.setValue(25)
    hand.drag((20, 15), (20, 35))

    change = hand.damaged.values - 120
    assert hand.steps[0].kind == "rician"
    assert change[12:28, 15:35].std() == pytest.approx(7, rel=0.1)
    assert not change[:5].any()


@pytest.mark.parametrize("button", [Button.LeftButton, Button.MiddleButton])
def test_space_or_the_middle_button_pans_instead_of_painting(hand, viewer, qtbot, button):
    hand.open(GREY)
    hand.use("Brush")
    pane, start = viewer.widget_position((20, 20))
    if button == Button.LeftButton:
        qtbot.keyPress(pane, Qt.Key.Key_Space)
    qtbot.mousePress(pane, button, pos=start)
    qtbot.mouseMove(pane, start + QPoint(30, -20))
    qtbot.mouseRelease(pane, button, pos=start + QPoint(30, -20))
    qtbot.keyRelease(pane, Qt.Key.Key_Space)

    assert viewer.widget_position((20, 20))[1] == start + QPoint(30, -20)
    assert not hand.steps
    hand.drag((20, 20))
    assert marked(hand)[20, 20]


@pytest.mark.parametrize("over_the_picture", [True, False])
def test_space_presses_the_focused_button_only_away_from_the_picture(viewer, qtbot, over_the_picture):
    button, clicks = QPushButton(viewer), []
    button.clicked.connect(clicks.append)
    button.show()
    QApplication.instance().focusChanged.emit(None, button)
    for part in (viewer, viewer.stage):
        part.setAttribute(Qt.WidgetAttribute.WA_UnderMouse, over_the_picture)
    qtbot.keyClick(button, Qt.Key.Key_Space)
    assert len(clicks) == (not over_the_picture)


def test_a_stroke_is_dropped_when_other_data_arrives_under_it(hand, viewer, qtbot):
    hand.open(GREY)
    hand.use("Brush")
    hand.drag((5, 5), (30, 20), release=False)
    hand.open(Dataset(np.zeros((4, 5, 6)), "video"))
    qtbot.mouseRelease(viewer.stage.main, Button.LeftButton)

    assert not hand.steps
    hand.use("Mark this slice")
    assert hand.damaged.missing.all((1, 2)).tolist() == [True, False, False, False]


def test_a_new_tool_is_one_row(qtbot, monkeypatch):
    pressed = []
    lasso = Tool("Draw round it", lambda tools, pane, event: pressed.append(pane), Control.SIZE)
    monkeypatch.setitem(TOOLS, ("Lasso", "A", "lasso", "Lasso: mark any shape"), lasso)
    qtbot.addWidget(viewer := Viewer())
    viewer.show_input(Damaged.untouched(Dataset(np.zeros((20, 30)), "image")), None)
    viewer.show()
    assert not viewer.options.brush.isVisible()

    viewer.tool_actions[-1].trigger()
    pane, point = viewer.widget_position((10, 10))
    qtbot.mouseClick(pane, Button.LeftButton, pos=point)
    assert pressed == [pane] and viewer.options.brush.isVisible()
