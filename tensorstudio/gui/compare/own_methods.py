"""Adding a user's own functions to the window's methods, and telling of their failures."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PyQt6.QtCore import QObject, Qt
from PyQt6.QtGui import QFontDatabase
from PyQt6.QtWidgets import QMenu, QPlainTextEdit, QWidget

from tensorstudio.errors import MethodError, NotLoadedError
from tensorstudio.gui.state.document import Document
from tensorstudio.gui.state.inference import Job
from tensorstudio.gui.state.runner import Runner
from tensorstudio.gui.state.tasks import Tasks, plain_words
from tensorstudio.gui.widgets.actions import action, menu
from tensorstudio.gui.widgets.dialogs import choose_file
from tensorstudio.gui.widgets.notices import Notices, Offer
from tensorstudio.methods.outside.loading import installed_methods, load_method, methods_in
from tensorstudio.methods.table import LOADED, Method


class OwnMethods(QObject):
    """Loads code only at the user's word: from its `menu`, or by the button that a notice offers."""

    def __init__(
        self, document: Document, runner: Runner, tasks: Tasks, notices: Notices, parent: QWidget
    ) -> None:
        super().__init__(parent)
        self._document, self._tasks, self._notices, self._parent = document, tasks, notices, parent
        tip = "Run a Python file, and list its functions of (values, observed) among the methods"
        self.file_action = action(self, "From a Python file…", self._choose_file, tip)
        self.menu: QMenu = menu(parent, "Add your own method", [[self.file_action]])
        self.menu.aboutToShow.connect(self._list_installed)
        runner.failed.connect(self._explain)
        for signal in (runner.ended, runner.failed):
            signal.connect(self._follow_edits)
        for signal in (document.methods_changed, document.recipe_changed):
            signal.connect(self._drop_lost_keywords)

    def load_file(self, path: Path) -> None:
        """Add the methods in a file, and choose the first."""
        self._load(lambda: methods_in(path), path.name)

    def offers_for(self, error: Exception) -> list[Offer]:
        """Return the button that shows the traceback of a method's failure, if it has one."""
        trace = getattr(error, "trace", "")
        return [("Traceback", partial(self._show_trace, trace))] if trace else []

    def _choose_file(self) -> None:
        choose_file(self._parent, "Add your own method", "Python (*.py)", self.load_file)

    def _list_installed(self) -> None:
        listed = [each.text() for each in self.menu.actions()]
        for name, reference in installed_methods().items():
            if name not in listed:
                self.menu.addAction(action(self, name, partial(self._load_one, name), f"Load {reference}"))

    def _load_one(self, name: str) -> None:
        self._load(lambda: [name], name)

    def _load(self, names: Callable[[], list[str]], title: str) -> None:
        def choose(methods: list[Method]) -> None:
            document = self._document
            if document.recipe.method not in [method.name for method in methods]:
                document.set_recipe(document.recipe.with_method(methods[0].name))
            document.methods_changed.emit()
            self._notices.advise(f"Added to the methods: {', '.join(method.title for method in methods)}.")

        def failed(error: Exception) -> None:
            self._notices.error(plain_words(error), *self.offers_for(error))

        self._tasks.start(
            lambda: list(map(load_method, names())), choose, f"Loading {title}…", on_error=failed
        )

    def _explain(self, job: Job, error: Exception) -> None:
        if isinstance(error, NotLoadedError):
            name = job.recipe.method
            text = f"This method is code from outside Tensor Studio: {name}. Load it only if you trust it."
            self._notices.about_the_job(text, ("Load it", partial(self._load_one, name)))
        elif isinstance(error, MethodError):
            self._notices.about_the_job(str(error), *self.offers_for(error), is_error=True)

    def _follow_edits(self) -> None:
        """A run reads an edited file again, which may have changed the function's keywords."""
        if self._document.method.is_outside:
            self._document.methods_changed.emit()

    def _drop_lost_keywords(self) -> None:
        """A keyword that an edit took away has no field left in which to clear it."""
        document, method = self._document, self._document.method
        if method.name not in LOADED:
            return
        if lost := document.recipe.settings.keys() - method.solver.settings_type.described().keys():
            document.change_settings(**dict.fromkeys(lost))
            self._notices.advise(f"Dropped {', '.join(sorted(lost))}, which {method.title} no longer has.")

    def _show_trace(self, trace: str) -> None:
        self.trace = view = QPlainTextEdit(trace, self._parent)
        view.setWindowFlag(Qt.WindowType.Window)
        view.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        view.setWindowTitle("Traceback – Tensor Studio")
        view.setReadOnly(True)
        view.setFont(QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont))
        view.addAction(action(view, "Close", view.close, keys=["Esc", "Ctrl+W"]))
        view.resize(760, 360)
        view.show()
