"""The viewer's actions, with their keys and tooltips."""

from collections.abc import Callable
from functools import partial
from typing import TypeVar

from PyQt6.QtGui import QAction, QActionGroup
from PyQt6.QtWidgets import QWidget

from tensorstudio.data.between import FillBetween
from tensorstudio.data.strokes import Clear, Grow, Invert, Shrink, WholeSlice
from tensorstudio.gui.viewer.camera import Camera
from tensorstudio.gui.viewer.contrast import Contrast
from tensorstudio.gui.viewer.course import course_axis
from tensorstudio.gui.viewer.navigation import ZOOM_STEP
from tensorstudio.gui.viewer.options import ALL, RANGE, THIS, ToolOptions
from tensorstudio.gui.viewer.stage import PaneStage
from tensorstudio.gui.widgets.actions import action
from tensorstudio.inspection.space import is_oriented

T = TypeVar("T")
Slot = Callable[..., object] | None
Row = tuple[str, str, str, str]  # Text, key, icon and tooltip.

_VIEWS: list[Row] = [
    ("Side by side", "1", "", "The input beside the result"),
    ("Wipe", "2", "", "The input and the result, parted by a line that you drag"),
    ("Result", "3", "", "The result alone. Hold O to see the input"),
    ("Residual", "4", "", "What was removed: the input minus the result. It should show no structure"),
    ("Error", "5", "", "The result minus the clean data, when that is known"),
    ("Noise map", "6", "", "The level of the noise that was found, from place to place"),
]
VIEWS = {row: row[0] for row in _VIEWS}
SHOW_MASK = ("Show mask", "S", "eye-outline", "Show the gaps, or what lies under them")
THREE_PLANES = ("Three planes", "X", "", "Show three linked planes, or one")
_SIDES = "On: the subject's left is on the right of the screen. Off: neurological"
RADIOLOGICAL = ("Radiological", "", "", _SIDES)
CROSSHAIR = ("Crosshair", "Shift+X", "crosshairs", "Show the crosshair, or hide it")
_OWN_LEVELS = "On: a volume much brighter or darker than the rest, such as a b0, has levels of its own"
BY_VOLUME = ("Contrast for each volume", "", "", _OWN_LEVELS)
TIME_COURSE = ("Time course", "", "chart-line", "Plot the values at the crosshair through time")


def add_action(
    widget: QWidget, text: str, keys: str, icon: str, tip: str, slot: Slot = None, checkable: bool = False
) -> QAction:
    """Give `widget` an action. The slot of a checkable one gets the new state."""
    made = action(widget, text, slot, tip, keys.split(), icon=icon and f"mdi6.{icon}", checkable=checkable)
    widget.addAction(made)
    return made


def exclusive_actions(
    widget: QWidget, rows: dict[Row, T], choose: Callable[[T], None], group: QActionGroup | None = None
) -> list[QAction]:
    """Add actions of which one is checked, at first the first. `choose` gets the value of a chosen row."""
    group = group or QActionGroup(widget)
    for row, value in rows.items():
        each = add_action(widget, *row, checkable=True)
        each.setChecked(not group.actions())
        group.addAction(each)
        # Choosing it again counts too, and so does being checked by the program.
        for signal in (each.toggled, each.triggered):
            signal.connect(lambda on, value=value: choose(value) if on else None)
    return group.actions()[-len(rows) :]


