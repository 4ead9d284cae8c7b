"""Saving results, masks and projects, and asking before work is lost."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from PyQt6.QtCore import QEventLoop, QObject, Qt, pyqtSignal
from PyQt6.QtWidgets import QApplication, QMessageBox, QWidget

from tensorstudio.data.dataset import Dataset
from tensorstudio.files import save, save_mask, stem_of
from tensorstudio.files.formats import format_of
from tensorstudio.files.pixels import float_notice
from tensorstudio.gui.files.clipboard import image_from_dataset
from tensorstudio.gui.files.filters import mask_filters, save_filters
from tensorstudio.gui.state.editing import STOPPED_EARLY, Editing
from tensorstudio.gui.studio import Studio
from tensorstudio.gui.widgets.actions import action
from tensorstudio.gui.widgets.dialogs import choose_destination, remember
from tensorstudio.project.exports.noise import NOISE_MAP, RESIDUAL, NoiseFile
from tensorstudio.project.handout import save_handout
from tensorstudio.project.storage.archive import SUFFIX, ChangedOnDisk, save_revision
from tensorstudio.project.work import Project

PROJECT_FILTER = f"Tensor Studio project (*{SUFFIX})"


def _wait_while(condition: Callable[[], bool]) -> None:
    flags = QEventLoop.ProcessEventsFlag
    while condition():
        QApplication.processEvents(flags.ExcludeUserInputEvents | flags.WaitForMoreEvents)


class Home(NamedTuple):
    """The project file of the open work, as this window last read or wrote it."""

    path: Path
    revision: str


class Saving(QObject):
    """Each `save_…` method replaces the file: the dialog that chose it has already asked."""

    changed = pyqtSignal()  # The work has changed, or has been saved.

    def __init__(self, studio: Studio, editing: Editing, window: QWidget) -> None:
        super().__init__(window)
        self._studio, self._editing, self._window = studio, editing, window
        self.home: Home | None = None
        self._in_no_file = False  # Even without a change since it was opened.
        self._hidden_in_file = False
        self._saving_project = False
        studio.document.saved_changed.connect(self.changed)
        studio.display.truth_hidden_changed.connect(self.changed)
        self.result_action = action(
            self,
            "Save result…",
            self._choose_result,
            keys="Ctrl+S",
            icon="mdi6.content-save-outline",
            tip="Save the restored picture, video or scan",
        )
        self.result_action.setIconText("Save")
        self.noise_action = action(
            self,
            "Save noise map…",
            lambda: self._choose_noise_file(NOISE_MAP),
            tip="The noise's σ at every place, in the data's units",
        )
        self.residual_action = action(
            self,
            "Save residual…",
            lambda: self._choose_noise_file(RESIDUAL),
            tip="What was removed: the input minus the result, with its sign",
        )
        self.project_action = action(
            self,
            "Save project",
            self._save_project_here,
            keys="Ctrl+Shift+S",
            tip="Data, damage, settings and runs",
        )
        self.project_as_action = action(self, "Save project as…", self._save_project_as)
        self.handout_action = action(
            self,
            "Save a hand-out and its key…",
            self._choose_handout,
            tip="The damaged values alone for a class, and the whole project for you",
        )
        self.mask_action = action(self, "Export mask…", self._choose_mask, tip="White marks what is missing")
        self.copy_action = action(
            self, "Copy result", self._copy, keys="Ctrl+C", tip="Copy the restored picture"
        )

    @property
    def project(self) -> Project:
        """The open work, as it would be saved."""
        return replace(self._studio.document.project, truth_hidden=self._studio.display.truth_hidden)

    @property
    def modified(self) -> bool:
        """Whether closing would lose anything. To reveal the truth loses nothing, but to hide it may."""
        newly_hidden = bool(self.home) and self._studio.display.truth_hidden and not self._hidden_in_file
        return self._studio.document.modified or self._in_no_file or newly_hidden

    def mark_saved(self, project: Project, home: Home | None) -> None:
        """Note that `project` is what `home` holds or, without one, that it is as it was opened."""
        self.home, self._in_no_file, self._hidden_in_file = home, False, project.truth_hidden
        self._studio.document.mark_saved(project, home.path if home else None)

    def mark_unsaved(self) -> None:
        """Count the open work as unsaved, though it is as it was opened."""
        self._in_no_file = True
        self.changed.emit()

    def save_result(self, path: Path) -> None:
        self._wait_for_edits()
        data, caveat = self._to_save(), self._caveat()

        def write() -> str:
            save(path, data, overwrite=True)
            holds_floats = (format := format_of(path)) and "n" in format.axes
            return f"{caveat} {'' if holds_floats else float_notice(data)}".strip()

        self._write(path, write)

    def _choose_noise_file(self, kind: NoiseFile) -> None:
        job, result = self._studio.display.job, self._studio.display.result
        if not (job and result and result.denoise):
            self._studio.notices.about_the_job(
                f"There is no {kind.title} yet. Run on the whole data, with “Also remove noise” ticked."
            )
            return
        filters = ";;".join(
            f"{each.name} (*{' *'.join(each.suffixes)})" for each in kind.formats(result.data)
        )
        if path := self._ask(f"Save {kind.title}", f"_{kind.ending}", filters):
            caveat = self._caveat()

            def write() -> str:
                kind.save(path, job.damaged, result, overwrite=True)
                return caveat

            self._write(path, write)

    def save_mask(self, path: Path) -> None:
        self._wait_for_edits()
        damaged = self._studio.document.damaged
        self._write(path, lambda: save_mask(path, damaged.missing, damaged.source, overwrite=True))

    def save_project(self, path: Path, *, even_if_changed: bool = False) -> None:
        """Save, unless this is the work's own file and someone else has changed it. Then ask."""
        # An earlier save decides which revision this one should find.
        _wait_while(lambda: self._editing.busy or self._saving_project)
        project, home, notices = self.project, self.home, self._studio.notices
        expected = home.revision if home and home.path.resolve() == path.resolve() else None

        def write() -> str | ChangedOnDisk:
            try:
                return save_revision(path, project, True, None if even_if_changed else expected)
            except ChangedOnDisk as error:
                return error

        def ended() -> None:
            self._saving_project = False

        def finish(outcome: str | ChangedOnDisk) -> None:
            ended()
            if isinstance(outcome, ChangedOnDisk):
                notices.error(
                    f"{outcome} Save yours under another name to keep both.",
                    ("Save as…", self._save_project_as),
                    ("Replace it", lambda: self.save_project(path, even_if_changed=True)),
                )
            else:
                remember(path)
                self.mark_saved(project, Home(path, outcome))
                notices.advise(f"Saved {path}")

        self._saving_project = True
        self._studio.tasks.start(write, finish, f"Saving {path.name}…", ended, saves=True)

    def save_handout(self, path: Path, key: Path) -> None:
        self._wait_for_edits()
        project = self.project

        def write() -> str:
            save_handout(path, project, key=key, overwrite=True)
            return f"Keep its key, {key}, to yourself."

        self._write(path, write)

    def may_discard(self) -> bool:
        """Ask about unsaved work, if there is any. False means that it must stay open."""
        document, runner = self._studio.document, self._studio.runner
        self._wait_for_edits()
        self._wait_for_saves()
        if not (self.modified or runner.costly):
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
        self.settle()
        self.save_project(path)
        self._wait_for_saves()
        return not self.modified

    def settle(self) -> None:
        """Stop any run, and wait until its estimate, its scores and every edit have joined the work."""
        studio = self._studio
        studio.runner.stop()
        _wait_while(lambda: studio.runner.active or studio.tasks.busy)

    def _wait_for_edits(self) -> None:
        _wait_while(lambda: self._editing.busy)

    def _wait_for_saves(self) -> None:
        """Let saves under way end, since one that fails leaves the work unsaved."""
        _wait_while(lambda: self._studio.tasks.saving)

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

    def _write(self, path: Path, write: Callable[[], str | None]) -> None:
        """Call `write` in the background, and pass on any caveat that it returns."""

        def done(caveat: str | None) -> None:
            self._studio.notices.advise(f"Saved {path}" + f"\n{caveat}" * bool(caveat))

        self._studio.tasks.start(write, done, f"Saving {path.name}…", saves=True)

    def _choose_result(self) -> None:
        if self._has_result():
            self._choose_data()

    def _choose_data(self) -> None:
        if path := self._ask("Save result", "_restored", save_filters(self._to_save())):
            self.save_result(path)

    def _choose_mask(self) -> None:
        if path := self._ask("Export mask", "_mask", mask_filters(self._studio.document.scene.data)):
            self.save_mask(path)

    def _choose_handout(self) -> None:
        # The data's own name may give away a synthetic tensor's model, or whose scan it is.
        path = choose_destination(self._window, "Save the hand-out", "exercise", PROJECT_FILTER)
        title = "Save its key, where the class cannot read it"
        if path and (key := choose_destination(self._window, title, f"{path.stem}-key", PROJECT_FILTER)):
            self.save_handout(path, key)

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
