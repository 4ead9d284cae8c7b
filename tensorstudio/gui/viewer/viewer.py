"""The viewer as the window sees it: wiring between the panes, the tools and the controls."""

from collections.abc import Callable
from itertools import pairwise
from typing import Any

from PyQt6.QtCore import QPoint, Qt, pyqtSignal
from PyQt6.QtGui import QAction, QImage
from PyQt6.QtWidgets import QWidget

from tensorstudio.data.damage import Damaged
from tensorstudio.data.dataset import Array, Region
from tensorstudio.data.result import Group
from tensorstudio.gui.viewer import commands
from tensorstudio.gui.viewer.camera import Camera
from tensorstudio.gui.viewer.content import Content
from tensorstudio.gui.viewer.contrast import Contrast
from tensorstudio.gui.viewer.course import Course
from tensorstudio.gui.viewer.held_keys import HeldKeys
from tensorstudio.gui.viewer.marks import Marks
from tensorstudio.gui.viewer.options import ToolOptions
from tensorstudio.gui.viewer.pane import whole_picture
from tensorstudio.gui.viewer.sliders import Sliders
from tensorstudio.gui.viewer.stage import PaneStage
from tensorstudio.gui.viewer.tools import PAN, TOOLS, Tool, Tools
from tensorstudio.gui.widgets.actions import tool_button
from tensorstudio.gui.widgets.layout import column


