"""Starting the application."""

import signal
import sys
from pathlib import Path
from types import TracebackType

from PyQt6.QtCore import QTimer
from PyQt6.QtGui import QIcon
from PyQt6.QtWidgets import QApplication

from tensorstudio.assets import RESOURCES
from tensorstudio.errors import InputError
from tensorstudio.garbage import exempt_libraries
from tensorstudio.gui.files.recovery import recovery_folder
from tensorstudio.gui.state.tasks import plain_words
from tensorstudio.gui.widgets import theme
from tensorstudio.gui.widgets.ranges import explain_ranges
from tensorstudio.gui.window import Window
from tensorstudio.project.samples import SAMPLES, sample_scene
from tensorstudio.project.storage.archive import load_project
from tensorstudio.project.work import Project, Recipe

# From its usual start a model's picture is nearly final at once. From this one it climbs from 9 to 26 dB.
_WATCHABLE = {"start": "random", "max_iterations": 40}


def set_up(app: QApplication) -> None:
    """Give the application its name, icon and look, and tune Python for a responsive window."""
    app.setOrganizationName("tensorstudio")
    app.setApplicationName("tensorstudio")
    app.setDesktopFileName("tensorstudio")
    app.setWindowIcon(QIcon(str(RESOURCES / "icon.svg")))
    app.setStyle("Fusion")
    theme.apply_theme(theme.chosen_theme())
    explain_ranges(app)
    # Calls into Qt give up the interpreter's lock, and by default wait 5 ms to have it back from a solver.
    sys.setswitchinterval(0.0002)


def first_window() -> Window:
    """Return a window on the first sample, damaged and ready for a run that can be watched."""
    window = Window(Project(scene=sample_scene(next(iter(SAMPLES))), recipe=Recipe(settings=_WATCHABLE)))
    window.notices.about_the_job(
        "Press Run. This first fit starts from random factors, so that you can watch it learn.",
        ("Use the best start", lambda: window.document.change_settings(**dict.fromkeys(_WATCHABLE))),
    )
    return window


def show_handed_over(path: str) -> int:
    """Open the window on the project that `ts.show` wrote, as new work: its file is no place to save to."""
    project = load_project(path)
    Path(path).unlink()
    Path(path).parent.rmdir()
    return main(project=project)


def main(path: str | None = None, project: Project | None = None) -> int:
    """Open the window, on `path` or `project` if given, and return the exit code once it is closed."""
    app = QApplication(sys.argv[:1])
    set_up(app)
    window = Window(project) if project else first_window()
    window.shown.recall()
    exempt_libraries()

    def show_error(kind: type[BaseException], error: BaseException, trace: TracebackType | None) -> None:
        window.notices.error(plain_words(error))
        if not isinstance(error, InputError):
            sys.__excepthook__(kind, error, trace)

    def open_given() -> None:
        if path:
            window.opening.open_path(path)

    sys.excepthook = show_error
    # Ctrl-C closes the window as its button does. Python sees a signal only when it runs, hence the timer.
    signal.signal(signal.SIGINT, lambda *_: QTimer.singleShot(0, window.close))
    # At a log-out there may be no one to ask, so the work is kept for recovery.
    for name in ("SIGTERM", "SIGHUP"):
        if hasattr(signal, name):
            signal.signal(getattr(signal, name), lambda *_: QTimer.singleShot(0, app.exit))
    app.commitDataRequest.connect(window.recovery.flush)
    pulse = QTimer(window)
    pulse.timeout.connect(lambda: None)
    pulse.start(250)
    app.aboutToQuit.connect(window.shut_down)
    window.show()
    window.recovery.start(recovery_folder())
    if not project:
        QTimer.singleShot(0, lambda: window.recovery.offer(otherwise=open_given))
    return app.exec()
