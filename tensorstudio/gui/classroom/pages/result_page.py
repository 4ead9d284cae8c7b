"""Pages that question the solver of an ended run, in the background."""

from collections.abc import Callable
from threading import Event
from typing import Any

from tensorstudio.data.result import Result
from tensorstudio.gui.classroom.pages.page import Page
from tensorstudio.gui.state.shown import Playhead
from tensorstudio.gui.studio import Studio
from tensorstudio.methods.run import Run
from tensorstudio.methods.solver import Solver
from tensorstudio.project.keeping import run_again

Question = Callable[[Solver[Any], Callable[[], bool]], Any]  # The second argument says whether to give up.


class ResultPage(Page):
    def __init__(self, studio: Studio, playhead: Playhead) -> None:
        super().__init__(studio, playhead)
        self.result: Result | None = None
        self._run: Run | None = None
        self._under_way: Event | None = None
        self._next: tuple[Question, Callable[[Any], None], str] | None = None

    @staticmethod
    def lack(studio: Studio, playhead: Playhead) -> str:
        return "" if studio.display.trial else "This can be seen once a run on the whole data has ended."

    @property
    def asking(self) -> bool:
        return bool(self._next or (self._under_way and not self._under_way.is_set()))

    def refresh(self) -> None:
        if self.result is not self.studio.display.result:
            self.leave()
            self.result, self._run = self.studio.display.result, self.playhead.run
            self.playhead.go_live()  # What is asked belongs to the end of the run.
            self.begin()

    def begin(self) -> None:
        """Start on another result."""
        raise NotImplementedError

    def leave(self) -> None:
        self.abandon()
        self.result = self._run = None
        self.studio.viewer.show_map("", None)

    def abandon(self) -> None:
        self._next = None
        if self._under_way:
            self._under_way.set()

    def ask(self, question: Question, answered: Callable[[Any], None], label: str) -> None:
        """Put a question once the one under way is over. An earlier run's solver is made again first."""
        self._next = question, answered, label
        if not self._under_way:
            self._start_next()

    def _start_next(self) -> None:
        self._under_way, trial, kept = None, self.studio.display.trial, self._run
        waiting, self._next = self._next, None
        if not (waiting and trial and trial.result is self.result):
            return
        question, answered, label = waiting
        abandoned = self._under_way = Event()

        def work() -> tuple[Run, Any]:
            run = kept or run_again(trial, abandoned.is_set)
            return run, None if abandoned.is_set() else question(run.solver, abandoned.is_set)

        def finish(found: tuple[Run, Any]) -> None:
            if not abandoned.is_set() and self.result is self.studio.display.result:
                self._run = found[0]
                answered(found[1])
                self.found.emit()
            self._start_next()

        self.studio.tasks.start(work, finish, label, on_error=self._start_next)
