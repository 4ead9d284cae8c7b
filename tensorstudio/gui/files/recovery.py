"""Keeping unsaved work on disk, and offering it back after a crash, a kill or a log-out."""

import shutil
from collections.abc import Callable, Iterator
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from uuid import uuid4

from PyQt6.QtCore import QLockFile, QObject, QStandardPaths
from PyQt6.QtWidgets import QMessageBox, QWidget

from tensorstudio.errors import InputError
from tensorstudio.gui.files.opening import Opening
from tensorstudio.gui.files.saving import Saving
from tensorstudio.gui.state.document import Document, ProjectFile
from tensorstudio.gui.state.tasks import Tasks
from tensorstudio.gui.widgets.actions import action, one_shot
from tensorstudio.gui.widgets.dialogs import ask_about_work
from tensorstudio.gui.widgets.notices import Notices
from tensorstudio.project.storage.contents import CONTENTS
from tensorstudio.project.storage.snapshots import Snapshots, read_notes, read_snapshot
from tensorstudio.project.work import Project

_DELAY_MS = 500  # From a change to its snapshot, so that changes that come together are written together.


def recovery_folder() -> Path:
    """Return where this user's windows keep their unsaved work."""
    location = QStandardPaths.StandardLocation.AppLocalDataLocation
    return Path(QStandardPaths.writableLocation(location), "recovery")


