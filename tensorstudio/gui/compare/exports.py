"""Saving a figure, a table or factors, and copying a run as a command or as Python."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from PyQt6 import sip
from PyQt6.QtGui import QImage
from PyQt6.QtWidgets import QApplication, QFileDialog, QWidget

from tensorstudio.compare.runs import runs_table
from tensorstudio.data.result import Result
from tensorstudio.errors import InputError
from tensorstudio.files import replacing, stem_of
from tensorstudio.gui.state.tasks import plain_words
from tensorstudio.gui.studio import Studio
from tensorstudio.gui.widgets.dialogs import choose_destination, last_folder
from tensorstudio.gui.widgets.notices import Notices
from tensorstudio.project.exports.factors import save_factors
from tensorstudio.project.exports.reproduce import Reproduction
from tensorstudio.project.work import Recipe, Scene, Trial


class Exports:
    def __init__(self, studio: Studio, parent: QWidget, notices: Notices) -> None:
        self._studio, self._parent, self._notices = studio, parent, notices
        self._last: Reproduction | None = None
        studio.document.opened.connect(self._forget)

    def save_figure(self, figure: QImage) -> None:
        def write(path: Path) -> None:
            if path.suffix.lower() != ".png":
                raise InputError(f"{path} cannot hold the figure: give a name that ends in .png.")
            with replacing(path, overwrite=True) as draft:
                if not figure.save(str(draft)):
                    raise OSError("the picture could not be written")

        self._save("Export figure", "comparison", "PNG (*.png)", write)

    def save_table(self, trials: Sequence[Trial]) -> None:
        table = runs_table(trials, self._studio.document.trials)
        if self._studio.display.truth_hidden:  # The damage names the noise level.
            table = replace(table, columns=[each for each in table.columns if each.key != "damage"])
        filters = "CSV (*.csv);;Markdown (*.md);;LaTeX (*.tex)"
        self._save("Export table", "runs", filters, lambda path: table.save(path, overwrite=True))

    def save_factors(self, result: Result) -> None:
        filters, role = "NumPy archive (*.npz);;MATLAB (*.mat)", f"{result.method}-factors"
        self._save("Export factors", role, filters, lambda path: save_factors(path, result, overwrite=True))

    def copy(self, scene: Scene, recipe: Recipe, form: Callable[[Reproduction], str]) -> None:
        """Put the command or the Python on the clipboard, first asking where a side file may go."""
        tasks, last = self._studio.tasks, self._last

        def prepare() -> Reproduction:
            return Reproduction(scene, recipe, self._studio.document.replay(scene.data, scene.damage))

        def place(made: Reproduction) -> None:
            title = "Choose a folder for the file that this run needs"
            if not made.needs_folder:
                finish(made)
            elif folder := QFileDialog.getExistingDirectory(self._parent, title, last_folder()):
                tasks.start(
                    lambda: made.write_side_files(Path(folder)), lambda _: finish(made), "Saving…", saves=True
                )

        def finish(made: Reproduction) -> None:
            self._last, clipboard = made, QApplication.clipboard()
            assert clipboard
            clipboard.setText(form(made))
            copied = "Copied the Python." if form is Reproduction.python else f"Copied:  {form(made)}"
            needs = [f"It needs {path}, so keep that file." for path in made.side_files]
            self._notices.advise("\n".join([copied, *needs]))

        if (
            last
            and (last.scene, last.recipe) == (scene, recipe)
            and last.side_files
            and all(path.exists() for path in last.side_files)
        ):
            finish(last)
        else:
            tasks.start(prepare, place, "Checking the input…")

    def _forget(self) -> None:
        self._last = None

    def _save(self, title: str, role: str, filters: str, write: Callable[[Path], None]) -> None:
        stem = stem_of(self._studio.document.scene.data.name) or "data"
        if not (path := choose_destination(self._parent, title, f"{stem}-{role}", filters)):
            return

        # The outcome belongs in the window that asked, which need not be the main one.
        def work() -> str | None:
            try:
                write(path)
            except Exception as error:
                return plain_words(error)
            return None

        def finish(failure: str | None) -> None:
            notices = self._studio.notices if sip.isdeleted(self._notices) else self._notices
            if failure:
                notices.error(failure)
            else:
                notices.advise(f"Saved {path}.")

        self._studio.tasks.start(work, finish, "Saving…", saves=True)
