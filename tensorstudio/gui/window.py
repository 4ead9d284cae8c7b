"""The main window: it makes the parts, gives each what it needs, and lists their actions."""

from PyQt6.QtCore import QSettings, QSize, Qt
from PyQt6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent
from PyQt6.QtWidgets import QMainWindow, QStatusBar

from tensorstudio.gui.classroom.teaching import Teaching
from tensorstudio.gui.compare.panel import RunsPanel
from tensorstudio.gui.files.opening import Opening
from tensorstudio.gui.files.recovery import Recovery
from tensorstudio.gui.files.saving import Saving
from tensorstudio.gui.inspection.about import AboutLine, ZoomLabel
from tensorstudio.gui.inspection.panel import InspectPanel
from tensorstudio.gui.panels.arrangement import Arrangement
from tensorstudio.gui.panels.columns import Columns
from tensorstudio.gui.panels.display import Display
from tensorstudio.gui.panels.help import show_about, show_keys
from tensorstudio.gui.panels.marking import MarkingControls
from tensorstudio.gui.panels.noise_controls import NoiseControls
from tensorstudio.gui.panels.plot_column import PlotColumn
from tensorstudio.gui.panels.progress import Progress
from tensorstudio.gui.panels.run_controls import RunControls
from tensorstudio.gui.panels.sidebar import Sidebar
from tensorstudio.gui.panels.toolbars import TopBar
from tensorstudio.gui.plots.column import Plots
from tensorstudio.gui.state.document import Document
from tensorstudio.gui.state.editing import Editing
from tensorstudio.gui.state.runner import Runner
from tensorstudio.gui.state.shown import ShownRun
from tensorstudio.gui.state.tasks import Tasks
from tensorstudio.gui.viewer.viewer import Viewer
from tensorstudio.gui.widgets import theme
from tensorstudio.gui.widgets.actions import Groups, action, choice_menu, label, menu
from tensorstudio.gui.widgets.notices import Notices
from tensorstudio.project.work import Project


