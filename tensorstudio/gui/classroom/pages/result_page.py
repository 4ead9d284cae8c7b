"""Pages that question the solver of an ended run, in the background."""

from collections.abc import Callable
from typing import Any

from tensorstudio.data.result import Result
from tensorstudio.gui.classroom.pages.page import Page
from tensorstudio.gui.state.shown import ShownRun
from tensorstudio.gui.state.tasks import Queue, Tasks, cancellation
from tensorstudio.gui.viewer.viewer import Viewer
from tensorstudio.methods.run import Run
from tensorstudio.methods.solver import Solver
from tensorstudio.project.keeping import run_again

Question = Callable[[Solver[Any], Callable[[], bool]], Any]  # The second argument says whether to give up.


class ResultPage(Page):
    """A page about the end of a run, which may draw on the viewer."""

    def __init__(self, shown: ShownRun, tasks: Tasks, viewer: Viewer) -> None:
        super().__init__(shown)
        self.result: Result | None = None
        self._run: Run | None = None
        self.viewer, self.questions = viewer, Queue(tasks)

    @staticmethod
    def lack(shown: ShownRun) -> str:
        return "" if shown.trial else "This can be seen once a run on the whole data has ended."

    def refresh(self) -> None:
        if self.result is not self.shown.result:
            self.leave()
            self.result, self._run = self.shown.result, self.shown.run
            self.shown.go_live()  # What is asked belongs to the end of the run.
            self.begin()

    def begin(self) -> None:
        """Start on another result."""
        raise NotImplementedError

    def leave(self) -> None:
        self.questions.cancel()
        self.result = self._run = None
        self.viewer.show_map("", None)

    def ask(self, question: Question, answered: Callable[[Any], None], label: str) -> None:
        """Put a question once the one under way is over. An earlier run's solver is made again first."""
        if not ((trial := self.shown.trial) and trial.result is self.result):
            return

        def work() -> tuple[Run, Any]:
            cancelled, kept = cancellation(), self._run  # A change of result cancels this task first.
            run = kept or run_again(trial, cancelled)
            return run, None if cancelled() else question(run.solver, cancelled)

        def finish(found: tuple[Run, Any]) -> None:
            if self.result is self.shown.result:
                self._run = found[0]
                answered(found[1])
                self.found.emit()

        self.questions.start_next(work, finish, label)
