"""The lines above Run that steer a repair: the search for dust, the source of texture, and another try."""

from PyQt6.QtCore import QSignalBlocker, Qt
from PyQt6.QtWidgets import QSizePolicy, QSlider, QWidget

from tensorstudio.data.dust import KINDS, MarkDust
from tensorstudio.gui.panels.noise_controls import key_line
from tensorstudio.gui.panels.run_controls import RunControls
from tensorstudio.gui.state.document import Document
from tensorstudio.gui.state.editing import Editing
from tensorstudio.gui.state.shown import ShownRun
from tensorstudio.gui.viewer.options import explained
from tensorstudio.gui.viewer.overlays import SOURCE_COLOUR
from tensorstudio.gui.viewer.viewer import Viewer
from tensorstudio.gui.widgets.actions import action, label, tool_button
from tensorstudio.gui.widgets.layout import column, row


class MarkingControls(QWidget):
    """Each line is there only while it has something to act on. Its actions go in the menus."""

    def __init__(
        self, document: Document, shown: ShownRun, editing: Editing, controls: RunControls, viewer: Viewer
    ) -> None:
        super().__init__()
        self._document, self._shown, self._controls = document, shown, controls
        self._source_tool, self._pan = viewer.action("Take texture from"), viewer.action("Pan")
        tip = "Mark the specks and hairlines of an old print, so that a run can fill them"
        self.dust_action = action(self, MarkDust.label, editing.find_dust, tip, "Ctrl+D")
        tip = "Forget where texture was to be taken from"
        self.anywhere_action = action(
            self, "Take texture from anywhere", editing.drop_source, tip, icon="mdi6.close"
        )
        tip = "Fill the wide holes again, with other texture from the next seed"
        self.another_action = action(self, "Try another", self._try_another, tip, "A")
        self._source_tool.setIconText("Take from…")
        self.dust_line = self._make_dust_line(editing)
        self.source_line = key_line("Texture is taken from the paint", SOURCE_COLOUR, self.anywhere_action)
        self.another_line = QWidget()
        buttons = [tool_button(each, flat=False) for each in (self.another_action, self._source_tool)]
        for button in buttons:
            button.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
        row(self.another_line, *buttons, spacing=3)
        column(self, self.dust_line, self.source_line, self.another_line, margins=(10, 0, 8, 0), spacing=2)
        document.scene_changed.connect(self._refresh)
        shown.changed.connect(self._refresh)
        self._refresh()

    def _make_dust_line(self, editing: Editing) -> QWidget:
        about = MarkDust.described()["sensitivity"]
        self.sensitivity = slider = explained(
            QSlider(Qt.Orientation.Horizontal), "Dust sensitivity", about.help
        )
        slider.setRange(0, int(about.maximum))
        slider.setSingleStep(5)
        slider.setTracking(False)  # One undo step for a drag.
        self._number = label()
        slider.sliderMoved.connect(self._number.setNum)
        slider.valueChanged.connect(editing.set_dust_sensitivity)
        line = QWidget()
        column(line, row(None, (label("Dust sensitivity"), 1), self._number), slider, spacing=0)
        return line

    def _try_another(self) -> None:
        self._document.change_recipe(seed=self._document.recipe.seed + 1)
        self._controls.run()

    def _refresh(self) -> None:
        document, result = self._document, self._shown.result
        dust, has_source = document.scene.dust, document.damaged.texture_source is not None
        for each in (self.dust_action, self._source_tool):
            each.setEnabled(document.scene.data.kind in KINDS)
        if self._source_tool.isChecked() and not self._source_tool.isEnabled():
            self._pan.trigger()
        self.dust_line.setVisible(dust is not None)
        if dust:
            self._number.setNum(dust.sensitivity)
            with QSignalBlocker(self.sensitivity):
                self.sensitivity.setValue(dust.sensitivity)
        self.source_line.setVisible(has_source)
        self.anywhere_action.setEnabled(has_source)
        self.another_action.setEnabled(bool(result and result.textured))
        if result or not self._shown.job:  # The button stays in place while the next try runs.
            self.another_line.setVisible(self.another_action.isEnabled())
