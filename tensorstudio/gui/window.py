"""The main window: layout and wiring."""

from PyQt6.QtCore import QSettings, Qt
from PyQt6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent
from PyQt6.QtWidgets import QMainWindow, QSplitter, QStatusBar, QVBoxLayout, QWidget

from tensorstudio.gui.classroom.teaching import Teaching
from tensorstudio.gui.compare.panel import RunsPanel
from tensorstudio.gui.files.opening import Opening
from tensorstudio.gui.files.recovery import Recovery
from tensorstudio.gui.files.saving import Saving
from tensorstudio.gui.menus import build_menus, build_toolbar
from tensorstudio.gui.panels.display import Display
from tensorstudio.gui.panels.noise_controls import NoiseControls
from tensorstudio.gui.panels.progress import Progress
from tensorstudio.gui.panels.run_controls import RunControls
from tensorstudio.gui.panels.sidebar import Sidebar
from tensorstudio.gui.plots.column import Plots
from tensorstudio.gui.state.document import Document
from tensorstudio.gui.state.editing import Editing
from tensorstudio.gui.state.runner import Runner
from tensorstudio.gui.state.tasks import Tasks
from tensorstudio.gui.studio import Studio
from tensorstudio.gui.viewer.viewer import Viewer
from tensorstudio.gui.widgets.actions import action, label
from tensorstudio.gui.widgets.notices import Notices
from tensorstudio.project.work import Project


class Window(QMainWindow):
    def __init__(self, project: Project) -> None:
        super().__init__()
        document, runner, tasks = Document(project, self), Runner(self), Tasks(self)
        viewer, plots = Viewer(), Plots()
        display = Display(document, runner, tasks, viewer, plots)
        self.studio = studio = Studio(document, runner, tasks, display, viewer, plots, Notices())
        self.editing = Editing(studio)
        self.saving = Saving(studio, self.editing, self)
        self.opening = Opening(studio, self.saving, self)
        self.recovery = Recovery(studio, self.saving, self.opening, self)
        self.controls = RunControls(studio, self.editing)
        self.noise = NoiseControls(studio, self.editing, self.opening)
        self.sidebar = Sidebar(document, self.noise, self.controls)
        self.runs = RunsPanel(studio)
        self.progress = Progress(runner, tasks)
        self.readout = label()
        self.plots_action = action(
            self,
            "Plots",
            keys="F4",
            icon="mdi6.chart-line",
            tip="Show the plots, or give their room to the pictures",
            checkable=True,
        )
        self.plots_action.setChecked(True)
        self._lay_out()
        self.teaching = Teaching(self)
        self.menus = build_menus(self)
        self.toolbar = build_toolbar(self)
        self.addToolBar(self.toolbar)
        self._connect()
        display.hide_truth(project.truth_hidden)
        self._restore_layout()
        self._show_title()
        self.setAcceptDrops(True)
        self.controls.run_button.setFocus()

    def _lay_out(self) -> None:
        studio = self.studio
        middle = QWidget()
        self.stage = QVBoxLayout(middle)  # The notices, the viewer, and what goes under it.
        self.stage.setContentsMargins(0, 4, 0, 4)
        self.stage.setSpacing(4)
        self.stage.addWidget(studio.notices)
        self.stage.addWidget(studio.viewer, 1)
        self.stage.addWidget(self.runs)
        self.columns = QSplitter()
        for widget, stretch in ((self.sidebar, 0), (middle, 1), (studio.plots, 0)):
            self.columns.addWidget(widget)
            self.columns.setStretchFactor(self.columns.indexOf(widget), stretch)
        self.columns.setContentsMargins(0, 0, 6, 0)
        self.columns.setChildrenCollapsible(False)
        self.setCentralWidget(self.columns)
        status = QStatusBar()
        self.readout.setMinimumWidth(1)
        self.readout.setIndent(8)
        status.addWidget(self.readout, 1)
        status.addPermanentWidget(self.progress)
        self.setStatusBar(status)

    def _connect(self) -> None:
        studio = self.studio
        self.sidebar.damage.requested.connect(self.editing.randomize)
        studio.display.truth_hidden_changed.connect(self.sidebar.damage.conceal_noise)
        self.opening.lesson_chosen.connect(self.teaching.open_lesson)
        self.opening.mask_read.connect(self.editing.add_step)
        self.noise.level_wanted.connect(self.sidebar.ask_for_noise_level)
        studio.display.changed.connect(lambda: self.progress.tell(studio.display.ended))
        self.plots_action.toggled.connect(studio.plots.setVisible)
        studio.tasks.failed.connect(studio.notices.error)
        studio.viewer.readout.connect(self.readout.setText)
        studio.viewer.focus_changed.connect(studio.runner.set_focus)
        studio.document.opened.connect(studio.viewer.reset_view)
        self.saving.changed.connect(self._show_title)

    def _show_title(self) -> None:
        document = self.studio.document
        name = document.path.name if document.path else document.scene.data.name or "Untitled"
        self.setWindowTitle(f"{name.replace('[*]', '[*][*]')}[*] – Tensor Studio")
        self.setWindowModified(self.saving.modified)

    def _restore_layout(self) -> None:
        settings = QSettings()
        self.resize(1340, 700)
        self.columns.setSizes([250, 770, 320])
        if settings.contains("geometry"):
            self.restoreGeometry(settings.value("geometry"))
            self.columns.restoreState(settings.value("columns"))
        self.plots_action.setChecked(settings.value("plots", True, bool))

    def dragEnterEvent(self, event: QDragEnterEvent | None) -> None:
        if event and (offer := event.mimeData()) and (offer.hasUrls() or offer.hasImage()):
            event.setDropAction(Qt.DropAction.CopyAction)
            event.accept()

    def dropEvent(self, event: QDropEvent | None) -> None:
        if event and (offer := event.mimeData()):
            event.setDropAction(Qt.DropAction.CopyAction)
            event.accept()
            self.opening.open_offered(offer)

    def closeEvent(self, event: QCloseEvent | None) -> None:
        assert event
        if not self.saving.may_discard():
            event.ignore()
            return
        settings = QSettings()
        settings.setValue("geometry", self.saveGeometry())
        settings.setValue("columns", self.columns.saveState())
        settings.setValue("plots", self.plots_action.isChecked())
        self.hide()
        self.recovery.close(keep=False)
        self.shut_down()

    def shut_down(self) -> None:
        """End every thread, since leaving with one running would abort the program.

        Work that the user has not been asked about, as at a log-out, is kept for recovery.
        """
        self.recovery.flush()  # First, since there may be little time.
        if self.recovery.started and self.studio.runner.costly:
            self.saving.settle()
        self.recovery.close(keep=True)
        self.runs.shut_down()
        self.teaching.shut_down()
        self.studio.runner.close()
        self.studio.tasks.close()