class Viewer(QWidget):
    """The input and the result on screen, with the tools that mark damage. It changes no data itself.

    Attributes
    ----------
    step_made : signal
        A tool or a command made a step of damage, for the document to apply.
    readout : signal
        The text that tells of the place under the pointer.
    focus_changed : signal
        Another region of the data is on screen.
    box_changed : signal
        The box to try was drawn, or removed (None).
    patch_drawn : signal
        A flat patch of noise was drawn, or removed (None).
    picked : signal
        The index of a place that was clicked.
    values_changed : signal
        The input or the result is another.
    readers : list of callable
        Each returns more parts of the readout for an index.
    """

    step_made = pyqtSignal(object)
    readout = pyqtSignal(str)
    focus_changed = pyqtSignal(object)
    box_changed = pyqtSignal(object)
    patch_drawn = pyqtSignal(object)  # Slices without the colour axis, or None.
    picked = pyqtSignal(tuple)
    values_changed = pyqtSignal()

    def __init__(self) -> None:
        super().__init__()
        self.camera = Camera(self)
        self.content = Content(self.camera.data)
        self.stage = PaneStage(self.camera)
        self.options, self.sliders = ToolOptions(self.camera), Sliders(self.camera)
        self.tools = Tools(self.stage, self.options, self.content, self)
        self.contrast = Contrast(self.stage, self.content)
        self.course: Course | None = None  # A plot is slow to make, so it waits until it is wanted.
        self._keys = HeldKeys(self.stage)
        self._view, self._loaded = "Side by side", False
        self._just_edited = False  # An edit is seen on the input, so a view without it gives way for a while.
        self._edits_pending = False
        self._input_alone = False
        self.marks = Marks(self.content)
        self.readers: list[Callable[[tuple[int, ...]], list[str]]] = []
        self._focus: Region | None = None
        self.tool_actions = commands.exclusive_actions(self, TOOLS, self._set_tool)
        self.view_actions = commands.exclusive_actions(self, commands.VIEWS, self._set_view)
        self.mask_actions = commands.mask_actions(self, self.options, self._pass_step)
        self.display_actions = [
            *commands.display_actions(self, self.stage, self.options, self.contrast),
            commands.add_action(self, *commands.BY_VOLUME, self.contrast.set_by_volume, checkable=True),
            commands.add_action(self, *commands.CROSSHAIR, self._show_crosshair, checkable=True),
            commands.add_action(self, *commands.SHOW_MASK, self._show_mask, checkable=True),
            commands.add_action(self, *commands.THREE_PLANES, self._show_three_planes, checkable=True),
            commands.add_action(self, *commands.RADIOLOGICAL, self.camera.set_radiological, checkable=True),
            commands.add_action(self, *commands.TIME_COURSE, self._show_course, checkable=True),
            self.sliders.play,
        ]
        self.addAction(self.sliders.play)
        self._lay_out()
        self._connect()
        for name in ("Show mask", "Radiological", "Contrast for each volume"):
            self.action(name).setChecked(True)
        self._follow_data()

    def _lay_out(self) -> None:
        parts = self.options, (self.stage, 1), self.sliders
        self._layout = column(self, *parts, margins=(8, 4, 8, 4), spacing=4)
        buttons = [tool_button(self.action(name)) for name in ("Contrast…", "Fit")]
        for before, button in pairwise([self.options.series, *buttons]):
            self.options.row.addWidget(button)
            self.setTabOrder(before, button)
        self.contrast.actions = [self.action("Auto contrast"), self.action("Reset contrast")]
        for name in ("Three planes", "Radiological"):
            self.sliders.add_switch(self.action(name))
        self.sliders.add_button(self.action("Fill between"))

    def _connect(self) -> None:
        self.stage.watch(self.tools)
        self.stage.overlays += [self.marks.draw, self.tools.draw]
        self.camera.changed.connect(self._moved)
        self.stage.resized.connect(self._moved)
        self.options.brush.valueChanged.connect(self.refresh)
        self._keys.changed.connect(self._keys_changed)
        self.tools.step_made.connect(self._pass_step)
        self.tools.clicked.connect(self.picked)
        self.tools.double_clicked.connect(self.stage.toggle_maximised)
        self.tools.hovered.connect(self.refresh)
        self.tools.box_drawn.connect(lambda area: self._set_box(area and self.camera.deepened(area)))
        self.tools.patch_drawn.connect(self.patch_drawn)
        self.tools.look_dragged.connect(self.contrast.set_look)
        for signal in (self.contrast.changed, self.tools.editing_changed):
            signal.connect(self._show)

    def action(self, text: str) -> QAction:
        """Return the viewer's action with this text."""
        return next(each for each in self.actions() if each.text() == text)

    def add_tools(self, tools: dict[commands.Row, Tool]) -> list[QAction]:
        """Add tools that take turns with those of the toolbar, and return their actions."""
        return commands.exclusive_actions(self, tools, self._set_tool, self.tool_actions[0].actionGroup())

    def set_input_alone(self, alone: bool) -> None:
        """Say whether the input has all the room while there is no result, with no hint to press Run."""
        self._input_alone = alone
        self._show()

    def show_input(self, damaged: Damaged, clean: Array | None) -> None:
        """Show the data to restore. Without `clean` this is a repair, and the mask is translucent."""
        first, self._loaded = not self._loaded, True
        self.content.set_input(damaged, clean)
        same = self.camera.set_data(damaged.source)
        self.sliders.show_marks(damaged.missing)
        self._follow_data()
        if first or not same:
            self.reset_view()
        self._show()
        self.values_changed.emit()

    def reset_view(self) -> None:
        """Go back to the zoom, position, levels and layout in which this data opens."""
        data = self.camera.data
        self.tools.cancel()
        self.stage.maximised = self.marks.group = None
        self.sliders.play.setChecked(False)
        self.camera.reset()
        self.options.reset()
        self.action("Three planes").setChecked(data.axes in ("ijk", "ijkc") and min(data.grid) >= 8)
        self.action("Time course").setChecked(data.axes in ("ijkt", "n"))
        self.action("Show mask").setChecked(True)
        self._suit_crosshair()
        self.clear_box()
        self.contrast.reset()

    def show_result(self, values: Array | None) -> None:
        """Show an estimate shaped like the data, or none."""
        self.content.set_result(values)
        self._just_edited = False
        self._show()
        self.values_changed.emit()

    def show_map(self, name: str, values: Array | None, **options: Any) -> None:
        """Show a map in place of the result; None goes back. The options are those of `Content.set_map`."""
        self.content.set_map(name, values, **options)
        self._show()

    def show_noise_map(self, values: Array | None, box: Region | None) -> None:
        """Set what the "Noise map" view shows: levels for the whole data, or for a `box` of it."""
        self.content.set_noise_map(values, box)
        self._show()

    def show_flat_patch(self, patch: Region | None) -> None:
        """Outline the patch that the user said is only noise, or nothing."""
        self.marks.flat_patch = patch
        self.refresh()

    def show_patches(self, group: Group | None) -> None:
        """Outline a group of matched patches, or nothing."""
        self.marks.group = group
        self.refresh()

    def set_captions(self, input: str, result: str) -> None:
        """Set the captions above the input and the result."""
        self.content.captions = input, result
        self._show()

    def set_edits_pending(self, pending: bool) -> None:
        """Say whether edits are still being applied. Until they are, their strokes stay drawn."""
        if pending != self._edits_pending:
            self._edits_pending = pending
            self._show()

    def set_noise_brush(self, kind: str, sigma: float) -> None:
        """Set the kind and the level of the noise that the noise brush paints."""
        self.tools.noise = kind, sigma

    def set_presenting(self, presenting: bool) -> None:
        """Hide the options and enlarge the text for a projector, or go back."""
        self.options.setVisible(not presenting)
        self.stage.set_text_scale(1.7 if presenting else 1.0)
        if self.course:
            self.course.set_presenting(presenting)

    def focus(self) -> Region:
        """Return the region of the data that is on screen."""
        return self.stage.focus()

    def box(self) -> Region | None:
        """Return the box to try, if one is drawn."""
        return self.marks.box

    def clear_box(self) -> None:
        """Remove the box to try."""
        self._set_box(None)

    def picture(self, values: Array) -> QImage:
        """Return the present slice of an array shaped like the data, as shown but at its own resolution."""
        return whole_picture(self.camera, self.content.layer("", values), self.content.before().look)

    def widget_position(self, index: tuple[int, ...]) -> tuple[QWidget, QPoint]:
        """Go to the slice through `index`, and return where a click would land on it."""
        self.camera.go_to_slice(index)
        return self.stage.main, self.stage.main.position_of(index).toPoint()

    def _set_view(self, view: str) -> None:
        self.tools.cancel()
        self._view, self.stage.maximised, self._just_edited = view, None, False
        self._show()

    def _set_tool(self, tool: Tool) -> None:
        self.tools.choose(tool)
        self._just_edited &= tool is not PAN
        if tool is not PAN and self.camera.projector:  # Tools act on a slice, which has to be seen.
            self.camera.set_projector(None)
        self._show()

    def _show_mask(self, shown: bool) -> None:
        self.content.show_mask(shown)
        self._show()

    def _show_three_planes(self, three: bool) -> None:
        self.tools.cancel()
        self.camera.three_planes, self.stage.maximised = three, None
        self._suit_crosshair()
        self._show()
        self._moved()

    def _show_course(self, shown: bool) -> None:
        if shown and self.course is None:
            self.course = Course(self.camera, self.content)
            self._layout.addWidget(self.course)
        if self.course:
            self.course.setVisible(shown)
        self._suit_crosshair()
        self._show()

    def _suit_crosshair(self) -> None:
        self.action("Crosshair").setChecked(
            self.camera.three_planes or self.action("Time course").isChecked()
        )

    def _show_crosshair(self, shown: bool) -> None:
        self.tools.crosshair = self.marks.crosshair = shown
        self.refresh()

    def _pass_step(self, step: object) -> None:
        if self.tools.editing:  # A command's key was pressed in the middle of a stroke.
            return
        self.action("Show mask").setChecked(True)
        self.camera.set_projector(None)
        self._just_edited = True
        self.step_made.emit(step)

    def _follow_data(self) -> None:
        commands.enable(self.action, self.camera, scored=self.content.clean is not None)
        if self._view == "Error" and self.content.clean is None:
            self.view_actions[0].setChecked(True)

    def _show(self) -> None:
        if not self._loaded:
            return
        if self.tools.editing:
            self.action("Show mask").setChecked(True)
            self.sliders.play.setChecked(False)
        elif not self._edits_pending:
            for pane in self.stage.panes:
                pane.drop_sketch()
        editing, peeking = self.tools.editing or self._just_edited, Qt.Key.Key_O in self._keys.down
        before, after = self.content.sides(self._view, with_input=editing or peeking)
        waiting = after.layer is None and not self._input_alone
        single = self._view in ("Wipe", "Result") or (self._input_alone and after.layer is None)
        if peeking or (editing and (single or self.stage.maximised)):
            after = before
        if not single:
            self.stage.show_sides([(before,), (after,)], waiting and after is not before)
        elif after is before or after.layer is None:
            self.stage.show_sides([(before,)], waiting and after is not before)
        else:
            self.stage.show_sides([(before, after) if self._view == "Wipe" else (after,)], waiting=False)
        self._refresh_plot_and_readout()

    def _moved(self) -> None:
        if self._loaded and self.stage.shown:
            self._refresh_plot_and_readout()
            if (focus := self.focus()) != self._focus:
                self._focus = focus
                self.focus_changed.emit(focus)

    def _refresh_plot_and_readout(self) -> None:
        if self.action("Time course").isChecked() and self.course:
            self.course.refresh()
        self._read_out()

    def _read_out(self) -> None:
        hover = self.tools.hover
        index = hover[0].index_at(hover[1]) if hover and hover[0] in self.stage.shown else None
        index = index or (self.camera.cursor if self.marks.crosshair or self.camera.three_planes else None)
        parts = [self.content.describe(index, self._view)] if index else []
        self.readout.emit(
            "  ·  ".join(parts + [text for read in self.readers if index for text in read(index)])
        )

    def refresh(self) -> None:
        """Draw the panes and write the readout again."""
        self._read_out()
        for pane in self.stage.shown:
            pane.update()

    def _keys_changed(self) -> None:
        self.tools.panning = Qt.Key.Key_Space in self._keys.down
        self.tools.refresh_pointer()
        self._show()

    def _set_box(self, box: Region | None) -> None:
        if box != self.marks.box:
            self.marks.box = box
            self.refresh()
            self.box_changed.emit(box)
