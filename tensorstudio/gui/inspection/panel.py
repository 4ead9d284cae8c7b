"""The panel as the window sees it: its parts, wired to the viewer, and its commands."""

from functools import partial

from PyQt6.QtCore import pyqtSignal
from PyQt6.QtGui import QAction, QImage
from PyQt6.QtWidgets import QApplication, QTabWidget, QWidget

from tensorstudio.gui.inspection.figure import FILTERS, figure, save_figure
from tensorstudio.gui.inspection.go_to import GoTo
from tensorstudio.gui.inspection.header_tab import HeaderTab
from tensorstudio.gui.inspection.measurements import Exports, Measurements
from tensorstudio.gui.inspection.overlay_painter import OverlayPainter
from tensorstudio.gui.inspection.overlays_tab import OverlaysTab
from tensorstudio.gui.inspection.parts import SnugTabBar, text_button
from tensorstudio.gui.inspection.region_editing import RegionEditing
from tensorstudio.gui.inspection.regions_tab import RegionsTab
from tensorstudio.gui.inspection.rulers_tab import RulersTab
from tensorstudio.gui.inspection.view_tab import ViewTab
from tensorstudio.gui.state.document import Document
from tensorstudio.gui.state.tasks import Tasks, wait_while
from tensorstudio.gui.viewer.viewer import Viewer
from tensorstudio.gui.widgets.actions import Groups, action
from tensorstudio.gui.widgets.layout import column, row
from tensorstudio.gui.widgets.notices import Notices


class InspectPanel(QWidget):
    """Go to, over tabs of regions, rulers, overlays, the view and the header.

    `wanted` asks for it to be brought into sight, as one of its tools or commands is used. What it has laid
    over the data stays on the panes either way.
    """

    wanted = pyqtSignal()

    def __init__(self, document: Document, tasks: Tasks, viewer: Viewer, notices: Notices) -> None:
        super().__init__()
        self._viewer, self._tasks, self._notices = viewer, tasks, notices
        measured, self._exports = Measurements(viewer, tasks), Exports(viewer, tasks, notices)
        editing = RegionEditing(document, viewer, tasks, notices)
        self.go_to = GoTo(viewer)
        self.regions = RegionsTab(document, viewer, editing, measured, self._exports)
        self.rulers = RulersTab(document, viewer, measured, self._exports)
        self.overlays, self.view = OverlaysTab(document, tasks), ViewTab(viewer, tasks)
        self.header = HeaderTab(document, tasks)
        self._make_actions()
        self._lay_out()
        self._painter = painter = OverlayPainter(document, tasks)
        viewer.stage.overlays[:0] = painter.draw, self.regions.draw, self.rulers.draw
        viewer.stage.overlays.append(painter.draw_scales)
        # While other work opens, the viewer is a step behind the document.
        viewer.readers.append(
            lambda at: self.overlays.read(at) if viewer.camera.data is document.scene.data else []
        )
        painter.latest.ready.connect(viewer.stage.update)
        document.annotations_changed.connect(viewer.refresh)

    def _make_actions(self) -> None:
        self.header_action = action(
            self, "Header", None, "All that the file says", icon="mdi6.information-outline"
        )
        tip = "the view as a picture, with its orientation letters and a scale bar"
        self.save_action = action(
            self, "Save figure…", self._save_figure, f"Save {tip}", icon="mdi6.camera-outline"
        )
        self.copy_action = action(
            self, "Copy figure", self._copy_figure, f"Copy {tip}", "Ctrl+Shift+C", icon="mdi6.content-copy"
        )
        regions, view = self.regions, self.view
        opened_by: dict[QWidget, list[QAction]] = {
            regions: [*regions.editing.tool_actions, regions.file_action, regions.marks_action],
            self.rulers: [self.rulers.tool_action],
            self.overlays: [self.overlays.add_action],
            view: [view.montage_action, view.projection_action],
            self.header: [self.header_action],
        }
        for tab, actions in opened_by.items():
            for each in actions:
                each.triggered.connect(partial(self._open_for, each, tab))
        go = action(self, "Go to…", self._go_to, "Type a voxel or a coordinate", "Ctrl+L")
        self.menu_groups: Groups = [
            [self.header_action, go],
            [*opened_by[regions], regions.between_action, *regions.statistics_actions],
            [self.rulers.tool_action, self.overlays.add_action],
            [*opened_by[view]],
            [self.save_action, self.copy_action],
        ]

    def _lay_out(self) -> None:
        self.tabs = QTabWidget()
        self.tabs.setTabBar(SnugTabBar())
        self.tabs.setDocumentMode(True)
        self.tabs.setUsesScrollButtons(False)
        for tab, title, tip in (
            (self.regions, "Regions", "Mean, SD, SNR, size, histogram and time course, before and after"),
            (self.rulers, "Ruler", "Lengths, and the values along a line"),
            (self.overlays, "Overlays", "A second scan, a mask, labels or a statistical map"),
            (self.view, "View", "A montage, a maximum-intensity projection, and saving a figure"),
            (self.header, "Header", "All that the file says"),
        ):
            self.tabs.setTabToolTip(self.tabs.addTab(tab, title), tip)
        for each in (self.save_action, self.copy_action):
            each.setIconText(each.text())
        buttons = row(None, *map(text_button, (self.save_action, self.copy_action)), spacing=3)
        buttons.addStretch()
        self.view.form.addRow(buttons)
        column(self, self.go_to, (self.tabs, 1), margins=(2, 6, 0, 4), spacing=6)

    def _open_for(self, used: QAction, tab: QWidget) -> None:
        if used.isChecked() or not used.isCheckable():
            self.tabs.setCurrentWidget(tab)
            self.wanted.emit()

    def _go_to(self) -> None:
        self.wanted.emit()
        self.go_to.take_keys()

    def figure(self) -> QImage:
        """Return the view as a figure, once any projection in it has been worked out."""
        stage, given = self._viewer.stage, self._viewer.content.input
        self._viewer.tools.hover = None  # Or the brush's outline would be in it.
        if all(pane.empty for pane in stage.shown):  # A result's pane has been maximised before there is one.
            stage.toggle_maximised()
            QApplication.sendPostedEvents()
        captioned = any(pane.pictures[-1].layer not in (None, given) for pane in stage.shown)
        image = figure(stage, captioned)
        if self.view.latest.busy or self._painter.latest.busy:
            wait_while(lambda: self.view.latest.busy or self._painter.latest.busy)
            image = figure(stage, captioned)
        return image

    def _save_figure(self) -> None:
        self._exports.save("figure", FILTERS, partial(save_figure, image=self.figure()))

    def _copy_figure(self) -> None:
        if clipboard := QApplication.clipboard():
            clipboard.setImage(self.figure())
            self._notices.advise("Copied the figure.")
