"""The viewer's actions, with their keys and tooltips."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from PyQt6.QtGui import QAction, QActionGroup

from tensorstudio.data.strokes import Clear, Grow, Invert, Shrink, WholeSlice
from tensorstudio.gui.viewer.navigation import ZOOM_STEP
from tensorstudio.gui.viewer.options import THIS
from tensorstudio.gui.widgets.actions import action

if TYPE_CHECKING:
    from tensorstudio.gui.viewer.viewer import Viewer

Row = tuple[str, str, str, str]  # Text, key, icon and tooltip.
_TOOLS: list[Row] = [
    ("Pan", "H", "hand-back-right-outline", "Pan, and click to pick a place"),
    ("Brush", "B", "brush", "Brush: paint what is missing"),
    ("Eraser", "E", "eraser", "Eraser: take paint off the mask"),
    ("Line", "L", "vector-line", "Line: mark a straight line as missing"),
    ("Box", "R", "square-outline", "Box: mark a rectangle as missing"),
    ("Select by colour", "W", "auto-fix", "Select by colour: mark the pixels like the one clicked"),
    ("Noise brush", "N", "spray", "Noise brush: paint noise into the data"),
    ("Try a box", "T", "selection-drag", "Try a box: restore a small part before the whole"),
    ("This is noise", "U", "grain", "This is noise: drag over a flat patch that holds nothing else"),
]
_VIEWS: list[Row] = [
    ("Side by side", "1", "", "The input beside the result"),
    ("Wipe", "2", "", "The input and the result, parted by a line that you drag"),
    ("Result", "3", "", "The result alone. Hold O to see the input"),
    ("Residual", "4", "", "What was removed: the input minus the result. It should show no structure"),
    ("Error", "5", "", "The result minus the clean data, when that is known"),
    ("Noise map", "6", "", "The level of the noise that was found, from place to place"),
]


def _make(viewer: Viewer, row: Row, slot: Callable[..., object] | None, checkable: bool = False) -> QAction:
    text, keys, icon, tip = row
    made = action(
        viewer, text, slot, keys=keys.split(), icon=icon and f"mdi6.{icon}", tip=tip, checkable=checkable
    )
    viewer.addAction(made)
    return made


def _choice(viewer: Viewer, rows: list[Row], choose: Callable[[str], None]) -> list[QAction]:
    def chosen(name: str, on: bool) -> None:
        if on:
            choose(name)

    group = QActionGroup(viewer)
    actions = [_make(viewer, row, None, checkable=True) for row in rows]
    actions[0].setChecked(True)
    for each in actions:
        group.addAction(each)
        # Choosing it again counts too, and so does being checked by the program.
        each.toggled.connect(partial(chosen, each.text()))
        each.triggered.connect(partial(chosen, each.text()))
    return actions


def tool_actions(viewer: Viewer) -> list[QAction]:
    return _choice(viewer, _TOOLS, viewer.set_tool)


def view_actions(viewer: Viewer) -> list[QAction]:
    return _choice(viewer, _VIEWS, viewer.set_view)


def mask_actions(viewer: Viewer) -> list[QAction]:
    span, camera = viewer.options.span, viewer.camera
    steps: dict[Row, Callable[[], object]] = {
        ("Grow", "G", "arrow-expand-all", "Grow the gaps by a pixel"): lambda: Grow(
            span=span(), axes=camera.plane.axes
        ),
        ("Shrink", "Shift+G", "arrow-collapse-all", "Shrink the gaps by a pixel"): lambda: Shrink(
            span=span(), axes=camera.plane.axes
        ),
        ("Invert", "Ctrl+I", "invert-colors", "Swap the missing and the known"): lambda: Invert(span=span()),
        ("Clear", "Del", "close-box-outline", "Clear the mask where edits apply"): lambda: Clear(span=span()),
        ("Mark this slice", "M", "layers-remove", "Mark all of this slice or frame as missing"): lambda: (
            WholeSlice(span=span(scope=THIS))
        ),
        ("Clear everywhere", "Shift+Del", "", "Clear the mask in every slice, frame and volume"): Clear,
    }
    return [_make(viewer, row, partial(viewer.make_step, step)) for row, step in steps.items()]


def display_actions(viewer: Viewer) -> list[QAction]:
    camera, stage, brush = viewer.camera, viewer.stage, viewer.options.resize_brush
    commands: dict[Row, Callable[[], object]] = {
        ("Fit", "Ctrl+0", "fit-to-screen-outline", "Fit the picture to its pane"): camera.fit,
        ("Zoom in", "Ctrl++ Ctrl+=", "magnify-plus-outline", ""): lambda: stage.main.zoom_by(ZOOM_STEP),
        ("Zoom out", "Ctrl+-", "magnify-minus-outline", ""): lambda: stage.main.zoom_by(1 / ZOOM_STEP),
        ("Actual size", "Ctrl+1", "", "One pixel of the data to one of the screen"): lambda: (
            stage.main.zoom_to_pixels()
        ),
        ("Maximise pane", "F", "", "Show one pane alone, or all again"): lambda: viewer.toggle_maximised(),
        ("Contrast…", "Shift+C", "contrast-circle", "Window, level and colour map"): viewer.contrast.open,
        ("Auto contrast", "C", "", "Fit the window and level to what is on screen"): viewer.contrast.fit,
        ("Reset contrast", "", "", "Go back to the first window, level and colours"): viewer.contrast.reset,
        ("Next slice", "PgUp", "", ""): partial(camera.step, 1),
        ("Previous slice", "PgDown", "", ""): partial(camera.step, -1),
        ("Larger brush", "]", "", ""): partial(brush, 1),
        ("Smaller brush", "[", "", ""): partial(brush, -1),
    }
    switches: dict[Row, Callable[[bool], object]] = {
        ("Show mask", "S", "eye-outline", "Show the gaps, or what lies under them"): viewer.show_mask,
        ("Three planes", "X", "", "Show three linked planes, or one"): viewer.show_three_planes,
        ("Radiological", "", "", "On: the subject's left is on the right of the screen. Off: neurological"): (
            camera.set_radiological
        ),
        (
            "Time course",
            "",
            "chart-line",
            "Plot the values at the crosshair through time",
        ): viewer.show_course,
    }
    return [_make(viewer, *each) for each in commands.items()] + [
        _make(viewer, *each, checkable=True) for each in switches.items()
    ]