class _Claim:
    """One window's folder. Its lock holds for as long as the program that took it runs."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.lock = QLockFile(f"{folder}.lock")
        self.lock.setStaleLockTime(0)  # Or a lock would lapse with age alone.

    def delete(self) -> None:
        shutil.rmtree(self.folder, ignore_errors=True)
        self.lock.unlock()


class Recovery(QObject):
    """Once started, has a snapshot on disk whenever the window has unsaved work."""

    def __init__(
        self, document: Document, saving: Saving, opening: Opening, notices: Notices, window: QWidget
    ) -> None:
        super().__init__(window)
        self._document, self._opening, self._notices, self._window = document, opening, notices, window
        self._save_offer = "Save project", saving.project_action.trigger
        self._own: _Claim | None = None
        self._snapshots: Snapshots | None = None
        self._recovered: list[_Claim] = []  # Each stays until this window has its own copy.
        self._tasks = Tasks(self)  # Apart from the window's, since no one waits for these.
        self._failing = False
        self._timer = one_shot(self, self._update_in_background, _DELAY_MS)
        self.recover_action = action(
            self, "Recover unsaved work…", self._offer_again, tip="What a crash or a log-out left behind"
        )
        self.recover_action.setEnabled(False)

    @property
    def started(self) -> bool:
        """Whether snapshots are being kept."""
        return self._own is not None

    def start(self, root: Path) -> None:
        """Begin to keep snapshots, in a new folder under `root`."""
        self._own = _Claim(root / uuid4().hex)
        self._snapshots = Snapshots(self._own.folder)
        self._document.changed.connect(self._schedule)
        self.recover_action.setEnabled(True)

    def offer(self, otherwise: Callable[[], object] = lambda: None) -> bool:
        """Ask about the work that other windows left, the latest first. Return whether there was any.

        `otherwise` is called unless some is to be recovered.
        """
        found = False
        for claim in self._abandoned():
            found, answer = True, self._ask(claim.folder)
            if answer == QMessageBox.StandardButton.Open:
                self._recover(claim)
                return True
            if answer != QMessageBox.StandardButton.Discard:
                claim.lock.unlock()
                break
            claim.delete()
        otherwise()
        return found

    def flush(self) -> None:
        """Bring the snapshot up to date now, since the program may be about to end."""
        self._timer.stop()
        self._tasks.close()
        with suppress(OSError, InputError):  # There is no one left to tell.
            self._update()()

    def close(self, keep: bool) -> None:
        """Stop. Unless told to `keep` unsaved work, delete it, since the user has answered for it."""
        if not self._own:
            return
        if keep:
            self.flush()
        self._timer.stop()
        self._tasks.close()
        for claim in (self._own, *self._recovered):
            if keep and (claim.folder / CONTENTS).exists():
                claim.lock.unlock()
            else:
                claim.delete()
        self._own, self._snapshots, self._recovered = None, None, []

    def _schedule(self) -> None:
        if not self._timer.isActive():
            self._timer.start()

    def _update(self) -> Callable[[], None]:
        """Note the work as it stands, and return the writing of it, which may be done in any thread."""
        own, snapshots, recovered = self._own, self._snapshots, list(self._recovered)
        project, file, unsaved = self._document.project, self._document.file, self._document.modified
        notes = {
            "name": self._document.name,
            "edits": len(project.scene.damage) - len(project.scene.random_damage),
            "runs": len(project.trials),
            "home": file and [str(file.path), file.revision],
        }

        def write() -> None:
            if not (own and snapshots):
                return
            if unsaved:
                if not own.lock.isLocked():  # The lock comes first, or the folder would look abandoned.
                    own.folder.parent.mkdir(parents=True, exist_ok=True)
                    own.lock.tryLock(0)
                own.folder.mkdir(mode=0o700, exist_ok=True)
                snapshots.write(project, notes)
            else:
                snapshots.clear()
            for claim in recovered:
                claim.delete()
                self._recovered.remove(claim)

        return write

    def _update_in_background(self) -> None:
        if self._tasks.busy:
            self._timer.start()
        else:
            self._tasks.start(
                self._update(), lambda _: self._note(False), on_error=lambda _: self._note(True)
            )

    def _note(self, failing: bool) -> None:
        if failing and not self._failing and self._own:
            self._notices.error(
                f"No copy of your unsaved work can be kept in {self._own.folder.parent}, so a crash would "
                "lose it. Check that the disk has room.",
                self._save_offer,
            )
        self._failing = failing

    def _abandoned(self) -> Iterator[_Claim]:
        """Lock and yield the snapshots of windows that have gone."""
        folders = {}
        with suppress(OSError):  # There may be no such folder yet.
            for folder in self._own.folder.parent.iterdir() if self._own else ():
                if folder.is_dir():
                    folders[folder] = folder.stat().st_mtime
        for claim in map(_Claim, sorted(folders, key=folders.__getitem__, reverse=True)):
            if claim.lock.tryLock(0):
                if (claim.folder / CONTENTS).exists():
                    yield claim
                else:
                    claim.delete()

    def _ask(self, folder: Path) -> int:
        button = QMessageBox.StandardButton
        choices: dict[QMessageBox.StandardButton, tuple[str, str] | None] = {
            button.Open: ("&Recover", "Open it as it was"),
            button.Discard: ("&Discard", "Delete it for good"),
            button.Cancel: ("&Later", "It stays under File ▸ Recover unsaved work"),
        }
        text = "Tensor Studio ended before your work was saved. Recover it?"
        return ask_about_work(self._window, text, _describe(folder), choices)

    def _recover(self, claim: _Claim) -> None:
        def read() -> tuple[Project, ProjectFile | None]:
            home = read_notes(claim.folder)["home"]
            return read_snapshot(claim.folder), home and ProjectFile(Path(home[0]), home[1])

        def opened() -> None:
            self._document.mark_saved(None, self._document.file)
            self._recovered.append(claim)
            self._notices.advise("Your work is back, and is still to be saved.", self._save_offer)

        def release() -> None:
            if claim not in self._recovered:
                claim.lock.unlock()

        self._opening.open_work("the unsaved work", read, opened, release)

    def _offer_again(self) -> None:
        if not self.offer():
            self._notices.advise("No unsaved work has been left behind.")


def _describe(folder: Path) -> str:
    try:
        notes = read_notes(folder)
    except InputError as error:
        return str(error)
    counts = [(notes["edits"], "edit"), (notes["runs"], "run")]
    parts = [f"{count} {noun}{'' if count == 1 else 's'}" for count, noun in counts if count]
    when = datetime.fromtimestamp((folder / CONTENTS).stat().st_mtime)
    held = f", with {' and '.join(parts)}" if parts else ""
    return f"{notes['name']}{held}\nLast changed on {when.day} {when:%B at %H:%M}"
