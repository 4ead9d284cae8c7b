"""The list of regions, with their statistics before and after."""

import html
from collections.abc import Mapping, Sequence
from dataclasses import replace

from PyQt6.QtCore import QLocale, QModelIndex, QSignalBlocker, QSize, Qt
from PyQt6.QtGui import QPainter
from PyQt6.QtWidgets import QStyleOptionViewItem, QTreeWidgetItem, QWidget

from tensorstudio.gui.inspection.colours import numbered, swatch
from tensorstudio.gui.inspection.parts import Listing, TickedCells, short, tick
from tensorstudio.gui.inspection.region_editing import RegionEditing
from tensorstudio.gui.widgets.actions import bold_font
from tensorstudio.inspection.measuring import RegionStatistics
from tensorstudio.inspection.space import Space

_EMPTY = "Draw a box or an ellipse, paint, or drop a label file here, to measure its mean, SD, SNR and size."
_COLUMNS = {
    "Region": "Tick to outline it. Double-click to rename it",
    "Mean": "Of the known values in the frame or volume on show",
    "SD": "Their standard deviation, with n − 1",
    "SNR": "The mean over the SD: the signal-to-noise ratio, where the signal is even",
    "": "Its size",
}
_RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignTop
_INDENT = 35  # Points that a row's tick and colour take.


class _FirstColumn(TickedCells):
    """Names the lines of figures. The region's own name, which it edits, goes across the row above them."""

    sides = ""

    def displayText(self, value: object, locale: QLocale) -> str:
        return self.sides

    def updateEditorGeometry(
        self, editor: QWidget | None, option: QStyleOptionViewItem, index: QModelIndex
    ) -> None:
        if editor and (area := editor.parentWidget()):
            editor.setGeometry(
                _INDENT - 2, option.rect.top(), area.width() - _INDENT, editor.sizeHint().height()
            )


class RegionTable(Listing):
    """A row for each region, in which it is ticked and renamed."""

    def __init__(self, editing: RegionEditing) -> None:
        super().__init__("Regions", list(_COLUMNS), _EMPTY)
        self._editing = editing
        self._first = _FirstColumn(self)
        self.setItemDelegateForColumn(0, self._first)
        self.setAlternatingRowColors(True)
        self.setSelectionMode(Listing.SelectionMode.ExtendedSelection)
        self.setEditTriggers(Listing.EditTrigger.NoEditTriggers)
        self.setIconSize(QSize(6, 12))
        self._heads = QTreeWidgetItem(list(_COLUMNS))
        for number, tip in enumerate(_COLUMNS.values()):
            self._heads.setToolTip(number, tip)
            self._heads.setTextAlignment(
                number, Qt.AlignmentFlag.AlignRight if number else Qt.AlignmentFlag.AlignLeft
            )
        self.setHeaderItem(self._heads)
        self.itemChanged.connect(self._typed)
        self.itemActivated.connect(lambda item: self.editItem(item, 0))

    def list_regions(self) -> None:
        """Show each region's name, colour and tick."""
        regions = self._editing.regions
        with QSignalBlocker(self):
            for item, region in zip(self.rows(len(regions)), regions, strict=True):
                item.setFlags(item.flags() | Qt.ItemFlag.ItemIsEditable)
                item.setText(0, region.name)
                item.setToolTip(0, f"<p>{html.escape(region.name)}</p>")
                item.setIcon(0, swatch(numbered(region.colour), 12))
                item.setCheckState(0, tick(region.shown))

    def show_statistics(
        self, found: Mapping[object, Sequence[RegionStatistics]], names: Sequence[str], space: Space
    ) -> None:
        """Show what was `found` for each region's voxels, in a line for each of the sides that are named."""
        self._first.sides = "\u2028".join(["", *names]) if len(names) > 1 else ""  # Qt's line break.
        regions = self._editing.regions
        self._heads.setText(4, space.size_unit)
        with QSignalBlocker(self):
            for item, region in zip(self.rows(len(regions)), regions, strict=True):
                sides, size = (
                    found.get(region.voxels, [RegionStatistics(0)] * len(names))[: len(names)],
                    region.count * space.voxel_size,
                )
                cells = [
                    "\n".join(short(getattr(side, name)) for side in sides) for name in ("mean", "sd", "snr")
                ]
                for number, text in enumerate([*cells, f"{size:,.0f}" if size >= 100 else short(size)], 1):
                    item.setText(number, f"\n{text}")  # Under the name.
                    item.setTextAlignment(number, _RIGHT)

    def drawRow(self, painter: QPainter | None, option: QStyleOptionViewItem, index: QModelIndex) -> None:
        super().drawRow(painter, option, index)
        if painter and (item := self.itemFromIndex(index)):
            room, colours = option.rect.adjusted(_INDENT, 0, -2, 0), self.palette()
            painter.save()
            painter.setFont(bold_font().resolve(self.font()))
            painter.setPen((colours.highlightedText() if item.isSelected() else colours.text()).color())
            name = painter.fontMetrics().elidedText(item.text(0), Qt.TextElideMode.ElideMiddle, room.width())
            painter.drawText(room, Qt.AlignmentFlag.AlignTop | Qt.TextFlag.TextSingleLine, name)
            painter.restore()

    def _typed(self, item: QTreeWidgetItem) -> None:
        editing, number = self._editing, self.indexOfTopLevelItem(item)
        region, shown = editing.regions[number], item.checkState(0) == Qt.CheckState.Checked
        if shown == region.shown:
            editing.change(
                "Rename a region", number, replace(region, name=item.text(0).strip() or region.name)
            )
        else:  # A tick goes for all the chosen rows.
            rows = set(self.chosen_rows if item.isSelected() else [number])
            changed = [
                replace(each, shown=shown) if n in rows else each for n, each in enumerate(editing.regions)
            ]
            editing.store("Show a region" if shown else "Hide a region", changed)
        self.list_regions()
