"""Opening work: by dialog, drop, paste, recent file or sample."""

from collections.abc import Callable
from pathlib import Path

from PyQt6.QtCore import QMimeData, QObject, QSettings, pyqtSignal
from PyQt6.QtGui import QAction, QImage
from PyQt6.QtWidgets import QApplication, QFileDialog, QMenu, QWidget

from tensorstudio.data.damage import Damaged
from tensorstudio.data.dataset import Dataset
from tensorstudio.data.strokes import ImportedMask
from tensorstudio.files import load, load_mask
from tensorstudio.gui.classroom import LESSON_FILTER
from tensorstudio.gui.files.choosing import options_for
from tensorstudio.gui.files.clipboard import dataset_from_image
from tensorstudio.gui.files.filters import open_filters
from tensorstudio.gui.files.saving import PROJECT_FILTER, Home, Saving
from tensorstudio.gui.studio import Studio
from tensorstudio.gui.widgets.actions import action
from tensorstudio.gui.widgets.dialogs import last_folder, recent_files, remember
from tensorstudio.methods.table import find_method
from tensorstudio.project.samples import SAMPLES, sample_scene
from tensorstudio.project.storage.archive import is_project, load_revision
from tensorstudio.project.work import Project, Recipe, Scene, needs_denoising


def new_project(scene: Scene, damaged: Damaged, method: str) -> Project:
    method = find_method(method, scene.data.kind).name
    return Project(scene=scene, recipe=Recipe(method=method, denoise=needs_denoising(scene, damaged)))


