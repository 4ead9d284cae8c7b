"""Opening work: by dialog, drop, paste, recent file or sample."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from PyQt6.QtCore import QMimeData, QObject, QSettings, pyqtSignal
from PyQt6.QtGui import QImage
from PyQt6.QtWidgets import QApplication, QMenu, QWidget

from tensorstudio.data.dataset import Dataset
from tensorstudio.data.strokes import ImportedMask
from tensorstudio.files import load, load_mask
from tensorstudio.gui.files.choosing import ask_options
from tensorstudio.gui.files.clipboard import dataset_from_image
from tensorstudio.gui.files.filters import LESSON_FILTER, PROJECT_FILTER, open_filters
from tensorstudio.gui.files.parts import noting_part
from tensorstudio.gui.files.saving import Saving
from tensorstudio.gui.state.document import Document, ProjectFile
from tensorstudio.gui.state.shown import ShownRun
from tensorstudio.gui.state.tasks import Tasks
from tensorstudio.gui.widgets.actions import action
from tensorstudio.gui.widgets.dialogs import choose_file, choose_folder, recent_files, remember
from tensorstudio.gui.widgets.notices import Notices
from tensorstudio.methods.table import find_method
from tensorstudio.project.samples import SAMPLES, sample_scene
from tensorstudio.project.storage.archive import is_project, load_revision
from tensorstudio.project.work import Project, Recipe, Scene, needs_denoising


class Opening(QObject):
    """Reads in the background, and replaces the open work only once that has succeeded."""

    lesson_chosen = pyqtSignal(Path)
    mask_read = pyqtSignal(ImportedMask)

    def __init__(
        self,
        document: Document,
        shown: ShownRun,
        tasks: Tasks,
        saving: Saving,
        notices: Notices,
        window: QWidget,
    ) -> None:
        super().__init__(window)
        self._document, self._shown, self._tasks = document, shown, tasks
        self._saving, self._notices, self._window = saving, notices, window
        self._latest: object = None  # Of several things asked for, only the last is opened.
        tip, icon = "Open a picture, video, scan, array or project", "mdi6.folder-open-outline"
        self.open_action = action(self, "Open…", self._choose, tip, "Ctrl+O", icon=icon)
        choose = partial(choose_folder, window, "Open DICOM folder", self.open_path)
        self.folder_action = action(self, "Open DICOM folder…", choose, "Open a series of slices")
        self.paste_action = action(self, "Paste picture", self._paste, "Open what was copied", "Ctrl+V")
        self.mask_action = action(self, "Import mask…", self.choose_mask, "White marks what is missing")
        self.samples_menu = QMenu("Samples", window)
        for name, sample in SAMPLES.items():
            self.samples_menu.addAction(action(self, sample.title, lambda name=name: self.open_sample(name)))
        self.recent_menu = QMenu("Open recent", window)
        self.recent_menu.aboutToShow.connect(self._list_recent)
        self._document.opened.connect(self._tell_about_the_data)

    def open_path(self, path: str | Path) -> None:
        """Open a data file, a DICOM folder, a project or a lesson."""
        path = Path(path).absolute()

        def read() -> tuple[Project, ProjectFile]:
            project, revision = load_revision(path)
            return project, ProjectFile(path, revision)

        def open_data(options: dict[str, Any]) -> None:
            def scene() -> Scene:
                data = noting_part(load(path, **options), path, options)
                return Scene(data=data, path=str(path), load_options=options)

            if self._latest is path:
                self._open_scene(path.name, scene, "auto", lambda: remember(path))

        if is_project(path):
            self.open_work(path.name, read, lambda: remember(path))
        elif path.suffix.lower() == ".toml":
            self.lesson_chosen.emit(path)
        else:
            self._latest = path
            ask_options(path, self._tasks, self._window, open_data)

    def open_sample(self, name: str) -> None:
        """Open a bundled sample, with the method that is chosen."""
        self._open_scene(SAMPLES[name].title, lambda: sample_scene(name), self._document.recipe.method)

    def open_dataset(self, data: Dataset) -> None:
        """Start new work on data that is in memory."""
        self._open_scene(data.name, lambda: Scene(data=data), "auto")

    def _open_scene(
        self, title: str, make: Callable[[], Scene], method: str, opened: Callable[[], object] = lambda: None
    ) -> None:
        def read() -> tuple[Project, None]:
            scene = make()
            denoise = needs_denoising(scene, self._document.replay(scene.data, scene.damage))
            recipe = Recipe(method=find_method(method, scene.data.kind).name, denoise=denoise)
            return Project(scene=scene, recipe=recipe), None

        self.open_work(title, read, opened)

    def open_work(
        self,
        title: str,
        read: Callable[[], tuple[Project, ProjectFile | None]],
        opened: Callable[[], object],
        always: Callable[[], object] | None = None,
    ) -> None:
        """Read a project in the background and open it. `opened` follows if it was, and then `always`."""
        self._latest = read

        def prepare() -> tuple[Project, ProjectFile | None]:
            project, file = read()
            self._document.replay(project.scene.data, project.scene.damage)
            return project, file

        def finish(work: tuple[Project, ProjectFile | None]) -> None:
            if read is self._latest and self.open_project(*work):
                opened()

        self._tasks.start(prepare, finish, f"Opening {title}…", always=always)

    def open_project(self, project: Project, file: ProjectFile | None = None) -> bool:
        """Replace the open work, unless the user would rather keep it. Return whether it was replaced."""
        if not self._saving.may_discard():
            return False
        self._latest = None
        self._notices.dismiss()
        self._document.open(project, file)
        self._shown.recall()
        return True

    def open_offered(self, offer: QMimeData) -> None:
        """Open what was dropped or pasted."""
        if files := [url.toLocalFile() for url in offer.urls() if url.isLocalFile()]:
            self.open_path(files[0])
        elif offer.hasImage():
            self.open_dataset(dataset_from_image(QImage(offer.imageData())))
        else:
            self._notices.advise("There is no picture or file to open. Copy one, then paste again.")

    def import_mask(self, path: str | Path, use: Callable[[ImportedMask], object] | None = None) -> None:
        """Read a mask in the background. It adds to the gaps, unless it has another `use`."""
        data = self._document.scene.data

        def add(step: ImportedMask) -> None:
            if data is self._document.scene.data:
                (use or self.mask_read.emit)(step)

        self._tasks.start(lambda: ImportedMask.of(load_mask(Path(path), data)), add, "Reading the mask…")

    def choose_mask(
        self, title: str = "Import mask", use: Callable[[ImportedMask], object] | None = None
    ) -> None:
        """Ask for a file, and import it as a mask."""
        choose_file(self._window, title, open_filters(), lambda path: self.import_mask(path, use))

    def _choose(self) -> None:
        choose_file(self._window, "Open", open_filters(PROJECT_FILTER, LESSON_FILTER), self.open_path)

    def _paste(self) -> None:
        clipboard = QApplication.clipboard()
        self.open_offered((clipboard and clipboard.mimeData()) or QMimeData())

    def _list_recent(self) -> None:
        self.recent_menu.clear()
        for path in recent_files():
            title = Path(path).name.replace("&", "&&")
            if entry := self.recent_menu.addAction(title, partial(self.open_path, path)):
                entry.setStatusTip(path)
        if self.recent_menu.isEmpty() and (nothing := self.recent_menu.addAction("Nothing yet")):
            nothing.setEnabled(False)

    def _tell_about_the_data(self) -> None:
        settings, data = QSettings(), self._document.scene.data
        told = data.metadata.get("notice", "")
        if data.kind == "volume" and not settings.value("told_about_scans"):
            settings.setValue("told_about_scans", True)
            told = f"{told} Tensor Studio is for research and teaching, not for diagnosis.".strip()
        if told:
            self._notices.advise(told)
