"""Continue: take a fit further that ended at its limit of iterations."""

from dataclasses import replace

from PyQt6.QtCore import QObject
from PyQt6.QtWidgets import QToolButton

from tensorstudio.gui.state.inference import Continuation
from tensorstudio.gui.state.runner import Runner
from tensorstudio.gui.state.shown import ShownRun
from tensorstudio.gui.widgets.actions import action, tool_button


class Continuing(QObject):
    """Its `action` is enabled while the run on show has ended without converging."""

    def __init__(self, shown: ShownRun, runner: Runner) -> None:
        super().__init__(shown)
        self._shown, self._runner = shown, runner
        tip = "The fit has not converged: double its limit of iterations, and go on"
        self.action = action(self, "Continue", self._go_on, tip, ["Ctrl+Shift+Return", "Ctrl+Shift+Enter"])
        shown.changed.connect(self._refresh)
        self._refresh()

    def button(self) -> QToolButton:
        """Return a button that is seen only while there is something to continue."""
        button = tool_button(self.action, flat=False)
        button.setHidden(not self.action.isEnabled())
        self.action.enabledChanged.connect(button.setVisible)
        return button

    def _refresh(self) -> None:
        result = self._shown.result
        self.action.setEnabled(bool(result and result.fit_account and not result.converged))

    def _go_on(self) -> None:
        if (job := self._shown.job) and (trial := self._shown.trial):
            earlier = Continuation(trial.result, self._shown.run)
            self._runner.start(
                replace(job, recipe=trial.recipe, patience=None, live=False, backdrop=None, continues=earlier)
            )
