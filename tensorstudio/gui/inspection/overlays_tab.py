"""The overlays: a list from the top down, and the settings of the chosen one."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from PyQt6.QtCore import QSignalBlocker, Qt
from PyQt6.QtWidgets import (
    QCheckBox,
    QComboBox,
    QDoubleSpinBox,
    QFormLayout,
    QSlider,
    QTreeWidgetItem,
    QWidget,
)

from tensorstudio.files import stem_of
from tensorstudio.gui.files.filters import open_filters
from tensorstudio.gui.inspection.colours import GRADED, SOLID, swatch
from tensorstudio.gui.inspection.parts import MARGINS, Listing, text_button, tick
from tensorstudio.gui.inspection.reading import read_over
from tensorstudio.gui.state.document import Document
from tensorstudio.gui.state.tasks import Tasks
from tensorstudio.gui.viewer.options import explained, spin_box
from tensorstudio.gui.widgets.actions import action, tool_button
from tensorstudio.gui.widgets.dialogs import choose_file
from tensorstudio.gui.widgets.layout import column, row
from tensorstudio.inspection.overlays import Overlay, Role
from tensorstudio.inspection.space import space_of

_ROLES: dict[Role, str] = {
    "scan": "Scan or picture",
    "mask": "Mask",
    "labels": "Labels",
    "map": "Statistical map",
}
_EMPTY = "Add or drop a second scan, a mask, labels or a statistical map. It marks nothing as missing."


class OverlaysTab(QWidget):
    """Every change is an undo step, and a drag of one control is one step."""

    def __init__(self, document: Document, tasks: Tasks) -> None:
        super().__init__()
        self._document, self._tasks = document, tasks
        self._showing = False
        choose = partial(choose_file, self, "Add an overlay", open_filters(), self.add_file)
        tip = "Lay a scan, mask, atlas or statistical map over the data, placed by its affine"
        self.add_action = action(self, "Add overlay…", choose, tip, "Ctrl+Shift+O", icon="mdi6.layers-plus")
        self.add_action.setIconText("Add…")
        self.raise_action = action(self, "Raise overlay", self._raise, "Move it up", icon="mdi6.arrow-up")
        tip = "Remove the chosen overlay. Undo brings it back  (Del)"
        self.remove_action = action(self, "Remove overlay", self._remove, tip, icon="mdi6.delete-outline")
        self.table = Listing("Overlays", ["Overlay"], _EMPTY)
        self.table.setHeaderHidden(True)
        self._make_form()
        buttons = row(
            None, text_button(self.add_action), *map(tool_button, (self.raise_action, self.remove_action))
        )
        buttons.insertStretch(1)
        column(self, buttons, (self.table, 1), (self._settings, 3), margins=MARGINS, spacing=4)
        self.table.itemSelectionChanged.connect(self._show_settings)
        self.table.itemChanged.connect(self._ticked)
        self.table.dropped.connect(self.add_file)
        self.table.removal_asked.connect(self._remove)
        document.annotations_changed.connect(self._list)
        self._list()

    def _make_form(self) -> None:
        self.role = explained(
            QComboBox(), "Show as", "What the values are. Choosing one sets the rest afresh"
        )
        self.role.addItems(_ROLES.values())
        self.colours = explained(QComboBox(), "Colours", "A statistical map's negative values are blue")
        self.opacity = explained(QSlider(Qt.Orientation.Horizontal), "Opacity", "From clear to solid")
        self.opacity.setRange(0, 100)
        tip = (
            "Lesser values are clear, as zero always is. For a statistical map it holds on both sides of zero"
        )
        self.threshold = explained(QDoubleSpinBox(), "Threshold", tip)
        self.top = explained(QDoubleSpinBox(), "Top", "The value at which the colours end")
        self.volume = spin_box("Volume", "Which of the overlay's volumes or frames to show, counted from 0")
        self.smooth = explained(QCheckBox("Smooth"), "Smooth", "Interpolate linearly between its voxels")
        self.outline = explained(QCheckBox("Outline"), "Outline", "Draw only the edges")
        self._settings = QWidget()
        self._form = QFormLayout(self._settings)
        self._form.setContentsMargins(0, 4, 0, 0)
        for each in (self.role, self.colours, self.opacity, self.threshold, self.top, self.volume):
            self._form.addRow(each.accessibleName(), each)
        self._form.addRow("", row(None, self.outline, self.smooth))
        self.role.activated.connect(self._take_role)
        self.colours.textActivated.connect(lambda name: self._set(colours=name.lower()))
        self.opacity.valueChanged.connect(lambda percent: self._set(opacity=percent / 100))
        for name, box in (("threshold", self.threshold), ("top", self.top), ("volume", self.volume)):
            box.setKeyboardTracking(False)
            box.valueChanged.connect(lambda value, name=name: self._set(**{name: value}))
        for name, switch in (("smooth", self.smooth), ("outline", self.outline)):
            switch.toggled.connect(lambda on, name=name: self._set(**{name: on}))

    @property
    def overlays(self) -> list[Overlay]:
        """The document's overlays, from the top down as they are listed."""
        return list(reversed(self._document.annotations.overlays))

    @property
    def overlay(self) -> Overlay | None:
        """The chosen overlay."""
        return self.overlays[self.table.row] if self.table.row >= 0 else None

    def add_file(self, path: Path) -> None:
        """Read a file in the background, and lay it on top."""

        def add(overlay: Overlay) -> None:
            self._store("Add an overlay", [overlay, *self.overlays])
            self.table.choose(0)

        read_over(path, self._document, self._tasks, self, add)

    def read(self, index: tuple[int, ...]) -> list[str]:
        """Return, for the readout, the value or label at an index of each overlay that is shown."""
        data = self._document.scene.data
        found = ((each.data.name, each.describe(data, index)) for each in self.overlays if each.shown)
        return [f"{stem_of(name or 'overlay')}: {text}" for name, text in found if text]

    def _store(self, label: str, overlays: Sequence[Overlay], merge: bool = False) -> None:
        self._document.annotate(
            label, replace(self._document.annotations, overlays=tuple(reversed(overlays))), merge
        )

    def _change(self, label: str, number: int, overlay: Overlay, merge: bool = False) -> None:
        self._store(label, [overlay if n == number else each for n, each in enumerate(self.overlays)], merge)

    def _set(self, **change: Any) -> None:
        if self.overlay and not self._showing:
            self._change(
                f"Change an overlay's {next(iter(change))}",
                self.table.row,
                replace(self.overlay, **change),
                True,
            )

    def _take_role(self, number: int) -> None:
        if self.overlay:
            self._change(
                "Change how an overlay is shown", self.table.row, self.overlay.in_role(list(_ROLES)[number])
            )

    def _ticked(self, item: QTreeWidgetItem) -> None:
        number, shown = self.table.indexOfTopLevelItem(item), item.checkState(0) == Qt.CheckState.Checked
        self._change("Show or hide an overlay", number, replace(self.overlays[number], shown=shown), True)

    def _raise(self) -> None:
        overlays, number = self.overlays, self.table.row
        overlays.insert(number - 1, overlays.pop(number))
        self._store("Raise an overlay", overlays)
        self.table.choose(number - 1)

    def _remove(self) -> None:
        self._store(
            "Remove an overlay", [each for n, each in enumerate(self.overlays) if n != self.table.row]
        )

    def _list(self) -> None:
        with QSignalBlocker(self.table):
            for item, overlay in zip(self.table.rows(len(self.overlays)), self.overlays, strict=True):
                item.setText(0, overlay.data.name or "Untitled")
                item.setCheckState(0, tick(overlay.shown))
            if self.table.row < 0:
                self.table.choose(0)
        self._show_settings()

    def _show_settings(self) -> None:
        overlay = self.overlay
        self._settings.setVisible(overlay is not None)
        self.remove_action.setEnabled(overlay is not None)
        self.raise_action.setEnabled(self.table.row > 0)
        if overlay:
            self._showing = True
            self._fill_form(overlay)
            self._showing = False

    def _fill_form(self, overlay: Overlay) -> None:
        data, labels = overlay.data, overlay.role == "labels"
        self.role.setCurrentText(_ROLES[overlay.role])
        self.colours.clear()
        for name in GRADED if overlay.is_graded else SOLID:
            self.colours.addItem(swatch(name), name.capitalize())
        self.colours.setCurrentText(overlay.colours.capitalize())
        self.opacity.setValue(round(100 * overlay.opacity))
        reach = max(*map(abs, data.limits), 1e-12)
        size = math.floor(math.log10(min(reach, abs(overlay.top) or reach)))
        for box, value in ((self.threshold, overlay.threshold), (self.top, overlay.top)):
            box.setDecimals(max(0, 3 - size))
            box.setRange(-100 * reach if overlay.role == "scan" else 0, 100 * reach)
            box.setSingleStep(10.0 ** (size - 1))
            box.setValue(value)
        volumes = space_of(data).beyond(data.grid)
        self.volume.setMaximum(volumes[0] - 1 if volumes else 0)
        self.volume.setValue(overlay.volume)
        self.smooth.setChecked(overlay.smooth)
        self.outline.setChecked(overlay.outline)
        self.smooth.setVisible(overlay.is_graded)
        self._form.setRowVisible(self.colours, not labels and not (data.has_colour and overlay.is_graded))
        self._form.setRowVisible(self.threshold, not labels)
        self._form.setRowVisible(self.top, overlay.is_graded)
        self._form.setRowVisible(
            self.volume, bool(volumes) and not overlay.follows(self._document.scene.data)
        )