def mask_actions(widget: QWidget, options: ToolOptions, apply: Callable[[object], None]) -> list[QAction]:
    """Add the commands that edit the mask as a whole. `apply` gets each step of damage that they make."""

    def add(text: str, keys: str, icon: str, tip: str, step: Callable[[], object]) -> QAction:
        return add_action(widget, text, keys, icon, tip, lambda: apply(step()))

    def in_plane(kind: type[Grow | Shrink]) -> Callable[[], object]:
        return lambda: kind(span=options.span(), axes=options.camera.plane.axes)

    def in_scope(kind: type[Invert | Clear | WholeSlice], scope: int | None = None) -> Callable[[], object]:
        return lambda: kind(span=options.span(scope=scope))

    def between() -> FillBetween:
        plane, ranged = options.camera.plane, options.scope.currentIndex() == RANGE
        return FillBetween(
            span=options.span(scope=RANGE if ranged else ALL), axis=plane.depth or 0, axes=plane.axes
        )

    whole = in_scope(WholeSlice, THIS)
    joins = "Fill between: mark the slices or frames between those that you have marked"
    return [
        add("Grow", "G", "arrow-expand-all", "Grow the gaps by a pixel", in_plane(Grow)),
        add("Shrink", "Shift+G", "arrow-collapse-all", "Shrink the gaps by a pixel", in_plane(Shrink)),
        add("Invert", "Ctrl+I", "invert-colors", "Swap the missing and the known", in_scope(Invert)),
        add("Clear", "Del", "close-box-outline", "Clear the mask where edits apply", in_scope(Clear)),
        add("Fill between", "I", "transition", joins, between),
        add("Mark this slice", "M", "layers-remove", "Mark all of this slice or frame as missing", whole),
        add("Clear everywhere", "Shift+Del", "", "Clear the mask in every slice, frame and volume", Clear),
    ]


def zoom_actions(widget: QWidget, camera: Camera, zoom_by: Callable[[float], None]) -> list[QAction]:
    """Add Fit, Zoom in and Zoom out."""
    add = partial(add_action, widget)
    return [
        add("Fit", "Ctrl+0", "fit-to-screen-outline", "Fit the picture to its pane", camera.fit),
        add("Zoom in", "Ctrl++ Ctrl+=", "magnify-plus-outline", "", lambda: zoom_by(ZOOM_STEP)),
        add("Zoom out", "Ctrl+-", "magnify-minus-outline", "", lambda: zoom_by(1 / ZOOM_STEP)),
    ]


def display_actions(
    widget: QWidget, stage: PaneStage, options: ToolOptions, contrast: Contrast
) -> list[QAction]:
    """Add the commands that change what is on screen, and leave the data alone."""
    add, actual_size = partial(add_action, widget), lambda: stage.main.zoom_to_pixels()
    return [
        *zoom_actions(widget, stage.camera, lambda factor: stage.main.zoom_by(factor)),
        add("Actual size", "Ctrl+1", "", "One pixel of the data to one of the screen", actual_size),
        add("Maximise pane", "F", "", "Show one pane alone, or all again", stage.toggle_maximised),
        add("Contrast…", "Shift+C", "contrast-circle", "Window, level and colour map", contrast.open),
        add("Auto contrast", "C", "", "Fit the window and level to what is on screen", contrast.fit),
        add("Reset contrast", "", "", "Go back to the first window, level and colours", contrast.reset),
        add("Next slice", "PgUp", "", "", partial(stage.camera.step, 1)),
        add("Previous slice", "PgDown", "", "", partial(stage.camera.step, -1)),
        add("3-D brush", "D", "", "Paint a scan with a ball, or a disc again", options.ball.toggle),
        add("Larger brush", "]", "", "", partial(options.resize_brush, 1)),
        add("Smaller brush", "[", "", "", partial(options.resize_brush, -1)),
    ]


def enable(named: Callable[[str], QAction], camera: Camera, scored: bool) -> None:
    """Enable the actions that suit the data. It is `scored` if its clean values are known."""
    data = camera.data
    named("Error").setEnabled(scored)
    for name in ("Three planes", "3-D brush"):
        named(name).setEnabled(len(camera.planes) > 1)
    named("Radiological").setEnabled(is_oriented(data))
    named("Contrast for each volume").setEnabled(data.axes == "ijkt")
    named("Time course").setEnabled(course_axis(data) is not None)
    for name in ("Fill between", "Mark this slice", "Clear everywhere", "Next slice", "Previous slice"):
        named(name).setEnabled(camera.plane.depth is not None)