class Opening(QObject):
    lesson_chosen = pyqtSignal(Path)
    mask_read = pyqtSignal(ImportedMask)

    def __init__(self, studio: Studio, saving: Saving, window: QWidget) -> None:
        super().__init__(window)
        self._studio, self._saving, self._window = studio, saving, window
        self._latest: object = None
        self.open_action = action(
            self,
            "Open…",
            self._choose_file,
            keys="Ctrl+O",
            icon="mdi6.folder-open-outline",
            tip="Open a picture, video, scan, array or project",
        )
        self.folder_action = action(
            self, "Open DICOM folder…", self._choose_folder, tip="Open a series of slices"
        )
        self.paste_action = action(
            self, "Paste picture", self._paste, keys="Ctrl+V", tip="Open what was copied"
        )
        self.mask_action = action(self, "Import mask…", self._choose_mask, tip="White marks what is missing")
        self.samples_menu = QMenu("Samples", window)
        for name, sample in SAMPLES.items():
            self.samples_menu.addAction(action(self, sample.title, lambda name=name: self.open_sample(name)))
        self.recent_menu = QMenu("Open recent", window)
        self.recent_menu.aboutToShow.connect(self._list_recent)
        studio.document.opened.connect(self._tell_about_the_data)

    def open_path(self, path: str | Path) -> None:
        path = Path(path).absolute()
        if is_project(path):

            def read() -> tuple[Project, Home]:
                project, revision = load_revision(path)
                return project, Home(path, revision)

            self.open_work(path.name, read, lambda: remember(path))
        elif path.suffix.lower() == ".toml":
            self.lesson_chosen.emit(path)
        elif (options := options_for(path, self._window)) is not None:

            def scene() -> Scene:
                return Scene(data=load(path, **options), path=str(path), load_options=options)

            self.open_scene(path.name, scene, "auto", path)

    def open_sample(self, name: str) -> None:
        self.open_scene(SAMPLES[name].title, lambda: sample_scene(name), self._studio.document.recipe.method)

    def open_dataset(self, data: Dataset) -> None:
        self.open_scene(data.name, lambda: Scene(data=data), "auto")

    def open_scene(
        self, title: str, make: Callable[[], Scene], method: str, path: Path | None = None
    ) -> None:
        """Make a scene in the background, and start new work on it."""
        document = self._studio.document

        def read() -> tuple[Project, None]:
            scene = make()
            return new_project(scene, document.replay(scene.data, scene.damage), method), None

        self.open_work(title, read, lambda: remember(path) if path else None)

    def open_work(
        self,
        title: str,
        read: Callable[[], tuple[Project, Home | None]],
        opened: Callable[[], object],
        not_opened: Callable[[], object] = lambda: None,
    ) -> None:
        """Read a project and its home in the background, and open it. One of the callbacks follows."""
        self._latest = read

        def prepare() -> tuple[Project, Home | None]:
            project, home = read()
            self._studio.document.replay(project.scene.data, project.scene.damage)
            return project, home

        def finish(work: tuple[Project, Home | None]) -> None:
            # The question comes only once the file has been read, and only for the last file asked for.
            if read is self._latest and self.open_project(*work):
                opened()
            else:
                not_opened()

        self._studio.tasks.start(prepare, finish, f"Opening {title}…", not_opened)

    def open_project(self, project: Project, home: Home | None = None) -> bool:
        """Replace the open work, unless the user would rather keep it."""
        if not self._saving.may_discard():
            return False
        self._latest = None
        self._studio.notices.dismiss()
        self._studio.document.open(project)
        self._studio.display.hide_truth(project.truth_hidden)
        self._saving.mark_saved(project, home)
        self._studio.display.recall()
        return True

    def open_offered(self, offer: QMimeData) -> None:
        """Open what was dropped or pasted."""
        if files := [url.toLocalFile() for url in offer.urls() if url.isLocalFile()]:
            self.open_path(files[0])
        elif offer.hasImage():
            self.open_dataset(dataset_from_image(QImage(offer.imageData())))
        else:
            self._studio.notices.advise("There is no picture or file to open. Copy one, then paste again.")

    def import_mask(self, path: str | Path, use: Callable[[ImportedMask], object] | None = None) -> None:
        """Read a mask in the background. It adds to the gaps, unless it has another `use`."""
        document = self._studio.document
        data = document.scene.data

        def add(step: ImportedMask) -> None:
            if data is document.scene.data:
                (use or self.mask_read.emit)(step)

        self._studio.tasks.start(
            lambda: ImportedMask.of(load_mask(Path(path), data)), add, "Reading the mask…"
        )

    def _choose_file(self) -> None:
        path, _ = QFileDialog.getOpenFileName(
            self._window, "Open", last_folder(), open_filters(PROJECT_FILTER, LESSON_FILTER)
        )
        if path:
            self.open_path(path)

    def _choose_folder(self) -> None:
        if path := QFileDialog.getExistingDirectory(self._window, "Open DICOM folder", last_folder()):
            self.open_path(path)

    def _choose_mask(self) -> None:
        path, _ = QFileDialog.getOpenFileName(self._window, "Import mask", last_folder(), open_filters())
        if path:
            self.import_mask(path)

    def _paste(self) -> None:
        clipboard = QApplication.clipboard()
        self.open_offered((clipboard and clipboard.mimeData()) or QMimeData())

    def _list_recent(self) -> None:
        self.recent_menu.clear()
        for path in recent_files():
            entry = QAction(Path(path).name.replace("&", "&&"), self.recent_menu)
            entry.setStatusTip(path)
            entry.triggered.connect(lambda _, path=path: self.open_path(path))
            self.recent_menu.addAction(entry)
        if self.recent_menu.isEmpty():
            nothing = QAction("Nothing yet", self.recent_menu)
            nothing.setEnabled(False)
            self.recent_menu.addAction(nothing)

    def _tell_about_the_data(self) -> None:
        settings, data = QSettings(), self._studio.document.scene.data
        told = data.metadata.get("notice", "")
        if data.kind == "volume" and not settings.value("told_about_scans"):
            settings.setValue("told_about_scans", True)
            told = f"{told} Tensor Studio is for research and teaching, not for diagnosis.".strip()
        if told:
            self._studio.notices.advise(told)
