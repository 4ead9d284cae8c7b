"""The regions: their tools, their statistics before and after, and a plot of the chosen one."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial, reduce
from pathlib import Path

import numpy as np
from PyQt6.QtCore import QSignalBlocker, Qt
from PyQt6.QtGui import QHideEvent, QPainter, QShowEvent
from PyQt6.QtWidgets import QComboBox, QWidget

from tensorstudio.data.dataset import Array
from tensorstudio.files import save_mask
from tensorstudio.gui.files.filters import mask_filters, open_filters
from tensorstudio.gui.inspection.drawing import draw_region
from tensorstudio.gui.inspection.measurements import Exports, Measurements
from tensorstudio.gui.inspection.parts import (
    MARGINS,
    SidesPlot,
    menu_button,
    text_button,
)
from tensorstudio.gui.inspection.region_editing import RegionEditing
from tensorstudio.gui.inspection.region_table import RegionTable
from tensorstudio.gui.state.document import Document
from tensorstudio.gui.viewer.options import explained
from tensorstudio.gui.viewer.pane import Pane
from tensorstudio.gui.viewer.tools import PAN
from tensorstudio.gui.viewer.viewer import Viewer
from tensorstudio.gui.widgets.actions import action, label, tool_button
from tensorstudio.gui.widgets.dialogs import choose_file
from tensorstudio.gui.widgets.layout import column, row
from tensorstudio.inspection import records
from tensorstudio.inspection.measuring import RegionStatistics, bin_edges, statistics
from tensorstudio.inspection.regions import NamedRegion
from tensorstudio.inspection.space import space_of


class RegionsTab(QWidget):
    """A row for each region. Nothing is measured while the tab is out of sight."""

    def __init__(
        self,
        document: Document,
        viewer: Viewer,
        editing: RegionEditing,
        measured: Measurements,
        exports: Exports,
    ) -> None:
        super().__init__()
        self._document, self._viewer, self._measured, self._exports = document, viewer, measured, exports
        self.editing = editing
        self.plot: SidesPlot | None = None  # A plot is slow to make, so it waits until it is wanted.
        self.table = RegionTable(editing)
        self.plotted = explained(QComboBox(), "Plot", "What to plot of the chosen region")
        self.plotted.addItems(["Histogram", "Time course"])
        self._detail = label(faint=True, clip=True)
        self._make_actions()
        self._lay_out()
        self.table.itemSelectionChanged.connect(self._chosen)
        self.table.dropped.connect(editing.add_file)
        self.table.removal_asked.connect(self.remove_action.trigger)
        editing.made.connect(self._choose)
        viewer.picked.connect(self._choose_at)
        document.opened.connect(lambda: self._choose(-1))
        document.annotations_changed.connect(self._list)
        for signal in (measured.changed, self.plotted.activated):
            signal.connect(self._refresh)
        self._list()

    def _make_actions(self) -> None:
        editing, exports = self.editing, self._exports
        title, tip = (
            "Regions from a label file",
            "A region for each label of a mask or atlas, placed by its affine",
        )
        choose = partial(choose_file, self, title, open_filters(), editing.add_file)
        self.file_action = action(self, f"{title}…", choose, tip)
        self.new_action = action(self, "New region to paint", self._begin, "Start another region")
        self.marks_action = action(self, "Region from the marks", editing.add_marks, "The gaps, as a region")
        tip = "Fill the chosen region in between the slices that it was drawn on"
        self.between_action = action(
            self, "Fill region between slices", editing.fill_between, tip, icon="mdi6.transition"
        )
        self.between_action.setIconText("Fill between")
        tip = "Remove the chosen regions. Undo brings them back  (Del)"
        self.remove_action = action(self, "Remove region", self._remove, tip, icon="mdi6.delete-outline")
        self.mask_action = action(
            self, "Save region as a mask…", self._save_mask, "The chosen ones, as one mask"
        )

        def of_all(rows: Callable[..., records.Rows], *more: object) -> Callable[[], records.Rows]:
            return partial(rows, editing.regions, self._measured.sides, *more)

        camera, table = self._viewer.camera, partial(exports.table_actions, self)
        self.statistics_actions = table("statistics", lambda: of_all(records.statistics_rows, camera.cursor))
        self.histogram_actions = table("histograms", lambda: of_all(records.histogram_rows, camera.cursor))
        self.course_actions = table("time courses", lambda: of_all(records.course_rows))

    def _lay_out(self) -> None:
        for each in self.editing.tool_actions:
            each.setIconText(each.text().removesuffix(" region"))
        sources = [self.new_action, self.file_action, self.marks_action]
        add = menu_button(
            self, "", "mdi6.plus", "Add a region: to paint, or from a file or the marks", [[*sources]]
        )
        groups = self.statistics_actions, self.histogram_actions, self.course_actions, [self.mask_action]
        tip = "Copy or save the measurements"
        self._export = menu_button(self, "Export", "mdi6.export", tip, [[*each] for each in groups])
        shapes = [tool_button(each, flat=False) for each in self.editing.tool_actions]
        for button in shapes:
            button.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextOnly)
        tools = row(None, *shapes, add, tool_button(self.remove_action), spacing=3)
        tools.insertStretch(4)
        under = row(None, text_button(self.between_action), self._export, spacing=3)
        under.insertStretch(1)
        parts = tools, (self.table, 1), under, row(None, (self._detail, 1), self.plotted)
        self._layout = column(self, *parts, margins=MARGINS, spacing=4)

    def draw(self, pane: Pane, painter: QPainter) -> None:
        """Outline the regions that are ticked, and on top the chosen one."""
        if not pane.empty:
            for region in (each for each in self.editing.regions if each.shown):
                draw_region(pane, painter, region, chosen=False)
            if self.editing.region and self.isVisible():
                draw_region(pane, painter, self.editing.region, chosen=True)

    def hideEvent(self, event: QHideEvent | None) -> None:
        self._viewer.stage.update()

    def showEvent(self, event: QShowEvent | None) -> None:
        self._refresh()

    def _begin(self) -> None:
        self.editing.add("Region", NamedRegion(name=""))
        self.editing.tool_actions[-1].trigger()

    def _choose(self, number: int) -> None:
        with QSignalBlocker(self.table):
            self.table.choose(number)
        self.editing.choose(number)
        self._refresh()

    def _choose_at(self, index: tuple[int, ...]) -> None:
        voxel = space_of(self._viewer.camera.data).of(index)
        under = [(each.count, n) for n, each in enumerate(self.editing.regions) if each.holds(voxel)]
        if under:
            self._choose(min(under)[1])

    def _chosen(self) -> None:
        self.editing.choose(self.table.row)
        region, camera = self.editing.region, self._viewer.camera
        space = space_of(camera.data)
        browsing = self._viewer.tools.chosen is PAN  # With a tool in hand, the slice is left as it is.
        if browsing and region and region.count and not region.holds(space.of(camera.cursor)):
            camera.go_to(dict(zip(space.axes, region.middle, strict=True)))
        self._refresh()

    def _remove(self) -> None:
        rows = set(self.table.chosen_rows)
        self._choose(-1)
        self.editing.store(
            "Remove regions", [each for n, each in enumerate(self.editing.regions) if n not in rows]
        )

    def _save_mask(self) -> None:
        data, chosen = self._document.scene.data, [self.editing.regions[n] for n in self.table.chosen_rows]
        space = space_of(data)
        # A region holds for every frame or volume, so its mask has the axes of space alone.
        first = data.values[space.index([slice(None)] * len(space.axes), [0] * len(data.grid))]
        like = replace(
            data,
            values=first,
            kind="image" if data.kind == "video" else data.kind,
            axes=data.axes.replace("t", ""),
        )

        def write(path: Path) -> None:
            save_mask(path, reduce(NamedRegion.joined, chosen).on_grid(space.shape), like, overwrite=True)

        self._exports.save("region", mask_filters(like), write)

    def _list(self) -> None:
        self.table.list_regions()
        self.editing.chosen = self.table.row
        self._refresh()

    def _refresh(self) -> None:
        data, region = self._measured.sides[0].data, self.editing.region
        timed = "t" in data.axes
        self._export.setEnabled(bool(self.editing.regions))
        for each in (*self.statistics_actions, *self.histogram_actions):
            each.setEnabled(bool(self.editing.regions))
        for each in self.course_actions:
            each.setEnabled(timed and bool(self.editing.regions))
        for each in (self.remove_action, self.mask_action):
            each.setEnabled(region is not None)
        self.between_action.setEnabled(region is not None and len(space_of(data).axes) == 3)
        self.plotted.setVisible(timed and region is not None)
        self._viewer.stage.update()
        if self.isVisible() and data is self._document.scene.data:
            self._show_statistics()
            self._show_plot(region, timed and self.plotted.currentIndex() == 1)

    def _show_statistics(self) -> None:
        regions, sides, place = self.editing.regions, self._measured.sides, self._viewer.camera.cursor
        space = space_of(sides[0].data)
        found: dict[object, list[RegionStatistics]] = {}
        if regions:
            key = [each.voxels for each in regions], sides, self._measured.moment

            def measure() -> dict[object, list[RegionStatistics]]:
                return {each.voxels: [statistics(s.within(each, place)) for s in sides] for each in regions}

            found = self._measured.latest.get("statistics", key, measure) or {}
        self.table.show_statistics(found, [side.name for side in sides], space)
        chosen = self.editing.region
        self._detail.setText(f"{chosen.count:,} {space.cells}" if chosen else "")
        self._detail.setVisible(chosen is not None)

    def _show_plot(self, region: NamedRegion | None, in_time: bool) -> None:
        if self.plot:
            self.plot.setVisible(region is not None)
        if region is None:
            return
        if self.plot is None:
            self.plot = SidesPlot("Histogram")
            self._layout.addWidget(self.plot)
        sides, place = self._measured.sides, self._viewer.camera.cursor

        def histograms() -> list[tuple[Array, Array]]:
            samples = [side.within(region, place) for side in sides]
            edges = bin_edges(samples)
            return [
                (np.repeat(edges, 2), np.pad(np.histogram(each, edges)[0].repeat(2), 1)) for each in samples
            ]

        def courses() -> list[tuple[Array, Array]]:
            return [(np.arange(len(means)), means) for means in (side.time_course(region) for side in sides)]

        key = region.voxels, sides, in_time or self._measured.moment
        curves = self._measured.latest.get(("plot", in_time), key, courses if in_time else histograms) or []
        time = records.time_name(sides[0].data)
        labels = ("Time course", time, "mean") if in_time else ("Histogram", "value", "count")
        self.plot.show_sides(*labels, {side.name: curve for side, curve in zip(sides, curves, strict=False)})