class Window(QMainWindow):
    """A window on one project. No part knows it as more than its parent."""

    def __init__(self, project: Project) -> None:
        super().__init__()
        self.document = document = Document(project, self)
        self.runner, self.tasks = runner, tasks = Runner(self), Tasks(self)
        self.shown = shown = ShownRun(document, runner, tasks)  # First, so that the rest find a run's trial.
        self.viewer, self.plots, self.notices = viewer, plots, notices = Viewer(), Plots(), Notices()
        self.display = Display(document, shown, tasks, viewer, plots)
        self.editing = Editing(document, shown, tasks, notices)
        edits = self.editing.queue
        self.saving = Saving(document, shown, runner, tasks, edits, notices, viewer.picture, self)
        self.opening = Opening(document, shown, tasks, self.saving, notices, self)
        self.recovery = Recovery(document, self.saving, self.opening, notices, self)
        self.controls = RunControls(document, shown, runner, tasks, edits, viewer, notices)
        self.noise = NoiseControls(document, self.editing, self.opening, viewer, notices)
        self.marking = MarkingControls(document, shown, self.editing, self.controls, viewer)
        self.runs = RunsPanel(document, shown, runner, tasks, viewer, notices)
        self.inspection = InspectPanel(document, tasks, viewer, notices)
        self.sidebar = Sidebar(document, shown, self.inspection, self.marking, self.noise, self.controls)
        self.about = AboutLine(viewer, self.inspection.header_action)
        self.plot_column = PlotColumn(document, shown, tasks, viewer, plots)
        self.columns = Columns(self.sidebar, notices, viewer, self.runs, self.plot_column)
        self.teaching = Teaching(
            document, shown, runner, tasks, self.controls, self.opening, self.columns, self
        )
        self.progress, self.readout = Progress(shown, runner, tasks), label(clip=True)
        self.toolbar = self._make_toolbar()
        self.arrangement = Arrangement(document, shown, self.columns, self.toolbar)
        self._lay_out()
        self._add_menus()
        self._connect()
        self._show_title()
        self.setAcceptDrops(True)
        self.controls.run_button.setFocus()

    def _lay_out(self) -> None:
        self.setCentralWidget(self.columns)
        self.columns.insert_under(self.notices, self.about)
        self.addToolBar(self.toolbar)
        status = QStatusBar()
        self.readout.setIndent(8)
        status.addWidget(self.readout, 1)
        status.addPermanentWidget(self.progress)
        status.addPermanentWidget(self.controls.continuing.button())
        status.addPermanentWidget(ZoomLabel(self.viewer))
        self.setStatusBar(status)
        screen = self.screen()
        assert screen
        self.resize(QSize(1340, 700).boundedTo(screen.availableSize()))
        if geometry := QSettings().value("geometry"):
            self.restoreGeometry(geometry)
        self.columns.restore(self.width())

    def _add_menus(self) -> None:
        opening, saving, editing, viewer = self.opening, self.saving, self.editing, self.viewer
        themes = choice_menu(self, "Theme", theme.THEMES, theme.chosen_theme(), theme.choose_theme)
        entries: dict[str, Groups] = {
            "File": [
                [opening.open_action, opening.folder_action, opening.recent_menu, opening.samples_menu],
                [self.recovery.recover_action],
                [saving.result_action, saving.project_action, saving.project_as_action],
                [saving.noise_action, saving.residual_action],
                [*self.runs.export_actions],
                [action(self, "Quit", self.close, keys="Ctrl+Q")],
            ],
            "Edit": [
                [editing.undo_action, editing.redo_action],
                [saving.copy_action, opening.paste_action],
                [self.marking.another_action, editing.keep_action],
            ],
            "Mask": [
                [*viewer.tool_actions],
                [*viewer.mask_actions],
                [self.marking.dust_action, editing.outliers_action, self.marking.anywhere_action],
                [opening.mask_action, saving.mask_action],
                [*self.noise.menu_actions],
            ],
            "View": [[*viewer.view_actions], [*viewer.display_actions], [self.columns.plots_action, themes]],
            "Inspect": [[self.sidebar.inspect_action], *self.inspection.menu_groups],
            "Run": [
                [*self.controls.run_actions, self.controls.continuing.action, self.controls.live.action],
                [*self.runs.compare_actions],
                [self.runs.own.menu],
            ],
            "Teach": [*self.teaching.menu_groups, [saving.handout_action]],
            "Help": [
                [action(self, "Keys and mouse", lambda: show_keys(self, self.menus), keys="F1")],
                [action(self, "About Tensor Studio", lambda: show_about(self))],
            ],
        }
        self.menus = {title: menu(self, f"&{title}", groups) for title, groups in entries.items()}
        bar = self.menuBar()
        assert bar
        for each in self.menus.values():
            bar.addMenu(each)

    def _make_toolbar(self) -> TopBar:
        viewer, editing = self.viewer, self.editing
        samples = action(self, "Samples", icon="mdi6.image-multiple-outline", tip="Open a bundled sample")
        samples.setMenu(self.opening.samples_menu)
        editing.keep_action.setIconText("Keep")
        return TopBar(
            [self.opening.open_action, samples, self.saving.result_action],
            [editing.undo_action, editing.redo_action],
            viewer.view_actions,
            [editing.keep_action, self.teaching.inside_action],
            self.columns.plots_action,
        )

    def _connect(self) -> None:
        editing, viewer = self.editing, self.viewer
        self.sidebar.damage.requested.connect(editing.randomize)
        self.opening.mask_read.connect(editing.add_step)
        viewer.step_made.connect(editing.add_step)
        editing.queue.changed.connect(lambda: viewer.set_edits_pending(editing.queue.busy))
        self.opening.lesson_chosen.connect(self.teaching.open_lesson)
        self.runner.ended.connect(self.noise.offer_controls)
        self.noise.level_wanted.connect(self.sidebar.ask_for_noise_level)
        self.inspection.wanted.connect(lambda: self.sidebar.inspect_action.setChecked(True))
        self.teaching.present_action.toggled.connect(self.about.setHidden)
        self.tasks.failed.connect(self.notices.error)
        viewer.readout.connect(self.readout.setText)
        viewer.focus_changed.connect(self.runner.set_focus)
        self.document.opened.connect(viewer.reset_view)
        self.document.changed.connect(self._show_title)

    def _show_title(self) -> None:
        self.setWindowTitle(f"{self.document.name.replace('[*]', '[*][*]')}[*] – Tensor Studio")
        self.setWindowModified(self.document.modified)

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
        QSettings().setValue("geometry", self.saveGeometry())
        self.columns.remember()
        self.hide()
        self.recovery.close(keep=False)
        self.shut_down()

    def shut_down(self) -> None:
        """End every thread, since leaving with one running would abort the program.

        Work that the user has not been asked about, as at a log-out, is kept for recovery.
        """
        self.recovery.flush()  # First, since there may be little time.
        if self.recovery.started and self.runner.costly:
            self.saving.settle()
        self.recovery.close(keep=True)
        self.runs.shut_down()
        self.teaching.shut_down()
        self.runner.close()
        self.tasks.close()
