"""Saving a figure, a table or factors, and copying a run as a command or as Python."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from PyQt6 import sip
from PyQt6.QtGui import QImage
from PyQt6.QtWidgets import QApplication, QWidget

from tensorstudio.comparing.runs import runs_table
from tensorstudio.data.result import Result
from tensorstudio.errors import InputError
from tensorstudio.files import replacing, stem_of
from tensorstudio.gui.state.document import Document
from tensorstudio.gui.state.tasks import Tasks, plain_words
from tensorstudio.gui.widgets.dialogs import choose_destination, choose_folder
from tensorstudio.gui.widgets.notices import Notices
from tensorstudio.project.exports.factors import save_factors
from tensorstudio.project.exports.reproduce import Reproduction
from tensorstudio.project.work import Trial


class RunExports:
    """Asks where to save over `parent`, and tells the outcome in `notices`, which is in the same window."""

    def __init__(self, document: Document, tasks: Tasks, parent: QWidget, notices: Notices) -> None:
        self._document, self._tasks, self._parent, self._notices = document, tasks, parent, notices
        self._last: Reproduction | None = None
        self._document.opened.connect(self._forget)

    def save_figure(self, figure: QImage) -> None:
        """Save a picture of runs side by side."""

        def write(path: Path) -> None:
            if path.suffix.lower() != ".png":
                raise InputError(f"{path} cannot hold the figure: give a name that ends in .png.")
            with replacing(path, overwrite=True) as draft:
                if not figure.save(str(draft)):
                    raise OSError("the picture could not be written")

        self._save("Export figure", "comparison", "PNG (*.png)", write)

    def save_table(self, trials: Sequence[Trial]) -> None:
        """Save these runs' rows."""
        table = runs_table(trials, self._document.trials)
        if self._document.truth_hidden:  # The damage names the noise level.
            table = replace(table, columns=[each for each in table.columns if each.key != "damage"])
        filters = "CSV (*.csv);;Markdown (*.md);;LaTeX (*.tex)"
        self._save("Export table", "runs", filters, lambda path: table.save(path, overwrite=True))

    def save_factors(self, result: Result) -> None:
        """Save a model's factors and core."""
        filters, role = "NumPy archive (*.npz);;MATLAB (*.mat)", f"{result.method}-factors"
        self._save("Export factors", role, filters, lambda path: save_factors(path, result, overwrite=True))

    def copy(self, *, python: bool) -> None:
        """Copy the present work as a command or as Python, first asking where a side file may go."""
        tasks, last, scene, recipe = self._tasks, self._last, self._document.scene, self._document.recipe

        def prepare() -> Reproduction:
            return Reproduction(scene, recipe, self._document.replay(scene.data, scene.damage))

        def place(made: Reproduction) -> None:
            def write(folder: Path) -> None:
                tasks.start(
                    lambda: made.write_side_files(folder), lambda _: finish(made), "Saving…", saves=True
                )

            if made.needs_folder:
                choose_folder(self._parent, "Choose a folder for the file that this run needs", write)
            else:
                finish(made)

        def finish(made: Reproduction) -> None:
            self._last, clipboard = made, QApplication.clipboard()
            assert clipboard
            clipboard.setText(made.python() if python else made.command())
            copied = "Copied the Python." if python else f"Copied:  {made.command()}"
            needs = [f"It needs {path}, so keep that file." for path in made.side_files]
            self._notices.advise("\n".join([copied, *needs]))

        same = last and (last.scene, last.recipe) == (scene, recipe)
        if last and same and last.side_files and all(path.exists() for path in last.side_files):
            finish(last)
        else:
            tasks.start(prepare, place, "Checking the input…")

    def _forget(self) -> None:
        self._last = None

    def _save(self, title: str, role: str, filters: str, write: Callable[[Path], None]) -> None:
        stem = stem_of(self._document.scene.data.name) or "data"
        if not (path := choose_destination(self._parent, title, f"{stem}-{role}", filters)):
            return

        def saved(_: object) -> None:
            if not sip.isdeleted(self._notices):  # Its window may have been closed meanwhile.
                self._notices.advise(f"Saved {path}.")

        def failed(error: Exception) -> None:
            tell = self._tasks.failed.emit if sip.isdeleted(self._notices) else self._notices.error
            tell(plain_words(error))

        self._tasks.start(lambda: write(path), saved, "Saving…", on_error=failed, saves=True)
