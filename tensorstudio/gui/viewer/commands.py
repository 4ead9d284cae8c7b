"""The viewer's actions, with their keys and tooltips."""

from collections.abc import Callable
from functools import partial

from PyQt6.QtGui import QAction, QActionGroup
from PyQt6.QtWidgets import QWidget

from tensorstudio.data.strokes import Clear, Grow, Invert, Shrink, WholeSlice
from tensorstudio.gui.viewer.camera import Camera
from tensorstudio.gui.viewer.contrast import Contrast
from tensorstudio.gui.viewer.navigation import ZOOM_STEP
from tensorstudio.gui.viewer.options import THIS, Options
from tensorstudio.gui.viewer.stage import PaneStage
from tensorstudio.gui.widgets.actions import action

Row = tuple[str, str, str, str]  # Text, key, icon and tooltip.
TOOLS: list[Row] = [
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
VIEWS: list[Row] = [
    ("Side by side", "1", "", "The input beside the result"),
    ("Wipe", "2", "", "The input and the result, parted by a line that you drag"),
    ("Result", "3", "", "The result alone. Hold O to see the input"),
    ("Residual", "4", "", "What was removed: the input minus the result. It should show no structure"),
    ("Error", "5", "", "The result minus the clean data, when that is known"),
    ("Noise map", "6", "", "The level of the noise that was found, from place to place"),
]
SHOW_MASK = ("Show mask", "S", "eye-outline", "Show the gaps, or what lies under them")
THREE_PLANES = ("Three planes", "X", "", "Show three linked planes, or one")
RADIOLOGICAL = (
    "Radiological",
    "",
    "",
    "On: the subject's left is on the right of the screen. Off: neurological",
)
TIME_COURSE = ("Time course", "", "chart-line", "Plot the values at the crosshair through time")


def add_action(
    widget: QWidget, row: Row, slot: Callable[..., object] | None, checkable: bool = False
) -> QAction:
    """Give `widget` the action that `row` describes. The slot of a checkable one gets the new state."""
    text, keys, icon, tip = row
    icon = icon and f"mdi6.{icon}"
    widget.addAction(
        made := action(widget, text, slot, keys=keys.split(), icon=icon, tip=tip, checkable=checkable)
    )
    return made


def exclusive_actions(widget: QWidget, rows: list[Row], choose: Callable[[str], None]) -> list[QAction]:
    """Add actions of which one is checked, at first the first. `choose` gets the text of a chosen one."""

    def chosen(name: str, on: bool) -> None:
        if on:
            choose(name)

    group = QActionGroup(widget)
    actions = [add_action(widget, row, None, checkable=True) for row in rows]
    actions[0].setChecked(True)
    for each in actions:
        group.addAction(each)
        # Choosing it again counts too, and so does being checked by the program.
        each.toggled.connect(partial(chosen, each.text()))
        each.triggered.connect(partial(chosen, each.text()))
    return actions


def mask_actions(widget: QWidget, options: Options, apply: Callable[[object], None]) -> list[QAction]:
    """Add the commands that edit the mask as a whole. `apply` gets each step of damage that they make."""
    span, camera = options.span, options.camera

    def in_plane(kind: type[Grow | Shrink]) -> None:
        apply(kind(span=span(), axes=camera.plane.axes))

    def in_scope(kind: type[Invert | Clear | WholeSlice], scope: int | None = None) -> None:
        apply(kind(span=span(scope=scope)))

    slots: dict[Row, Callable[[], object]] = {
        ("Grow", "G", "arrow-expand-all", "Grow the gaps by a pixel"): partial(in_plane, Grow),
        ("Shrink", "Shift+G", "arrow-collapse-all", "Shrink the gaps by a pixel"): partial(in_plane, Shrink),
        ("Invert", "Ctrl+I", "invert-colors", "Swap the missing and the known"): partial(in_scope, Invert),
        ("Clear", "Del", "close-box-outline", "Clear the mask where edits apply"): partial(in_scope, Clear),
        ("Mark this slice", "M", "layers-remove", "Mark all of this slice or frame as missing"): partial(
            in_scope, WholeSlice, THIS
        ),
        ("Clear everywhere", "Shift+Del", "", "Clear the mask in every slice, frame and volume"): lambda: (
            apply(Clear())
        ),
    }
    return [add_action(widget, *each) for each in slots.items()]


def zoom_actions(widget: QWidget, camera: Camera, zoom_by: Callable[[float], None]) -> list[QAction]:
    """Add Fit, Zoom in and Zoom out."""
    slots: dict[Row, Callable[[], object]] = {
        ("Fit", "Ctrl+0", "fit-to-screen-outline", "Fit the picture to its pane"): camera.fit,
        ("Zoom in", "Ctrl++ Ctrl+=", "magnify-plus-outline", ""): partial(zoom_by, ZOOM_STEP),
        ("Zoom out", "Ctrl+-", "magnify-minus-outline", ""): partial(zoom_by, 1 / ZOOM_STEP),
    }
    return [add_action(widget, *each) for each in slots.items()]


def display_actions(widget: QWidget, stage: PaneStage, options: Options, contrast: Contrast) -> list[QAction]:
    """Add the commands that change what is on screen, and leave the data alone."""
    zooms = zoom_actions(widget, stage.camera, lambda factor: stage.main.zoom_by(factor))
    slots: dict[Row, Callable[[], object]] = {
        ("Actual size", "Ctrl+1", "", "One pixel of the data to one of the screen"): lambda: (
            stage.main.zoom_to_pixels()
        ),
        ("Maximise pane", "F", "", "Show one pane alone, or all again"): stage.toggle_maximised,
        ("Contrast…", "Shift+C", "contrast-circle", "Window, level and colour map"): contrast.open,
        ("Auto contrast", "C", "", "Fit the window and level to what is on screen"): contrast.fit,
        ("Reset contrast", "", "", "Go back to the first window, level and colours"): contrast.reset,
        ("Next slice", "PgUp", "", ""): partial(stage.camera.step, 1),
        ("Previous slice", "PgDown", "", ""): partial(stage.camera.step, -1),
        ("Larger brush", "]", "", ""): partial(options.resize_brush, 1),
        ("Smaller brush", "[", "", ""): partial(options.resize_brush, -1),
    }
    return zooms + [add_action(widget, *each) for each in slots.items()]
