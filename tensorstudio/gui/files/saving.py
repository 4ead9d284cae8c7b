"""Saving results, masks and projects, and asking before work is lost."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from PyQt6.QtCore import QObject
from PyQt6.QtGui import QImage
from PyQt6.QtWidgets import QApplication, QMessageBox, QWidget

from tensorstudio.data.dataset import Array, Dataset
from tensorstudio.files import format_of, save, save_mask, stem_of
from tensorstudio.gui.files.clipboard import image_from_dataset
from tensorstudio.gui.files.filters import PROJECT_FILTER, mask_filters, save_filters
from tensorstudio.gui.files.parts import part_of
from tensorstudio.gui.state.document import Document, ProjectFile
from tensorstudio.gui.state.editing import STOPPED_EARLY
from tensorstudio.gui.state.runner import Runner
from tensorstudio.gui.state.shown import ShownRun
from tensorstudio.gui.state.tasks import Queue, Tasks, wait_while
from tensorstudio.gui.state.unsaved import work_behind
from tensorstudio.gui.widgets.actions import action
from tensorstudio.gui.widgets.dialogs import ask_about_work, choose_destination, remember
from tensorstudio.gui.widgets.notices import Notices
from tensorstudio.project.exports.noise import NOISE_MAP, RESIDUAL, NoiseFile
from tensorstudio.project.handout import save_handout
from tensorstudio.project.storage.archive import ChangedOnDisk, save_revision
from tensorstudio.project.work import Project

_RUN_UNDER_WAY = "A run is under way. Saving stops it, and keeps its estimate so far."


class Saving(QObject):
    """Each `save_…` method replaces the file: the dialog that chose it has already asked."""

    def __init__(
        self,
        document: Document,
        shown: ShownRun,
        runner: Runner,
        tasks: Tasks,
        edits: Queue,
        notices: Notices,
        picture: Callable[[Array], QImage],
        window: QWidget,
    ) -> None:
        """`edits` are waited for before a save. `picture` draws the slice or frame on screen, for Copy."""
        super().__init__(window)
        self._document, self._shown, self._runner, self._tasks = document, shown, runner, tasks
        self._edits, self._notices, self._picture, self._window = edits, notices, picture, window
        self._project_saves = Queue(tasks)
        tip, icon = "Save the restored picture, video or scan", "mdi6.content-save-outline"
        self.result_action = action(self, "Save result…", self._choose_result, tip, "Ctrl+S", icon=icon)
        self.result_action.setIconText("Save")
        tip = "The noise's σ at every place, in the data's units"
        self.noise_action = action(self, "Save noise map…", lambda: self._choose_noise_file(NOISE_MAP), tip)
        tip = "What was removed: the input minus the result, with its sign"
        self.residual_action = action(self, "Save residual…", lambda: self._choose_noise_file(RESIDUAL), tip)
        tip = "Data, damage, settings and runs"
        self.project_action = action(self, "Save project", self._choose_project, tip, "Ctrl+Shift+S")
        self.project_as_action = action(self, "Save project as…", lambda: self._choose_project(anew=True))
        tip = "The damaged values alone for a class, and the whole project for you"
        self.handout_action = action(self, "Save a hand-out and its key…", self._choose_handout, tip)
        self.mask_action = action(self, "Export mask…", self._choose_mask, "White marks what is missing")
        self.copy_action = action(self, "Copy result", self._copy, "Copy the restored picture", "Ctrl+C")

    def save_result(self, path: Path) -> None:
        """Save the result on show or, with none, the data."""
        self._wait_for_edits()
        data, caveat, result = self._to_save(), self._caveat(), self._shown.result
        held = [] if result and not result.finished else list(work_behind(data, self._document.trials))
        if part := part_of(data):
            if path.resolve() == Path(part.source).resolve():
                self._notices.error(
                    f"Only a part of {path.name} is open ({part.words}), so the rest would be lost. "
                    "Save it under another name."
                )
                return
            only = f"It holds only a part of {data.name}: {part.words}."
            caveat = f"{only} The tensorstudio restore command can do all of it. {caveat}".strip()

        def write() -> str:
            save(path, data, overwrite=True)
            format = format_of(path)
            return f"{caveat} {format.notice(data) if format else ''}".strip()

        self._write(path, write, held)

    def _choose_noise_file(self, kind: NoiseFile) -> None:
        job, result = self._shown.job, self._shown.result
        if not (job and result and result.denoise):
            self._notices.about_the_job(
                f"There is no {kind.title} yet. Run on the whole data, with “Also remove noise” ticked."
            )
            return
        filters = ";;".join(each.dialog_filter() for each in kind.formats(result.data))
        if path := self._ask(f"Save {kind.title}", f"_{kind.ending}", filters):
            caveat = self._caveat()

            def write() -> str:
                kind.save(path, job.damaged, result, overwrite=True)
                return caveat

            self._write(path, write)

    def save_mask(self, path: Path) -> None:
        """Save what is marked as missing."""
        self._wait_for_edits()
        damaged = self._document.damaged
        self._write(path, lambda: save_mask(path, damaged.missing, damaged.source, overwrite=True))

    def save_project(self, path: Path, *, even_if_changed: bool = False) -> None:
        """Save, unless this is the work's own file and someone else has changed it. Then ask."""
        # An earlier save decides which revision this one should find.
        wait_while(lambda: self._edits.busy or self._project_saves.busy)
        project, file = self._document.project, self._document.file
        own = file and file.path.resolve() == path.resolve() and not even_if_changed
        write = partial(save_revision, path, project, True, file.revision if file and own else None)

        def finish(revision: str) -> None:
            remember(path)
            self._document.mark_saved(project, ProjectFile(path, revision))
            self._notices.advise(f"Saved {path}")

        def explain(error: Exception) -> None:
            if isinstance(error, ChangedOnDisk):
                self._notices.error(
                    f"{error} Save yours under another name to keep both.",
                    ("Save as…", self.project_as_action.trigger),
                    ("Replace it", lambda: self.save_project(path, even_if_changed=True)),
                )
            else:
                self._tasks.report(error)

        self._project_saves.start_next(write, finish, f"Saving {path.name}…", on_error=explain, saves=True)

    def save_handout(self, path: Path, key: Path) -> None:
        """Save the damaged values alone at `path`, and the whole project at `key`."""
        self._wait_for_edits()
        project = self._document.project

        def write() -> str:
            save_handout(path, project, key=key, overwrite=True)
            return f"Keep its key, {key}, to yourself."

        self._write(path, write)

    def may_discard(self) -> bool:
        """Ask about unsaved work, if there is any. False means that it must stay open."""
        document, button = self._document, QMessageBox.StandardButton
        # A save under way may fail, and leave the work unsaved.
        wait_while(lambda: self._edits.busy or self._tasks.saving)
        if not (document.modified or self._runner.costly):
            return True
        *others, last = document.unsaved or ["the run"]
        lost = f"{', '.join(others)} and {last}" if others else last
        text = f"Closing {document.name} would lose {lost}. Save {'the' if document.file else 'a'} project?"
        buttons = dict.fromkeys((button.Save, button.Discard, button.Cancel))
        answer = ask_about_work(self._window, text, _RUN_UNDER_WAY if self._runner.active else "", buttons)
        if answer != button.Save:
            return answer == button.Discard
        if not (path := self._project_path(anew=False)):
            return False
        self.settle()
        self.save_project(path)
        wait_while(lambda: self._tasks.saving)
        return not document.modified

    def settle(self) -> None:
        """Stop any run, and wait until its estimate, its scores and every edit have joined the work."""
        self._runner.stop()
        wait_while(lambda: self._runner.active or self._tasks.busy)

    def _wait_for_edits(self) -> None:
        wait_while(lambda: self._edits.busy)

    def _to_save(self) -> Dataset:
        """Return the result on show, or else the data, which holds any result that was kept."""
        result = self._shown.result
        return result.data if result else self._document.scene.data

    def _has_result(self) -> bool:
        kept = any(trial.result.data is self._document.scene.data for trial in self._document.trials)
        if self._shown.result or (kept and not self._shown.job):
            return True
        remedy = "Wait for the run to end, or press Stop." if self._runner.active else "Press Run first."
        self._notices.about_the_job(
            f"There is no result for the whole data yet. {remedy}", ("Save the input…", self._choose_data)
        )
        return False

    def _caveat(self) -> str:
        """Say how what is saved falls short of what was asked for."""
        job, result = self._shown.job, self._shown.result
        if result and not result.finished:
            return STOPPED_EARLY
        applied = job.scene.damage if job and result else ()
        return "" if applied == self._document.scene.damage else "Your last edits are not in it."

    def _write(self, path: Path, write: Callable[[], str | None], held: Sequence[Project] = ()) -> None:
        """Call `write` in the background, and pass on any caveat that it returns. `held` is then safe."""

        def done(caveat: str | None) -> None:
            self._document.spare(held)
            self._notices.advise(f"Saved {path}\n{caveat}" if caveat else f"Saved {path}")

        self._tasks.start(write, done, f"Saving {path.name}…", saves=True)

    def _choose_result(self) -> None:
        if self._has_result():
            self._choose_data()

    def _choose_data(self) -> None:
        if path := self._ask("Save result", "_restored", save_filters(self._to_save())):
            self.save_result(path)

    def _choose_mask(self) -> None:
        if path := self._ask("Export mask", "_mask", mask_filters(self._document.scene.data)):
            self.save_mask(path)

    def _choose_handout(self) -> None:
        # The data's own name may give away a synthetic tensor's model, or whose scan it is.
        path = choose_destination(self._window, "Save the hand-out", "exercise", PROJECT_FILTER)
        title = "Save its key, where the class cannot read it"
        if path and (key := choose_destination(self._window, title, f"{path.stem}-key", PROJECT_FILTER)):
            self.save_handout(path, key)

    def _choose_project(self, anew: bool = False) -> None:
        if path := self._project_path(anew):
            self.save_project(path)

    def _project_path(self, anew: bool) -> Path | None:
        file = self._document.file
        return file.path if file and not anew else self._ask("Save project", "", PROJECT_FILTER)

    def _ask(self, title: str, ending: str, filters: str) -> Path | None:
        data = self._document.scene.data
        stem = stem_of(data.name or "untitled")
        if part := part_of(data):
            title, stem = f"{title}: only a part of {data.name}, {part.words}", stem + part.ending
        return choose_destination(self._window, title, stem + ending, filters)

    def _copy(self) -> None:
        if self._has_result() and (clipboard := QApplication.clipboard()):
            data = self._to_save()
            if data.kind == "image":
                self._tasks.start(lambda: image_from_dataset(data), clipboard.setImage, "Copying…")
            else:
                clipboard.setImage(self._picture(data.values))
