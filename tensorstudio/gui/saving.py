"""Saving results, masks and projects, and asking before work is lost."""

from collections.abc import Callable
from pathlib import Path

from PyQt6.QtCore import QEventLoop, QObject, Qt
from PyQt6.QtWidgets import QApplication, QMessageBox, QWidget

from tensorstudio.data.dataset import Dataset
from tensorstudio.files import save, save_mask, stem_of
from tensorstudio.gui.actions import action
from tensorstudio.gui.editing import STOPPED_EARLY, Editing
from tensorstudio.gui.files.clipboard import image_from_dataset
from tensorstudio.gui.files.filters import mask_filters, save_filters
from tensorstudio.gui.places import choose_destination, remember
from tensorstudio.gui.studio import Studio
from tensorstudio.project.storage.archive import SUFFIX, save_project

PROJECT_FILTER = f"Tensor Studio project (*{SUFFIX})"


def _wait_while(condition: Callable[[], bool]) -> None:
    flags = QEventLoop.ProcessEventsFlag
    while condition():
        QApplication.processEvents(flags.ExcludeUserInputEvents | flags.WaitForMoreEvents)


class Saving(QObject):
    """Each `save_…` method replaces the file: the dialog that chose it has already asked."""

    def __init__(self, studio: Studio, editing: Editing, window: QWidget) -> None:
        super().__init__(window)
        self._studio, self._editing, self._window = studio, editing, window
        self.result_action = action(
            self,
            "Save result…",
            self._choose_result,
            keys="Ctrl+S",
            icon="mdi6.content-save-outline",
            tip="Save the restored picture, video or scan",
        )
        self.result_action.setIconText("Save")
        self.project_action = action(
            self,
            "Save project",
            self._save_project_here,
            keys="Ctrl+Shift+S",
            tip="Data, damage, settings and runs",
        )
        self.project_as_action = action(self, "Save project as…", self._save_project_as)
        self.mask_action = action(self, "Export mask…", self._choose_mask, tip="White marks what is missing")
        self.copy_action = action(
            self, "Copy result", self._copy, keys="Ctrl+C", tip="Copy the restored picture"
        )

    def save_result(self, path: Path) -> None:
        self._wait_for_edits()
        data = self._to_save()
        self._write(path, lambda: save(path, data, overwrite=True), caveat=self._caveat())

    def save_mask(self, path: Path) -> None:
        self._wait_for_edits()
        damaged = self._studio.document.damaged
        self._write(path, lambda: save_mask(path, damaged.missing, damaged.source, overwrite=True))

    def save_project(self, path: Path) -> None:
        self._wait_for_edits()
        document = self._studio.document
        project = document.project

        def saved() -> None:
            remember(path)
            if document.scene.data is project.scene.data:
                document.mark_saved(project, path)

        self._write(path, lambda: save_project(path, project, overwrite=True), saved)

    def may_discard(self) -> bool:
        """Ask about unsaved work, if there is any. False means that it must stay open."""
        document, runner = self._studio.document, self._studio.runner
        self._wait_for_edits()
        self._wait_for_saves()
        if not (document.modified or runner.costly):
            return True
        button = QMessageBox.StandardButton
        question = QMessageBox(self._window)
        question.setWindowTitle("Unsaved work")
        question.setIcon(QMessageBox.Icon.Question)
        question.setTextFormat(Qt.TextFormat.PlainText)
        question.setText(
            f"Save the damage and runs on {document.scene.data.name or 'this data'} as a project?"
        )
        if runner.active:
            question.setInformativeText("A run is under way. Saving stops it, and keeps its estimate so far.")
        question.setStandardButtons(button.Save | button.Discard | button.Cancel)
        answer = question.exec()
        question.deleteLater()
        if answer != button.Save:
            return answer == button.Discard
        if not (path := document.path or self._ask("Save project", "", PROJECT_FILTER)):
            return False
        runner.stop()
        _wait_while(lambda: runner.active or self._studio.tasks.busy)
        self.save_project(path)
        self._wait_for_saves()
        return not document.modified

    def _wait_for_edits(self) -> None:
        _wait_while(lambda: self._editing.busy)

    def _wait_for_saves(self) -> None:
        """Let saves under way end, since one that fails leaves the work unsaved."""
        _wait_while(lambda: self._studio.tasks.label.startswith("Saving"))

    def _to_save(self) -> Dataset:
        """The result on show, or else the data, which holds any result that was kept."""
        result = self._studio.display.result
        return result.data if result else self._studio.document.scene.data

    def _has_result(self) -> bool:
        studio = self._studio
        kept = any(trial.result.data is studio.document.scene.data for trial in studio.document.trials)
        if studio.display.result or (kept and not studio.display.job):
            return True
        remedy = "Wait for the run to end, or press Stop." if studio.runner.active else "Press Run first."
        studio.notices.about_the_job(
            f"There is no result for the whole data yet. {remedy}", ("Save the input…", self._choose_data)
        )
        return False

    def _caveat(self) -> str:
        """Say how what is saved falls short of what was asked for."""
        job, result = self._studio.display.job, self._studio.display.result
        if result and not result.finished:
            return STOPPED_EARLY
        applied = job.scene.damage if job and result else ()
        return "Your last edits are not in it." * (applied != self._studio.document.scene.damage)

    def _write(
        self,
        path: Path,
        write: Callable[[], object],
        then: Callable[[], None] = lambda: None,
        caveat: str = "",
    ) -> None:
        def done(_: object) -> None:
            then()
            self._studio.notices.advise(f"Saved {path}" + f"\n{caveat}" * bool(caveat))

        self._studio.tasks.start(write, done, f"Saving {path.name}…")

    def _choose_result(self) -> None:
        if self._has_result():
            self._choose_data()

    def _choose_data(self) -> None:
        if path := self._ask("Save result", "_restored", save_filters(self._to_save())):
            self.save_result(path)

    def _choose_mask(self) -> None:
        if path := self._ask("Export mask", "_mask", mask_filters(self._studio.document.scene.data)):
            self.save_mask(path)

    def _save_project_here(self) -> None:
        if path := self._studio.document.path:
            self.save_project(path)
        else:
            self._save_project_as()

    def _save_project_as(self) -> None:
        if path := self._ask("Save project", "", PROJECT_FILTER):
            self.save_project(path)

    def _ask(self, title: str, ending: str, filters: str) -> Path | None:
        stem = stem_of(self._studio.document.scene.data.name or "untitled")
        return choose_destination(self._window, title, stem + ending, filters)

    def _copy(self) -> None:
        if self._has_result() and (clipboard := QApplication.clipboard()):
            data = self._to_save()
            whole = data.kind == "image"
            clipboard.setImage(
                image_from_dataset(data) if whole else self._studio.viewer.picture(data.values)
            )
